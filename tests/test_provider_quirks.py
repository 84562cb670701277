"""Each hosted provider's own ways with errors, effort, caps and bills, on a server that imitates them."""

import json
import threading
import time

import pytest

from ask.handlers.seat_defaults import effort_sent
from ask.records.seat import Seat
from tests.support.server import Say, answer, delta, error
from tests.support.user import QUEUE

IN_FLIGHT = {"limit_source": "openrouter_in_flight_budget", "reason": "in_flight_budget_exhausted"}


@pytest.fixture
def seated(ask, server):
    def seat(provider, *models, **settings):
        entries = {f"s{n}": {"provider": provider, "model": model, **settings} for n, model in enumerate(models)}
        ask.roster(entries, providers={provider: {"base_url": server.url}})
        ask.env[f"{provider.upper()}_API_KEY"] = "dummy-key-0123456789"

    return seat


def with_usage(**usage):
    return lambda got: Say(answer()(got), usage={"prompt_tokens": 1075, "completion_tokens": 100} | usage)


def test_a_balance_that_covers_one_call_at_a_time_still_fills_the_panel(ask, server, seated):
    models = list("abcde")
    seated("openrouter", *models)
    wait = error(402, "This request would exceed your credits", {"Retry-After": "0.01"}, code=402, metadata=IN_FLIGHT)
    for turn, model in enumerate(models):
        server.script(model, *[wait] * turn, answer())
    done = ask.roundtable()
    assert done.json["status"] == "PASS"
    assert [each["unbilled"] for each in done.receipt("s4")["attempts"]] == [True] * 4 + [False]
    server.script("e", *[wait] * 4, "ready")
    assert ask("doctor", "--live").code == 0


def test_seats_wait_in_line_for_calls_that_outlast_all_their_retries(ask, server, seated):
    wait = error(402, "Too much is in flight", {"Retry-After": "0.001"}, metadata=IN_FLIGHT)
    only_place = threading.Lock()

    def slowly(got):
        if not only_place.acquire(blocking=False):
            return wait(got)
        time.sleep(0.4)
        only_place.release()
        return answer()(got)

    models = list("abcdefgh")
    seated("openrouter", *models)
    for model in models:
        server.script(model, slowly)
    assert [seat["counted"] for seat in ask.roundtable().synthesis["seats"]] == [True] * 8


def test_a_seat_that_waits_in_line_stops_at_the_runs_deadline(ask, server, seated):
    seated("openrouter", "a", "b", "c")
    server.script("a", server.held(answer()))
    server.script("b", error(402, "Too much is in flight", {"Retry-After": "0.05"}, metadata=IN_FLIGHT))
    done = ask.roundtable("--execution-timeout-seconds", 3)
    assert "it was not tried again" in done.receipt("s1")["detail"]


@pytest.mark.parametrize("before", [[], [delta("POS")]])
def test_a_refusal_inside_a_200_is_free_only_if_nothing_came_before_it(ask, server, seated, before):
    seated("openrouter", "a")
    server.script("a", lambda got: got.stream(*before, {"error": {"code": 402, "message": "No credit"}}))
    assert ask.roundtable().receipt("s0")["attempts"][0]["unbilled"] == (not before)


@pytest.mark.parametrize(
    "said", ["Incorrect API key provided", {"message": "No", "details": [{"reason": "API_KEY_INVALID"}]}]
)
def test_a_bad_key_under_a_400_names_its_variable(ask, server, seated, said):
    seated("xai", "a")
    server.script("a", lambda got: got.respond(400, {"error": said}))
    assert "check the key in XAI_API_KEY" in ask.roundtable().receipt("s0")["detail"]


def test_a_wait_that_never_ends_fails_the_seat_with_the_way_out(ask, server, seated):
    seated("openrouter", "a")
    server.script("a", error(402, "Too much is in flight", {"Retry-After": "0.01"}, metadata=IN_FLIGHT))
    assert "add credit or lower max_tokens" in ask.roundtable().receipt("s0")["detail"]
    assert len(server.received) == 15


