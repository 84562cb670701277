"""`batch --expected`, through the real program."""

import json
import runpy
from pathlib import Path

import pytest

from tests.conftest import FIVE
from tests.support import votes
from tests.support.server import Say, answer, error, reading
from tests.support.user import ROOT

THREE = FIVE[:3]


def table(*rows, seats=THREE):
    """Each row is the expected letter and then each seat's, with `-` for none."""
    return [{name: mark.strip("-") for name, mark in zip(("expected", *seats), row, strict=True)} for row in rows]


def results(ask):
    return [json.loads(line) for line in (ask.cwd / "out.jsonl").read_text().splitlines()]


def test_a_batch_is_scored_and_scored_again_without_a_call(ask, server):
    rows = table("AAAA", "AABB", "BABC", "BBB-", "-AAA", "ABBB")
    votes.seat(ask, server, rows, THREE)
    lines = (ask.cwd / "cases.csv").read_text().splitlines(keepends=True)
    ask.write("cases.csv", "".join([*lines, lines[1], "Is it bad?,Be right.,Yes; No,Perhaps\n"]))
    done = ask(*votes.COMMAND, "--json", "--out", "out.jsonl")
    assert done.json["score"] == {
        "rows": 5,
        "panel": {"right": 1, "wrong": 2, "undecided": 2},
        "seats": {
            "alpha": {"right": 3, "wrong": 2, "undecided": 0},
            "bravo": {"right": 3, "wrong": 2, "undecided": 0},
            "charlie": {"right": 1, "wrong": 3, "undecided": 1},
        },
        "by_margin": {"3": {"rows": 2, "right": 1}, "2": {"rows": 1, "right": 0}},
    }
    assert [(row["expected"], row["correct"]) for row in results(ask)] == [
        ("opt-1", True),
        ("opt-1", False),
        ("opt-2", False),
        ("opt-2", False),
        (None, None),
        ("opt-1", False),
        ("opt-1", True),
        (None, None),
    ]
    assert "'Perhaps' is none of its options" in results(ask)[-1]["detail"]
    said = " ".join(done.err.split())
    assert "Not sent right_answer" in said
    assert "Left out: 1 with no expected answer, 1 unusable and 1 the same as an earlier row." in said
    assert "Check the expected answer on line 7," in said
    assert len(server.received) == 6 * 3
    assert not any(votes.COLUMN in got.prompt for got in server.received)
    assert not any(votes.COLUMN in path.read_text() for path in ask.runs.glob("batches/*/*/request.json"))

    votes.write(ask, table("AAAA", "BABB", "BABC", "BBB-", "AAAA", "BBBB"), THREE)
    again = " ".join(ask(*votes.COMMAND).out.split())
    assert "whole panel 66.7% 30.0–90.3 4 0 2 $30.00" in again
    assert "bravo 100.0% 61.0–100.0 6 0 0 $10.00" in again
    assert again.endswith("There are too few rows to tell: it takes at least 30, and often several hundred.")
    assert len(server.received) == 6 * 3


def test_answers_can_be_added_later_and_a_misspelt_column_sends_nothing(ask, server):
    ask.roster(server.seats(*THREE))
    brief = {"objective": "Is it sound?", "immutable_goal": "Safe.", "options": ["Yes", "No"]}
    ask.write("cases.jsonl", json.dumps(brief))
    assert ask("batch", "cases.jsonl", "--yes", "--json").json["score"] is None
    server.received.clear()
    ask.write("cases.jsonl", json.dumps(brief | {"answer": "no"}))
    refused = ask("batch", "cases.jsonl", "--yes", "--expected", "anwser")
    assert refused.code == 2
    assert "Did you mean 'answer'?" in refused.err
    assert ask("batch", "cases.jsonl", "--expected", "answer", "--json").json["score"]["panel"]["right"] == 1
    assert not server.received


def test_rows_that_were_never_asked_are_not_counted_as_mistakes(ask, server):
    votes.seat(ask, server, table("AAAA", "AAAA"), THREE)
    none = ask(*votes.COMMAND, "--json", "--max-calls", 0)
    assert none.json["score"]["rows"] == 0
    assert "nothing to tell yet" in Path(none.json["score_page"]).read_text()
    some = ask(*votes.COMMAND, "--json", "--max-calls", 4)
    assert some.json["score"]["panel"] == {"right": 1, "wrong": 0, "undecided": 0}
    assert "1 unfinished" in some.err


