"""The figures and the conclusion that a batch's votes lead to, and the column that has the right answers."""

import json
import random
from collections import Counter
from itertools import pairwise

import pytest

from ask.panel import intervals
from ask.panel.scoring import Ballot, Cost, Scores
from ask.panel.tally import tally
from ask.records.errors import BadInput
from ask.records.request import Brief
from ask.records.synthesis import majority_of
from ask.request import rows
from ask.request.expected import option_named
from ask.views import score
from ask.views.html import plot
from tests.conftest import FIVE

CENT = Cost(0.01, 1)


def ballots(patterns, held_out, seats=FIVE):
    """A pattern has a letter for each seat. A is right, `-` did not count and `?` counted with no vote."""
    found = Counter()
    for pattern, count in patterns.items():
        marks = zip(seats, pattern, strict=False)
        votes = {seat: {"?": None, "o": "other"}.get(mark, mark) for seat, mark in marks if mark != "-"}
        agreement, camps = tally(votes)
        choice = majority_of(agreement, camps) if len(votes) >= 3 else None
        found[Ballot("A", tuple(votes.items()), choice, len(camps.get(choice, [])), held_out)] += count
    return found


def scored(patterns, held_out=None, each=CENT, seats=FIVE):
    """Both halves have these patterns, unless the second is given its own."""
    seats = seats[: len(next(iter(patterns)))]
    both = ballots(patterns, False, seats) + ballots(patterns if held_out is None else held_out, True, seats)
    return Scores(both, dict.fromkeys(seats, each), Cost(each.usd and each.usd * len(seats), len(seats)), 3)


def in_turn(pattern, count):
    """The pattern with each seat in each place."""
    return {pattern[turn:] + pattern[:turn]: count for turn in range(len(pattern))}


