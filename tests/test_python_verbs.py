"""The commands as Python functions, and what the shell and `help` tell a newcomer."""

import os
import pydoc
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ask as library
from tests.support import builders
from tests.support.user import QUEUE, need


@pytest.fixture
def here(ask, five, monkeypatch):
    """This process, with the user's home, roster and project."""
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    for name, value in ask.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(ask.cwd)


@pytest.fixture
def changed(ask):
    builders.repository(ask, builders.FILES | {"notes.md": "old\n"})
    ask.write("calc.py", builders.WRONG)
    ask.write("notes.md", "left out\n")


def test_a_run_is_followed_from_its_first_round_to_its_decision(ask, server, here):
    first = library.execute(library.compile(Path(QUEUE)))
    failing = [sys.executable, "-c", "print('lost a job'); raise SystemExit(1)"]
    assert library.check(first, failing, claim="claim-1").result == "refuted"
    server.received.clear()
    planned = library.revise(first, "Settle the locks.", dry_run=True)
    assert planned.preview.focus == "Settle the locks."
    assert server.received == []
    second = library.revise("latest", "Settle the locks.", max_calls=20)
    assert second.status == "PASS"
    assert "lost a job" in server.received[0].prompt
    assert library.decide(second, choose="opt-1", reason="No time.").option == "opt-1"
    assert [row.run_id for row in library.runs()] == [second.run_id, planned.run_id, first.run_id]
    assert library.runs("no such words") == []
    for flags, keywords in [([], {}), (["--full"], {"full": True}), (["--format", "md"], {"format": "md"})]:
        assert library.report(second, **keywords) == ask("show", second.run_id, *flags).out
    assert "No time." in library.report("latest", format="html")


def test_a_review_takes_the_commands_flags(ask, server, five, changed, here):
    for seat in five:
        server.script(seat, "POSITION\nCHOICE: opt-2\nFix it.\n\nFINDINGS\n- [high] calc.py:1 It adds wrongly.\n")
    assert library.review(dry_run=True).status == "READY"
    assert server.received == []
    result = library.review(paths=["calc.py"], context="diff", synthesizers=["none"], fail_on="high")
    assert "left out\n" not in server.received[0].prompt
    assert result.synthesis.review.findings[0].standing == "shared"
    assert not result.ok
    assert result.detail == "finding-1 is high or worse"
    assert library.review(after=result, dry_run=True).status == "READY"
    with pytest.raises(library.BadInput, match="staged"):
        library.review(staged=True)


@pytest.mark.parametrize(
    ("verb", "arguments", "keywords", "error"),
    [
        ("review", (), {"paths": "src"}, library.BadInput),
        ("review", (), {"fail_on": "bad"}, library.BadInput),
        ("review", (), {"pannel": "openai"}, TypeError),
        ("check", ("latest", "pytest -q"), {}, library.BadInput),
        ("decide", ("latest",), {"accept": True, "close": True}, library.BadInput),
    ],
)
def test_a_wrong_argument_is_refused_by_name(here, verb, arguments, keywords, error):
    with pytest.raises(error, match=next(iter(keywords), "command")):
        getattr(library, verb)(*arguments, **keywords)


def test_dir_and_help_show_every_verb():
    assert dir(library) == sorted(library.__all__)
    shown = pydoc.render_doc(library, renderer=pydoc.plaintext)
    assert all(f"{name}(" in shown for name in library.__all__ if name.islower())


def test_help_leads_with_an_example_and_five_commands(ask):
    above, first, _ = re.split(r"Start here:|Other workflows:", ask("--help").out)
    assert 'ask "Redis or PostgreSQL' in above
    assert re.findall(r"(?m)^  (\w+)", first) == ["roundtable", "review", "show", "revise", "doctor"]


def test_bash_completes_commands_flags_panels_and_runs(ask, five):
    run_id = ask("tau-dag", QUEUE, "--json").run_dir.name
    for program in (Path(sys.executable).with_name("ask"), "env", "bash"):
        ask.install(program)
    script = """
        eval "$(_ASK_COMPLETE=bash_source ask)"
        for line in "$@"; do
            COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
            _ask_completion ask; echo "${COMPREPLY[*]}"
        done
    """
    lines = ["ask rev", "ask Why? --dry", "ask roundtable --panel op", "ask run 2"]
    done = subprocess.run(
        [need("bash"), "-c", script, "bash", *lines],
        env=ask.env,
        cwd=ask.cwd,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.splitlines() == ["review revise", "--dry-run", "openrouter openai", run_id]