def test_a_seat_is_scored_and_charged_for_its_own_blind_answer_only(ask, server):
    def paid(reply):
        return lambda got: Say(reply(got), usage=votes.USAGE)

    votes.write(ask, table("AAAA"), THREE)
    seats = server.seats(*FIVE, price=votes.PRICE) | server.seats(
        "delta", price=votes.PRICE, fallback="echo", retries=0
    )
    ask.roster(seats, panel=list(FIVE[:4]))
    for name in FIVE:
        server.script(name, paid(answer("opt-1")))
        server.readers(name, paid(reading()))
    server.script("charlie", paid(answer("opt-2")), paid(answer("opt-1")))
    server.script("delta", error(401))
    done = ask("batch", "cases.csv", "--expected", votes.COLUMN, "--rounds", 2, "--yes", "--json")
    assert done.json["score"]["seats"]["charlie"]["wrong"] == 1
    assert done.json["score"]["seats"]["delta"]["undecided"] == 1
    assert done.json["score"]["by_margin"] == {"4": {"rows": 1, "right": 1}}
    said = " ".join(done.err.split())
    assert "alpha 100.0% 20.7–100.0 1 0 0 $10.00" in said
    assert "whole panel 100.0% 20.7–100.0 1 0 0 $100.00" in said
    assert "includes its reader and its later rounds" in said
    assert "In 1 row a fallback answered" in said


def test_a_retry_is_scored_and_a_row_of_unknown_cost_is_not_taken_for_free(ask, server):
    rows = table("AAAA", "AAAA")
    votes.seat(ask, server, rows, THREE)
    server.script("alpha", lambda got: Say(answer("opt-1")(got), usage={}), votes.voting(rows))
    server.script("bravo", votes.voting(rows), error(400))
    assert ask(*votes.COMMAND, "--json").json["score"]["panel"]["undecided"] == 1
    server.script("bravo", votes.voting(rows))
    said = " ".join(ask(*votes.COMMAND, "--retry").out.split())
    assert "whole panel 100.0% 34.2–100.0 2 0 0 $30.00" in said
    for seat in THREE:
        assert f"{seat} 100.0% 34.2–100.0 2 0 0 $10.00" in said
    assert "The cost of 1 row is unknown" in said


def test_the_seat_that_is_advised_can_run_the_batch_alone(ask, server):
    votes.seat(ask, server, table("AABB", "ABAA"), THREE)
    done = ask(*votes.COMMAND, "--handler", "alpha", "--json", "--out", "out.jsonl")
    assert [(row["choice_text"], row["correct"]) for row in results(ask)] == [("Answer A", True), ("Answer B", False)]
    assert done.json["conclusion"] == "alpha is right in 50.0% of rows, with no panel to compare."


def test_the_replay_agrees_with_a_plain_count_and_fails_if_it_does_not(tmp_path, capsys):
    (file := tmp_path / "votes.csv").write_text("id,expected,m1,m2,m3,m4\n1,A,A,A,,B\n2,C,A,A,B,B\n")
    replay = runpy.run_path(str(ROOT / "evals" / "replay-votes.py"))["main"]
    replay(file)
    assert "2 rows scored" in capsys.readouterr().out
    replay.__globals__["QUORUM"] = 4
    with pytest.raises(AssertionError):
        replay(file)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", "Question,options,answer\nIs it safe?,Yes; No,No\n"),
        ("q.jsonl", '{"question": "Is it safe?", "options": ["Yes", "No"], "answer": "No"}'),
    ],
)
def test_a_quiz_needs_only_its_questions_options_and_answers(ask, server, five, name, text):
    done = ask("batch", ask.write(name, text), "--expected", "answer", "--yes", "--json", "--out", "out.csv")
    assert done.json["score"]["panel"]["right"] == 1
    assert "## Objective\nIs it safe?" in server.received[0].prompt
