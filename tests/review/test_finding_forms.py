"""The ways in which models write a finding all give the same severity, place, words and code."""

import pytest

from ask.panel.findings import FindingsParser

OPTIONS = {"opt-1": "Merge", "opt-2": "Fix first", "opt-3": "Reject"}
TEXT = "The retry makes a new idempotency key, so a time-out charges twice."
SECOND = "- [low] No test covers the time-out."


def parsed(body, heading="FINDINGS"):
    text = f"POSITION\nCHOICE: opt-2\nIt can charge twice.\n\n{heading}\n{body}\n\nQUESTIONS\n- Who retries?\n"
    answer = FindingsParser.parse(text + "CHECK: amber1234 maple5678", "A", OPTIONS)
    assert answer.vote == "opt-2"
    assert answer.position == "It can charge twice."
    assert [each.text for each in answer.under("QUESTIONS")] == ["Who retries?"]
    assert all(each.text in each.whole and each.whole in text for each in answer.findings)
    return answer.findings


FORMS = [
    "- [high] src/pay.py:42 {text}\n  `key = uuid4()`",
    "- [high] src/pay.py:42 {text} `key = uuid4()`",
    "* **High** `src/pay.py:42` — {text}\n  ```python\n  key = uuid4()\n  ```",
    "1. **[HIGH]** `src/pay.py`, line 42: {text}\n\n   `key = uuid4()`",
    "1) High: src/pay.py L42-44 - {text}\n`key = uuid4()`",
    "- `src/pay.py:42` (high): {text}\n  - `key = uuid4()`",
    "- **[high] src/pay.py:42** {text}\n  Code: `key = uuid4()`",
    "- **[high] src/pay.py:42 — Double charge.** {text}\n  `key = uuid4()`",
    "- 🔴 **Major** [src/pay.py:42](src/pay.py#L42) {text}\n  `key = uuid4()`",
    "- [P1] src/pay.py#L42-L44: {text}\n  `key = uuid4()`",
    "- HIGH src/pay.py:42:7 {text}\n  `key = uuid4()`",
    "- high src/pay.py:42 {text}\n  `key = uuid4()`",
    "- (High severity) `src/pay.py` (lines 42–44): {text}\n  `key = uuid4()`",
    "- [high] Line 42 of src/pay.py: {text}\n  `key = uuid4()`",
    "- [high] {text} (src/pay.py:42)\n  `key = uuid4()`",
    "- src/pay.py:42 {text} (high)\n  `key = uuid4()`",
    "- [high] src/pay.py:42\n  {text}\n  `key = uuid4()`",
    "- **Severity:** High\n  **File:** `src/pay.py`\n  **Line:** 42\n  **Issue:** {text}\n  `key = uuid4()`",
    "[high] src/pay.py:42 {text}\n`key = uuid4()`",
    "### [high] src/pay.py:42\n{text}\n```\nkey = uuid4()\n```",
    "### 1. Double charge (High)\n`src/pay.py:42`\n\n{text}\n\n```py\nkey = uuid4()\n```",
    "### Finding 1: Double charge\n- **Severity**: High\n- **Location**: src/pay.py:42\n- **Problem**: {text}\n"
    "- **Code**: `key = uuid4()`",
    "**1. High — src/pay.py:42**\n\n{text}\n\n`key = uuid4()`\n\nEvidence: the key is made in the loop.",
    "### High\n- src/pay.py:42 {text}\n  `key = uuid4()`\n\n### Low",
    "### src/pay.py\n- [high] line 42: {text}\n  `key = uuid4()`\n\n### Tests",
    "- [high][security] src/pay.py: 42 {text}\n- `key = uuid4()`",
    "- [ ] [High, confidence 0.9] src/pay.py:42 {text}\n  `key = uuid4()`\n  Fix:\n  ```\n  key = saved\n  ```",
    "- \\[high\\] src/pay.py:42 {text}\n  `key = uuid4()`",
    "- [高] src/pay.py：42：{text}\n  `key = uuid4()`",
    "- **High**\n  - src/pay.py:42 {text}\n    `key = uuid4()`",
    "- `src/pay.py`\n  - [high] line 42: {text}\n    `key = uuid4()`\n\n### Tests",
    "1. [high] src/pay.py:42 {text}\n`key = uuid4()`\n- Then it is.\n- Move it.",
    "### 1. Double charge\n**High** src/pay.py:42\n\n{text}\n`key = uuid4()`",
    "| High | src/pay.py | 42 | {text} | `key = uuid4()` |\n",
    "I found two problems.\n\n- [high] src/pay.py:42 {text}\n  `key = uuid4()`",
    "| # | Severity | Place | Finding | Code |\n|-|-|-|-|-|\n"
    "| 1 | High | `src/pay.py:42` | {text} | `key = uuid4()` |\n",
]


