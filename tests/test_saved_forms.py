"""Each kind of file that users write, as they really save or paste it, gives what the clean file gives."""

import csv
import json

import pytest

from ask.request import brief, roster, rows
from ask.workflows.experiment import registration
from tests.support.user import ROOT

EXAMPLES = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "examples").iterdir()}
TICKETS = csv.DictReader(EXAMPLES["tickets.csv"].splitlines(keepends=True))


def as_brief(path):
    return brief.parse(*brief.source(path))


def as_rows(path):
    with path.open("rb") as file:
        return [(row.id, row.problem, row.brief) for row in rows.read(file, path.name)]


FILES = {
    "brief.md": (EXAMPLES["queue.md"], as_brief),
    "brief.yaml": (
        "objective: Où vivent les 任务?\nimmutable_goal: None lost.\noptions:\n  - Redis\n  - Диск\n",
        as_brief,
    ),
    "roster.yaml": (
        "seats:\n  café:\n    provider: openai\n    model: m\n    price: {input: 1.5, output: 2}\n",
        lambda path: roster.load(path).seats,
    ),
    "experiment.yaml": (EXAMPLES["experiment.yaml"], lambda path: registration.read(str(path))),
    "tickets.csv": (EXAMPLES["tickets.csv"], as_rows),
    "tickets.jsonl": ("".join(f"{json.dumps(row)}\n" for row in TICKETS), as_rows),
}
FORMS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "narrow no-break spaces": lambda text: text.replace(": ", ":\u202f"),
    "a zero-width space": lambda text: f"\u200b{text}",
    "a code fence": lambda text: f"```\n{text}```\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_saved_form_gives_what_the_clean_file_gives(tmp_path, name):
    (text, read), path = FILES[name], tmp_path / name
    path.write_bytes(text.encode())
    clean = read(path)
    for form, saved in FORMS.items():
        path.write_bytes(saved(text).encode())
        assert read(path) == clean, form


def test_a_brief_that_is_only_code_keeps_its_fence():
    assert brief.parse("```\nprint(1)\n```", None).objective == "```\nprint(1)\n```"
