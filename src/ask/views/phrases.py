"""The sentences that code says about a panel, each written once."""

import re
import shlex
from collections.abc import Mapping
from datetime import UTC, datetime

from ask.panel.choices import OTHER
from ask.panel.tally import UNKNOWN_VENDOR
from ask.records.addendum import CheckRun, Decision
from ask.records.quote import Quote
from ask.records.synthesis import Claim, Move, Recommendation, RoundResult, SeatResult, Synthesis
from ask.views import document as d

ON_CONDITIONS = " (with conditions)"
_MOST_NAMES = 4
_SPEAKS_OF_AGREEMENT = re.compile(
    r"unanim|consensus|\b(all|every\w*)\b.{0,30}\b(agree|concur)|panel agrees|no dissent", re.IGNORECASE
)


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def first_answer(seat: SeatResult) -> str:
    return "first vote" if seat.vote else "first answer"


def outcome(seat: SeatResult) -> str:
    return {"empty": "empty reply", "stale_tab": "window closed"}.get(seat.outcome, seat.outcome.replace("_", " "))


def absences(seats: list[SeatResult]) -> str:
    groups: dict[str, list[str]] = {}
    for seat in seats:
        if not seat.counted:
            groups.setdefault(outcome(seat) + (", vote carried" if seat.carried_from else ""), []).append(seat.seat)
    return "; ".join(f"{', '.join(seats)} ({what})" for what, seats in groups.items())


def without_vote(synthesis: Synthesis, standing: list[SeatResult]) -> list[str]:
    """Of the seats that a tally counts, those that had options to choose from and have no vote."""
    return [seat.seat for seat in standing if seat.vote is None] if synthesis.options else []


def unvoted(synthesis: Synthesis, standing: list[SeatResult]) -> str:
    """The sentence that follows a tally to name those seats."""
    seats = without_vote(synthesis, standing)
    return f" Counted with no vote: {', '.join(seats)}." if seats else ""


def names(seats: list[str]) -> str:
    if len(seats) > _MOST_NAMES + 1:
        return f"{', '.join(seats[:_MOST_NAMES])} and {len(seats) - _MOST_NAMES} others"
    return d.listed(seats)


def tally(synthesis: Synthesis) -> d.Line:
    """The last tally in the options' own words, with every condition beside it. It has no ids.

    For example: Merge (with conditions): 4 of 5 seats, from 4 vendors. Conditions set by alpha: “only if…”
    """
    if synthesis.final_agreement == "unknown":
        return vote(synthesis, synthesis.final)
    absent = f" Missing: {absences(synthesis.seats)}." if synthesis.absent else ""
    return [*answer(synthesis), ": ", *strength(synthesis), absent, *_on_conditions(synthesis.standing)]


def answer(synthesis: Synthesis) -> d.Line:
    """The option that has a majority, in its own words."""
    if not (seats := _majority(synthesis)):
        return [d.strong("No option has a majority")]
    words = "".join(span.text for span in d.words(synthesis.options[seats[0].vote or ""]))
    return [d.strong(words), ON_CONDITIONS if any(seat.condition for seat in seats) else ""]


def strength(synthesis: Synthesis) -> d.Line:
    """How much stands behind `answer`. It counts the conditions, whose words must be shown beside it."""
    final, seats = synthesis.final, _majority(synthesis)
    assert final
    unlisted = sum(seat.vote == OTHER for seat in final.standing)
    if seats:
        count = share(synthesis, seats)
    elif unlisted > 1:  # they may or may not want the same thing
        count = f"{unlisted} of {len(final.standing)} seats want something not listed"
    else:
        count = division(synthesis, [*map(len, final.votes.values()), *([1] if unlisted else [])])
    later = f", after {final.round} rounds" if final.round > 1 else ""
    conditional = sum(bool(seat.condition) for seat in seats or final.standing)
    caveat = d.Span(f" {conditional} of them set a condition." if conditional else "", "warn")
    return [d.strong(count), f"{later}.", caveat, unvoted(synthesis, final.standing), one_voice(synthesis)]


def _majority(synthesis: Synthesis) -> list[SeatResult]:
    option = synthesis.final and synthesis.final.majority
    return [seat for seat in synthesis.standing if option and seat.vote == option]


def share(synthesis: Synthesis, seats: list[SeatResult]) -> str:
    """Such as "4 of 5 seats, from 4 vendors". The vendors are those of the four."""
    count, total = len(seats), len(synthesis.standing)
    whole = f"{total} seats" if total == len(synthesis.seats) else f"the {total} seats that counted"
    return f"{count} of {whole}{_from_vendors(synthesis, seats)}"


def division(synthesis: Synthesis, sizes: list[int]) -> str:
    """Such as "5 seats, from 4 vendors, split 2, 2 and 1"."""
    vendors = _from_vendors(synthesis, synthesis.standing)
    seats = f"{len(synthesis.standing)} seats{vendors}{',' if vendors else ''}"
    if len(sizes) == 1:
        return f"{seats} gave {d.plural(sizes[0], 'vote')}"
    return f"{seats} split {d.listed([*map(str, sizes)]) if len(sizes) <= 6 else f'{len(sizes)} ways'}"


def _from_vendors(synthesis: Synthesis, seats: list[SeatResult]) -> str:
    own = {seat.seat for seat in seats}
    found = {vendor for vendor, theirs in synthesis.vendors.items() if own.intersection(theirs)}
    known = len(found - {UNKNOWN_VENDOR})
    return f", from {'at least ' * (UNKNOWN_VENDOR in found)}{d.plural(known, 'vendor')}" if known else ""