@pytest.mark.parametrize("form", FORMS)
def test_every_usual_form_is_read_alike(form):
    first, second = parsed(f"{form.format(text=TEXT)}\n{SECOND}")
    assert (first.severity, first.path, first.line, first.text) == ("high", "src/pay.py", 42, TEXT)
    assert [line.strip() for line in first.code] == ["key = uuid4()"]
    assert (second.severity, second.path, second.text) == ("low", None, "No test covers the time-out.")
    assert (first.statement, second.statement) == ("A2", "A3")


@pytest.mark.parametrize(
    "heading", ["## Findings", "**FINDINGS:**", "2. FINDINGS", "### Key findings (2)", "Findings:"]
)
def test_the_heading_may_be_dressed(heading):
    assert len(parsed(SECOND, heading)) == 1


@pytest.mark.parametrize(
    "body",
    [
        "None.",
        "- None",
        "**None.** The change is small.",
        "_No findings._",
        "I found no real problems here.",
        "N/A",
        "(none)",
        "无。",
        "Nothing significant.",
        "None that I can confirm from the diff.",
        "I don't see any problems.",
        "The change introduces no bugs.",
        "No issues found, but I could not run the tests.",
        "None. I checked src/pay.py:10, and it is right.",
        "None.\n\nI checked:\n- the loop in src/pay.py:10\n- the callers",
        "- High: none found\n- Low: none",
        "The other findings stand.",
        "",
    ],
)
def test_finding_nothing_is_no_finding(body):
    assert parsed(body) == []


@pytest.mark.parametrize(
    "text",
    [
        "None of the callers handles the new error.",
        "No problems in the code, but the migration drops a column.",
        "No handling of network issues.",
        "High load makes the queue drop jobs.",
        "Low-level errors are swallowed.",
        "Critical section is entered twice.",
        "`config.load` ignores localhost:8080 at 10:30.",
        "config.py doesn't validate its input.",
        "**Never** call this twice.",
        "Line 3 of the output is wrong.",
        "*args is dropped.",
        "404 is returned for a known user.",
    ],
)
def test_a_sentence_keeps_all_its_words(text):
    (found,) = parsed(f"- {text}")
    assert (found.text, found.severity, found.path, found.line) == (text, None, None, None)


@pytest.mark.parametrize(
    ("place", "path"),
    [
        ("`docs/my notes.md:3`", "docs/my notes.md"),
        ("app/[id]/(shop)/page.tsx:3", "app/[id]/(shop)/page.tsx"),
        ("Dockerfile:3", "Dockerfile"),
        ("bin/deploy:3", "bin/deploy"),
        ("src/café.py:3", "src/café.py"),
        (".github/workflows/ci.yml:3", ".github/workflows/ci.yml"),
        ("src\\pay.py:3", "src\\pay.py"),
    ],
)
def test_unusual_paths(place, path):
    (found,) = parsed(f"- [low] {place} {TEXT}")
    assert (found.path, found.line, found.text) == (path, 3, TEXT)


@pytest.mark.parametrize(
    "form",
    [
        "{path}:{line} [{level}] {text}\n",
        "Finding {line}: [{level}] {path}:{line} {text}",
        "**Finding {line}** ({level}) {path}:{line}\n{text}\n",
        "Severity: {level}\nFile: {path}\nLine: {line}\nIssue: {text}\n",
        "- Severity: {level}\n- File: {path}:{line}\n- Issue: {text}\n",
        "{indent}- [{level}] {path}:{line} {text}",
        "- [{level}] {path}:{line} {text}\n\n**Next steps:** Fix it.\n",
    ],
)
def test_findings_in_a_row_are_neither_merged_nor_split(form):
    rows = [("high", "a.py", 1, TEXT), ("low", "b.py", 2, "The log line lacks the id of the order.")]
    items = [form.format(level=a, path=b, line=c, text=d, indent="  " * (c - 1)) for a, b, c, d in rows]
    assert [(each.severity, each.path, each.line, each.text) for each in parsed("\n".join(items))] == rows


