"""Runs that a release stored. Never edit or remake them: a new format adds a folder, with tests/support/store.py."""

import json
import shutil

import pytest

from ask.records.base import FORMAT_VERSION
from tests.support.store import STORED
from tests.support.workflows import JOBS

SINCE = {"flow": 2, "documents": 2, "review": 2}  # the first format of which each later job has a run
EACH = [f"format-{version}/{job}" for job in JOBS for version in range(SINCE.get(job, 1), FORMAT_VERSION + 1)]


def opened(ask, name):
    shutil.copytree(STORED / name, ask.runs)
    return max(ask.runs.iterdir())


def keeps(new, old):
    """Whether `new` has all that `old` has. It may have gained keys."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


@pytest.mark.parametrize("name", EACH)
def test_a_stored_run_is_shown_audited_and_resumed(ask, name):
    run = opened(ask, name)
    seal = json.loads((run / "execution-status.json").read_bytes())["seal"]
    told = json.loads((run / "node-artifacts/join/synthesis.json").read_bytes())
    sealed = {key: told[key] for key in ("status", "workflow", "verdict", "votes", "agreement", "seats", "dissent")}
    assert ask("panel-audit", run, "--seal", seal).code == 0
    assert run.name in ask("runs", "--all", "--json").out
    for form in ("md", "html"):
        whole = ["--full"] if name.endswith("/review") and form == "md" else []  # or it is only a short comment
        assert "PASS" in ask("show", run, "--format", form, *whole).out
    shown = ask("show", run, "--json")
    assert shown.json["seal"] == seal
    assert keeps(shown.synthesis, sealed)
    if (run / "addenda").exists():
        assert [check["result"] for check in shown.synthesis["checks"]] == ["held"]
        assert shown.synthesis["decisions"]
    else:
        assert keeps(json.loads(shown.out.replace(f"{run}/", ""))["synthesis"], told)  # it gives whole paths

    # As if it had been killed just before its join. The server that answered is long gone, so nothing can be called.
    shutil.rmtree(run / "node-artifacts/join")
    shutil.rmtree(run / "addenda", ignore_errors=True)
    (run / "execution-status.json").unlink()
    resumed = ask("run", run, "--json")
    assert resumed.code == 0
    assert keeps(resumed.synthesis, sealed)
    assert ask("panel-audit", run).code == 0


@pytest.mark.parametrize("name", [name for name in EACH if name.endswith("/roundtable")])
def test_a_stored_roundtable_is_read_again_by_a_new_seat(ask, server, name):
    run = opened(ask, name)
    ask.roster(server.seats("newcomer"))
    child = ask("run", run, "--synthesizer", "newcomer", "--json")
    assert child.json["status"] == "PASS"
    assert ask("panel-audit", child.run_dir).code == 0
    assert [(got.model, got.is_reading) for got in server.received] == [("newcomer", True)]
