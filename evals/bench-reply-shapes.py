"""A 1 MiB reply of any shape is printed in under 150 MiB, and in at most 12 times the time of a tenth of it.

$ASK_SHAPES picks some of the shapes, such as "table,code".
"""

import os
import sys
import tempfile
from pathlib import Path

from evals.timing import MIB, hold, metered
from tests.reply_shapes import SHAPES, reply, shaped
from tests.support.server import ModelServer
from tests.support.user import QUEUE, User

LARGE = MIB - 1000  # the rest of the answer must fit the limit on a reply too
SEATS = ("alpha", "bravo", "charlie")
TERMINAL = {"TTY_COMPATIBLE": "1", "TERM": "xterm-256color"}  # rich then draws as it does on a terminal

ROUNDTABLE, SHOW = ["roundtable", QUEUE, "--yes"], ["show", "latest", "--full"]
HTML = [*SHOW, "--format", "html"]
# For each section that the shape is put in, the commands to measure, in order.
COMMANDS = {
    "POSITION": {
        "roundtable --json": [*ROUNDTABLE, "--json"],
        "show on a terminal": SHOW,
        "show md": [*SHOW, "--format", "md"],
        "show html": HTML,
        "show html --json": [*HTML, "--json"],
        "show --node": [*SHOW, "--node", "charlie"],
        "export": ["export", "latest", "records"],
        "one-shot": ["one-shot", QUEUE, *(word for seat in SEATS for word in ("--handler", seat))],
    },
    "RISKS": {
        "roundtable with no reading": [*ROUNDTABLE, "--synthesizer", "none"],
        "roundtable": ROUNDTABLE,
        "show html": HTML,
    },
}


def measured(shape, size):
    """What each command took. CPU time stands for time, since other work on the machine changes it less."""
    used = {}
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        user = User(Path(folder))
        user.roster(server.seats(*SEATS))
        for section, commands in COMMANDS.items():
            server.script("charlie", reply(shaped(shape, size), section))
            for name, words in commands.items():
                env = TERMINAL if "terminal" in name else {}
                took = metered(user, [sys.executable, "-P", "-m", "ask", *words], env)
                used[f"{name}, in {section}"] = took["cpu"], took["peak"]
    return used


def main() -> None:
    peaks, growths = [], []
    print("| shape | peak memory | most time | most growth in time |\n|---|---|---|---|")
    for shape in os.environ["ASK_SHAPES"].split(",") if "ASK_SHAPES" in os.environ else SHAPES:
        small, large = measured(shape, LARGE // 10), measured(shape, LARGE)
        peak, hungriest = max((peak, name) for name, (_, peak) in large.items())
        seconds, slowest = max((seconds, name) for name, (seconds, _) in large.items())
        growth = max(large[name][0] / small[name][0] for name in large)
        print(f"| {shape} | {peak:.0f} MiB ({hungriest}) | {seconds:.1f} s ({slowest}) | {growth:.1f} |", flush=True)
        peaks.append(peak)
        growths.append(growth)
    hold({"peak MiB": (max(peaks), 150), "growth in time for ten times the reply": (max(growths), 12)})
