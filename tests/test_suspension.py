"""Time for which `ask` is suspended counts against no limit."""

import signal
import subprocess
import sys
import time

import pytest

from tests.agents.seats import python_program
from tests.support.server import answer, answer_text
from tests.support.user import QUEUE, wait_until

LIMIT_S = 4


def suspend(process, meanwhile):
    process.send_signal(signal.SIGSTOP)
    meanwhile()
    time.sleep(LIMIT_S + 0.5)
    process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("limit", ["--seat-timeout", "--execution-timeout-seconds", "--grace"])
def test_replies_that_arrive_during_a_suspension_are_used(ask, server, five, limit):
    server.script("delta", server.held(answer()))
    # This one needs a repair, for which the seat must still have time.
    prose = "Move the queue into PostgreSQL, since it keeps every job."
    server.script("echo", server.held(prose), f"POSITION\n{prose}")
    process = ask.start("roundtable", QUEUE, "--yes", "--json", limit, LIMIT_S)
    wait_until(lambda: len(list(ask.runs.glob("*/*/handler-*/node-receipt.json"))) == 3, "three answers")
    wait_until(lambda: len(server.received) == 5, "every call")
    suspend(process, server.released.set)
    assert [seat["outcome"] for seat in ask.finish(process).synthesis["seats"]] == ["responded"] * 5


def waiting_program(folder):
    """It says that it has begun, and answers once it is told to."""
    return f"""
import pathlib, time
pathlib.Path({str(folder / "begun")!r}).touch()
while not pathlib.Path({str(folder / "go")!r}).exists():
    time.sleep(0.02)
print({answer_text()!r})
"""


def test_a_programs_answer_that_arrives_during_a_suspension_is_used(ask):
    program = python_program(ask, "slow", waiting_program(ask.cwd))
    ask.roster({"odd": {"provider": "cli", "command": [program], "timeout_s": LIMIT_S}})
    process = ask.start("roundtable", QUEUE, "--yes", "--json")
    wait_until((ask.cwd / "begun").exists, "the program")
    suspend(process, (ask.cwd / "go").touch)
    assert ask.finish(process).receipt("odd")["outcome"] == "responded"


def test_a_command_that_ends_during_a_suspension_keeps_its_exit_code(tmp_path):
    argv = [sys.executable, "-c", waiting_program(tmp_path)]
    runner = f"import asyncio; from ask import process; print(asyncio.run(process.printed({argv!r}, {LIMIT_S}, 9))[0])"
    with subprocess.Popen([sys.executable, "-c", runner], stdout=subprocess.PIPE, text=True, env={}) as process:
        wait_until((tmp_path / "begun").exists, "the command")
        suspend(process, (tmp_path / "go").touch)
        assert process.stdout.read() == "0\n"
