"""1,000 briefs of five seats: killed and resumed with no finished call repeated, in the memory that 100 take."""

import json
import re
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from evals.batches import COMMAND, finished, prepared
from tests.conftest import FIVE
from tests.support.kills import finished_calls
from tests.support.server import ModelServer
from tests.support.user import wait_until

FEW, MANY = 100, 1000
CALLS = len(FIVE) + 1
MOST_GROWTH = 1.1


def finish(user, count):
    """Run the batch to its end, and give its peak memory in MiB."""
    used = finished(user, count)
    print(f"{count:,} briefs: peak memory {used['peak']:.1f} MiB, CPU {used['cpu']:.0f} s", flush=True)
    return used["peak"]


def call_of(prompt, who):
    """Its brief, and its seat or the reading."""
    return re.search(r"Is case (\d+) sound", prompt)[1], "reader" if prompt.startswith("You are the reader") else who


def killed_and_resumed(user, server):
    """The peak memory of the process that resumes it."""
    process = user.start(*COMMAND, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: len(server.received) >= FEW * CALLS, "a tenth of the calls", timeout=1800)
    finally:
        process.kill()
    assert process.wait() == -signal.SIGKILL
    saved = {
        call_of(path.with_name("prompt.md").read_text(), json.loads(data)["attempt"]["seat"])
        for run in user.runs.glob("batches/*/*/")
        for path, data in finished_calls(run).items()
    }
    peak = finish(user, MANY)
    asked = Counter(call_of(got.prompt, got.model) for got in server.received)
    twice = {call for call, times in asked.items() if times > 1}
    print(f"Killed with {len(saved):,} replies saved. Asked again: {len(twice & saved)} of those, {len(twice)} in all.")
    assert len(asked) == MANY * CALLS and len(saved) > FEW and not twice & saved
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        few = finish(prepared(Path(folder, "few"), server, FEW), FEW)
        many = killed_and_resumed(prepared(Path(folder, "many"), server, MANY), server)
    print(f"growth of peak memory from {FEW} to {MANY:,} briefs: {many / few:.2f} (at most {MOST_GROWTH})")
    assert many / few <= MOST_GROWTH
