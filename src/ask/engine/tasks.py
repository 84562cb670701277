"""What a workflow gives the engine for each kind of node."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ask.engine.execution import Execution
from ask.records.call import Delivery, Outcome, Reply
from ask.records.command import CommandRun
from ask.records.dag import Node
from ask.records.receipt import Status
from ask.records.seat import Seat
from ask.rundir import RunDir


@dataclass(frozen=True)
class Ruling:
    """How a node ends: what its receipt says, and the files to write before that."""

    status: Status
    detail: str
    files: Mapping[str, str | bytes] = field(default_factory=dict)  # names in the node's folder, to their text
    stop: bool = False
    keys: Mapping[str, Any] = field(default_factory=dict)  # more for its receipt


@dataclass(frozen=True)
class Verdict:
    """What a reply turns out to be."""

    outcome: Outcome
    detail: str = ""
    text: str = ""  # response.md, if it counts
    vote: str | None = None
    delivery: Delivery = "unconfirmed"
    warnings: tuple[str, ...] = ()
    repair: str | None = None  # the prompt that could fix its format, or fetch the vote that it lacks
    restatement: str = ""  # the second reply, if the vote comes from that


@dataclass(frozen=True)
class Place:
    """The folder in which a command runs, or which a seat may use."""

    folder: Path
    commit: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    edits: Callable[[], str] | None = None  # saves the folder as it now is, and gives the git tree


class ExternalTask:
    """The workflow's side of a node that reaches outside ask."""

    def __init__(self, run: RunDir, node: Node) -> None:
        self.run, self.node = run, node

    def needless(self) -> str | None:
        """Why there is nothing to do, if that is so."""
        return None


class Job(ExternalTask, ABC):
    """For a command node: where it runs, and what its ending means."""

    once = False  # one that was cut short is not run again
    keeps_keys = False

    @abstractmethod
    def place(self) -> AbstractContextManager[Place]: ...

    def collect(self, place: Place, output: str) -> Mapping[str, str]:
        """More files for the node's folder, before the place is gone."""
        return {}

    @abstractmethod
    def rule(self, ended: CommandRun) -> Ruling: ...


class Question(ExternalTask, ABC):
    """For a call node: what is asked, and whether a reply answers it."""

    packet = ""  # with which a seat's prompt begins
    packet_sha256: str | None = None
    schema: dict[str, Any] | None = None
    grammar: str | None = None
    closing = False  # it is part of the synthesis, so `finish` does not end it
    vital = False  # if it does not count, the nodes that name it in `unless` are skipped

    def candidates(self) -> list[Seat]:
        return self.run.dag.candidates(self.node)

    def workspace(self, seat: Seat) -> AbstractContextManager[Place | None]:
        """It is entered afresh for each call."""
        return nullcontext(Place(Path(self.run.request.project)) if seat.access == "repo" else None)

    @abstractmethod
    def prompt(self, seat: Seat) -> str: ...

    @abstractmethod
    def judge(self, reply: Reply) -> Verdict: ...

    def judge_repair(self, first: Verdict, original: Reply, reply: Reply) -> Verdict:
        """A repair says nothing of how the first prompt was delivered."""
        return replace(self.judge(reply), delivery=first.delivery)


Step = Callable[[RunDir, Node], Ruling]  # a function of the run's files alone
LiveStep = Callable[[Execution, Node], Awaitable[Ruling]]  # one that needs the clock, the budget or the inbox


@dataclass(frozen=True)
class Tasks:
    steps: Mapping[str, Step] = field(default_factory=dict)
    live_steps: Mapping[str, LiveStep] = field(default_factory=dict)
    questions: Mapping[str, Callable[[RunDir, Node], Question]] = field(default_factory=dict)
    jobs: Mapping[str, Callable[[RunDir, Node], Job]] = field(default_factory=dict)
