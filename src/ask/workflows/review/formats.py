"""A review for other programs: SARIF, GitHub's workflow annotations, and GitLab's code quality report."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from ask import inert
from ask.records.base import sha256
from ask.records.result import Result
from ask.records.review import Finding, Reviewed
from ask.records.synthesis import NO_TRANSCRIPT
from ask.views import document as d
from ask.views.terminal import clipped
from ask.workflows.review import caveats, comment
from ask.workflows.review.report import support

_TOOL = "ask"
_FINDING, _INCOMPLETE, _UNKEPT = "ask/finding", "ask/incomplete-review", "ask/no-transcript"
_RULES = {
    _FINDING: ("A finding of a panel of language models", "A model wrote this. Check it before you act on it."),
    _INCOMPLETE: ("The review is incomplete", "The change may have bugs that this review does not list."),
}
_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MESSAGE_CHARS = 2000


class _Level(NamedTuple):
    sarif: str
    github: str
    gitlab: str


_LOWEST = _Level("note", "notice", "info")
_LEVELS = {
    "critical": _Level("error", "error", "critical"),
    "high": _Level("error", "error", "major"),
    "medium": _Level("warning", "warning", "minor"),
    "low": _Level("note", "notice", "minor"),
}
_FAILURE, _CAVEAT = _LEVELS["critical"], _Level("warning", "warning", "info")


class _Entry(NamedTuple):
    """A finding or a caveat, with what all three formats say of it."""

    rule: str
    level: _Level
    title: str
    message: str
    fingerprint: str
    path: str | None = None  # None unless it is located
    lines: tuple[int, int] | None = None


def sarif(result: Result) -> str:
    def located(entry: _Entry) -> dict[str, Any]:
        first, last = entry.lines or (1, 1)
        uri = quote(entry.path or _anchor(result), errors="replace")
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": first, "endLine": last}}
        return {
            "ruleId": entry.rule,
            "level": entry.level.sarif,
            "message": {"text": entry.message},
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": {"ask/v1": entry.fingerprint},
        }

    rules = [
        {"id": name, "shortDescription": {"text": short}, "fullDescription": {"text": full}, "help": {"text": full}}
        for name, (short, full) in _RULES.items()
    ]
    notices = [{"level": each.level.sarif, "message": {"text": each.message}} for each in _caveats(result)]
    # Not every reader of SARIF shows notifications, so a failure is a result too.
    failures = [each for each in _caveats(result) if each.level == _FAILURE]
    run = {
        "tool": {"driver": {"name": _TOOL, "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notices}],
        "results": [located(each) for each in (*failures, *_findings(result))],
    }
    return "".join(inert.as_json({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}))


def github(result: Result) -> str:
    def escaped(text: str, special: str = "%\r\n") -> str:
        # The runner decodes only these, and so a command inside a value gets a backslash.
        return inert.in_log(text.translate({ord(each): f"%{ord(each):02X}" for each in special}))

    def annotation(entry: _Entry) -> str:
        first, last = entry.lines or (None, None)
        properties = {"file": entry.path, "line": first, "endLine": last, "title": entry.title}
        given = ",".join(name + "=" + escaped(str(value), "%\r\n:,") for name, value in properties.items() if value)
        return f"::{entry.level.github} {given}::{escaped(entry.message)}\n"

    return "".join(map(annotation, (*_caveats(result), *_findings(result))))


def gitlab(result: Result) -> str:
    def issue(entry: _Entry) -> dict[str, Any]:
        first, last = entry.lines or (1, 1)
        return {
            "description": entry.message,
            "check_name": entry.rule,
            "fingerprint": entry.fingerprint,
            "severity": entry.level.gitlab,
            "location": {"path": entry.path or _anchor(result), "lines": {"begin": first, "end": last}},
        }

    return "".join(inert.as_json([issue(each) for each in (*_caveats(result), *_findings(result))]))


FORMATS: Mapping[str, Callable[[Result], str]] = {
    "md": comment.whole,
    "sarif": sarif,
    "github": github,
    "gitlab": gitlab,
}


def place_key(finding: Finding) -> str:
    """Made from its line of code, which outlasts both its wording and its line number. Without one, from its words."""
    code = [line.text for line in finding.code if line.number == finding.line and line.text.strip()]
    return sha256(ascii([finding.path, *("".join(text.split()) for text in code or [finding.text.casefold()])]))[:32]


def _fingerprints(findings: list[Finding]) -> dict[str, str]:
    """By id. Findings on lines that read the same are numbered from the top, since equal fingerprints are merged."""
    seen, found = Counter[str](), {}
    for finding in sorted(findings, key=lambda each: (each.line or 0, len(each.id), each.id)):
        seen[key := place_key(finding)] += 1
        found[finding.id] = f"{key}:{seen[key]}"
    return found


def _anchor(result: Result) -> str:
    """The first changed file, for what has no place in a format that demands one."""
    review = result.synthesis and result.synthesis.review
    return next(iter([*review.files, *(each.path for each in review.not_reviewed)] if review else []), ".")


def _caveats(result: Result) -> Iterator[_Entry]:
    for each in caveats.of(result):
        level = _FAILURE if each.is_failure else _CAVEAT
        yield _Entry(_INCOMPLETE, level, _RULES[_INCOMPLETE][0], _plain([each.text]), sha256(each.name)[:32])
    if result.synthesis and result.synthesis.no_transcript:
        yield _Entry(_UNKEPT, _LOWEST, "No transcript", NO_TRANSCRIPT, sha256(_UNKEPT)[:32])


def _findings(result: Result) -> Iterator[_Entry]:
    if not (review := result.synthesis and result.synthesis.review):
        return
    fingerprints = _fingerprints(review.findings)
    for each in review.findings:
        if each.standing != "refuted":
            level = _LEVELS[each.severity] if each.is_headline else _LOWEST
            entry = _Entry(_FINDING, level, f"{_TOOL} {each.id}", _message(each, review), fingerprints[each.id])
            lines = (each.line, each.end_line or each.line) if each.line else None
            yield entry._replace(path=each.path, lines=lines) if each.located else entry


def _message(finding: Finding, review: Reviewed) -> str:
    given = f" (given as {finding.place[:200]})" if finding.path else ""
    unplaced = "" if finding.located else f"This finding is not located{given}. "
    label = f"{finding.severity}, {support(finding, review)}" + ("" if finding.is_headline else ", less certain")
    doubts = (f" Doubted by {each.by}: {_plain(d.quoted(each.reason))}" for each in finding.doubts[:1])
    return "".join([_plain([unplaced, *d.words(finding.text)]), _plain([f" ({label})", *doubts])])


def _plain(line: d.Line) -> str:
    spans = clipped(line, _MESSAGE_CHARS, 1)
    return inert.in_message("".join(f"`{text}`" if style == "code" else text for text, style in spans))
