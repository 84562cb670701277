"""A review as a comment, as SARIF, as annotations and as a code quality report."""

import json
import os
import re
import sys

import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ask import inert
from ask.views import document as d
from ask.views.markdown import to_markdown
from tests.review import tools
from tests.review.changes import BUG, CHANGED, FALSE, findings, review, says, seat, start
from tests.support.builders import git
from tests.support.server import error

NOWHERE = "- [high] src/nowhere.py:3 The cache is never emptied."
COMMAND = re.compile(r"^\s*::|##\[|##vso\[", re.MULTILINE)
ACTS = re.compile(r"@\w|#\d|GH-\d|://|www\.")


@pytest.fixture
def changed(ask, five):
    start(ask)


def show(ask, form, *more):
    return ask("show", max(ask.runs.glob("2*"), key=os.path.getctime), "--format", form, *more).out


def sarif(text):
    jsonschema.validate(log := json.loads(text), tools.sarif_schema())
    return log["runs"][0]


def places(run):
    found = (each["locations"][0]["physicalLocation"] for each in run["results"])
    return [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in found]


def acting(markdown):
    """What a forge would render as more than text, but for a comment's own folds."""
    blocks = MarkdownIt().enable("table").parse(re.sub(r"(?m)^(<details.*</summary>|</details>)$", "", markdown))
    tokens = [token for block in blocks for token in (block, *(block.children or []))]
    live = [each.type for each in tokens if each.type in ("html_block", "html_inline", "image", "link_open")]
    return live + [each.content for each in tokens if each.type == "text" and ACTS.search(each.content)]


def test_a_comment_gives_the_conditions_beside_the_verdict(ask, server, changed):
    seat(server, bravo=says(vote="opt-1\nCONDITION: @ops tests the retry first."))
    comment = ask("review", "--yes", "--synthesizer", "none", "--format", "md").out
    verdict, conditions, *_ = comment.split("\n\n")
    assert "(with conditions)" in verdict
    assert re.search("bravo.*tests the retry first", conditions)
    assert acting(comment) == []


def test_each_format_has_the_findings_at_their_places_and_levels(ask, server, changed):
    seat(server, alpha=says(FALSE), bravo=says(BUG[0]), charlie=says(BUG[1]), delta=says(NOWHERE))
    done = ask("review", "--yes", "--synthesizer", "none", "--format", "sarif", "--fail-on", "high")
    assert done.code == 1
    assert done.out == show(ask, "sarif")
    run = sarif(done.out)
    assert places(run) == [("src/pay.py", 10), ("src/pay.py", 19), ("src/pay.py", 1)]
    assert [each["level"] for each in run["results"]] == ["error", "note", "note"]
    assert "not located (given as src/nowhere.py:3)" in run["results"][2]["message"]["text"]
    assert run["invocations"][0]["executionSuccessful"]

    assert [line.split("::")[1] for line in show(ask, "github").splitlines()] == [
        "error file=src/pay.py,line=10,endLine=10,title=ask finding-1",
        "notice file=src/pay.py,line=19,endLine=19,title=ask finding-2",
        "notice title=ask finding-3",
    ]
    issues = json.loads(show(ask, "gitlab"))
    assert [(each["severity"], each["location"]["lines"]["begin"]) for each in issues] == [
        ("major", 10),
        ("info", 19),
        ("info", 1),
    ]
    above, _, folded = show(ask, "md").partition("<details>")
    assert above.startswith("**Fix first**")
    assert "**high** `src/pay.py:10` · 2 of 5 voices" in above
    assert "negative amount" in folded
    assert "Each finding in full" in show(ask, "md", "--full")
    assert json.loads(show(ask, "md", "--json"))["synthesis"]["review"]

    ask("check", "latest", "--claim", "finding-2", "--expect-fail", "--", sys.executable, "-c", "pass")
    assert [form for form in ("md", "sarif", "github", "gitlab") if "negative amount" in show(ask, form)] == ["md"]


def test_a_fingerprint_outlasts_new_words_and_moved_lines_and_is_never_shared(ask, server, changed):
    def fingerprints():
        review(ask)
        return [each["fingerprint"] for each in json.loads(show(ask, "gitlab"))]

    seat(server, alpha=says(BUG[0]))
    (first,) = fingerprints()
    ask.write("src/pay.py", f"# Payments\n{CHANGED}")
    seat(server, bravo=says(BUG[2], "- [low] src/pay.py:11 Randomness is slow on old kernels."))
    same, other = fingerprints()
    assert same == first
    assert other != first


