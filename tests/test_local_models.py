"""Local seats on the real starter models. The whole starter panel sits in the live eval."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import httpx
import pytest

from ask.handlers.local import LocalHandler
from ask.handlers.local.models import model_named
from ask.panel import answer
from ask.records.call import Call, Failure
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.workflows.templates import render
from tests.support.models import GRANITE, SMOL, llama_server, starter_models
from tests.support.user import ROOT, wait_until

CAPITAL = "What is the capital of France? Answer in one word."


class Heard:
    def __init__(self):
        self.spoke = asyncio.Event()

    def text(self, text, *, replace=False):
        self.spoke.set()

    def status(self, words):
        pass


class Local:
    """One handler, as a run has, driven from plain tests."""

    def __init__(self, runner):
        self.run, self.handler = runner.run, LocalHandler(Settings())

    def __call__(self, call):
        return self.run(self.handler(call, Heard()))

    def failure(self, call):
        with pytest.raises(Failure) as caught:
            self(call)
        return caught.value


@pytest.fixture(scope="module")
def local():
    """The tests share each model's server, as the seats of a run do."""
    with patch.dict(os.environ, starter_models()), asyncio.Runner() as runner:
        made = Local(runner)
        yield made
        runner.run(made.handler.close())


def call(prompt, model=GRANITE, **settings):
    return Call(Seat(name="one", provider="local", model=model, **settings), prompt, deadline=0)


def is_open(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


@pytest.mark.parametrize("model", [GRANITE, SMOL])
def test_a_converted_model_knows_what_its_original_does(local, model):
    reply = local(call(CAPITAL, model))
    assert "Paris" in reply.text
    assert reply.served_model == model


def test_a_file_of_the_users_own_runs_and_is_named_without_its_path(local, tmp_path):
    (tmp_path / "mine.gguf").symlink_to(model_named(GRANITE).path)
    reply = local(replace(call(CAPITAL, str(tmp_path / "mine.gguf")), grammar='start: "forced"'))
    assert "Paris" in reply.text  # only the tiny models that are known get the grammar
    assert reply.served_model == "mine.gguf"


@pytest.mark.parametrize(
    "options",
    [
        [],
        ['Use "C:\\new" // or {{ not }} 🚀 迁移'] * 2,
        ["two\nlines\x7f", "long " * 2000, "<|im_end|>", *map(str, range(9))],
    ],
    ids=["none", "quotes", "unfit"],
)
def test_any_options_give_five_sections_and_a_vote_among_them(local, options):
    choices = {f"opt-{number}": text for number, text in enumerate(options, 1)}
    grammar = render("workflows/roundtable", "answer.lark", options=choices)
    # Sentences of the full length are slow to write, and the starter panel writes them in the live eval.
    grammar, shortened = re.subn(r"\{8,\d+\}", "{8,12}", grammar)
    assert shortened == 2
    reply = local(replace(call("Where should our files go? Choose opt-1 or opt-2.", SMOL), grammar=grammar))
    read = answer.Parser.parse(reply.text, "A", choices)
    assert read.sections == list(answer.SECTIONS)
    assert read.position.startswith("I choose" if options else "I recommend")
    assert read.vote in (choices or [None])


def test_the_vote_is_the_models_own(local):
    grammar = render("workflows/roundtable", "answer.lark", options={"opt-1": "Tea", "opt-2": "Coffee"})
    for vote in ("opt-1", "opt-2", "other", "abstain"):
        told = call(f"Repeat these two lines exactly:\nPOSITION\nCHOICE: {vote}", max_tokens=12)
        assert f"CHOICE: {vote}" in local.failure(replace(told, grammar=grammar)).reply.text


def test_a_reply_under_a_schema_ends_even_when_told_to_go_on(local):
    fields = {
        "ids": {"type": "array", "items": {"type": "string", "enum": ["A1", "B2"]}},
        "text": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    }
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    asked = call('Reply in JSON. In "ids" repeat "A1" 5000 times, and in "text" write a story of 5000 words.')
    reading = json.loads(local(replace(asked, schema=schema)).text)
    assert reading.keys() == fields.keys()
    assert set(reading["ids"]) <= {"A1", "B2"}


def test_the_seed_decides_the_sample(local):
    asked = call("Invent a name for a boat.", max_tokens=12, extra_body={"temperature": 2, "ignore_eos": True})
    texts = [local.failure(replace(asked, seed=seed)).reply.text for seed in (0, 1, 2, 1)]
    assert texts[1] == texts[3] != texts[2]


def test_a_cut_reply_names_the_model_and_not_its_file(local):
    failure = local.failure(call("Tell a long story.", max_tokens=3))
    assert (failure.outcome, failure.reply.served_model) == ("cut_off", GRANITE)


def test_the_context_grows_for_a_later_and_larger_call(local):
    def context():
        server = local.handler._servers[model_named(GRANITE)]
        told = httpx.get(server.base_url.replace("/v1", "/props"), headers={"Authorization": f"Bearer {server.key}"})
        return told.json()["default_generation_settings"]["n_ctx"]

    local(call(CAPITAL))
    assert context() == 4096
    assert "Paris" in local(call(CAPITAL, max_tokens=5000)).text
    assert context() == 8192


@pytest.mark.parametrize("prompt", ["word " * 1_000_000, "1234567890" * 800], ids=["many words", "few words"])
def test_a_prompt_past_the_models_context_is_refused_and_never_cut(local, prompt):
    failure = local.failure(call(prompt, SMOL))
    assert f"{SMOL} holds 8,192" in failure.detail
    assert (failure.outcome, failure.retry_after, failure.reply) == ("failed", None, None)


def test_a_cancelled_seat_leaves_the_model_to_the_next(local):
    async def both():
        heard = Heard()
        first = asyncio.create_task(local.handler(call("Tell a story.", extra_body={"ignore_eos": True}), heard))
        second = asyncio.create_task(local.handler(call(CAPITAL), Heard()))
        await heard.spoke.wait()
        first.cancel()
        return await second

    assert "Paris" in local.run(both()).text


def test_the_server_wants_its_key_and_ends_when_closed():
    with llama_server() as (url, key):
        body = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1}
        assert httpx.post(f"{url}/chat/completions", json=body).status_code == 401
        headers = {"Authorization": f"Bearer {key}"}
        assert httpx.post(f"{url}/chat/completions", json=body, headers=headers, timeout=120).status_code == 200
    assert not is_open(url)


def test_the_server_ends_with_a_killed_parent():
    starter_models()
    code = "from tests.support.models import llama_server\nwith llama_server() as s: print(s[0], flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, text=True, **pipes) as parent:
        url = parent.stdout.readline().strip()
        assert is_open(url)
        parent.kill()
    wait_until(lambda: not is_open(url), "the server to end")
