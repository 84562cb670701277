"""The skills: their format, every command in them, and their run.sh from a checkout and from a wheel."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from itertools import takewhile
from pathlib import Path

from tests.agents.mcp_client import BRIEF, connected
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
    run, printed = None, {}
    for skill in SKILLS:
        assert launched(ask, Path(sys.executable).with_name("agentskills"), "validate", skill).returncode == 0
        for (program, verb, *words), stdin in commands(skill):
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
            assert program == "ask" and (done.code == 0 or degraded), (verb, words, done)
            if verb in ("tau-dag", "run", "revise"):
                run = max(path.name for path in ask.runs.iterdir())
            printed[verb] = printed.get(verb, "") + done.out
        prose = (skill / "SKILL.md").read_text()
        helped = ask("--help").out + ask("tau-dag", "--help").out + ask("answer", "--help").out
        assert [word for word in re.findall(r"`([a-z-]+)[ `]", prose) if word not in helped + SKILLS[1].name] == []

    assert "Nothing was called" in printed["tau-dag"] and "handler-echo" in printed["show"]
    last = server.calls("echo", readings=False)[-1].prompt
    assert "round 3" in last and "Check 1: HELD" in last and "WHAT THE PERSON WANTS SETTLED" in last
    assert any("Answered by an agent" in got.prompt for got in server.received)
    assert len(list((ask.cwd / "docs/decisions").glob("*.md"))) == 2  # the record and its index


def test_the_skills_own_script_compiles_with_no_key_and_says_when_it_is_stranded(ask, launcher_tools, tmp_path):
    (link := tmp_path / "skills/ask").parent.mkdir()
    link.symlink_to(SKILLS[0])
    done = launched(ask, "./run.sh", "tau-dag", QUEUE, "--panel", "openrouter", "--json", cwd=SKILLS[0])
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "READY")
    assert launched(ask, link / "run.sh", "--version").returncode == 0
    stranded = launched(ask, shutil.copytree(SKILLS[0], tmp_path / "copied/ask") / "run.sh", "doctor")
    assert stranded.returncode == 2 and "setup --client" in stranded.stderr


def test_an_installed_wheel_sets_up_skills_and_a_server_that_need_no_checkout(ask, five, tmp_path):
    venv = tmp_path / "it's a venv"
    python = venv / "bin/python"
    for argv in (
        ["hatchling", "build", "-t", "wheel", "-d", tmp_path],
        ["venv", "--without-pip", venv],
    ):
        subprocess.run([sys.executable, "-m", *argv], cwd=ROOT, check=True, capture_output=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    # The dependencies are borrowed. A folder named here has its own .pth files ignored, so the checkout is not seen.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    done = launched(ask, python, "-m", "ask", "setup", "--client", "claude")
    assert done.returncode == 0 and "Restart the agent" in done.stderr
    installed = ask.home / ".claude/skills"
    for skill in SKILLS:
        assert (installed / skill.name / "SKILL.md").read_bytes() == (skill / "SKILL.md").read_bytes()
    assert str(ROOT) not in (installed / "ask/run.sh").read_text() + (ask.home / ".claude.json").read_text()
    compiled = launched(ask, "./run.sh", "tau-dag", QUEUE, cwd=installed / "ask")
    assert compiled.returncode == 0 and "\n./run.sh run 2" in compiled.stdout
    entry = json.loads((ask.home / ".claude.json").read_text())["mcpServers"]["ask"]
    with connected(ask, [entry["command"], *entry["args"]]) as agent:
        assert agent("preview", brief=BRIEF)["status"] == "READY"

    for folder in ("board", "views/html"):  # their templates and static files are not Python
        for file in (ROOT / "src/ask" / folder).glob("[st]*/*"):
            assert (site / file.relative_to(ROOT / "src")).is_file()
    assert (
        "<style>:root"
        in launched(ask, python, "-m", "ask", "show", next(ask.runs.iterdir()), "--format", "html").stdout
    )

    bare = tmp_path / "bare"  # as without the extra
    bare.mkdir()
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if each.name != "mcp":
            (bare / each.name).symlink_to(each)
    (site / "borrowed.pth").write_text(str(bare))
    for words in (["mcp"], ["setup", "--client", "codex"]):
        refused = launched(ask, installed / "ask/run.sh", *words)
        assert refused.returncode == 2 and "[mcp]" in refused.stderr and not (ask.home / ".codex").exists()
