"""What a report says of a review: the verdict, the findings to act on, and then the rest."""

from collections.abc import Iterator

from ask.records.review import EarlierFinding, Finding, Reviewed
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import history, phrases
from ask.views.terminal import clipped
from ask.views.workflow_view import Rows
from ask.workflows.roundtable.report import RoundtableView

Blocks = Iterator[d.Block]

_TONES: dict[str, d.Style] = {"critical": "bad", "high": "bad", "medium": "warn", "low": "plain"}
_HEADLINE_LINES, _MOST_UNREVIEWED = 4, 6


class ReviewView(RoundtableView):
    def result(self, synthesis: Synthesis) -> Rows:
        return [("Verdict", verdict(synthesis))]

    def gist(self, synthesis: Synthesis) -> d.Line:
        return [d.strong("review"), " · ", *verdict(synthesis)]

    def short_report(self, synthesis: Synthesis, width: int) -> d.Document:
        return list(_short(synthesis, width))

    def sections(self, synthesis: Synthesis) -> Blocks:
        yield from self.record_sections(synthesis)
        yield from d.section("Questions for you", [d.Item(phrases.cited(quote)) for quote in synthesis.questions], 2)
        yield from history.checks(synthesis)
        yield from history.rounds(synthesis)

    def record_sections(self, synthesis: Synthesis) -> Blocks:
        review = _of(synthesis)
        yield from [d.Heading("Each finding in full")] if review.findings else []
        for finding in review.findings:
            yield from _in_full(finding, review)
        yield from d.section(
            "Every file that was not reviewed", _unreviewed(review)[_MOST_UNREVIEWED:] and _unreviewed(review), 2
        )
        yield from super().record_sections(synthesis)


def _of(synthesis: Synthesis) -> Reviewed:
    assert synthesis.review
    return synthesis.review


def verdict(synthesis: Synthesis) -> d.Line:
    """The vote in the options' own words."""
    camps = [(text or name, len(seats)) for name, text, seats in phrases.camps(synthesis)]
    total, final = len(synthesis.standing), synthesis.final
    if not synthesis.finding or final is None:
        alone = f" It votes {camps[0][0]}." if len(synthesis.seats) == total == 1 and synthesis.seats[0].vote else ""
        return [d.strong("No verdict"), ": these are single opinions." if not alone else f" from one seat.{alone}"]
    counts = [f"{count} for {text}" if text != "no vote" else f"{count} with no vote" for text, count in camps]
    unvoted = f" No vote: {', '.join(names)}." if (names := phrases.without_vote(synthesis, final.standing)) else ""
    later = f" after round {final.round}" if final.round > 1 else ""
    if not final.majority:
        return [d.strong("No majority"), f"{later}: {', '.join(counts)}.{unvoted}"]
    others = f"; {', '.join(counts[1:])}" if counts[1:] else ""
    return [d.strong(camps[0][0]), f": {camps[0][1]} of {total} seats{later}{others}.{unvoted}"]


def support(finding: Finding, review: Reviewed) -> str:
    """How many raised it, and what has become of it."""
    raised = f"{finding.voices} of {d.plural(review.voices, 'voice')}"
    marks = [raised] if finding.standing in ("shared", "lone") else [finding.standing, raised]
    if review.earlier is not None:
        marks.append("raised again" if finding.raised_before_as else "new")
    return ", ".join(marks)


def place(finding: Finding) -> d.Line:
    if not finding.path:
        return [d.faint("no place")]
    return [d.Span(finding.place, "code"), "" if finding.located else d.Span(" (not located)", "warn")]


def _label(finding: Finding, review: Reviewed) -> d.Line:
    severity = d.Span(finding.severity, _TONES[finding.severity])
    return [severity, " ", *place(finding), f" · {support(finding, review)}", d.faint(f" · {finding.id}")]


def _doubts(finding: Finding) -> list[d.Line]:
    return [[d.Span("Doubted", "warn"), f" by {each.by}: ", *d.quoted(each.reason)] for each in finding.doubts]