@pytest.mark.parametrize(
    ("refusal", "closes"),
    [
        (
            error(402, "Too big", metadata={"limit_source": "openrouter_credits", "reason": "weight_exceeds_budget"}),
            False,
        ),
        (error(402, "You requested up to 16000 tokens, but can only afford 3010"), False),
        (error(401, "Provider returned error", metadata={"provider_name": "xAI", "raw": "Bad key"}), False),
        (
            error(429, "Provider returned error", metadata={"provider_name": "OpenAI", "raw": "insufficient_quota"}),
            False,
        ),
        (error(429, "No", details=[{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]), False),
        (error(402, "Insufficient credits"), True),
    ],
)
def test_only_an_empty_account_is_closed_to_its_other_seats(ask, server, seated, refusal, closes):
    seated("openrouter", "a", fallback="openrouter:b")
    server.script("a", refusal)
    assert ask.roundtable().synthesis["seats"][0]["counted"] is not closes
    assert len(server.calls("a")) == 1


@pytest.mark.parametrize("raw", ["Overloaded, sorry", json.dumps({"error": {"message": "Overloaded, sorry"}})])
def test_a_gateway_passes_on_the_vendors_own_reason(ask, server, seated, raw):
    seated("openrouter", "a", "b", "c", retries=0)
    metadata = {"provider_name": "Google", "error_type": "provider_overloaded", "provider_code": "E42", "raw": raw}
    broken = {"error": {"code": 502, "message": "Provider returned error", "metadata": metadata}}
    server.script("a", error(502, "Provider returned error", metadata=metadata))
    server.script(
        "b", lambda got: got.stream(delta("POS"), {"choices": [broken | {"native_finish_reason": "OTHER_7"}]})
    )
    done = ask.roundtable()
    for seat in ("s0", "s1"):
        assert "(Google, provider_overloaded, E42): Overloaded, sorry" in done.receipt(seat)["detail"]
    assert "OTHER_7" in done.receipt("s1")["detail"]


def free_plan(prompt_tokens):
    def reply(got):
        if (wanted := prompt_tokens + got.body["max_completion_tokens"]) <= 8000:
            return answer()
        words = f"Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested {wanted}, please"
        return error(413, words, type="tokens", code="rate_limit_exceeded")

    return reply


def test_a_cap_that_is_past_a_minutes_allowance_is_lowered_to_fit(ask, server, seated):
    seated("groq", "small", "large", "plain")
    server.script("small", free_plan(700))
    server.script("large", free_plan(7000))
    done = ask.roundtable()
    assert [got.body["max_completion_tokens"] for got in server.calls("small")] == [16_000, 7300]
    assert done.receipt("s0")["outcome"] == "responded"
    assert "asked again with 7300" in done.receipt("s0")["warnings"][0]
    assert "the prompt and max_tokens count together" in done.receipt("s1")["detail"]
    assert len(server.calls("large")) == 1


@pytest.mark.parametrize(
    "words",
    [
        "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the",
        "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens for claude",
        "max_tokens is too large: 16000. This model supports at most 8192 completion tokens, whereas you provided",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens (16000) exceeds model's maximum output tokens (8192) for model m",
    ],
)
def test_a_cap_above_a_models_highest_is_lowered_or_else_named(ask, server, seated, words):
    server.script("m", lambda got: answer() if got.body["max_tokens"] <= 8192 else error(400, words))
    seated("chutes", "m")
    assert ask.roundtable().receipt("s0")["outcome"] == "responded"
    assert "lower the seat's max_tokens to 8192" in ask.roundtable("--max-calls", 1).receipt("s0")["detail"]


def test_geminis_wait_is_read_from_the_errors_details(ask, server, seated):
    def busy(delay):
        details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
        return lambda got: got.respond(429, [{"error": {"code": 429, "message": "Slow down", "details": details}}])

    seated("gemini", "a", "b", "c")
    server.script("a", busy("0.07s"), answer())
    server.script("b", busy("121s"))
    done = ask.roundtable()
    first = json.loads((done.folder("s0") / "attempt-1.json").read_text())
    assert first["retry_after"] == 0.07
    assert "it asks for a wait of 121 s" in done.receipt("s1")["detail"]
    assert len(server.calls("b")) == 1


@pytest.mark.parametrize(
    ("spec", "sent"),
    [  # for none, minimal, low, medium, high, xhigh and max; a dash is nothing
        ("anthropic claude-opus-5-5", "low low low medium high xhigh max"),
        ("anthropic claude-fable-5-1", "low low low medium high xhigh max"),
        ("bedrock anthropic.claude-sonnet-5-5", "low low low medium high xhigh max"),
        ("anthropic claude-haiku-5-5", "none low low medium high xhigh max"),
        ("anthropic claude-sonnet-4-6", "none low low medium high high max"),
        ("anthropic claude-opus-4-8", "none low low medium high xhigh max"),
        ("anthropic claude-haiku-4-5", "none - - - - - -"),
        ("anthropic claude-haiku-4-5-20251001", "none - - - - - -"),
        ("together openai/gpt-oss-120b", "low low low medium high high high"),
        ("groq openai/gpt-oss-120b", "low low low medium high high high"),
        ("groq qwen/qwen3-32b", "none - - - - - -"),
        ("groq qwen/qwen3.8-27b", "none low low medium high high high"),
        ("moonshot kimi-k3", "low low low high high high max"),
        ("deepseek deepseek-v4-pro", "none low low high high high max"),
        ("openai gpt-6.1-sol", "low low low medium high xhigh max"),
        ("gemini gemini-4-carbon", "low low low medium high high high"),
        ("vllm anything", "none minimal low medium high xhigh max"),
    ],
)
def test_each_model_is_sent_the_nearest_effort_that_it_takes(spec, sent):
    provider, model = spec.split()
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    seats = [Seat(name="a", provider=provider, model=model, effort=effort) for effort in efforts]
    assert " ".join(effort_sent(seat) or "-" for seat in seats) == sent


@pytest.mark.parametrize(
    ("model", "effort", "sent", "warning"),
    [
        (
            "claude-opus-5-5",
            "none",
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}},
            "sent as low",
        ),
        ("claude-haiku-4-5", "high", {}, "is not sent"),
    ],
)
def test_a_changed_effort_is_said_before_and_after(ask, server, seated, model, effort, sent, warning):
    seated("anthropic", model, effort=effort)
    assert warning in ask.roundtable("--dry-run").json["preview"]["warnings"][0]
    assert warning in ask.roundtable().synthesis["warnings"][0]
    assert {
        key: value for key, value in server.received[0].body.items() if key in ("thinking", "output_config")
    } == sent


