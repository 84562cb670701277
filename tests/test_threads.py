"""A run with its retries and later rounds is one thread, for the library, the command line and an agent."""

import json
import shutil
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

import ask as library
from ask.api import children, decision_records, history, integrity, threads
from ask.mcp_server import replies
from ask.records.request import Settings
from ask.request import brief
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.views import document as d
from ask.workflows.shared.children import Retry
from tests.conftest import FIVE
from tests.support.server import ModelServer, answer, error, reading
from tests.support.threads import Runs
from tests.support.user import User

QUESTION = r"Should the café's jobs leave C:\data?"
REASON = "No zeppelin can wait.\n- nor a tram"


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    """A retry, a check, an override and a second round."""
    user = User(tmp_path_factory.mktemp("thread"))
    with ModelServer() as server:
        user.roster(server.seats(*FIVE))
        runs = Runs(user)
        server.script("echo", error(401), answer("opt-1"))
        first = runs.ask(QUESTION)
        retry = runs.retry(first)
        library.check(retry, ["/bin/sh", "-c", "true"], claim="claim-1")
        library.decide(retry, choose="opt-1", reason=REASON)
        second = runs.revise(retry, "what about cost?")
        yield SimpleNamespace(server=server, runs=user.runs, ids=[each.run_id for each in (first, retry, second)])


@pytest.fixture
def ids(ask, told):
    ask.roster(told.server.seats(*FIVE))
    shutil.copytree(told.runs, ask.runs)
    return told.ids


def places(ask):
    return {name: (row.first_run, row.superseded_by) for name, row in Runs(ask).rows().items()}


def report(ask, name, **more):
    return " ".join(library.report(ask.runs / name, **more).split())


def test_each_run_has_its_row_and_the_thread_has_one_entry(ask, ids):
    first, retry, second = ids
    rows = ask("runs", "--all", "--json").json["runs"]
    assert [(row["run_id"], row["first_run"], row["superseded_by"]) for row in rows] == [
        (second, first, None),
        (retry, first, second),
        (first, first, retry),
    ]
    shown = ask("show", retry, "--json").json
    assert (shown["first_run"], shown["superseded_by"]) == (first, second)
    listed = " ".join(ask("runs", "--all").out.split())
    assert listed.startswith(f"{second} PASS")
    assert first not in listed
    assert "first run → retried echo → round 2: what about cost?" in listed
    assert "Result Move to PostgreSQL: 4 of 5" in listed
    assert "Decision Chose: “Keep Redis” (decided on: retried echo)" in listed


def test_every_form_of_a_stale_report_opens_with_the_newer_run(ask, ids):
    for name in ids[:2]:
        for more in ({}, {"full": True}, {"format": "md"}):
            assert report(ask, name, **more).lstrip("*").startswith(f"A newer run exists: {ids[2]} (round 2")
    assert "newer run" not in report(ask, ids[2], full=True)
    reply = replies.state(RunDir(ask.runs / ids[0]))
    assert reply["superseded_by"] == ids[1]
    assert ids[2] in reply["next"][0]


def test_acting_on_a_stale_run_says_so_first_and_still_works(ask, ids):
    first, retry, second = ids
    assert f"show {second}" in ask("show", first).err
    for words in (["decide", first, "--close", "--yes"], ["revise", retry, "--dry-run"]):
        done = ask(*words, "--json")
        assert done.code == 0
        assert done.err.startswith(f"A newer run exists: {second}")
    assert f"the newer run {retry}" in ask("run", first, "--retry").err
    with pytest.warns(UserWarning, match=second):
        library.decide(ask.runs / retry, accept=True)
    assert "Decided on an earlier run: Accepted: “Move to PostgreSQL”" in report(ask, second)
    assert "Decision Accepted: “Move to PostgreSQL”" in report(ask, retry)


def test_a_preview_that_nobody_started_supersedes_nothing(ask, ids):
    planned = Runs(ask).revise(ask.runs / ids[2], dry_run=True)
    assert planned.first_run == ids[0]
    assert places(ask)[ids[2]] == (ids[0], None)
    assert f"This step round 3, from run {ids[2]}" in report(ask, planned.run_id)


