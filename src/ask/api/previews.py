"""Works out the preview from a run's own files, so that it holds for someone else's run too.

Only its thread, the odds of quorum and the likely cost look further, at the runs beside it.
"""

from math import prod

from ask import rundir
from ask.api import no_transcript, readiness, stats, threads
from ask.api.likely_cost import Estimator, tokens_in
from ask.engine.plan import Plan
from ask.handlers import vision
from ask.handlers.registry import Handlers
from ask.panel import research
from ask.panel.packet import count_words
from ask.panel.tally import same_voice
from ask.records.base import sha256
from ask.records.dag import Node
from ask.records.request import Attachment, Settings
from ask.records.result import FilePreview, Preview, SeatPreview
from ask.rundir import RunDir, node_file
from ask.views import chart
from ask.views.document import listed
from ask.workflows import registry

_ADVISED_SEATS = 5
_ASSUMED_DELIVERY = 0.8
_FEWEST_RUNS = 5  # before a seat's own rate is believed
_GOOD_ODDS = 0.9


def plan_of(run: RunDir, settings: Settings) -> Plan:
    settings = run.settings().overlaid(settings)
    handlers = Handlers(settings)
    readiness.look_up(run.dag.seats.values(), handlers)
    return Plan(run, settings, handlers)


def preview_of(plan: Plan) -> Preview:
    run, dag, request = plan.run, plan.dag, plan.run.request
    spoken = [node for node in dag.calls() if node.letter]
    first = next((node for node in spoken if node in plan.pending), (spoken or dag.calls() or dag.dispatched())[0])
    packet = _packet_of(run, first)
    letters = {node.seats[0]: node.letter or "" for node in spoken}
    worst = plan.worst_case()
    is_priced = not worst or any(charge.usd is not None for charge in worst)
    blocked = plan.refusal()
    unkept = no_transcript.warnings(dag.seats.values()) if request.no_transcript else []
    return Preview(
        workflow=dag.workflow_mode,
        variant=dag.variant,
        question=request.brief.objective,
        goal=request.brief.immutable_goal,
        options=request.brief.choices,
        chart=chart.text(run, verdicts=False),
        outline=chart.outline(run, verdicts=False),
        seats=[
            SeatPreview(
                seat=name,
                role=role,
                destination=plan.routes[name].destination,
                billing=plan.routes[name].billing,
                ready=not plan.routes[name].problem,
                problem=plan.routes[name].problem,
                lens=dag.seats[name].lens if name in letters else None,
                mood=dag.seats[name].mood if name in letters else None,
                quota=plan.routes[name].quota,
            )
            for name, role in _roles(run, letters).items()
        ],
        packet_bytes=len(packet.encode()),
        packet_words=count_words(packet),
        packet_tokens=tokens_in(len(packet.encode())) + vision.likely_tokens(request.images if first.images else []),
        packet_sha256=sha256(packet),
        files=_files(request.attachments),
        evidence=_files(request.evidence),
        criteria=request.criteria,
        research=[_research(plan, node) for node in plan.pending if node.task == research.RESEARCH],
        commands=list({node.command: None for node in dag.nodes if node.command and not run.is_done(node.id)}),
        focus=request.rounds[-1].focus,
        skipped=request.skipped,
        calls_planned=len(plan.pending),
        calls_worst_case=len(worst),
        cost_worst_case_usd=sum(c.usd or 0 for c in worst) if is_priced else None,
        cost_likely_usd=Estimator(run.path.parent).usd(plan) if is_priced else None,
        unpriced=list(dict.fromkeys(c.seat.name for c in worst if c.usd is None)),
        no_ceiling=list(dict.fromkeys(c.seat.name for c in worst if c.usd and c.is_assumed)),
        caps=_caps(plan.settings),
        warnings=[*unkept, *filter(None, [request.notice]), *request.warnings, *_warnings(plan, blocked)],
        blocked=blocked,
        background={**request.brief.background, **registry.of(run).instructions(request)},
        thread=threads.around(run) if request.parent else None,
    )


def _roles(run: RunDir, letters: dict[str, str]) -> dict[str, str]:
    """Each seat's letter, or else its first job. Where no seat has a letter, all of a seat's jobs are listed."""
    roles, words = dict(letters), {research.RESEARCH: "researcher", **registry.of(run).role_names}
    for node in run.dag.calls():
        for place, name in enumerate(node.seats[node.skip :]):
            role = "fallback" if place else node.letter or words.get(node.task, node.task)
            if name not in roles:
                roles[name] = role
            elif not letters and role not in roles[name]:
                roles[name] += f", {role}"
    return roles


def _caps(settings: Settings) -> list[str]:
    return [
        *([] if settings.max_spend is None else [f"${settings.max_spend:g}"]),
        *([] if settings.max_calls is None else [f"{settings.max_calls} calls"]),
        *(f"{tokens:,} tokens for {name}" for name, tokens in settings.token_caps.items()),
        *([f"{settings.execution_timeout_seconds:g} s in all"] if settings.execution_timeout_seconds else []),
        *([] if settings.grace is None else [f"{settings.grace:g} s after quorum"]),
    ]


def _packet_of(run: RunDir, node: Node) -> str:
    """What a node sends to a model, as far as that can be known now."""
    tasks = registry.of(run).tasks
    if node.kind == "command":
        return ""
    if not node.letter:
        return tasks.questions[node.task](run, node).prompt(run.dag.candidates(node)[0])
    if node in run.dag.links():
        return tasks.questions[node.task](run, node).packet
    step = run.dag.by_id[node.needs[0]]
    file = node_file(step.id, rundir.PACKET)
    packet = run.text(file) if run.has(file) else tasks.steps[step.task](run, step).files[rundir.PACKET]
    assert isinstance(packet, str)
    return packet


