"""The short report: the answer first, in a fixed number of lines. Whatever is cut here stands whole in the details."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import phrases
from ask.views.terminal import clipped, height, label_width

LINES = 34  # which leaves 6 of 40 for the commands that are suggested below it
FIRST_SCREEN = 24
_INDENT = 2
_USUAL_PANEL = 5  # so many entries of one line each are better than fewer and longer ones
QUOTED_CHARS = 4000  # more than any group has room for


class Weight(IntEnum):
    """When there is too much to show, lighter groups give way first."""

    EXTRA = 0
    USEFUL = 1
    NEEDED = 2  # such a group always keeps one entry
    VITAL = 3  # the same, and it gives way last


@dataclass
class Group:
    """Entries that share a label. An entry is a line, and then any lines of detail."""

    label: str
    entries: Sequence[Sequence[d.Line]]
    weight: Weight = Weight.NEEDED
    lines: int | None = 3  # of the screen, for each line of an entry; with None, they are never cut
    keep: int = 1  # how many entries it keeps for as long as cutting lines makes room
    noun: str = ""  # with one, the entries that are left out are counted
    on_first_screen: bool = False  # its first entry must open there, with its first detail

    @classmethod
    def of(cls, label: str, line: d.Line, weight: Weight = Weight.NEEDED, lines: int | None = 3) -> "Group":
        """A group of one line, or an empty group if the line is."""
        return cls(label, [[line]] if line else [], weight, lines)


def excerpt(text: str | None) -> d.Line:
    """The start of someone's words, in quotation marks."""
    return d.quoted((text or "")[:QUOTED_CHARS])


def compose(
    synthesis: Synthesis,
    width: int,
    answer: tuple[str, d.Line],
    groups: list[Group],
    ending: Sequence[d.Block] = (),
    *,
    reserved: int = 0,
) -> d.Document:
    """`answer` is a label and its words. It comes first, unless the run has something wrong to report.

    `ending` has paragraphs and commands of one line, which are never cut. So many lines are `reserved` for blocks that
    the caller adds.
    """
    if synthesis.status == "PASS":
        label, words = answer
        ending = [*ending, went_properly(synthesis, width)]
    else:
        label, words = synthesis.status, [synthesis.headline]
        groups = [_missing(synthesis), Group.of(*answer, Weight.VITAL), *groups]
    title = d.plain(clipped(words, width - len(label) - 2, 3))

    groups = [group for group in groups if group.entries]
    room = width - label_width(group.label for group in groups) - _INDENT
    shown = [_Shown(group, room) for group in groups]
    above = height([f"{label}: {title}"], width) + 1  # Markdown puts a blank line under the title
    if pinned := [place for place, group in enumerate(groups) if group.on_first_screen]:
        opening = sum(lines for _, lines in shown[pinned[-1]].entry(0)[:2])
        _fit(shown[: pinned[-1]], FIRST_SCREEN - above - opening)
    below = sum(1 + (height(block.line, width) if isinstance(block, d.Paragraph) else 1) for block in ending)
    _fit(shown, LINES - above + 1 - below - reserved)
    return [d.Title(label, title), d.Rows([row for each in shown for row in each.rows()], indent=_INDENT), *ending]


def went_properly(synthesis: Synthesis, width: int) -> d.Paragraph:
    """The last line. It says what PASS means, since that could be taken for approval."""
    return d.Paragraph(clipped([d.Span("PASS", "good"), f": {synthesis.headline}. It ran properly."], width, 2))


def context(synthesis: Synthesis, notes: Sequence[str] = ()) -> list[Group]:
    """What qualifies any answer: the question, what the person has decided, and notes on how the run was held."""
    notes = [*notes, *synthesis.notices]
    notes += [f"{seat.answered_by} answered for {seat.seat}." for seat in synthesis.counted if seat.answered_by]
    if warned := [seat.seat for seat in synthesis.counted if seat.warnings]:
        notes.append(f"The whole report has a warning about {phrases.names(list(dict.fromkeys(warned)))}.")
    decided = phrases.decision(synthesis.decisions[-1], synthesis.options) if synthesis.decisions else []
    return [
        Group.of("Question", d.words(synthesis.question[:QUOTED_CHARS]), lines=2),
        Group.of("Decision", decided, Weight.VITAL),
        Group("Note", [[d.words(note)] for note in notes], lines=2, keep=3, noun="note"),
    ]


