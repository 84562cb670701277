"""The three wires against llama.cpp's own server."""

import pytest

from tests.support.models import llama_server


@pytest.fixture(scope="module")
def llama():
    with llama_server() as running:
        yield running


@pytest.mark.parametrize("wire", ["chat", "responses", "messages"])
def test_each_wire_streams_a_real_reply_and_knows_a_cut_one_and_a_bad_key(ask, llama, wire):
    url, key = llama
    seat = {"provider": "llama.cpp", "base_url": url, "model": "m", "wire": wire, "extra_body": {"temperature": 0}}
    ask.roster({"whole": seat | {"key_env": "GOOD"}, "locked": seat | {"key_env": "BAD"}})
    keys = {"GOOD": key, "BAD": "dummy"}
    whole, locked = ask("doctor", "--live", "--json", env=keys).json["seats"]
    assert whole["answered"], whole
    assert not locked["answered"]
    assert "401" in locked["detail"]

    ask.roster({"cut": seat | {"key_env": "GOOD", "max_tokens": 3}})
    done = ask.roundtable(brief="Describe three kinds of cache. Immutable goal: At length.", env=keys)
    receipt = done.receipt("cut")
    assert receipt["outcome"] == "cut_off", receipt["detail"]
    assert receipt["usage"]["input_tokens"] > 200
    assert receipt["usage"]["output_tokens"] == 3
    assert (done.folder("cut") / "response.raw.md").read_text()
