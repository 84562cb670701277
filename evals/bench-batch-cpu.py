"""The CPU time that one more brief adds to a batch. $ASK_RELEASE names a checkout of 0.1.0 to compare it with."""

import os
import re
import statistics
import tempfile
from pathlib import Path

from evals.batches import finished, prepared
from evals.timing import hold, machine
from tests.conftest import FIVE
from tests.support.server import ModelServer, answer

FEW, MANY, REPEATS = 10, 60, 3
MOST_OF_RELEASE = 0.35


def own_answer(got):
    """No two briefs get the same answer, so none is spared reading its own."""
    case = re.search(r"case \d+", got.prompt)[0]
    return answer(position=f"I am {got.model}, and {case} is not sound.")


def cpu_ms(server, checkout, count):
    with tempfile.TemporaryDirectory() as folder:
        user = prepared(Path(folder, "user"), server, count)
        return 1000 * finished(user, count, {"PYTHONPATH": str(checkout / "src")})["cpu"]


def main() -> None:
    checkouts = {"ask": Path(__file__).resolve().parents[1]}
    if release := os.environ.get("ASK_RELEASE"):
        checkouts["the release"] = Path(release).resolve()
        assert Path(release, "src", "ask").is_dir(), f"{release} is not a checkout of ask"
    slopes = {name: [] for name in checkouts}
    with ModelServer() as server, machine(REPEATS):
        for seat in FIVE:
            server.script(seat, own_answer)
        for checkout in checkouts.values():
            cpu_ms(server, checkout, 1)  # this compiles its modules
        for _ in range(REPEATS):
            for name, checkout in checkouts.items():
                few, many = (cpu_ms(server, checkout, count) for count in (FEW, MANY))
                slopes[name].append((many - few) / (MANY - FEW))
        for name, each in slopes.items():
            print(f"{name}: {statistics.median(each):.1f} ms of CPU per brief ({min(each):.1f} to {max(each):.1f})")
    if release:
        ours, released = map(statistics.median, slopes.values())
        hold({"CPU per brief, against the release's": (ours / released, MOST_OF_RELEASE)})
