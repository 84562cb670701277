"""Runs the real command against the test server, to learn what it sends to each provider."""

import json
from collections import defaultdict
from typing import get_args
from urllib.parse import urlsplit

from ask.handlers.providers import PROVIDERS
from ask.records.limits import MAX_SEATS
from ask.records.seat import Effort
from evals.sdks.table import CHECKS
from tests.support.files import images_in, picture
from tests.support.server import answer

KEY = "dummy-key-for-the-sdk-eval"
ROUTES = [(provider, route) for provider, check in CHECKS.items() for route in check.routes]


def base_url(server, provider, route):
    """The provider's own path, on the test server."""
    return server.root_of(provider) + (route.path or urlsplit(PROVIDERS[provider].base_url).path)


def capture(ask, server):
    """For each provider and wire, the requests that were sent, each with a name for its case."""
    seats, meant = {}, {}
    for provider, route in ROUTES:
        for model in route.models:
            server.script(model, answer())
            for effort in (None, *get_args(Effort)):
                name = f"seat-{len(seats)}"
                meant[name] = provider, route.wire, f"{model} at effort {effort}" if effort else model
                seats[name] = {
                    "provider": provider,
                    "model": model,
                    "effort": effort,
                    "base_url": base_url(server, provider, route),
                    "key_env": "DUMMY_KEY",
                    "headers": {"X-Seat": name},
                    "vision": True,
                    **route.seat,
                }
    ask.env["DUMMY_KEY"] = KEY
    sent = defaultdict(list)

    def keep(names, what):
        assert {got.headers["x-seat"] for got in server.received} == set(names), "a seat was not called"
        for got in server.received:
            provider, wire, case = meant[got.headers["x-seat"]]
            assert got.wire == wire, f"{provider}: {case} took the {got.wire} wire, which needs a route in table.py"
            sent[provider, wire].append((case + (", as a reader" if got.is_reading else what), got))
        server.forget()

    def sit(names, *args):
        ask.roster({name: seats[name] for name in names})
        done = ask.roundtable(*args)
        assert done.code == 0, done.err + done.out[:2000]
        receipts = done.run_dir.glob("node-artifacts/*/node-receipt.json")
        failed = [each for path in receipts if not (each := json.loads(path.read_bytes()))["ok"]]
        assert not failed, f"ask could not read the test server's replies: {failed}"

    for start in range(0, len(seats), MAX_SEATS):
        sit(names := list(seats)[start : start + MAX_SEATS], "--synthesizer", "none")
        keep(names, "")

    plain = [name for name, seat in seats.items() if not seat["effort"]]
    readers = [word for name in plain for word in ("--synthesizer", name)]
    sit(plain, "--attach-file", ask.write("chart.png", picture()).name, *readers)
    assert {got.headers["x-seat"] for got in server.calls(readings=True)} == set(plain), "a reader was not called"
    assert all(images_in(got) for got in server.calls(readings=False)), "a seat was sent no image"
    with_schema = {got.wire for got in server.calls(readings=True) if "additionalProperties" in str(got.body)}
    assert with_schema == {route.wire for _, route in ROUTES}, "a wire carried no reader's schema"
    keep(plain, ", with an image")

    checked = ask("doctor", "--live", "--json").json["seats"]
    unlisted = [meant[row["seat"]] for row in checked if row["listed"] is False]
    assert not unlisted, f"ask could not read the test server's lists of models: {unlisted}"
    keep(plain, ", from doctor")
    return sent
