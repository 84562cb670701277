"""Pre-registered experiments, on a real repository."""

import json
import re
import shlex
import sys

import pytest

from tests.support.builders import git, repository
from tests.support.server import error
from tests.support.user import wait_until

PYTHON = shlex.quote(sys.executable)
TRIAL = """print('{"edge": 0}')\nprint('{"edge": 0.02, "risk": {"drawdown": 0.1}, "sharpe": NaN}')\nprint("bye")\n"""


@pytest.fixture(autouse=True)
def _ready(ask, server):
    repository(ask, {"trial.py": TRIAL})
    ask.roster(server.seats("first", "second"))


def registered(ask, name="e.yaml", **changes):
    fields = {
        "hypothesis": "The signal has an edge.",
        "expected_result": "About 2%.",
        "method": "Walk forward.",
        "data": "2020 to 2024",
        "success_criteria": ["edge >= 0.01"],
        "failure_criteria": ["risk.drawdown > 0.2"],
        "n_trials": 1,
        "command": f"{PYTHON} trial.py",
    }
    ask.write(name, "".join(f"{key}: {json.dumps(value)}\n" for key, value in (fields | changes).items()))
    return ask("experiment", "preregister", name, "--json")


def ruled(ask, name="E1"):
    ask("experiment", "run", name)
    return ask("experiment", "interpret", name, "--yes", "--json")


def says(met, verdict, value=0.1):
    reading = {"criterion": "F1", "met": met, "metric": "risk.drawdown", "value": value, "reason": f"I find it {met}."}
    return json.dumps({"readings": [reading], "verdict": verdict})


def test_it_runs_once_at_the_pinned_commit_and_code_rules_with_no_model(ask, server):
    assert registered(ask).synthesis["experiment"]["commit"] == git(ask, "rev-parse", "HEAD").strip()
    assert "already registered as E1" in registered(ask).err
    assert "has not finished running" in ask("experiment", "interpret", "E1").err
    ask.write("trial.py", """print('{"edge": 9}')""")
    git(ask, "commit", "-qam", "Flatter it")
    done = ruled(ask, "e1")
    found = done.synthesis["experiment"]
    assert found["metrics"] == {"edge": 0.02, "risk.drawdown": 0.1, "sharpe": "NaN"}
    assert (done.code, done.synthesis["verdict"], server.received) == (0, "PASS", [])
    again = ask("experiment", "run", "E1")
    assert again.code == 2
    assert "runs once" in again.err
    assert "runs once" in ask("run", "E1", "--retry").err
    assert ask("experiment", "interpret", "E1", "--json").run_dir == done.run_dir
    assert "edge is 0.02" in ask("experiment", "show", "E1").out
    assert ask("panel-audit", "E1").code == ask("panel-audit", done.run_dir).code == 0
    assert "registered before, as E1" in registered(ask).synthesis["notices"][0]
    assert [row["state"] for row in ask("experiment", "list", "--json").json["experiments"]] == ["PASS", "registered"]
    assert git(ask, "worktree", "list").count("\n") == 1


def test_an_altered_registration_is_refused(ask):
    run, file = registered(ask).run_dir, ask.cwd / "e.yaml"
    text = file.read_text()
    for refused in (registered(ask, success_criteria=["edge > 0"]), ask("experiment", "run", "E1"), ask("run", "E1")):
        assert refused.code == 2
        assert "cannot be edited" in refused.err
    file.write_bytes(f"```yaml\n{text}```\n".replace("\n", "\r\n").encode())
    stored = (run / "request.json").read_text()
    (run / "request.json").write_text(stored.replace("0.01", "0.00"))
    assert ask("experiment", "run", "E1").code == 2
    assert not (run / "node-artifacts/experiment").exists()
    (run / "request.json").write_text(stored)
    assert ask("experiment", "run", "E1").code == 0
    file.write_text(text.replace("0.2", "0.9"))
    assert "cannot be edited" in ask("experiment", "interpret", "E1").err


