"""Any command as a seat, and the limits that hold for every program."""

import os
import signal
import sys

import pytest

from tests.agents.seats import is_running, python_program, recording_program, write_program
from tests.support.user import wait_until


def test_a_command_reads_the_prompt_and_prints_the_answer(seats, ask):
    started = recording_program(ask, "mine", "Use PostgreSQL.")
    ask.env["OPENAI_API_KEY"] = "paid-key"
    prompt = "/“café” 🙂\r\n" * 20_000

    reply = seats.call(prompt, command=["mine", "--quiet"], model="a-label")

    seen = started()
    assert (seen["stdin"], seen["argv"], seen["found"]) == (prompt, ["--quiet"], [])
    assert "OPENAI_API_KEY" not in seen["env"]
    assert (reply.text, reply.end_proven) == ("Use PostgreSQL.\n", False)
    assert (reply.usage, reply.cost_usd, reply.served_model) == (None, None, None)


def test_a_command_is_given_its_own_key_and_no_other(seats, ask):
    started = recording_program(ask, "mine", "Yes.")
    ask.env["OTHER_API_KEY"] = "other"
    seats.call(command=["mine"], key_env="MINE_API_KEY", key="mine")
    assert {name: value for name, value in started()["env"].items() if "KEY" in name} == {"MINE_API_KEY": "mine"}


def test_another_seats_key_does_not_reach_a_program_whatever_its_name(seats, ask):
    started = recording_program(ask, "mine", "Yes.")
    ask.env |= {"HOUSE": "another-seats-key", "GARDEN": "kept"}
    seats.call(command=["mine"], key_variables={"HOUSE"})
    assert started()["env"].keys() & {"HOUSE", "GARDEN"} == {"GARDEN"}


def test_the_preview_shows_the_whole_command_and_does_not_take_it_to_be_free(seats):
    route = seats.route(command=[sys.executable, "-c", "print(1) # " + "x" * 500, "a\n\x1b[2Kb"], max_tokens=10)
    assert route.destination == f"the command {sys.executable} -c 'print(1) # {'x' * 500}' 'a\\n\\x1b[2Kb'"
    assert (route.billing, route.problem) == ("metered", None)
    assert "max_tokens" in route.warnings[0]


def test_a_program_is_found_from_the_users_folder_or_home(seats, ask):
    write_program(ask.cwd / "here", "#!/bin/sh\necho here\n")
    write_program(ask.home / "there", "#!/bin/sh\necho one > /dev/stdout\necho two > /dev/stdout\n")
    assert seats.call(command=["./here"]).text == "here\n"
    assert seats.call(command=["~/there"]).text == "one\ntwo\n"
    assert "not installed" in seats.route(command=["here"]).problem


def test_a_program_that_cannot_start_is_blocked(seats, ask):
    failure = seats.failure(command=[write_program(ask.bin / "broken", "#!/no/such/interpreter\n")])
    assert (failure.outcome, failure.unbilled) == ("blocked", True)
    assert "cannot start" in failure.detail


def test_a_character_split_between_writes_is_whole_and_bad_bytes_are_marked(seats, ask):
    code = "import time\nfor byte in '\\ufeff🙂'.encode() + b'\\xff': os.write(1, bytes([byte])); time.sleep(0.01)"
    assert seats.call(command=[python_program(ask, "mine", code)]).text == "🙂\ufffd"


def test_a_program_need_not_read_its_prompt(seats, ask):
    assert seats.call("x" * 2_000_000, command=[python_program(ask, "mine", "print('Yes.')")]).text == "Yes.\n"


@pytest.mark.parametrize(
    ("ending", "words"),
    [("sys.exit('the GPU fell over')", "exited with 1: the GPU fell over"), ("os.kill(os.getpid(), 9)", "signal 9")],
)
def test_a_program_that_fails_after_some_text_keeps_the_text_and_gives_its_reason(ending, words, seats, ask):
    failure = seats.failure(command=[python_program(ask, "mine", f"print('Half', flush=True); {ending}")])
    assert (failure.outcome, failure.reply.text, failure.lasting) == ("failed", "Half\n", False)
    assert words in failure.detail


def test_an_answer_that_speaks_of_limits_or_logins_is_still_an_answer(seats, ask):
    code = "print('Mind the usage limit when not logged in.'); print('rate limit is near', file=sys.stderr)"
    assert "usage limit" in seats.call(command=[python_program(ask, "mine", code)]).text


def test_a_key_that_a_program_echoes_in_an_error_is_withheld(seats, ask):
    ask.env["SOME_API_KEY"] = "sk-very-secret-value"
    code = "sys.exit('bad key ' + os.environ['SOME_API_KEY'])"
    assert "bad key [key]" in seats.failure(command=[python_program(ask, "mine", code)], keep_keys=True).detail


def test_a_flood_on_standard_error_neither_blocks_the_program_nor_fills_the_message(seats, ask):
    code = "sys.stderr.write('noise\\n' * 2_000_000); sys.exit('the real reason')"
    detail = seats.failure(command=[python_program(ask, "mine", code)]).detail
    assert "the real reason" in detail
    assert len(detail) < 600


@pytest.mark.parametrize("program", ["claude", "gemini"])
def test_output_with_no_end_is_cut_at_the_limit(program, seats, ask):
    python_program(ask, program, "import time\nfor _ in range(80): os.write(1, b'x' * 2**20)\ntime.sleep(300)")
    failure = seats.failure(program=program)
    assert failure.outcome == "cut_off"
    assert "64 MiB" in failure.detail


@pytest.mark.parametrize("leaves_the_group", [False, True])
def test_a_child_that_holds_the_output_open_does_not_hold_up_the_answer(leaves_the_group, seats, ask):
    code = f"""
        import subprocess
        sleeper = [sys.executable, "-c", "import time; time.sleep(300)"]
        print(subprocess.Popen(sleeper, start_new_session={leaves_the_group}).pid)
    """
    child = int(seats.call(command=[python_program(ask, "mine", code)]).text)
    if leaves_the_group:
        os.kill(child, signal.SIGKILL)
    wait_until(lambda: not is_running(child), "the child to end")
