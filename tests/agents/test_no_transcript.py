"""The real agent CLIs keep nothing of a run that keeps no transcript."""

import pytest

from tests.support.files import holders
from tests.support.server import check_line, error
from tests.support.user import wait_until

MARK = "zanzibar"


@pytest.fixture
def command(real, ask, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    ask.env["TMPDIR"] = str(temporary)
    return lambda program: ("one-shot", f"Buy {MARK} Ltd?", "--handler", f"cli:{program}:m1", "--no-transcript")


@pytest.mark.parametrize("program", ["claude", "codex", "gemini"])
def test_a_program_keeps_neither_the_question_nor_its_answer(program, real, ask, command, tmp_path):
    real.script("m1", lambda got: f"Do buy {MARK}.\n{check_line(got.prompt)}")
    assert f"Do buy {MARK}." in ask(*command(program)).out
    assert holders(MARK, tmp_path) == []


def test_the_report_that_gemini_writes_of_an_error_goes_too(real, ask, command, tmp_path):
    real.script("m1", error(400, "it is malformed", code=400))
    assert "it is malformed" in ask(*command("gemini")).out
    assert holders(MARK, tmp_path) == []


def test_after_a_kill_the_next_command_removes_only_that_history_of_gemini(real, ask, command, tmp_path):
    own = ask.write(ask.home / ".gemini/tmp/project/.project_root", str(ask.cwd))
    real.script("m1", real.held("Too late."))
    running = ask.start(*command("gemini"))
    wait_until(lambda: real.received and holders(MARK, ask.home / ".gemini"), "gemini's history")
    running.kill()
    ask.finish(running)
    assert ask("runs").code == 0
    assert holders(MARK, tmp_path) == []
    assert own.exists()
