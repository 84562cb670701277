"""The short report opens with the answer, and has all that a busy reader needs within 40 lines."""

import json
import re

import pytest

from tests.board import driving, story
from tests.support import replay
from tests.support.server import Say, answer, answer_text, fair_reading, reading
from tests.support.user import QUEUE, ROOT, flat
from tests.support.workflows import JOBS
from tests.test_stored_runs import opened

OPEN = "What should we do about the queue? Immutable goal: No job is lost."
STANCES = {"AB": "Tune Redis", "C": "Buy a queue", "D": "Use PostgreSQL", "E": "Drop the jobs"}
LONG = " ".join(f"Sentence {number} runs on, as the sentences of large models do." for number in range(14))


def labels(text):
    return re.findall(r"^([A-Z][a-z]+(?: [a-z]+)?)  ", text, re.MULTILINE)


def read_by_all(server, five, reply):
    for seat in five:
        server.readers(seat, reply)


def open_question(ask, server, five, stances=STANCES, *flags):
    for seat in five:
        server.script(seat, answer(None, f"The course of {seat}. {LONG}"))
    camps = [{"stance": stance, "seats": list(seats)} for seats, stance in reversed(stances.items())]
    read_by_all(server, five, reading(camps=camps))
    return ask.roundtable(*flags, brief=OPEN)


def test_it_opens_with_the_answer_and_its_strength_and_ends_with_the_status(ask, server, five):
    for seat, model in zip(five, ("gpt-5", "claude-x", "gemini-3", "gpt-4", "grok-4"), strict=True):
        position = "CONDITION: A kill test passes.\nMove it." if seat == "bravo" else f"{seat} says so."
        server.script(seat, Say(answer_text("opt-1" if seat == "echo" else "opt-2", position), model=model))
    claims = [
        {"text": "Only one saw this.", "for": ["A3"]},
        {"text": "Two saw this.", "for": ["B2", "C2"], "favours": "opt-2"},
        {"text": "Four saw this.", "for": ["A2", "B2", "C2", "D2"], "favours": "opt-2"},
        {"text": "It is cheap.", "for": ["E2"], "favours": "opt-1"},
        {"text": "It all turns on this.", "for": ["D3"], "load_bearing": True},
    ]
    read_by_all(server, five, reading(claims=claims))
    done = ask("roundtable", QUEUE, "--yes")
    assert flat(done.out).startswith(
        "Answer: Move the queue into our existing PostgreSQL with SKIP LOCKED (with conditions) "
        "Strength 4 of 5 seats, from 3 vendors. 1 of them set a condition."
    )
    order = ["Why", "Conditions", "Dissent", "Check", "One seat", "Next step"]
    assert [label for label in labels(done.out) if label in order] == order
    assert "Why 4 seats: Four saw this. 2 seats: Two saw this. Conditions" in flat(done.out)
    assert "echo would choose: Keep Redis with the current worker library echo: “echo says so.”" in flat(done.out)
    assert "says so.” A point for it, made by 1 seat: It is cheap." in flat(done.out)
    assert done.out.splitlines()[-1] == "PASS: 5 of 5 seats counted, and the audit holds. It ran properly."
    assert not re.search(r"(?i)opt-\d|claim-\d|\b[A-E]\d\b|packet|quorum|seal|[0-9a-f]{12}", done.out)
    assert "--claim claim-5" in done.err
    assert "Its seal" not in done.err
    whole = ask("show", "latest", "--full")
    assert whole.out.startswith(done.out)
    assert whole.out.index("Four saw this. (claim") < whole.out.index("Only one saw this. (claim")
    assert "Its seal" in whole.err


@pytest.mark.parametrize("seats", [5, 30])
def test_a_crowded_report_keeps_its_conditions_and_a_dissenters_words_within_40_lines(ask, server, seats):
    names = [f"a-long-seat-name-{number}" for number in range(seats)]
    ask.roster(server.seats(*names))
    for number, name in enumerate(names):
        vote = "opt-2" if number < 0.6 * seats else "opt-1"
        server.script(name, answer(vote, f"CONDITION: Term {number} is met. {LONG}\nView {number} is this. {LONG}"))
    server.script(names[-1], Say(""))
    ask.roundtable()
    shown = ask("show", "latest")
    assert len((shown.out + shown.err).splitlines()) <= 40
    assert shown.out.startswith("DEGRADED")
    assert f"View {int(0.6 * seats)} is this." in flat(shown.out, 24)
    assert all(f"Term {number} is met." in flat(shown.out) for number in range(3))
    assert ("more conditions" in shown.out) == (seats == 30)


@pytest.mark.parametrize("job", JOBS)
def test_every_workflow_prints_a_short_report(ask, job):
    run = opened(ask, f"format-2/{job}")
    short = ask("show", run).out
    assert not short.startswith("PASS")
    assert short.rpartition("\n\n")[2].startswith("PASS: ")
    assert len(short.splitlines()) <= 40
    assert ask("show", run, "--full").out.startswith(short)


