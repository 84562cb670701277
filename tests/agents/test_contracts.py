"""What each known program is started with, and what the preview says of it. agy can only be imitated."""

import json
import os
from pathlib import Path

import pytest

from ask.handlers import prices
from ask.handlers.agents import installed_programs
from ask.records.errors import BadInput
from ask.records.seat import Seat
from tests.agents.seats import LOGIN, python_program, recording_program
from tests.support.user import QUEUE

ARGUMENTS = {
    "claude": [
        "-p",
        "--output-format=stream-json",
        "--verbose",
        "--include-partial-messages",
        "--safe-mode",
        "--restricted",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        "--tools=",
        "--system-prompt=Answer the message from its own text and what you know. You have no tools and no files.",
        "--model=m1",
        "--effort=high",
    ],
    "codex": [
        "exec",
        "--json",
        "--ephemeral",
        "--skip-git-repo-check",
        "--ignore-user-config",
        "--ignore-rules",
        "--sandbox=read-only",
        "--config=approval_policy=never",
        "--config=web_search=disabled",
        "--config=project_doc_max_bytes=0",
        "--config=agents.enabled=false",
        "--config=skills.include_instructions=false",
        "--config=tools.experimental_request_user_input.enabled=false",
        "--config=features.apps=false",
        "--config=features.plugins=false",
        "--config=features.hooks=false",
        "--config=features.shell_tool=false",
        "--config=features.unified_exec=false",
        "--config=features.view_image=false",
        "--config=features.multi_agent=false",
        "--config=features.goals=false",
        "--config=features.image_generation=false",
        "--config=features.sleep_tool=false",
        "--config=features.code_mode_host=false",
        "--config=features.unbounded_connection_retries=false",
        "--model=m1",
        "--config=model_reasoning_effort=high",
        "-",
    ],
    "gemini": [
        "--output-format=stream-json",
        "--approval-mode=default",
        "--extensions=none",
        "--allowed-mcp-server-names=none",
        "--policy={aside}/tools.toml",
        "--model=m1",
    ],
    "grok": [
        "--prompt-file={aside}/prompt.md",
        "--verbatim",
        "--output-format=streaming-json",
        "--no-auto-update",
        "--tools=read_file,grep,list_dir",
        "--disallowed-tools=read_file,grep,list_dir,search_tool,use_tool",
        "--sandbox=read-only",
        "--model=m1",
        "--effort=high",
    ],
    "agy": [
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--print-timeout=24h",
        "--model=m1",
        "--effort=high",
    ],
}
WEB = "Research the message with your web search tool, then answer it. You have no other tools and no files."
REPO = (
    "Research the message in the repository at {workspace} (not your working folder, so use full paths), "
    "then answer it. Read nothing outside it. You cannot change files or reach the web."
)


def changed(program, changes, *added):
    """The arguments of a plain seat, with some given new values and others added before the model."""
    plain, at = ARGUMENTS[program], ARGUMENTS[program].index("--model=m1")
    kept = [next((name + value for name, value in changes.items() if word.startswith(name)), word) for word in plain]
    return [*kept[:at], *added, *kept[at:]]


RESEARCH_ARGUMENTS = {
    ("claude", "web"): changed(
        "claude",
        {"--tools=": "WebSearch", "--system-prompt=": WEB},
        "--permission-prompts=none",
        "--allowed-tools=WebSearch",
    ),
    ("claude", "repo"): changed(
        "claude",
        {"--tools=": "Read,Glob,Grep", "--system-prompt=": REPO},
        "--permission-prompts=none",
        "--add-dir={workspace}",
    ),
    ("codex", "web"): changed(
        "codex",
        {"--config=web_search=": "live", "--config=features.code_mode_host=": "true"},
        f"--config=developer_instructions={WEB}",
    ),
    ("codex", "repo"): changed(
        "codex",
        {f"--config=features.{name}=": "true" for name in ("shell_tool", "unified_exec", "code_mode_host")},
        "--config=shell_environment_policy.inherit=core",
        "--config=allow_login_shell=false",
        "--config=features.shell_snapshot=false",
        f"--config=developer_instructions={REPO}",
    ),
    ("gemini", "web"): ARGUMENTS["gemini"],  # its tools are in the policy file
    ("gemini", "repo"): ARGUMENTS["gemini"],
}
GROK_TEXT = {"type": "text", "data": "Use PostgreSQL."}
AGY_TEXT = {"event": "step_update", "step_update": {"step_type": "agent_response", "text_delta": "Use PostgreSQL."}}
CODEX_TEXT = {"type": "item.completed", "item": {"type": "agent_message", "text": "Use PostgreSQL."}}