def checks(synthesis: Synthesis) -> Group:
    """The last check of each claim, or of each command. One that finished outweighs one that did not."""
    in_force = sorted(synthesis.checks, key=lambda each: each.result != "unfinished")
    last = {each.claim_text or tuple(each.command): each for each in in_force}.values()
    newest = sorted(last, key=lambda each: each.at, reverse=True)
    return Group("Checked", [[phrases.check(each, with_id=False)] for each in newest], keep=2, noun="check")


def stopped(synthesis: Synthesis) -> Group:
    why = d.words(f"No further round, since {synthesis.stopped}.") if synthesis.stopped else []
    return Group.of("Stopped", why, Weight.USEFUL, 2)


def _missing(synthesis: Synthesis) -> Group:
    entries = [[line] for line in phrases.missing(synthesis)]
    if len(entries) < len(synthesis.absent):  # they share a line
        return Group("Missing", entries, Weight.VITAL)
    return Group("Missing", entries, Weight.VITAL, 2, keep=2, noun="seat")


@dataclass
class _Shown:
    """As much of a group as there is room for."""

    group: Group
    room: int
    count: int = field(init=False)
    lines: int | None = field(init=False)
    _cut: dict[tuple[int, int | None], list[tuple[d.Line, int]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.count, self.lines = min(len(self.group.entries), LINES), self.group.lines

    def entry(self, place: int) -> list[tuple[d.Line, int]]:
        """Each of its lines as it is now cut, and how much of the screen that takes."""
        if (key := (place, self.lines)) not in self._cut:
            cut = (clipped(line, self.room, self.lines) if self.lines else line for line in self.group.entries[place])
            self._cut[key] = [(line, height(line, self.room)) for line in cut]
        return self._cut[key]

    @property
    def left_out(self) -> int:
        return len(self.group.entries) - self.count if self.group.noun and self.count else 0

    @property
    def height(self) -> int:
        return sum(lines for place in range(self.count) for _, lines in self.entry(place)) + bool(self.left_out)

    def rows(self) -> Iterator[tuple[str, d.Line]]:
        for place in range(self.count):
            yield from (("" if n else self.group.label, line) for n, (line, _) in enumerate(self.entry(place)))
        if self.left_out:
            yield self.group.label, [d.faint(f"and {d.plural(self.left_out, f'more {self.group.noun}')}")]


def _fit(shown: list[_Shown], lines: int) -> None:
    steps = _give_way(shown)
    while sum(each.height for each in shown) > lines and next(steps, False):
        pass


def _give_way(shown: list[_Shown]) -> Iterator[bool]:
    """Each step shows a little less, beginning with what is least missed."""
    lightest = sorted(shown, key=lambda each: -each.group.weight)[::-1]  # of equals, the lower on the page

    def drop(each: _Shown, down_to: int) -> Iterator[bool]:
        while each.count > down_to:
            each.count -= 1
            yield True

    def cut(groups: list[_Shown], down_to: int) -> Iterator[bool]:
        for lines in range(LINES, down_to - 1, -1):
            for each in groups:
                if each.lines and each.lines > lines:
                    each.lines = lines
                    yield True

    def weighing(*weights: Weight) -> list[_Shown]:
        return [each for each in lightest if each.group.weight in weights]

    for each in lightest:
        yield from drop(each, each.group.keep)
    yield from cut(weighing(Weight.EXTRA, Weight.USEFUL, Weight.NEEDED), 2)
    yield from cut(weighing(Weight.VITAL), 3)
    for each in weighing(Weight.EXTRA, Weight.USEFUL):
        yield from drop(each, 0)
    yield from cut(weighing(Weight.VITAL), 2)
    for each in weighing(Weight.NEEDED):
        yield from drop(each, 1)
    for down_to in range(LINES, 0, -1):  # in turn, so that no vital group is emptied for the sake of another
        for each in weighing(Weight.VITAL):
            yield from drop(each, down_to)
        if down_to == _USUAL_PANEL:
            yield from cut(lightest, 1)
