"""How a reply ends, how large it may grow, and which of its figures are believed."""

import gzip
import json
import zlib

import pytest

import ask as package
from tests.agents.seats import recording_program
from tests.support.server import Say, answer_text, check_line, delta, reading
from tests.support.user import QUEUE, wait_until

WIRES = ["chat", "responses", "messages"]
PRICE = {"input": 1, "output": 1}
TEXT = answer_text()
USED = {"choices": [], "usage": {"prompt_tokens": 900, "completion_tokens": 70}}


def alone(ask, server, *replies, args=(), **settings):
    """The receipt of a panel's only seat."""
    ask.roster(server.seats("odd", **{"retries": 0} | settings))
    server.script("odd", *replies)
    return ask.roundtable(*args).receipt("odd")


def streamed(*events):
    return lambda got: got.stream(*events)


def finish(reason, native=None):
    return {"choices": [{"delta": {}, "finish_reason": reason, "native_finish_reason": native}]}


def whole(text=TEXT, **more):
    return {"choices": [{"message": {"content": text}, "finish_reason": "stop", **more}]}


def block(text):
    return {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}


def stop_reason(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}}


def response(kind, **fields):
    output = [{"type": "message", "content": [{"type": "output_text", "text": TEXT}]}]
    return {"type": f"response.{kind}", "response": {"status": "completed", "output": output, **fields}}


@pytest.mark.parametrize(
    ("wire", "events", "outcome"),
    [
        ("chat", [delta(TEXT), finish("length"), finish("stop")], "cut_off"),
        ("chat", [delta(TEXT), finish("length"), delta("More."), finish("stop")], "cut_off"),
        ("chat", [delta(TEXT), finish("content_filter"), finish("stop")], "refused"),
        ("chat", [delta(TEXT), finish("error"), finish("stop")], "failed"),
        ("chat", [delta(TEXT), finish("stop"), delta("But on second th"), "[DONE]"], "cut_off"),
        ("chat", [delta(TEXT), finish("stop", "MAX_TOKENS")], "cut_off"),
        ("chat", [delta(TEXT), finish("stop", "SAFETY")], "refused"),
        ("chat", [delta(TEXT), finish(None, "network_error"), finish("stop", "stop")], "failed"),
        ("messages", [block(TEXT), stop_reason("max_tokens"), stop_reason("end_turn")], "cut_off"),
        ("messages", [block(TEXT), stop_reason("end_turn"), block("But on second th")], "cut_off"),
        ("responses", [response("incomplete")], "cut_off"),
    ],
)
def test_a_bad_ending_is_never_hidden_by_a_good_one(ask, server, wire, events, outcome):
    assert alone(ask, server, streamed(*events), wire=wire)["outcome"] == outcome


@pytest.mark.parametrize("reply", [streamed(finish("stop", "network_error")), None])
def test_a_vendors_error_under_stop_is_named_and_retried(ask, server, reply):
    in_one_piece = whole("", native_finish_reason="network_error")
    receipt = alone(ask, server, reply or (lambda got: got.respond(200, in_one_piece)), TEXT, retries=1)
    assert receipt["outcome"] == "responded"
    assert "network_error" in receipt["attempts"][0]["detail"]


def test_only_the_first_of_several_replies_is_read(ask, server):
    second = {"choices": [{"index": 1, "delta": {"content": "The other reply."}}]}
    receipt = alone(ask, server, streamed(delta(TEXT), second, finish("stop")), extra_body={"n": 2})
    assert receipt["response_chars"] == len(TEXT)


def at_the_cap(text):
    """The scripted server counts a token for each four characters, so this is 500 tokens on any wire."""
    return lambda got: text(got).rjust(2000, "\n")


@pytest.mark.parametrize("wire", WIRES)
def test_a_reply_that_stops_short_at_the_cap_that_was_sent_is_cut_off(ask, server, wire):
    cap = {"max_output_tokens" if wire == "responses" else "max_tokens": 500}
    reply = at_the_cap(lambda _: f"{TEXT}2. Then meas")
    assert alone(ask, server, reply, wire=wire, max_tokens=900, extra_body=cap)["outcome"] == "cut_off"


