"""The sentences that code says about a panel, each written once."""

import re

from ask.panel.answer import OTHER
from ask.panel.tally import UNKNOWN_VENDOR
from ask.records.synthesis import Recommendation, SeatResult, Synthesis
from ask.views import document as d

_SPEAKS_OF_AGREEMENT = re.compile(
    r"unanim|consensus|\b(all|every\w*)\b.{0,30}\b(agree|concur)|panel agrees|no dissent", re.IGNORECASE
)


def outcome(seat: SeatResult) -> str:
    return {"empty": "empty reply", "stale_tab": "window closed"}.get(seat.outcome, seat.outcome.replace("_", " "))


def absences(synthesis: Synthesis) -> str:
    groups: dict[str, list[str]] = {}
    for seat in synthesis.absent:
        groups.setdefault(outcome(seat), []).append(seat.seat)
    return "; ".join(f"{', '.join(names)} ({what})" for what, names in groups.items())


def vote(synthesis: Synthesis) -> d.Line:
    counted = len(synthesis.counted)
    option, seats = next(iter(synthesis.votes.items()), ("", []))
    if not synthesis.finding:
        return ["None is taken from a single answer." if len(synthesis.seats) == 1 else "No panel finding is made."]
    if synthesis.agreement == "unanimous":
        without = f", without {absences(synthesis)}" if synthesis.absent else ""
        return [d.strong("The panel agrees"), f": all {counted} counted seats chose {option}{without}."]
    if synthesis.agreement == "majority":
        return [d.strong(f"Majority for {option}"), f": {len(seats)} of {counted} counted seats."]
    if synthesis.agreement == "split":
        return [d.strong("Split"), f": no option has over half of the {counted} counted seats."]
    return ["No seat cast one." if synthesis.options else "The brief has no options, so there is none."]


def voices(synthesis: Synthesis) -> str:
    """How much independence the tally rests on."""
    known = [name for name in synthesis.vendors if name != UNKNOWN_VENDOR]
    unknown = len(synthesis.vendors.get(UNKNOWN_VENDOR, []))
    vendors = d.plural(len(known), "vendor") if known else "vendors unknown"
    if known and unknown:
        vendors += f" and {d.plural(unknown, 'seat')} of unknown vendor"
    count = len(synthesis.counted) - sum(len(group) - 1 for group in synthesis.same_voice)
    same = "".join(f" {d.listed(group)} are one voice." for group in synthesis.same_voice)
    return f"{d.plural(count, 'voice')}, {vendors}.{same}"


def camps(synthesis: Synthesis) -> list[tuple[str, str, list[SeatResult]]]:
    """Every counted seat under its vote, the largest camp first: the vote, what it stands for, and the seats."""
    names = {OTHER: (OTHER, "something not listed"), None: ("no vote", "")}
    found = []
    for choice in dict.fromkeys([*synthesis.votes, *synthesis.options, OTHER, None]):
        if seats := [seat for seat in synthesis.counted if seat.vote == choice]:
            found.append((*names.get(choice, (choice or "", synthesis.options.get(choice or "", ""))), seats))
    return found


def who(seat: SeatResult) -> d.Line:
    marks = [*filter(None, [seat.vote]), *([f"answered by {seat.answered_by}"] if seat.answered_by else [])]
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
    if given and synthesis.agreement != "unanimous" and _SPEAKS_OF_AGREEMENT.search(given.text):
        return "The reader speaks of agreement that the votes do not show."
    return None
