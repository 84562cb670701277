"""Plans a child run: what it asks again, and what changes in its request. It copies all the rest from its parent."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ask.panel.markdown import one_line
from ask.panel.round_state import RoundState, SeatState, last_round
from ask.records.addendum import CheckRun
from ask.records.dag import JOIN, Node
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import MAX_ROUNDS
from ask.records.request import RoundPlan
from ask.records.seat import Seat
from ask.records.synthesis import Synthesis
from ask.request import compiler
from ask.request import text as texts
from ask.request.seats import Seating, distinct
from ask.rundir import RunDir
from ask.workflows.shared.graph import TURN

ASKED_AGAIN = "Asked again after not counting"

_FILES_NAMED = 5


@dataclass(frozen=True)
class Retry:
    """What the user wants done again."""

    failed: bool = False  # the seats that did not count
    replace: Mapping[str, str] = field(default_factory=dict)  # a seat's name, to the spec of the one that takes over
    synthesizers: Sequence[str] = ()
    own_roster: bool = False  # the roster at hand is the run's own, wherever it is


@dataclass(frozen=True)
class NewRound:
    """What the user wants of a round that is added."""

    focus: str
    turns: int
    synthesizers: Sequence[str]
    researcher: str | None
    evidence: Sequence[str | Path]
    attach_files: Sequence[str | Path] = ()


@dataclass
class ChildPlan:
    step: str = ""  # its name in the thread
    update: dict[str, Any] = field(default_factory=dict)  # fields of the request
    newcomers: list[Seat] = field(default_factory=list)
    reopened: Collection[str] = ()  # nodes
    changes: list[str] = field(default_factory=list)  # sentences for the child's short report
    asks_again: bool = False  # a seat that did not count
    flags: list[str] = field(default_factory=list)  # that the user gave, and that only some workflows take
    collect: Collection[str] = ()  # nodes whose answer may still be waiting in a conversation


def retry_last_round(run: RunDir, seating: Seating, retry: Retry) -> ChildPlan:
    """Reopens the last round: its seats that did not count, those that are replaced, and its reading."""
    last, plan = last_round(run), ChildPlan()
    # A turn is not asked again, since all after it heard the thread.
    calls = [node for node in run.dag.calls() if node.round == last and node.letter and node.task != TURN]
    members = [SeatState.of(run, node) for node in calls]
    # A chain cannot go on past a link that did not count, so that one is always asked again.
    lost = [member for member in members if (retry.failed or not run.dag.rounds) and did_not_count(run, member.node)]
    replaced = [_member(members, name) for name in retry.replace]
    origin = seating.origin if retry.own_roster else run.request.roster
    staying = (member.seat for member in lost if member not in replaced and not member.node.skip)
    edited = [seat.name for seat in staying if seating.has_edited(seat, origin)]

    changes = _SeatChanges(run, list(run.request.seats))
    again, reopened = lost, {member.node.id for member in lost}
    for name, spec in {**{name: name for name in edited}, **retry.replace}.items():
        member = _member(members, name)
        seat = changes.seat_in_place_of(member, seating.seat(spec))
        reopened.add(member.node.id)
        if name in edited:
            plan.changes.append(f"{name} was taken as the roster now has it.")
        else:
            again = [each for each in again if each.letter != member.letter]
            had = f", whose counted answer{f' for {member.vote}' if member.vote else ''} was set aside"
            plan.changes.append(f"{seat.name} replaced {member.seat.name}{had if member.counted else ''}.")
    plan.newcomers += changes.newcomers
    _describe_retry(plan, run, retry, again, replaced)

    plan.reopened = reopened | _readers_to_reopen(run, last, retry)
    if not (plan.reopened or retry.synthesizers or run.seal() is None):
        raise BadInput(f"Nothing is missing from the last round of run {run.id}, so there is nothing to retry.")
    rounds = _changed_rounds(run, last, _with_readers(plan, seating, retry.synthesizers), changes.stand_ins)
    # A new reading has new claims, so a check of an old one is kept by its words alone.
    checks = [each.model_copy(update={"claim": None}) if each.after_round >= last else each for each in _checks(run)]
    plan.update = {"seats": changes.seats, "rounds": rounds, "checks": checks}
    plan.collect = [m.node.id for m in members if m.receipt is None or m.receipt.outcome in ("stale_tab", "timed_out")]
    return plan


@dataclass
class _SeatChanges:
    """A run's panel, as newcomers take their places in it."""

    run: RunDir
    seats: list[Seat]
    newcomers: list[Seat] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)  # for seats that keep their name, since they spoke before

    def seat_in_place_of(self, member: SeatState, seat: Seat) -> Seat:
        """Gives the newcomer as it sits, under a name that is not taken."""
        dag, old = self.run.dag, self.run.request
        # The newcomer takes the seat's lens and mood, which stand in the packet that the others have answered.
        seat = seat.model_copy(update={"lens": member.seat.lens, "mood": member.seat.mood})
        redone = {member.node.id, *dag.after(member.node.id)}
        if any(node.letter == member.letter and node.id not in redone for node in dag.nodes):
            seat = distinct([seat], [*old.everyone, *(each.name for each in self.newcomers)])[0]
            self.stand_ins[member.seat.name] = seat.name
        else:
            seat = distinct([seat], [each.name for each in self.seats if each != member.seat])[0]
            self.seats[old.seats.index(member.seat)] = seat
        self.newcomers.append(seat)
        return seat


