"""A real repository with a real pytest suite, and scripted seats for the four roles of a build."""

import json
import re
import shlex
import subprocess
import sys

from tests.support.user import need

BRIEF = "Make add() add. Immutable goal: the tests of add pass."
PYTEST = shlex.join([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"])
ROLES = ("proposer", "critic", "engineer", "validator")
WRONG, RIGHT = (f"def add(a, b):\n    return a {sign} b\n" for sign in "*+")
FILES = {
    "calc.py": "def add(a, b):\n    return 0\n",
    "test_calc.py": "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n",
}


def git(ask, *args, folder=None):
    argv = [need("git"), "-c", "user.name=test", "-c", "user.email=test@localhost", *args]
    return subprocess.run(argv, cwd=folder or ask.cwd, env=ask.env, capture_output=True, text=True, check=True).stdout


def repository(ask, files=FILES):
    ask.install("git")
    ask.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for name, text in files.items():
        ask.write(name, text)
    for args in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(ask, *args)


def proposal(status="fixed", **more):
    def reply(got):
        owed = re.findall(r"P\d+", "".join(re.findall(r"Answer each of ([^.]*)\.", got.prompt)))
        answers = [{"problem": name, "status": status, "reason": "PROPOSER-says so"} for name in owed]
        plan = {
            "plan": "PLAN-return the sum.",
            "criteria": ["add returns a + b", "The suite passes"],
            "files": ["calc.py"],
        }
        return json.dumps(plan | {"answers": answers} | more)

    return reply


def critique(verdict="accept", *severities, **more):
    problems = [{"text": f"CRITIC-sees a {severity} flaw", "severity": severity} for severity in severities]
    return json.dumps({"verdict": verdict, "problems": problems, **more})


def work(files):
    return json.dumps(
        {"summary": "ENGINEER-says all pass", "files": [{"path": p, "content": c} for p, c in files.items()]}
    )


def validation(line=2):
    """It finds every criterion met, and cites lines that really exist."""

    def reply(got):
        last, words = re.findall(r"^(\d+)\| (.+)$", got.prompt.partition("# A reply that")[0], re.MULTILINE)[-1]
        cited = {
            "C1": {"file": "calc.py", "line": line, "quote": "return a"},
            "C2": {"line": int(last), "quote": words},
        }
        return json.dumps({"findings": [{"criterion": name, "met": True, "citation": c} for name, c in cited.items()]})

    return reply


def team(ask, server, **more):
    ask.roster(server.seats(*ROLES) | more, list(ROLES))
    for role, reply in zip(ROLES, (proposal(), critique(), work({"calc.py": RIGHT}), validation()), strict=True):
        server.script(role, reply)


def build(ask, *more, **options):
    return ask("build", BRIEF, "--repo", ".", "--test-command", PYTEST, "--yes", "--json", *more, **options)
