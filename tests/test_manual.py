"""The manual's commands and links."""

import re
import shlex
import sys
from pathlib import Path

import click
import pytest

from ask.cli import cli
from ask.cli.question import is_question, question
from tests.support import builders
from tests.support.files import DOCUMENTS, picture
from tests.support.server import answer
from tests.support.user import QUEUE, ROOT
from tests.test_workflows import judging

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", PAGES[page].read_text(encoding="utf-8"), re.DOTALL)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words[1:] for words in lines if words[0] in ("ask", "./run.sh") and words[1] not in ("test", "lint")]


def test_every_command_that_the_manual_shows_is_one_that_ask_takes():
    shown = [words for page in PAGES for words in commands(page)]
    shown += [
        shlex.split(each.example.partition(" > ")[0]) for each in cli.commands.values() if getattr(each, "example", "")
    ]
    assert len(shown) > 35
    for words in shown:
        command, words = (question, words) if is_question(words[0], cli.commands) else (cli, words)
        while isinstance(command, click.Group):
            command, words = command.commands[words[0]], words[1:]
        command.make_context("ask", words)


def test_every_link_leads_to_a_page_and_a_heading():
    for page in PAGES.values():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            text = (page.parent / (name or page.name)).read_text(encoding="utf-8").lower()
            headings = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in re.findall(r"(?m)^#+ (.*)", text)]
            assert not anchor or anchor in headings, (page.name, name, anchor)
    assert all(f"docs/{name}" in PAGES["README.md"].read_text(encoding="utf-8") for name in list(PAGES)[1:])


@pytest.mark.parametrize("page", ["README.md", "batches.md", "proof.md", "rounds.md", "workflows.md"])
def test_a_page_can_be_followed_from_top_to_bottom(ask, server, page):
    """The pages on agent CLIs, browsers, the board, agents and workers need programs, and run in those parts' tests."""
    examples = {f"examples/{path.name}": path.read_bytes() for path in Path(QUEUE).parent.iterdir()}
    own = dict.fromkeys(("brief.md", "docs/page.md"), examples["examples/queue.md"]) | {"redis.conf": "appendonly yes"}
    builders.repository(ask, builders.FILES | examples | own)
    ask.write("calc.py", builders.WRONG)  # something to review
    ask.write("design.pdf", (DOCUMENTS / "report.pdf").read_bytes())
    ask.write("dashboard.png", picture())
    for program in ("grep", *(Path(sys.executable).with_name(name) for name in ("python3", "pytest"))):
        ask.install(program)
    seats = server.seats("a", "b", "c", "d", *builders.ROLES, price={"input": 1, "output": 1})
    panel = list(builders.ROLES) if page == "proof.md" else ["a", "b", "c"]
    ask.roster(seats, panels={"default": panel, "openrouter": panel})
    server.script("c", answer("opt-1"))
    server.script("d", judging("POSITION"))
    first = ask.roundtable().run_dir
    if page == "proof.md":
        builders.team(ask, server)
    for words in commands(page):
        words = [first if word == "latest" and "--from" in words else word for word in words]  # not the build before
        consent = ["--yes"] if "--yes" in ask(*words[: 1 + (words[0] == "experiment")], "--help").out else []
        done = ask(*words, *consent, *(["--accept"] if words[0] == "decide" else []))
        assert done.code == 0, (words, done)


def test_help_leaves_out_no_command_and_explains_every_flag_that_it_shows(ask):
    listed = re.findall(r"(?m)^  ([a-z][a-z-]+)  +[A-Z]", ask("--help").out)
    assert sorted(listed) == sorted(cli.commands.keys() - {"resume"})
    for command in [*cli.commands.values(), *cli.commands["experiment"].commands.values()]:
        assert all(flag.help or flag.hidden for flag in command.params if isinstance(flag, click.Option)), command.name
    shown = ask("roundtable", "--help").out
    assert re.findall(r"(?m)^  (?:-y, )?(--[\w-]+)", shown).count("--handler") == 1
    assert all(flag.opts[0] in shown for flag in cli.commands["roundtable"].params[1:])
    assert "--rounds" not in ask("one-shot", "--help").out  # which it would refuse