def test_every_form_has_the_same_words_in_the_same_order(ask, server):
    story.seat(ask, server)
    done = ask.roundtable()
    ask("export", "latest", "records")
    page = ask("show", "latest", "--format", "html").out.partition('class="card short')[2].partition(">")[2]

    def words(text):
        return " ".join(re.findall(r"[^\W_]+", text))

    def once_labelled(markdown):
        seen = set()
        return re.sub(r"(?m)^- \*\*[\w ]+:\*\*", lambda m: "" if m[0] in seen else seen.add(m[0]) or m[0], markdown)

    short = words(ask("show", "latest").out)
    assert words(once_labelled(done.report)).startswith(short)
    assert short in words(once_labelled((ask.cwd / "records" / f"{done.run_dir.name}.md").read_text()))
    assert words(re.sub(r"<[^>]*>|&#?\w+;", " ", page)).startswith(short)


def test_the_manual_shows_what_is_printed(ask, server):
    story.seat(ask, server)
    assert f"```text\n{ask('roundtable', QUEUE, '--yes').out}```" in (ROOT / "docs/first-decision.md").read_text(
        "utf-8"
    )


def test_a_split_vote_shows_each_camp_and_calls_nobody_a_dissenter(ask, server, five):
    for seat, vote in zip(five, ("opt-1", "opt-1", "opt-2", "opt-2", "other"), strict=True):
        server.script(seat, answer(vote, f"The view of {seat}."))
    done = ask.roundtable()
    ask("export", "latest", "records")
    shown = flat(ask("show", "latest").out, 24)
    assert shown.startswith("Answer: No option has a majority Strength 5 seats split 2, 2 and 1.")
    assert "2 seats (alpha and bravo): Keep Redis with the current worker library alpha: “The view of alpha.”" in shown
    assert "1 seat: something not listed, which alpha reads as: For other echo: “The view of echo.”" in shown
    assert "Dissent" not in done.report + (ask.cwd / "records" / f"{done.run_dir.name}.md").read_text()
    assert len(done.synthesis["dissent"]) == 5


def test_an_open_question_shows_its_camps_by_size_and_the_common_ground(ask, server, five):
    done = open_question(ask, server, five)
    shown, seat = ask("show", "latest"), {each["letter"]: each["seat"] for each in done.synthesis["seats"]}
    screen = flat(shown.out, 24)
    assert "5 seats split 2, 1, 1 and 1, as alpha grouped them. There was no vote." in screen
    assert all(screen.index("Tune Redis") <= screen.index(stance) for stance in STANCES.values())
    assert all(f"“The course of {seat[letter]}." in screen for letter in "CDE")
    assert "All 5 seats: Redis lost jobs in March." in screen
    assert "Dissent" not in done.report
    assert "ask revise RUN --vote" in flat(shown.out)
    assert f"revise {done.run_dir.name} --vote" in shown.err


def test_an_open_question_with_a_majority_has_an_answer_and_dissenters(ask, server, five):
    open_question(ask, server, five, {"ABCD": "Tune Redis", "E": "Buy a queue"})
    shown = flat(ask("show", "latest").out, 24)
    assert shown.startswith("Answer: Tune Redis Strength 4 of 5 seats, as alpha grouped them. There was no vote.")
    assert re.search(r"Dissent (\w+) would choose: Buy a queue \1: “The course of \1\.", shown)


def test_the_camps_are_put_to_a_blind_vote(ask, server, five):
    notes = ask.write("notes.txt", "The attachment's body.")
    first = open_question(ask, server, five, STANCES, "--attach-file", notes)
    server.received.clear()
    for seat in five:
        server.script(seat, answer("opt-1" if seat == "echo" else "opt-4"))
    read_by_all(server, five, reading())
    done = ask("revise", "latest", "--vote", "--yes", "--json")
    assert list(done.synthesis["options"].values()) == sorted(STANCES.values())
    assert done.synthesis["votes"] == {"opt-4": list(five[:4]), "opt-1": ["echo"]}
    assert (done.synthesis["parent"], len(done.synthesis["rounds"])) == (first.run_dir.name, 1)
    [packet] = {got.prompt.rpartition("\nHandler: ")[0] for got in server.calls(readings=False)}
    assert "The attachment's body." in packet
    assert "The course of" not in packet
    assert ask("show", "latest").out.startswith("Answer: Use PostgreSQL\n")
    assert ask("panel-audit", done.run_dir).code == 0
    assert "had options" in ask("revise", done.run_dir, "--vote", "--yes").err


