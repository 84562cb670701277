"""Panels on one vendor's key, the offer of them, and a company's gateway in front of them."""

import json
import sys

import pytest

from ask.cli import output, panel_offer
from ask.handlers import prices
from ask.handlers.registry import Handlers
from ask.records.errors import BadInput
from ask.records.request import Brief, Settings
from ask.records.seat import Seat
from ask.request import compiler, roster
from ask.request.options import RunOptions
from ask.request.seats import Seating
from tests.support.server import error
from tests.support.terminal import Terminal
from tests.support.user import QUEUE

VENDORS = {"openai": "OpenAI", "anthropic": "Anthropic", "gemini": "Google"}
KEY, TOKEN = "dummy-key-0123456789", "plainly-a-gateway-pass"


def roster_of(ask, text):
    (path := ask.home / ".config/ask/roster.yaml").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", VENDORS)
def test_a_vendors_panel_is_five_priced_models_with_five_lenses_shown_as_one_vendor(ask, server, name):
    seats = Seating(roster.Roster()).panel(name)[0]
    assert len({seat.lens for seat in seats}) == 5
    assert all(prices.cost_of_tokens(seat, 1, 1) for seat in seats)
    roster_of(ask, f"providers: {{{name}: {{base_url: '{server.url}'}}}}")
    done = ask.roundtable("--panel", name, env={f"{name.upper()}_API_KEY": KEY})
    assert done.json["status"] == "PASS"
    assert len({got.model for got in server.received}) == 5
    assert list(done.synthesis["vendors"]) == [VENDORS[name]]
    assert "share blind spots" in done.report


def test_the_offered_panel_is_remembered_beside_what_the_roster_had(ask, server):
    path = roster_of(ask, f"# ours\nproviders:\n  openai: {{base_url: '{server.url}'}}")
    ask.env["OPENAI_API_KEY"] = KEY
    terminal = Terminal(ask, "roundtable", QUEUE)
    steps = [("a number or a name:", "9\n"), ("from 1 to", "openai\n"), ("from now on", "y\n"), ("Send it?", "\n")]
    for words, keys in steps:
        terminal.expect(words)
        terminal.type(keys)
    assert terminal.wait() == 0
    assert server.received == []
    assert path.read_text().startswith("# ours\n")
    assert "share blind spots" in ask.roundtable().report
    assert len(server.received) == 6


def test_a_stray_enter_at_the_offer_seats_nobody(ask):
    ask.env["OPENAI_API_KEY"] = KEY
    terminal = Terminal(ask, "Which queue?")
    terminal.expect("a number or a name:")
    terminal.type("\n")
    assert terminal.wait() == 2
    assert not ask.runs.exists()


def test_panels_that_this_install_cannot_run_are_not_offered(monkeypatch, tmp_path):
    menus = []
    monkeypatch.setattr(compiler, "panels_at_hand", lambda _: {"openai": "its key is set"})
    monkeypatch.setattr(output, "prompt", lambda menu, **_: menus.append(menu) or "")
    monkeypatch.setitem(sys.modules, "gguf", None)
    (path := tmp_path / "roster.yaml").write_text("max_spend: 1")
    with pytest.raises(BadInput, match="No panel was chosen"):
        panel_offer.with_chosen_panel(RunOptions(roster=path), Brief())
    assert "openai" in menus[0]
    assert "starter" not in menus[0]


def test_agent_clis_are_offered_and_remembered_where_there_was_no_roster(ask):
    (ask.bin / "claude").write_text("#!/bin/sh\n")
    (ask.bin / "claude").chmod(0o755)
    terminal = Terminal(ask, "Which queue?")
    for words, keys in [("a number or a name:", "1\n"), ("from now on", "y\n"), ("Saved", "\n")]:
        terminal.expect(words)
        terminal.type(keys)
    terminal.wait()
    seats = json.loads(ask("doctor", "--json").out)["seats"]
    assert [seat["billing"] for seat in seats] == ["subscription"] * 5


def test_a_roster_that_cannot_be_added_to_is_left_as_it_is(ask):
    path = roster_of(ask, '{"max_spend": 0}')
    ask.env["OPENAI_API_KEY"] = KEY
    terminal = Terminal(ask, "Which queue?")
    for words, keys in [("a number or a name:", "1\n"), ("from now on", "y\n"), ("Add this yourself", "\n")]:
        terminal.expect(words)
        terminal.type(keys)
    terminal.wait()
    assert path.read_text() == '{"max_spend": 0}'


