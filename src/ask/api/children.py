"""Child runs. Receipts never change, so a retry, a new reading or a further round copies what it keeps."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from ask.api import compiling, executing, history
from ask.panel.sitting import Member, Sitting, last_round
from ask.records.base import FORMAT_VERSION, now
from ask.records.build import ENGINEER
from ask.records.dag import JOIN, Node
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import MAX_ROUNDS
from ask.records.request import Parent, Request, RoundPlan, Settings
from ask.records.seat import Seat
from ask.request import compiler, shape
from ask.request import text as texts
from ask.request.seats import Seating, distinct
from ask.rundir import Damaged, RunDir

_ASKED_AGAIN = "Asked again after not counting"


def retried(
    run: RunDir,
    root: str | Path | None,
    seating: Seating,
    settings: Settings,
    *,
    retry: bool = False,
    replace: Mapping[str, str] = {},
    synthesizers: Sequence[str] = (),
    named: str | None = None,
) -> RunDir:
    """Reopens the last round: its seats that did not count, those that are replaced, and its reading."""
    if run.request.experiment:
        raise BadInput("An experiment runs once. `experiment interpret` asks again if a seat did not count.")
    if retry and not named and (again_as := retry_of(run)):
        raise BadInput(f"Run {run.id} has already been retried, as {again_as.id}. Go on from that one.")
    if run.request.build:
        if synthesizers:
            raise BadInput("A build has no reader. Change a role's seat with --replace ROLE=SPEC.")
        return rebuilt(run, root, seating, settings, replace)
    family, old = _Family(run, root, seating, settings, named), run.request
    family.inherited = family.inherited.model_copy(update={"grace": None})  # late seats are what a retry waits for
    members, readers = family.members, [node for node in family.calls if not node.letter and node.unless]
    # A chain cannot go on past a link that did not count, so that one is always asked again.
    again = [m for m in members if (retry or not run.dag.rounds) and _failed(run, m.node)]
    seats, stand_ins, changes = list(old.seats), {}, []
    newcomers: list[Seat] = []
    reopened = {member.node.id for member in again}
    named_anew = [_member(members, name) for name in replace]
    staying = (m.seat for m in again if m not in named_anew and not m.node.skip)
    origin = seating.origin if named else old.roster  # a batch, which names its runs, has just been given its seats
    mended = [seat.name for seat in staying if seating.has_mended(seat, origin)]
    for name, spec in {**dict(zip(mended, mended, strict=True)), **replace}.items():
        member = _member(members, name)
        # The newcomer takes the chair's lens and mood, which stand in the packet that the others have answered.
        seat = seating.seat(spec).model_copy(update={"lens": member.seat.lens, "mood": member.seat.mood})
        if any(node.letter == member.letter for node in run.dag.before(member.node.id)):
            seat = distinct([seat], [*old.everyone, *(each.name for each in newcomers)])[0]
            stand_ins[member.seat.name] = seat.name  # the chair keeps its name, under which it has spoken before
        else:
            seat = distinct([seat], [each.name for each in seats if each != member.seat])[0]
            seats[old.seats.index(member.seat)] = seat
        newcomers.append(seat)
        reopened.add(member.node.id)
        if name in mended:
            changes.append(f"{name} was taken as the roster now has it.")
            continue
        again = [each for each in again if each is not member]
        had = f", whose counted answer{f' for {member.vote}' if member.vote else ''} was set aside"
        changes.append(f"{seat.name} replaced {member.seat.name}{had if member.counted else ''}.")
    changes += [f"{_ASKED_AGAIN}: {', '.join(m.seat.name for m in again)}."] if again else []
    changes += ["The reader was changed after the answers were in."] if synthesizers and run.seal() else []

    weighing = [node for node in readers if node.id in run.dag.rounds[family.last - 1].readers]
    reopened |= {node.id for node in weighing if _failed(run, node) or (synthesizers and node.task != "review")}
    if not (reopened or synthesizers or run.seal() is None):
        raise BadInput(f"Nothing is missing from the last round of run {run.id}, so there is nothing to retry.")

    update = family.choose(newcomers, synthesizers)
    # Rounds that were ruled unnecessary stay so.
    ruled = any((receipt := run.receipt(n.id)) and receipt.stop for n in run.dag.nodes if n.round > family.last)
    rounds = [
        plan.model_copy(update=update | {"stand_ins": plan.stand_ins | stand_ins}) if number >= family.last else plan
        for number, plan in enumerate(old.rounds[: family.last if ruled else None], 1)
    ]
    # A new reading has new claims, so a check of an old one is kept by its words alone.
    checks = [c.model_copy(update={"claim": None}) if c.after_round >= family.last else c for c in family.checks]
    child = family.child(newcomers, changes, reopened, seats=seats, rounds=rounds, checks=checks)
    _hand_on_tokens(run, child, members)
    return child


def continued(
    run: RunDir,
    root: str | Path | None,
    seating: Seating,
    settings: Settings,
    *,
    focus: str = "",
    turns: int = 0,
    synthesizers: Sequence[str] = (),
    researcher: str | None = None,
    evidence: Sequence[str | Path] = (),
) -> RunDir:
    """Keeps every round that was held, and adds one: a revision, a discussion, or another pass of a critique."""
    family, old = _Family(run, root, seating, settings), run.request
    if old.workflow_mode not in (("roundtable",) if turns or researcher else ("roundtable", "critique")):
        raise BadInput(f"Run {run.id} is a {old.workflow_mode}, which has no such round. Use `roundtable --after`.")
    if not (join := run.receipt(JOIN)):
        raise BadInput(f"Run {run.id} has not finished. Execute it with `run` first.")
    if join.status == "NEEDS_ATTENTION" or (run.dag.rounds and not Sitting.around(run, family.calls[-1]).has_quorum):
        raise BadInput(f"Run {run.id} gives nothing to go on from: {join.detail}. Mend that with `run --retry`.")
    if family.last == MAX_ROUNDS:
        raise BadInput(
            f"Run {run.id} is at the limit of {MAX_ROUNDS} rounds. Settle what is left with `check` and `decide`, "
            "or ask a new question with `roundtable --after`."
        )
    newcomers: list[Seat] = []
    plan = RoundPlan(
        **old.rounds[family.last - 1].model_dump(include={"readers", "researcher", "stand_ins"})
        | family.choose(newcomers, synthesizers, researcher),
        focus=texts.argument(focus, "The focus").strip(),
        turns=turns,
    )
    rounds, files = [*old.rounds[: family.last], plan], compiler.more_evidence(old, evidence)
    return family.child(newcomers, [], (), rounds=rounds, checks=family.checks, **files)


def rebuilt(
    run: RunDir,
    root: str | Path | None,
    seating: Seating,
    settings: Settings,
    specs: Mapping[str, str],
    plan: Mapping[str, Any] = {},
) -> RunDir:
    """Keeps a build as far as its first call that did not count. `specs` has new seats by role or by seat."""
    family, old = _Family(run, root, seating, settings), run.request
    assert old.build
    reopened = [node.id for node in run.dag.calls() if _failed(run, node)]
    if not (reopened or plan or run.seal() is None):
        way = "`build --from RUN --test-command CMD` builds a locked plan again."
        raise BadInput(f"Every seat of build {run.id} counted, so there is nothing to retry. {way}")
    roles = {role: old.everyone[name] for role, name in old.build.roles.items()}
    newcomers, changes = [], [f"{_ASKED_AGAIN}: {name}." for name in reopened]
    if plan:  # what was made and tested under another is made again
        reopened += [node.id for node in run.dag.calls() if node.task == ENGINEER]
    for name, spec in specs.items():
        if not (taken := [role for role, seat in old.build.roles.items() if name in (role, seat, f"write:{seat}")]):
            raise BadInput(f"--replace: the build has no role or seat {name!r}. Its roles are {', '.join(roles)}.")
        newcomers.append(seat := seating.seat(spec))
        roles |= dict.fromkeys(taken, seat)
        changes += [f"{seat.name} took over as {' and '.join(taken)}."] * (not plan)
    seats = list({seat.name: seat for seat in roles.values()}.values())
    build = old.build.model_copy(update={**plan, "roles": {role: seat.name for role, seat in roles.items()}})
    return family.child(newcomers, changes, reopened, seats=seats, build=build)


@dataclass
class _Family:
    run: RunDir
    root: str | Path | None
    seating: Seating
    settings: Settings
    child_name: str | None = None

    def __post_init__(self) -> None:
        run = self.run
        if run.is_running():
            raise BadInput(f"Run {run.id} is still being executed. Wait for it with `show --wait`, then try again.")
        executing.require_intact(run)
        run.recall_keys()
        self.inherited = run.settings()
        self.last = last_round(run)
        self.calls = [node for node in run.dag.calls() if node.round == self.last]
        self.checks = [*run.request.checks, *(each.check for each in run.addenda() if each.check)]
        self._flags: list[str] = []

    @cached_property
    def members(self) -> list[Member]:
        """Those who answer in the last round. A turn is not asked again, since all after it heard the thread."""
        return [Member.of(self.run, node) for node in self.calls if node.letter and node.task != "turn"]

    def choose(self, newcomers: list[Seat], specs: Sequence[str], researcher: str | None = None) -> dict[str, Any]:
        """Changes to a round's plan. The seats that they name are added to `newcomers`."""
        update: dict[str, Any] = {}
        if (readers := compiler.choose_readers(self.seating, specs)) is not None:
            self._flags.append("--synthesizer")
            newcomers += readers
            update["readers"] = [seat.name for seat in readers]
        if researcher:
            newcomers.append(self.seating.researcher(researcher))
            update["researcher"] = newcomers[-1].name
        return update

    def child(self, newcomers: list[Seat], changes: list[str], reopened: Collection[str], **update: Any) -> RunDir:
        run, old = self.run, self.run.request
        parent = Parent(run_id=run.id, seal=run.seal(), changes=[*(old.parent.changes if old.parent else []), *changes])
        settings = self.inherited.overlaid(self.settings)
        # A seat that gives up its chair may still be a reader, or another's fallback.
        update |= {"created_at": now(), "parent": parent, "settings": settings, "others": list(old.everyone.values())}
        update["format_version"] = FORMAT_VERSION
        request: Request = old.model_copy(update=update)
        stayed = [seat.name for seat in old.seats if seat in request.seats]
        # A kept prompt is addressed to the seat as it then was.
        spoke = {name for n in run.dag.nodes if n.letter and n.seats[0] in stayed for name in n.seats}
        request = compiler.seated(request, self.seating, newcomers, fixed=spoke)
        shape.require_fit(request, self._flags)
        ids = {node.seats[0]: node.id for node in run.dag.nodes if node.id.startswith("handler-")}
        dag = compiling.graph_of(request, {name: ids[name] for name in stayed if name in ids})

        keep: list[str] = []
        for node in dag.nodes:
            was = run.dag.by_id.get(node.id)
            same = was and was.needs == node.needs and node.round <= self.last and node.id not in (JOIN, *reopened)
            # A call that has not ended may have a saved reply.
            useful = node.kind == "call" or run.is_done(node.id)
            if same and useful and all(need in keep and run.is_done(need) for need in node.needs):
                keep.append(node.id)
        dag = dag.with_nodes_of(run.dag, filter(run.is_done, keep))  # each receipt names one of its node's seats
        root = history.root_for_child(run, self.root)
        return compiling.save(request, dag, root, name=self.child_name, parent=run, keep=keep)


