"""What a hurried reader must know, in 24 lines. Whatever is cut here stands whole further down."""

from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import phrases
from ask.views.terminal import clipped, height, label_width
from ask.views.workflow_view import Group, WorkflowView

LINES = 24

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


def first_screen(synthesis: Synthesis, width: int, view: WorkflowView) -> d.Document:
    title = "".join(span.text for span in clipped([synthesis.headline], width - len(synthesis.status) - 2, 2))
    groups = _groups(synthesis, view)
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


def _groups(synthesis: Synthesis, view: WorkflowView) -> list[Group]:
    absent = synthesis.absent
    missing: list[d.Line] = [phrases.absence(seat) for seat in absent]
    if len(absent) > 2:
        missing = [[phrases.absences(absent)]]
    notes = [*filter(None, [phrases.overclaim(synthesis)]), *synthesis.notices, *synthesis.reader_disagreements]
    notes += [f"{seat.answered_by} answered for {seat.seat}." for seat in synthesis.counted if seat.answered_by]
    opening = [
        Group("Meaning", [[d.faint(view.meaning(synthesis))]], 1),
        Group("Missing", missing, 1 if len(absent) == 2 else 2),
        Group("Question", [d.words(synthesis.question)], 1),
        Group("Decision", [phrases.decision(made) for made in synthesis.decisions[-1:]]),
    ]
    in_force = sorted(synthesis.checks, key=lambda each: each.result != "unfinished")
    last_checks = {each.claim_text or tuple(each.command): each for each in in_force}.values()
    remarks = [
        Group("Checked", [phrases.check(each) for each in sorted(last_checks, key=lambda c: c.at, reverse=True)]),
        Group("Stopped", [d.words(f"No further round, since {synthesis.stopped}.")] if synthesis.stopped else []),
        Group("Note", [d.words(note) for note in notes]),
    ]
    return [*opening, *view.summary(synthesis, remarks)]