WRITES = """echo '{"edge": -1, "risk": {"drawdown": 0}}' > "$ROUNDTABLE_METRICS"; echo '{"edge": 1}'"""


@pytest.mark.parametrize(
    ("changes", "ruling", "why"),
    [
        ({"failure_criteria": "edge < 0\n0.1 ≤ risk.drawdown"}, "KILL", "F2 is met"),
        ({"success_criteria": ["edge > risk.drawdown"]}, "INCONCLUSIVE", "no criterion is met"),
        ({"failure_criteria": ["sharpe < 0"]}, "INCONCLUSIVE", "F1 is unknown"),
        ({"command": WRITES, "failure_criteria": ["edge <= −0.5"]}, "KILL", "F1 is met"),
        ({"command": f"{PYTHON} trial.py; exit 3"}, "INCONCLUSIVE", "exited 3"),
        ({"command": "echo no metrics"}, "INCONCLUSIVE", "no line that is a JSON object"),
    ],
)
def test_code_makes_the_ruling(ask, changes, ruling, why):
    registered(ask, **changes)
    done = ruled(ask)
    assert done.synthesis["verdict"] == ruling
    assert why in done.json["detail"]
    assert ask("panel-audit", done.run_dir).code == 0


@pytest.mark.parametrize(
    ("final", "ruling"),
    [
        ('\n{\n  "edge": -1,\n  "note": "a \\" and a }"\n}\nSaved to {folder}, with edge: -1.0\n', "KILL"),
        ('\n{\n  "edge": -1,\n  "runs": [\n    {"edge": 0.5}\n  ]\n}\n', "KILL"),
        ('\n{"edge": 0.4}\r{"edge": -1}\r\n', "KILL"),
        ('\n{"edge": 0.\nFinal metrics\n{\n"edge": -1}\n', "KILL"),
        ('\n{\n  "edge": NaN\n}\n', "INCONCLUSIVE"),
        ('\n{"edge": nan}\n', "INCONCLUSIVE"),
        ("\n{'edge': -1}\n", "INCONCLUSIVE"),
        ('\n{"edge": -', "INCONCLUSIVE"),
        ('\n{"edge": -1, "best":\n{"edge": 0.5}\n', "INCONCLUSIVE"),
        ('\n{"edge": -1, "runs": [\n{"edge": 0.5}\n', "INCONCLUSIVE"),
        ('\nfinal: {"edge": -1}\n', "INCONCLUSIVE"),
        ('\n{"edge": -1}\nThe best step was {"edge": 0.5}\n', "INCONCLUSIVE"),
        ("\n{}\n", "INCONCLUSIVE"),
        ("\nMetrics(edge=-1.0)\n", "INCONCLUSIVE"),
    ],
)
def test_a_line_of_progress_never_stands_in_for_the_final_metrics(ask, final, ruling):
    printed = ask.write(ask.home / "printed", '{"step": 1, "edge": 0.5}' + final)
    ask.install("cat")
    registered(ask, command=f"cat {printed}", failure_criteria=["edge < 0"])
    assert ruled(ask).synthesis["verdict"] == ruling


def test_one_that_died_midway_is_inconclusive_and_never_runs_again(ask):
    log = ask.home / "log"
    registered(ask, command=f"echo ran >> {log}; while :; do :; done")
    process = ask.start("experiment", "run", "E1")
    wait_until(log.exists, "the command")
    process.kill()
    ask.finish(process)
    assert "INCONCLUSIVE" in ask("experiment", "list").out
    assert "INCONCLUSIVE" in ask("experiment", "run", "E1").err
    assert ask("run", "E1", "--json").synthesis["verdict"] == "INCONCLUSIVE" == ruled(ask).synthesis["verdict"]
    assert log.read_text() == "ran\n"
    assert git(ask, "worktree", "list").count("\n") == 1


