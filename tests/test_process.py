"""Child processes."""

import asyncio
import re
import shlex
import signal
import subprocess
import sys
from unittest import mock

from ask import process
from tests.agents.mcp_client import BRIEF, connected
from tests.support.server import answer
from tests.support.user import QUEUE, ROOT, wait_until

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


def test_a_shell_line_is_handed_over_whole_and_not_as_a_word_of_a_list():
    """On Windows, Python escapes the quotation marks in a list's words, and cmd does not undo that."""
    line = f'''{shlex.quote(sys.executable)} -c "import sys; print(sys.argv[1:])" -k "a b"'''
    with mock.patch("subprocess.Popen", wraps=subprocess.Popen) as started:
        assert asyncio.run(process.printed(process.ShellLine(line), 60, 100)) == (0, b"['-k', 'a b']\n")
    assert (started.call_args.args, started.call_args.kwargs["shell"]) == ((line,), True)


def test_a_run_that_may_not_break_away_starts_anyway_with_a_warning(ask, server, five):
    """Windows refuses with PermissionError. So does this system, when a session's leader asks for another group."""
    refused = "from ask import system; system.BREAK_AWAY = {'start_new_session': True, 'process_group': 0}"
    server.script("alpha", server.held(answer()))
    runs = [ask("tau-dag", QUEUE, "--json").run_dir.name for _ in range(2)]
    assert "may stop" not in ask("run", runs[0], "--detach").err
    done = ask.finish(ask.start("run", runs[1], "--detach", prelude=refused))
    assert (done.code, "may stop when that program ends" in done.err) == (0, True)

    with connected(ask, [sys.executable, "-c", f"{refused}; import ask.cli; ask.cli.main()", "mcp"]) as agent:
        started = agent("start", run=agent("preview", brief=BRIEF)["run"])
    assert "may stop when that program ends" in started["next"][0]
    server.released.set()
    assert [ask("show", run, "--wait", 60, "--json").json["status"] for run in [*runs, started["run"]]] == ["PASS"] * 3


def test_only_one_module_asks_which_system_this_is():
    asks = re.compile(r"sys\.platform|os\.name\b|hasattr\((os|signal)\b|platformdirs")
    sources = (ROOT / "src").rglob("*.py")
    assert [path.name for path in sources if asks.search(path.read_text(encoding="utf-8"))] == ["system.py"]
