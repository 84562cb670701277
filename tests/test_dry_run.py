"""--dry-run shows the preview and calls nothing, on every command that would call a model."""

import shlex

import pytest

from ask.cli import cli
from tests.support import builders
from tests.support.user import QUEUE

FROM_NOTHING = [
    ["roundtable", QUEUE, "--yes"],
    ["roundtable", QUEUE, "--yes", "--detach"],
    ["tau-dag", QUEUE, "--execute"],
    ["compete", QUEUE, "--yes"],
    ["one-shot", "Why is it slow?"],
    ["critique", QUEUE, "--handler", "alpha", "--handler", "bravo"],
    ["discuss", QUEUE, "--new"],
    ["build", QUEUE, "--plan-only"],
    ["prove-workflow", "roundtable"],
    ["batch", "briefs.csv", "--yes"],
    ["doctor", "--live"],
    ["worker", "--queue", "night"],
]


@pytest.mark.parametrize("words", FROM_NOTHING, ids=lambda words: " ".join(words).replace(QUEUE, "BRIEF"))
def test_a_dry_run_names_the_seats_and_calls_nobody(ask, server, five, words):
    ask.install("git")
    ask.write("briefs.csv", "objective,immutable_goal\nRedis or not?,No job is lost.\n")
    done = ask(*words, "--dry-run")
    assert done.code == 0, done
    assert "alpha" in done.out
    assert server.received == []


def test_a_dry_run_of_a_later_round_or_a_retry_calls_nobody(ask, server, five):
    ask.roundtable()
    server.received.clear()
    for words in (["revise", "latest"], ["discuss", "latest"], ["run", "latest", "--replace", "alpha=bravo"]):
        words[1] = ask("show", "latest", "--json").json["bundle"]["run_id"]
        assert ask(*words, "--dry-run", "--yes", "--json").json["status"] == "READY"
    assert "nothing to call" in ask("run", words[1], "--dry-run").out
    assert server.received == []


def test_every_command_that_asks_before_calling_also_takes_dry_run():
    for command in [*cli.commands.values(), *cli.commands["experiment"].commands.values()]:
        flags = {name for each in command.params for name in each.opts}
        assert "--dry-run" in flags or not flags & {"--handler", "--max-spend"}, command.name


def test_the_last_line_of_a_dry_run_executes_the_review_that_was_previewed(ask, server, five):
    builders.repository(ask, builders.FILES)
    ask.write("calc.py", "previewed = True\n")
    last = ask("review", "--dry-run").out.splitlines()[-1]
    assert ask("review", "--dry-run", "--format", "md", "--fail-on", "low").out == ""
    assert server.received == []
    ask.write("calc.py", "edited_since = True\n")
    ask(*shlex.split(last)[1:])
    assert "previewed = True" in server.received[0].prompt


def test_the_limits_given_to_a_dry_run_of_run_are_in_the_command_that_it_prints(ask, five):
    ask("tau-dag", QUEUE)
    assert ask("run", "latest", "--dry-run", "--max-calls", "9").out.rstrip().endswith("--max-calls 9")


@pytest.mark.parametrize("words", [["roundtable", "--dry-run"], ["tau-dag"]])
def test_a_preview_that_is_blocked_never_goes_on_to_say_ready(ask, words):
    done = ask(*words, QUEUE, "--panel", "openrouter")
    assert done.code == 0
    assert "OPENROUTER_API_KEY is not set" in done.out
    assert "BLOCKED. Nothing was called." in done.out
    assert "READY" not in done.out + done.err


def test_a_dry_run_that_is_blocked_says_so_in_its_json(ask):
    done = ask("roundtable", QUEUE, "--panel", "openrouter", "--dry-run", "--json")
    assert done.code == 0
    assert done.json["status"] == "BLOCKED"
    assert "OPENROUTER_API_KEY is not set" in done.json["detail"]
