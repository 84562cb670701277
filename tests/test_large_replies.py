"""A reply of any shape is printed whole, in bounded memory. Speed is measured by `./run.sh bench reply-shapes`."""

import json
import re
import sys

import pytest

from evals.timing import metered
from tests.reply_shapes import FIRST, LAST, reply, shaped
from tests.support.user import QUEUE


@pytest.fixture(autouse=True)
def _three(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie"))


@pytest.mark.parametrize(("shape", "size"), [("short lines", 300_000), ("inline marks", 500_000), ("table", 200_000)])
def test_a_large_position_is_printed_whole_in_under_150_mib(ask, server, shape, size):
    server.script("charlie", reply(text := shaped(shape, size)))
    word = "cd" if shape == "inline marks" else "c" if shape == "table" else "ab"
    assert metered(ask, [sys.executable, "-P", "-m", "ask", "roundtable", QUEUE, "--yes"])["peak"] < 150
    for command in (["show", "latest", "--full"], ["show", "latest", "--format", "html"]):
        used = metered(ask, [sys.executable, "-P", "-m", "ask", *command])
        assert used["peak"] < 150
        assert len(re.findall(rf"\b{word}\b", used["printed"])) >= text.count(word)
        assert LAST in used["printed"]


HIDING_PLACES = {
    "deep nesting": f"{'> ' * 200}Hiddenword",
    "a cell too many": "|a|\n|-|\n|b|Hiddenword|",
    "an opening fence": "```sh and then some words, such as Hiddenword\ncode\n```",
    "past the last styled span": f"{'`a` ' * 200}**Hiddenword**",
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_no_format_drops_a_word_of_a_position(ask, server, place):
    server.script("charlie", reply(f"{FIRST}\n\n{HIDING_PLACES[place]}"))
    ask.roundtable()
    for form, heading in (("text", "Positions, in"), ("md", "Positions, in"), ("html", "<h2>Positions, in")):
        assert "Hiddenword" in ask("show", "latest", "--full", "--format", form).out.partition(heading)[2]


def test_an_answer_shown_as_typed_is_escaped_and_its_quotes_can_still_be_opened(ask, server):
    server.script("charlie", reply(f"<script>alert(1)</script> {'[' * 20_000}"))
    ask.roundtable()
    page = json.loads(ask("show", "latest", "--format", "html", "--json").out)["html"]
    assert '<p class="typed">&lt;script&gt;' in page
    assert "<script>alert" not in page
    assert set(re.findall(r'href="#(said-[^"]+)"', page)) <= set(re.findall(r'id="(said-[^"]+)"', page))
