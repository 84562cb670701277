"""ACP seats, against the real `gemini --acp` and `codex-acp`, and a small agent on the official SDK."""

import asyncio
import json
import sys

import pytest

from ask.records.errors import BadInput
from tests.agents.seats import LOGIN, SDK_AGENT, is_running, python_program
from tests.agents.vendors import UseTool
from tests.support import forks
from tests.support.server import Say

GEMINI = {"provider": "acp", "command": ["gemini", "--acp", "--model=m1"]}


@pytest.fixture
def agent(ask):
    class Agent:
        log = ask.home / "agent.jsonl"

        def __call__(self, behaviour="answers", *, fresh=False, **settings):
            program = SDK_AGENT if fresh else [*forks.python(ask.env), SDK_AGENT[-1]]
            return {"provider": "acp", "command": [*program, behaviour, str(self.log)], **settings}

        @property
        def seen(self):
            return {key: value for line in self.log.read_text().splitlines() for key, value in json.loads(line).items()}

    return Agent()


def test_a_real_agent_gets_the_whole_packet_and_no_file_that_it_names(real, seats, ask):
    secret = ask.write("secret.txt", "PRIVATE-file")
    packet = f"See @secret.txt and @{secret}\n" + "“café” 🙂 a@b.example\n" * 8000
    real.script("m1", Say("Use PostgreSQL.", model="m1-served"))

    reply = seats.call(packet, **GEMINI)

    (got,) = real.received
    assert (got.prompt, got.credential) == (packet, LOGIN)
    assert "PRIVATE" not in got.everything
    assert (reply.text, reply.served_model, reply.end_proven) == ("Use PostgreSQL.", None, False)
    assert reply.usage.input_tokens > 30_000


def test_a_real_agent_that_uses_a_tool_fails(real, seats):
    real.script("m1", UseTool("list_directory", {"dir_path": "."}), "An answer.")
    assert "used a tool" in seats.failure(**GEMINI).detail


def test_a_real_agent_with_no_model_option_is_not_prompted(real, seats):
    failure = seats.failure(**GEMINI, model="m2")
    assert "offers no model option" in failure.detail
    assert "flag in `command`" in failure.detail
    assert (failure.unbilled, real.received) == (True, [])


def test_a_real_agents_warnings_are_recorded_and_are_no_part_of_its_answer(real, seats, ask):
    ask.write(ask.home / ".codex/config.toml", 'model = "m1"')  # it warns of a model that it does not know
    real.script("m1", "Use PostgreSQL.")

    reply = seats.call(provider="acp", command=["codex-acp"])

    assert reply.text == "Use PostgreSQL."
    assert any("metadata for `m1` not found" in warning for warning in reply.warnings), reply.warnings


@pytest.mark.parametrize("value", ["true", "on"])
def test_a_real_agent_offers_its_boolean_option_as_one(value, real, seats):
    seats.call(provider="acp", command=["codex-acp"], options={"fast-mode": value})
    assert real.received[0].body["service_tier"] == "priority"


COUNT = {"input_tokens": 70, "output_tokens": 40}


@pytest.mark.parametrize(
    ("quota", "counted"),
    [
        ({"token_count": COUNT, "model_usage": [{"model": "a", "token_count": COUNT}]}, (70, 40)),
        ({"model_usage": [{"model": name, "token_count": COUNT} for name in "ab"]}, (140, 80)),
        ({"token_count": {"input_tokens": "many"}, "model_usage": 7}, None),
    ],
)
def test_tokens_are_read_from_where_gemini_puts_them_if_there_is_no_usage(quota, counted, agent, seats):
    usage = seats.call(**agent(f"meta:{json.dumps({'quota': quota})}")).usage
    assert (usage and (usage.input_tokens, usage.output_tokens)) == counted


def test_an_agent_is_configured_and_given_nothing_but_the_prompt(agent, seats, ask):
    ask.env |= {"OPENAI_API_KEY": "paid-key", "ANTHROPIC_BASE_URL": "paid", "CLAUDE_CODE_OAUTH_TOKEN": LOGIN}

    options = {"tone": "blunt", "fast": "true"}
    reply = seats.call("Which?", **agent(model="large", effort="high", options=options, fresh=True))

    seen = agent.seen
    assert seen["values"] == {"brain": "large", "depth": "high", "tone": "blunt", "fast": True}
    assert (seen["prompt"], seen["found"], seen["servers"], seen["mode"]) == ("Which?", [], [], "read-only")
    assert not any([seen["capabilities"]["terminal"], *seen["capabilities"]["fs"].values()])
    assert "paid" not in json.dumps(seen["env"])
    assert seen["env"]["CLAUDE_CODE_OAUTH_TOKEN"] == LOGIN
    assert (reply.text, reply.selected_reasoning, reply.served_model) == ("Use PostgreSQL.", "high", None)
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (100, 30, 40)
    assert reply.usage.cache_write_tokens == 10
    assert not is_running(seen["pid"])