@pytest.mark.parametrize("wire", WIRES)
def test_a_whole_reply_at_the_cap_counts_with_a_warning(ask, server, wire):
    receipt = alone(ask, server, at_the_cap(lambda got: TEXT + check_line(got.prompt)), wire=wire, max_tokens=500)
    assert receipt["outcome"] == "responded"
    assert "ended exactly at its token cap" in " ".join(receipt["warnings"])


def test_json_that_is_left_open_at_the_cap_is_cut_off(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie", max_tokens=500))
    server.readers("alpha", at_the_cap(lambda got: reading()(got)[:-2] + "}."))
    done = ask.roundtable("--synthesizer", "alpha")
    assert json.loads((done.run_dir / "node-artifacts/reader-1/node-receipt.json").read_bytes())["outcome"] == "cut_off"


def kept_open(server, *events):
    def reply(got):
        got.stream(*events)
        while not server.released.wait(0.05):
            got.http.wfile.write(b": keep-alive\n\n")

    return reply


@pytest.mark.parametrize(
    ("wire", "events"), [("chat", [delta(TEXT), finish("stop")]), ("messages", [block(TEXT), stop_reason("end_turn")])]
)
def test_a_finished_reply_counts_while_its_stream_stays_open(ask, server, wire, events):
    # The seat's limit is longer than a test may take.
    assert alone(ask, server, kept_open(server, *events), wire=wire, timeout_s=9000)["outcome"] == "responded"


def test_a_limit_that_runs_out_after_the_finish_takes_nothing_away(ask, server):
    receipt = alone(ask, server, kept_open(server, delta(TEXT), finish("stop"), USED), timeout_s=1.4)
    assert receipt["outcome"] == "responded"
    assert receipt["usage"]["output_tokens"] == 70


@pytest.mark.parametrize(
    "figure", ["9" * 400, "9" * 5000, "true", "-5", "12.5", "NaN"], ids=lambda f: f"{f:.4}{len(f)}"
)
def test_an_absurd_count_makes_usage_unknown(ask, server, figure):
    def reply(got):
        usage = f'{{"prompt_tokens": {figure}, "completion_tokens": 70}}'
        got.stream(delta(TEXT), finish("stop"), f'{{"choices": [], "usage": {usage}}}')

    receipt = alone(ask, server, reply, price=PRICE)
    assert (receipt["outcome"], receipt["usage"], receipt["cost_usd"]) == ("responded", None, None)


@pytest.mark.parametrize("wire", ["responses", "messages"])
def test_an_absurd_count_gives_no_cost_on_the_other_wires(ask, server, wire):
    reply = Say(TEXT, usage={"input_tokens": 10**400, "output_tokens": 70})
    receipt = alone(ask, server, reply, wire=wire, price=PRICE)
    assert (receipt["outcome"], receipt["cost_usd"]) == ("responded", None)


@pytest.mark.parametrize("cost", [float("inf"), 10**400, True], ids=["infinite", "huge", "true"])
def test_an_absurd_cost_is_unknown(ask, server, cost):
    ask.env["OPENROUTER_API_KEY"] = "dummy"
    receipt = alone(ask, server, Say(TEXT, usage={"cost": cost}), provider="openrouter")
    assert (receipt["outcome"], receipt["cost_usd"]) == ("responded", None)


@pytest.mark.parametrize("figure", [10**400, -900, "many"], ids=["huge", "negative", "a word"])
def test_an_agents_absurd_count_makes_usage_unknown(ask, figure):
    usage = {"input_tokens": 5000, "cache_read_input_tokens": figure, "output_tokens": 70}
    recording_program(ask, "claude", {"type": "result", "result": TEXT, "usage": usage})
    ask.roster({"odd": {"provider": "cli", "program": "claude", "price": PRICE}})
    receipt = ask.roundtable().receipt("odd")
    assert (receipt["outcome"], receipt["usage"]) == ("responded", None)


def test_a_plugins_absurd_figures_are_unknown():
    reply = package.Reply(usage=package.Usage(input_tokens=10**5000, output_tokens=70), cost_usd=float("nan"))
    assert (reply.usage, reply.cost_usd) == (package.Usage(), None)


def test_a_run_resumes_over_a_saved_attempt_with_absurd_figures(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie", price=PRICE))
    server.script("charlie", server.held(TEXT), TEXT)
    process = ask.start("roundtable", QUEUE, "--yes", "--max-spend", 1)
    (receipt,) = wait_until(lambda: list(ask.runs.glob("*/*/handler-alpha/node-receipt.json")), "alpha's answer")
    wait_until(lambda: server.calls("charlie"), "charlie's call")
    process.kill()
    ask.finish(process)
    receipt.unlink()
    saved = json.loads((path := receipt.with_name("attempt-1.json")).read_bytes())
    saved["attempt"]["usage"]["input_tokens"] = saved["reply"]["usage"]["input_tokens"] = 10**400
    saved["attempt"]["cost_usd"] = 1e300
    path.write_text(json.dumps(saved))
    done = ask("run", "latest", "--json")
    assert done.json["status"] == "PASS"
    assert done.receipt("alpha")["usage"] is None


def bomb(wbits=31):
    """Half a megabyte that expands to 512 MiB of spaces."""
    packer = zlib.compressobj(wbits=wbits)
    first, next_one = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + next_one * 511


@pytest.mark.parametrize(
    ("status", "kind", "encoding", "wbits"),
    [
        (200, "application/json", "gzip", 31),
        (200, "text/event-stream", "deflate", 15),
        (500, "application/json", "deflate", -15),
    ],
)
def test_a_compressed_reply_stops_at_the_limit(ask, server, status, kind, encoding, wbits):
    ask.roster(server.seats("odd", retries=0))
    headers = {"Content-Type": kind, "Content-Encoding": encoding}
    server.script("odd", lambda got: got.respond(status, bomb(wbits), headers))
    assert ask.measured("roundtable", QUEUE, "--yes")[0] < 400
    assert "limit of 1 MiB" in ask("show", "latest", "--json").receipt("odd")["detail"]


def test_a_compressed_list_of_models_stops_at_the_limit(ask, server):
    class Lister(server.RequestHandlerClass):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            listed.append(self.path)
            self.wfile.write(bomb())

    listed, server.RequestHandlerClass = [], Lister
    ask.roster(server.seats("odd", retries=0))
    server.script("odd", lambda got: got.respond(404, {}))
    assert ask.measured("doctor", "--live")[0] < 400
    assert listed


def test_a_compressed_reply_in_two_members_is_read(ask, server):
    data = json.dumps(whole(TEXT + "- More to say.\n" * 9000)).encode()
    packed = gzip.compress(data[: 2**16]) + gzip.compress(data[2**16 :])
    receipt = alone(ask, server, lambda got: got.respond(200, packed, {"Content-Encoding": "gzip"}))
    assert receipt["outcome"] == "responded"


@pytest.mark.parametrize("encoding", ["br", "zstd", "gzip, gzip"])
def test_a_compression_that_cannot_be_bounded_is_refused(ask, server, encoding):
    receipt = alone(ask, server, lambda got: got.respond(200, b"\0", {"Content-Encoding": encoding}))
    assert f"compressed as {encoding}" in receipt["detail"]


@pytest.mark.parametrize(
    ("wire", "event"),
    [
        ("chat", {"choices": [{"delta": {"refusal": "no " * 20_000}}]}),
        ("responses", {"type": "response.refusal.delta", "delta": "no " * 20_000}),
    ],
)
def test_an_endless_refusal_stops_at_the_limit(ask, server, wire, event):
    assert "limit of 1 MiB" in alone(ask, server, streamed(*[event] * 100), wire=wire)["detail"]


def test_an_agents_endless_warnings_are_not_all_kept(ask):
    warnings = [{"item": {"type": "error", "message": f"model rerouted: {n} {'x' * 500}"}} for n in range(400)]
    said = {"type": "item.completed", "item": {"type": "agent_message", "text": TEXT}}
    recording_program(ask, "codex", *warnings, said, {"type": "turn.completed"})
    ask.roster({"odd": {"provider": "cli", "program": "codex"}})
    assert len(ask.roundtable().receipt("odd")["warnings"]) in range(1, 100)
