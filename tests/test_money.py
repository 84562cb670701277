"""Keys, fallbacks, prices and caps."""

import json
import sys

import pytest

from tests.conftest import FIVE
from tests.support.server import Say, answer, answer_text, error, reading
from tests.support.user import QUEUE, wait_until

# A cent for each token written and nothing for those read, so a call's worst case is exactly one dollar.
DOLLAR = {"price": {"input": 0, "output": 10_000}, "max_tokens": 100}


def costing(dollars, text=None):
    usage = {"prompt_tokens": 5000, "completion_tokens": round(100 * dollars)}
    return lambda got: Say(text or (reading()(got) if got.is_reading else answer_text()), usage=usage)


@pytest.fixture
def dollar_seats(ask, server):
    ask.roster(
        server.seats(*FIVE, "spare", **DOLLAR) | server.seats("echo", fallback="spare", **DOLLAR), panel=list(FIVE)
    )
    for seat in (*FIVE, "spare"):
        server.script(seat, costing(1))
        server.readers(seat, costing(1))


def test_the_preview_shows_the_worst_case_with_readers_repairs_and_fallbacks(ask, dollar_seats):
    done = ask("tau-dag", QUEUE, "--json")
    shown = done.json["preview"]
    assert (shown["calls_planned"], shown["calls_worst_case"], shown["cost_worst_case_usd"]) == (6, 16, 16)
    assert "at most $16.00" in done.err
    assert shown["seats"][-1]["role"] == "fallback"


@pytest.mark.parametrize("cap", [["--max-spend", "5.5"], ["--max-calls", "5"]])
def test_a_cap_that_covers_the_seats_but_not_the_reader_is_refused_before_any_call(ask, server, dollar_seats, cap):
    done = ask.roundtable(*cap)
    assert (done.code, done.json["status"]) == (4, "BLOCKED")
    assert cap[0] in done.json["detail"]
    assert not server.received
    assert ask("run", "latest", "--json", cap[0], "6").json["status"] == "PASS"


@pytest.mark.parametrize("cap", [["--max-spend", "6"], ["--max-calls", "6"]])
@pytest.mark.parametrize("trouble", [costing(1, "Prose that would need a repair."), Say("", usage={}), error(500)])
def test_no_repair_retry_or_fallback_takes_the_room_kept_for_the_reading(ask, server, dollar_seats, cap, trouble):
    server.script("echo", trouble, answer())
    done = ask.roundtable(*cap)
    assert (len(server.calls(readings=False)), len(server.calls(readings=True))) == (5, 1)
    assert done.json["status"] == "DEGRADED"
    assert done.synthesis["recommendation"]
    assert cap[0] in done.receipt("echo")["detail"]


def test_a_fallback_waits_for_calls_in_flight_to_cost_less_than_their_worst(ask, server, dollar_seats):
    def slow(_):
        wait_until(lambda: list(ask.runs.glob("*/*/handler-echo/attempt-1.json")), "echo to fail")
        return costing(0.1)

    for seat in FIVE[:4]:
        server.script(seat, slow)
    server.script("echo", costing(1, " "))
    done = ask.roundtable("--max-spend", "6")
    assert done.json["status"] == "PASS"
    assert done.receipt("echo")["handler"] == "spare"
    assert sum(row["cost_usd"] for row in done.synthesis["spending"]) == pytest.approx(3.4)


def test_a_call_lost_to_a_kill_counts_at_its_worst_when_the_run_resumes(ask, server, dollar_seats):
    server.script("echo", server.held(costing(1)), costing(1))
    process = ask.start("roundtable", QUEUE, "--yes", "--max-spend", "6")
    wait_until(
        lambda: len(list(ask.runs.glob("*/*/handler-*/node-receipt.json"))) == 4 and server.calls("echo"),
        "four answers",
    )
    process.kill()
    ask.finish(process)
    assert ask("run", "latest", "--json").json["status"] == "BLOCKED"
    assert len(server.received) == 5
    assert ask("run", "latest", "--json", "--max-spend", "7").json["status"] == "PASS"


def test_a_reading_that_outgrows_its_room_stops_the_run_within_the_cap(ask, server):
    ask.roster(server.seats(*FIVE, price={"input": 100, "output": 0}, max_tokens=100))
    for seat in FIVE:
        server.script(seat, answer(position="A long position. " * 400))
    done = ask.roundtable("--max-spend", "2")
    assert (done.json["status"], done.json["seal"]) == ("NEEDS_ATTENTION", None)
    assert "--max-spend" in done.json["detail"]
    assert ask("run", "latest", "--json", "--max-spend", "20").json["status"] == "PASS"
    assert len(server.received) == 6


def test_under_a_cap_a_metered_seat_with_no_price_is_refused_and_a_local_one_is_not(ask, server):
    ask.roster(
        server.seats("alpha", "bravo", **DOLLAR) | server.seats("own", provider="ollama") | server.seats("vague")
    )
    done = ask.roundtable("--max-spend", "10")
    assert done.json["removed_seats"] == ["vague"]
    assert "price" in done.receipt("vague")["detail"]
    assert not server.calls("vague")
    assert server.calls("own")
    assert done.report.rstrip().endswith("Prices come from: the roster (alpha, bravo).")
    assert "| local |" in done.report


