"""Runs of every workflow and in every state, made by the command line."""

import shutil

from tests.support import builders
from tests.support.server import error
from tests.support.user import QUEUE, wait_until
from tests.test_experiments import PYTHON, TRIAL, registered
from tests.test_workflows import handlers, judging, says


def talking(ask, server):
    """Each run's folder, by a name for its kind."""
    runs = {}

    def add(kind, *args):
        runs[kind] = ask(*args, "--json").run_dir

    ask.roster(server.seats("alpha", "bravo", "charlie"))
    two = handlers("alpha", "bravo")
    add("roundtable", "roundtable", QUEUE, "--yes")
    add("discussion", "discuss", runs["roundtable"], "--turns", 1, "--yes")
    add("blocked", "roundtable", QUEUE, "--yes", *two)
    server.script("charlie", error(401), error(401), judging("token bucket"))
    add("failed", "roundtable", QUEUE, "--yes")
    server.script("alpha", says("Use a **token bucket** for each key."))
    server.script("bravo", says("VERDICT: FAIL\nA bucket in memory is lost at a restart."))
    add("one-shot", "one-shot", "How do I rate-limit?", *two, "--handler", "charlie")
    add("compete", "compete", QUEUE, *two, "--judge-handler", "charlie", "--yes")
    add("critique", "critique", QUEUE, *two, "--yes")
    add("chain", "tau-dag", QUEUE, *two, "--topology", "sequential", "--execute")
    for kind, name in [
        ("edited", "node-artifacts/handler-alpha/response.md"),
        ("damaged", "dag.json"),
        ("unreadable", "compile-status.json"),
    ]:
        runs[kind] = shutil.copytree(runs["roundtable"], ask.runs / kind)
        (runs[kind] / name).write_bytes((runs[kind] / name).read_bytes()[:100])
    return runs


def with_commands(ask, server):
    """A build stopped before its tests, and an experiment not yet run. Each command waits for `let_go`."""

    def held(name, command):
        return f"until [ -e {ask.home}/{name} ]; do sleep 0.1; done; {command}"

    builders.repository(ask, builders.FILES | {"trial.py": TRIAL})
    ask.install("sleep")
    builders.team(ask, server)
    work = builders.work({"calc.py": builders.RIGHT})
    server.script("engineer", server.held(work), work)
    build = builders.build(ask, "--detach", "--test-command", held("build", builders.PYTEST)).run_dir
    wait_until(lambda: server.calls("engineer"), "the engineer's call")
    ask("stop", build)
    return build, registered(ask, command=held("experiment", f"{PYTHON} trial.py")).run_dir


def let_go(ask, name):
    (ask.home / name).touch()