@pytest.mark.parametrize(
    ("behaviour", "settings", "words"),
    [
        ("answers", {"model": "huge"}, ["rejected brain=huge", "choose from small, large"]),
        ("answers", {"options": {"colour": "red"}}, ["no colour option", "brain, depth, tone, fast"]),
        ("ignores", {"effort": "high"}, ["did not honour depth=high (it is low)"]),
        ("resets", {"effort": "high", "options": {"tone": "blunt"}}, ["did not honour depth=high"]),
        ("future", {}, ["version 99"]),
    ],
)
def test_an_option_that_does_not_hold_fails_the_seat_before_the_prompt(behaviour, settings, words, agent, seats):
    failure = seats.failure(**agent(behaviour, **settings))
    assert all(each in failure.detail for each in words), failure.detail
    assert (failure.outcome, failure.unbilled, failure.retry_after) == ("failed", True, None)
    assert "prompt" not in agent.seen


@pytest.mark.parametrize(
    ("behaviour", "outcome", "words", "text"),
    [
        ("switches", "failed", "did not honour brain=large", "Use "),
        ("tool", "failed", "used a tool (Search the web)", "Use "),
        ("permission", "failed", "used a tool (Run make)", "Use "),
        ("reads", "failed", "used a tool (fs/read_text_file)", "Use "),
        ("stop:max_tokens", "cut_off", "token cap", "Use PostgreSQL."),
        ("stop:max_turn_requests", "cut_off", "max_turn_requests", "Use PostgreSQL."),
        ("stop:cancelled", "cut_off", "cancelled", "Use PostgreSQL."),
        ("stop:refusal", "refused", "declined", "Use PostgreSQL."),
        ("silent", "empty", "the tool was denied", ""),
        ("dies", "cut_off", "exited with 3 before its turn ended: out of memory", "Use "),
    ],
)
def test_a_turn_that_does_not_end_well_fails_and_keeps_its_text(behaviour, outcome, words, text, agent, seats):
    failure = seats.failure(**agent(behaviour, model="large", fresh=behaviour == "dies"))
    assert (failure.outcome, failure.reply.text, failure.unbilled) == (outcome, text, False)
    assert words in failure.detail
    assert "answered" not in agent.seen


@pytest.mark.parametrize(("behaviour", "outcome"), [("logged-out", "blocked"), ("quota", "rate_limited")])
def test_an_agent_that_is_logged_out_or_out_of_quota_closes_its_account(behaviour, outcome, agent, seats):
    failure = seats.failure(**agent(behaviour))
    assert (failure.outcome, failure.lasting) == (outcome, True)


def test_a_request_that_ask_does_not_know_is_declined_and_the_turn_goes_on(agent, seats):
    assert seats.call(**agent("extension")).text == "Use PostgreSQL."
    assert agent.seen["extension"] == -32601


def test_a_cancelled_turn_ends_the_agent(agent, seats):
    with pytest.raises(asyncio.CancelledError):
        seats.call(**agent("hangs", fresh=True), until="Use ")
    assert not is_running(agent.seen["pid"])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("print('Usage: other [FILE]'); sys.exit('unknown flag --acp')", "unknown flag --acp"),
        ("print(json.dumps({'id': json.loads(input())['id'], 'result': 7}))", "outside the protocol"),
        ("print(json.dumps({'id': json.loads(input())['id'], 'error': 'no'}))", "outside the protocol"),
    ],
)
def test_a_program_that_does_not_speak_acp_fails_with_the_reason(code, words, seats, ask, caplog):
    failure = seats.failure(provider="acp", command=[python_program(ask, "other", code)])
    assert words in failure.detail
    assert caplog.records == []


def test_the_route_shows_the_command_and_every_option(agent, seats):
    route = seats.route(**agent(model="large", options={"mode": "full access"}, fresh=True))
    assert all(words in route.destination for words in (*SDK_AGENT, "model=large", "mode=full access"))
    assert (route.billing, route.problem) == ("subscription", None)
    assert "no switch for an agent's tools" in route.warnings[0]
    assert seats.route(**agent(keep_keys=True)).billing == "metered"
    assert "not installed" in seats.route(**GEMINI).problem


def test_without_the_sdk_the_route_says_how_to_get_it(agent, seats, monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)
    assert "install 'ask-roundtable[acp]'" in seats.route(**agent()).problem


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "names no agent"),
        ({"command": ["a"], "profile": "work"}, "profile"),
        ({"command": ["a"], "program": "b"}, "program"),
    ],
)
def test_settings_that_an_agent_cannot_take_are_refused(settings, words, seats):
    with pytest.raises(BadInput, match=words):
        seats.route("acp", **settings)