@pytest.mark.parametrize("name", ["alpha", "custom"])
def test_a_token_cap_holds_for_a_seat_and_for_a_provider(ask, server, name):
    ask.roster(server.seats(*FIVE, max_tokens=100), token_caps={name: 3000})
    done = ask.roundtable()
    assert done.json["status"] == "BLOCKED"
    assert f"{name} may use" in done.json["detail"]
    assert not server.received
    ask.roster(server.seats(*FIVE, max_tokens=100), token_caps={name: 30_000})
    assert ask.roundtable().json["status"] == "PASS"


def test_each_price_says_where_it_came_from_and_an_unknown_one_is_null(ask, server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    seats = server.seats("gpt-5", provider="openai") | server.seats("routed", provider="openrouter")
    ask.roster(seats | server.seats("unlisted", provider="openai") | server.seats("silent", **DOLLAR))
    for name, used in {"gpt-5": usage, "routed": usage | {"cost": 0.5}, "unlisted": usage, "silent": {}}.items():
        server.script(name, Say(answer_text(), usage=used))
    done = ask.roundtable("--synthesizer", "none", env={"OPENAI_API_KEY": "dummy", "OPENROUTER_API_KEY": "dummy"})
    assert [row["cost_usd"] for row in done.synthesis["spending"]] == [0.00225, 0.5, None, None]
    assert "genai-prices" in done.report
    assert "the provider's own figure (routed)" in done.report
    assert "over $0.50" in done.report
    assert server.calls("gpt-5")[0].body["max_completion_tokens"] == 16_000


def test_the_receipt_and_report_name_the_fallback_that_really_spoke(ask, server, dollar_seats):
    server.script("echo", error(404, "retired"))
    server.script("spare", answer("opt-1"))
    done = ask.roundtable()
    receipt = done.receipt("echo")
    assert (done.json["status"], receipt["handler"], receipt["served_model"]) == ("PASS", "spare", "spare")
    assert "retired" in receipt["passed_over"]["echo"]
    assert receipt["packet_sha256"] == done.receipt("alpha")["packet_sha256"]
    assert "spare answered for echo." in "".join(done.report.splitlines()[:24])
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize(("fallback", "reply"), [("alpha", error(404)), ("spare", answer("abstain"))])
def test_no_fallback_for_an_abstention_or_to_a_seat_that_already_sits(ask, server, fallback, reply):
    ask.roster(server.seats(*FIVE, "spare") | server.seats("echo", fallback=fallback), panel=list(FIVE))
    server.script("echo", reply)
    assert ask.roundtable().json["status"] == "DEGRADED"
    assert len(server.calls(readings=False)) == 5


@pytest.mark.parametrize("refusal", [error(429, type="insufficient_quota"), error(401)])
def test_an_account_that_is_out_of_quota_or_logged_out_is_not_called_again(ask, server, refusal):
    shared = server.seats("odd", fallback="spare", key_env="ONE") | server.seats("spare", "reader", key_env="ONE")
    ask.roster(server.seats(*FIVE) | shared, panel=[*FIVE, "odd"])
    server.script("odd", refusal)
    done = ask.roundtable("--synthesizer", "reader", env={"ONE": "dummy"})
    assert done.json["status"] == "DEGRADED"
    assert "not called" in done.receipt("odd")["detail"]
    assert not server.calls("spare")
    assert not server.calls("reader")


def test_key_command_is_read_once_and_its_key_is_kept_out_of_the_run(ask, server):
    vault = ask.write("vault.py", "open('reads', 'a').write('x'); print('dummy-' + 'from-vault'); print('login: me')")
    ask.roster(server.seats(*FIVE, key_command=[sys.executable, str(vault)]))
    server.script("echo", error(401, "bad key dummy-from-vault"))
    server.readers("alpha", reading())
    ask("tau-dag", QUEUE)
    assert not (ask.cwd / "reads").exists()
    done = ask("run", "latest", "--json")
    assert (ask.cwd / "reads").read_text() == "x"
    assert {got.headers["authorization"] for got in server.received} == {"Bearer dummy-from-vault"}
    assert not [path for path in done.run_dir.rglob("*") if path.is_file() and b"dummy-from-vault" in path.read_bytes()]


@pytest.mark.parametrize(
    "source",
    [
        {"key_env": "UNSET_KEY"},
        {"key_env": "BLANK_KEY"},
        {"key_env": "CURLY_KEY"},
        {"provider": "openai"},
        {"key_command": ["no-such-program"]},
        {"key_command": [sys.executable, "-c", "raise SystemExit(1)"]},
        {"key_command": [sys.executable, "-c", "pass"]},
    ],
)
def test_a_missing_key_blocks_its_seat_and_never_becomes_a_call(ask, server, source):
    ask.roster(server.seats(*FIVE) | server.seats("echo", **source))
    done = ask.roundtable(env={"BLANK_KEY": " ", "CURLY_KEY": "“dummy”"})
    assert (done.code, done.json["status"], done.receipt("echo")["status"]) == (4, "DEGRADED", "BLOCKED")
    assert not server.calls("echo")
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize("keyless", [FIVE[:1], FIVE])
def test_the_preview_names_a_missing_key_once(ask, server, keyless):
    ask.roster(server.seats(*FIVE) | server.seats(*keyless, key_env="UNSET_KEY"))
    shown = ask("tau-dag", QUEUE, "--json").json["preview"]
    assert f"{shown['warnings']} {shown['blocked']}".count("UNSET_KEY") == 1


def test_the_way_on_from_a_cap_names_that_cap(ask, five):
    blocked = ask.roundtable("--max-calls", 2)
    assert blocked.err.endswith(f"ask run {blocked.run_dir.name} --max-calls N\n")


def odd_one(ask, server, extra_body, token_caps=None, **settings):
    """A panel of one seat, whose call costs a dollar at worst unless its extra_body changes that."""
    ask.roster(server.seats("odd", extra_body=extra_body, **DOLLAR | settings), token_caps=token_caps or {})


def worst_usd(ask, *flags):
    return ask("tau-dag", QUEUE, "--json", *flags).json["preview"]["cost_worst_case_usd"]


@pytest.mark.parametrize(
    ("wire", "extra_body"),
    [
        ("chat", {"max_tokens": 1000}),
        ("chat", {"max_tokens": "1000"}),
        ("chat", {"max_tokens": 999.5}),
        ("chat", {"max_completion_tokens": 1000}),
        ("chat", {"max_tokens": None, "max_completion_tokens": 1000}),
        ("chat", {"n": 10}),
        ("chat", {"n": 2, "best_of": 10}),
        ("chat", {"generationConfig": {"maxOutputTokens": 1000}}),
        ("chat", {"reasoning": {"max_tokens": 900}}),
        ("responses", {"max_output_tokens": 1000}),
        ("messages", {"thinking": {"type": "enabled", "budget_tokens": 900}}),
    ],
)
def test_the_cap_is_computed_from_the_request_that_is_sent(ask, server, wire, extra_body):
    odd_one(ask, server, extra_body | {"temperature": 0, "service_tier": "default"}, wire=wire)
    assert worst_usd(ask) == 20  # the call and its repair
    assert ask.roundtable("--max-spend", 9.99).json["status"] == "BLOCKED"
    assert not server.received
    assert ask.roundtable("--max-spend", 10).json["status"] == "PASS"


@pytest.mark.parametrize(
    "extra_body",
    [
        {"max_tokens": None},
        {"max_tokens": -1},
        {"max_tokens": 0},
        {"max_tokens": "inf"},
        {"n": [2]},
        {"models": ["dearer"]},
        {"service_tier": "priority"},
        {"tools": [{"type": "web_search"}]},
        {"previous_response_id": "resp_1"},
    ],
    ids=str,
)
def test_a_request_with_no_bound_is_refused_under_a_cap(ask, server, extra_body):
    odd_one(ask, server, extra_body)
    assert f"`{next(iter(extra_body))}`" in ask.roundtable("--max-spend", 1000).json["detail"]
    assert not server.received
    assert worst_usd(ask) is None
    assert ask.roundtable().json["status"] == "PASS"


@pytest.mark.parametrize("extra_body", [{"max_tokens": 90_000}, {"max_tokens": None}, {"documents": "x" * 90_000}])
def test_a_token_cap_is_computed_from_the_request_that_is_sent(ask, server, extra_body):
    odd_one(ask, server, extra_body, {"odd": 50_000})
    assert "token_caps" in ask.roundtable().json["detail"]
    assert not server.received


def test_a_readers_schema_counts_as_input(ask, server):
    ask.roster(server.seats(*FIVE, provider="vllm", max_tokens=100))
    run = ask.roundtable("--synthesizer", "alpha").run_dir
    entries = map(json.loads, (run / "journal.jsonl").read_text().splitlines())
    (kept,) = (entry["worst_tokens"] for entry in entries if entry.get("node") == "reader-1")
    (got,) = server.calls(readings=True)
    assert kept >= 100 + len(got.prompt.encode()) + len(json.dumps(got.body["response_format"]))


def test_a_prompt_that_quotes_a_seat_grows_with_the_cap_that_the_seat_is_sent(ask, server):
    def worst_with(extra_body):
        free = server.seats("alpha", "bravo", "charlie", provider="ollama", max_tokens=100, extra_body=extra_body)
        ask.roster(free | server.seats("reader", price={"input": 1000, "output": 0}), panel=list(free))
        return worst_usd(ask, "--synthesizer", "reader")

    # Three replies of a thousand more tokens each, in the reading and in its repair.
    assert worst_with({"max_tokens": 1100}) - worst_with({}) == pytest.approx(6)


def test_a_gateway_that_is_sent_no_cap_is_not_counted_at_a_lower_one(ask, server):
    odd_one(ask, server, {}, provider="scillm")
    assert worst_usd(ask) == 320
