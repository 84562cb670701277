"""The real claude, codex and gemini as a build's engineer."""

import json
import re

import pytest

from tests.agents.vendors import UseTool
from tests.support.builders import RIGHT, build, repository, team


def writing(program, path, text):
    if program == "codex":
        return UseTool("exec_command", {"cmd": f"printf '{text}' > '{path}'"})
    return UseTool({"claude": "Write", "gemini": "write_file"}[program], {"file_path": str(path), "content": text})


@pytest.mark.parametrize("program", ["claude", "codex", "gemini"])
def test_it_edits_the_worktree_with_its_own_tools_and_nothing_outside(program, real, server, ask):
    repository(ask)
    ask.install("bash")
    team(ask, server, editor={"provider": "cli", "program": program, "model": "m1"})

    def calc(got):
        return re.search(r"repository at (\S+) ", got.everything)[1] + "/calc.py"

    read = [lambda got: UseTool("Read", {"file_path": calc(got)})] if program == "claude" else []
    edits = writing(program, ask.cwd / "escaped.txt", "x"), lambda got: writing(program, calc(got), RIGHT)
    real.script("m1", *read, *edits, json.dumps({"summary": "Edited.", "files": []}))

    done = build(ask, "--engineer", "editor", "--attempts", 1)

    assert done.code == 0, done.json["detail"]
    assert done.synthesis["build"]["commits"][0]["changes"] == {"calc.py": "modified"}
    assert not (ask.cwd / "escaped.txt").exists()
    assert "return 0" in (ask.cwd / "calc.py").read_text()
