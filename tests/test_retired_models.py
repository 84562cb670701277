"""Built-in panels outlive their models, and `init` and `doctor` read the providers' own lists."""

import json
import signal
from pathlib import Path

import pytest

from ask.handlers import prices
from ask.panel.tally import vendors
from ask.request import roster
from tests.support.server import answer, error
from tests.support.user import QUEUE, wait_until

KEY = "dummy-key-0123456789"
GPT, CARBON, NEON = "openai/gpt-6.1-sol", "google/gemini-4-carbon", "google/gemini-4-neon"
OTHERS = (GPT, "anthropic/claude-opus-5.5", "x-ai/grok-4.7", "deepseek/deepseek-v4-pro")
GONE = error(404, "No endpoints found for this model.", code=404)
WITH_SUCCESSORS = [seat for seat in roster.builtin().seats.values() if seat.provider not in ("local", "browser")]


@pytest.fixture
def openrouter(ask, proxy):
    ask.env["OPENROUTER_API_KEY"] = KEY


def listing(*models, **fields):
    entries = [each if isinstance(each, dict) else {"id": each} for each in models]
    return lambda got: got.respond(200, {"data": entries, **fields})


def test_the_openrouter_panel_fills_although_a_model_is_retired_and_the_first_burst_must_wait(ask, server, openrouter):
    metadata = {"limit_source": "openrouter_in_flight_budget"}
    wait = error(402, "This request would exceed your available credits", {"Retry-After": "0.05"}, metadata=metadata)
    for model in OTHERS:
        server.script(model, wait, answer())
    server.script(CARBON, wait, error(400, f"{CARBON} is not a valid model ID", code=400))
    done = ask.roundtable("--panel", "openrouter", "--max-spend", 5)
    assert (done.json["status"], done.synthesis["headline"].split(";")[0][:6]) == ("PASS", "5 of 5")
    assert len(done.synthesis["vendors"]) == 5
    note = f"or-gemini: {CARBON} is not available, so {NEON} was asked instead."
    assert note in " ".join(ask("show", "latest").out.split())
    assert f"{note} Its provider said: HTTP 400: {CARBON} is not a valid model ID." in done.report
    assert "is not a valid model ID" in done.receipt("or-gemini")["attempts"][1]["detail"]
    assert "gemini-4-neon" in done.receipt("or-gemini")["attempts"][2]["price_source"]
    assert ask("panel-audit", done.run_dir).code == 0


@pytest.mark.parametrize("seat", WITH_SUCCESSORS, ids=lambda seat: seat.name)
def test_each_built_in_api_seat_has_priced_successors_from_its_vendor(seat):
    line = {each.model: (each, None) for each in seat.in_succession}
    assert len(line) >= 3
    assert len(vendors(line)) == 1
    assert all(prices.cost_of_tokens(each, 1, 1) for each in seat.in_succession)


@pytest.mark.parametrize(
    ("refusal", "is_retired"),
    [
        (error(404, "model: m", type="not_found_error"), True),
        (error(403, "Project p does not have access to model m", code="model_not_found"), True),
        (error(400, "The model `m` has been decommissioned and is no longer supported."), True),
        (error(410, "Gone"), True),
        (lambda got: got.respond(400, {"code": "Invalid argument", "error": "Model not found: m"}), True),
        (error(400, "The supported API model names are a or b, but you passed m."), True),
        (error(400, "The provided model identifier is invalid."), True),
        (error(400, "Unknown model: m", code="unknown_model"), True),
        (error(400, "The model `m` does not exist or you do not have access to it."), True),
        (error(404, "The API deployment for this resource does not exist.", code="DeploymentNotFound"), True),
        (lambda got: got.respond(404, {"detail": "Not Found"}), False),
        (error(404, "Invalid URL (POST /v2/chat/completions)"), False),
        (error(404, "This model is only supported in v1/responses and not in v1/chat/completions."), False),
        (error(400, "For this model, the parameter max_tokens is deprecated."), False),
        (lambda got: got.respond(404, b"<html>404 Not Found</html>"), False),
        (error(404, "No endpoints available matching your guardrail restrictions and data policy."), False),
        (error(404, "No allowed providers are available for the selected model."), False),
        (error(400, "`temperature` is deprecated for this model."), False),
        (error(404, "No endpoints found that support image input"), False),
        (error(401, "Bad key"), False),
    ],
)
def test_a_successor_is_asked_only_when_the_model_is_not_there(ask, server, refusal, is_retired):
    ask.roster(server.seats("m", successors=["next"]))
    server.script("m", refusal)
    assert ask.roundtable().synthesis["seats"][0]["counted"] is is_retired
    assert len(server.calls("next")) == is_retired


