"""Propose, critique, revise, and lock."""

from collections.abc import Iterator
from typing import get_args

from ask.engine.tasks import Ruling
from ask.panel import reading
from ask.panel.schemas import TEXT, many, one_of, record
from ask.records.build import Critique, Fate, Judged, Lock, Mark, Proposal, Severity
from ask.records.dag import Node
from ask.rundir import RunDir
from ask.views.document import plural
from ask.workflows.build.prompts import RoleQuestion
from ask.workflows.build.state import LOCK_FILE, BuildState

_MOST_CRITERIA = 30


class Proposer(RoleQuestion):
    deed = "proposal"

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        passes, checklist = self.build_state.passes, self.build_state.plan.checklist
        self.owed = [problem.id for problem in passes[-1].problems] if passes else []
        self.must_state = checklist.must_state if checklist else []
        answer = record(problem=one_of(self.owed), reason=TEXT, status=one_of(get_args(Fate)))
        self.schema = record(
            **({"answers": many(answer)} if self.owed else {}),
            plan=TEXT,
            criteria=many(TEXT),
            files=many(TEXT),
            **({"stated": record(**dict.fromkeys(self.must_state, TEXT))} if self.must_state else {}),
        )

    def needless(self) -> str | None:
        settled = self.build_state.passes and not self.owed
        return self.build_state.halted or ("there is no problem to answer" if settled else None)

    def text(self, fault: str = "", reply: str = "") -> str:
        return self.render(fault, reply, owed=self.owed, must_state=self.must_state)

    def accept(self, reply: str) -> tuple[Proposal, str]:
        found = reading.checked(reply, Proposal, self._faults)
        did = f"answered {plural(len(self.owed), 'problem')}" if self.owed else "proposed a plan"
        return found, f"{did}; criteria: {len(found.criteria)}"

    def _faults(self, found: Proposal) -> Iterator[str]:
        if not 1 <= len(found.criteria) <= _MOST_CRITERIA:
            yield f"it must have from 1 to {_MOST_CRITERIA} acceptance criteria"
        yield from reading.each_once("answer to problem", self.owed, [answer.problem for answer in found.answers])
        yield from (
            f"`stated` has nothing for {name}" for name in self.must_state if not found.stated.get(name, "").strip()
        )


class Critic(RoleQuestion):
    deed = "critique"

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.items = list(checklist.by_id) if (checklist := self.build_state.plan.checklist) else []
        marked = record(item=one_of(self.items), reason=TEXT, mark=one_of(get_args(Mark)))
        self.schema = record(
            **({"checklist": many(marked)} if self.items else {}),
            problems=many(record(text=TEXT, severity=one_of(get_args(Severity)))),
            verdict=one_of(get_args(Judged)),
        )

    def needless(self) -> str | None:
        build_state = self.build_state
        if build_state.halted or not build_state.critiques:
            return build_state.halted
        if build_state.critiques[-1].verdict == "accept":
            return "the critic has accepted the plan"
        spent = len(build_state.critiques) == build_state.plan.passes
        return "no blocker is left to confirm" if spent and not build_state.blockers else None

    def text(self, fault: str = "", reply: str = "") -> str:
        return self.render(fault, reply)

    def accept(self, reply: str) -> tuple[Critique, str]:
        found = reading.checked(reply, Critique, self._faults)
        return found, f"says {found.verdict.replace('_', ' ')}, with {plural(len(found.problems), 'problem')}"

    def _faults(self, found: Critique) -> Iterator[str]:
        blocks = any(problem.severity == "blocker" for problem in found.problems)
        if found.verdict == "accept" and blocks:
            yield "it accepts a plan in which it finds a blocker"
        elif found.verdict == "revise" and not found.problems:
            yield "it asks for a revision and names no problem"
        elif found.verdict not in ("accept", "revise") and not blocks:
            yield f"the verdict {found.verdict} needs a problem whose severity is blocker"
        if self.items:
            yield from reading.each_once("mark for item", self.items, [marked.item for marked in found.checklist])


def lock(run: RunDir, node: Node) -> Ruling:
    build_state = BuildState(run, node)
    if build_state.halted:
        return Ruling("SKIPPED", build_state.halted)
    if build_state.blockers:
        return Ruling("NEEDS_ATTENTION", f"not locked, since {', '.join(build_state.blockers)} is open")
    locked = Lock.of(build_state.proposals[-1].criteria)
    return Ruling("PASS", f"criteria locked as {locked.sha256[:12]}", {LOCK_FILE: locked.to_json()})
