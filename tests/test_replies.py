"""What a provider sends back, and what the run makes of it."""

import json
import time
from itertools import pairwise

import pytest

from ask.handlers.providers import PROVIDERS
from tests.support.server import ModelServer, Say, answer, answer_text, check_line, delta, error

KEY = "sk-dummy-0123456789abcdef"
WIRES = ["chat", "responses", "messages"]


def lone(ask, server, *replies, args=(), env=None, **settings):
    """Run a panel in which only `odd` follows the script, and give the result and odd's receipt."""
    ask.roster(server.seats("alpha", "bravo", "charlie") | server.seats("odd", **settings))
    server.script("odd", *replies)
    done = ask.roundtable("--synthesizer", "none", *args, env=env)
    return done, done.receipt("odd")


def assert_not_counted(ask, done, receipt, outcome):
    assert receipt["outcome"] == outcome, receipt["detail"]
    assert (done.code, done.json["status"]) == (4, "DEGRADED")
    assert not (done.folder("odd") / "response.md").exists()
    assert [seat["seat"] for seat in done.synthesis["seats"] if not seat["counted"]] == ["odd"]
    assert "odd" in "\n".join(done.report.splitlines()[:6])
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (lambda got: got.respond(200, {"error": {"message": answer_text(), "code": 429}}), "rate_limited"),
        (lambda got: got.respond(200, [{"error": {"message": "boom", "code": 500}}]), "failed"),
        (
            lambda got: got.stream(delta(answer_text()), {"error": {"message": "x", "type": "rate_limit_error"}}),
            "rate_limited",
        ),
        (lambda got: got.stream(delta(answer_text()), {"x_groq": {"error": "over capacity"}}), "failed"),
        (lambda got: got.respond(200, b"<html>Welcome to nginx</html>"), "failed"),
        (lambda got: got.stream({"choices": 7}), "failed"),
        (Say(answer_text(), finish="error"), "failed"),
        (Say(""), "empty"),
        (Say(" \n"), "empty"),
        (Say("", reasoning="Let me think."), "empty"),
        (Say(f"<think>{answer_text()}</think>\n"), "empty"),
        (Say(answer_text(), finish="content_filter: PROHIBITED_CONTENT"), "refused"),
        (Say("I can't help with that."), "refused"),
        (Say("You have reached your usage limit"), "rate_limited"),
        (Say(answer_text(), finish="tool_calls"), "cut_off"),
        (Say("POSITION\nCHOICE: abstain\nToo little to go on.\nQUESTIONS\n- What is the budget?"), "abstained"),
    ],
)
def test_a_reply_that_is_no_answer_is_never_counted(ask, server, reply, outcome):
    done, receipt = lone(ask, server, reply, retries=0)
    assert_not_counted(ask, done, receipt, outcome)
    assert len(server.calls("odd")) == 1
    assert ("What is the budget?" in done.report) == (outcome == "abstained")


@pytest.mark.parametrize("reply", [Say("", "length", reasoning="hm"), Say("<think>hm, so", "length")])
def test_a_cap_spent_on_reasoning_is_named(ask, server, reply):
    done, receipt = lone(ask, server, reply)
    assert_not_counted(ask, done, receipt, "empty")
    assert "spent on reasoning" in receipt["detail"]


@pytest.mark.parametrize(
    ("wire", "finish"),
    [("chat", "length"), ("responses", "max_output_tokens"), ("messages", "max_tokens"), *((w, None) for w in WIRES)],
)
def test_a_cut_reply_is_kept_labelled_and_not_counted(ask, server, wire, finish):
    done, receipt = lone(ask, server, Say(answer_text(position="Half a tho"), finish), wire=wire)
    assert_not_counted(ask, done, receipt, "cut_off")
    assert "Half a tho" in (done.folder("odd") / "response.raw.md").read_text()
    assert len(server.calls("odd")) == 1


