"""On three seats of a real model, with one of them reading: both charts are left, and each verdict is its receipt's.

A model this small may give a reading that is cut or refused. The chart must then say so, and that is a pass here.
The whole starter panel sits in tests/test_local_models.py.
"""

import json
import re
import signal
import tempfile

from tests.support.models import GRANITE, starter_models
from tests.support.user import User, wait_until

BRIEF = "Where should our background jobs live?\nImmutable goal: No job is lost.\nOptions: Redis; PostgreSQL"
READER_TOKENS = 64  # a whole reading takes this model minutes, and the charts do not depend on it


def verdicts(run):
    """Each node's verdict, after checking both charts against the graph and the receipts."""
    nodes = [node["id"] for node in json.loads((run / "dag.json").read_bytes())["nodes"] if "join" not in node]
    initial, final = ((run / f"dag-chart.{when}.txt").read_text(encoding="utf-8") for when in ("initial", "final"))
    assert [line.split()[1] for line in initial.splitlines()] == nodes
    assert not re.search("PASS|NO_RECEIPT", initial)
    drawn = {line.split()[1]: line.split()[-1] for line in final.splitlines()}
    for node in nodes:
        receipt = run / "node-artifacts" / node / "node-receipt.json"
        status = json.loads(receipt.read_bytes())["status"] if receipt.exists() else "NO_RECEIPT"
        assert drawn[node] == status.replace("DEGRADED", "NEEDS_ATTENTION"), (node, final)
    return drawn


def main():
    with tempfile.TemporaryDirectory() as folder:
        ask = User(folder)
        ask.env |= starter_models()
        seats = [f"--handler={seat}" for seat in ("granite-risk", "granite-cost", "granite-simple")]
        ask.roster({"reader": {"provider": "local", "model": GRANITE, "max_tokens": READER_TOKENS}})
        process = ask.start("roundtable", BRIEF, "--yes", "--json", *seats, "--synthesizer", "reader")
        # Stopping it just as the reading begins throws away none of the models' slow work.
        wait_until(lambda: list(ask.runs.glob("*/*/audit/node-receipt.json")), "the answers", timeout=900)
        process.send_signal(signal.SIGINT)
        run = ask.finish(process).run_dir
        assert verdicts(run)["join"] == "NO_RECEIPT"

        done = ask("run", run, "--json", timeout=1200)
        drawn = verdicts(run)
        assert sum(verdict == "PASS" for node, verdict in drawn.items() if node.startswith("handler-")) >= 3
        reading = json.loads((run / "node-artifacts/reader-1/node-receipt.json").read_bytes())
        assert reading["served_model"] == "ibm-granite/granite-4.0-350m"
        assert reading["usage"]["output_tokens"] > 0
        assert ask("panel-audit", run).code == 0
        print(f"{done.json['status']}; the reader: {reading['detail']}")