def test_seats_read_the_rest_and_are_overruled_or_disputed_on_the_record(ask, server):
    prose = {"failure_criteria": ["The drawdown would frighten a client"]}
    registered(ask, **prose)
    server.script("first", says(True, "PASS", value=0.5), says(True, "PASS"))
    server.script("second", error(400), says(True, "KILL"))
    alone = ruled(ask)
    assert "cites risk.drawdown as 0.5, but it is 0.1" in server.calls("first")[1].prompt
    assert (alone.json["status"], alone.synthesis["verdict"]) == ("DEGRADED", "KILL")
    both = ruled(ask)
    assert len(server.calls("first")) == 2
    assert ask("panel-audit", both.run_dir).code == 0
    assert (both.code, both.synthesis["experiment"]["overruled"]) == (0, {"first": "PASS"})
    assert "first said PASS" in ask("experiment", "show", "E1").out[:900]

    registered(ask, "f.yaml", n_trials=2, **prose)
    server.script("second", says(False, "PASS"))
    assert ruled(ask, "E2").synthesis["verdict"] == "INCONCLUSIVE"
    calls, shown = len(server.received), ask("experiment", "interpret", "E2", "--yes").out
    assert "F1 is disputed" in shown
    shown = ask("experiment", "show", "E2").out
    assert "I find it True." in shown
    assert "I find it False." in shown
    assert len(server.received) == calls


def test_one_fallback_for_both_seats_hides_no_dispute(ask, server):
    ask.roster(server.seats("first", "second", fallback="spare") | server.seats("spare"), ["first", "second"])
    registered(ask, failure_criteria=["The drawdown would frighten a client"])
    for down in ("first", "second"):
        server.script(down, error(400))
    server.script("spare", says(True, "KILL"), says(False, "PASS"))
    assert "dispute F1" in ruled(ask).json["detail"]


def test_the_rosters_cap_holds_for_an_interpretation(ask, server):
    ask.roster(server.seats("first", "second", price={"input": 9, "output": 9}), max_spend=0.01)
    registered(ask, failure_criteria=["The drawdown would frighten a client"])
    assert ruled(ask).json["status"] == "BLOCKED"
    assert not server.received


def test_a_deleted_experiment_leaves_its_ruling_to_no_other(ask):
    registered(ask)
    ruled(ask)
    ask("runs", "--delete", "E1")
    assert registered(ask, "f.yaml", hypothesis="Another.").run_dir.name == "E2"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"method": None}, "`method` is missing"),
        ({"n_trails": 3}, "line 9: unknown key"),
        ({"n_trials": "few"}, "n_trials"),
    ],
)
def test_a_bad_registration_names_its_cause(ask, changes, cause):
    done = registered(ask, **changes)
    assert done.code == 2
    assert cause in done.err
    assert not ask.runs.exists()


def test_its_id_stands_for_its_ruling_and_no_list_calls_a_killed_hypothesis_a_pass(ask):
    registered(ask, failure_criteria=["risk.drawdown > 0.05"])
    assert ruled(ask).synthesis["verdict"] == ask("show", "E1", "--json").synthesis["verdict"] == "KILL"
    ask("export", "E1", "adr")
    assert "ruled KILL)" in (ask.cwd / "adr/index.md").read_text()
    assert re.findall(r"\((.+)\) The signal", ask("runs").out) == ["ruled KILL"]
    assert [row["ruling"] for row in ask("runs", "--json").json["runs"]] == ["ruled KILL", "no ruling"]


def test_a_seat_that_failed_is_itself_asked_again(ask, server):
    ask.roster(server.seats("first", "second", "named"), ["first", "second"])
    server.script("named", error(400), says(False, "PASS"))
    assert "no program 'pyhton'" in str(registered(ask, "typo.yaml", command="pyhton trial.py").json["preview"])
    registered(ask, failure_criteria=["The drawdown is too deep."])
    ask("experiment", "run", "E2")
    assert ask("experiment", "interpret", "E2", "--handler", "named", "--yes").code == 4
    assert ask("experiment", "interpret", "E2", "--yes").code == 0
    assert [got.model for got in server.received] == ["named"] * 2