@pytest.mark.parametrize("status", ["NEEDS_ATTENTION", "BLOCKED"])
def test_a_review_that_did_not_run_properly_looks_clean_in_no_format(ask, server, changed, status):
    seat(server, **dict.fromkeys(("alpha", "bravo", "charlie"), error(400)))
    done = ask("review", "--yes", "--format", "sarif", *["--max-calls", "1"] * (status == "BLOCKED"))
    assert done.code == 4
    run = sarif(done.out)
    assert not run["invocations"][0]["executionSuccessful"]
    assert status in run["results"][0]["message"]["text"]
    assert show(ask, "github").startswith("::error ")
    assert [each["severity"] for each in json.loads(show(ask, "gitlab"))] == ["critical"]
    assert show(ask, "md").startswith("**Warning:** The review did not run properly")


def test_a_missing_seat_and_an_unreviewed_file_are_in_every_format(ask, server, changed):
    seat(server, echo=error(400))
    ask.write("src/new.py", "print(1)\n")
    review(ask)
    for form in ("md", "sarif", "github", "gitlab"):
        shown = show(ask, form)
        assert "Missing: echo" in shown
        assert "src/new.py" in shown


def test_a_run_that_is_no_review_keeps_its_whole_markdown_and_has_no_other_format(ask, five):
    ask.roundtable()
    assert "Who is on call" in show(ask, "md")
    for more, why in {(): "Only a review", ("--json",): "Give one", ("--calls",): "Leave out"}.items():
        done = ask("show", "latest", "--format", "sarif", *more)
        assert done.code == 2
        assert why in done.err


def test_a_comment_stays_within_githubs_limit_and_counts_what_it_leaves_out(ask, server, changed):
    many = [f"- [high] src/f{n}.py:1 {f'word{n:03} <*> ' * 30}" for n in range(70)]
    lone = [f"- [low] {''.join(chr(0x4E00 + 300 * n + k) for k in range(300))}" for n in range(30)]
    seat(server, alpha=says(*many), bravo=says(*many), charlie=says(*lone))
    total = len(findings(review(ask)))
    shown = show(ask, "md")
    left_out = [int(count) for count in re.findall(r"and (\d+) more", shown)]
    assert len(shown.encode()) < 65_536
    assert left_out
    assert shown.count(" · finding-") + sum(left_out) == total


def test_a_models_words_and_a_files_name_act_nowhere(ask, server, changed):
    name = "::error::a, b ##[group] @octocat 100%.py"
    ask.write(name, "print(1)\n")
    ask.write("::warning::untracked.py", "print(2)\n")
    git(ask, "add", "--", f"./{name}")
    words = (
        "Ask @octocat and @shop/team about #12, GH-13 and https://example.test/x ![x](//example.test/x.png) "
        f"<img src=x> </details> ##[error]no ##vso[task.complete] %0A {'::stop-commands::x ' * 12}"
    )
    said = says(
        f"- [high] `{name}`:1 {words}\n  `print(1)`", "- [low] Another matter, @octocat.\n  ```\n  ::error::code\n  ```"
    )
    seat(server, alpha=said, bravo=said, echo=error(400, "##[error]down\n::error::down"))
    done = ask("review", "--yes", "--synthesizer", "none")
    outputs = {form: show(ask, form) for form in ("md", "html", "sarif", "gitlab")}
    outputs |= {more: show(ask, "text", more) for more in ("--full", "--json", "--failed", "--node=alpha")}
    outputs |= {"report": done.out, "preview": done.err, "whole": show(ask, "md", "--full")}
    assert {form: COMMAND.findall(text) for form, text in outputs.items() if COMMAND.search(text)} == {}
    assert "stop-commands" in done.out
    assert "##[error]no" in json.loads(outputs["--json"])["synthesis"]["review"]["findings"][0]["text"]
    assert acting(outputs["md"]) == []
    assert acting(outputs["whole"]) == []
    assert [acting(each["message"]["text"]) for each in sarif(outputs["sarif"])["results"]] == [[], []]
    assert json.loads(outputs["gitlab"])[2]["location"]["path"] == name

    annotations = show(ask, "github")
    assert [line.split()[0] for line in annotations.splitlines()] == ["::warning", "::warning", "::error", "::notice"]
    assert "file=%3A%3Aerror%3A%3Aa%2C b " in annotations
    assert "%250A" in annotations
    assert "##[" not in annotations


PIECES = ["`", "``", "```", "\n", " ", "\\", "\x01", "@a", "#1", "<b>", "[a]", "(b)", "!", "*", "**", "|", "&#64;", "x"]


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
@example("`\x01` x\n```\n<b>`@a\n```")
def test_no_mix_of_markup_acts_in_a_comment(text):
    document = [d.Items([d.Item(["It says ", *d.words(text)])]), d.Quotation(["By"], text)]
    assert acting(inert.in_comment(to_markdown(document))) == []


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.text(":#[ \n\r\u200bx", max_size=4)))
@example(["#", "#vs", "o["])
def test_a_command_is_defused_however_it_is_split_between_writes(pieces):
    written = "".join(map(inert.Log(), pieces))
    assert written == inert.in_log("".join(pieces))
    assert not COMMAND.search(written.replace("\u200b", "").replace("\r", "\n"))
    assert written.replace("\\", "") == "".join(pieces)