def agy_result(**fields):
    return {"event": "result", "result": {"status": "SUCCESS", "response": "Use PostgreSQL."} | fields}


@pytest.mark.parametrize(("program", "access"), [*((program, None) for program in ARGUMENTS), *RESEARCH_ARGUMENTS])
def test_each_program_is_started_with_exactly_these_arguments(program, access, seats, ask):
    started = recording_program(ask, program)
    arguments = RESEARCH_ARGUMENTS[program, access] if access else ARGUMENTS[program]
    effort = None if program == "gemini" else "high"
    seat = {"program": program, "model": "m1", "effort": effort, "accept_risk": True, "access": access}

    assert seats.failure(**seat, workspace=ask.cwd).outcome == "empty"

    seen = started()
    assert seats.route(**seat).dispatch == {"command": [program, *arguments]}
    assert seen["argv"] == [word.format(aside=Path(seen["cwd"]).parent, workspace=ask.cwd) for word in arguments]
    assert sorted(seen["found"]) == ([".gemini", ".geminiignore"] if program == "gemini" else [])
    assert seen["group"] != os.getpgrp()
    assert not Path(seen["cwd"]).parent.exists()


def test_repo_access_with_no_repository_starts_nothing(seats, ask):
    recording_program(ask, "claude")
    failures = [seats.failure(program="claude", access="repo", workspace=where) for where in (None, ask.cwd / "gone")]
    assert [(each.outcome, "no repository" in each.detail) for each in failures] == [("blocked", True)] * 2
    assert not (ask.home / "claude.json").exists()


def test_the_preview_names_a_researchers_access(seats):
    assert seats.route(program="claude", access="web").destination.endswith("claude, with web search only")
    assert seats.route(program="codex", access="repo").destination.endswith("read-only access to the repository")


def test_a_command_replaces_the_executable_and_leads_the_arguments(seats, ask):
    started = recording_program(ask, "sandboxed", CODEX_TEXT, {"type": "turn.completed"})
    seat = {"program": "codex", "command": ["sandboxed", "--", "codex"], "model": "m1", "effort": "high"}

    assert seats.call(**seat).text == "Use PostgreSQL."

    assert started()["argv"] == ["--", "codex", *ARGUMENTS["codex"]]
    assert seats.route(**seat).destination == "m1 through codex, run as the command sandboxed -- codex"


