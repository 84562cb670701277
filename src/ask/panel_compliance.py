"""The audit: each promise of a run as one rule, checked from the seats' own files.

It trusts no narration, calls nothing and executes nothing. A rule yields its problems, each naming a file or a seat.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import permutations

from ask import rundir
from ask.panel import experiments, tally
from ask.panel.answer import Answer
from ask.panel.audited import Audited, Lane
from ask.panel.building import LOCK, Building
from ask.panel.choices import ABSTAIN
from ask.panel.sitting import read_stored
from ask.records.build import Lock
from ask.records.dag import JOIN, Node
from ask.records.receipt import Receipt
from ask.records.result import Audit, Check
from ask.records.synthesis import Synthesis
from ask.rundir import Damaged, RunDir, node_file

ROUNDTABLE_MIN_ANSWERING = 3
COMPETITION_MIN_ANSWERING = 2

_DISCLOSED = ("NEEDS_ATTENTION", "BLOCKED")
_CLAIMS_AGREEMENT = re.compile(r"the panel agrees|(?<!not )unanimous|all seats agree|consensus reached", re.IGNORECASE)
_LEAK_WORDS = 6
_SYNTHESIS, _JOIN_RECEIPT = node_file(JOIN, rundir.SYNTHESIS), node_file(JOIN, rundir.RECEIPT)
_CHAINS = ("chain", "critique")


def equal_context(audited: Audited) -> Iterator[str]:
    for lanes in audited.rounds:
        if not lanes:
            yield "the run has no seats"
        usual = Counter(lane.packet_sha256 for lane in lanes if lane.packet_sha256).most_common(1)
        for lane in lanes:
            if lane.packet_sha256 is None:
                yield f"{lane.file(rundir.PROMPT)} is missing or empty"
            elif not lane.addressed_rightly:
                yield f"{lane.file(rundir.PROMPT)} does not end in the addressing lines that {rundir.DAG} gives it"
            elif lane.packet_sha256 != usual[0][0]:
                yield f"{lane.file(rundir.PROMPT)} holds a different packet from the other seats'"


def seat_status(audited: Audited) -> Iterator[str]:
    for lane in audited.lanes:
        if lane.status is None and not lane.answer:
            yield f"{lane.file(rundir.RECEIPT)} is missing or unreadable, so {lane.name} is not accounted for"
        elif lane.status == "PASS" and not lane.answer:
            yield f"{lane.file(rundir.RESPONSE)} is missing or empty, yet its receipt says PASS"
        elif lane.receipt and lane.answer:
            read = _read(audited, lane)
            if read.position is None or read.vote == ABSTAIN or lane.receipt.delivery == "truncated":
                yield f"{lane.file(rundir.RESPONSE)} was counted, but is not an answer that counts"


def no_silent_consensus(audited: Audited) -> Iterator[str]:
    silent = [lane for lane in audited.lanes if not lane.answer]
    if audited.ours:
        told = audited.run.load(_SYNTHESIS, Synthesis)
        listed = {(seat.node_id, seat.counted) for seat in told.all_seats}
        named, report = {seat.seat for seat in told.seats}, _bare(audited.run.text(audited.run.summary))
        for lane in audited.lanes:
            counted = bool(lane.answer)
            if lane.name not in named or (lane.node, counted) not in listed or (lane.node, not counted) in listed:
                yield f"{_SYNTHESIS} omits {lane.name}, or is wrong about whether it counted"
            if _bare(lane.name) not in report:
                yield f"{audited.run.summary} does not name {lane.name}"
    elif silent:
        lines = list(audited.join_lines())
        text = "\n".join(lines).lower()
        yield from (
            f"the join does not name {lane.name}, which gave no answer" for lane in silent if lane.name not in text
        )
        quoted = _bare(" ".join(lane.answer for lane in audited.lanes))
        if any(_CLAIMS_AGREEMENT.search(line) and not _is_quoted(line, quoted) for line in lines):
            yield f"the join claims agreement although {', '.join(lane.name for lane in silent)} gave no answer"


def isolation(audited: Audited) -> Iterator[str]:
    for lanes in audited.rounds:
        if audited.ours and len({lane.packet_sha256 for lane in lanes}) == 1:
            continue  # one packet, which `packet_hashes` shows was written before any of them answered
        prompts = {lane.node: audited.text(lane.file(rundir.PROMPT)) for lane in lanes}
        for reader, author in permutations(lanes, 2):
            if author.answer and _leaks(author, prompts[author.node], reader, prompts[reader.node]):
                yield f"{reader.file(rundir.PROMPT)} holds words from the answer of {author.name}"


def roundtable_quorum(audited: Audited) -> Iterator[str]:
    if audited.ours:
        if audited.workflow != "roundtable":
            yield f"{rundir.DAG} is that of a {audited.workflow}, not a roundtable"
            return
        for lanes, result in zip(audited.rounds, audited.run.load(_SYNTHESIS, Synthesis).rounds, strict=False):
            if result.tallied and sum(bool(lane.answer) for lane in lanes) < ROUNDTABLE_MIN_ANSWERING:
                yield f"{_SYNTHESIS} tallies round {result.round}, which is below quorum"
    answered = sum(bool(lane.answer) for lane in audited.rounds[0])
    if answered >= ROUNDTABLE_MIN_ANSWERING:
        return
    single = audited.ours and len(audited.rounds[0]) == answered == 1
    if not single and audited.json(_JOIN_RECEIPT).get("status") not in _DISCLOSED:
        yield f"only {answered} of the {ROUNDTABLE_MIN_ANSWERING} needed answered, and {_JOIN_RECEIPT} does not say so"
    if audited.ours:
        told = audited.run.load(_SYNTHESIS, Synthesis)
        if told.finding or told.agreement != "unknown" or told.recommendation or told.claims or told.dissent:
            yield f"{_SYNTHESIS} makes a finding below quorum"


def competition_outcome(audited: Audited) -> Iterator[str]:
    name = node_file(JOIN, rundir.SCORECARD)
    if audited.ours and audited.workflow != "compete":
        yield f"{rundir.DAG} is that of a {audited.workflow}, not a competition"
        return
    card = audited.json(name)
    answered = [lane for lane in audited.rounds[0] if lane.answer]
    if len(answered) < COMPETITION_MIN_ANSWERING and card.get("status") not in _DISCLOSED:
        yield f"only {len(answered)} of the {COMPETITION_MIN_ANSWERING} needed answered, and {name} does not say so"
    winner, node = card.get("winner_handler"), card.get("winner_node_id")
    if winner and not any(lane.node == node or _bare(lane.name) == _bare(str(winner)) for lane in answered):
        yield f"{name} names {winner} the winner, which gave no answer"


def packet_hashes(audited: Audited) -> Iterator[str]:
    for declared, lanes in zip(audited.declared, audited.rounds, strict=True):
        for lane in lanes:
            yield from _holds_packet(audited, lane, declared.packet)


def own_packets(audited: Audited) -> Iterator[str]:
    dag = audited.run.dag
    for lane in audited.links:
        if lane.packet_sha256 is None or not lane.addressed_rightly:
            yield f"{lane.file(rundir.PROMPT)} is missing, or does not end in the addressing lines that it was given"
        yield from _holds_packet(audited, lane, lane.node)
        # The receipt chain shows that what a node needs had ended before it began, and that nothing after it had.
        if strangers := set(dag.by_id[lane.node].quotes) - {node.id for node in dag.before(lane.node)}:
            yield f"{lane.file(rundir.PACKET)} quotes {min(strangers)}, which does not come before it"


def _holds_packet(audited: Audited, lane: Lane, owner: str) -> Iterator[str]:
    packet = node_file(owner, rundir.PACKET)
    if lane.packet_sha256 and lane.packet_sha256 != audited.hash(packet):
        yield f"{lane.file(rundir.PROMPT)} does not hold the packet in {packet}"
    elif lane.receipt and lane.packet_sha256 and lane.receipt.packet_sha256 != lane.packet_sha256:
        yield f"{lane.file(rundir.RECEIPT)} records another packet than its prompt holds"


def receipt_chain(audited: Audited) -> Iterator[str]:
    run = audited.run
    yield from _links(audited, audited.nodes)
    if audited.only:
        return
    yield from _addenda(audited)
    yield from (
        f"{rundir.NODES}/{name} is no node of {rundir.DAG}"
        for name in run.names_in(rundir.NODES)
        if name not in run.dag.by_id
    )
    ended = run.execution()
    if ended is None or ended.seal is None:
        yield f"{rundir.EXECUTION_STATUS} has no seal: the run has not finished, or the file was removed"
    elif ended.seal != audited.hash(_JOIN_RECEIPT):
        yield f"{_JOIN_RECEIPT} does not match the seal in {rundir.EXECUTION_STATUS}"
    elif ended.status != (status := audited.json(_JOIN_RECEIPT).get("status")) or ended.ok != (status == "PASS"):
        yield f"{rundir.EXECUTION_STATUS} gives another status than the join's receipt"
    elif ended.final_chart_sha256 != audited.hash(rundir.FINAL_CHART):
        yield f"{rundir.FINAL_CHART} has changed since the run ended"
    elif run.text(rundir.DAG_RECEIPT) != rundir.as_json(ended.in_brief()):
        yield f"{rundir.DAG_RECEIPT} does not say what {rundir.EXECUTION_STATUS} does"


def broken_links(run: RunDir) -> Iterator[str]:
    """What has changed under the receipts that a run has so far."""
    audited = Audited(run)
    yield from _links(audited, filter(run.is_done, run.dag.by_id))
    try:
        yield from _addenda(audited)
    except Damaged as damage:
        yield damage.problem


def _addenda(audited: Audited) -> Iterator[str]:
    previous, names = _JOIN_RECEIPT, []
    for number, addendum in enumerate(audited.run.addenda(), 1):
        names.append(name := rundir.addendum_file(number))
        if addendum.sha256 != addendum.digest():
            yield f"{name} has changed since it was written"
        elif addendum.previous != audited.hash(previous):
            yield f"{previous} is not what {name} was chained to"
        previous = name
    found = (f"{rundir.ADDENDA}/{name}" for name in audited.run.names_in(rundir.ADDENDA))
    yield from (f"{name} is not in the chain of addenda" for name in found if name not in names)


def _links(audited: Audited, nodes: Iterable[str]) -> Iterator[str]:
    for node in nodes:
        try:
            yield from _link(audited, node, audited.run.load(node_file(node, rundir.RECEIPT), Receipt))
        except Damaged as damage:
            yield damage.problem


def _link(audited: Audited, node: str, receipt: Receipt) -> Iterator[str]:
    run, own = audited.run, node_file(node, rundir.RECEIPT)
    if receipt.node_id != node:
        yield f"{own} is the receipt of {receipt.node_id}"
        return
    expected = {node_file(need, rundir.RECEIPT): digest for need, digest in receipt.inputs.items()} | receipt.files
    for name, digest in expected.items():
        if not run.has(name):
            yield f"{name} is missing"
        elif audited.hash(name) != digest:
            yield f"{name} has changed since the receipt of {node} was written"
    owed = [node_file(need, rundir.RECEIPT) for need in run.dag.by_id[node].needs] + run.node_files(node)
    owed += run.compiled_files() if node == JOIN else []
    yield from (f"{name} is not covered by {own}" for name in owed if name not in expected)


def quotes(audited: Audited) -> Iterator[str]:
    told = audited.run.load(_SYNTHESIS, Synthesis)
    spoken: dict[str, list[str]] = {}
    for lane in audited.lanes:
        abstained = lane.receipt and lane.receipt.outcome == "abstained"
        words = audited.text(lane.file(rundir.RAW_RESPONSE)).replace("\r\n", "\n") if abstained else lane.answer
        spoken.setdefault(lane.name, []).append(words)
    cited = [(quote.seat, quote.quote) for quote in told.quotes]
    cited += [(seat.seat, seat.position or "") for seat in told.all_seats if seat.position or seat.counted]
    for seat, words in dict.fromkeys(cited):
        if not words or not any(words in text for text in spoken.get(seat, [])):
            yield f"{_SYNTHESIS} quotes {seat} with words that its answer lacks: {words[:60]!r}"


def votes(audited: Audited) -> Iterator[str]:
    cast = {lane.node: _read(audited, lane).vote for lane in audited.lanes if lane.answer}
    for lane in audited.lanes:
        if lane.receipt and lane.answer and lane.receipt.vote != cast[lane.node]:
            yield f"the CHOICE line of {lane.file(rundir.RESPONSE)} is not the vote in its receipt"
    if audited.only:
        return
    told = audited.run.load(_SYNTHESIS, Synthesis)
    for seat in told.all_seats:
        if seat.counted and seat.vote != cast.get(seat.node_id):
            yield f"{_SYNTHESIS} gives {seat.seat} another vote than the CHOICE line of its answer"
    last: dict[str, str | None] = {}  # a seat that is lost keeps its vote
    for lanes, result in zip(audited.rounds, told.rounds, strict=False):
        last |= {lane.name: cast[lane.node] for lane in lanes if lane.answer}
        true = tally.tally({lane.name: last[lane.name] for lane in lanes if lane.name in last})
        claimed = [(result.agreement, result.votes)] if result.tallied else []
        claimed += [(told.agreement, told.votes)] if told.finding and result.round == 1 else []
        if any(each != true for each in claimed):
            yield f"the tally of round {result.round} in {_SYNTHESIS} is not that of the CHOICE lines"
    verdicts = [cast[lane.node] for lane in audited.links if cast.get(lane.node)]
    if audited.workflow == "critique" and told.verdict != (verdicts[-1] if verdicts else None):
        yield f"the verdict in {_SYNTHESIS} is not that of the last critique"


def build_outcome(audited: Audited) -> Iterator[str]:
    if broken := next(_links(audited, audited.nodes), None):  # a build with a step missing has no outcome to work out
        yield broken
        return
    building = Building(audited.run, audited.only)
    if building.lock and (building.blockers or building.lock != Lock.of(building.proposals[-1].criteria)):
        yield f"{node_file(LOCK, rundir.LOCKED)} is not the lock on the last proposal, or a blocker was open"
    told = None if audited.only else audited.run.load(_SYNTHESIS, Synthesis)
    if told and told.status == "PASS" and not (told.verdict == building.outcome()[0] in ("success", "planned")):
        yield f"{_SYNTHESIS} passes a build that its tests, citations and blockers do not"


def experiment_ruling(audited: Audited) -> Iterator[str]:
    found = experiments.record(audited.run)
    if found.registration.digest() != found.sha256:
        yield f"the registration in {rundir.REQUEST} does not have the hash that it was given"
    if audited.run.load(_SYNTHESIS, Synthesis).verdict != found.ruling:
        yield f"the ruling in {_SYNTHESIS} is not the one that its criteria and metrics give"


def own_windows(audited: Audited) -> Iterator[str]:
    for lanes in audited.rounds:
        owners: dict[int, str] = {}
        for lane in lanes:
            if lane.receipt and lane.receipt.window_id is not None:
                owner = owners.setdefault(lane.receipt.window_id, lane.name)
                if owner != lane.name:
                    yield f"{owner} and {lane.name} shared browser window {lane.receipt.window_id}"


def _has_seal(wanted: str, audited: Audited) -> Iterator[str]:
    if (found := audited.hash(_JOIN_RECEIPT)) != wanted.strip().lower().removeprefix("sha256:"):
        yield f"{_JOIN_RECEIPT} has the hash {found}, not the seal that was given"


def _read(audited: Audited, lane: Lane) -> Answer:
    assert lane.receipt  # in one of our runs, only a lane with a receipt has an answer
    return read_stored(audited.run, audited.run.dag.by_id[lane.node], lane.receipt, lane.answer.strip())


def _bare(text: str) -> str:
    """Only the letters and digits, so that escaping and punctuation hide nothing."""
    return re.sub(r"[\W_]+", "", text).lower()


def _is_quoted(line: str, answers: str) -> bool:
    return _bare(line) in answers or _bare(line.partition(": ")[2] or line) in answers


def _leaks(author: Lane, own_prompt: str, reader: Lane, prompt: str) -> bool:
    if author.receipt is None and len(author.answer) >= 80 and author.answer[:80] in prompt:
        return True
    if author.packet_sha256 == reader.packet_sha256:
        return False
    # Words that the author was itself given are an echo, not a leak.
    given = set(own_prompt.splitlines())
    extra = " ".join(" ".join(line for line in prompt.splitlines() if line not in given).split())
    words = author.answer.split()
    runs = (" ".join(words[start : start + _LEAK_WORDS]) for start in range(max(1, len(words) - _LEAK_WORDS + 1)))
    return any(run in extra and run not in own_prompt for run in runs)


@dataclass(frozen=True)
class _Rule:
    name: str
    check: Callable[[Audited], Iterator[str]]
    promise: str
    needs_hashes: bool = False
    needs_join: bool = False
    needs_panel: bool = False


def _rules(mode: str, has_links: bool) -> list[_Rule]:
    three = "three seats really answered, or the run says that they did not"
    two = "two candidates really answered, and the winner is one of them"
    outcome = {
        "roundtable": _Rule("roundtable_quorum", roundtable_quorum, three, needs_join=True),
        "compete": _Rule("competition_outcome", competition_outcome, two, needs_join=True),
    }
    chain = _Rule("receipt_chain", receipt_chain, "no file has changed since its receipt", needs_hashes=True)
    if mode == "build":
        return [chain, _Rule("build_outcome", build_outcome, "the criteria are those locked, and code decided success")]
    if mode == "experiment":
        return [chain, _Rule("experiment_ruling", experiment_ruling, "the ruling follows from what was registered")]
    own = _Rule("own_packets", own_packets, "each turn or link got its own packet, which quotes only those before it")
    rules = [
        _Rule("equal_context", equal_context, "every seat of a round got the same packet", needs_panel=True),
        _Rule("seat_status", seat_status, "every seat is accounted for, and only real answers count"),
        _Rule("no_silent_consensus", no_silent_consensus, "the report names every missing seat", needs_join=True),
        _Rule("isolation", isolation, "no seat saw another's answer to the same packet", needs_panel=True),
        outcome.get(mode),
        _Rule("packet_hashes", packet_hashes, "that packet is the one on file", needs_hashes=True, needs_panel=True),
        own if has_links else None,
        chain,
        _Rule("quotes", quotes, "every quote stands in its seat's answer", needs_hashes=True, needs_join=True),
        _Rule("votes", votes, "every vote is its seat's CHOICE line", needs_hashes=True),
        _Rule("own_windows", own_windows, "no two seats of a round shared a browser window", needs_hashes=True),
    ]
    return [rule for rule in rules if rule]


def _apply(rule: _Rule, audited: Audited, workflow: str) -> Check:
    verdict = partial(Check, rule=rule.name, source=rule.promise)
    if rule.needs_hashes and not audited.ours:
        return verdict(compliant=True, checked=False, detail="not checked: the older tool records no hashes")
    if rule.needs_panel and workflow in _CHAINS:
        return verdict(compliant=True, checked=False, detail="not checked: this run is a chain, not a panel")
    problems: dict[str, None] = {}
    try:
        for problem in rule.check(audited):
            problems[problem] = None
    except Damaged as damage:
        problems[damage.problem] = None
    return verdict(compliant=not problems, problems=list(problems), detail="; ".join(problems) or rule.promise)


def audit(run: RunDir, *, mode: str | None = None, seal: str | None = None, only: Node | None = None) -> Audit:
    """Check a finished run, by default as the workflow that it says it is. With `only`, what precedes that node."""
    audited, workflow, has_links = Audited(run, only), "roundtable", False
    with suppress(Damaged):  # the rules name the file
        workflow, has_links = audited.workflow, audited.ours and bool(run.dag.links())
    mode = mode or workflow
    rules = [rule for rule in _rules(mode, has_links) if not (only and rule.needs_join)]
    if seal is not None:
        rules.append(_Rule("seal", partial(_has_seal, seal), "the run is the one that was sealed"))
    checks = [_apply(rule, audited, workflow) for rule in rules]
    violations = [check.rule for check in checks if not check.compliant]
    return Audit(
        run_dir="." if only else str(run.path),
        mode=mode,
        compliant=not violations,
        violations=violations,
        checks=checks,
        seal=run.seal() if audited.ours and not only and not violations else None,
    )
