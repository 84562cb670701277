"""An experiment's two kinds of node: the one that runs its command, and a seat that interprets the metrics."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ask import key_gate
from ask.engine.tasks import Job, Place, Ruling
from ask.panel import reading
from ask.panel.schemas import TEXT, many, maybe, one_of, record
from ask.records.command import CommandRun
from ask.records.dag import Node
from ask.records.experiment import Interpretation, Metrics
from ask.records.limits import MAX_REPLY_BYTES
from ask.rundir import RunDir
from ask.views.document import plural
from ask.workflows.experiment import ruling
from ask.workflows.experiment.printed import final_metrics
from ask.workflows.shared.questions import JsonQuestion
from ask.workflows.shared.source import checked_out, started
from ask.workflows.templates import render

METRICS_VARIABLE = "ROUNDTABLE_METRICS"

SHOWN_BYTES = 60_000  # of the metrics, to a seat


class Trial(Job):
    once = True
    keeps_keys = True  # it is the user's own command, and gets no second try

    @contextmanager
    def place(self) -> Iterator[Place]:
        commit = started(self.run).commit
        with TemporaryDirectory(prefix="ask-") as aside, checked_out(self.run, commit, for_command=True) as place:
            yield replace(place, env={METRICS_VARIABLE: f"{aside}/metrics.json"})

    def collect(self, place: Place, output: str) -> dict[str, str]:
        file, found = Path(place.env[METRICS_VARIABLE]), None
        if file.is_file():
            problem = f"the file at ${METRICS_VARIABLE} is not one JSON object of up to 1 MiB"
            with suppress(OSError, UnicodeDecodeError), file.open(encoding="utf-8-sig") as text:
                found = ruling.metrics_in(key_gate.masked(text.read(MAX_REPLY_BYTES), key_gate.Origin.PROGRAM))
        else:
            printed = final_metrics(output)
            problem = f"its command wrote nothing to ${METRICS_VARIABLE}, and {printed.problem}"
            found = None if printed.problem else printed
        return {ruling.METRICS_FILE: (found or Metrics(problem=problem)).to_json()}

    def rule(self, ended: CommandRun) -> Ruling:
        metrics = ruling.measured(self.run)[1]
        return Ruling("FAIL" if metrics.problem else "PASS", metrics.problem or plural(len(metrics.values), "metric"))


class Interpreter(JsonQuestion):
    """Each seat reads alone, so that a second one can dispute the first."""

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        registered = run.request.experiment
        assert registered
        self.registration, self.metrics = registered.registration, ruling.measured(run)[1].values
        self.criteria = [ruling.tested(*each, self.metrics, {}) for each in self.registration.criteria.items()]
        self.owed = [each.id for each in self.criteria if not each.by_code]
        value = {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}
        cited = {"metric": maybe(one_of(list(self.metrics))), "value": value}
        read = record(criterion=one_of(self.owed), reason=TEXT, **cited, met=maybe({"type": "boolean"}))
        self.schema = record(readings=many(read), verdict=one_of(["PASS", "KILL", "INCONCLUSIVE"]))

    def text(self, fault: str = "", reply: str = "") -> str:
        values = {"criteria": self.criteria, "metrics": self.metrics, "room": SHOWN_BYTES // 4}
        return render(
            "workflows/experiment", "reader.md", registration=self.registration, fault=fault, reply=reply, **values
        )

    def accept(self, reply: str) -> tuple[Interpretation, str]:
        return (found := reading.checked(reply, Interpretation, self._faults)), f"says {found.verdict}"

    def _faults(self, found: Interpretation) -> Iterator[str]:
        # What it makes of a plain comparison is ignored, since code has evaluated that.
        readings = [each for each in found.readings if each.criterion in self.owed]
        yield from reading.each_once("reading of", self.owed, [each.criterion for each in readings])
        for each in (each for each in readings if each.met is not None):
            if each.metric not in self.metrics:
                yield f"{each.criterion} must cite the metric that decides it, and there is none named {each.metric}"
            elif each.value != (real := self.metrics[each.metric]) and not isinstance(real, list):
                yield f"{each.criterion} cites {each.metric} as {each.value!r}, but it is {real!r}"
