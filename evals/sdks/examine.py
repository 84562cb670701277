"""Reads a list of jobs on standard input, and prints what an SDK found in each. This runs in the SDKs' own environment.

A job names a client and one of the functions below. Its result has `faults`, and whatever else the SDK read.
"""

import json
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version

import httpx

from evals.sdks.clients import CLIENTS, QUESTION
from evals.sdks.strict import faults

_RAW = httpx.Client()  # for a reply as it was sent, before an SDK has forgiven it anything


@cache
def _connected(client, key, url):
    return CLIENTS[client].connect(key, url)


def _faults(value, kind):
    return [f"{place} {what}" for place, what in faults(value, kind)]


def _with_parser(found, parse):
    try:
        return {"faults": found, "read": parse()}
    except Exception as error:
        return {"faults": [*found, f"the SDK's parser raised {error!r:.300}"], "read": None}


def body(client, sent):
    return {"faults": _faults(sent, CLIENTS[client].request)}


def address(client):
    """Where the SDK would send a question if it were given no address. Nothing is sent."""
    wanted = []

    def note(request):
        wanted.append(str(request.url).partition("#")[0])
        raise InterruptedError

    with suppress(Exception):
        CLIENTS[client].ask(CLIENTS[client].connect("dummy", stand_in=note), "model")
    return {"faults": [], "read": wanted[0]}


def reply(client, key, url, raw_url, model):
    lines = _RAW.post(raw_url, json={"model": model, "messages": QUESTION}).text.splitlines()
    events = [json.loads(line[5:]) for line in lines if line.startswith("data:") and line != "data: [DONE]"]
    found = [fault for event in events for fault in _faults(event, CLIENTS[client].event)]
    return _with_parser(found, lambda: CLIENTS[client].ask(_connected(client, key, url), model))


def error(client, key, url, raw_url, model):
    sdk, raw = CLIENTS[client], _RAW.post(raw_url, json={"model": model, "messages": QUESTION})

    def parse():
        try:
            return sdk.ask(_connected(client, key, url), model)
        except sdk.refusal as refusal:
            return {"status": refusal.status_code, "said": str(refusal)}

    return _with_parser(_faults(raw.json(), sdk.error[raw.status_code]), parse)


def listing(client, key, url, raw_url, headers):
    sdk = CLIENTS[client]
    found = _faults(_RAW.get(raw_url, headers=headers).json(), sdk.listing)
    return _with_parser(found, lambda: [model.id for model in sdk.models(_connected(client, key, url))])


if __name__ == "__main__":
    kinds = {function.__name__: function for function in (body, address, reply, error, listing)}
    results = [kinds[job.pop("kind")](**job) for job in json.loads(sys.stdin.read() or "[]")]
    json.dump({"versions": {name: version(name) for name in sys.argv[1:]}, "results": results}, sys.stdout)