@pytest.mark.parametrize("around", ["## Bugs\n{}", "Here are my findings:\n{}", "{}", "FINDINGS\n```\n{}\n```"])
def test_findings_under_another_heading_or_in_a_fence_are_kept(around):
    body = around.format(f"- [high] a.py:1 {TEXT}\n{SECOND}")
    answer = FindingsParser.parse(f"POSITION\nCHOICE: opt-2\nNo.\n\n{body}\n\nQUESTIONS\nNone.", "A", OPTIONS)
    assert (answer.vote, [each.severity for each in answer.findings]) == ("opt-2", ["high", "low"])


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("", "None, when it is the amount, crashes the charge."),
        ("", "Nothing (not even a log) records the failure."),
        ("a.py:42 ", "`info` is unset."),
        ("a.py:42 ", "L2 Cache is never cleared."),
        ("a.py:42 - ", "404 errors are retried."),
        ("a.py:42, ", "500 errors are retried."),
        ("a.py:42", "重试会生成新的键 💸"),
    ],
)
def test_words_that_look_like_marks_or_like_finding_nothing_are_kept(place, text):
    (found,) = parsed(f"- [high] {place}{text}\n  `name = `${{id}}`;`")
    assert (found.severity, found.line, found.end_line) == ("high", 42 if place else None, None)
    assert (found.text, found.code) == (text, ["name = `${id}`;"])


def test_a_finding_about_a_function_called_withdraw_withdraws_nothing():
    (found,) = parsed("Finding 1: Withdraw skips the balance check.")
    assert (found.stance, found.text) == (None, "Withdraw skips the balance check.")


def test_nested_items_and_lists_in_code_belong_to_their_finding():
    body = f"- [high] a.py:1 {TEXT}\n  - It happens on a time-out.\n  ```\n- [low] b.py:2 Not one.\nQUESTIONS\n  ```"
    assert len(parsed(body)) == 1


def test_a_place_inside_the_sentence_is_found():
    (found,) = parsed("- The retry in `src/pay.py:42` makes a new key.")
    assert (found.path, found.line, found.text) == ("src/pay.py", 42, "The retry in `src/pay.py:42` makes a new key.")


@pytest.mark.parametrize(
    "form",
    [
        "[withdraw] finding-3",
        "**Withdrawn** `finding-3`:",
        "finding-3: withdraw —",
        "[reject] finding-3",
        "finding-3 (lone): withdrawn.",
    ],
)
def test_a_stance_on_an_earlier_finding(form):
    (found,) = parsed(f"- {form} The caller holds the lock.")
    assert (found.stance, found.text) == (("withdraw", "finding-3"), "The caller holds the lock.")


def test_five_sections_still_vote_and_only_marked_risks_are_findings():
    text = f"POSITION\nCHOICE: opt-3\nNo.\nEVIDENCE\n- a.py:1 is fine.\nRISKS\n- I may be wrong.\n- a.py:4 {TEXT}\n"
    answer = FindingsParser.parse(text, "A", OPTIONS)
    assert answer.vote == "opt-3"
    assert [(each.statement, each.line) for each in answer.findings] == [("A4", 4)]


def test_a_rated_risk_beside_the_findings_is_one_too():
    found = parsed(f"{SECOND}\n\nRISKS\n- I may be wrong.\n- [high] a.py:4 {TEXT}")
    assert [(each.statement, each.severity) for each in found] == [("A2", "low"), ("A4", "high")]


def test_an_endless_list_keeps_all_its_text_in_a_bounded_number_of_findings():
    found = parsed("".join(f"- Problem {number}.\n" for number in range(3000)))
    assert len(found) == 400
    assert found[-1].whole.endswith("Problem 2999.")
