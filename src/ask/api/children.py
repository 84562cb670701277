"""Child runs. Receipts never change, so a retry, a replacement or a new reading copies what it keeps."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ask.api import compiling, executing
from ask.panel.sitting import Member, Sitting
from ask.records.base import now
from ask.records.errors import BadInput, did_you_mean
from ask.records.request import Parent, Settings
from ask.request import compiler
from ask.request.seats import Seating, distinct
from ask.rundir import RunDir


def child_of(
    run: RunDir,
    root: Path,
    seating: Seating,
    settings: Settings,
    *,
    retry: bool = False,
    replace: Mapping[str, str] = {},
    synthesizers: Sequence[str] = (),
) -> RunDir:
    if run.is_running():
        raise BadInput(f"Run {run.id} is still being executed. Wait for it with `show --wait`, then try again.")
    executing.require_intact(run)
    old, sitting = run.request, Sitting(run, run.dag.rounds[-1])
    seats = {member.node.id: member.seat for member in sitting.members}
    reopened = {member.node.id for member in sitting.members if retry and member.receipt and not member.counted}
    asked_again = [member.seat.name for member in sitting.members if member.node.id in reopened]
    changes = []
    for name, spec in replace.items():
        member = _member(sitting, name)
        # The newcomer takes the chair's lens and mood, which stand in the packet that the others have answered.
        seat = seating.seat(spec).model_copy(update={"lens": member.seat.lens, "mood": member.seat.mood})
        others = [each.name for node, each in seats.items() if node != member.node.id]
        seats[member.node.id] = seat = distinct([seat], others)[0]
        reopened.add(member.node.id)
        vote = member.answer.vote if member.answer else None
        had = f", whose counted answer{f' for {vote}' if vote else ''} was set aside" if member.counted else ""
        changes.append(f"{seat.name} replaced {member.seat.name}{had}.")
    changes += [f"Asked again after not counting: {', '.join(asked_again)}."] if asked_again else []

    readers = compiler.choose_readers(seating, synthesizers) if synthesizers else old.readers
    changes += ["The reader was changed after the answers were in."] if synthesizers and run.seal() else []
    unread = [reader for reader in sitting.readers if reader.reading is None]
    if not (reopened or synthesizers or unread or run.seal() is None):
        raise BadInput(f"Every seat of run {run.id} counted and no reading is missing, so there is nothing to retry.")

    parent = Parent(run_id=run.id, seal=run.seal(), changes=[*(old.parent.changes if old.parent else []), *changes])
    update = {"seats": list(seats.values()), "readers": readers, "settings": run.settings().overlaid(settings)}
    request = old.model_copy(update=update | {"created_at": now(), "parent": parent})
    request = compiler.seated(request, seating, known=[*old.fallbacks, *(old.readers or []), *old.seats])
    kept_ids = {member.seat.name: member.node.id for member in sitting.members if seats[member.node.id] == member.seat}
    dag = compiling.graph_of(request, kept_ids)

    keep = [sitting.round.packet, *(name for name in sitting.round.seats if name not in reopened)]
    if not reopened and not synthesizers and run.is_done(sitting.round.audit):
        keep += [sitting.round.audit, *(reader.node.id for reader in sitting.readers if reader.reading)]
    child = compiling.save(request, dag, root, parent=run, keep=keep)
    _hand_on_tokens(run, child, sitting)
    return child


def _member(sitting: Sitting, name: str) -> Member:
    exact = (member for member in sitting.members if name in (member.seat.name, member.node.id))
    loose = (member for member in sitting.members if name.lower() in (member.seat.name.lower(), member.letter.lower()))
    if found := next(exact, None) or next(loose, None):
        return found
    names = [member.seat.name for member in sitting.members]
    raise BadInput(f"--replace: the run has no seat {name!r}.{did_you_mean(name, names)} It has {', '.join(names)}.")


def _hand_on_tokens(run: RunDir, child: RunDir, sitting: Sitting) -> None:
    """An answer that may be waiting in a conversation is collected, not asked for again."""
    waiting = {
        member.node.id
        for member in sitting.members
        if member.receipt is None or member.receipt.outcome in ("stale_tab", "timed_out")
    }
    for entry in run.journal():
        same_seat = (
            entry.seat in run.dag.seats and child.dag.seats.get(entry.seat or "") == run.dag.seats[entry.seat or ""]
        )
        if entry.event == "token" and entry.node in waiting and same_seat:
            child.log("token", node=entry.node, seat=entry.seat, token=entry.token)
