"""Runs of format 1 whose answers today's rules read differently. They keep what they recorded."""

import json
import random
import shutil

import pytest

from ask.panel.answer import SECTIONS
from ask.panel.format1 import Format1Parser
from ask.records.base import sha256
from tests.support.server import ModelServer, answer
from tests.test_fuzz import jumble
from tests.test_stored_runs import keeps, opened

pytestmark = pytest.mark.xdist_group("the port of the stored seats")
PORT = 28461
RELEASED = "48f4327c3c6ba1fbc62f7de1cd3a3f25f5df8b0f7e682d5ed998d39fba3d5570"
MISREAD = {"opt-3": ["alpha", "bravo", "charlie"]}  # each of them meant opt-2


@pytest.fixture
def server():
    with ModelServer(PORT) as running:
        yield running


def sealed(run):
    return json.loads((run / "node-artifacts/join/synthesis.json").read_bytes())


def unfinish(run, *nodes):
    """As if it had been killed before these nodes."""
    for node in (*nodes, "join"):
        shutil.rmtree(run / "node-artifacts" / node)
    (run / "execution-status.json").unlink()
    entries = (run / "journal.jsonl").read_text().splitlines(keepends=True)
    (run / "journal.jsonl").write_text("".join(each for each in entries if json.loads(each).get("node") not in nodes))


@pytest.mark.parametrize("name", ["misread-votes", "miscounted-seats", "misread-verdict"])
def test_it_is_shown_audited_and_resumed_with_the_result_that_it_recorded(ask, name):
    run = opened(ask, f"format-1/{name}")
    told = sealed(run)
    assert ask("panel-audit", run).code == 0
    assert ask("show", run, "--json").synthesis["votes"] == told["votes"]
    for form in ("text", "md", "html"):
        assert told["status"] in ask("show", run, "--format", form).out
    assert ask("export", run, "decisions").code == 0
    unfinish(run)
    resumed = ask("run", run, "--json").synthesis
    for key in ("status", "verdict", "votes", "agreement", "dissent", "claims", "risks", "questions", "not_weighed"):
        assert keeps(resumed[key], told[key]), key
    assert ask("panel-audit", run).code == 0


@pytest.mark.parametrize("how", ["resumed", "retried"])
def test_its_old_answers_keep_their_votes_and_a_new_one_is_read_by_todays_rules(ask, server, how):
    run = opened(ask, "format-1/misread-votes")
    server.script("echo", answer("3 - three replicas"), "CHOICE: opt-2")
    if how == "resumed":
        unfinish(run, "handler-echo", "audit", "reader-1")
    done = ask("run", run, "--json", *["--retry"] * (how == "retried"))
    assert done.json["status"] == "PASS"
    assert done.synthesis["votes"] == MISREAD | {"opt-2": ["echo"]}
    assert {got.model for got in server.calls(readings=False)} == {"echo"}
    assert json.loads((done.run_dir / "request.json").read_bytes())["format_version"] == 1 + (how == "retried")
    assert ask("panel-audit", done.run_dir).code == 0


def test_it_is_revised(ask, server):
    run = opened(ask, "format-1/misread-votes")
    done = ask("revise", run, "--yes", "--json")
    first, second = done.synthesis["rounds"]
    assert first["votes"] == MISREAD
    assert second["votes"] == {"opt-2": ["alpha", "bravo", "charlie", "delta", "echo"]}
    assert ask("panel-audit", done.run_dir).code == 0


def readings(parse):
    pieces = [form.format(name) for name in SECTIONS for form in ("\n## {}\n", "\n{}: ", "**{}**")]
    pieces += ["\nCHOICE: ", "\nCHOICE: opt-1\n", "opt-2", "other", "Owner: ", "It holds. E.g. x " * 60, "none", "3 - "]
    pieces += ["\n| a | b |\n", "\n|-|-|\n", "Keep it", "\n### Slice 1\n", "\n## Key risks\n", "\n<!--\n", "\u200b"]
    for seed in range(2000):
        read = parse(jumble(random.Random(seed), pieces), "A", {"opt-1": "Keep it", "opt-2": "Move it"})
        yield read.vote, read.position, [(each.id, each.section, each.text, each.leads) for each in read.statements]


def test_the_rules_of_format_1_are_still_those_that_were_released():
    """The hash is that of the same texts as the parser of commit 6d52e41 read them."""
    assert sha256(json.dumps([*readings(Format1Parser.parse)])) == RELEASED


def test_a_batch_finds_the_runs_that_the_first_release_made_for_it(ask, proxy):
    """That release gave this row that name, when it had another model for or-gemini and sent a notebook as it was."""
    ask.write("b.csv", "id,objective,immutable_goal,options\n1,Case?,Safe.,Yes; No\n")
    cell = {"cell_type": "code", "source": ["x = 1"], "outputs": []}
    ask.write("n.ipynb", json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}))
    flags = ["--panel", "openrouter", "--attach-file", "n.ipynb", "--yes"]
    ask("batch", "b.csv", *flags, env={"OPENROUTER_API_KEY": "dummy-key-123456"})
    assert [path.parent.name for path in ask.runs.glob("batches/*/*/request.json")] == ["b9c750465640aa4b"]
