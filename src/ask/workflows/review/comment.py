"""A review as a short comment in Markdown."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, takewhile

from ask import inert
from ask.records.result import Result
from ask.records.review import Finding, Reviewed
from ask.views import document as d
from ask.views import phrases
from ask.views.markdown import to_markdown
from ask.views.terminal import clipped
from ask.workflows.review import caveats
from ask.workflows.review.report import not_raised_again, place, support, unreviewed, verdict

# GitHub takes 65,536 characters. These are bytes, and the few lines between the lists fit in what they leave.
_HEADLINE_BYTES, _REST_BYTES, _LIST_BYTES = 30_000, 16_000, 3_000
_WHOLE_CHARS, _LINE_CHARS = 1000, 300


def whole(result: Result) -> str:
    review = result.synthesis and result.synthesis.review
    return of_findings(result, review.findings if review else [])


def of_findings(
    result: Result, findings: Sequence[Finding], note: str = "", hidden: Callable[[Finding], str] = lambda _: ""
) -> str:
    """`note` says where the other findings are. What is `hidden` for each one that is listed ends the comment."""
    warnings = [_line([d.strong("Warning:"), " ", each.text], _LINE_CHARS) for each in caveats.of_panel(result)]
    synthesis = result.synthesis
    if not (synthesis and (review := synthesis.review)):
        return _joined(warnings)
    has_failed = bool(caveats.failure(result))
    count = "" if has_failed else f" {_count(review)} {note}".rstrip()
    opening = _line([*clipped(verdict(synthesis), _LINE_CHARS, 1), count], _WHOLE_CHARS)
    marks: list[str] = []

    def listed(some: list[Finding], room: int, item: Callable[[Finding, Reviewed], d.Item]) -> str:
        shown = _fitting((_items([item(each, review)]) + hidden(each) for each in some), room)
        marks.extend(map(hidden, some[:shown]))
        return _items([*(item(each, review) for each in some[:shown]), *_more(len(some) - shown)])

    headline = [each for each in findings if each.is_headline]
    rest = [each for each in findings if not each.is_headline]
    gone = not_raised_again(review)
    parts = [
        *([*warnings, opening] if has_failed else [opening, *warnings]),
        _lines([["Condition set by ", *line] for line in phrases.conditions(synthesis.standing)]),
        listed(headline, _HEADLINE_BYTES, _in_full),
        _folded(d.plural(len(rest), "less certain finding"), listed(rest, _REST_BYTES, _in_a_line)),
        _folded(
            f"{d.plural(len(gone), 'earlier finding')} not raised again",
            _lines([[d.Span(each.path or "", "code"), " ", *d.words(each.text)] for each in gone]),
        ),
        _folded(
            f"Not reviewed: {d.plural(len(review.not_reviewed), 'changed file')}",
            _lines(unreviewed(review)),
            is_open=not all(each.excused for each in review.not_reviewed),
        ),
        _lines([d.words(each) for each in synthesis.notices]),
        _line(["The findings are model-written. For all of them in full: ", _show(result)], _LINE_CHARS),
    ]
    return _joined([*parts, "\n".join(filter(None, marks))])


def on_its_line(finding: Finding, review: Reviewed) -> str:
    """A finding as a comment of its own. No line begins with a model's words, which a bot could take for a command."""
    kind = finding.severity if finding.is_headline else f"{finding.severity}, less certain"
    lead: d.Line = [d.strong(kind), f" ({support(finding, review)}, model-written): "]
    return _joined([_line([*lead, *d.words(finding.text)], 4 * _WHOLE_CHARS), *map(_line, _doubts(finding))])


def _count(review: Reviewed) -> str:
    files = d.plural(len(review.files), "file")
    if not review.findings:
        return f"No seat listed a finding in {files}."
    found = f"{d.plural(len(review.headline), 'finding')} to act on" if review.headline else "Nothing is corroborated"
    return f"{found} in {files}."


def _show(result: Result) -> d.Span:
    return d.Span(f"ask show {result.run_id} --full", "code")


def _label(finding: Finding, review: Reviewed) -> d.Line:
    where = clipped(place(finding), _LINE_CHARS, 1) if finding.path else ["(not located)"]
    return [d.strong(finding.severity), " ", *where, f" · {support(finding, review)} · {finding.id}"]


def _doubts(finding: Finding) -> list[d.Line]:
    return [clipped([f"Doubted by {each.by}: ", *d.quoted(each.reason)], _LINE_CHARS, 1) for each in finding.doubts[:1]]


def _in_full(finding: Finding, review: Reviewed) -> d.Item:
    return d.Item([*_label(finding, review), ": ", *clipped(d.words(finding.text), _WHOLE_CHARS, 1)], _doubts(finding))


def _in_a_line(finding: Finding, review: Reviewed) -> d.Item:
    return d.Item([*_label(finding, review), ": ", *clipped(d.words(finding.text), _LINE_CHARS, 1)])


def _fitting(texts: Iterable[str], room: int) -> int:
    sizes = accumulate(len(text.encode(errors="replace")) + 2 for text in texts)
    return sum(1 for _ in takewhile(lambda size: size <= room, sizes))


def _lines(lines: list[d.Line]) -> str:
    items = [d.Item(clipped(line, _LINE_CHARS, 1)) for line in lines[:100]]
    shown = _fitting((_items([item]) for item in items), _LIST_BYTES)
    return _items([*items[:shown], *_more(len(lines) - shown)])


def _more(count: int) -> list[d.Item]:
    return [d.Item([f"and {count:,} more, for which a comment has no room"])] if count else []


def _items(items: list[d.Item]) -> str:
    return inert.in_comment(to_markdown([d.Items(items)])).strip()


def _line(line: d.Line, most: int = _WHOLE_CHARS) -> str:
    return inert.in_comment(to_markdown([d.Paragraph(clipped(line, most, 1))])).strip()


def _folded(summary: str, text: str, *, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>\n\n{text}\n\n</details>" if text else ""


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
