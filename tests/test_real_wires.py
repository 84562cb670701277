"""The three wires against llama.cpp's own server."""

import pytest

from tests.support.models import llama_server
from tests.support.user import User

WIRES = ("chat", "responses", "messages")
each_wire = pytest.mark.parametrize("wire", WIRES)


@pytest.fixture(scope="module")
def llama():
    with llama_server() as running:
        yield running


def seat(url, wire, **more):
    return {
        "provider": "llama.cpp",
        "base_url": url,
        "model": "m",
        "wire": wire,
        "extra_body": {"temperature": 0},
    } | more


@pytest.fixture(scope="module")
def cut(llama, tmp_path_factory):
    """One run with a seat on each wire, so that the model reads the packet only once."""
    (url, key), ask = llama, User(tmp_path_factory.mktemp("cut"))
    ask.roster({wire: seat(url, wire, key_env="GOOD", max_tokens=3) for wire in WIRES})
    return ask.roundtable(brief="Describe three kinds of cache. Immutable goal: At length.", env={"GOOD": key})


@each_wire
def test_each_wire_streams_a_real_reply_and_knows_a_bad_key(ask, llama, wire):
    url, key = llama
    ask.roster({"whole": seat(url, wire, key_env="GOOD"), "locked": seat(url, wire, key_env="BAD")})
    whole, locked = ask("doctor", "--live", "--json", env={"GOOD": key, "BAD": "dummy"}).json["seats"]
    assert whole["answered"], whole
    assert not locked["answered"]
    assert "401" in locked["detail"]


@each_wire
def test_each_wire_knows_a_real_reply_that_was_cut(cut, wire):
    receipt = cut.receipt(wire)
    assert receipt["outcome"] == "cut_off", receipt["detail"]
    assert receipt["usage"]["input_tokens"] > 200
    assert receipt["usage"]["output_tokens"] == 3
    assert (cut.folder(wire) / "response.raw.md").read_text()