def test_keys_and_billing_switches_are_removed_but_the_programs_own_login_stays(seats, ask):
    started = recording_program(ask, "claude")
    paid = {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK"}
    others = {"OPENAI_API_KEY_2", "AWS_BEARER_TOKEN_BEDROCK", "CODEX_ACCESS_TOKEN", "GITHUB_TOKEN"}
    ask.env |= dict.fromkeys(paid | others, "x") | {"CLAUDE_CODE_OAUTH_TOKEN": LOGIN, "HTTPS_PROXY": "kept"}

    seats.failure(program="claude")
    env = started()["env"]
    assert not env.keys() & (paid | others)
    assert (env["CLAUDE_CODE_OAUTH_TOKEN"], env["HTTPS_PROXY"]) == (LOGIN, "kept")

    seats.failure(program="claude", keep_keys=True)
    assert started()["env"].keys() >= paid | others


def test_the_route_says_who_pays_and_which_seats_share_an_account(seats, ask):
    recording_program(ask, "claude")
    (ask.home / ".claude-work").mkdir()
    kinds = [{}, {"profile": "work"}, {"keep_keys": True}, {"key_env": "MINE"}]
    routes = [seats.route(program="claude", **kind) for kind in kinds]

    assert [route.billing for route in routes] == ["subscription", "subscription", "metered", "metered"]
    assert [route.problem for route in routes] == [None] * 4
    assert len({route.account for route in routes}) == 4
    assert seats.route(program="claude", model="opus").account == routes[0].account
    assert routes[3].destination == "the default model through claude, key from $MINE"
    assert not (ask.home / "claude.json").exists()  # nothing was run


def test_a_seat_that_is_not_ready_says_how_to_get_it_ready(seats, ask):
    assert "npm install -g @openai/codex" in seats.route(program="codex").problem
    recording_program(ask, "codex")
    assert f"CODEX_HOME={ask.home}/.codex-work codex login" in seats.route(program="codex", profile="work").problem


def claude_of_version(ask, version):
    refusal = "error: unknown option '--restricted'"
    python_program(
        ask, "claude", f"print('{version} (Claude Code)') if '--version' in sys.argv else sys.exit({refusal!r})"
    )


def test_a_claude_that_is_too_old_for_a_seats_flags_is_not_ready_until_it_is_upgraded(ask):
    claude = {"provider": "cli", "program": "claude"}
    ask.roster({"plain": claude, "scout": claude | {"access": "web"}}, ["plain"])

    def problems(version):
        claude_of_version(ask, version)
        return [row["problem"] for row in ask("doctor", "--json").json["seats"]]

    plain, scout = problems("2.1.248")
    assert plain is None
    assert "claude 2.1.248 is too old, as this seat needs 2.1.259 or later; upgrade it" in scout
    assert problems("2.1.259") == problems("2.10.0") == [None, None]
    assert "needs 2.1.248" in problems("2.1.99")[0]
    assert "too old" in ask.roundtable().json["detail"]
    claude_of_version(ask, "2.1.248")
    assert ask("roundtable", QUEUE, "--dry-run", "--json").json["preview"]["blocked"] is None


def test_an_old_claude_behind_a_command_is_blocked_when_it_refuses_a_flag(seats, ask):
    claude_of_version(ask, "2.1.247")
    failure = seats.failure(program="claude", command=["claude"])
    assert (failure.outcome, failure.unbilled) == ("blocked", True)
    assert "unknown option '--restricted'" in failure.detail
    assert "upgrade it" in failure.detail


def test_grok_as_an_engineer_keeps_its_file_tools_but_not_those_of_mcp_servers(seats):
    words = seats.route(program="grok", access="write").dispatch["command"]
    assert [word for word in words if "tools=" in word] == ["--disallowed-tools=search_tool,use_tool"]


def test_agy_runs_only_once_its_risk_is_accepted(seats, ask):
    recording_program(ask, "agy", agy_result())

    assert "accept_risk: true" in seats.route(program="agy").problem
    assert seats.failure(program="agy").outcome == "blocked"
    assert not (ask.home / "agy.json").exists()

    route = seats.route(program="agy", accept_risk=True)
    assert route.problem is None
    assert "web search" in route.warnings[0]


def test_installed_programs_come_in_order_of_preference_and_never_include_agy_or_gemini(seats, ask):
    for name in ("agy", "grok", "claude", "gemini"):
        recording_program(ask, name)
    with seats.as_user():
        assert installed_programs() == ["claude", "grok"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "names no program"),
        ({"program": "cluade"}, "Did you mean 'claude'"),
        ({"program": "claude", "effort": "minimal"}, "Choose from low, medium"),
        ({"program": "gemini", "effort": "high"}, "no such setting"),
        ({"program": "claude", "model": "--dangerously-skip-permissions"}, "looks like a flag"),
        ({"program": "claude", "base_url": "http://127.0.0.1:1"}, "`base_url` means nothing"),
        ({"program": "claude", "options": {"a": "b"}}, "`options` means nothing"),
        ({"program": "claude", "profile": "../x"}, "neither a name nor a full path"),
        ({"program": "agy", "profile": "work"}, "no profiles"),
        ({"program": "grok", "access": "web"}, "cannot hold grok to `access: web`"),
        ({"command": ["mine"], "access": "repo"}, "cannot hold its command"),
        ({"command": ["mine"], "effort": "high"}, "`effort` means nothing"),
        ({"command": ["mine"], "key_command": ["pass"]}, "key_env"),
        ({"command": ["mine", "a\0"]}, "null character"),
    ],
)
def test_settings_that_can_never_work_are_refused(settings, words, seats):
    with pytest.raises(BadInput, match=words):
        seats.route(**settings)