def _describe_retry(
    plan: ChildPlan, run: RunDir, retry: Retry, again: list[SeatState], replaced: list[SeatState]
) -> None:
    """Name the step for its thread, and say in its report what was done again."""
    done = [f"replaced {member.seat.name}" for member in replaced]
    if again:
        names = ", ".join(dict.fromkeys(member.seat.name for member in again))
        done.insert(0, f"retried {names}")
        plan.changes.append(f"{ASKED_AGAIN}: {names}.")
        plan.asks_again = True
    if retry.synthesizers and run.seal():
        plan.changes.append("The reader was changed after the answers were in.")
    plan.step = ", ".join(done) or ("read again" if run.seal() else "retried after a stop")


def _readers_to_reopen(run: RunDir, last: int, retry: Retry) -> set[str]:
    readers = [run.dag.by_id[name] for each in run.dag.rounds[last - 1 : last] for name in each.readers]
    # Only the readers that nothing else waits for are the ones that --synthesizer names.
    final = [node for node in readers if not any(node.id in other.needs for other in readers)]
    return {node.id for node in readers if did_not_count(run, node) or (retry.synthesizers and node in final)}


def _changed_rounds(run: RunDir, last: int, update: dict[str, Any], stand_ins: dict[str, str]) -> list[RoundPlan]:
    """The change holds from the last round on. Rounds that were ruled unnecessary stay so."""
    ruled = any((receipt := run.receipt(node.id)) and receipt.stop for node in run.dag.nodes if node.round > last)
    return [
        each.model_copy(update=update | {"stand_ins": each.stand_ins | stand_ins}) if number >= last else each
        for number, each in enumerate(run.request.rounds[: last if ruled else None], 1)
    ]


def another_round(run: RunDir, seating: Seating, wishes: NewRound) -> ChildPlan:
    """Keeps every round that was held, and adds one."""
    last = last_round(run)
    if not (join := run.receipt(JOIN)):
        raise BadInput(f"Run {run.id} has not finished. Execute it with `run` first.")
    if join.status == "NEEDS_ATTENTION" or (
        run.dag.rounds and not RoundState(run, run.dag.rounds[last - 1]).has_quorum
    ):
        raise BadInput(f"Run {run.id} gives nothing to go on from: {join.detail}. Fix that with `run --retry`.")
    if last == MAX_ROUNDS:
        raise BadInput(
            f"Run {run.id} is at the limit of {MAX_ROUNDS} rounds. Settle what is left with `check` and `decide`, "
            "or ask a new question with `roundtable --after`."
        )
    return _with_new_round(run, seating, run.request.rounds[:last], wishes, f"round {last + 1}")


