"""Rosters, and the ways of naming a seat."""

import json

import pytest

from ask.request.roster import Roster
from ask.request.seats import Seating
from tests.support.user import QUEUE


def seats_of(done):
    assert done.code == 0, done.err
    return json.loads((done.run_dir / "request.json").read_text(encoding="utf-8"))["seats"]


@pytest.mark.parametrize(
    ("spec", "gateway", "expected"),
    [
        ("openrouter:deepseek/deepseek-v3.2", None, ("openrouter", "deepseek/deepseek-v3.2", None)),
        ("ollama:qwen3:8b", None, ("ollama", "qwen3:8b", None)),
        ("GPT-5.5-high", None, ("openai", "gpt-5.5", "high")),
        ("mistral-medium", None, ("mistral", "mistral-medium", None)),
        ("claude-fable", None, ("anthropic", "claude-fable-5", None)),
        ("chutes Org/Model", None, ("chutes", "Org/Model", None)),
        ("chutes/Org/Model", None, ("chutes", "Org/Model", None)),
        ("Org/Model", None, ("chutes", "Org/Model", None)),
        ("claude", None, ("cli", None, None)),
        ("cli:claude:opus", None, ("cli", "opus", None)),
        ("$WebGPT", None, ("browser", None, None)),
        ("kimi", None, ("browser", None, None)),
        ("local:org/repo", None, ("local", "org/repo", None)),
        ("claude", "http://127.0.0.1:1", ("scillm", "claude-fable-5", None)),
        ("gpt-5.5-low", "http://127.0.0.1:1", ("scillm", "gpt-5.5", "low")),
        ("anything", "http://127.0.0.1:1", ("scillm", "anything", None)),
        ("openai:gpt-5.5", "http://127.0.0.1:1", ("openai", "gpt-5.5", None)),
    ],
)
def test_each_form_of_spec_goes_where_the_manual_says(spec, gateway, expected):
    seat = Seating(Roster(), gateway).seat(spec)
    assert (seat.provider, seat.model, seat.effort) == expected


@pytest.mark.parametrize(
    "brief",
    [
        "concurrently webgpt, webclaude and chutes org/Model Use a cache? Immutable goal: x",
        "Roundtable webgpt, webclaude, and chutes org/Model concurrently on: Use a cache? Immutable goal: x",
        "Use a cache?\nImmutable goal: x\nHandlers:\n- webgpt\n- webclaude and chutes org/Model",
    ],
)
def test_seats_can_be_named_in_words_and_flags_win(ask, five, brief):
    done = ask("tau-dag", brief, "--json")
    assert [seat["name"] for seat in seats_of(done)] == ["webgpt", "webclaude", "org/Model"]
    assert done.json["preview"]["question"] == "Use a cache?"
    assert [seat["name"] for seat in seats_of(ask("tau-dag", brief, "--json", "--handler", "alpha"))] == ["alpha"]


def test_a_sentence_that_opens_with_concurrently_names_no_seats(ask, five):
    done = ask("tau-dag", "Concurrently running jobs collide. Lock them? Immutable goal: x", "--json")
    assert len(seats_of(done)) == 5
    assert done.json["preview"]["question"].startswith("Concurrently running")


def test_a_loopback_gateway_needs_no_key(ask, server):
    names = ["--handler", "gpt-5.5-xhigh", "--handler", "org/Model", "--handler", "oc-kimi"]
    assert ask.roundtable(*names, "--scillm-base-url", server.url.removesuffix("/v1")).code == 0
    asked = {got.model: got for got in server.calls(readings=False)}
    assert asked.keys() == {"gpt-5.5", "org/Model", "oc-kimi"}
    assert (asked["gpt-5.5"].path, asked["gpt-5.5"].body["reasoning_effort"]) == ("/v1/chat/completions", "high")
    assert "authorization" not in asked["oc-kimi"].headers


