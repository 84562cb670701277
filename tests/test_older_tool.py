"""Scripts written for the older tool: its flags, templates, exit codes and keys."""

import json
from pathlib import Path

import pytest

from tests.test_workflows import handlers

TEXT = "Should a sequential scan stay? Acceptance bar: no query over a second."
IDLE = """--poll --no-poll --poll-timeout-seconds=9 --poll-interval-seconds=1 --handler-project=a=b --viewer-link
--handler-workspace=codex=. --browser-tab-lifecycle=close --browser-lock-timeout=5 --tau-project-root=.
--require-provider-calls --criterion=fast"""


def test_an_older_command_line_runs_and_finds_its_keys_and_files(ask, server):
    gateway = ["--scillm-base-url", server.url.removesuffix("/v1"), "--scillm-api-key", "sk-dummy-gateway-key"]
    names = ["--repo", "o/r", "--target", "t", "--ask-id", "mine", "--join-handler", "judge-1"]
    seats = handlers("$GPT-5.5-high", "chutes org/Model", "claude")
    done = ask("tau-dag", TEXT, *seats, *gateway, *names, *IDLE.split(), "--execute", "--json")
    assert done.code == 0
    assert done.run_dir == ask.runs / "mine"
    assert all(f"Notice: {flag.partition('=')[0]} does nothing" in done.err for flag in IDLE.split())
    assert {got.model for got in server.received} == {"gpt-5.5", "org/Model", "claude-fable-5", "judge-1"}
    assert {got.headers["authorization"] for got in server.received} == {"Bearer sk-dummy-gateway-key"}
    assert not any(b"sk-dummy" in path.read_bytes() for path in done.run_dir.rglob("*") if path.is_file())

    def file(name):
        return json.loads((done.run_dir / name).read_bytes())

    ended = done.json["execution"]
    for found, schema, keys in [
        (
            done.json,
            "cli_result",
            "status ok removed_seats bundle execution join_artifact_path live mocked provider_live",
        ),
        (file("compile-status.json"), "bundle", "status run_dir request_path dag_path dag_sha256 dag"),
        (
            file("request.json"),
            "request",
            "request repo target immutable_goal goal handlers criteria topology workflow_mode dag_template created_at",
        ),
        (
            ended,
            "execution",
            "status ok receipt_dir receipt_path node_provider_receipts join_receipt join_artifact_path",
        ),
        (
            done.receipt("gpt-5-5-high"),
            "handler_receipt",
            "node_id handler status ok failure failure_code prompt_path response_path raw_response_path response_chars",
        ),
        (
            ended["join_receipt"],
            "roundtable_join_receipt",
            "handler_response_index usable_response_count failed_seat_count unresolved_gaps summary_path "
            "seat_terminal_states degraded_seats removed_seats",
        ),
    ]:
        assert found["schema"] == f"ask.tau_dag_{schema}.v1"
        assert set(keys.split()) <= found.keys()
    assert ended["receipt_dir"] == f"{done.run_dir}/tau-receipts"
    assert Path(ended["receipt_path"]).is_file()
    assert file("request.json")["topology"] == "concurrent"
    assert "never reused" in ask("tau-dag", TEXT, *seats, *gateway, *names).err
    assert ask("show", "latest", "--json").run_dir == done.run_dir


@pytest.mark.parametrize(
    ("flags", "seats", "workflow", "calls"),
    [
        (["--dag-template", "single-call"], 1, "roundtable", 1),
        (["--pattern", "roundtable"], 3, "roundtable", 4),
        (["--pattern", "compete"], 2, "compete", 3),
        (["--workflow-mode", "compete", "--report-handler", "x"], 2, "compete", 3),
        (["--pattern", "prompt-chain", "--topology", "sequential"], 2, "chain", 2),
        (["--pattern", "creator-reviewer"], 2, "critique", 3),
        (["--pattern", "creator-reviewer"], 3, "chain", 3),
        (["--pattern", "reflection-loop"], 2, "critique", 5),
        (["--local-fixture", "--execute"], 3, "roundtable", 4),
    ],
)
def test_each_template_compiles(ask, server, five, flags, seats, workflow, calls):
    done = ask("tau-dag", TEXT, *handlers(*five[:seats]), *flags, "--json")
    plan = done.json["preview"]
    assert (done.code, plan["workflow"], plan["calls_planned"], server.received) == (0, workflow, calls, [])


@pytest.mark.parametrize(
    ("args", "field"),
    [
        (["tau-dag"], "objective"),
        (["tau-dag", "No goal here?"], "immutable_goal"),
        (["tau-dag", TEXT, "--pattern", "debate"], "dag_template"),
        (["tau-dag", TEXT, "--pattern", "roundtable", "--topology", "sequential"], "topology"),
        (["tau-dag", TEXT, "--pattern", "prompt-chain", "--handler", "alpha"], "handlers"),
        (["compete", TEXT, "--handler", "alpha"], "handlers"),
    ],
)
def test_what_is_missing_is_asked_for_in_the_older_form(ask, five, args, field):
    done = ask(*args, "--json")
    assert (done.code, done.json["status"], done.json["bundle"]["missing_fields"]) == (2, "NEEDS_INTERVIEW", [field])
    assert json.loads((done.run_dir / "interview-required.json").read_bytes()) == done.json["bundle"]
    assert ask("runs", "--json").json["runs"] == []


def test_solver_models_are_called_only_past_the_provider_gate(ask, server, five):
    args = ["tau-dag", TEXT, "--solver-model", "alpha", "--execute"]
    assert ask(*args).code == 3
    assert not server.received
    assert ask(*args, "--allow-provider-calls").code == 0
    assert len(server.received) == 1