def _short(synthesis: Synthesis, width: int) -> Blocks:
    review, went_well = _of(synthesis), synthesis.status == "PASS"
    if not went_well:
        yield d.Title(synthesis.status, synthesis.headline)
        yield from (d.Paragraph(clipped(phrases.absence(seat), width, 2)) for seat in synthesis.absent[:5])
    yield d.Paragraph([*verdict(synthesis), f" {_count(review)}"])
    yield from (d.Paragraph(phrases.decision(made)) for made in synthesis.decisions[-1:])
    headline = [
        d.Item(
            _label(each, review),
            [
                clipped(d.words(each.text), width - 4, _HEADLINE_LINES),
                *(clipped(line, width - 4, 2) for line in _doubts(each)[:1]),
            ],
        )
        for each in review.headline
    ]
    yield from d.section("To act on", headline)
    rest = [each for each in review.findings if not each.is_headline]
    yield from d.section("Less certain", [d.Item(_in_a_line(each, review, width - 2)) for each in rest])
    gone = [each for each in review.earlier or [] if not each.raised_again_as]
    yield from d.section("Not raised again", [d.Item(clipped(_earlier(each, review), width - 2, 1)) for each in gone])
    unreviewed = _unreviewed(review)
    more = [d.Item([f"and {len(unreviewed) - _MOST_UNREVIEWED:,} more"])] if unreviewed[_MOST_UNREVIEWED:] else []
    yield from d.section("Not reviewed", [*unreviewed[:_MOST_UNREVIEWED], *more])
    notes = [d.Item(clipped(d.words(note), width - 2, 3)) for note in (*synthesis.notices, *synthesis.warnings[:3])]
    yield from d.section("Notes", notes)
    if went_well:
        yield d.Paragraph([d.faint(f"The review ran properly: {synthesis.headline}.")])


def _count(review: Reviewed) -> str:
    files = d.plural(len(review.files), "file")
    if not review.findings:
        return f"No seat listed a finding in {files}."
    rest = len(review.findings) - len(review.headline)
    found = f"{d.plural(len(review.headline), 'finding')} to act on" if review.headline else "Nothing is corroborated"
    return f"{found} in {files}" + (f", and {rest} less certain." if rest and review.headline else ".")


def _in_a_line(finding: Finding, review: Reviewed, width: int) -> d.Line:
    """Its id and place are never cut. Its words get the rest of the line, or a second if too little is left."""
    marks: list[str] = [] if finding.standing == "lone" else [finding.standing]
    marks += [] if review.earlier is None else ["raised again" if finding.raised_before_as else "new"]
    lead: d.Line = [d.faint(finding.id), " ", d.Span(finding.severity, _TONES[finding.severity]), " "]
    lead = [
        *lead,
        *(place(finding) if finding.path else []),
        " " * bool(finding.path),
        f"({', '.join(marks)}) " * bool(marks),
    ]
    taken = sum(len(span.text) for span in d.spans(lead))
    return clipped([*lead, *d.words(finding.text)], width, (taken + 50) // width + 1)


def _earlier(finding: EarlierFinding, review: Reviewed) -> d.Line:
    unseen = "(its file is not in this review) " if finding.path and finding.path not in review.files else ""
    return [
        d.faint(f"earlier {finding.id}"),
        " ",
        unseen,
        d.Span(finding.path or "", "code"),
        " ",
        *d.words(finding.text),
    ]


def _unreviewed(review: Reviewed) -> list[d.Item]:
    ordered = sorted(review.not_reviewed, key=lambda each: each.excused)
    return [d.Item([d.Span(each.path, "code"), ": ", *d.words(each.why)]) for each in ordered]


def _in_full(finding: Finding, review: Reviewed) -> Blocks:
    yield d.Heading(finding.id, 3)
    yield d.Paragraph(_label(finding, review)[:-1])
    said = d.Quotation([d.strong(finding.seat)], finding.text)
    marked = range(finding.line or 0, (finding.end_line or 0) + 1)
    yield (
        d.Annotated([(each.number, each.sign, each.text) for each in finding.code], marked, said)
        if finding.code
        else said
    )
    others = [quote for quote in finding.words if quote.seat != finding.seat or finding.text not in quote.quote]
    own = [quote for quote in finding.words if quote not in others and len(quote.quote) > len(finding.text) + 200]
    lines = [*_doubts(finding), *map(phrases.cited, (*own, *others))]
    yield from [d.Items([d.Item(line) for line in lines])] if lines else []
