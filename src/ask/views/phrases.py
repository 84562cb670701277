"""The sentences that code says about a panel, each written once."""

import re
import shlex

from ask.panel.choices import OTHER
from ask.panel.tally import UNKNOWN_VENDOR
from ask.records.addendum import CheckRun, Decision
from ask.records.quote import Quote
from ask.records.synthesis import Claim, Move, Recommendation, RoundResult, SeatResult, Synthesis
from ask.views import document as d

_SPEAKS_OF_AGREEMENT = re.compile(
    r"unanim|consensus|\b(all|every\w*)\b.{0,30}\b(agree|concur)|panel agrees|no dissent", re.IGNORECASE
)


def outcome(seat: SeatResult) -> str:
    return {"empty": "empty reply", "stale_tab": "window closed"}.get(seat.outcome, seat.outcome.replace("_", " "))


def absences(seats: list[SeatResult]) -> str:
    groups: dict[str, list[str]] = {}
    for seat in seats:
        if not seat.counted:
            groups.setdefault(outcome(seat) + (", vote carried" if seat.carried_from else ""), []).append(seat.seat)
    return "; ".join(f"{', '.join(names)} ({what})" for what, names in groups.items())


def without_vote(synthesis: Synthesis, standing: list[SeatResult]) -> list[str]:
    """Of the seats that a tally counts, those that had options to choose from and have no vote."""
    return [seat.seat for seat in standing if seat.vote is None] if synthesis.options else []


def vote(synthesis: Synthesis, result: RoundResult | None) -> d.Line:
    """A round's vote, and the seats that counted in it without one."""
    if result is None or not result.tallied:
        return ["None is taken from a single answer." if len(synthesis.seats) == 1 else "No panel finding is made."]
    names = without_vote(synthesis, result.standing)
    return [*_agreement(synthesis, result), *([f" Counted with no vote: {', '.join(names)}."] if names else [])]


def _agreement(synthesis: Synthesis, result: RoundResult) -> d.Line:
    """After the blind round, agreement is called persuasion and surviving dissent a split."""
    count, absent = len(result.standing), absences(result.seats)
    option, seats = next(iter(result.votes.items()), ("", []))
    if result.agreement == "unknown":
        return ["No seat cast one." if synthesis.options else "The brief has no options, so there is none."]
    if result.round > 1:
        lost = f" Absent: {absent}." if absent else ""
        if result.agreement == "unanimous":
            without = f", without {absent}" if absent else ""
            return [d.strong("Agreed by persuasion"), f": all {count} votes are for {option}{without}."]
        lead = f"{len(seats)} of {count} for {option}" if result.agreement == "majority" else "no option has over half"
        return [d.strong("Still split"), f" after persuasion: {lead}.{lost}"]
    if result.agreement == "unanimous":
        without = f", without {absent}" if absent else ""
        return [d.strong("The panel agrees"), f": all {count} counted seats chose {option}{without}."]
    if result.agreement == "majority":
        return [d.strong(f"Majority for {option}"), f": {len(seats)} of {count} counted seats."]
    return [d.strong("Split"), f": no option has over half of the {count} counted seats."]


def votes(synthesis: Synthesis) -> list[tuple[str, d.Line]]:
    """The blind vote first, then who moved, then where that leaves the panel. Each has its label."""
    tallied = [each for each in synthesis.rounds if each.tallied]
    if len(tallied) < 2:
        return [("Vote", vote(synthesis, synthesis.final))]
    moved = "; ".join(f"{moves(each.moves)} in round {each.round}" for each in tallied if each.moves)
    return [
        ("Blind vote", vote(synthesis, tallied[0])),
        ("Moved", [f"By persuasion: {moved}." if moved else "No one."]),
        (f"Round {tallied[-1].round}", vote(synthesis, tallied[-1])),
    ]


def moves(made: list[Move]) -> str:
    groups: dict[str, list[str]] = {}
    for move in made:
        how = "revised" if move.from_ == move.to else f"from {move.from_ or 'no vote'} to {move.to or 'no vote'}"
        groups.setdefault(how, []).append(move.seat)
    return ", ".join(f"{d.listed(seats)} {how}" for how, seats in groups.items())


def check(run: CheckRun) -> d.Line:
    styles: dict[str, d.Style] = {"held": "good", "refuted": "bad", "unfinished": "warn"}
    claim: d.Line = [": ", *d.quoted(run.claim_text)] if run.claim_text else []
    ended = "was ended early" if run.exit_code is None else f"exited {run.exit_code}"
    ended += ", and was expected to fail" if run.expect_fail else ""
    command = d.Span(shlex.join(run.command), "code")
    return [
        f"{run.claim} " if run.claim else "",
        d.Span(run.result, styles[run.result]),
        *claim,
        " (",
        command,
        f" {ended})",
    ]