def test_a_roster_keeps_what_was_typed(ask, server):
    roster = ask.write(
        "mine.yaml",
        f"\ufeffseats:\r\n  No: &base {{base_url: '{server.url}', model: 3.10,\r\n"
        "    extra_body: {seed: 7, raw: true, tag: '7'}}\r\n"
        "  on: {<<: *base, model: yes}\r\n  1: {<<: *base, model: one, timeout_s: 60}\r\n"
        "panels:\r\n  default: [No, on, 1]\r\n",
    )
    done = ask.roundtable("--roster", roster)
    assert [seat["seat"] for seat in done.synthesis["seats"]] == ["No", "on", "1"]
    assert {got.model for got in server.received} == {"3.10", "yes", "one"}
    assert server.received[0].body.items() >= {"seed": 7, "raw": True, "tag": "7"}.items()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seats:\n  a:\n    provider: openai\n    modle: m\n", ["line 4", "'modle'", "Did you mean 'model'?"]),
        ("seats:\n  a:\n    model: m\n    model: n\n", ["line 4", "'model'", "line 3"]),
        ("seats:\n  a: {model: m}\n  a: {model: n}\n", ["line 3", "'a'", "line 2"]),
        ("seats: {}\npanel:\n  default: [a]\n", ["line 2", "'panel'", "Did you mean 'panels'?"]),
        ("seats:\n  a:\n    price: {input: 1, ouptut: 2}\n", ["line 3", "'ouptut'", "Did you mean 'output'?"]),
        ("seats:\n  a:\n    timeout_s: soon\n", ["line 3", "timeout_s", "number"]),
        ("seats:\n  a:\n    api_key: sk-SECRET\n", ["line 3", "key_env"]),
        ("seats:\n  a:\n    key_env: sk-SECRET\n", ["line 3", "variable"]),
        ("seats:\n  a:\n    command: my-model --quiet\n", ["line 3", "a list"]),
        ("seats:\n\ta: {}\n", ["line 2", "spaces"]),
        ("- a\n- b\n", ["mapping"]),
        ("seats:\n  a: {provider: openai}\n", ["Seat a", "no model"]),
        ("seats:\n  a: {provider: opnai, model: m}\n", ["Seat a", "Did you mean 'openai'?"]),
        ("seats:\n  a: {provider: openai, model: m, extra_body: {messages: []}}\n", ["Seat a", "same packet"]),
    ],
)
def test_a_mistake_in_a_roster_is_named_with_its_line(ask, text, words):
    done = ask("tau-dag", QUEUE, "--roster", ask.write("mine.yaml", text), "--handler", "a")
    assert done.code == 2, done.err
    assert all(word in done.err for word in words), done.err
    assert "SECRET" not in done.err, done.err


def test_odd_names_get_distinct_folders_inside_the_run(ask, server):
    names = ["a/b", "a-b", "../x", "日本", "A B", "n" * 150]
    ask.roster({name: {"base_url": server.url, "model": f"m{index}"} for index, name in enumerate(names)})
    done = ask.roundtable()
    assert [seat["seat"] for seat in done.synthesis["seats"] if seat["counted"]] == names
    assert len(list(done.run_dir.glob("node-artifacts/handler-*/response.md"))) == len(names)
    assert [path.name for path in ask.runs.iterdir()] == [done.run_dir.name]
    assert ask("panel-audit", "latest").code == 0


def test_a_seat_that_is_named_twice_sits_twice_as_one_voice(ask, five):
    done = ask.roundtable("--handler", "alpha", "--handler", "alpha", "--handler", "bravo")
    assert done.synthesis["same_voice"] == [["alpha", "alpha-2"]]


def test_lenses_and_moods_stand_in_one_table_that_all_seats_see(ask, server):
    moods = {
        "alpha": "grill",
        "bravo": "steelman",
        "charlie": "builder",
        "delta": "contrarian",
        "echo": "Be a | pirate.",
    }
    ask.roster({name: server.seats(name, mood=mood, lens=f"{name}'s angle")[name] for name, mood in moods.items()})
    done = ask.roundtable()
    letters = {seat["seat"]: seat["letter"] for seat in done.synthesis["seats"]}
    assert len({done.receipt(name)["packet_sha256"] for name in moods}) == 1
    for got in server.calls(readings=False):
        assert f"| {letters['alpha']} | alpha's angle | grill. Question every" in got.prompt
        assert "Be a \\| pirate." in got.prompt
        assert f"\nSeat: {letters[got.model]} (lens: {got.model}'s angle)\nnode_id: handler-{got.model}\n" in got.prompt


def test_the_roster_comes_from_the_config_folder_and_never_the_working_directory(ask, server):
    roster = json.dumps({"seats": server.seats("a", "b", "c"), "panels": {"default": ["a", "b", "c"]}})
    ask.write("roster.yaml", roster)
    ask.env["XDG_CONFIG_HOME"] = str(ask.cwd / "config")
    done = ask("tau-dag", QUEUE, "--json", env={"OPENROUTER_API_KEY": "dummy"})
    assert {seat["provider"] for seat in seats_of(done)} == {"local"}
    assert done.json["preview"]["calls_planned"] == 5
    assert "only a demonstration" in done.err
    assert "--panel openrouter (OPENROUTER_API_KEY is set)" in " ".join(done.err.split())
    ask.write("config/ask/roster.yaml", roster)
    assert [seat["name"] for seat in seats_of(ask("tau-dag", QUEUE, "--json"))] == ["a", "b", "c"]


def test_the_built_in_panels_compile_with_no_key(ask):
    done = ask("tau-dag", QUEUE, "--json", "--panel", "openrouter")
    assert len({seat["model"].partition("/")[0] for seat in seats_of(done)}) == 5
    shown = done.json["preview"]
    assert done.json["status"] == "READY"
    assert "OPENROUTER_API_KEY" in shown["blocked"]
    assert shown["cost_worst_case_usd"] > 0
    assert not shown["unpriced"]
    assert len(seats_of(ask("tau-dag", QUEUE, "--json", "--panel", "local"))) == 3
