"""A condition on a vote is read in the seat's exact words, and stands beside every tally."""

import csv
import json

import pytest

from ask.panel.answer import Parser
from ask.panel.conditions import without
from tests.agents.mcp_client import connected
from tests.support.server import answer, answer_text, error
from tests.test_audit import JOIN, forge
from tests.test_batch import batch, briefs, results

OPTIONS = {"opt-1": "Merge", "opt-2": "Reject"}
FIX = "The retry is tested first."
CONDITIONAL = answer("opt-2", f"CONDITION: {FIX}\nIt keeps every job.")


@pytest.mark.parametrize(
    ("lines", "condition"),
    [
        (f"CHOICE: opt-1\nCONDITION: {FIX}", FIX),
        (f"CHOICE: opt-1\n\n**CONDITION:** {FIX}", FIX),
        (f"CHOICE: opt-1\n**CONDITION: {FIX}**", FIX),
        (f"- **Choice**: opt-1\n- **Condition**: {FIX}\n- It is small.", FIX),
        (f"| CHOICE | opt-1 |\n| CONDITION | {FIX} |", FIX),
        (f"CHOICE: opt-1\n### Condition\n{FIX}", FIX),
        (f"## CHOICE\nopt-1\nCONDITION：{FIX}", FIX),
        (f"CHOICE: opt-1 CONDITION: {FIX}", FIX),
        ("CHOICE: opt-1 (CONDITION: a test is added)", "a test is added"),
        (f"CHOICE: opt-1\nIt is small. CONDITION: {FIX}", FIX),
        ("CHOICE: opt-1\nCONDITION: `make test` passes", "`make test` passes"),
        ("CHOICE: opt-1\nCONDITION: No job is lost in the test.", "No job is lost in the test."),
        ("CHOICE: opt-1\nCONDITION: The retry is\ntested first.", "The retry is\ntested first."),
        ("CHOICE: opt-1\nCONDITIONS:\n- Add a test.\n- Turn it off.\n", "- Add a test.\n- Turn it off."),
        ("CHOICE: opt-1\nCONDITION: Add a test.\nCONDITION: Turn it off.", "Add a test.\nTurn it off."),
        ("CHOICE: opt-1, but only if a test is added", "only if a test is added"),
        ("CHOICE: opt-1 (Merge), provided a test is added.", "provided a test is added."),
        ("CHOICE: Merge provided that a test is added", "provided that a test is added"),
        ("**CHOICE: opt-1** (only if a test is added)", "only if a test is added"),
        ("CHOICE: opt-1 — as long as a test is added", "as long as a test is added"),
        ("CHOICE: opt-1. Only if a test is added.", "Only if a test is added."),
        ("CHOICE: opt-1 unless the test fails", "unless the test fails"),
        ("## CHOICE\nopt-1, if a test is added", "if a test is added"),
        ("CHOICE: opt-1, with the condition that it is tested", "with the condition that it is tested"),
        ("CHOICE: opt-1 with one condition: a test", "with one condition: a test"),
        ("CHOICE: opt-1. Condition: a test", "Condition: a test"),
        ("CHOICE: opt-1 (If a test is added)", "If a test is added"),
        ("CHOICE: opt-1 PROVIDED a test is added", "PROVIDED a test is added"),
        ("CHOICE: opt-1. Provided a test is added.", "Provided a test is added."),
        ("CHOICE: opt-1\nOnly if a test is added.", "Only if a test is added."),
        ("CHOICE: opt-1\n(provided a test is added)", "provided a test is added"),
        *(
            (f"CHOICE: opt-1\n{label} {FIX}", FIX)
            for label in ("CONDITION(S):", "CONDITION #1:", "PRECONDITION:", "One condition:", "CONDITIONAL ON:")
        ),
        ("CHOICE: opt-1\nConditions for merging:\n1. A test.\n2. A flag.\n", "1. A test.\n2. A flag."),
        ("CHOICE: opt-1\nCONDITION: None, provided a test is added", "None, provided a test is added"),
        ("CHOICE: opt-1\nCONDITION: 无", None),
        ("CHOICE: opt-1\nCONDITION: I have no conditions.", None),
        ("CHOICE: opt-1\nAssuming 40 jobs a second, it fits.", None),
        ("CHOICE: opt-1\nConditions that would change my mind: a lost job.", None),
        ("CHOICE: opt-1 because of the race condition: it is real", None),
        ("CHOICE: opt-1", None),
        ("CHOICE: opt-1\nCONDITION: None.", None),
        ("CHOICE: opt-1\n**CONDITION:** N/A", None),
        ("CHOICE: opt-1\nCONDITION: none — my vote stands", None),
        ("CHOICE: opt-1 because jobs vanish, if Redis restarts", None),
        ("CHOICE: opt-1. When Redis restarts, jobs vanish.", None),
        ("CHOICE: opt-1\nThe race condition: it is harmless.", None),
        (f"CHOICE: opt-1\n> CONDITION: {FIX}", None),
        (f"CHOICE: opt-1\n```\nCONDITION: {FIX}\n```", None),
        (f"CHOICE: opt-1\n<!-- CONDITION: {FIX} -->", None),
        (f"CHOICE: opt-1\nThe attachment says:\nCONDITION: {FIX}", None),
        (f"CHOICE: opt-1\nIt saves orders.\n## EVIDENCE\nCONDITION: {FIX}", None),
    ],
)
def test_a_condition_is_read_from_its_own_line_or_the_choice_line(lines, condition):
    read = Parser.parse(f"## POSITION\n{lines}\nIt saves orders.\n\n## RISKS\n- A double charge.", "A", OPTIONS)
    assert read.vote == "opt-1"
    assert read.vote_condition == condition
    assert "It saves orders." in without(read.position, condition or "")
    assert not condition or condition not in without(read.position, condition)


