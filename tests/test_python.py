"""The Python interface."""

import asyncio
import json
import shutil
import signal
import sys
from pathlib import Path

import pytest

import ask
from tests.conftest import FIVE
from tests.support.server import answer
from tests.support.user import QUEUE, User, wait_until


@pytest.fixture
def compiled(tmp_path, server):
    roster = tmp_path / "roster.yaml"
    roster.write_text(json.dumps({"seats": server.seats(*FIVE)}))
    return lambda: ask.compile(Path(QUEUE), handlers=FIVE, roster=roster, run_output_root=tmp_path / "runs")


def test_compile_execute_and_audit_print_nothing(compiled, server, capfd):
    plan = compiled()
    assert (plan.status, plan.preview.calls_planned, server.received) == ("READY", 6, [])
    result = ask.execute(plan)
    assert (result.status, result.ok, result.synthesis.agreement) == ("PASS", True, "unanimous")
    assert ask.audit(result, seal=result.seal).compliant
    assert ask.audit(result.run_dir).compliant
    assert capfd.readouterr() == ("", "")


def test_runs_overlap_in_async_code_and_a_cancelled_one_resumes(compiled, server):
    async def main():
        server.script("echo", server.held(answer()), answer())
        first = compiled()
        stalled = asyncio.create_task(ask.execute_async(first))
        while len(list(first.run_dir.glob("*/handler-*/node-receipt.json"))) < 4 or not server.calls("echo"):
            await asyncio.sleep(0.02)
        assert (await ask.execute_async(compiled())).status == "PASS"
        stalled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await stalled
        return ask.execute(first)  # the blocking form works inside a loop too

    assert asyncio.run(main()).status == "PASS"
    assert len(server.received) == 13


def test_bad_input_raises(compiled, tmp_path):
    with pytest.raises(ask.NeedsInterview, match="goal"):
        ask.compile("Use a cache?", panel="openrouter", run_output_root=tmp_path)
    with pytest.raises(ask.BadInput, match="takes a list"):
        ask.compile(QUEUE, handlers="alpha")
    theirs = shutil.move(compiled().run_dir, tmp_path / "theirs")
    with pytest.raises(ask.BadInput, match="trusted=True"):
        ask.execute(theirs)
    assert ask.execute(theirs, trusted=True).ok


def test_every_public_name_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text()
    assert all(getattr(ask, name) and f"ask.{name}" in manual for name in ask.__all__)


INTERRUPTED = """
import asyncio, sys, ask

plan = ask.compile(sys.argv[1])

async def cell():
    ask.execute(plan)

async def group():
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(cell())

try:
    {start}
except KeyboardInterrupt:
    print("stopped")
print(ask.execute(plan).status)
"""


@pytest.mark.parametrize(
    "start", ["asyncio.new_event_loop().run_until_complete(cell())", "asyncio.run(cell())", "asyncio.run(group())"]
)
def test_ctrl_c_inside_a_running_loop_stops_the_run_and_it_resumes(tmp_path, server, start):
    user = User(tmp_path)
    user.roster(server.seats(*FIVE))
    user.program = sys.executable
    server.script("echo", server.held(answer()), answer())
    process = user.start("-c", INTERRUPTED.format(start=start), QUEUE)
    wait_until(lambda: len(list(user.runs.glob("*/*/handler-*/node-receipt.json"))) == 4, "four answers")
    wait_until(lambda: server.calls("echo"), "the fifth call")
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[0].split() == [b"stopped", b"PASS"]
    assert [len(server.calls(seat, readings=False)) for seat in FIVE] == [1, 1, 1, 1, 2]
