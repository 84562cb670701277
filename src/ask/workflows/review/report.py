"""What a report says of a review: the verdict, the findings to act on, and then the rest."""

import shlex
from collections.abc import Callable, Mapping
from typing import Any

from ask.records.result import Result
from ask.records.review import EarlierFinding, Finding, Reviewed
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import history, phrases
from ask.views.short_report import excerpt, went_properly
from ask.views.terminal import clipped
from ask.views.workflow_view import Rows
from ask.workflows.review import standing
from ask.workflows.roundtable.report import RoundtableView

_TONES: dict[str, d.Style] = {"critical": "bad", "high": "bad", "medium": "warn", "low": "plain"}
_HEADLINE_LINES, _MOST_UNREVIEWED = 30, 6  # the former are shared between the headline findings' words


class ReviewView(RoundtableView):
    def __init__(self, formats: Mapping[str, Callable[[Result], str]]) -> None:
        self.formats = formats  # which are made of this module's parts

    def gist(self, synthesis: Synthesis) -> d.Line:
        return [d.strong("review"), " · ", *super().gist(synthesis)]

    def findings(self, synthesis: Synthesis) -> list[dict[str, Any]]:
        return [each.model_dump(mode="json", exclude={"words", "code"}) for each in _of(synthesis).findings]

    def short_report(self, synthesis: Synthesis, width: int) -> d.Document:
        return list(_short(synthesis, width))

    def sections(self, synthesis: Synthesis) -> d.Blocks:
        yield from self.record_sections(synthesis)
        yield from d.section("Questions for you", [d.Item(phrases.cited(quote)) for quote in synthesis.questions], 2)
        yield from history.checks(synthesis)
        yield from history.rounds(synthesis)

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        review = _of(synthesis)
        if review.findings:
            yield d.Heading("Each finding in full")
        for finding in review.findings:
            yield from _in_full(finding, review)
        if len(review.not_reviewed) > _MOST_UNREVIEWED:  # or the short report has them all
            yield from d.section("Every file that was not reviewed", [*map(d.Item, unreviewed(review))], 2)
        yield from super().record_sections(synthesis)


def _of(synthesis: Synthesis) -> Reviewed:
    assert synthesis.review
    return synthesis.review


def verdict(synthesis: Synthesis) -> d.Line:
    """The vote in the options' own words, and how much stands behind it."""
    if synthesis.final_agreement != "unknown":
        joint = ", by " if synthesis.final and synthesis.final.majority else ": "
        return [*phrases.answer(synthesis), joint, *phrases.strength(synthesis)]
    if len(synthesis.seats) == 1 and (vote := synthesis.options.get(synthesis.seats[0].vote or "")):
        return [d.strong(vote), ", by one seat, which no other has checked."]
    return [d.strong("None"), ": no seat cast a vote." if synthesis.finding else ": these are single opinions."]


def support(finding: Finding, review: Reviewed) -> str:
    """How many raised it, and what has become of it."""
    raised = f"{finding.voices} of {d.plural(review.voices, 'voice')}"
    marks = [raised] if finding.standing in ("shared", "lone") else [finding.standing, raised]
    return ", ".join([*marks, *_since_earlier(finding, review)])


def _since_earlier(finding: Finding, review: Reviewed) -> list[str]:
    """Its mark, in a review that follows another."""
    return [] if review.earlier is None else ["raised again" if finding.raised_before_as else "new"]


def not_raised_again(review: Reviewed) -> list[EarlierFinding]:
    return [each for each in review.earlier or [] if not each.raised_again_as]


def unreviewed(review: Reviewed) -> list[d.Line]:
    """A line for each file that the seats did not get. Those that somebody should read come first."""
    ordered = sorted(review.not_reviewed, key=lambda each: each.excused)
    return [[d.Span(each.path, "code"), ": ", *d.words(each.why)] for each in ordered]


def place(finding: Finding) -> d.Line:
    if not finding.path:
        return [d.faint("no place")]
    return [d.Span(finding.place, "code"), "" if finding.located else d.Span(" (not located)", "warn")]


def _label(finding: Finding, review: Reviewed) -> d.Line:
    severity = d.Span(finding.severity, _TONES[finding.severity])
    return [severity, " ", *place(finding), f" · {support(finding, review)}", d.faint(f" · {finding.id}")]


def _doubts(finding: Finding) -> list[d.Line]:
    return [[d.Span("Doubted", "warn"), f" by {each.by}: ", *d.quoted(each.reason)] for each in finding.doubts]


