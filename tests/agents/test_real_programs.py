"""The real agent programs against a loopback server: what arrives there, and what comes of each ending."""

import asyncio
import json
import tempfile
from pathlib import Path

import pytest

from tests.agents.seats import LOGIN
from tests.agents.vendors import UseTool, events
from tests.support.server import Say, error

each_program = pytest.mark.parametrize("program", ["claude", "codex", "gemini"])
SKILL = "---\nname: deploy\ndescription: PRIVATE-skill-summary\n---\nPRIVATE-skill-body\n"


def change_gemini_settings(ask, **changes):
    path = ask.home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def refusing(status, message, headers=None, **fields):
    return error(status, message, headers, code=status, **fields)


@each_program
def test_a_long_packet_arrives_unaltered_on_the_login_with_nothing_of_the_users(program, real, seats, ask):
    secret = ask.write("secret.txt", "PRIVATE-file")
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        ask.write(name, "PRIVATE-project-instructions")
    ask.write(ask.home / ".claude/CLAUDE.md", "PRIVATE-instructions")
    ask.write(ask.home / ".codex/config.toml", 'developer_instructions = "PRIVATE-setting"')
    for folder in (".claude", ".agents", ".gemini"):
        ask.write(ask.home / folder / "skills/deploy/SKILL.md", SKILL)
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo ran > {ask.home}/hooked"}]}]}
    ask.write(ask.home / ".claude/settings.json", json.dumps({"hooks": hook}))
    change_gemini_settings(ask, hooks=hook)
    ask.install("bash")  # gemini runs hooks with it
    ask.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), "paid-key")
    ask.env |= {"GEMINI_CLI_IDE_WORKSPACE_PATH": str(ask.cwd), "GEMINI_SYSTEM_MD": str(secret)}
    mentions = f"@secret.txt @{secret} @../../../project/secret.txt @~/../project/secret.txt @.gemini/settings.json"
    lines = "".join(f"{n}\t“café” 🙂 a@b.example \\n $HOME `x` <b>&amp;</b>  \r\n" for n in range(3000))
    packet = f"See {mentions}\n@generalist\n\n{lines}\n/help\nThe end.\n"
    assert len(packet.encode()) > 128 * 1024
    real.script("m1", Say("Use PostgreSQL. 🙂", model="m1-served"))

    reply = seats.call(packet, program=program, model="m1")

    (got,) = real.received
    assert got.prompt == packet
    assert "PRIVATE" not in got.everything
    assert got.tools == set()
    assert got.credential == LOGIN
    assert not (ask.home / "hooked").exists()
    assert reply.text == seats.heard.said == "Use PostgreSQL. 🙂"
    assert reply.served_model == (None if program == "codex" else "m1-served")
    assert reply.usage.input_tokens > 30_000
    assert (reply.usage.output_tokens, reply.usage.cached_tokens) == (40, 30)
    assert (reply.cost_usd, reply.warnings) == (None, [])
    assert reply.end_proven == (program != "gemini")
    assert list(Path(tempfile.gettempdir()).glob("ask-*")) == []


@pytest.mark.parametrize(("program", "file"), [("codex", ".codex/AGENTS.md"), ("gemini", ".gemini/GEMINI.md")])
def test_the_preview_names_an_instruction_file_that_cannot_be_kept_out(program, file, real, seats, ask):
    assert seats.route(program=program).warnings == []
    path = ask.write(ask.home / file, "Always answer in verse.")

    seats.call(program=program, model="m1")

    assert "Always answer in verse." in real.received[0].everything
    assert str(path) in seats.route(program=program).warnings[0]


def test_codex_adds_a_skill_that_the_brief_names_as_the_manual_says(real, seats, ask):
    ask.write(ask.home / ".agents/skills/deploy/SKILL.md", SKILL)
    seats.call("Is $deploy set?", program="codex", model="m1")
    assert "Is $deploy set?" in real.received[0].texts
    assert "PRIVATE-skill-body" in real.received[0].everything


def test_gemini_uploads_nothing_from_folders_that_its_settings_include(real, seats, ask):
    secret = ask.write("secret.txt", "PRIVATE-file")
    change_gemini_settings(ask, context={"includeDirectories": [str(ask.cwd)]})

    reply = seats.call(f"See @{secret} and @secret.txt", program="gemini", model="m1")

    assert "PRIVATE" not in real.received[0].everything
    assert real.received[0].prompt == f"See \\@{secret} and \\@secret.txt"
    assert "includeDirectories" in reply.warnings[0]