def retry_of(run: RunDir) -> RunDir | None:
    """An executed child that asked its lost seats again. A second would pay twice, and let a vote be shopped for."""
    inherited = len(run.request.parent.changes) if run.request.parent else 0
    for later in takewhile(lambda each: each.id != run.id, history.newest_first(run.path.parent)):
        with suppress(Damaged):
            parent = later.request.parent if later.compiled.title == run.compiled.title else None
            changes = parent.changes[inherited:] if parent and parent.run_id == run.id else []
            if any(change.startswith(_ASKED_AGAIN) for change in changes) and later.was_executed():
                return later
    return None


def _failed(run: RunDir, node: Node) -> bool:
    receipt = run.call_receipt(node.id)
    return receipt is not None and receipt.lost


def _member(members: list[Member], name: str) -> Member:
    members = sorted(members, key=lambda member: member.counted)  # a proposer speaks twice
    exact = (member for member in members if name in (member.seat.name, member.node.id))
    loose = (member for member in members if name.lower() in (member.seat.name.lower(), member.letter.lower()))
    if found := next(exact, None) or next(loose, None):
        return found
    names = sorted({member.seat.name for member in members})
    raise BadInput(f"--replace: the run has no seat {name!r}.{did_you_mean(name, names)} It has {', '.join(names)}.")


def _hand_on_tokens(run: RunDir, child: RunDir, members: list[Member]) -> None:
    """An answer that may be waiting in a conversation is collected, not asked for again, even by mended selectors."""
    waiting = {m.node.id for m in members if m.receipt is None or m.receipt.outcome in ("stale_tab", "timed_out")}
    for entry in run.journal():
        was, now_ = (each.dag.seats.get(entry.seat or "") for each in (run, child))
        same = was and now_ and (was.provider, was.model) == (now_.provider, now_.model)
        if entry.event == "token" and entry.node in waiting and same:
            child.log("token", node=entry.node, seat=entry.seat, token=entry.token)
