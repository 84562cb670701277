"""What a report says of an experiment."""

import json

from ask.records.experiment import Experiment, Tested
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import history
from ask.views.workflow_view import Rows, WorkflowView

_MET = {True: "met", False: "not met", None: "unknown"}
_STYLES: dict[str, d.Style] = {"PASS": "good", "KILL": "bad", "INCONCLUSIVE": "warn"}
_METRICS_SHOWN = 100


class ExperimentView(WorkflowView):
    is_advice = False
    repeats_question = False

    def meaning(self, synthesis: Synthesis) -> str:
        return "The status says only whether it ran properly. The ruling is the result."

    def result(self, synthesis: Synthesis) -> Rows:
        return _result(synthesis.experiment) if synthesis.experiment else []

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        return _sections(synthesis.experiment) if synthesis.experiment else iter(())

    def ruling(self, synthesis: Synthesis) -> str:
        return f"ruled {synthesis.verdict}" if synthesis.verdict else "no ruling"

    def bad_verdict(self, synthesis: Synthesis) -> str | None:
        return None if synthesis.verdict == "PASS" else synthesis.verdict

    def terminal_hint(self, synthesis: Synthesis) -> d.Line:
        if not ((found := synthesis.experiment) and found.run and awaits_ruling(synthesis)):
            return []
        command = d.Span(f"ask experiment interpret {found.id}", "code")
        return ["For its ruling, run ", command, ". That is the next step of this thread."]


def awaits_ruling(synthesis: Synthesis) -> bool:
    """Whether it has no ruling, or one in which a seat did not count."""
    return not (synthesis.verdict and all(seat.counted for seat in synthesis.seats))


def _result(found: Experiment) -> Rows:
    said: d.Line = [d.Span(found.ruling, _STYLES[found.ruling]), f": {found.why}."] if found.ruling else ["None here."]
    overruled = [f"{seat} said {verdict}" for seat, verdict in found.overruled.items()]
    tested = [f"{each.id} is {'disputed' if each.disputed else _MET[each.met]}: {each.text}" for each in found.criteria]
    criteria: Rows = [("Criteria", d.words(text)) for text in tested if found.ruling]
    return [("Ruling", said), *([("Overruled", [f"{d.listed(overruled)}."])] if overruled else []), *criteria]


def _sections(found: Experiment) -> d.Blocks:
    for title, kind in (("Criteria of failure", "F"), ("Criteria of success", "S")):
        yield from d.section(title, [_criterion(each) for each in found.criteria if each.id.startswith(kind)], 2)
    if found.metrics:
        yield d.Heading("Metrics")
        shown = list(found.metrics.items())[:_METRICS_SHOWN]
        yield d.Table(
            ["metric", "value"], [[name, json.dumps(value, ensure_ascii=False)[:200]] for name, value in shown]
        )
        if len(shown) < len(found.metrics):
            yield d.Paragraph(["The rest are in --json."])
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
