"""How one answer is split into statements, and what counts as its vote."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ask.panel.answer import Parser
from ask.panel.reasoning import without_reasoning

OPTIONS = {"opt-1": "Keep Redis", "opt-2": "Use PostgreSQL", "opt-3": "Buy one"}


def read(text):
    return Parser.parse(text, "B", OPTIONS)


@pytest.mark.parametrize(
    ("lines", "vote"),
    [
        ("CHOICE: opt-2\nopt-1 is tempting, but no.", "opt-2"),
        ("**CHOICE:** opt-2", "opt-2"),
        ("**CHOICE: opt-2**", "opt-2"),
        ("- Choice: `OPT-2`.", "opt-2"),
        ("CHOICE: option 2", "opt-2"),
        ("CHOICE: opt‑2 (Use PostgreSQL)", "opt-2"),
        ("CHOICE: Use PostgreSQL", "opt-2"),
        ("CHOICE: opt-2\nCHOICE: opt-2", "opt-2"),
        ("CHOICE: other — split the queue", "other"),
        ("CHOICE: abstain", "abstain"),
        ("CHOICE: opt-1\nCHOICE: opt-2", None),
        ("CHOICE: opt-1 or opt-2", None),
        ("CHOICE: opt-1 (Use PostgreSQL)", None),
        ("CHOICE: opt-22", None),
        ("I choose opt-2.", None),
        ("Choice: other teams went another way.", None),
        ("> CHOICE: opt-2", None),
        ('"CHOICE: opt-2" is what the log says.', None),
        ("```\nCHOICE: opt-2\n```", None),
        ("Text.\n\n    CHOICE: opt-2", None),
        ("CHOICE: opt-1\n~~~\nCHOICE: opt-2\n~~~\n> CHOICE: opt-3", "opt-1"),
    ],
)
def test_a_vote_is_a_choice_line_outside_quotes_and_code(lines, vote):
    assert read(f"POSITION\n{lines}\nMy reasons.").vote == vote


@pytest.mark.parametrize("form", ["{}", "## {}", "**{}**", "{}:", "**{}:**", "### **{}**:", "1. {}", "## 2) {}"])
@pytest.mark.parametrize("wrap", ["{}", "```markdown\n{}\n```", "```\n{}\n```\nCHECK: amber1234 kelp5678"])
def test_headings_are_found_however_they_are_written(form, wrap):
    names = ["POSITION", "Evidence", "RISKS", "questions", "Executable Slices"]
    answer = read(wrap.format("\n".join(f"{form.format(name)}\nOn {len(name)} things." for name in names)))
    assert [each.section for each in answer.statements] == [
        "POSITION",
        "EVIDENCE",
        "RISKS",
        "QUESTIONS",
        "EXECUTABLE_SLICES",
    ]
    assert [each.id for each in answer.statements] == ["B1", "B2", "B3", "B4", "B5"]
    assert answer.position == "On 8 things."


def test_a_heading_and_a_vote_can_share_a_line_with_the_position():
    answer = read("POSITION: CHOICE: opt-2 — it is durable.\nRISKS: Locks.")
    assert (answer.vote, answer.position, answer.under("RISKS")[0].text) == ("opt-2", "it is durable.", "Locks.")


def test_a_think_tag_in_the_text_and_a_heading_in_code_split_nothing():
    position = "Strip the <think>x</think> tag, as here:\n```\n# POSITION\n\n# RISKS\n```"
    text = without_reasoning(f"<think>CHOICE: opt-1</think>\nPOSITION\nCHOICE: opt-2\n{position}\nRISKS\n- One.")
    answer = read(text)
    assert (answer.vote, answer.position) == ("opt-2", position)
    assert [each.text for each in answer.statements] == [position, "One."]


def test_a_list_item_keeps_its_sub_items_and_a_slice_its_fields():
    answer = read(
        "POSITION\nGo.\nRISKS\n- One\n  - sub\n\n  more\n- Two\nEXECUTABLE_SLICES\n"
        "- Owner: Ops\n- Command: make\n- Acceptance check: green\n- Owner: Dev\n- Artifact: a patch"
    )
    assert [each.text for each in answer.statements][1:] == [
        "One\n  - sub\n\n  more",
        "Two",
        "Owner: Ops\n- Command: make\n- Acceptance check: green",
        "Owner: Dev\n- Artifact: a patch",
    ]


def test_a_long_paragraph_is_cut_at_sentences():
    paragraph = " ".join(f"This is sentence number {number} of many." for number in range(60))
    parts = [each.text for each in read(f"POSITION\n{paragraph}").statements]
    assert " ".join(parts) == paragraph
    assert len(parts) >= 4
    assert all(len(part) <= 500 and part.endswith(".") for part in parts)


@pytest.mark.parametrize(
    "heading", ["# 🎯 RISKS", "**RISKS（风险）**", "## RISKS (of my position)", "## RISKS of this plan", "RISKS —"]
)
def test_a_decorated_heading_still_opens_its_section(heading):
    answer = read(f"POSITION\nGo.\nRISKS are few.\n{heading}{' ' if heading[-1] == '—' else chr(10)}Locks.")
    assert (answer.position, [each.text for each in answer.under("RISKS")]) == ("Go.\nRISKS are few.", ["Locks."])


def test_a_label_inside_a_section_does_not_end_it():
    answer = read("## POSITION\nGo.\n\nEvidence: March.\n\n## EVIDENCE\nLogs.")
    assert answer.position == "Go.\n\nEvidence: March."


@pytest.mark.parametrize(
    ("line", "vote", "position"),
    [
        ("CHOICE: abstain because nothing was measured.", "abstain", "because nothing was measured."),
        ("CHOICE：abstain。资料不足。", "abstain", "资料不足。"),
        ("CHOICE：opt-2。\n我选它。", "opt-2", "我选它。"),
        ("**CHOICE: opt-1** — **Stay**, with AOF.", "opt-1", "**Stay**, with AOF."),
    ],
)
def test_what_follows_a_vote_is_the_position(line, vote, position):
    answer = read(f"POSITION\n{line}")
    assert (answer.vote, answer.position) == (vote, position)


def test_each_row_of_a_table_and_each_numbered_title_is_one_risk_or_slice():
    first = "### Slice 1: kill\n- **Owner:** Ops\n- **Duration:** a day\n- Check: p99"
    answer = read(
        "POSITION\nGo.\nRISKS\n| Risk | Odds |\n|---|:-:|\n| Locks | high |\n| Bloat | low |\n"
        "QUESTIONS\nI would ask:\n\n1. Who?\n2. When?\n"
        f"EXECUTABLE_SLICES\n{first}\n\n**Slice 2**\n- Soak\n- Watch\n\nCHECK: amber1234 / kelp5678"
    )
    assert [[each.text for each in answer.under(name)] for name in ("RISKS", "QUESTIONS", "EXECUTABLE_SLICES")] == [
        ["| Locks | high |", "| Bloat | low |"],
        ["I would ask:\n\n1. Who?", "When?"],
        [first, "**Slice 2**\n- Soak\n- Watch"],
    ]
    assert answer.statements[1].text == "| Risk | Odds |"  # a reader needs the head to make sense of a row


def test_the_report_draws_a_seats_tables_emphasis_and_commands(ask, server, five):
    position = (
        "### Why\n**Use `AOF`**, *now*, 选**它**吧, not 2**8 or 3**9.\n| Option | Safe |\n|-|-|\n| Redis | **no** |"
    )
    slices = "\nEXECUTABLE_SLICES\n- Run:\n  ```sh\n  # load\n  make load\n  ```"
    server.script("echo", f"POSITION\nCHOICE: opt-1\n{position}{slices}")
    report = ask.roundtable().report
    assert "> | Option | Safe |\n> | --- | --- |\n> | Redis | no |\n" in report
    shown = ask("show", "latest", "--full").out
    assert "│ Why\n│ Use AOF, now, 选它吧, not 2**8 or 3**9.\n│ Option  Safe\n│ Redis   no\n" in shown
    assert "“Run: # load ⏎ make load”" in shown


@pytest.mark.parametrize(("start", "unit"), [("CHECK", "_"), ("```", " "), ("POSITION\n", "- ")])
def test_a_model_that_repeats_itself_up_to_the_limit_does_not_hang_the_run(ask, server, five, start, unit):
    server.script("echo", f"{start}{unit * (1_000_000 // len(unit))}!x")
    assert ask.roundtable("--synthesizer", "none", timeout=60).synthesis["agreement"] != "unknown"


PIECES = [
    "POSITION",
    "## RISKS",
    "CHOICE: opt-1",
    "```",
    "- ",
    "  ",
    "1. ",
    "> ",
    "\n",
    "\n",
    "\n\n",
    ". ",
    "**",
    "---",
    "é🚀 ",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, None, None, None]), max_size=60))
def test_statements_are_exact_spans_that_cover_every_word(pieces):
    text = "".join(piece or f" w{index}x " for index, piece in enumerate(pieces))
    answer = read(text)
    assert all(each.text in text for each in answer.statements)
    assert (answer.position or "") in text
    assert re.findall(r"w\d+x", " ".join(each.text for each in answer.statements)) == re.findall(r"w\d+x", text)
