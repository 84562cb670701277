"""Child processes."""

import re
import signal
import subprocess
import sys

from tests.support.user import ROOT, wait_until

# Its child kills it as its very first act, and then holds a pipe of the test's open for as long as it lives.
PARENT = """
import asyncio, time
from ask import process

async def main():
    asyncio.get_running_loop().call_soon(time.sleep, 5)  # busy, as when many seats start at once
    async with process.group(["/bin/sh", "-c", "kill -9 $PPID; read line"]):
        await asyncio.sleep(60)

asyncio.run(main())
"""


def test_a_child_ends_with_a_parent_that_is_killed_the_moment_it_starts():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdin=subprocess.PIPE, bufsize=0, env={}) as parent:
        assert parent.wait(60) == -signal.SIGKILL

        def has_no_reader():
            try:
                parent.stdin.write(b".")
            except BrokenPipeError:
                return True

        wait_until(has_no_reader, "the child to end", timeout=20)


def test_only_one_module_asks_which_system_this_is():
    asks = re.compile(r"sys\.platform|os\.name\b|hasattr\((os|signal)\b|platformdirs")
    sources = (ROOT / "src").rglob("*.py")
    assert [path.name for path in sources if asks.search(path.read_text(encoding="utf-8"))] == ["system.py"]
