"""A registered experiment. Its first run executes the command; a child run keeps that, and interprets it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ask import key_gate, rundir
from ask.engine.tasks import Job, Place, Ruling, Tasks
from ask.panel import experiments, reading
from ask.panel.experiments import TRIAL
from ask.panel.schemas import TEXT, many, maybe, one_of, record
from ask.panel.sitting import called
from ask.panel.synthesis import assemble
from ask.records.command import START, CommandRun
from ask.records.dag import Dag, Node
from ask.records.experiment import Interpretation, Metrics
from ask.records.limits import MAX_REPLY_BYTES
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir
from ask.views.document import plural
from ask.workflows.experiment.printed import final_metrics
from ask.workflows.shared import steps
from ask.workflows.shared.chairs import Chairs
from ask.workflows.shared.questions import JsonQuestion
from ask.workflows.shared.source import checked_out, started
from ask.workflows.templates import render

METRICS_VARIABLE = "ROUNDTABLE_METRICS"

_SHOWN_BYTES = 60_000  # of the metrics, to a seat


def compile_dag(chairs: Chairs) -> Dag:
    registered = chairs.request.experiment
    assert registered
    start = chairs.add(START, START, [], label="code: the pinned commit")
    trial = chairs.add(TRIAL, TRIAL, [start], command=registered.registration.command, timeout_s=registered.timeout_s)
    size = len(registered.model_dump_json().encode()) + _SHOWN_BYTES
    readers = [
        chairs.add(f"reader-{number}", "interpreter", [trial], seats=chairs.speakers(name), base_bytes=size)
        for number, name in enumerate(chairs.names, 1)
    ]
    return chairs.join("experiment-join", readers or [trial], 0)


class _Trial(Job):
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
                found = experiments.metrics_in(key_gate.masked(text.read(MAX_REPLY_BYTES), key_gate.Origin.PROGRAM))
        else:
            printed = final_metrics(output)
            problem = f"its command wrote nothing to ${METRICS_VARIABLE}, and {printed.problem}"
            found = None if printed.problem else printed
        return {rundir.METRICS: (found or Metrics(problem=problem)).to_json()}

    def rule(self, ended: CommandRun) -> Ruling:
        metrics = experiments.measured(self.run)[1]
        return Ruling("FAIL" if metrics.problem else "PASS", metrics.problem or plural(len(metrics.values), "metric"))


class _Interpreter(JsonQuestion):
    """Each seat reads alone, so that a second one can dispute the first."""

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        registered = run.request.experiment
        assert registered
        self.registration, self.metrics = registered.registration, experiments.measured(run)[1].values
        self.criteria = [experiments.tested(*each, self.metrics, {}) for each in self.registration.criteria.items()]
        self.owed = [each.id for each in self.criteria if not each.by_code]
        value = {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}
        cited = {"metric": maybe(one_of(list(self.metrics))), "value": value}
        read = record(criterion=one_of(self.owed), reason=TEXT, **cited, met=maybe({"type": "boolean"}))
        self.schema = record(readings=many(read), verdict=one_of(["PASS", "KILL", "INCONCLUSIVE"]))

    def text(self, fault: str = "", reply: str = "") -> str:
        values = {"criteria": self.criteria, "metrics": self.metrics, "room": _SHOWN_BYTES // 4}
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


def synthesize(run: RunDir, unfinished: str | None = None) -> Synthesis:
    found, seats = experiments.record(run), called(run)
    status = "PASS" if all(seat.counted for seat in seats) else "DEGRADED"
    if unfinished or found.ruling == "INCONCLUSIVE":
        status = "NEEDS_ATTENTION"
    headline = f"{found.id} has no ruling yet: {unfinished or found.why}"
    if found.ruling:
        headline = f"{found.id} is ruled {found.ruling}: {found.why}"
    elif found.run and not unfinished:  # this is sealed, so it must stay true
        headline = f"{found.id} has run, and `experiment interpret {found.id}` gives its ruling"
    return assemble(run, status=status, verdict=found.ruling, headline=headline, seats=seats, experiment=found)


TASKS = Tasks(
    steps={"experiment-join": lambda run, _: steps.join(run, synthesize(run))},
    questions={"interpreter": _Interpreter},
    jobs={TRIAL: _Trial},
)
