"""What a hurried reader must know, in 24 lines. Whatever is cut here stands whole further down."""

from dataclasses import dataclass

from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import others, phrases
from ask.views.terminal import clipped, height, label_width

LINES = 24

_MEANING = {
    "PASS": "The panel ran properly. That is not the same as approval.",
    "DEGRADED": "Quorum held, but something is missing. This is no approval.",
}
# When there is too much to show, these groups shrink in this order, each to the number of rows given.
_SHRINK = [
    ("Position", 0),
    ("Lone finding", 1),
    ("Camp", 2),
    ("tally", 3),
    ("Dissent", 2),
    ("Note", 1),
    ("Checked", 1),
    ("Stopped", 0),
    ("tally", 0),
    ("Camp", 0),
    ("Dissent", 1),
    ("Lone finding", 0),
    ("Note", 0),
    ("Voices", 0),
    ("Meaning", 0),
    ("Checked", 0),
    ("Entry", 1),
]
_COUNTED_WHEN_CUT = {
    "Dissent": "dissent",
    "Lone finding": "lone finding",
    "Position": "position",
    "Camp": "camp",
    "Note": "note",
    "Checked": "check",
    "Entry": "answer",
}


@dataclass
class _Group:
    label: str
    lines: list[d.Line]
    most: int | None = 2  # screen lines for each; with None, they are never cut


def first_screen(synthesis: Synthesis, width: int) -> d.Document:
    title = "".join(span.text for span in clipped([synthesis.headline], width - len(synthesis.status) - 2, 2))
    groups = _groups(synthesis)
    room = width - label_width(group.label for group in groups if group.lines)
    total = {group.label: len(group.lines) for group in groups}
    shown = {
        group.label: [clipped(line, room, group.most) if group.most else line for line in group.lines[:LINES]]
        for group in groups
    }
    heights = {label: [height(line, room) for line in lines] for label, lines in shown.items()}

    def left_out() -> list[str]:
        cut = {noun: total[label] - len(shown[label]) for label, noun in _COUNTED_WHEN_CUT.items() if label in total}
        return [d.plural(count, f"more {noun}") for noun, count in cut.items() if count]

    # Markdown puts a blank line under the title.
    free = LINES - 1 - height([f"{synthesis.status}: {title}"], width)
    for label, least in _SHRINK:
        while sum(map(sum, heights.values())) + bool(left_out()) > free and len(shown.get(label, [])) > least:
            shown[label].pop()
            heights[label].pop()

    rows: list[tuple[str, d.Line]] = [
        ("" if label == "tally" else label, line) for label, lines in shown.items() for line in lines
    ]
    if left_out():
        rows.append(("Below", clipped([d.faint(", ".join(left_out()))], room, 1)))
    return [d.Title(synthesis.status, title), d.Rows(rows)]


def _groups(synthesis: Synthesis) -> list[_Group]:
    meaning = _MEANING.get(synthesis.status, "What follows are single opinions, not a panel's.")
    if synthesis.workflow in others.MEANING:
        meaning = others.MEANING[synthesis.workflow]
    elif len(synthesis.seats) == 1:
        meaning = "One model's opinion, which no other has checked."
    absent = synthesis.absent
    missing: list[d.Line] = [phrases.absence(seat) for seat in absent]
    if len(absent) > 2:
        missing = [[phrases.absences(absent)]]
    notes = [*filter(None, [phrases.overclaim(synthesis)]), *synthesis.notices, *synthesis.reader_disagreements]
    notes += [f"{seat.answered_by} answered for {seat.seat}." for seat in synthesis.counted if seat.answered_by]
    opening = [
        _Group("Meaning", [[d.faint(meaning)]], 1),
        _Group("Missing", missing, 1 if len(absent) == 2 else 2),
        _Group("Question", [d.words(synthesis.question)], 1),
        _Group("Decision", [phrases.decision(made) for made in synthesis.decisions[-1:]]),
    ]
    in_force = sorted(synthesis.checks, key=lambda each: each.result != "unfinished")
    last_checks = {each.claim_text or tuple(each.command): each for each in in_force}.values()
    remarks = [
        _Group("Checked", [phrases.check(each) for each in sorted(last_checks, key=lambda c: c.at, reverse=True)]),
        _Group("Stopped", [d.words(f"No further round, since {synthesis.stopped}.")] if synthesis.stopped else []),
        _Group("Note", [d.words(note) for note in notes]),
    ]
    if synthesis.workflow != "roundtable":
        verdict = [_Group(label, [line], 2 if synthesis.build else 4) for label, line in others.verdict(synthesis)]
        return [*opening, *verdict, *remarks, _Group("Entry", others.entries(synthesis))]

    seats = {seat.seat: seat for seat in synthesis.standing}
    dissent: dict[str, d.Line] = {}
    for quote in synthesis.dissent:
        how = f", on {quote.claim}" if quote.claim else ", as read" if quote.reader else ""
        dissent.setdefault(quote.seat, [*phrases.who(seats[quote.seat]), how, ": ", *d.quoted(quote.quote)])
    lone = {quote.claim: quote for quote in reversed(synthesis.lone_findings)}
    apart = {quote.seat for quote in synthesis.dissent if not quote.claim}
    rest = [seat for seat in synthesis.standing if seat.seat not in apart]

    return [
        *opening,
        *_votes(synthesis),
        _Group("tally", _tally(synthesis), 1),
        _Group("Voices", [[phrases.voices(synthesis)]] if synthesis.finding else []),
        _Group("Camp", _camps(synthesis), 1),
        _Group("Advice", _advice(synthesis), 3),
        *remarks,
        _Group("Dissent", list(dissent.values())),
        _Group(
            "Lone finding", [[d.strong(quote.seat), ": ", *d.quoted(quote.quote)] for quote in reversed(lone.values())]
        ),
        _Group("Position", [[*phrases.who(seat), ": ", *d.quoted(seat.position or "")] for seat in rest]),
    ]


def _votes(synthesis: Synthesis) -> list[_Group]:
    """A vote's line ends with the seats that have no vote, so where there are any it stands whole."""
    whole = any(phrases.without_vote(synthesis, each.standing) for each in synthesis.rounds)
    return [
        _Group(label, [line], None if whole and label != "Moved" else 3 if label == "Vote" else 2)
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