def test_a_decision_stays_visible_and_the_record_tells_the_whole_story(ask, ids):
    assert "Decided before this run: Chose: “Keep Redis”" in report(ask, ids[2])
    for name in ids:
        record = decision_records.markdown(RunDir(ask.runs / name))
        story = record.partition("step by step")[2]
        steps = ["first run", "Missing: echo", "retried echo", "**held**", "> No zeppelin can wait.\n> - nor a tram"]
        found = [story.index(words) for words in (*steps, "round 2: what about cost?")]
        assert found == sorted(found)
        assert "- **Decision:** **Chose opt-1**" in record


def test_a_record_repeats_nothing_from_a_step_that_was_edited(ask, ids):
    decision = ask.runs / ids[1] / "addenda/2.json"
    decision.write_text(decision.read_text().replace("zeppelin", "forgery"))
    record = decision_records.markdown(RunDir(ask.runs / ids[2]))
    assert "forgery" not in record
    assert "EDITED: its files have changed" in record
    assert "forgery" not in report(ask, ids[0], full=True) + report(ask, ids[2], format="html")
    with pytest.warns(UserWarning, match="changed"):
        assert "the audit holds" not in report(ask, ids[1], full=True)


def test_a_report_hashes_each_step_once_and_claims_nothing_for_its_own_edited_step(ask, ids, monkeypatch):
    checked, tampering = [], integrity.tampering
    monkeypatch.setattr(integrity, "tampering", lambda run: checked.append(run.id) or tampering(run))
    (ask.runs / ids[1] / "node-artifacts/handler-alpha/response.md").write_text("Something else.")
    with pytest.warns(UserWarning, match="changed"):
        story = report(ask, ids[1], full=True).partition("step by step")[2]
    assert story.count("Result EDITED") == 1
    assert "zeppelin" not in story
    assert sorted(checked) == sorted(ids)


@pytest.mark.parametrize("gone", range(3))
def test_deleting_any_step_leaves_one_whole_thread(ask, ids, gone):
    RunDir(ask.runs / ids[gone]).delete()
    older, newer = (name for name in ids if name != ids[gone])
    assert places(ask) == {older: (older, newer), newer: (older, None)}
    assert len(list(history.thread_listing(ask.runs, everywhere=True))) == 1


def test_deleting_names_what_went_and_what_stays(ask, ids):
    said = ask("runs", "--delete", ids[1]).out
    assert f"{ids[1]} (retried echo), with 1 check and 1 decision" in said
    assert "“first run” and “round 2: what about cost?”" in said


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('"jobs leave"', [0, 1, 2]),
        ('"leave jobs"', []),
        ("CAFE’S", [0, 1, 2]),
        (r"C:\data", [0, 1, 2]),
        ("zeppelin", [1]),
        ("ŻEPPEŁIN", [1]),
        ('"zeppelin can', [1]),
        ('"*zeppelin* can"', [1]),
        ('"retried echo"', [1]),
        ("“about cost”", [2]),
        ('"I am echo" postgresql', [1, 2]),
        ("immutable_goal", []),
        ("handler-alpha", []),
    ],
)
def test_search_reads_what_people_wrote_and_read(told, text, found):
    rows = library.runs(text, all=True, run_output_root=told.runs)
    assert sorted(told.ids.index(row.run_id) for row in rows) == found


def test_a_retry_that_was_previewed_twice_is_paid_for_once(ask, five, server):
    runs = Runs(ask)
    server.script("echo", error(401), answer())
    first, seating = history.find(runs.ask("Twice?")), Seating.load(runs.roster)
    one, other = (children.retried(first, None, seating, Settings(), Retry(failed=True)) for _ in range(2))
    library.execute(other.path, trusted=True)
    with pytest.raises(library.BadInput, match=f"already been retried, as the newer run {other.id}"):
        library.execute(one.path, trusted=True)
    assert len(server.calls("echo", readings=False)) == 2


def test_a_list_keeps_the_last_result_while_a_later_step_has_none(ask, ids):
    RunDir(Runs(ask).revise(ask.runs / ids[2], dry_run=True).run_dir).log("start")
    listed = " ".join(ask("runs", "--all").out.split())
    assert " stopped " in listed
    assert "(from: round 2: what about cost?)" in listed


