"""The audit's rules that hold for every workflow. Each is one promise, checked from the seats' own files.

It trusts no narration, calls nothing and executes nothing. A rule yields its problems, each naming a file or a seat.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations

from ask import rundir
from ask.audits.evidence import Audited, Lane
from ask.audits.rules import Rule
from ask.panel import tally
from ask.panel.answer import Answer
from ask.panel.choices import ABSTAIN
from ask.panel.round_state import read_stored
from ask.records.dag import JOIN
from ask.records.receipt import Receipt
from ask.records.synthesis import Synthesis
from ask.rundir import Damaged, Missing, RunDir, node_file

ROUNDTABLE_MIN_ANSWERING = 3

DISCLOSED = ("NEEDS_ATTENTION", "BLOCKED")
_CLAIMS_AGREEMENT = re.compile(r"the panel agrees|(?<!not )unanimous|all seats agree|consensus reached", re.IGNORECASE)
_LEAK_WORDS = 6
SYNTHESIS, JOIN_RECEIPT = node_file(JOIN, rundir.SYNTHESIS), node_file(JOIN, rundir.RECEIPT)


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
            yield from _got_images(audited, lane, lanes[0].node)


def _got_images(audited: Audited, lane: Lane, like: str) -> Iterator[str]:
    """Each time that it was asked, it was given the images that the graph gives the node `like`, in that order."""
    for attempt in lane.receipt.attempts if lane.receipt else ():
        if attempt.purpose == "ask" and attempt.images != audited.run.dag.by_id[like].images:
            yield f"{lane.file(rundir.RECEIPT)} records other images than those that go with its packet"


def seat_status(audited: Audited) -> Iterator[str]:
    for lane in audited.lanes:
        if lane.status is None and not lane.answer:
            yield f"{lane.file(rundir.RECEIPT)} is missing or unreadable, so {lane.name} is not accounted for"
        elif lane.status == "PASS" and not lane.answer:
            yield f"{lane.file(rundir.RESPONSE)} is missing or empty, yet its receipt says PASS"
        elif lane.receipt and lane.answer:
            read = answer_of(audited, lane)
            if read.position is None or read.vote == ABSTAIN or lane.receipt.delivery == "truncated":
                yield f"{lane.file(rundir.RESPONSE)} was counted, but is not an answer that counts"


def no_silent_consensus(audited: Audited) -> Iterator[str]:
    silent = [lane for lane in audited.lanes if not lane.answer]
    if audited.ours:
        synthesis = audited.run.load(SYNTHESIS, Synthesis)
        listed = {(seat.node_id, seat.counted) for seat in synthesis.all_seats}
        named, report = {seat.seat for seat in synthesis.seats}, bare(audited.run.text(audited.run.summary))
        for lane in audited.lanes:
            counted = bool(lane.answer)
            if lane.name not in named or (lane.node, counted) not in listed or (lane.node, not counted) in listed:
                yield f"{SYNTHESIS} omits {lane.name}, or is wrong about whether it counted"
            if bare(lane.name) not in report:
                yield f"{audited.run.summary} does not name {lane.name}"
    elif silent:
        lines = list(audited.join_lines())
        text = "\n".join(lines).lower()
        yield from (
            f"the join does not name {lane.name}, which gave no answer" for lane in silent if lane.name not in text
        )
        quoted = bare(" ".join(lane.answer for lane in audited.lanes))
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
        yield from _got_images(audited, lane, lane.node)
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
    yield from broken_nodes(audited, audited.nodes)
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
    elif ended.seal != audited.hash(JOIN_RECEIPT):
        yield f"{JOIN_RECEIPT} does not match the seal in {rundir.EXECUTION_STATUS}"
    elif ended.status != (status := audited.json(JOIN_RECEIPT).get("status")) or ended.ok != (status == "PASS"):
        yield f"{rundir.EXECUTION_STATUS} gives another status than the join's receipt"
    elif ended.final_chart_sha256 != audited.hash(rundir.FINAL_CHART):
        yield f"{rundir.FINAL_CHART} has changed since the run ended"
    elif run.text(rundir.DAG_RECEIPT) != rundir.as_json(ended.in_brief()):
        yield f"{rundir.DAG_RECEIPT} does not say what {rundir.EXECUTION_STATUS} does"


def broken_links(run: RunDir) -> Iterator[str]:
    """What has changed under the receipts that a run has so far."""
    audited = Audited(run)
    yield from broken_nodes(audited, filter(run.is_done, run.dag.by_id))
    try:
        yield from _addenda(audited)
    except Damaged as damage:
        yield damage.problem


def _addenda(audited: Audited) -> Iterator[str]:
    previous, names = JOIN_RECEIPT, []
    for number, addendum in enumerate(audited.run.addenda(), 1):
        names.append(name := rundir.addendum_file(number))
        if addendum.sha256 != addendum.digest():
            yield f"{name} has changed since it was written"
        elif addendum.previous != audited.hash(previous):
            yield f"{previous} is not what {name} was chained to"
        previous = name
    found = (f"{rundir.ADDENDA}/{name}" for name in audited.run.names_in(rundir.ADDENDA))
    yield from (f"{name} is not in the chain of addenda" for name in found if name not in names)


def broken_nodes(audited: Audited, nodes: Iterable[str]) -> Iterator[str]:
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
        try:
            if audited.hash(name) != digest:
                yield f"{name} has changed since the receipt of {node} was written"
        except Missing as missing:
            yield missing.problem
    owed = [node_file(need, rundir.RECEIPT) for need in run.dag.by_id[node].needs] + run.node_files(node)
    owed += run.compiled_files() if node == JOIN else []
    yield from (f"{name} is not covered by {own}" for name in owed if name not in expected)


def quotes(audited: Audited) -> Iterator[str]:
    synthesis = audited.run.load(SYNTHESIS, Synthesis)
    spoken: dict[str, list[str]] = {}
    for lane in audited.lanes:
        abstained = lane.receipt and lane.receipt.outcome == "abstained"
        words = audited.text(lane.file(rundir.RAW_RESPONSE)).replace("\r\n", "\n") if abstained else lane.answer
        spoken.setdefault(lane.name, []).append(words)
    cited = [(quote.seat, quote.quote) for quote in synthesis.quotes]
    cited += [(seat.seat, seat.position or "") for seat in synthesis.all_seats if seat.position or seat.counted]
    for seat, words in dict.fromkeys(cited):
        if not words or not any(words in text for text in spoken.get(seat, [])):
            yield f"{SYNTHESIS} quotes {seat} with words that its answer lacks: {words[:60]!r}"


def votes(audited: Audited) -> Iterator[str]:
    answers = {lane.node: answer_of(audited, lane) for lane in audited.lanes if lane.answer}
    cast = {node: answer.vote for node, answer in answers.items()}
    for lane in audited.lanes:
        if lane.receipt and lane.answer and lane.receipt.vote != cast[lane.node]:
            yield f"the CHOICE line of {lane.file(rundir.RESPONSE)} is not the vote in its receipt"
    if audited.only:
        return
    synthesis = audited.run.load(SYNTHESIS, Synthesis)
    for seat in synthesis.all_seats:
        if seat.counted and seat.vote != cast.get(seat.node_id):
            yield f"{SYNTHESIS} gives {seat.seat} another vote than the CHOICE line of its answer"
        elif seat.counted and seat.node_id in answers and seat.condition != answers[seat.node_id].vote_condition:
            yield f"{SYNTHESIS} does not give the condition that {seat.seat} set on its vote"
    last: dict[str, str | None] = {}  # a seat that is lost keeps its vote
    for lanes, result in zip(audited.rounds, synthesis.rounds, strict=False):
        last |= {lane.name: cast[lane.node] for lane in lanes if lane.answer}
        true = tally.tally({lane.name: last[lane.name] for lane in lanes if lane.name in last})
        claimed = [(result.agreement, result.votes)] if result.tallied else []
        claimed += [(synthesis.agreement, synthesis.votes)] if synthesis.finding and result.round == 1 else []
        if any(each != true for each in claimed):
            yield f"the tally of round {result.round} in {SYNTHESIS} is not that of the CHOICE lines"


def own_windows(audited: Audited) -> Iterator[str]:
    for lanes in audited.rounds:
        owners: dict[int, str] = {}
        for lane in lanes:
            if lane.receipt and lane.receipt.window_id is not None:
                owner = owners.setdefault(lane.receipt.window_id, lane.name)
                if owner != lane.name:
                    yield f"{owner} and {lane.name} shared browser window {lane.receipt.window_id}"


def _has_seal(wanted: str, audited: Audited) -> Iterator[str]:
    if (found := audited.hash(JOIN_RECEIPT)) != wanted.strip().lower().removeprefix("sha256:"):
        yield f"{JOIN_RECEIPT} has the hash {found}, not the seal that was given"


def answer_of(audited: Audited, lane: Lane) -> Answer:
    assert lane.receipt  # in one of our runs, only a lane with a receipt has an answer
    return read_stored(audited.run, audited.run.dag.by_id[lane.node], lane.receipt, lane.answer.strip())


def bare(text: str) -> str:
    """Only the letters and digits, so that escaping and punctuation hide nothing."""
    return re.sub(r"[\W_]+", "", text).lower()


def _is_quoted(line: str, answers: str) -> bool:
    return bare(line) in answers or bare(line.partition(": ")[2] or line) in answers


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


RECEIPT_CHAIN = Rule("receipt_chain", receipt_chain, "no file has changed since its receipt", needs_hashes=True)


def seal_rule(seal: str) -> Rule:
    return Rule("seal", partial(_has_seal, seal), "the run is the one that was sealed")


def answer_rules(
    audited: Audited, outcome: Rule | None = None, votes: Callable[[Audited], Iterator[str]] = votes
) -> list[Rule]:
    """The rules for any workflow whose seats answer a packet. `outcome` is the workflow's rule for its own result."""
    has_links = False
    with suppress(Damaged):  # the rules name the file
        has_links = audited.ours and bool(audited.run.dag.links())
    own = Rule("own_packets", own_packets, "each turn or link got its own packet, which quotes only those before it")
    rules = [
        Rule("equal_context", equal_context, "every seat of a round got the same packet", needs_panel=True),
        Rule("seat_status", seat_status, "every seat is accounted for, and only real answers count"),
        Rule("no_silent_consensus", no_silent_consensus, "the report names every missing seat", needs_join=True),
        Rule("isolation", isolation, "no seat saw another's answer to the same packet", needs_panel=True),
        outcome,
        Rule("packet_hashes", packet_hashes, "that packet is the one on file", needs_hashes=True, needs_panel=True),
        own if has_links else None,
        RECEIPT_CHAIN,
        Rule("quotes", quotes, "every quote stands in its seat's answer", needs_hashes=True, needs_join=True),
        Rule("votes", votes, "every vote is its seat's CHOICE line", needs_hashes=True),
        Rule("own_windows", own_windows, "no two seats of a round shared a browser window", needs_hashes=True),
    ]
    return [rule for rule in rules if rule]