@pytest.mark.parametrize(
    ("provider", "model", "effort", "sent"),
    [
        ("deepseek", "deepseek-v4-pro", None, {"max_tokens": 32_000}),
        ("deepseek", "deepseek-v4-pro", "medium", {"max_tokens": 32_000, "reasoning_effort": "high"}),
        ("deepseek", "deepseek-v4-pro", "none", {"max_tokens": 16_000, "thinking": {"type": "disabled"}}),
        ("moonshot", "kimi-k3", None, {"max_completion_tokens": 32_000}),
        ("groq", "qwen/qwen3.8-27b", "high", {"max_completion_tokens": 16_384, "reasoning_effort": "high"}),
    ],
)
def test_the_cap_suits_how_hard_the_model_will_really_think(ask, server, seated, provider, model, effort, sent):
    seated(provider, model, effort=effort)
    ask.roundtable()
    assert {k: v for k, v in server.received[0].body.items() if k.startswith(("max_", "reason", "think"))} == sent


def test_xais_multi_agent_model_is_asked_through_responses(ask, server, seated):
    seated("xai", "grok-4.20-multi-agent", "grok-4.20-multi-agent-0309", "grok-4.7")
    assert ask.roundtable("--synthesizer", "none").json["status"] == "PASS"
    assert {got.model for got in server.received if got.path == "/v1/responses" and "max_tokens" not in got.body} == {
        "grok-4.20-multi-agent",
        "grok-4.20-multi-agent-0309",
    }