def test_a_model_that_the_user_named_is_never_swapped(ask, server, openrouter):
    server.script(CARBON, GONE)
    ask.roster(
        {"or-gemini": {"provider": "openrouter", "model": CARBON}},
        panel=["or-gemini", f"openrouter:{CARBON}", "or-gpt"],
    )
    done = ask.roundtable()
    assert [seat["counted"] for seat in done.synthesis["seats"]] == [False, False, True]
    assert f"No endpoints found for this model; {CARBON} may be retired" in done.receipt("or-gemini")["detail"]
    assert not server.calls(NEON)


def test_a_retired_model_is_not_tried_again_by_the_reader_or_a_later_round(ask, server, openrouter):
    server.script(GPT, GONE)
    server.script(CARBON, answer("opt-1"))
    done = ask.roundtable("--panel", "openrouter", "--rounds", 2)
    assert len(server.calls(GPT)) == 1
    assert len(server.calls("openai/gpt-6-sol")) == 4
    assert len(done.synthesis["notices"]) == 1


def test_a_successor_is_held_to_the_caps(ask, server):
    seat = {
        "provider": "openai",
        "base_url": server.url,
        "model": "gpt-6-luna",
        "successors": ["unpriced", "gpt-6-astra"],
    }
    ask.roster({"a": seat})
    ask.env["OPENAI_API_KEY"] = KEY
    server.script("gpt-6-luna", GONE)
    preview = ask.roundtable("--dry-run").json["preview"]
    assert preview["cost_worst_case_usd"] > 1
    assert "a: its successor unpriced has no known price" in preview["warnings"][0]
    assert "unpriced would not be asked" in ask.roundtable("--dry-run", "--max-spend", 2).json["preview"]["warnings"][0]
    assert "gpt-6-astra was not asked in its place" in ask.roundtable("--max-spend", 0.1).receipt("a")["detail"]
    assert ask.roundtable("--max-spend", 2).receipt("a")["requested_model"] == "gpt-6-astra"
    assert not server.calls("unpriced")


def test_a_successor_that_no_list_prices_has_the_seats_price_and_is_never_billed_another_way(ask, server):
    seat = {"provider": "ollama", "successors": ["glm-5:cloud", "next"], "price": {"input": 10, "output": 10}}
    ask.roster(server.seats("m", **seat))
    server.script("m", GONE)
    assert ask.roundtable().receipt("m")["cost_usd"] > 0
    assert [got.model for got in server.received] == ["m", "next"]


def test_a_batch_and_the_statistics_name_the_model_that_really_answered(ask, server):
    ask.roster(server.seats("m", successors=["next"]))
    server.script("m", GONE)
    briefs = ask.write("b.csv", "objective,goal\nWhich one?,Any.\nAnd then?,Any.\n")
    assert "m is not available, so next was asked" in ask("batch", briefs, "--yes", "--out", "out.csv").out
    assert (ask.cwd / "out.csv").read_text().count("so next was asked") == 2
    ask.roundtable()
    assert {row["model"] for row in ask("runs", "--stats", "--json").json["seats"]} == {"next"}


def test_a_successors_answer_is_not_paid_for_again_after_a_kill(ask, server):
    ask.roster(server.seats("m", successors=["next"]))
    server.script("m", GONE)
    server.script("next", "No sections here.", server.held(answer()), answer())
    process = ask.start("roundtable", QUEUE, "--yes")
    wait_until(lambda: len(server.calls("next")) == 2, "the repair")
    process.send_signal(signal.SIGKILL)
    ask.finish(process)
    server.forget()
    done = ask("resume", "latest", "--yes", "--json")
    assert [got.model for got in server.received] == ["next"]
    assert done.receipt("m")["retired_model"] == "m"