def test_an_accuracys_interval_is_wilsons():
    assert intervals.share(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert intervals.share(0, 20)[1:] == pytest.approx((0, 0.1611), abs=1e-4)
    assert intervals.share(20, 20)[1:] == pytest.approx((0.8389, 1), abs=1e-4)


def test_the_luckiest_of_five_equal_rivals_is_seldom_called_better():
    dice = random.Random(1)

    def called_better(rivals):
        leads = (Counter(dice.choices((1, 0, -1), (1, 6, 1), k=200)) for _ in range(5))
        return any(intervals.gap(each[1], each[-1], 200, rivals).low > 0 for each in leads)

    assert sum(called_better(5) for _ in range(500)) < 0.04 * 500
    assert sum(called_better(1) for _ in range(500)) > 0.07 * 500


@pytest.mark.parametrize(
    ("patterns", "sentence"),
    [
        (
            {"AAAAA": 80, "ABBBB": 20},
            "Use alpha alone: it is more accurate than this panel (100.0% against 80.0%), at a fifth of the cost.",
        ),
        (
            {"AAAAA": 90, "BBBBB": 10, "BABAA": 1, "ABBBA": 1, "BBAAB": 1, "AAABB": 60},
            "Use alpha alone: it is as accurate as this panel (92.6% against 92.6%), at a fifth of the cost.",
        ),
        (
            {"AAAA": 80, "CABD": 20},
            "Use bravo alone: it is at least as accurate as this panel (100.0% against 80.0%), "
            "at a quarter of the cost.",
        ),
        (
            {"BAAAB": 40, "ABABA": 40, "AABBA": 20, "AABAB": 20},
            "Use only alpha, bravo and charlie: together they are as accurate as this panel (100.0% against 100.0%), "
            "at 60% of the cost.",
        ),
        (
            in_turn("AAABB", 20),
            "This panel is more accurate than any of its seats: it leads the best, alpha, by 40.0 points, "
            "at 5 times the cost.",
        ),
        (
            in_turn("AAB", 20) | {"ABC": 100},
            "This panel is more accurate than any of its seats where it has a majority, so it can be worth its cost "
            "if you have another way to settle the 200 rows of 320 where it has none.",
        ),
        (
            {"AAAAA": 20},
            "There are too few rows to tell: alpha alone could be anywhere from 8.7 points worse than this panel "
            "to 8.7 better.",
        ),
        ({"ABBBB": 14}, "There are too few rows to tell: it takes at least 30, and often several hundred."),
        (
            {"-----": 100, "BBBBB": 100},
            "No seat is right in any row, so check the expected answers and the results file.",
        ),
        ({"A": 3, "B": 1}, "alpha is right in 75.0% of rows, with no panel to compare."),
    ],
)
def test_the_summary_ends_with_what_the_rows_support(patterns, sentence):
    scores = scored(patterns)
    assert score.document(scores, score.Coverage())[-1].line[0].text == sentence
    drawn = plot.of(scores)
    assert all(plot.LEFT <= point.x <= plot.RIGHT for point in drawn.points)
    assert all(plot.TOP <= point.high <= point.low <= plot.BOTTOM for point in drawn.points)


def test_a_smaller_panel_gets_no_credit_for_the_rows_that_chose_it():
    smaller = scored({"AABBB": 30, "ABABB": 30, "BAABB": 30}, held_out={"BBAAA": 50}).smaller
    assert set(smaller.seats) == {"alpha", "bravo", "charlie"}
    assert (smaller.outcomes.right, smaller.outcomes.wrong) == (0, 50)
    assert smaller.panel.right == 50


def test_a_smaller_panel_needs_a_quorum_and_a_majority_as_a_real_one_does():
    smaller = scored({"AAABB": 9}, held_out={"AA-AA": 1, "AA?BB": 2, "A??AA": 4}).smaller
    assert (smaller.outcomes.right, smaller.outcomes.undecided) == (2, 5)


def test_only_the_same_wrong_option_is_a_shared_mistake():
    scores = scored({"BBAAA": 3, "BCAAA": 1, "ABAAA": 2, "AAoo-": 5, "B-AAA": 4}, held_out={})
    assert scores.shared_mistakes == [(("alpha", "bravo"), 3, 10)]


def test_an_unknown_price_is_never_taken_for_free():
    scores = scored({"AAAAA": 80, "ABBBB": 20}, each=Cost(None, 1))
    assert score.conclusion(scores).endswith("with a fifth of the calls.")
    assert score.cost(scores, scores.cost) == "5,000 calls"


def test_advice_to_drop_the_panel_says_what_its_margin_was_worth():
    assert score.given_up(scored({"AAAAA": 80, "AAABB": 10, "ABBBC": 10})).endswith(
        "it is right in 100.0% of rows where 5 seats agree, and in 50.0% where 3 do."
    )
    assert not score.given_up(scored({"AAAAA": 80, "AAABB": 20}))


def test_a_large_panel_is_searched_and_drawn_within_bounds():
    seats = [f"seat-{number}" for number in range(60)]
    scores = scored({"A" * 31 + "B" * 29: 20, "B" * 57 + "AAA": 20, "C" * 57 + "AAA": 5}, seats=seats)
    assert scores.smaller.seats == ("seat-57", "seat-58", "seat-59")
    heights = [point.label_y for point in plot.of(scores).points]
    assert all(plot.TOP <= above <= below - 20 for above, below in pairwise(heights))
    assert heights[-1] <= plot.BOTTOM


@pytest.mark.parametrize(
    ("cell", "options", "option"),
    [
        ("opt-2", ["Yes", "No"], "opt-2"),
        ("OPT-1", ["Yes", "No"], "opt-1"),
        ("TRUE", ["False", "True"], "opt-2"),
        ("3", ["2", "3", "5"], "opt-2"),
        ("-4", ["4", "-4"], "opt-2"),
        ("C", ["C++", "C#", "C"], "opt-3"),
        ("in  object\nstorage", ["In PostgreSQL", "In object storage"], "opt-2"),
        ("cafe\u0301", ["café", "tea"], "opt-1"),
        ("B) Rome", ["Paris", "Rome"], "opt-2"),
        ("Ab", ["ab", "Ab"], "opt-2"),
        ("2.0", ["2", "2.0"], "opt-2"),
        ("2.00", ["20", "2"], "opt-2"),
        ("2.5", ["25", "2.50"], "opt-2"),
        ("7", ["70", "007"], "opt-2"),
        ("50.00%", ["50", "50%"], "opt-2"),
        ("'-3", ["3", "-3"], "opt-2"),
        ("Don’t", ["Do", "Don't"], "opt-2"),
    ],
)
def test_an_expected_answer_is_an_options_id_or_text(cell, options, option):
    assert option_named(cell, Brief(options=options)) == option


@pytest.mark.parametrize(
    ("cell", "options", "cause"),
    [
        ("2", ["Yes", "No"], "none of its options. Give an id or a text from: opt-1 'Yes', opt-2 'No'"),
        ("opt-3", ["Yes", "No"], "none of its options"),
        ("Yes; No", ["Yes", "No"], "none of its options"),
        ("Yes, mostly", ["Yes", "No"], "none of its options"),
        ("opt-2", ["opt-2", "Neither"], "could be opt-1 or opt-2"),
        ("2", ["2.0", "2.00"], "could be opt-1 or opt-2"),
        ("1.000", ["1", "1000"], "none of its options"),
        ("Yes", [], "no options"),
    ],
)
def test_an_expected_answer_is_never_guessed(cell, options, cause):
    with pytest.raises(BadInput, match=cause):
        option_named(cell, Brief(options=options))


def test_a_key_in_the_column_is_not_quoted_even_in_part():
    with pytest.raises(BadInput) as refused:
        option_named("x" * 40 + " ghp_" + "aB3x" * 9, Brief(options=["Yes", "No"]))
    assert "aB3x" not in str(refused.value)


def read(tmp_path, name, text, column="answer"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with (tmp_path / name).open("rb") as file:
        return list(rows.read(file, name, column))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "objective,answer\nWhy?,Yes", "Yes"),
        ("a.csv", "\ufeffMy quiz\r\n Answer ;objective\r\n\xa0Yes ;Why?\r\n", "Yes"),
        ("a.csv", "objective,answer\nWhy?", ""),
        ("a.jsonl", json.dumps({"objective": "Why?", "ANSWER": False}), "false"),
        ("a.jsonl", json.dumps({"objective": "Why?", "answer": 0}), "0"),
        ("a.jsonl", json.dumps({"objective": "Why?", "answer": None}), ""),
        ("a.jsonl", json.dumps({"brief": {"objective": "Why?", "answer": "Yes"}}), "Yes"),
    ],
)
def test_the_column_is_no_part_of_a_brief_however_it_is_saved(tmp_path, name, text, expected):
    [row] = read(tmp_path, name, text)
    assert (row.brief, row.unknown, row.expected) == (Brief(objective="Why?"), (), expected)


@pytest.mark.parametrize("more", [{"answer": ["Yes"]}, {"answer": "Yes", "Answer": "No"}])
def test_a_row_has_one_expected_answer(tmp_path, more):
    [row] = read(tmp_path, "a.jsonl", json.dumps({"objective": "Why?"} | more))
    assert "given once" in row.problem


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "objective,answer\nWhy?,Yes"), ("a.jsonl", '{"objective": "Why?", "answer": "Yes"}')]
)
@pytest.mark.parametrize(
    ("column", "cause"),
    [("anser", "Did you mean 'answer'"), ("Options", "nothing but"), ("id", "nothing but"), ("", "nothing but")],
)
def test_a_column_that_cannot_have_the_answers_is_refused(tmp_path, name, text, column, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, name, text, column)
