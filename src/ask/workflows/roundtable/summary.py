"""What the first screen says of a panel: the vote, the advice, the dissent and the lone findings."""

from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import phrases
from ask.views.workflow_view import Group


def summary(synthesis: Synthesis, remarks: list[Group]) -> list[Group]:
    seats = {seat.seat: seat for seat in synthesis.standing}
    dissent: dict[str, d.Line] = {}
    for quote in synthesis.dissent:
        how = f", on {quote.claim}" if quote.claim else ", as read" if quote.reader else ""
        dissent.setdefault(quote.seat, [*phrases.who(seats[quote.seat]), how, ": ", *d.quoted(quote.quote)])
    lone = {quote.claim: quote for quote in reversed(synthesis.lone_findings)}
    apart = {quote.seat for quote in synthesis.dissent if not quote.claim}
    rest = [seat for seat in synthesis.standing if seat.seat not in apart]

    return [
        *_votes(synthesis),
        Group("tally", _tally(synthesis), 1),
        Group("Voices", [[phrases.voices(synthesis)]] if synthesis.finding else []),
        Group("Camp", _camps(synthesis), 1),
        Group("Advice", _advice(synthesis), 3),
        *remarks,
        Group("Dissent", list(dissent.values())),
        Group(
            "Lone finding", [[d.strong(quote.seat), ": ", *d.quoted(quote.quote)] for quote in reversed(lone.values())]
        ),
        Group("Position", [[*phrases.who(seat), ": ", *d.quoted(seat.position or "")] for seat in rest]),
    ]


def _votes(synthesis: Synthesis) -> list[Group]:
    """A vote's line ends with the seats that have no vote, so where there are any it stands whole."""
    whole = any(phrases.without_vote(synthesis, each.standing) for each in synthesis.rounds)
    return [
        Group(label, [line], None if whole and label != "Moved" else 3 if label == "Vote" else 2)
        for label, line in phrases.votes(synthesis)
    ]


def _tally(synthesis: Synthesis) -> list[d.Line]:
    if synthesis.final_agreement == "unknown":
        return []
    counted = len(synthesis.standing)
    cells = min(counted, 10)
    lines: list[d.Line] = []
    for name, text, seats in phrases.camps(synthesis):
        filled = max(1, len(seats) * cells // counted)
        bar = [d.Span("■" * filled), d.faint("□" * (cells - filled))]
        lines.append([*bar, f" {len(seats):>{len(str(counted))}} ", d.strong(name), " ", *d.words(text)])
    return lines


def _camps(synthesis: Synthesis) -> list[d.Line]:
    """With no votes, a reader's camps are the only grouping that there is."""
    camps = synthesis.camps if synthesis.final_agreement == "unknown" else []
    return [[f"{len(camp.seats)} as read by {camp.reader}: ", *d.quoted(camp.stance)] for camp in camps]


def _advice(synthesis: Synthesis) -> list[d.Line]:
    if given := synthesis.recommendation:
        return [[*phrases.advice(synthesis, given), ": ", *d.quoted(given.text)]]
    failed = [reader.detail for reader in synthesis.readers if reader.reader is None]
    if failed and len(failed) == len(synthesis.readers):
        return [[d.Span("No reading", "warn"), f": {failed[0]}"]]
    return []
