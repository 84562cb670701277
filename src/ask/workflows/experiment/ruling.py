"""An experiment as its files show it. Code evaluates the plain comparisons, and code makes the ruling."""

import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from ask import rundir
from ask.records.call import well_formed
from ask.records.command import START, CommandRun, Start
from ask.records.dag import Node
from ask.records.experiment import Experiment, Interpretation, Metrics, Ruling, Tested
from ask.rundir import RunDir, node_file

TRIAL = "experiment"  # the node
METRICS_FILE = "metrics.json"

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys((">=", "≥"), operator.ge),
    **dict.fromkeys(("<=", "≤"), operator.le),
    **dict.fromkeys(("!=", "≠"), operator.ne),
    **dict.fromkeys(("==", "="), operator.eq),
    ">": operator.gt,
    "<": operator.lt,
}
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TERM = rf"{_NUMBER}|[^\W\d]\w*(?:[./@-]\w+)*"
_COMPARISON = re.compile(rf"({_TERM})\s*({'|'.join(_OPERATORS)})\s*({_TERM})\.?")


def comparison(criterion: str) -> tuple[str, ...] | None:
    """Its two sides and its sign, if the criterion is no more than that."""
    found = _COMPARISON.fullmatch(criterion.replace("−", "-").replace("`", "")) if len(criterion) < 400 else None
    return found.groups() if found else None


def compared(left: str, sign: str, right: str, metrics: Mapping[str, JsonValue]) -> tuple[bool | None, str]:
    values, phrases = [], []
    for term in (left, right):
        if term in metrics:
            if not isinstance(value := metrics[term], int | float):
                return None, f"{term} is {json.dumps(value)[:80]}, which is no number"
            values.append(value)
            phrases.append(f"{term} is {json.dumps(value)}")
        elif re.fullmatch(_NUMBER, term) or term.lower() in ("true", "false"):
            values.append(term.lower() == "true" if term.isalpha() else float(term))
        else:
            return None, f"there is no metric {term}"
    return _OPERATORS[sign](*values), " and ".join(phrases)


def metrics_in(text: str) -> Metrics | None:
    """Those of one JSON object. JSON has no NaN or infinity, so they are kept as words, which compare with nothing."""

    def number(literal: str) -> float | str:
        return value if math.isfinite(value := float(literal)) else literal

    with suppress(ValueError, RecursionError):
        found = json.loads(text, parse_constant=str, parse_float=number)
        if isinstance(found, dict) and found:
            return Metrics(values=json.loads(well_formed(json.dumps(dict(_flat(found)), ensure_ascii=False))))
    return None


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def measured(run: RunDir) -> tuple[CommandRun | None, Metrics]:
    """How the command ended, and its metrics. Those of a command that did not exit 0 have a problem."""
    record, file = node_file(TRIAL, rundir.COMMAND), node_file(TRIAL, METRICS_FILE)
    if not run.has(record):
        died = run.has_begun(TRIAL) and not run.is_running()
        return None, Metrics(problem="its command died midway" if died else None)
    ended = run.load(record, CommandRun)
    metrics = run.load(file, Metrics) if run.has(file) else Metrics()
    if ended.exit_code != 0:
        metrics = metrics.model_copy(update={"problem": f"its command {ended.ending}"})
    return ended, metrics


def record(run: RunDir) -> Experiment:
    registered = run.request.experiment
    assert registered
    ended, metrics = measured(run)
    views = {
        _reader(node, receipt.handler): run.load(node_file(node.id, rundir.RESPONSE), Interpretation)
        for node in run.dag.calls()
        if (receipt := run.call_receipt(node.id)) and receipt.counted
    }
    usable = metrics.values if registered.interpreting and not metrics.problem else None
    criteria = [tested(name, text, usable, views) for name, text in registered.registration.criteria.items()]
    ruling: Ruling | None = None
    if metrics.problem:
        ruling, why = "INCONCLUSIVE", metrics.problem
    elif registered.interpreting and all(run.is_done(node.id) for node in run.dag.calls()):
        ruling, why = _rule(criteria)
    else:
        why = "it has run, and has not been interpreted" if ended else "it has not run"
    return Experiment(
        id=registered.id,
        sha256=registered.sha256,
        commit=run.load(node_file(START, rundir.START), Start).commit,
        registration=registered.registration,
        run=ended,
        metrics=metrics.values,
        criteria=criteria,
        ruling=ruling,
        why=why,
        overruled={seat: view.verdict for seat, view in views.items() if ruling and view.verdict != ruling},
    )


def _reader(node: Node, speaker: str) -> str:
    """Both seats may have fallen back to one, and each of its readings must stand."""
    return speaker if speaker == node.seats[0] else f"{speaker} (for {node.seats[0]})"


def tested(
    name: str, text: str, metrics: Mapping[str, JsonValue] | None, views: Mapping[str, Interpretation]
) -> Tested:
    if parts := comparison(text):
        met, detail = (None, "") if metrics is None else compared(parts[0], parts[1], parts[2], metrics)
        return Tested(id=name, text=text, by_code=True, met=met, detail=detail)
    readings = {seat: each for seat, view in views.items() for each in view.readings if each.criterion == name}
    said = {reading.met for reading in readings.values()}
    return Tested(id=name, text=text, by_code=False, met=said.pop() if len(said) == 1 else None, readings=readings)


def _rule(criteria: list[Tested]) -> tuple[Ruling, str]:
    failures, successes = ([each for each in criteria if each.id.startswith(kind)] for kind in "FS")
    # No seat can talk a comparison round, so one that kills stands above any dispute.
    steps: list[tuple[Ruling, str, list[Tested]]] = [
        ("KILL", "the failure criterion {} is met", [each for each in failures if each.met and each.by_code]),
        ("INCONCLUSIVE", "the seats dispute {}", [each for each in criteria if each.disputed]),
        ("KILL", "the failure criterion {} is met", [each for each in failures if each.met]),
        ("INCONCLUSIVE", "the failure criterion {} is unknown", [each for each in failures if each.met is None]),
        ("PASS", "the success criterion {} is met, and no failure criterion", [each for each in successes if each.met]),
    ]
    decided = ((ruling, why.format(found[0].id)) for ruling, why, found in steps if found)
    return next(decided, ("INCONCLUSIVE", "no criterion is met"))