@pytest.mark.parametrize(
    ("stances", "flags", "why"),
    [
        ({"ABCDE": "Tune Redis"}, (), "only one camp"),
        ({"ABC": "Tune Redis", "DE": "tune redis "}, (), "only one camp"),
        (STANCES, ("--synthesizer", "none"), "no reading"),
    ],
)
def test_with_no_camps_to_choose_between_there_is_no_vote(ask, server, five, stances, flags, why):
    assert "--vote" not in open_question(ask, server, five, stances, *flags).report
    server.received.clear()
    refused = ask("revise", "latest", "--vote", "--yes")
    assert (refused.code, server.received) == (2, [])
    assert why in refused.err


def test_the_board_previews_the_vote(ask, server, five):
    run = open_question(ask, server, five).run_dir.name
    server.received.clear()
    with driving.Board(ask) as board, board.client() as client:
        assert "Put it to a vote" in client.get(f"/runs/{run}").text
        assert client.post(f"/runs/{run}/vote").status_code < 400
    assert list(ask("show", max(ask.runs.iterdir()), "--json").json["preview"]["options"].values()) == sorted(
        STANCES.values()
    )
    assert not server.received


def test_a_run_that_waits_for_answers_shows_the_questions(ask, server, five):
    server.script("echo", answer("opt-1"))
    run = ask.roundtable("--rounds", "2", "--answer-timeout", "120", "--detach").run_dir
    shown = ask("show", run, "--wait", "60").out
    ask("stop", run)
    assert shown.startswith("RUNNING: it is waiting for answers")
    assert "Who is on call, asks echo?" in shown


def grouping(got):
    risks = [
        {"text": "A lone risk.", "statements": ["A3"]},
        {"text": "Locks pile up.", "statements": ["A3", "B3", "C3"]},
    ]
    questions = [{"text": "Who carries the pager?", "statements": [f"{letter}4" for letter in "ABCDE"]}]
    return json.dumps(fair_reading(got.prompt) | {"risk_groups": risks, "question_groups": questions})


def test_each_question_and_risk_appears_once_with_the_seats_that_raised_it(ask, server, five):
    read_by_all(server, five, grouping)
    done = ask.roundtable()
    seat = {each["letter"]: each["seat"] for each in done.synthesis["seats"]}
    risks, _, questions = done.report.partition("\n## Risks")[2].partition("\n## Next")[0].partition("## Questions")
    assert re.findall(r"(?m)^- .*", questions) == [
        "- **alpha, bravo, charlie, delta and echo**: Who carries the pager? (as read by alpha) A4 B4 C4 D4 E4"
    ]
    assert re.findall(r"Locks pile up|fears \w+", risks) == ["Locks pile up", *(f"fears {seat[x]}" for x in "A")] + [
        f"fears {name}" for name in five if name in (seat["D"], seat["E"])
    ]
    assert "5 seats: Who carries the pager?" in ask("show", "latest").out
    assert len(done.synthesis["questions"]) == 5
    assert ask("panel-audit", "latest").code == 0
    [hearing] = ask("revise", "latest", "--yes", "--json").synthesis["hearings"]
    assert [(asked["text"], asked["seats"]) for asked in hearing["questions"]] == [("Who carries the pager?", [*five])]


def test_a_group_that_cites_an_unknown_statement_is_refused(ask, server, five):
    server.readers("alpha", reading(risk_groups=[{"text": "Invented.", "statements": ["Z9"]}]), reading())
    done = ask.roundtable()
    assert "there is no statement Z9" in server.calls(readings=True)[1].prompt
    assert all(f"asks {seat}?" in done.report for seat in five)


def test_only_tau_dag_and_a_graph_of_several_rounds_show_the_whole_chart(ask, server, five):
    for number in range(30):
        ask.write(f"notes/{number:02}.txt", f"Note {number}.")
    short = ask("roundtable", QUEUE, "--attach-file", "notes").err
    assert "5 seats at once → audit → reader → report" in short
    assert "●" not in short
    assert "notes/00.txt" in short
    assert "and 18 more" in flat(short)
    assert len(short.splitlines()) <= 40
    assert "● r2-handler-echo" in ask("roundtable", QUEUE, "--rounds", "2").err
    assert ask("tau-dag", QUEUE, "--execute").err.count("● handler-echo") == 2


def test_recorded_replies_are_replayed_a_step_at_a_time(ask, server, tmp_path):
    (tmp_path / "brief.md").write_bytes((replay.DECISIONS / "q2" / "brief.md").read_bytes())
    assert list(replay.files_so_far(ask, server, tmp_path)) == ["packet.md"]
    for seat in replay.SEATS:
        (tmp_path / f"{seat}.md").write_text(answer_text("opt-1"))
    (tmp_path / "reading.json").write_text(json.dumps({"camps": [{"stance": "Merge", "seats": list("ABCDE")}]}))
    files = replay.files_so_far(ask, server, tmp_path)
    assert files["reader.md"].startswith("You are the reader")
    assert files["report.txt"].startswith("Answer: Merge\n")
