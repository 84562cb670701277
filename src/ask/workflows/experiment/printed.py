"""Finds an experiment's metrics in what its command printed. An earlier figure never stands in for the final one."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from ask.records.experiment import Metrics
from ask.workflows.experiment.ruling import metrics_in

_BRACE = re.compile(r"\{[\w.]+\}|([{}])")  # a placeholder such as {name} is no object
_BACKWARDS = re.compile(r'"(?>[^"\n]|"(?=\\))*+"?|[{}]')  # a string or a brace, in JSON that is read from its end
_FIGURE = re.compile(
    r"""(?<![\w.])([\w.]++)['"]?\s*+[:=,]\s*+([-+]?(?:(?:\d++(?:\.\d++)?|\.\d++)(?:e[-+]?\d+)?|nan|inf))""", re.I
)


def final_metrics(output: str) -> Metrics:
    """The last object in the output, if that is JSON, has its lines to itself, and is not corrected afterwards."""
    end = max((found.end() for found in _BRACE.finditer(output) if found[1]), default=0)
    if not end:
        return Metrics(problem="printed no line that is a JSON object")
    start = _opening(output, end)
    before, after = output[:start], output[end:]
    metrics = metrics_in(output[start:end])
    if not metrics or _is_nested(before):
        return Metrics(problem="the last object that it printed is empty, cut short or not JSON")
    if before.replace("\r", "\n").rpartition("\n")[2].strip() or after.replace("\r", "\n").partition("\n")[0].strip():
        return Metrics(problem="the last object that it printed shares a line with other text")
    if name := _corrected(metrics.values, after):
        return Metrics(problem=f"it printed another value of {name} after its last JSON object")
    return metrics


def _opening(output: str, end: int) -> int:
    """Where the object that ends there begins. If none does, the same place."""
    depth = 0
    for token in _BACKWARDS.finditer(output[:end][::-1]):
        depth += {"}": 1, "{": -1}.get(token[0], 0)
        if depth <= 0:
            return end - token.end()
    return end


def _is_nested(before: str) -> bool:
    """Whether what follows this text is part of a list, or of an object that was cut short."""
    is_open = before.count("{") > before.count("}")
    return before.rstrip().endswith(("[", ",", "{", ":") if is_open else ("[", ","))


def _corrected(metrics: Mapping[str, JsonValue], text: str) -> str | None:
    """A metric to which the text gives a figure that is not its value, even when that is rounded."""
    for name, figure in (found.groups() for found in _FIGURE.finditer(text)):
        if isinstance(value := metrics.get(name), int | float):
            places = len(figure.partition(".")[2])
            if float(figure) not in (value, round(value, places)):
                return name
    return None
