"""Posts a review on its pull request, less the findings that are there already."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from ask.panel import finding_text
from ask.records.base import Record
from ask.records.errors import BadInput
from ask.records.result import Result
from ask.records.review import Finding, PullRequest, Reviewed
from ask.views.document import plural
from ask.workflows.review import comment, merging
from ask.workflows.review.formats import place_key
from ask.workflows.review.github import gh
from ask.workflows.review.places import Place

_REVIEW_MARKER = "<!-- ask-review -->"
# A marker has a line to itself, which a model's words never do.
_MARKER = re.compile(r"^<!-- ask-finding ([A-Za-z0-9+/=]+) -->\r?$", re.MULTILINE)
_MOST_COMMENTS = 50  # the others go in the body
_WORDINGS, _WORDING_CHARS = 3, 250
_TEAM = ("OWNER", "MEMBER", "COLLABORATOR")


class _Mark(Record):
    """What a posted finding hides in its comment, so that a later run knows it again."""

    path: str | None  # None unless it is located
    line: int | None
    commit: str
    key: str
    wordings: list[str]


class _Author(Record):
    login: str = ""
    type: str = ""


class _Comment(Record):
    """A review or one of its comments, as GitHub lists it."""

    body: str | None = None
    user: _Author | None = None
    author_association: str = ""
    line: int | None = None  # where its line is now, unless that has changed


@dataclass(frozen=True)
class Draft:
    result: Result
    review: Reviewed
    pull_request: PullRequest
    new: list[Finding]
    repeated: int  # findings that the pull request has already
    is_first: bool

    def post(self) -> str:
        """Posts it, and says what it posted."""
        on_lines = [each for each in self.new if each.in_diff][:_MOST_COMMENTS]
        try:
            self._send(on_lines)
        except BadInput as error:
            if not (on_lines and "HTTP 422" in str(error)):
                raise
            # GitHub refuses the whole review if its own diff lacks one of the lines.
            self._send([])
            return f"GitHub refused a comment's line, so all the findings are in the body of the review at {self.url}"
        return f"Posted a review with {plural(len(on_lines), 'comment')} on the code to {self.url}"

    @property
    def url(self) -> str:
        return self.pull_request.url

    def _send(self, on_lines: list[Finding]) -> None:
        elsewhere = {"In comments on the code": len(on_lines), "Posted before": self.repeated}
        note = " ".join(f"{where}: {plural(count, 'finding')}." for where, count in elsewhere.items() if count)
        rest = [each for each in self.new if each not in on_lines]
        body = f"{comment.of_findings(self.result, rest, note, self._marker)}\n{_REVIEW_MARKER}"
        comments = list(map(self._comment, on_lines))
        review = {"commit_id": self.pull_request.head, "event": "COMMENT", "body": body, "comments": comments}
        with TemporaryDirectory(prefix="ask-") as folder:  # from a pipe, gh would send it with no length
            (file := Path(folder, "review.json")).write_bytes(json.dumps(review).encode())
            _api(self.pull_request, "reviews", "--method", "POST", "--input", str(file))

    def _comment(self, finding: Finding) -> dict[str, Any]:
        last = finding.end_line or finding.line
        start = {} if last == finding.line else {"start_line": finding.line, "start_side": "RIGHT"}
        body = f"{comment.on_its_line(finding, self.review)}\n{self._marker(finding)}"
        return {"path": finding.path, "line": last, "side": "RIGHT", **start, "body": body}

    def _marker(self, finding: Finding) -> str:
        mark = _mark(finding, self.pull_request).model_dump_json()
        return f"<!-- ask-finding {base64.b64encode(mark.encode()).decode()} -->"


def draft(result: Result) -> Draft:
    """Reads what the pull request has. Raises BadInput if GitHub cannot be asked."""
    assert result.synthesis and result.synthesis.review and result.synthesis.review.pull_request
    review, pull_request = result.synthesis.review, result.synthesis.review.pull_request
    posted = _posted(pull_request)
    marks = [mark for each in posted for mark in _marks_in(each, pull_request)]
    findings = [each for each in review.findings if each.standing != "refuted"]
    repeats = _repeats(findings, marks[-merging.MOST_COMPARED :], pull_request)
    new = [each for each in findings if each.id not in repeats]
    return Draft(result, review, pull_request, new, len(repeats), is_first=not posted)


def _api(pull_request: PullRequest, what: str, *arguments: str) -> bytes:
    address = urlsplit(pull_request.url)
    repository = address.path.rpartition("/pull/")[0]
    endpoint = f"repos{repository}/pulls/{pull_request.number}/{what}"
    return gh("api", endpoint, *arguments, host=address.netloc)


def _posted(pull_request: PullRequest) -> list[_Comment]:
    """Those with a marker. A stranger's do not count, or anybody could keep a finding off the page."""

    @cache
    def own_login() -> str | None:
        try:
            return _Author.model_validate_json(gh("api", "user", host=urlsplit(pull_request.url).netloc)).login
        except BadInput as error:
            if "HTTP 403" in str(error):  # an app's token has no user
                return None
            raise

    def is_trusted(each: _Comment) -> bool:
        user = each.user or _Author()
        return user.type == "Bot" or each.author_association in _TEAM or user.login == own_login()

    pages = (
        _api(pull_request, f"{what}?per_page=100", "--paginate", "--jq", ".[]") for what in ("reviews", "comments")
    )
    try:
        listed = [_Comment.model_validate_json(line) for page in pages for line in page.splitlines()]
        return [each for each in listed if "\n<!-- ask-" in (each.body or "") and is_trusted(each)]
    except ValueError as error:
        raise BadInput("`gh api` did not print the pull request's comments.") from error