def _short(synthesis: Synthesis, width: int) -> d.Blocks:
    review = _of(synthesis)
    yield from _opening(synthesis, width)
    lines = min(max(_HEADLINE_LINES // max(len(review.headline), 1), 2), 7)
    yield from d.section("To act on", [_to_act_on(each, synthesis, width - 4, lines) for each in review.headline])
    rest = [each for each in review.findings if not each.is_headline]
    yield from d.section("Less certain", [d.Item(_in_a_line(each, review, width - 2)) for each in rest])
    gone = [d.Item(clipped(_earlier(each, review), width - 2, 1)) for each in not_raised_again(review)]
    yield from d.section("Not raised again", gone)
    files = unreviewed(review)
    if len(files) > _MOST_UNREVIEWED:
        files = [*files[:_MOST_UNREVIEWED], [f"and {len(files) - _MOST_UNREVIEWED:,} more"]]
    yield from d.section("Not reviewed", [*map(d.Item, files)])
    yield from _positions(synthesis, width - 2)
    notes = [d.Item(clipped(d.words(note), width - 2, 3)) for note in (*synthesis.notices, *synthesis.warnings[:3])]
    yield from d.section("Notes", notes)
    if synthesis.status == "PASS":
        yield went_properly(synthesis, width)


def _opening(synthesis: Synthesis, width: int) -> d.Blocks:
    """The verdict comes first, unless the run has something wrong to report."""
    rows: Rows = []
    if synthesis.status == "PASS":
        yield d.Title("Verdict", d.plain(verdict(synthesis)))
    else:
        yield d.Title(synthesis.status, synthesis.headline)
        rows += [("Missing", line) for line in phrases.missing(synthesis)]
        rows.append(("Verdict", verdict(synthesis)))
    rows.append(("Findings", [_count(_of(synthesis))]))
    rows += [("Condition", line) for line in phrases.conditions(synthesis.standing)]
    rows += [("Decision", phrases.decision(made, synthesis.options)) for made in synthesis.decisions[-1:]]
    yield d.Rows([(label, clipped(line, width - 14, 2)) for label, line in rows], indent=2)


def _to_act_on(finding: Finding, synthesis: Synthesis, width: int, lines: int) -> d.Item:
    notes = _doubts(finding)[:1]
    if check := standing.settled_by(finding, synthesis.checks):  # a command can also fail for a slip of its own
        last_line = check.output.strip().rpartition("\n")[2]
        notes.append(["Your check: ", d.Span(shlex.join(check.command), "code")])
        notes += [["Its last line: ", *d.quoted(last_line)]] if last_line else []
    text = clipped(d.words(finding.text), width, lines)
    return d.Item(_label(finding, _of(synthesis)), [text, *(clipped(line, width, 2) for line in notes)])


def _positions(synthesis: Synthesis, width: int) -> d.Document:
    """One seat of each camp that lost, in its own words. Where there are no findings to read, of the winner too."""
    majority = synthesis.final.majority if synthesis.final and _of(synthesis).findings else None
    items = []
    for name, text, seats in phrases.camps(synthesis):
        if name != majority:
            who = d.strong(phrases.names([seat.seat for seat in seats]))
            line: d.Line = [who, " (", *d.words(text or name), "): ", *excerpt(seats[0].position)]
            items.append(d.Item(clipped(line, width, 2)))
    return d.section("Dissent" if majority else "Positions", items)


def _count(review: Reviewed) -> str:
    files, rest = d.plural(len(review.files), "file"), len(review.findings) - len(review.headline)
    if not review.findings:
        return f"None, in {files}."
    others = f" and {rest} less certain" if rest else ""
    return f"{len(review.headline) or 'None'} to act on{others}, in {files}."


def _in_a_line(finding: Finding, review: Reviewed, width: int) -> d.Line:
    """Its id and place are never cut. Its words get the rest of the line, or a second if too little is left."""
    lead: list[d.Span | str] = [d.faint(finding.id), " ", d.Span(finding.severity, _TONES[finding.severity]), " "]
    if finding.path:
        lead += [*place(finding), " "]
    standing = [] if finding.standing == "lone" else [finding.standing]
    if marks := [*standing, *_since_earlier(finding, review)]:
        lead.append(f"({', '.join(marks)}) ")
    return clipped([*lead, *d.words(finding.text)], width, (len(d.plain(lead)) + 50) // width + 1)


def _earlier(finding: EarlierFinding, review: Reviewed) -> d.Line:
    unseen = "(its file is not in this review) " if finding.path and finding.path not in review.files else ""
    path = d.Span(finding.path or "", "code")
    return [d.faint(f"earlier {finding.id}"), " ", unseen, path, " ", *d.words(finding.text)]


def _in_full(finding: Finding, review: Reviewed) -> d.Blocks:
    yield d.Heading(finding.id, 3)
    yield d.Paragraph(_label(finding, review)[:-1])
    said = d.Quotation([d.strong(finding.seat)], finding.text)
    if finding.code:
        marked = range(finding.line or 0, (finding.end_line or 0) + 1)
        yield d.Annotated([(each.number, each.sign, each.text) for each in finding.code], marked, said)
    else:
        yield said
    others = [quote for quote in finding.words if quote.seat != finding.seat or finding.text not in quote.quote]
    own = [quote for quote in finding.words if quote not in others and len(quote.quote) > len(finding.text) + 200]
    if lines := [*_doubts(finding), *map(phrases.cited, (*own, *others))]:
        yield d.Items([d.Item(line) for line in lines])