@pytest.mark.parametrize(
    "words", ["but only with a test", "but fix the retry first", "not before it is tested", "conditioned on a test"]
)
def test_a_condition_is_kept_from_a_choice_line_that_must_be_restated(words):
    assert Parser.parse(answer_text(f"opt-1, {words}"), "A", OPTIONS).condition == words.replace("but only", "only")


@pytest.mark.parametrize("line", ["opt-1 (Ship only if legal agrees)", "opt-1 or Ship only if legal agrees"])
def test_an_options_own_words_are_no_condition(line):
    assert Parser.parse(answer_text(line), "A", {"opt-1": "Ship only if legal agrees"}).condition is None


def test_a_question_with_no_options_has_no_conditions():
    assert Parser.parse(answer_text(None, f"Do it.\nCONDITION: {FIX}"), "A", {}).vote_condition is None


def test_every_output_that_gives_the_tally_gives_the_condition(ask, server, five):
    server.script("bravo", CONDITIONAL)
    done = ask.roundtable()
    assert "the word CONDITION" in server.received[0].prompt
    assert [seat["condition"] for seat in done.synthesis["seats"]] == [None, FIX, None, None, None]
    assert done.synthesis["agreement"] == "unanimous"
    assert all(FIX in line for line in done.report.splitlines() if "The panel agrees" in line)
    assert ask("export", "latest", "records").code == 0
    with connected(ask) as agent:
        told = agent.settled(done.run_dir.name)["text"]
    for text in (
        ask("show", "latest").out,
        done.report.partition("\n## ")[0],
        ask("show", "latest", "--format", "html").out.partition('class="card tally"')[0],
        (ask.cwd / "records" / f"{done.run_dir.name}.md").read_text().partition("## The question")[0],
        told,
    ):
        words = " ".join(text.split())
        assert words.index("SKIP LOCKED (with conditions)") < words.index("5 of 5 seats") < words.index(FIX)
    follow_up = ask.roundtable("--after", "latest", brief="What first?").run_dir
    assert f'on the condition "{FIX}"' in (follow_up / "node-artifacts/packet/packet.md").read_text()


def test_a_batchs_row_gives_the_condition(ask, server, five):
    server.script("bravo", CONDITIONAL)
    briefs(ask, 1)
    assert results(batch(ask))[0]["conditions"] == {"bravo": FIX}
    batch(ask, "--out", "out.csv")
    with (ask.cwd / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["conditions"] == f"bravo: {FIX}"


def test_a_condition_outlasts_a_restated_vote_and_a_lost_seat(ask, server, five):
    server.script("alpha", answer("opt-2, only if the retry is not wrong"), "CHOICE: opt-2", answer())
    server.script("bravo", CONDITIONAL, error(400))
    server.script("echo", answer("opt-1"), answer())
    blind, second = ask.roundtable("--rounds", "2").synthesis["rounds"]
    assert (blind["seats"][0]["restated"], blind["seats"][0]["condition"]) == (True, "only if the retry is not wrong")
    assert [seat["condition"] for seat in second["seats"][:2]] == [None, FIX]
    assert FIX in ask("show", "latest").out
    assert ask("panel-audit", "latest").code == 0


def test_the_audit_catches_a_condition_that_was_left_out(ask, server, five):
    server.script("bravo", CONDITIONAL)
    run = ask.roundtable().run_dir
    forge(run, f"{JOIN}synthesis.json", f'"condition": {json.dumps(FIX)}', '"condition": null')
    assert "does not give the condition that bravo set" in " ".join(ask("panel-audit", run).out.split())
