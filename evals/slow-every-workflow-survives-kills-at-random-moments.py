"""200 runs, of every workflow in turn, each killed at a random moment between its first write and its end."""

import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle

from tests.support.kills import assert_none_repeated, finished_calls
from tests.support.server import ModelServer
from tests.support.user import User, wait_until
from tests.support.workflows import JOBS

KILLS = 200
SLOWEST_REPLY_S = 0.05


class UnevenServer(ModelServer):
    def next_reply(self, got):
        reply = super().next_reply(got)
        time.sleep(random.uniform(0, SLOWEST_REPLY_S))
        return reply


@contextmanager
def begun(name, step):
    """The job's command with that index, once it has begun to write, and the commands from there on."""
    with tempfile.TemporaryDirectory() as folder, UnevenServer() as server:
        ask = User(folder)
        commands = JOBS[name](ask, server)
        step %= len(commands)
        for command in commands[:step]:
            ask(*command)
        before = set(ask.runs.glob("*/*"))
        with ask.start(
            *commands[step], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            wait_until(lambda: set(ask.runs.glob("*/*")) - before, "its first write")
            yield ask, server, process, commands[step:]


def life_of(name, step):
    with begun(name, step) as (*_, process, _):
        began = time.monotonic()
        assert process.wait() == 0
        return time.monotonic() - began


def taken_up(ask, server, commands):
    """Go on as a user would, check the outcome, and say what the kill had interrupted."""
    run = max(ask.runs.iterdir())
    saved, paid = finished_calls(run), len(server.received)
    sealed = (run / "node-artifacts/join/node-receipt.json").exists()
    compiled = ask("run", run, "--json").code != 2
    assert compiled or not paid, "calls were paid for, and the run cannot be resumed"
    for command in commands[compiled:]:
        ask(*command)
    run = max(ask.runs.iterdir())
    done, audit = ask("show", run, "--json"), ask("panel-audit", run)
    assert audit.code == 0, audit.out
    assert saved.items() <= finished_calls(run).items(), "a saved reply was lost or changed"
    assert_none_repeated(run, server)
    if done.json["status"] != "PASS":  # its command runs once, so a kill inside it is the result
        assert commands[0][:2] == ["experiment", "run"], done.out
        assert done.synthesis["verdict"] == "INCONCLUSIVE", done.out
        return "in an experiment's command", 0
    stage = "after the seal" if sealed else "while executing" if compiled else "while compiling"
    return stage, len(saved)


def main():
    lives, stages, replies = {}, Counter(), 0
    for turn, name in enumerate(cycle(JOBS)):
        key = name, turn // len(JOBS) % 2
        lives[key] = lives.get(key) or life_of(*key)
        with begun(*key) as (ask, server, process, commands):
            time.sleep(random.uniform(0, lives[key]))
            process.kill()
            if process.wait() == -signal.SIGKILL:  # or it had ended
                stage, saved = taken_up(ask, server, commands)
                stages[stage] += 1
                replies += saved
        if stages.total() == KILLS:
            break
    print(f"{KILLS} kills: {', '.join(f'{count} {stage}' for stage, count in stages.most_common())}.")
    print(f"{replies} replies had been saved. None was lost or asked for again, and every audit passed.")
