"""What seats on one local model save by sharing its server, and the packet that the server has already read."""

import json
import resource
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from evals.timing import hold, machine
from tests.support.models import GRANITE, starter_models
from tests.support.user import QUEUE, User

SEATS = ("one", "two", "three")
REPLY_TOKENS = 100
REPEATS = 3
SHARED = "one server, packet cached"
WAYS = {SHARED: (True, True), "one server, packet read again": (True, False), "a server each": (False, True)}


def mib_of(pid):
    """The memory of a process and all below it, in which a page that they share counts once. It needs Linux."""
    with suppress(OSError, IndexError):  # it has just ended
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        below = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(map(mib_of, below.split()))
    return 0


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(shared, cached):
    with tempfile.TemporaryDirectory() as folder:
        ask = User(folder)
        (weights,) = Path(starter_models()["ASK_MODEL_CACHE"], GRANITE).glob("*.gguf")
        for name in SEATS:  # under another name, the same file gets a server of its own
            (ask.cwd / f"{name}.gguf").symlink_to(weights)
        # Every reply runs to the cap, so that each way has the same to write.
        seat = {"provider": "local", "max_tokens": REPLY_TOKENS}
        seat["extra_body"] = {"ignore_eos": True, "cache_prompt": cached}
        ask.roster({name: seat | {"model": f"{SEATS[0] if shared else name}.gguf"} for name in SEATS})
        began, cpu, peak = time.perf_counter(), cpu_of_children(), 0
        silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = ask.start("roundtable", QUEUE, "--yes", "--synthesizer", "none", **silent)
        while process.poll() is None:
            peak = max(peak, mib_of(process.pid))
            time.sleep(0.2)
        seconds = time.perf_counter() - began
        used = [json.loads(path.read_bytes())["usage"] for path in ask.runs.glob("*/*/handler-*/node-receipt.json")]
        assert [each["output_tokens"] for each in used] == [REPLY_TOKENS] * len(SEATS)
        read = sum(each["input_tokens"] - (each["cached_tokens"] or 0) for each in used)
        return {"read": read, "time": seconds, "cpu": cpu_of_children() - cpu, "peak": peak}


def main() -> None:
    samples = {way: [] for way in WAYS}
    with machine(REPEATS):
        for _ in range(REPEATS):
            for way, settings in WAYS.items():
                samples[way].append(measure(*settings))
        print("| | prompt tokens read | time | CPU | peak memory |\n|---|---|---|---|---|")
        medians = {}
        for way, runs in samples.items():
            mid = medians[way] = {figure: statistics.median(run[figure] for run in runs) for figure in runs[0]}
            times = [run["time"] for run in runs]
            spread = f"{mid['time']:.1f} s ({min(times):.1f} to {max(times):.1f})"
            print(f"| {way} | {mid['read']:,} | {spread} | {mid['cpu']:.1f} s | {mid['peak']:,.0f} MiB |")
    ours = medians.pop(SHARED)
    hold({f"CPU, against {way}": (ours["cpu"] / theirs["cpu"], 1) for way, theirs in medians.items()})