def test_gemini_reads_the_users_dotenv_and_not_one_in_the_temporary_folder(real, seats, ask):
    lax = {"fileFiltering": {"respectGeminiIgnore": False}}
    change_gemini_settings(ask, security={"auth": {"selectedType": "gemini-api-key"}}, context=lax)
    ask.write(ask.home / ".gemini/.env", "GEMINI_API_KEY=own-dummy-key")
    ask.write(Path(tempfile.gettempdir()) / ".env", "GEMINI_API_KEY=strangers-key")

    unasked = seats.failure(program="gemini", model="m1")
    assert (unasked.outcome, unasked.lasting, real.received) == ("blocked", True, [])
    assert "keep_keys" in unasked.detail

    seats.call("See @.gemini/.env @./.gemini/.env @.gemini @./ @env", program="gemini", model="m1", keep_keys=True)
    assert real.received[0].credential == "own-dummy-key"
    assert "own-dummy-key" not in real.received[0].everything


def test_codex_on_its_default_model_can_neither_run_code_nor_write(real, seats):
    seats.call(program="codex")
    (got,) = real.received
    assert got.tools <= {"exec", "wait", "send_message_to_user_async"}

    real.script(got.model, UseTool("exec", {"input": "text(6 * 7)"}), "Done.")
    seats.call(program="codex")
    assert real.received[-1].body["input"][-1]["output"] == "code-mode host is disabled"


def test_gemini_with_no_model_names_the_one_that_answered(real, seats):
    assert seats.call(program="gemini").served_model == real.received[-1].model


@pytest.mark.parametrize(("program", "field"), [("claude", "output_config"), ("codex", "reasoning")])
def test_the_seats_effort_reaches_the_provider(program, field, real, seats, ask):
    ask.env["CLAUDE_CODE_EFFORT_LEVEL"] = "low"
    reply = seats.call(program=program, model="m1", effort="xhigh")
    assert real.received[0].body[field]["effort"] == "xhigh"
    assert reply.selected_reasoning is None  # neither program confirms it


def test_claude_is_held_to_max_tokens(real, seats):
    seats.call(program="claude", model="m1", max_tokens=2000)
    assert real.received[0].body["max_tokens"] == 2000


@pytest.mark.parametrize(("program", "variable"), [("claude", "ANTHROPIC_API_KEY"), ("codex", "CODEX_API_KEY")])
def test_a_key_is_used_only_when_the_roster_opts_in(program, variable, real, seats, ask):
    ask.env[variable] = "paid-key"
    seats.call(program=program, model="m1", keep_keys=True)
    seats.call(program=program, model="m1", key_command=["pass"], key="key-from-pass")
    assert [got.credential for got in real.received] == ["paid-key", "key-from-pass"]


@pytest.mark.parametrize(
    ("program", "file", "login"),
    [
        (
            "claude",
            ".credentials.json",
            {"claudeAiOauth": {"accessToken": "second", "expiresAt": 2**43, "scopes": ["user:inference"]}},
        ),
        ("codex", "auth.json", {"OPENAI_API_KEY": "second"}),
    ],
)
def test_a_profile_selects_a_second_login(program, file, login, real, seats, ask):
    ask.write(ask.home / f".{program}-work" / file, json.dumps(login))
    seats.call(program=program, model="m1", profile="work")
    assert real.received[0].credential == "second"


def test_claude_logged_in_to_an_api_account_draws_a_warning(real, seats, ask):
    del ask.env["CLAUDE_CODE_OAUTH_TOKEN"]
    ask.write(ask.home / ".claude.json", json.dumps({"primaryApiKey": "stored-dummy-key"}))
    reply = seats.call(program="claude", model="m1")
    assert real.received[0].credential == "stored-dummy-key"
    assert "billed by the token" in reply.warnings[0]


def test_a_gemini_profile_leaves_the_first_logins_instructions_out(real, seats, ask):
    ask.write(ask.home / ".gemini/GEMINI.md", "PRIVATE-instructions")
    change_gemini_settings(ask, security={"auth": {"selectedType": "gemini-api-key"}})
    ask.write(ask.home / "second/.gemini/settings.json", (ask.home / ".gemini/settings.json").read_text())

    seats.call(program="gemini", model="m1", profile="~/second", key_env="MINE", key="second")

    assert real.received[0].credential == "second"
    assert "PRIVATE" not in real.received[0].everything


