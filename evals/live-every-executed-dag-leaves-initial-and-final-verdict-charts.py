"""On real models, both charts are left and each verdict is its receipt's, whether the run ends or is stopped.

This is the one sitting of the whole starter panel, which costs more than any test does.
A model this small may give a reading that is cut or refused. The chart must then say so, and that is a pass here.
"""

import json
import re
import signal
import tempfile

from tests.support.models import GRANITE, SMOL, starter_models
from tests.support.server import ModelServer
from tests.support.user import CACHE, User, wait_until

BRIEF = "Where should our background jobs live?\nImmutable goal: No job is lost.\nOptions: Redis; PostgreSQL; SQS"
READER_TOKENS = 16  # a whole reading takes this model minutes, and the charts do not depend on it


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


def the_starter_panel_runs_offline_and_every_seat_counts(ask):
    done = ask.roundtable(brief=BRIEF, timeout=1200)
    assert (done.code, done.json["status"]) == (0, "PASS")
    assert set(verdicts(done.run_dir).values()) == {"PASS"}
    seats = done.synthesis["seats"]
    assert [seat["counted"] for seat in seats] == [True] * 5
    assert {seat["vote"] for seat in seats} <= {"opt-1", "opt-2", "opt-3"}
    receipts = [done.receipt(seat["seat"]) for seat in seats]
    assert {receipt["served_model"] for receipt in receipts} == {GRANITE, SMOL}
    assert {receipt["delivery"] for receipt in receipts} == {"unconfirmed"}  # no check word is forced
    assert not [path for path in done.run_dir.rglob("*") if path.is_file() and bytes(CACHE) in path.read_bytes()]
    assert ask("panel-audit", "latest").code == 0


def a_run_is_stopped_in_its_reading_and_goes_on(ask, server):
    seats = server.seats("alpha", "bravo", "charlie")
    ask.roster(seats | {"reader": {"provider": "local", "model": GRANITE, "max_tokens": READER_TOKENS}}, list(seats))
    process = ask.start("roundtable", BRIEF, "--yes", "--json", "--synthesizer", "reader")
    # Stopping it just as the reading begins throws away none of the model's slow work.
    wait_until(lambda: list(ask.runs.glob("*/*/audit/node-receipt.json")), "the answers")
    process.send_signal(signal.SIGINT)
    run = ask.finish(process).run_dir
    assert verdicts(run)["join"] == "NO_RECEIPT"

    done = ask("run", run, "--json", timeout=1200)
    drawn = verdicts(run)
    assert [drawn[f"handler-{seat}"] for seat in seats] == ["PASS"] * 3
    reading = json.loads((run / "node-artifacts/reader-1/node-receipt.json").read_bytes())
    assert reading["served_model"] == GRANITE
    # If the stop came after a first call went out, that call's usage is unknown, and so is the node's total.
    assert reading["attempts"][-1]["usage"]["output_tokens"] > 0
    assert ask("panel-audit", run).code == 0
    print(f"{done.json['status']}; the reader: {reading['detail']}")


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        newcomer, other = User(f"{folder}/starter"), User(f"{folder}/stopped")
        for ask in (newcomer, other):
            ask.env |= starter_models()
        the_starter_panel_runs_offline_and_every_seat_counts(newcomer)
        a_run_is_stopped_in_its_reading_and_goes_on(other, server)