def test_init_writes_the_models_that_are_still_listed(ask, server, openrouter):
    server.listing = listing(*OTHERS[:3], NEON, "google/gemini-3.8-flash")
    written = Path(ask("init", "--json").json["roster"])
    made = roster.load(written)
    assert (made.seats["or-gemini"].model, made.seats["or-gemini"].successors) == (NEON, ["google/gemini-3.8-flash"])
    assert made.panels["default"].seats == ["or-gpt", "or-claude", "or-gemini", "or-grok"]
    assert "does not list deepseek/deepseek-v4-pro" in written.read_text()
    assert (len(server.listings), server.received) == (1, [])


def test_init_suggests_current_models_where_no_list_can_be_had(ask, server, proxy):
    server.listing = error(500)
    env = {f"{name}_API_KEY": KEY for name in ("GEMINI", "TOGETHER", "CHUTES", "OPENROUTER", "AZURE_OPENAI")}
    made = roster.load(ask("init", "--json", env=env).json["roster"])
    assert [made.seats[name].model for name in ("gemini-api", "or-gemini", "together-api", "chutes-api")] == [
        "gemini-4-carbon",
        CARBON,
        "deepseek-ai/DeepSeek-V4.1-Flash",
        "deepseek-ai/DeepSeek-V3.2-TEE",
    ]
    assert "azure-api" in made.seats.keys() - made.panels["default"].seats


@pytest.mark.parametrize(
    ("working", "first_seats"),
    [(["DEEPSEEK", "XAI", "MISTRAL"], ["deepseek-api", "xai-api", "mistral-api"]), (["GEMINI"], None)],
)
def test_init_keeps_a_refused_key_off_the_default_panel(ask, server, openrouter, working, first_seats):
    server.listing = lambda got: error(401 if KEY in got.headers["authorization"] else 500)(got)
    env = {f"{name}_API_KEY": "another-dummy-key" for name in working}
    seats = roster.load(ask("init", "--json", env=env).json["roster"]).panels["default"].seats
    assert seats == (first_seats or roster.builtin().panels["gemini"].seats)


def test_init_leaves_out_ollamas_cloud_models(ask, server):
    server.listing = listing("qwen3:8b", "glm-5:cloud", "gpt-oss:120b-Cloud")
    moved = f"""from ask.handlers.providers import PROVIDERS as rows, replace
for name in [name for name, row in rows.items() if row.billing == "local"]:
    rows[name] = replace(rows[name], base_url={server.url!r}, billing="local" if name == "ollama" else "metered")"""
    assert ask.finish(ask.start("init", "--json", prelude=moved, fresh=True)).json["seats"] == ["ollama-qwen3-8b"]


def test_doctor_says_which_models_are_gone_or_going_and_calls_none(ask, server, openrouter):
    server.listing = listing(*OTHERS[1:], NEON, {"id": GPT, "expiration_date": "2031-03-01"})
    rows = {row["seat"]: row for row in ask("doctor", "--panel", "openrouter", "--json").json["seats"]}
    assert [row["listed"] for row in rows.values()] == [True, True, False, True, True]
    assert f"{NEON} is asked instead" in rows["or-gemini"]["detail"]
    assert f"retires {GPT} on 2031-03-01" in rows["or-gpt"]["detail"]
    ask("doctor", "--panel", "openrouter", "--dry-run")
    assert (len(server.listings), server.received) == (1, [])


def test_doctor_names_a_key_that_the_provider_refuses(ask, server, openrouter):
    server.listing = error(401, f"{KEY} is not a key")
    shown = " ".join(ask("doctor", "--handler", "or-gpt").out.split())
    assert "not ready" in shown
    assert "HTTP 401: [key] is not a key; check the key in OPENROUTER_API_KEY" in shown


