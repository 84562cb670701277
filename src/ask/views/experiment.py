"""What a report says of an experiment."""

import json
from collections.abc import Iterator

from ask.records.experiment import Experiment, Tested
from ask.views import document as d
from ask.views import history

_MET = {True: "met", False: "not met", None: "unknown"}
_STYLES: dict[str, d.Style] = {"PASS": "good", "KILL": "bad", "INCONCLUSIVE": "warn"}
_METRICS_SHOWN = 100


def ruling(made: str | None) -> str:
    """For a list, in which PASS beside a hypothesis would be taken for its ruling."""
    return f"ruled {made}" if made else "no ruling"


def verdict(found: Experiment) -> list[tuple[str, d.Line]]:
    said: d.Line = [d.Span(found.ruling, _STYLES[found.ruling]), f": {found.why}."] if found.ruling else ["None here."]
    overruled = [f"{seat} said {said}" for seat, said in found.overruled.items()]
    return [("Ruling", said), *([("Overruled", [f"{d.listed(overruled)}."])] if overruled else [])]


def sections(found: Experiment) -> Iterator[d.Block]:
    for title, kind in (("Criteria of failure", "F"), ("Criteria of success", "S")):
        yield from d.section(title, [_criterion(each) for each in found.criteria if each.id.startswith(kind)], 2)
    if found.metrics:
        yield d.Heading("Metrics")
        shown = list(found.metrics.items())[:_METRICS_SHOWN]
        yield d.Table(
            ["metric", "value"], [[name, json.dumps(value, ensure_ascii=False)[:200]] for name, value in shown]
        )
        yield from [d.Paragraph(["The rest are in --json."])] * (len(shown) < len(found.metrics))
    if found.run:
        yield d.Heading("Its one run")
        yield d.Paragraph([f"The command {found.run.ending}."])
        yield from history.output(found.run.output)
    yield d.Heading(f"The registration of {found.id}")
    given = found.registration.model_dump(
        exclude_none=True, exclude={"success_criteria", "failure_criteria", "command"}
    )
    rows: list[tuple[str, d.Line]] = [
        (name.removeprefix("n_").replace("_", " ").capitalize(), d.words(str(v))) for name, v in given.items()
    ]
    yield d.Rows([*rows, ("Commit", [d.Span(found.commit, "code")]), ("Hash", [d.Span(found.sha256, "code")])])
    yield d.Verbatim(found.registration.command)


def _criterion(each: Tested) -> d.Item:
    children: list[d.Line] = [[f"Code finds it {_MET[each.met]}: {each.detail}."]] if each.detail else []
    for seat, read in each.readings.items():
        cited = f", since {read.metric} is {json.dumps(read.value, ensure_ascii=False)}" if read.met is not None else ""
        children.append([d.strong(seat), f" finds it {_MET[read.met]}{cited}: ", *d.quoted(read.reason)])
    waiting = [d.faint("Code evaluates this." if each.by_code else "This is for a seat to read.")]
    return d.Item(
        [d.strong(each.id), " ", *d.words(each.text), d.Span(" (disputed)" * each.disputed, "warn")],
        children or [waiting],
    )