@pytest.mark.parametrize(
    ("tokens", "outcome"), [(2050, "truncated"), (8190, "truncated"), (7000, "responded"), (0, "responded")]
)
def test_a_packet_that_the_server_cut_unseats_with_both_figures(ask, server, tokens, outcome):
    ask.write("long.txt", "word " * 5000)

    def reply(got):
        return Say(f"{answer_text()}\nCHECK: {check_line(got.prompt).split()[-1]}", usage={"prompt_tokens": tokens})

    done, receipt = lone(ask, server, reply, args=["--attach-file", "long.txt"])
    words = len((done.run_dir / "node-artifacts/packet/packet.md").read_text().split())
    if outcome == "truncated":
        assert_not_counted(ask, done, receipt, "truncated")
        assert f"{tokens:,} tokens" in receipt["detail"]
        assert f"{words:,} words" in receipt["detail"]
    else:
        assert (receipt["outcome"], receipt["delivery"]) == ("responded", "unconfirmed")
        assert "first check word is missing" in done.report
    assert done.receipt("alpha")["delivery"] == "confirmed"


def test_retry_after_is_obeyed(ask, server):
    arrivals = []

    def noting(reply):
        return lambda _: arrivals.append(time.monotonic()) or reply

    done, receipt = lone(ask, server, noting(error(429, headers={"Retry-After": "1.5"})), noting(answer()))
    assert done.json["status"] == "PASS"
    assert [attempt["failure"] for attempt in receipt["attempts"]] == ["rate_limited", None]
    assert all(later - earlier >= 1.5 for earlier, later in pairwise(arrivals))


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, type="insufficient_quota"),
        error(429, code="project_spend_limit_exceeded"),
        error(429, details=[{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]),
        error(429, headers={"Retry-After": "3600"}),
    ],
)
def test_an_exhausted_quota_is_not_retried(ask, server, refusal):
    done, receipt = lone(ask, server, refusal, answer())
    assert_not_counted(ask, done, receipt, "rate_limited")
    assert len(server.calls("odd")) == 1


@pytest.mark.parametrize(
    ("status", "outcome", "advice"), [(401, "blocked", "ODD_KEY"), (402, "blocked", "credit"), (404, "failed", "model")]
)
def test_a_refusal_names_the_seat_the_status_the_reason_and_the_way_out(ask, server, status, outcome, advice):
    done, receipt = lone(ask, server, error(status, "the provider's reason"), key_env="ODD_KEY", env={"ODD_KEY": KEY})
    assert_not_counted(ask, done, receipt, outcome)
    assert all(words in receipt["detail"] for words in (str(status), "the provider's reason", advice))
    assert len(server.calls("odd")) == 1


def test_a_server_error_is_retried_as_often_as_the_seat_allows(ask, server):
    done, receipt = lone(ask, server, error(503), retries=1)
    assert_not_counted(ask, done, receipt, "failed")
    assert len(server.calls("odd")) == 2


def test_keep_alive_bytes_do_not_outlast_the_seats_limit(ask, server):
    def drip(got):
        got.stream(delta("So far"))
        while not server.released.wait(0.2):
            got.http.wfile.write(b"\n")

    done, receipt = lone(ask, server, drip, timeout_s=2)
    assert_not_counted(ask, done, receipt, "timed_out")
    assert (done.folder("odd") / "response.raw.md").read_text() == "So far"


def test_the_runs_deadline_ends_calls_and_still_gives_a_report(ask, server, five):
    server.script("echo", server.held(answer()))
    done = ask.roundtable("--execution-timeout-seconds", "4")
    assert (done.json["status"], done.receipt("echo")["outcome"]) == ("DEGRADED", "timed_out")
    assert not server.calls(readings=True)
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize("endless_line", [False, True])
def test_an_endless_reply_stops_at_the_limit(ask, server, endless_line):
    def flood(got):
        got.begin()
        for _ in range(2000):
            got.http.wfile.write(b"x" * 50_000) if endless_line else got.event(delta("x" * 50_000))

    done, receipt = lone(ask, server, flood)
    assert_not_counted(ask, done, receipt, "cut_off")
    assert "1 MiB" in receipt["detail"]
    assert (done.folder("odd") / "response.raw.md").stat().st_size <= 2**20