def test_where_nobody_is_asked_a_key_alone_seats_no_paid_model(ask):
    preview = ask("Which queue?", "--dry-run", "--json", env={"GEMINI_API_KEY": KEY}).json["preview"]
    assert {seat["billing"] for seat in preview["seats"]} == {"local"}
    assert any("--panel gemini" in warning for warning in preview["warnings"])


def test_init_with_one_vendors_key_makes_that_panel_the_default(ask, proxy):
    ask.env["OPENAI_API_KEY"] = KEY
    no_servers = "from ask.api import roster_draft as d\nasync def none(): return []\nd._servers = none"
    assert ask.finish(ask.start("init", prelude=no_servers)).code == 0
    preview = ask("Which queue?", "--dry-run", "--json").json["preview"]
    assert [seat["ready"] for seat in preview["seats"]] == [True] * 5


def test_headers_are_sent_and_one_from_the_environment_is_kept_like_a_key(ask, server):
    headers = {"X-Team": "payments", "X-Gate": "$GATE", "authorization": "Token ${GATE}"}
    headers["Cookie"] = "the_gateways_session=$GATE; id=a${GATE}"
    ask.roster(server.seats("alpha", "bravo", "charlie", "delta", headers=headers, key_env="OWN", retries=0))
    ask.env["OWN"] = KEY
    assert "GATE is not set" in ask.roundtable().json["detail"]
    ask.env["GATE"] = TOKEN
    server.script("delta", error(400, f"{TOKEN} is refused"))
    done = ask.roundtable()
    sent = server.received[0].headers
    assert (sent["x-team"], sent["x-gate"], sent["authorization"]) == ("payments", TOKEN, f"Token {TOKEN}")
    assert sent["cookie"] == f"the_gateways_session={TOKEN}; id=a{TOKEN}"
    stored = "".join(path.read_text() for path in done.run_dir.rglob("*") if path.is_file())
    assert "[key] is refused" in stored
    assert TOKEN not in stored + done.out + done.err
    assert ask.roundtable("--attach-file", ask.write("notes.txt", TOKEN)).code == 2


@pytest.mark.parametrize("queue", [None, "night"])
@pytest.mark.parametrize("name", ["Cookie", "Ocp-Apim-Subscription-Key", "X-Client-Credential", "Authentication"])
def test_a_key_that_is_typed_into_a_header_is_refused_on_any_seat(name, queue):
    seat = Seat(name="alpha", provider="openai", model="m", queue=queue, headers={name: TOKEN})
    with pytest.raises(BadInput, match=f"its header {name} holds a key"):
        Handlers(Settings()).route(seat)


def test_a_providers_headers_go_to_its_gateway_and_not_to_a_seat_with_its_own_address(ask, server):
    seats = {"own": {"provider": "openai", "model": "own", "base_url": server.url}, "b": "openai:b", "c": "openai:c"}
    ask.roster(seats, providers={"OpenAI": {"base_url": f"{server.url}/gate", "headers": {"X-Gate": "$GATE"}}})
    ask.roundtable(env={"OPENAI_API_KEY": KEY, "GATE": TOKEN})
    went = {got.model: (got.path, got.headers.get("x-gate")) for got in server.received}
    assert went["own"] == ("/v1/chat/completions", None)
    assert went["b"] == ("/v1/gate/chat/completions", TOKEN)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("opnai: {}", "Did you mean"),
        ("openai: {baseurl: x}", "base_url"),
        ("openai: https://gateway.example.com/v1", "mapping"),
        ("openai: {headers: {X Team: a}}", "one word"),
        ("openai: {headers: {X-Team: café}}", "ASCII"),
        ("openai: {headers: {content-length: 1}}", "set by ask"),
        (f"openai: {{headers: {{X-Token: {TOKEN}}}}}", "$NAME"),
    ],
)
def test_a_mistake_under_providers_is_named(ask, entry, words):
    roster_of(ask, f"providers:\n  {entry}\n")
    done = ask("Which queue?", "--panel", "openai", "--dry-run")
    assert done.code == 2
    assert words in done.err
    assert TOKEN not in done.err


def test_the_starter_panels_advice_knows_each_name_of_a_providers_key(ask):
    done = ask("Which queue?", "--dry-run", "--json", env={"ANTHROPIC_FOUNDRY_API_KEY": "dummy"})
    assert "writes a roster for your keys to azure" in " ".join(done.json["preview"]["warnings"])
