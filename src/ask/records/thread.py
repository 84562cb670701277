"""A thread: a run with its retries and later rounds, as seen from one of them. It is worked out, and never stored."""

from datetime import datetime

from ask.records.addendum import CheckRun, Decision
from ask.records.base import Record


class Step(Record):
    """One run of a thread."""

    run_id: str
    name: str  # what it added, such as "retried echo"
    earlier: list[str] = []  # the runs that it was made from, oldest first, whether or not they still exist
    created_at: datetime | None = None
    executed: bool = False
    state: str  # as `runs --json` gives it
    verdict: str | None = None  # a bad result, which a status of PASS would hide
    outcome: str = ""  # its result in one line
    options: dict[str, str] = {}
    seal: str | None = None
    checks: list[CheckRun] = []
    decisions: list[Decision] = []

    @property
    def label(self) -> str:
        return self.verdict or self.state


class Thread(Record):
    run_id: str  # the run from which it is seen
    steps: list[Step]  # oldest first

    @property
    def here(self) -> Step:
        return next(step for step in self.steps if step.run_id == self.run_id)

    @property
    def latest(self) -> Step:
        """A preview that nobody has started does not take the place of a result."""
        return next((step for step in reversed(self.steps) if step.executed), self.steps[-1])

    @property
    def newer(self) -> Step | None:
        """The latest step, unless that is this run or one that this run was made from."""
        latest = self.latest
        return latest if latest.executed and latest.run_id not in (self.run_id, *self.here.earlier) else None

    def source_of(self, step: Step) -> Step | None:
        """The run that it was made from or, if that has been deleted, the nearest one before."""
        return next((each for each in reversed(self.steps) if each.run_id in step.earlier), None)

    @property
    def ids(self) -> dict[str, str | None]:
        """`first_run` and `superseded_by`. Neither ever names a deleted run."""
        here = self.here
        made = [step.run_id for step in self.steps if step.executed and self.source_of(step) is here]
        return {"first_run": self.steps[0].run_id, "superseded_by": made[-1] if made else None}

    @property
    def decided(self) -> tuple[Step, Decision] | None:
        """The decision that stands, which is the last one made on any step."""
        made = [(step, each) for step in self.steps for each in step.decisions]
        return max(reversed(made), key=lambda pair: pair[1].at, default=None)
