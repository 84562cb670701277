"""Seeded fuzzing of the parsers that we wrote. $ASK_FUZZ_CASES raises the number of cases."""

import os
import random
import re
from contextlib import suppress

import pytest

from ask.panel import answer
from ask.panel.reasoning import without_reasoning
from ask.records.errors import BadInput
from ask.records.request import FIELDS
from ask.request import brief, words
from ask.request.roster import Roster
from ask.request.seats import Seating
from ask.rundir import JOURNAL, RunDir
from tests.support.store import STORED

CASES = range(int(os.environ.get("ASK_FUZZ_CASES", 1500)))
MARKS = [
    *["\n"] * 12,
    *[" "] * 6,
    *"#*_`>|-:：,;.()[]{}\"'\\/$&!?\t\xa0\u2028\ufeff\x0b\x1b٣²İß漢🙂",
    *["\n\n", "## ", "**", "```", "~~~", "\n- ", "\n1. ", "\n    ", "|---|", "---", " or ", "9" * 30],
]


def jumble(dice, pieces):
    """Text of marks, pieces and numbered words, such as w12w, that can each be looked for afterwards."""
    return "".join(
        dice.choice([dice.choice(MARKS), dice.choice(pieces), f" w{n}w "]) for n in range(dice.randrange(60))
    )


def numbered(text):
    return set(re.findall(r"w\d+w", text))


def test_a_brief_loses_no_word_or_is_refused():
    pieces = [form.format(title) for title in FIELDS.values() for form in ("\n{}: ", "\n## {}\n", " **{}:** ")]
    pieces += ["\nOptions:\n", "\nimmutable_goal: ", "```yaml\n", "opt-1: ", "a) ", '{"objective": ']
    for seed in CASES:
        text = jumble(dice := random.Random(seed), pieces)
        with suppress(BadInput):
            read = brief.parse(text, dice.choice([None, "brief.md"]))
            # Of these, only YAML has comments.
            assert numbered(read.model_dump_json()) == numbered(text) or "immutable_goal:" in text, (seed, text)


def test_a_name_gives_a_seat_or_a_message():
    pieces = ["cli:", "browser:", "openrouter:", "local:", "chutes ", "claude", "gpt-5", "webgpt", "-high", "a/b", ".."]
    pieces += ["web:", "repo:", "command:", "roundtable ", "concurrently ", " and ", "x" * 300]
    for seed in CASES:
        dice = random.Random(seed)
        seating = Seating(Roster(), dice.choice([None, "http://127.0.0.1:9"]))
        text = "".join(dice.choice(dice.choice([MARKS, pieces, pieces])) for _ in range(dice.randrange(7)))
        names, rest = words.leading_seats(text, seating.recognises)
        assert text.endswith(rest), (seed, text)
        for name in [text, *names, *words.split_names(text)]:
            for resolve in (seating.seat, seating.researcher):
                with suppress(BadInput):
                    assert re.fullmatch(r"[^\x00-\x1f]+", resolve(name).name), (seed, name)


def test_an_answer_is_covered_by_its_statements_and_votes_only_by_a_choice_line():
    pieces = [form.format(name) for name in answer.SECTIONS for form in ("\n## {}\n", "\n{}: ", "**{}**")]
    pieces += ["\nCHOICE: ", "\nCHOICE: opt-1\n", "opt-2", "other", "<think>", "Owner: ", "It holds. " * 60, "none"]
    for seed in CASES:
        text = without_reasoning(jumble(random.Random(seed), pieces))
        read, place = answer.Parser.parse(text, "A", {"opt-1": "Keep it", "opt-2": "Move it"}), 0
        for statement in read.statements:
            assert (place := text.find(statement.text, place)) >= 0, (seed, text)
        # A heading may have a gloss in brackets, and a wrapping fence a language.
        owed = numbered(re.sub(r"\([^)\n]{1,60}\)|\A\s*(```|~~~).*", "", text))
        assert owed <= numbered(" ".join(statement.text for statement in read.statements)), (seed, text)
        assert read.position is None or read.position in text, (seed, text)
        assert read.vote is None or (read.vote_lines and "CHOICE" in text), (seed, text)


@pytest.mark.parametrize("torn", [False, True])
def test_a_damaged_line_of_the_journal_costs_no_other(tmp_path, torn):
    lines = next(STORED.glob(f"format-1/roundtable/*/{JOURNAL}")).read_bytes().splitlines()
    run, file = RunDir(tmp_path), tmp_path / JOURNAL
    file.write_bytes(b"\n".join(lines))
    whole = run.journal()
    assert len(whole) == len(lines) > 10
    for seed in CASES:
        dice = random.Random(seed)
        line = lines[index := dice.randrange(len(lines))]
        start = dice.randrange(len(line))
        junk = dice.choice([dice.randbytes(4), dice.choice(MARKS).encode(), b"[" * 500, b"null", b"-1", b"\0" * 9])
        damaged = line[:start] if torn else line[:start] + junk + line[start + dice.randrange(9) :]
        file.write_bytes(b"\n".join([*lines[:index], damaged, *([] if torn else lines[index + 1 :])]))
        read, after = run.journal(), [] if torn else whole[index + 1 :]
        assert read[:index] == whole[:index], seed
        assert read[len(read) - len(after) :] == after, seed
        assert not torn or len(read) == index, seed
        with suppress(BadInput):
            run.settings()