@pytest.mark.parametrize("typed", ["# 1 vendor", "3 * x **2** `y`", "| cheap | fast |", "```"])
def test_a_choice_and_its_reason_are_shown_as_typed(ask, ids, typed):
    library.decide(ask.runs / ids[2], choose=typed, reason=typed)
    assert f"Chose: “{typed}” Reason: “{typed}”" in report(ask, ids[2])


def test_a_reason_of_very_many_lines_keeps_them_in_no_more_spans_than_a_quote():
    typed = "a line\n" * 20_000
    assert d.plain(d.as_typed(typed)).count("a line") == 20_000
    assert len(d.as_typed(typed)) <= len(d.quoted(typed, line_ends=True)) < 20_000


def test_a_record_keeps_the_lines_and_marks_that_were_typed(ask, ids):
    library.decide(ask.runs / ids[2], close=True, reason="p99 is 40 ms\nglob *args*\n- a list")
    drawn = MarkdownIt().render(decision_records.markdown(RunDir(ask.runs / ids[2])))
    assert "<p>p99 is 40 ms<br />\nglob *args*</p>\n<ul>\n<li>a list" in drawn


def as_format_1_stored_it(folder):
    request = json.loads((folder / "request.json").read_bytes())
    if request["parent"]:
        request["parent"] = {key: request["parent"][key] for key in ("run_id", "seal", "changes")}
    (folder / "request.json").write_text(json.dumps(request | {"format_version": 1}))


def test_a_new_question_begins_its_own_thread_and_a_vote_does_not(ask, told, ids):
    runs, server = Runs(ask), told.server
    follow_up = ask.roundtable("--after", ids[2], brief=QUESTION).run_dir
    later = runs.revise(follow_up).run_id
    expected = {ids[2]: (ids[0], None), follow_up.name: (follow_up.name, later), later: (follow_up.name, None)}
    assert expected.items() <= places(ask).items()

    for folder in ask.runs.iterdir():
        as_format_1_stored_it(folder)
    assert expected.items() <= places(ask).items()
    names = [step.name for step in threads.around(RunDir(ask.runs / ids[0])).steps]
    assert names == ["first run", "retried echo", "round 2: what about cost?"]

    camps = [{"stance": "Stay", "seats": ["A"]}, {"stance": "Move", "seats": [*"BCDE"]}]
    for seat in FIVE:
        server.readers(seat, reading(camps=camps))
    unvoted = runs.ask("Which queue?", options=[])
    vote = runs.revise(unvoted, vote=True)
    assert vote.first_run == unvoted.run_id
    assert vote.thread.here.name == "vote on the camps"


def test_a_review_is_superseded_by_another_round_and_not_by_a_review_after_it(ask, five):
    patch = ask.write("a.diff", "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n")
    first = ask("review", "--patch", patch, "--yes", "--json").run_dir.name
    after = ask("review", "--patch", patch, "--after", first, "--yes", "--json").run_dir.name
    assert places(ask) == {first: (first, None), after: (after, None)}
    second = Runs(ask).revise(ask.runs / first).run_id
    assert report(ask, first).startswith(f"A newer run exists: {second}")


def test_a_choice_in_digits_is_refused_only_if_it_could_be_an_options_number(ask, ids):
    assert library.decide(ask.runs / ids[2], choose="2027", reason="Later.").text == "2027"
    with pytest.raises(library.BadInput, match="no option '2'"):
        library.decide(ask.runs / ids[2], choose="2", reason="Later.")


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("+ 10% budget\n- 5% budget\nno change", ["+ 10% budget", "- 5% budget", "no change"]),
        ("+ 10% budget\n+ $20", ["+ 10% budget", "+ $20"]),
        ("- 5 servers\n- 9 servers", ["5 servers", "9 servers"]),
        ("- A\n  + more\n- B", ["A + more", "B"]),
    ],
)
def test_a_briefs_options_keep_their_signs(typed, options):
    assert brief.parse(f"Which?\nOptions:\n{typed}", None).options == options
