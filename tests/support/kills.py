"""Kills the real command line at a chosen write, and checks that going on repeats no finished call."""

import json
import signal

# Every file of a run is renamed into place, and Python announces each rename to an audit hook before it happens.
_DOOMED = """
import os, signal, sys
ending, left = {ending!r}, [{at}]
def hook(event, args):
    if event == "os.rename" and str(args[1]).endswith(ending):
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
"""


def killed(ask, *args, at, ending="node-receipt.json"):
    """Run a command, and SIGKILL it just before it writes its `at`-th file with that ending. False if it ends first."""
    return ask.finish(ask.start(*args, prelude=_DOOMED.format(ending=ending, at=at))).code == -signal.SIGKILL


def finished_calls(run):
    """The replies that are on disk, as the bytes of their files."""
    saved = {path: path.read_bytes() for path in run.glob("node-artifacts/*/attempt-*.json")}
    return {path: data for path, data in saved.items() if json.loads(data)["attempt"]["failure"] is None}


def assert_none_repeated(run, server, kept=0):
    """No node had one prompt answered twice, and the server got no call that the journal lacks."""
    asked = [(path.parent, json.loads(data)["attempt"]["prompt_sha256"]) for path, data in finished_calls(run).items()]
    assert len(asked) == len(set(asked)), asked
    dispatched = (run / "journal.jsonl").read_text().count('"event":"dispatch"')
    assert len(asked) - kept <= len(server.received) <= dispatched


def killed_at_every_node(ask, server, run):
    """Execute a compiled run in processes that each write one receipt and die before the next. Gives the kills."""
    kept, kills = len(finished_calls(run)), 0
    server.forget()
    while True:
        before = finished_calls(run)
        died = killed(ask, "run", run, at=2 if kills else 1)
        assert before.items() <= finished_calls(run).items()
        if not died:
            assert_none_repeated(run, server, kept)
            return kills
        kills += 1