@pytest.mark.parametrize(
    ("provider", "model", "is_bounded"),
    [("xai", "grok-4.7", False), ("openrouter", "x-ai/grok-4.7", False), ("scillm", "m", False), ("chutes", "m", True)],
)
def test_the_preview_says_where_the_worst_case_is_no_ceiling(ask, seated, provider, model, is_bounded):
    seated(provider, model, max_tokens=100, price={"input": 0, "output": 100})
    shown = " ".join(ask("roundtable", QUEUE, "--dry-run", "--max-spend", 50).out.split())
    assert ("at most $" in shown) is is_bounded
    assert ("s0: its cost has no ceiling" in shown) is not is_bounded
    preview = ask.roundtable("--dry-run").json["preview"]
    assert preview["no_ceiling"] == ([] if is_bounded else ["s0"])
    assert (preview["cost_worst_case_usd"] > 3) is not is_bounded


@pytest.mark.parametrize(
    ("provider", "model", "searches"),
    [
        ("openrouter", "perplexity/sonar-pro", True),
        ("openrouter", "openai/gpt-6-luna:online", True),
        ("openai", "gpt-4o-search-preview", True),
        ("openai", "o3-deep-research", True),
        ("groq", "groq/compound-mini", True),
        ("openrouter", "nousresearch/hermes-4-70b", False),
    ],
)
def test_a_model_that_searches_by_itself_has_no_ceiling(ask, seated, provider, model, searches):
    seated(provider, model, price={"input": 1, "output": 1})
    preview = ask.roundtable("--dry-run", "--max-spend", 50).json["preview"]
    assert preview["no_ceiling"] == (["s0"] if searches else [])
    assert ("it searches the web" in " ".join(preview["warnings"])) is searches


@pytest.mark.parametrize(("is_byok", "bill"), [(True, 0.21), (False, 0.01)])
def test_the_bill_includes_the_vendors_own_charge_only_with_the_users_own_key(ask, server, seated, is_byok, bill):
    seated("openrouter", "m")
    server.script("m", with_usage(cost=0.01, is_byok=is_byok, cost_details={"upstream_inference_cost": 0.2}))
    assert ask.roundtable().receipt("s0")["cost_usd"] == pytest.approx(bill)


@pytest.mark.parametrize("price", [None, {"input": 2, "output": 10}])
@pytest.mark.parametrize("wire", ["chat", "responses"])
def test_a_write_to_the_cache_counts_in_the_cost_and_the_worst_case(ask, server, seated, wire, price):
    seated("openai", "gpt-6.1-sol", wire=wire, price=price, max_tokens=500)
    details = {"cache_write_tokens": 1000}
    usage = with_usage(
        input_tokens=1075, output_tokens=100, prompt_tokens_details=details, input_tokens_details=details
    )
    server.script("gpt-6.1-sol", usage)
    done = ask.roundtable()
    assert done.receipt("s0")["cost_usd"] == pytest.approx((75 * 2 + 1000 * 2.5 + 100 * 10) / 1e6)
    journal = map(json.loads, (done.run_dir / "journal.jsonl").read_text().splitlines())
    sent = next(entry for entry in journal if entry["event"] == "dispatch")
    assert sent["worst_usd"] == pytest.approx(((sent["worst_tokens"] - 500) * 2.5 + 500 * 10) / 1e6)


@pytest.mark.parametrize(
    ("model", "is_local"),
    [
        ("glm-5:cloud", False),
        ("gpt-oss:120b-CLOUD", False),
        ("cloud", True),
        ("word-cloud:8b", True),
        ("a:cloudy", True),
    ],
)
def test_an_ollama_model_that_runs_in_its_cloud_is_not_shown_as_local(ask, model, is_local):
    (seat,) = ask.roundtable("--handler", f"ollama:{model}", "--dry-run").json["preview"]["seats"]
    assert (seat["billing"] == "local") is is_local
    assert ("ollama.com" not in seat["destination"]) is is_local
