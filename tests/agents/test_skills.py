"""The skills: their format, every command in them, and their run.sh."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from ask.records.review import Finding
from tests.review.changes import start
from tests.support.server import answer, error
from tests.support.user import QUEUE, ROOT

SKILLS = [ROOT / "skills/ask", ROOT / "skills/best-practices-roundtable"]
_COMMAND = re.compile(r"(.+?)(?: <<'(\w+)'\n((?s:.*?))\n *\2)?\n")


def launched(ask, *argv, cwd=None):
    return subprocess.run(argv, cwd=cwd or ask.cwd, env=ask.env, capture_output=True, text=True, check=False)


def commands(skill):
    for block in re.findall(r"```sh\n(.*?) *```", (skill / "SKILL.md").read_text(), re.DOTALL):
        for line, _, stdin in _COMMAND.findall(block):
            yield shlex.split(line), re.sub(r"(?m)^ {3}", "", stdin)


def test_every_command_in_both_skills_works_in_the_order_given(ask, server, five):
    server.script("delta", answer("opt-1"))
    server.script("echo", error(401), error(401), answer())
    start(ask)
    run, decision, printed = None, None, {}
    for skill in SKILLS:
        assert launched(ask, Path(sys.executable).with_name("agentskills"), "validate", skill).returncode == 0
        for (program, verb, *words), stdin in commands(skill):
            decision = run if verb == "review" else decision
            if verb in ("check", "export"):  # the prose has the agent see the run before to its end
                ask("answer", run, "--done")
                ask("show", run, "--wait", 120)
            words = [*takewhile(lambda word: word != "|", words)]
            given = {"RUN": [run], "COMMAND": [sys.executable, "-c", "exit()"]}
            words = [each for word in words for each in given.get(word, [word])]
            done = ask(verb, *words, stdin=stdin)
            while "--wait" in words and "it has not finished yet" in ask("show", run, "--json").json["detail"]:
                done = ask(verb, *words)
            degraded = verb == "show" and done.code == 4 and "echo" in done.out
            assert program == "ask", (verb, words, done)
            assert done.code == 0 or degraded, (verb, words, done)
            if verb in ("tau-dag", "run", "revise", "review"):
                run = max(path.name for path in ask.runs.iterdir())
            printed[verb] = printed.get(verb, "") + done.out
        run, decision = decision or run, None  # the second skill goes on with the decision, and not the review
        prose = (skill / "SKILL.md").read_text()
        helped = ask("--help").out + ask("tau-dag", "--help").out + ask("answer", "--help").out
        helped += json.dumps(Finding.model_json_schema())
        assert [word for word in re.findall(r"`([a-z-]+)[ `]", prose) if word not in helped + SKILLS[1].name] == []

    assert "Nothing was called" in printed["tau-dag"]
    assert "handler-echo" in printed["show"]
    last = server.calls("echo", readings=False)[-1].prompt
    assert "round 3" in last
    assert "Check 1: HELD" in last
    assert "WHAT THE PERSON WANTS SETTLED" in last
    assert any("Answered by an agent" in got.prompt for got in server.received)
    assert len(list((ask.cwd / "docs/decisions").glob("*.md"))) == 2  # the record and its index


def test_the_skills_own_script_compiles_with_no_key_and_says_when_it_is_stranded(ask, launcher_tools, tmp_path):
    (link := tmp_path / "skills/ask").parent.mkdir()
    link.symlink_to(SKILLS[0])
    done = launched(ask, "./run.sh", "tau-dag", QUEUE, "--panel", "openrouter", "--json", cwd=SKILLS[0])
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "READY")
    assert launched(ask, link / "run.sh", "--version").returncode == 0
    stranded = launched(ask, shutil.copytree(SKILLS[0], tmp_path / "copied/ask") / "run.sh", "doctor")
    assert stranded.returncode == 2
    assert "setup --client" in stranded.stderr