def decision(made: Decision) -> d.Line:
    verbs = {"accepted": "Accepted", "overrode": "Chose", "closed": "Closed with no choice"}
    what: d.Line = [": ", *d.quoted(made.text)] if made.text else []
    why: d.Line = [" Reason: ", *d.quoted(made.reason)] if made.reason else []
    return [d.strong(f"{verbs[made.action]} {made.option or ''}".strip()), *what, "" if what else ".", *why]


def cited(quote: Quote) -> d.Line:
    return [d.strong(quote.seat), ": ", *d.quoted(quote.quote), d.faint(f" {quote.statement or ''}")]


def position(seat: SeatResult, *, with_vote: bool = True) -> d.Quotation:
    marks = [
        f"seat {seat.letter}",
        seat.role if seat.role not in ("turn", "link") else "",
        f"{'verdict' if seat.role else 'voted'} {seat.vote}" if with_vote and seat.vote else "",
        f"says {seat.stance}" if seat.stance else "",
        f"carried from round {seat.carried_from}" if seat.carried_from else "",
        f"answered by {seat.answered_by}" if seat.answered_by else "",
        seat.model if seat.model and seat.model not in seat.seat else "",
        f"lens: {seat.lens}" if seat.lens else "",
        f"mood: {seat.mood}" if seat.mood else "",
    ]
    return d.Quotation([d.strong(seat.seat), d.faint(f" ({', '.join(filter(None, marks))})")], seat.position or "")


def absence(seat: SeatResult) -> d.Line:
    return [d.Span(seat.seat, "bad"), f" ({outcome(seat)}): ", *d.words(seat.detail)]


def voices(synthesis: Synthesis) -> str:
    """How much independence the tally rests on."""
    known = [name for name in synthesis.vendors if name != UNKNOWN_VENDOR]
    unknown = len(synthesis.vendors.get(UNKNOWN_VENDOR, []))
    vendors = d.plural(len(known), "vendor") if known else "vendors unknown"
    if known and unknown:
        vendors += f" and {d.plural(unknown, 'seat')} of unknown vendor"
    count = len(synthesis.standing) - sum(len(group) - 1 for group in synthesis.same_voice)
    same = "".join(f" {d.listed(group)} are one voice." for group in synthesis.same_voice)
    return f"{d.plural(count, 'voice')}, {vendors}.{same}"


def camps(synthesis: Synthesis) -> list[tuple[str, str, list[SeatResult]]]:
    """Every seat under its last vote, the largest camp first: the vote, what it stands for, and the seats."""
    names = {OTHER: (OTHER, "something not listed"), None: ("no vote", "")}
    found = []
    for choice in dict.fromkeys([*(synthesis.final.votes if synthesis.final else ()), *synthesis.options, OTHER, None]):
        if seats := [seat for seat in synthesis.standing if seat.vote == choice]:
            found.append((*names.get(choice, (choice or "", synthesis.options.get(choice or "", ""))), seats))
    return found


def claims_by_kind(synthesis: Synthesis) -> dict[str, list[Claim]]:
    common, lone = ({quote.claim for quote in quotes} for quotes in (synthesis.common_ground, synthesis.lone_findings))
    kinds: dict[str, list[Claim]] = {"Contested": [], "Lone findings": [], "Common ground": [], "Other claims": []}
    for claim in synthesis.final_claims:
        unopposed = "Common ground" if claim.id in common else "Lone findings" if claim.id in lone else "Other claims"
        kinds["Contested" if claim.against else unopposed].append(claim)
    return kinds


def who(seat: SeatResult) -> d.Line:
    marks = [*filter(None, [seat.vote]), *([f"answered by {seat.answered_by}"] if seat.answered_by else [])]
    marks += [f"carried from round {seat.carried_from}"] if seat.carried_from else []
    return [d.strong(seat.seat), f" ({', '.join(marks)})" if marks else ""]


def advice(synthesis: Synthesis, given: Recommendation) -> d.Line:
    """The words that introduce a reader's recommendation."""
    sat = any(reader.reader == given.reader and reader.sat_as for reader in synthesis.readers)
    own = f", which voted {given.reader_vote}," if given.reader_vote else ", which also sat," if sat else ""
    against = [d.Span(", against the majority", "warn")] if given.against_majority else []
    return [f"Reader {given.reader}{own} recommends", d.strong(f" {given.option}" if given.option else ""), *against]


def overclaim(synthesis: Synthesis) -> str | None:
    """A caution to stand beside a reader that reports more agreement than the votes show."""
    given = synthesis.recommendation
    if given and synthesis.final_agreement != "unanimous" and _SPEAKS_OF_AGREEMENT.search(given.text):
        return "The reader speaks of agreement that the votes do not show."
    return None
