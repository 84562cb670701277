"""The command that a build prints for taking its change is run as printed."""

import subprocess

import pytest

from tests.support.builders import BRIEF, FILES, PYTEST, RIGHT, git, team, work
from tests.support.user import User, need

BINARY = "\x00\x01 not text\n"


@pytest.mark.parametrize("place", ["plain folder", "inside a repository", "no folder"])
def test_the_printed_command_applies_the_whole_change(tmp_path, server, place):
    ask = User(tmp_path / "Ann's files")
    ask.install("git")
    ask.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    team(ask, server)
    folder = ask.cwd / "my work"
    folder.mkdir()
    before = {} if place == "no folder" else FILES
    for name, text in before.items():
        ask.write(folder / name, text)
    after = FILES | {"calc.py": RIGHT, "art/new logo.bin": BINARY, "notes.md": "Two spaces end this line.  \n"}
    server.script("engineer", work({name: text for name, text in after.items() if text != before.get(name)}))
    source = ["--repo", folder] if before else []
    done = ask("build", BRIEF, *source, "--test-command", PYTEST, "--yes")
    assert done.code == 0, done.out

    if place != "plain folder":
        git(ask, "init", "-q")
    git(ask, "config", "--global", "apply.whitespace", "fix")
    [command] = [line for line in done.out.splitlines() if ".patch" in line]
    subprocess.run([need("sh"), "-c", command], cwd=ask.home if source else folder, env=ask.env, check=True)
    files = (path for path in folder.rglob("*") if path.is_file())
    assert {path.relative_to(folder).as_posix(): path.read_text() for path in files} == after