def test_a_redirect_is_not_followed(ask, server):
    with ModelServer() as elsewhere:
        done, receipt = lone(ask, server, error(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
        assert not elsewhere.received
    assert_not_counted(ask, done, receipt, "failed")
    assert "redirect" in receipt["detail"]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://models.example.com/v1", "https"),
        ("https://me:secret@models.example.com", "secret"),
        ("host:80", "look like"),
    ],
)
def test_an_unsafe_address_is_refused_when_compiling(ask, url, cause):
    ask.roster({"odd": {"base_url": url, "model": "m"}})
    done = ask("tau-dag", "Why? Immutable goal: x")
    assert done.code == 2
    assert "odd" in done.err
    assert cause in done.err
    assert not ask.runs.exists()


@pytest.mark.parametrize("echo", [error(401, f"Incorrect API key: {KEY}"), answer(position=f"Your key is {KEY}.")])
def test_a_key_that_is_echoed_is_in_no_file_or_output(ask, server, echo):
    done, _ = lone(ask, server, echo, key_env="ODD_KEY", env={"ODD_KEY": KEY})
    assert [got.model for got in server.received if KEY in json.dumps(got.headers)] == ["odd"]
    assert "[key]" in done.report
    assert KEY not in done.out + done.err
    assert not [path for path in done.run_dir.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_seats_served_one_model_are_named_as_one_voice(ask, server, five):
    for name, served in (("alpha", "openai/gpt-5.5"), ("bravo", "gpt-5.5"), ("charlie", "claude-opus-5")):
        server.script(name, Say(answer_text(), model=served))
    done = ask.roundtable()
    assert done.synthesis["same_voice"] == [["alpha", "bravo"]]
    assert "4 voices, 2 vendors and 2 seats of unknown vendor. alpha and bravo are one voice." in done.report
    assert (done.receipt("alpha")["requested_model"], done.receipt("alpha")["served_model"]) == (
        "alpha",
        "openai/gpt-5.5",
    )


def test_a_declared_lineage_is_one_voice(ask, server):
    ask.roster(server.seats("alpha", "bravo", lineage="llama") | server.seats("charlie"))
    assert ask.roundtable().synthesis["same_voice"] == [["alpha", "bravo"]]


def test_a_repair_gives_the_format_and_the_vote_but_cannot_confirm_delivery(ask, server):
    prose = "Move the queue into PostgreSQL, since opt-2 keeps every job."

    def repaired(_):
        return f"POSITION\nCHOICE: opt-2\n{prose}\n{check_line(server.calls('odd')[0].prompt)}"

    done, receipt = lone(ask, server, prose, repaired)
    assert (receipt["outcome"], receipt["vote"], receipt["delivery"]) == ("responded", "opt-2", "unconfirmed")
    assert done.synthesis["votes"] == {"opt-2": ["alpha", "bravo", "charlie", "odd"]}
    assert done.synthesis["seats"][3]["restated"]
    assert (done.folder("odd") / "response.raw.md").read_text() == prose
    assert prose in server.calls("odd")[1].prompt
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize("second", [answer(), "NO POSITION", "POSITION\nNone"])
def test_a_repair_cannot_invent_a_position(ask, server, second):
    done, receipt = lone(ask, server, "Das kann ich leider nicht beantworten.", second)
    assert_not_counted(ask, done, receipt, "malformed")
    assert len(server.calls("odd")) == 2


def test_replies_in_parts_in_one_piece_and_with_split_emoji_are_read(ask, server, five):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": answer_text()}]
    stop = {"choices": [{"delta": {}, "finish_reason": "eos"}]}
    whole = {"choices": [{"message": {"content": answer_text()}, "finish_reason": "stop"}]}
    server.script("alpha", lambda got: got.stream(delta(parts), stop))
    server.script("bravo", lambda got: got.respond(200, whole))
    server.script("charlie", lambda got: got.stream(delta("POSITION\nShip \ud83d"), delta("\ude80 now \ud83d"), stop))
    done = ask.roundtable()
    assert done.json["status"] == "PASS"
    assert done.synthesis["seats"][2]["position"] == "Ship 🚀 now \ufffd"
    assert done.receipt("bravo")["usage"] is None
    assert done.receipt("bravo")["served_model"] is None


def test_each_provider_gets_its_own_key_cap_and_quirks(ask, server):
    names = [name for name in PROVIDERS if name != "custom"]
    ask.roster({name: {"provider": name, "base_url": server.url, "model": name, "max_tokens": 99} for name in names})
    keys = {row.key_envs[0]: f"dummy-key-of-{name}" for name, row in PROVIDERS.items() if row.key_envs}
    assert ask.roundtable("--synthesizer", "none", env=keys).json["status"] == "PASS"

    got = {each.model.removeprefix("google/"): each for each in server.received}
    assert {name for name in names if got[name].body.get("max_completion_tokens") == 99} == {
        *("openai", "openrouter", "xai", "groq", "moonshot", "azure", "bedrock")
    }
    assert {name for name in names if not {"max_tokens", "max_completion_tokens"} & got[name].body.keys()} == {"scillm"}
    for name in set(names) - {"ollama", "anthropic"}:
        assert got[name].headers["authorization"] == f"Bearer dummy-key-of-{name}"
        assert (got[name].path, got[name].body["stream"]) == ("/v1/chat/completions", True)
        assert [message["role"] for message in got[name].body["messages"]] == ["user"]
        assert not {"temperature", "reasoning_effort"} & got[name].body.keys()
    assert "authorization" not in got["ollama"].headers
    assert (got["anthropic"].path, got["anthropic"].headers["x-api-key"]) == ("/v1/messages", "dummy-key-of-anthropic")
    assert got["openrouter"].body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert got["together"].body["context_length_exceeded_behavior"] == "error"
    assert not any("stream_options" in got[name].body for name in ("mistral", "groq", "together"))
    assert got["scillm"].headers["x-caller-skill"] == "ask"


def test_each_wire_carries_effort_and_a_readers_schema(ask, server):
    seats = {
        wire: {"provider": "vllm", "base_url": server.url, "model": wire, "wire": wire, "effort": "high"}
        for wire in WIRES
    }
    ask.roster(seats)
    done = ask.roundtable(*(flag for wire in WIRES for flag in ("--synthesizer", wire)))
    assert done.json["status"] == "PASS"
    chat, responses, messages = (server.calls(wire, readings=True)[0].body for wire in WIRES)
    assert chat["reasoning_effort"] == responses["reasoning"]["effort"] == messages["output_config"]["effort"] == "high"
    assert responses["store"] is False
    schema = chat["response_format"]["json_schema"]["schema"]
    assert schema == responses["text"]["format"]["schema"] == messages["output_config"]["format"]["schema"]
    assert schema["properties"]["camps"]["items"]["properties"]["seats"]["items"]["enum"] == ["A", "B", "C"]
    assert "response_format" not in server.calls("chat", readings=False)[0].body
    for wire in WIRES:
        receipt = done.receipt(wire)
        assert (receipt["requested_reasoning"], receipt["selected_reasoning"]) == ("high", "unconfirmed")
        assert receipt["usage"]["input_tokens"] > 500
        assert receipt["usage"]["output_tokens"] > 50


def test_commentary_is_not_the_answer_and_cached_tokens_count_as_read(ask, server):
    def message(text, **more):
        return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}

    output = [message("CHOICE: opt-1", phase="commentary"), message(answer_text())]
    response = {"status": "completed", "output": output, "reasoning": {"effort": "low"}}
    ask.roster(server.seats("alpha") | server.seats("r", wire="responses") | server.seats("m", wire="messages"))
    server.script("r", lambda got: got.stream({"type": "response.completed", "response": response}))
    server.script("m", Say(answer_text(), usage={"input_tokens": 3, "cache_read_input_tokens": 900}))
    done = ask.roundtable()
    assert done.synthesis["agreement"] == "unanimous"
    assert done.receipt("r")["selected_reasoning"] == "low"
    assert done.receipt("m")["usage"]["input_tokens"] == 903