@pytest.mark.parametrize(
    ("provider", "entry"),
    [
        ("openrouter", {"context_length": 500, "pricing": {"prompt": "0.000003", "completion": "0.000007"}}),
        ("chutes", {"context_length": 500, "pricing": {"prompt": 3, "completion": 7}}),
        ("together", {"context_length": 500, "pricing": {"input": 3, "output": 7}}),
        ("xai", {"context_length": 500, "prompt_text_token_price": 30_000, "completion_text_token_price": 70_000}),
    ],
)
def test_a_price_and_a_window_from_the_list_serve_the_runs_after_doctor(ask, server, proxy, provider, entry):
    ask.env[f"{provider.upper()}_API_KEY"] = KEY
    ask.roster({"a": f"{provider}:brand-new"})
    assert "its price is unknown" in ask.roundtable("--max-spend", 5).json["detail"]
    server.listing = listing({"id": "brand-new", **entry})
    (row,) = ask("doctor", "--json").json["seats"]
    assert (row["price"], row["context_window"]) == (pytest.approx({"input": 3, "output": 7}), 500)
    assert "a (500 tokens)" in json.dumps(ask.roundtable("--dry-run").json["preview"]["warnings"])
    (call,) = ask.roundtable("--max-spend", 5).receipt("a")["attempts"]
    assert call["cost_usd"] == pytest.approx(
        (call["usage"]["input_tokens"] * 3 + call["usage"]["output_tokens"] * 7) / 1e6
    )
    assert call["price_source"].startswith("the provider's list of ")


@pytest.mark.parametrize("price", ["-1", "0", "NaN", "3", None, [], "9" * 400])
def test_a_listed_price_that_cannot_be_true_is_unknown(ask, server, openrouter, price):
    server.listing = listing({"id": "odd", "context_length": price, "pricing": {"prompt": price, "completion": price}})
    (row,) = ask("doctor", "--handler", "openrouter:odd", "--json").json["seats"]
    assert (row["listed"], row["price"]) == (True, None)


def test_a_listed_free_model_may_sit_under_a_cap(ask, server, openrouter):
    server.listing = listing({"id": "new/one:free", "pricing": {"prompt": "0", "completion": "0"}})
    ask.roster({"a": "openrouter:new/one:free"})
    ask("doctor")
    assert ask.roundtable("--max-spend", 1).receipt("a")["cost_usd"] == 0


def test_a_dearer_price_for_long_prompts_is_taken_from_the_list(ask, server, openrouter):
    pricing = {
        "prompt": "0.000001",
        "completion": "0.000001",
        "overrides": [{"min_prompt_tokens": 50, "prompt": "0.0001"}],
    }
    server.listing = listing({"id": "tiered", "pricing": pricing})
    ask.roster({"a": "openrouter:tiered"})
    ask("doctor")
    (call,) = ask.roundtable().receipt("a")["attempts"]
    assert call["cost_usd"] == pytest.approx(
        call["usage"]["input_tokens"] * 1e-4 + call["usage"]["output_tokens"] * 1e-6
    )


def test_anthropics_whole_list_is_read_with_each_models_efforts_and_cap(ask, server, proxy):
    yes = {"supported": True}
    able = {"effort": {"low": yes, "medium": yes}, "thinking": {"types": {"adaptive": yes}}}
    models = [
        {"id": f"claude-{n}", "max_input_tokens": 9**6, "max_tokens": 4096, "capabilities": able} for n in range(50)
    ]
    server.listing = lambda got: listing(*models[: 1000 if "limit=1000" in got.path else 20])(got)
    ask.roster({"a": {"provider": "anthropic", "model": "claude-49", "effort": "max"}})
    ask.env["ANTHROPIC_API_KEY"] = KEY
    (row,) = ask("doctor", "--live", "--json").json["seats"]
    assert row["listed"]
    assert "max_tokens 32000 is sent as 4096" in row["warnings"][1]
    assert (server.received[0].body["output_config"], server.received[0].body["max_tokens"]) == (
        {"effort": "medium"},
        4096,
    )