def _marks_in(posted: _Comment, pull_request: PullRequest) -> list[_Mark]:
    found = []
    for text in _MARKER.findall(posted.body or ""):
        with suppress(ValueError):  # somebody has edited it
            found.append(_Mark.model_validate_json(base64.b64decode(text)))
    now = {"line": posted.line, "commit": pull_request.head} if posted.line else {}
    return [each.model_copy(update=now) for each in found]


def _mark(finding: Finding, pull_request: PullRequest) -> _Mark:
    wordings = dict.fromkeys([finding.text, *(finding_text.read(each.quote, None).prose for each in finding.words)])
    return _Mark(
        path=finding.path if finding.located else None,
        line=finding.line if finding.located else None,
        commit=pull_request.head,
        key=place_key(finding),
        wordings=[text[:_WORDING_CHARS] for text in wordings][:_WORDINGS],
    )


def _repeats(findings: list[Finding], posted: list[_Mark], pull_request: PullRequest) -> set[str]:
    """The ids of the findings that have a posted one's place or words.

    A posted finding accounts for only one that has either, so a second bug of its kind or on its line is still new.
    """
    marks = [*(_mark(each, pull_request) for each in findings), *posted]
    said: list[merging.Said] = []
    members = []
    for index, mark in enumerate(marks):
        members.append(range(len(said), len(said) + len(mark.wordings)))
        said += [merging.Said(index, words, Place(mark.path, located=bool(mark.path))) for words in mark.wordings]
    likeness = merging.Likeness(said)

    def score(new: int, old: int) -> float:
        one, other = marks[new], marks[old]
        lines = range(one.line, (findings[new].end_line or one.line) + 1) if one.line else ()
        is_there = one.key == other.key or (
            (one.path, one.commit) == (other.path, other.commit) and other.line in lines
        )
        return is_there + max((likeness(a, b) for a, b in product(members[new], members[old])), default=0)

    pairs = product(range(len(findings)), range(len(findings), len(marks)))
    repeats: set[str] = set()
    taken: set[int] = set()
    for points, new, old in sorted(((score(*pair), *pair) for pair in pairs), reverse=True):
        if findings[new].id not in repeats and points >= merging.PAIR + (old in taken):
            repeats.add(findings[new].id)
            taken.add(old)
    return repeats
