"""A question in one line, and the everyday words for a goal."""

import os

import pytest

from ask.cli import cli
from ask.cli.question import is_question
from ask.request import brief
from tests.support.terminal import Terminal

QUESTION = "Redis or PostgreSQL for our jobs?"


@pytest.mark.parametrize(
    "text",
    [
        QUESTION,
        "why?",
        "任务队列放在哪里？",
        "A/B测试还是直接上线？",
        "لماذا؟",
        "Pick a queue",
        "Is Node.js enough?",
        "/etc/hosts or DNS?",
        "review the plan for hidden costs",
        "run it now?",
        "Pin latest or a digest",
        "should we pass --force here",
    ],
)
def test_a_sentence_in_any_script_is_a_question(text):
    assert is_question(text, cli.commands)


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", "?", "roundtabel", "brief.md", "brief?.md", "src/*.p?", "https://example.com/page?id=1"),
        *("my brief.md", "Q3 board meeting notes.pdf", "./my long list of things", "docs/my brief", "C:\\My Files\\x"),
        *("show latest", "ask show latest", "review --panel openai --staged", "roundtable brief"),
        *("shwo latest", "reveiw --staged", "reveiw HEAD~3", "shw 20260101-120000-abc-jobs --full"),
    ],
)
def test_a_mistyped_command_or_file_name_is_no_question(text):
    assert not is_question(text, cli.commands)


@pytest.mark.parametrize(
    "words", [["shwo"], ["the plan"], ["roundtable", QUESTION], ["--json", "roundtable", QUESTION]]
)
def test_what_is_no_question_is_refused_and_never_sent(ask, server, five, words):
    ask.write("the plan", "A file whose name has a space.")
    assert ask(*words, "--yes").code == 2
    assert server.received == []


def test_a_question_is_previewed_and_asked_once_with_its_piped_input(ask, server, five):
    terminal = Terminal(ask, QUESTION, stdin=b"p99 is 840 ms")
    for words in ("none was stated", "standard input", "Send it?"):
        terminal.expect(words)
    assert server.received == []
    terminal.type("y\n")
    assert terminal.wait() == 0
    assert b"No goal was stated" in terminal.seen
    assert all("p99 is 840 ms" in got.prompt for got in server.calls(readings=False))
    assert ask("panel-audit", "latest").code == 0
    assert ask("revise", "latest", "--yes").code == 0


def test_with_yes_a_pipe_that_stays_open_is_not_waited_for(ask, five):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as piped, os.fdopen(writing, "wb"):
        done = ask.finish(ask.start("--yes", QUESTION, stdin=piped), timeout=120)
    assert done.code == 0
    assert "--attach-file -" in done.err


def test_with_yes_piped_input_is_attached_when_that_is_asked_for(ask, server, five):
    assert ask(QUESTION, "--yes", "--attach-file", "-", stdin="p99 is 840 ms").code == 0
    assert "p99 is 840 ms" in server.received[0].prompt


def test_a_pipe_that_brings_nothing_is_pointed_out(ask, five):
    assert "standard input is empty" in ask(QUESTION, "--dry-run").err


def test_a_question_that_opens_with_a_models_name_seats_nobody_and_loses_no_word(ask, five):
    text = "gpt-5.5 and claude: which is cheaper?"
    preview = ask(text, "--dry-run", "--json").json["preview"]
    assert preview["question"] == text
    assert [seat["seat"] for seat in preview["seats"]] == list(five)
    assert preview["files"] == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Which queue?\nGoal: No job is lost.\nOptions: a; b", "brief.md"),
        ("Which queue?\nOptions: a; b\nGoal: No job is lost.", "brief.md"),
        ("Which queue?\n\n## Goals\nNo job is lost.\n\n## Options\n- a\n- b", "brief.md"),
        ("Which queue?\n\n**Success criteria:** No job is lost.\n\nOptions: a; b", "brief.md"),
        ("Which queue? Goal: No job is lost.\nOptions: a; b", None),
        ("objective: Which queue?\ngoal: No job is lost.\noptions: [a, b]", "brief.yaml"),
    ],
)
def test_everyday_words_label_the_goal(text, name):
    read = brief.parse(text, name)
    assert (read.objective, read.immutable_goal, read.options) == ("Which queue?", "No job is lost.", ["a", "b"])


def test_beside_a_released_label_an_everyday_one_stays_ordinary_text():
    read = brief.parse("Which queue?\n\nImmutable goal: No job is lost.\n\n## Goals\nShip by May.", "brief.md")
    assert read.immutable_goal == "No job is lost."
    assert "Ship by May." in read.other


@pytest.mark.parametrize("words", [["roundtable", "brief.md"], ["batch", "briefs.csv"]])
@pytest.mark.parametrize("flag", [[], ["--immutable-goal", "No job is lost."]])
def test_a_goal_under_an_everyday_label_reaches_the_seats_with_or_without_the_flag(ask, server, five, words, flag):
    ask.write("brief.md", "Which queue?\n\nGoal: Ship by May.")
    ask.write("briefs.csv", "objective,Goal\nWhich queue?,Ship by May.\n")
    assert ask(*words, *flag, "--yes").code == 0
    assert "Ship by May." in server.received[0].prompt
