"""Whichever command compiles a run, its chart is printed and on disk before the first call reaches a server.

Only `tau-dag` prints the whole chart of a single round. The other commands print it in one line.
"""

import subprocess
import tempfile
from pathlib import Path

from tests.support.server import ModelServer, answer
from tests.support.user import QUEUE, User, need

SEATS = ("alpha", "bravo", "charlie", "delta", "echo")
COMPILES_ONLY = [["tau-dag", QUEUE], ["tau-dag", QUEUE, "--json"], ["roundtable", QUEUE]]
ALSO_EXECUTES = [
    ["tau-dag", QUEUE, "--execute"],
    ["tau-dag", QUEUE, "--execute", "--json"],
    ["roundtable", QUEUE, "--yes"],
    ["review", "--yes"],
    ["run", "latest", "--replace", "echo=spare"],
    ["prove-workflow", "roundtable"],
]


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        ask = User(folder)
        ask.roster(server.seats(*SEATS, "spare"), panel=list(SEATS))
        ask.install("git")
        ask.write("app.py", "print('hello')\n")
        for step in ("init", "add ."):
            subprocess.run([need("git"), *step.split()], cwd=ask.cwd, env=ask.env, check=True, capture_output=True)
        printed, at_each_call = Path(folder) / "printed", []

        def what_the_user_has():
            chart = (max(ask.runs.iterdir()) / "dag-chart.initial.txt").read_text(encoding="utf-8")
            return chart, printed.read_text(encoding="utf-8")

        for seat in (*SEATS, "spare"):
            server.script(seat, lambda _: at_each_call.append(what_the_user_has()) or answer())

        for command in COMPILES_ONLY + ALSO_EXECUTES:
            at_each_call.clear()
            with printed.open("wb") as output:
                ask.start(*command, stdin=subprocess.DEVNULL, stdout=output, stderr=output).wait(120)
            assert bool(at_each_call) == (command in ALSO_EXECUTES), command
            for chart, shown in at_each_call or [what_the_user_has()]:
                assert chart.count("handler-") == len(SEATS), command
                assert "PASS" not in chart, command
                assert (chart if command[0] == "tau-dag" else "5 seats at once → audit") in shown, command