def vote_on_camps(run: RunDir, seating: Seating, synthesis: Synthesis, wishes: NewRound) -> ChildPlan:
    """Starts again from a blind round, with the last reading's camps as the options."""
    if synthesis.options:
        raise BadInput(f"Run {run.id} had options, so its seats have voted. For another round, leave out --vote.")
    if not synthesis.finding:
        raise BadInput(f"Run {run.id} has no camps to vote on: {synthesis.headline}.")
    if not synthesis.camps:
        raise BadInput(f"Run {run.id} has no reading, so it has no camps. Get one with `run --synthesizer SPEC`.")
    if not synthesis.can_vote_on_camps:
        raise BadInput(
            f"The reading of run {run.id} has only one camp. To vote, ask again and name options with --option."
        )
    stances = {stance.casefold(): stance for camp in synthesis.camps if (stance := one_line(camp.stance).strip())}
    plan = _with_new_round(run, seating, [], wishes, "vote on the camps")
    # In alphabetical order, so that an option's place tells no seat how many held it.
    plan.update["brief"] = run.request.brief.model_copy(update={"options": [stances[key] for key in sorted(stances)]})
    plan.update["checks"] = [check.model_copy(update={"claim": None, "after_round": 0}) for check in _checks(run)]
    plan.reopened = list(run.dag.by_id)
    plan.changes.append(f"The options are the camps of an earlier run, as {synthesis.camps[0].reader} worded them.")
    return plan


def _with_new_round(run: RunDir, seating: Seating, kept: list[RoundPlan], wishes: NewRound, name: str) -> ChildPlan:
    old, plan = run.request, ChildPlan()
    fields = old.rounds[last_round(run) - 1].model_dump(include={"readers", "researcher", "stand_ins"})
    fields |= _with_readers(plan, seating, wishes.synthesizers)
    if wishes.researcher:
        plan.newcomers.append(seating.researcher(wishes.researcher))
        fields["researcher"] = plan.newcomers[-1].name
    added = RoundPlan(**fields, focus=texts.argument(wishes.focus, "The focus").strip(), turns=wishes.turns)
    plan.step = f"{name}: {one_line(added.focus)}" if added.focus else name
    files = compiler.more_files(old, wishes.attach_files, wishes.evidence, len(kept) + 1)
    plan.update = {"rounds": [*kept, added], "checks": _checks(run), **files}
    had = {(file.path, file.sha256) for file in old.attachments}
    if new := [file.path for file in files["attachments"] if (file.path, file.sha256) not in had]:
        more = f" and {len(new) - _FILES_NAMED:,} more" if new[_FILES_NAMED:] else ""
        plan.changes.append(f"Attached from round {len(kept) + 1} on: {', '.join(new[:_FILES_NAMED])}{more}.")
    return plan


def did_not_count(run: RunDir, node: Node) -> bool:
    receipt = run.call_receipt(node.id)
    return receipt is not None and receipt.lost


def _checks(run: RunDir) -> list[CheckRun]:
    return [*run.request.checks, *(each.check for each in run.addenda() if each.check)]


def _with_readers(plan: ChildPlan, seating: Seating, specs: Sequence[str]) -> dict[str, Any]:
    """The change to a round's plan, if readers are named. They join the child's newcomers."""
    if (readers := compiler.choose_readers(seating, specs)) is None:
        return {}
    plan.flags.append("--synthesizer")
    plan.newcomers += readers
    return {"readers": [seat.name for seat in readers]}


def _member(members: list[SeatState], name: str) -> SeatState:
    members = sorted(members, key=lambda member: member.counted)  # a proposer speaks twice
    exact = (member for member in members if name in (member.seat.name, member.node.id))
    loose = (member for member in members if name.lower() in (member.seat.name.lower(), member.letter.lower()))
    if found := next(exact, None) or next(loose, None):
        return found
    names = sorted({member.seat.name for member in members})
    raise BadInput(f"--replace: the run has no seat {name!r}.{did_you_mean(name, names)} It has {', '.join(names)}.")
