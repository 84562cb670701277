"""One run of every workflow and in every state, made by the command line."""


import shutil

from tests.board import story
from tests.support import builders
from tests.support.server import answer, error
from tests.support.user import QUEUE, wait_until
from tests.test_experiments import TRIAL, registered
from tests.test_workflows import handlers, judging, says


def stopped_build(ask, server):
    """Stopped while the engineer is asked, so its test command has yet to run."""
    builders.team(ask, server)
    work = builders.work({"calc.py": builders.RIGHT})
    server.script("engineer", server.held(work), work)
    before = len(server.calls("engineer"))
    run = builders.build(ask, "--detach").run_dir
    wait_until(lambda: len(server.calls("engineer")) > before, "the engineer's call")
    assert ask("stop", run).code != 2
    return run


def make(ask, server):
    """Each run's folder, by a name for its kind."""
    runs = {}

    def add(kind, *args):
        runs[kind] = ask(*args, "--json").run_dir

    story.seat(ask, server)
    two, three = handlers("alpha", "bravo"), handlers("alpha", "bravo", "charlie")
    add("rounds", "roundtable", QUEUE, "--yes", "--rounds", 2, "--unattended")
    add("discussion", "discuss", runs["rounds"], "--turns", 2, "--yes")
    add("preview", "tau-dag", QUEUE)
    add("blocked", "roundtable", QUEUE, "--yes", *two)
    add("capped", "roundtable", QUEUE, "--yes", "--max-calls", 1)

    server.script("alpha", says("Use a **token bucket** for each key."))
    server.script("bravo", says("VERDICT: FAIL\nA bucket in memory is lost at a restart."))
    server.script("charlie", error(401))
    server.script("echo", judging("token bucket"))
    add("one-shot", "one-shot", "How do I rate-limit?", *three)
    add("compete", "compete", QUEUE, *two, "--criterion", "loses no job", "--judge-handler", "echo", "--yes")
    add("critique", "critique", QUEUE, *two, "--yes")
    add("chain", "tau-dag", QUEUE, *two, "--topology", "sequential", "--execute")
    server.script("alpha", answer())
    server.script("bravo", error(402))
    add("failed", "roundtable", QUEUE, "--yes", *three)

    builders.repository(ask, builders.FILES | {"trial.py": TRIAL})
    runs["stopped build"] = stopped_build(ask, server)
    runs["build"] = builders.build(ask).run_dir
    runs["experiment"] = registered(ask).run_dir
    ask("experiment", "run", "E1")
    add("ruling", "experiment", "interpret", "E1", "--yes")
    runs["registration"] = registered(ask, "other.yaml", hypothesis="The edge outlasts costs.").run_dir

    def spoilt(kind, name, change):
        runs[kind] = shutil.copytree(runs["rounds"], ask.runs / kind)
        (runs[kind] / name).write_text(change((runs[kind] / name).read_text()))

    spoilt("edited", "node-artifacts/handler-alpha/response.md", lambda text: text.replace("1,900", "19"))
    spoilt("damaged", "dag.json", lambda text: text[:100])
    spoilt("unreadable", "compile-status.json", lambda text: text[:100])
    return runs
