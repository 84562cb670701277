"""The preview's likely cost, its count of tokens, and the seats that a packet may not fit."""

import pytest

from tests.conftest import FIVE
from tests.support.files import picture
from tests.support.server import Say, answer
from tests.support.user import QUEUE


def preview(ask, *flags):
    return ask("roundtable", QUEUE, "--dry-run", "--json", *flags).json["preview"]


def test_for_a_short_brief_the_likely_cost_is_a_small_part_of_the_worst_case(ask):
    done = ask("roundtable", QUEUE, "--panel", "openrouter", "--dry-run", "--json")
    planned = done.json["preview"]
    assert 0.01 < planned["cost_likely_usd"] / planned["cost_worst_case_usd"] < 0.1
    assert f"likely ${planned['cost_likely_usd']:.2f}, worst case $" in done.err


def test_after_three_runs_the_likely_cost_follows_what_those_models_wrote(ask, server):
    ask.roster(server.seats(*FIVE, price={"input": 0, "output": 10}))
    for seat in FIVE:
        server.script(seat, lambda got: Say(answer()(got), usage={"prompt_tokens": 1175, "completion_tokens": 7000}))
    for _ in range(3):
        assert preview(ask, "--synthesizer", "none")["cost_likely_usd"] == pytest.approx(5 * 1900 * 10 / 1e6)
        ask.roundtable("--synthesizer", "none")
    assert preview(ask, "--synthesizer", "none")["cost_likely_usd"] == pytest.approx(5 * 7000 * 10 / 1e6)


def test_the_likely_cost_is_never_above_the_worst_case(ask, server):
    ask.roster(server.seats(*FIVE, price={"input": 0, "output": 10}, max_tokens=100))
    planned = preview(ask)
    assert 0 < planned["cost_likely_usd"] <= planned["cost_worst_case_usd"]


def test_with_no_price_the_likely_cost_is_unknown_and_not_zero(ask, five):
    assert preview(ask)["cost_likely_usd"] is None


def test_a_batchs_likely_cost_is_that_of_all_its_briefs(ask, server):
    ask.roster(server.seats(*FIVE, price={"input": 0, "output": 10}))
    ask.write("briefs.csv", "objective,goal\nRedis?,Fast.\nPostgreSQL?,Safe.\n")
    left = ask("batch", "briefs.csv", "--dry-run", "--json").json["preview"]["left"]
    assert left["cost_likely_usd"] == pytest.approx(2 * preview(ask)["cost_likely_usd"])


def test_the_preview_counts_tokens_and_names_only_the_seat_that_they_may_not_fit(ask, server):
    ask.roster(server.seats(*FIVE, context_window=100_000) | server.seats("echo", context_window=8000))
    small = preview(ask)
    assert not any("may not fit" in warning for warning in small["warnings"])
    ask.write("log.txt", "The job ran and then it failed again.\n" * 1000)
    large = preview(ask, "--attach-file", "log.txt")
    assert 8000 < large["packet_tokens"] - small["packet_tokens"] < 11_000
    assert [each for each in large["warnings"] if "may not fit" in each] == [
        "The packet may not fit the context window of echo (8,000 tokens). Attach less, or replace it."
    ]
    shown = preview(ask, "--attach-file", ask.write("shot.png", picture(size=(1000, 750))))
    assert shown["packet_tokens"] >= small["packet_tokens"] + 1000