def one_voice(synthesis: Synthesis) -> str:
    return "".join(f" {names(group)} are one voice." for group in synthesis.same_voice)


def conditions(seats: list[SeatResult]) -> list[d.Line]:
    """A line for each condition that these seats set. Seats that used the same words share one, and come first."""
    setters: dict[str, list[str]] = {}
    for seat in seats:
        if seat.condition:
            setters.setdefault(seat.condition, []).append(seat.seat)
    ranked = sorted(setters.items(), key=lambda item: -len(item[1]))
    return [[d.strong(names(who)), ": ", *d.quoted(words)] for words, who in ranked]


def _on_conditions(seats: list[SeatResult]) -> d.Line:
    parts = [part for line in conditions(seats) for part in ("; ", *line)]
    return [d.Span(" Conditions", "warn"), " set by ", *parts[1:]] if parts else []


def vote(synthesis: Synthesis, result: RoundResult | None) -> d.Line:
    """A round's vote by the options' ids, with its conditions and the seats that counted in it without a vote."""
    if result is None or not result.tallied:
        return ["None is taken from a single answer." if len(synthesis.seats) == 1 else "No panel finding is made."]
    return [*_agreement(synthesis, result), unvoted(synthesis, result.standing), *_on_conditions(result.standing)]


def _agreement(synthesis: Synthesis, result: RoundResult) -> d.Line:
    """After the blind round, agreement is called persuasion and surviving dissent a split."""
    count, absent = len(result.standing), absences(result.seats)
    option, seats = next(iter(result.votes.items()), ("", []))
    if result.agreement == "unknown":
        return ["No seat cast one." if synthesis.options else "The brief has no options, so there is none."]
    without = f", without {absent}" if absent else ""
    if result.round > 1:
        lost = f" Absent: {absent}." if absent else ""
        if result.agreement == "unanimous":
            return [d.strong("Agreed by persuasion"), f": all {count} votes are for {option}{without}."]
        lead = f"{len(seats)} of {count} for {option}" if result.agreement == "majority" else "no option has over half"
        return [d.strong("Still split"), f" after persuasion: {lead}.{lost}"]
    if result.agreement == "unanimous":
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


def check(run: CheckRun, *, with_id: bool = True) -> d.Line:
    styles: dict[str, d.Style] = {"held": "good", "refuted": "bad", "unfinished": "warn"}
    claim: d.Line = [": ", *d.quoted(run.claim_text)] if run.claim_text else []
    ended = "was ended early" if run.exit_code is None else f"exited {run.exit_code}"
    ended += ", and was expected to fail" if run.expect_fail else ""
    command = d.Span(shlex.join(run.command), "code")
    return [
        f"{run.claim} " if run.claim and with_id else "",
        d.Span(run.result, styles[run.result]),
        *claim,
        " (",
        command,
        f" {ended})",
    ]


def choice(made: Decision, options: Mapping[str, str] = {}) -> d.Line:
    """Given the run's options, it names one by its words, in place of its id and of the advice that was accepted."""
    verbs = {"accepted": "Accepted", "overrode": "Chose", "closed": "Closed with no choice"}
    text, quoted = options.get(made.option or "", made.text), d.quoted if made.action == "accepted" else d.as_typed
    what: d.Line = [": ", *quoted(text)] if text else ["."]
    option = f" {made.option}" if made.option and made.option not in options else ""
    return [d.strong(verbs[made.action] + option), *what]


def decision(made: Decision, options: Mapping[str, str] = {}) -> d.Line:
    """The choice, and the reason if one was given."""
    why: d.Line = [" Reason: ", *d.as_typed(made.reason)] if made.reason else []
    return [*choice(made, options), *why]


def cited(quote: Quote) -> d.Line:
    return [d.strong(quote.seat), ": ", *d.quoted(quote.quote), d.faint(f" {quote.statement or ''}")]


def position(seat: SeatResult, *, with_vote: bool = True) -> d.Quotation:
    marks = [
        f"seat {seat.letter}",
        seat.role if seat.role not in ("turn", "link") else "",
        f"{'verdict' if seat.role else 'voted'} {seat.vote}" if with_vote and seat.vote else "",
        "on a condition" if seat.condition else "",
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


def position_or_absence(seat: SeatResult) -> d.Block:
    return position(seat) if seat.counted else d.Paragraph(absence(seat))


def missing(synthesis: Synthesis) -> list[d.Line]:
    """A line for each seat that did not count, with the reason. More than two share one line."""
    absent = synthesis.absent
    return [[absences(absent)]] if len(absent) > 2 else [absence(seat) for seat in absent]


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
    meanings = {**synthesis.options, OTHER: "something not listed"}
    found = []
    for cast in dict.fromkeys([*(synthesis.final.votes if synthesis.final else ()), *meanings, None]):
        if seats := [seat for seat in synthesis.standing if seat.vote == cast]:
            found.append((cast or "no vote", meanings.get(cast or "", ""), seats))
    return found


def claims_by_kind(synthesis: Synthesis) -> dict[str, list[Claim]]:
    """What most seats raised comes first."""
    common, lone = ({quote.claim for quote in quotes} for quotes in (synthesis.common_ground, synthesis.lone_findings))
    kinds: dict[str, list[Claim]] = {"Common ground": [], "Other claims": [], "Contested": [], "Lone findings": []}
    for claim in sorted(synthesis.final_claims, key=lambda claim: -len(claim.for_)):
        unopposed = "Common ground" if claim.id in common else "Lone findings" if claim.id in lone else "Other claims"
        kinds["Contested" if claim.against else unopposed].append(claim)
    return kinds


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