def test_a_programs_write_to_the_cache_costs_what_it_does_through_an_api(seats, ask):
    usage = {"input_tokens": 75, "cache_creation_input_tokens": 1000, "output_tokens": 100}
    recording_program(ask, "claude", {"type": "result", "result": "Use PostgreSQL.", "usage": usage})

    reply = seats.call("Which?", program="claude")

    priced = Seat(name="claude", provider="cli", price={"input": 2, "output": 10})
    assert prices.cost(priced, reply.usage).usd == pytest.approx((75 * 2 + 1000 * 2.5 + 100 * 10) / 1e6)


def test_grok_gets_its_prompt_in_a_file_and_its_list_price_is_no_cost(seats, ask):
    usage = {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 40}
    end = {"type": "end", "stopReason": "end_turn", "usage": usage, "modelUsage": {"g": {}}, "total_cost_usd": 1}
    started = recording_program(ask, "grok", "A banner", {"type": "thought", "data": "Hm."}, GROK_TEXT, end)

    reply = seats.call("Which “queue”?\r\n", program="grok")

    assert (started()["files"], started()["stdin"]) == (["Which “queue”?\r\n"], "")
    assert (reply.text, reply.served_model, reply.cost_usd) == ("Use PostgreSQL.", "g", None)
    assert (reply.usage.input_tokens, reply.end_proven) == (100, True)


def test_agy_gets_its_prompt_as_one_event(seats, ask):
    init, usage = {"event": "init", "init": {"model": "g"}}, {"input_tokens": 100, "output_tokens": 40}
    started = recording_program(ask, "agy", init, AGY_TEXT, agy_result(usage=usage))

    reply = seats.call("Which\nqueue?", program="agy", accept_risk=True)

    assert json.loads(started()["stdin"]) == {"event": "user", "message": {"content": "Which\nqueue?"}}
    assert (reply.text, reply.served_model, reply.usage.output_tokens) == ("Use PostgreSQL.", "g", 40)
    assert not reply.end_proven


def test_codex_names_the_model_that_it_was_rerouted_to(seats, ask):
    notice = {"type": "item.completed", "item": {"type": "error", "message": "model rerouted: m1 -> m2 (Busy)"}}
    recording_program(ask, "codex", notice, CODEX_TEXT, {"type": "turn.completed"})
    reply = seats.call(program="codex", model="m1")
    assert (reply.served_model, reply.warnings) == ("m2", ["model rerouted: m1 -> m2 (Busy)"])


@pytest.mark.parametrize(
    ("program", "events", "outcome", "words"),
    [
        ("codex", [{"type": "item.started", "item": {"type": "web_search"}}], "failed", "tool (web_search)"),
        ("codex", [CODEX_TEXT], "cut_off", "before it reported an end"),
        ("claude", [{"type": "result", "result": "Plan usage: 3%", "num_turns": 0}], "empty", "Plan usage"),
        ("gemini", [{"type": "message", "role": "assistant", "content": 7}], "failed", "cannot read"),
        ("grok", [{"type": "tool_call", "toolName": "grep"}], "failed", "tool (grep)"),
        ("grok", [GROK_TEXT, {"type": "end", "stopReason": "max_tokens"}], "cut_off", "token cap"),
        ("grok", [GROK_TEXT, {"type": "end"}], "cut_off", "no reason given"),
        ("grok", [{"type": "error", "message": "You are not authenticated."}], "blocked", "grok login"),
        ("agy", [{"step_update": {"step_type": "tool", "tool_name": "search_web"}}], "failed", "tool (search_web)"),
        ("agy", [agy_result(response="", denied_actions=[{"action": "command"}])], "failed", "denied"),
        ("agy", [AGY_TEXT, agy_result(status="ERROR", error="it broke")], "cut_off", "it broke"),
    ],
)
def test_exit_0_does_not_make_an_answer(program, events, outcome, words, seats, ask):
    recording_program(ask, program, *events)
    failure = seats.failure(program=program, accept_risk=True)
    assert failure.outcome == outcome
    assert words in failure.detail