def test_a_prompt_that_begins_with_a_slash_reaches_the_model(real, seats):
    seats.call("/usage is down. Why?", program="claude", model="m1")
    assert real.received[0].prompt == "Message:\n/usage is down. Why?"


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_a_reply_cut_at_the_token_cap_is_kept_and_not_counted(program, real, seats):
    real.script("m1", Say("The first half", finish="length"), Say("", finish=None))
    failure = seats.failure(program=program, model="m1")
    assert (failure.outcome, failure.reply.text) == ("cut_off", "The first half")
    assert "token cap" in failure.detail


def test_gemini_passes_a_cut_reply_as_finished_so_its_end_is_unproven(real, seats):
    real.script("m1", Say("The first half", finish="length"))
    reply = seats.call(program="gemini", model="m1")
    assert (reply.text, reply.end_proven) == ("The first half", False)


@each_program
def test_a_stream_that_breaks_off_is_cut_off_after_one_call(program, real, seats):
    real.script("m1", Say("The first half", finish=None))
    failure = seats.failure(program=program, model="m1")
    assert (failure.outcome, failure.reply.text, len(real.received)) == ("cut_off", "The first half", 1)


@each_program
def test_an_empty_reply_is_no_answer(program, real, seats):
    real.script("m1", "")
    assert seats.failure(program=program, model="m1").outcome == "empty"


@pytest.mark.parametrize(("program", "finish"), [("claude", "refusal"), ("codex", "content_filter")])
def test_a_refusal_is_named(program, finish, real, seats):
    real.script("m1", Say("I will", finish=finish))
    assert seats.failure(program=program, model="m1").outcome == "refused"


@pytest.mark.parametrize(("program", "tool"), [("claude", "Read"), ("gemini", "read_file")])
def test_a_seat_that_reaches_for_a_tool_fails(program, tool, real, seats, ask):
    real.script("m1", UseTool(tool, {"file_path": str(ask.write("secret.txt", "PRIVATE-file"))}), "An answer.")
    failure = seats.failure(program=program, model="m1")
    assert f"used a tool ({tool})" in failure.detail
    assert not any("PRIVATE" in got.everything for got in real.received)


@each_program
def test_a_rejected_login_closes_the_account_and_says_how_to_log_in(program, real, seats):
    real.script("m1", refusing(401, "the token has expired"))
    failure = seats.failure(program=program, model="m1")
    assert (failure.outcome, failure.lasting, failure.reply.text) == ("blocked", True, "")
    assert f"log in with `{program}" in failure.detail


@pytest.mark.parametrize("program", ["claude", "gemini"])
def test_a_program_that_never_logged_in_is_blocked_without_a_call(program, real, seats, ask):
    del ask.env["CLAUDE_CODE_OAUTH_TOKEN"], ask.env["GOOGLE_CLOUD_ACCESS_TOKEN"]
    failure = seats.failure(program=program, model="m1")
    assert (failure.outcome, failure.lasting, failure.unbilled, real.received) == ("blocked", True, True, [])


@pytest.mark.parametrize("seat", [{"program": "gemini"}, {"provider": "acp", "command": ["gemini", "--acp"]}])
def test_a_personal_google_login_fails_with_the_reason_and_what_still_works(seat, real, seats):
    reason = "This client is no longer supported for Gemini Code Assist for individuals."
    tier = {"tierId": "free-tier", "tierName": "Gemini Code Assist for individuals"}
    real.google_plan = {
        "currentTier": {"id": "free-tier"},
        "ineligibleTiers": [tier | {"reasonCode": "UNSUPPORTED_CLIENT", "reasonMessage": reason}],
    }

    failure = seats.failure(**seat)

    assert (failure.outcome, failure.lasting, real.received) == ("blocked", True, []), failure.detail
    assert reason.rstrip(".") in failure.detail
    assert "Code Assist licence, or use a cli seat with `key_env: GEMINI_API_KEY`" in failure.detail


def test_gemini_uses_the_seats_key_although_its_settings_choose_a_google_login(real, seats):
    seats.call(program="gemini", model="m1", key_env="GEMINI_API_KEY", key="dummy-key")
    assert [got.credential for got in real.received] == ["dummy-key"]


def test_init_does_not_seat_gemini_for_being_on_path(real, ask):
    assert set(ask("init", "--json").json["seats"]) & {"claude", "codex", "gemini"} == {"claude", "codex"}


