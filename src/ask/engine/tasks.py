"""What a workflow gives the engine for each kind of node, and what the engine tells whoever is watching."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ask.records.call import Delivery, Outcome, Reply
from ask.records.dag import Node
from ask.records.hearing import Hearing
from ask.records.receipt import Receipt, Status
from ask.records.seat import Seat
from ask.rundir import RunDir

if TYPE_CHECKING:
    from ask.engine.execution import Execution


@dataclass(frozen=True)
class Ruling:
    """What a step concludes."""

    status: Status
    detail: str
    files: Mapping[str, str] = field(default_factory=dict)  # names in the node's folder, to their text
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
    repair: str | None = None  # the prompt that could mend its format


class Question(ABC):
    """The workflow's side of a call node: what is asked, and whether a reply answers it."""

    packet_sha256: str | None = None
    schema: dict[str, Any] | None = None
    grammar: str | None = None
    closing = False  # it is part of the synthesis, so `finish` does not end it
    vital = False  # if it does not count, the nodes that name it in `unless` are skipped

    def __init__(self, run: RunDir, node: Node) -> None:
        self.run, self.node = run, node

    def candidates(self) -> list[Seat]:
        return self.run.dag.candidates(self.node)

    def needless(self) -> str | None:
        """Why there is nothing to ask, if that is so."""
        return None

    @abstractmethod
    def prompt(self, seat: Seat) -> str: ...

    @abstractmethod
    def judge(self, reply: Reply) -> Verdict: ...

    def judge_repair(self, first: Verdict, original: Reply, reply: Reply) -> Verdict:
        """A repair says nothing of how the first prompt was delivered."""
        return replace(self.judge(reply), delivery=first.delivery)


Step = Callable[[RunDir, Node], Ruling]  # a function of the run's files alone
LiveStep = Callable[["Execution", Node], Awaitable[Ruling]]  # one that needs the clock, the budget or the inbox


@dataclass(frozen=True)
class Tasks:
    steps: Mapping[str, Step] = field(default_factory=dict)
    live_steps: Mapping[str, LiveStep] = field(default_factory=dict)
    questions: Mapping[str, Callable[[RunDir, Node], Question]] = field(default_factory=dict)


class Watcher:
    """Hears of progress. This one ignores it."""

    patience_s = 0.0  # how long questions wait for whoever is watching, if the run's settings do not say

    def preparing(self, what: str, done: int, total: int | None) -> None: ...

    def working(self, node: str, words: str, chars: int = 0) -> None: ...

    def asking(self, hearing: Hearing) -> None: ...

    def finished(self, receipt: Receipt) -> None: ...
