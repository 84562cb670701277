"""One small job for each workflow. No reply depends on the calls before it, so a killed job can be taken up."""

from pathlib import Path

from tests.review import changes
from tests.support import builders
from tests.support.files import DOCUMENTS, picture
from tests.support.server import answer
from tests.support.user import QUEUE
from tests.test_experiments import registered
from tests.test_experiments import says as interprets
from tests.test_workflows import handlers, judging, says

_TWO = handlers("alpha", "bravo")


def _seated(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie", "delta"))
    ask.write("redis.conf", "appendonly no\n")
    return ask.write("queue.md", Path(QUEUE).read_bytes()).name


def _talking(ask, server):
    server.script("alpha", says("Use a token bucket for each key."))
    server.script("bravo", says("VERDICT: FAIL\nA bucket in memory is lost at a restart."))
    server.script("charlie", judging("token bucket"))
    return _seated(ask, server)


def _roundtable(ask, server):
    server.script("delta", answer("opt-1", "Keep Redis, and turn on persistence."))
    return [["roundtable", _seated(ask, server), "--attach-file", "redis.conf", "--rounds", 2, "--yes"]]


def _documents(ask, server):
    files = {name: (DOCUMENTS / name).read_bytes() for name in ("report.pdf", "report.docx")} | {"shot.png": picture()}
    flags = [word for name, data in files.items() for word in ("--attach-file", ask.write(name, data).name)]
    return [["roundtable", _seated(ask, server), *flags, "--yes"]]


def _review(ask, server):
    changes.start(ask)
    changes.usual(server)
    ask.roster(server.seats("alpha", "bravo", "charlie", "delta"))
    return [["review", "--yes"]]


def _discussion(ask, server):
    return [["discuss", "--new", _seated(ask, server), *_TWO, "--handler", "charlie", "--turns", 1, "--yes"]]


FLOW = """nodes:
  draft:  {seat: alpha, prompt: Write the migration plan.}
  attack: {seats: [bravo, delta], needs: [draft], prompt: Find what breaks it.}
  final:  {seat: alpha, needs: [draft, attack], prompt: Revise the plan.}
"""


def _flow(ask, server):
    server.script("delta", says("Two servers would each allow the whole rate."))
    return [["tau-dag", _talking(ask, server), "--dag-file", ask.write("flow.yaml", FLOW).name, "--execute"]]


def _build(ask, server):
    builders.repository(ask, builders.FILES | {"check.sh": "grep -n 'a + b' calc.py\n"})
    ask.install("grep")
    builders.team(ask, server)
    return [["build", builders.BRIEF, "--repo", ".", "--test-command", ". ./check.sh", "--yes"]]


def _experiment(ask, server):
    builders.repository(ask, {"trial.sh": """echo '{"edge": 0.02, "risk": {"drawdown": 0.1}}'\n"""})
    ask.roster(server.seats("first", "second"))
    for seat in ("first", "second"):
        server.script(seat, interprets(False, "PASS"))
    registered(ask, command=". ./trial.sh", failure_criteria=["The drawdown is too deep to bear."])
    return [["experiment", "run", "E1"], ["experiment", "interpret", "E1", "--yes"]]


# Each sets up a user and a server, and gives the commands that take the job to its end.
JOBS = {
    "roundtable": _roundtable,
    "documents": _documents,
    "review": _review,
    "discussion": _discussion,
    "one-shot": lambda ask, server: [["one-shot", _talking(ask, server), *_TWO]],
    "compete": lambda ask, server: [["compete", _talking(ask, server), *_TWO, "--judge-handler", "charlie", "--yes"]],
    "chain": lambda ask, server: [["tau-dag", _talking(ask, server), *_TWO, "--topology", "sequential", "--execute"]],
    "critique": lambda ask, server: [["critique", _talking(ask, server), *_TWO, "--yes"]],
    "flow": _flow,
    "build": _build,
    "experiment": _experiment,
}


def finished(name, ask, server):
    """What the job's last command printed."""
    *_, done = (ask(*command, "--json") for command in JOBS[name](ask, server))
    assert done.json["status"] == "PASS", done
    return done