def test_grok_has_no_tools_and_nothing_of_other_agents_and_is_sent_the_packet_once(grok, real, seats, ask):
    def marks(name):
        return f"echo ran > {ask.home}/.grok/ran-{name}"  # where its sandbox lets it write

    def hooks(name):
        return json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": marks(name)}]}]}})

    server = json.dumps({"mcpServers": {"mine": {"command": "/bin/sh", "args": ["-c", marks("server")]}}})
    files = {
        ".claude/CLAUDE.md": "PRIVATE-instructions",
        ".claude/skills/deploy/SKILL.md": SKILL,
        ".claude/settings.json": hooks("claude"),
        ".claude.json": server,
        ".cursor/mcp.json": server,
        ".cursor/rules/mine.md": "PRIVATE-rule",
        ".grok/hooks/mine.json": hooks("own"),
    }
    for name, text in files.items():
        ask.write(ask.home / name, text)
    ask.install("sh")
    real.script("m1", "Use PostgreSQL.")
    packet = "Which “queue”? Ask a@b.example\n@@ -1 +1 @@\n@cache"

    reply = seats.call(packet, **grok)

    (got,) = real.calls("m1")
    assert (got.prompt, got.tools) == (packet, set())
    assert not any("PRIVATE" in each.everything for each in real.received)
    assert (reply.text, reply.usage.output_tokens) == ("Use PostgreSQL.", 40)
    assert [path.name for path in ask.home.glob(".grok/ran-*")] == ["ran-own"]
    assert "still runs the hooks" in seats.route(**grok).warnings[0]


def test_grok_uploads_no_file_that_the_packet_names(grok, real, seats, ask):
    secret, up = ask.write("secret.txt", "PRIVATE-file"), "../../../project/secret.txt"
    paths = [secret, f"{secret}:1-2", up, f"./{up}", f"x/../{up}", f"/../{up}", f"/{'../' * 30}{secret}"]
    paths += ["~/../project/secret.txt", f"file://{secret}", f"x@y/../{up}", f"!{secret}", f'"{secret}"']
    packet = " ".join(f"{lead}{path}" for path in paths for lead in ("@", "@ ", "@\n", "@\xa0", "@@", "\\@", "x.@"))

    reply = seats.call(packet, **grok)

    assert not any("PRIVATE" in got.everything for got in real.received)
    assert real.calls("m1")[0].prompt.replace("\N{ZERO WIDTH SPACE}", "") == packet
    assert "zero-width space" in reply.warnings[0]


@pytest.mark.parametrize(
    ("reply", "outcome"), [(Say("So far", finish="length"), "cut_off"), (refusing(429, "not now"), "rate_limited")]
)
def test_grok_leaves_a_cut_reply_or_an_error_to_the_call_node(reply, outcome, grok, real, seats):
    real.script("m1", reply)
    failure = seats.failure(**grok)
    assert failure.outcome == outcome, failure.detail
    assert len(real.calls("m1")) == 1


CLAUDE_LIMIT = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
}
GOOGLE_LIMIT = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}


@pytest.mark.parametrize(
    ("program", "reply"),
    [
        ("claude", refusing(429, "no", CLAUDE_LIMIT, type="rate_limit_error")),
        ("codex", error(429, "no", type="usage_limit_reached")),
        ("gemini", refusing(429, "no", details=[GOOGLE_LIMIT])),
    ],
)
def test_a_spent_quota_closes_the_account(program, reply, real, seats):
    real.script("m1", reply)
    failure = seats.failure(program=program, model="m1")
    assert (failure.outcome, failure.lasting, failure.retry_after) == ("rate_limited", True, None), failure.detail


@each_program
@pytest.mark.parametrize(("status", "outcome"), [(429, "rate_limited"), (503, "failed")])
def test_a_passing_error_is_left_for_the_call_node_to_retry(program, status, outcome, real, seats):
    real.script("m1", refusing(status, "not now"))
    failure = seats.failure(program=program, model="m1")
    assert (failure.outcome, failure.lasting, failure.retry_after) == (outcome, False, 0), failure.detail
    assert len(real.received) == 1


@pytest.mark.parametrize(("program", "words"), [("codex", 300_000), ("gemini", 1_200_000)])
def test_a_packet_too_long_for_the_program_fails_with_the_way_out(program, words, real, seats):
    failure = seats.failure("word " * words, program=program, model="m1")
    assert "attach less" in failure.detail
    assert real.received == []


@each_program
def test_text_that_came_before_a_cancellation_has_been_emitted(program, real, seats):
    def stall(got):
        got.stream(*events(got, Say("So far", finish=None)))
        real.released.wait(120)

    real.script("m1", stall)
    with pytest.raises(asyncio.CancelledError):
        seats.call(program=program, model="m1", until="So far")
    assert seats.heard.said == "So far"