def _files(files: list[Attachment]) -> list[FilePreview]:
    return [FilePreview(**file.model_dump(include=set(FilePreview.model_fields))) for file in files]


def _research(plan: Plan, node: Node) -> str:
    run, seat = plan.run, plan.dag.candidates(node)[0]
    known = node.round == 1 or run.is_done(plan.dag.rounds[node.round - 2].audit)
    asked = "; ".join(f"“{query}”" for query in research.queries(run, node)) if known else ""
    where = f" in {run.request.project}" if seat.access == "repo" else ""
    return f"before round {node.round}, {seat.name} looks up{where}: {asked or 'the load-bearing claims, if any'}"


def _warnings(plan: Plan, blocked: str | None) -> list[str]:
    dag, request = plan.dag, plan.run.request
    shared: dict[str, list[str]] = {}
    for name, route in plan.routes.items():
        untold = route.problem and route.problem.rstrip(".") not in (blocked or "")
        for remark in (*([f"not ready: {route.problem}"] if untold else []), *route.warnings):
            shared.setdefault(remark, []).append(name)
    warnings = [f"{listed(names)}: {remark}" for remark, names in shared.items()]
    # A workflow that fits its packet to the seats has already named those that it could not fit it to.
    small = [f"{name} ({window:,} tokens)" for name, window in plan.too_small().items()]
    if small := [seat for seat in small if not any(seat in said for said in request.warnings)]:
        warnings.append(f"The packet may not fit the context window of {listed(small)}. Attach less, or replace it.")

    if not blocked and (short := _round_past_the_caps(plan)):
        warnings.append(short)

    if not registry.of(plan.run).is_panel:
        return warnings
    panel = [dag.by_id[name] for name in dag.rounds[0].seats]
    able = sum(bool(plan.ready(node)) or node not in plan.pending for node in panel)
    if len(panel) == 1:
        warnings.append("One seat gives a single answer, not a panel.")
    elif dag.quorum <= able and any(node in plan.pending for node in panel):
        warnings += filter(None, [_doubt_of_quorum(plan, panel, able)])
    if not request.notice:
        groups = same_voice({seat.name: (seat, None) for seat in request.seats})
        warnings += [f"{listed(group)} are one model or lineage, so they are one voice." for group in groups]
    return warnings


def _round_past_the_caps(plan: Plan) -> str | None:
    """A later round is held only if the caps still cover its worst case."""
    for number in range(2, len(plan.run.request.rounds) + 1):
        calls = [node for node in plan.pending if node.round <= number]
        if excess := plan.budget().would_pass(plan.first_calls(calls)):
            return f"The caps may not cover round {number}: {excess}. If so, the run ends after round {number - 1}."
    return None


def _doubt_of_quorum(plan: Plan, panel: list[Node], able: int) -> str | None:
    """The odds, for a small panel or one whose seats have often failed."""
    run, quorum = plan.run, plan.dag.quorum
    asked = [[(seat.name, seat.model) for seat in plan.ready(node)] for node in panel if node in plan.pending]
    records = stats.delivery(run.path.parent, dict.fromkeys(who for chair in asked for who in chair))
    measured = {who: share for who, share in records.items() if share.runs >= _FEWEST_RUNS}
    rates = dict.fromkeys(records, _ASSUMED_DELIVERY) | {who: s.times / s.runs for who, s in measured.items()}
    chances = [1 - prod(1 - rates[who] for who in chair) for chair in asked]  # a fallback is a second chance
    chances += [1.0 for node in panel if (receipt := run.call_receipt(node.id)) and receipt.counted]
    odds = _odds(chances, quorum)
    if able >= _ADVISED_SEATS and not (measured and odds < _GOOD_ODDS):
        return None

    basis = f"If each counts {_ASSUMED_DELIVERY:.0%} of the time"
    if measured:
        worst = sorted(measured, key=rates.__getitem__)[:_ADVISED_SEATS]
        text = ", ".join(f"{who[0]} {measured[who].times} of {measured[who].runs}" for who in worst)
        assumed = f"; {_ASSUMED_DELIVERY:.0%} for a new seat" if len(measured) < len(records) else ""
        basis = f"By how often each has counted of late ({text}{assumed})"
    if able >= _ADVISED_SEATS:
        return f"{basis}, the odds of quorum are only {_percent(odds)}. Replace a seat, or give it a fallback."
    better = _odds(chances + [_ASSUMED_DELIVERY] * (_ADVISED_SEATS - able), quorum)
    return (
        f"Only {able} seats can answer, and quorum is {quorum}. {basis}, the odds of quorum are {_percent(odds)}; "
        f"with five seats they are {_percent(better)}."
    )


def _odds(chances: list[float], quorum: int) -> float:
    """That at least `quorum` seats count, if they fail independently."""
    short = [1.0] + [0.0] * (quorum - 1)  # the odds of each count that is too few
    for chance in chances:
        short = [same * (1 - chance) + fewer * chance for same, fewer in zip(short, [0.0, *short], strict=False)]
    return max(1 - sum(short), 0)


def _percent(odds: float) -> str:
    return "over 99%" if odds > 0.99 else f"{odds:.0%}"
