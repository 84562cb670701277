"""Replays model-written reviews of changes that put this project's own bugs back."""

import re

import pytest

from tests.review.changes import findings, review
from tests.support.server import check_line
from tests.support.user import ROOT

REVIEWS = ROOT / "tests/data/model-written/reviews"
SEATS = ("alpha", "bravo", "charlie")


def replayed(ask, server, name):
    ask.roster(server.seats(*SEATS))
    for seat in SEATS:
        text = re.sub(r"(?m)^CHECK:.*", "", (REVIEWS / name / f"{seat}.md").read_text(encoding="utf-8"))
        server.script(seat, lambda got, text=text: text + check_line(got.prompt))
    return review(ask, "--patch", REVIEWS / name / "change.diff")


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("renamed-function", []),
        ("orphaned-agent", ["process.py:147"]),
        ("deleting-a-run", ["rundir.py:350", "rundir.py:365"]),
        ("leaked-keys", ["attachments.py:104", "diff.py:34", "diff.py:34"]),  # two of its bugs are on one line
    ],
)
def test_each_bug_is_one_finding_of_three_voices_at_its_line(ask, server, name, places):
    found = findings(replayed(ask, server, name))
    assert sorted(f"{each['path'].rpartition('/')[2]}:{each['line']}" for each in found) == places
    assert [(each["voices"], each["located"]) for each in found] == [(3, True)] * len(places)
    assert len(server.received) == 3


@pytest.mark.parametrize(("page", "name"), [("README.md", "deleting-a-run"), ("docs/review.md", "leaked-keys")])
def test_the_manual_shows_what_a_review_prints(ask, server, page, name):
    replayed(ask, server, name)
    assert f"```text\n{ask('show', 'latest').out}```" in (ROOT / page).read_text(encoding="utf-8")
