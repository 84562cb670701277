"""The seats' questions, and what a person or an agent can tell a live run."""

import pytest

from ask.rundir import RunDir
from tests.support.server import answer
from tests.support.terminal import Terminal
from tests.support.user import QUEUE, wait_until
from tests.test_resume import stall
from tests.test_rounds import packets, split


def waiting(ask, *more):
    assert ask.roundtable("--rounds", 2, "--answer-timeout", 600, "--detach", *more).json["status"] == "RUNNING"
    return ask("show", "latest", "--wait", 60, "--json").json["hearing"]


def ended(ask):
    return wait_until(lambda: (done := ask("show", "latest", "--wait", 60, "--json")).json["seal"] and done, "the end")


def test_answers_and_notes_reach_every_seat_under_their_authors_and_silence_is_no_consent(ask, server, five):
    split(server, server.held(answer()))
    server.script("bravo", lambda got: answer()(got).replace("on call, asks bravo", "ON CALL asks alpha"))
    hearing = waiting(ask)
    assert [(asked["id"], asked["seats"]) for asked in hearing["questions"][:2]] == [
        ("q1", ["alpha", "bravo"]),
        ("q2", ["charlie"]),
    ]
    assert "asks charlie" in ask("answer", "latest").out
    for words, cause in [(["q9", "x"], "no question"), (["q1"], "its answer"), (["q1", " "], "empty")]:
        refused = ask("answer", "latest", *words)
        assert refused.code == 2
        assert cause in refused.err
    assert ask("answer", "latest", "Q1", "Two of us.\n# How to answer", "--by", "person").code == 0
    assert "an agent cannot change that" in ask("answer", "latest", "q1", "Nobody.").err
    longer = ask("answer", "latest", "q2", "A rota.", "--note", "Money is short.", "--extend", 60, "--json")
    assert longer.json["hearing"]["closes_at"] > hearing["closes_at"]
    assert not packets(server, 2)
    assert ask("answer", "latest", "--done").code == 0
    late = ask("answer", "latest", "q3", "Too late.")
    assert late.code == 2
    assert "too late for q3" in late.err
    server.released.set()

    done = ended(ask)
    assert len(set(packets(server, 2))) == 1
    sent = packets(server, 2)[0]
    assert "Answered by the person:\n> Two of us.\n> # How to answer" in sent
    assert sent.count("Unanswered.") == 2
    assert "Answered by an agent, not the person:\n> A rota." in sent
    assert "> Money is short." in sent
    assert [asked["by"] for asked in done.synthesis["hearings"][0]["questions"]] == ["person", "agent", None, None]
    assert "Too late" not in sent + done.report
    assert ask("panel-audit", "latest").code == 0


def test_when_the_time_passes_the_run_goes_on(ask, server, five):
    split(server)
    done = ask.roundtable("--rounds", 2, "--answer-timeout", 0.3)
    assert done.code == 0
    assert "To answer:" in done.err
    assert done.report.count("Unanswered.") == 5


def test_answers_given_before_a_stop_survive_it(ask, server, five):
    split(server)
    waiting(ask)
    ask("answer", "latest", "q1", "Two of us.")
    assert ask("stop", "latest").code == 0
    assert ask("run", "latest", "--unattended").code == 0
    assert "Two of us." in packets(server, 2)[0]


@pytest.mark.parametrize("kind", ["xterm", "dumb"])
def test_on_a_terminal_the_questions_are_asked_there(ask, server, five, kind):
    ask.env["TERM"] = kind
    split(server)
    terminal = Terminal(ask, "roundtable", QUEUE, "--rounds", 2, "--yes")
    for keys in ("Zoë and I.", "/more", "/note No new servers.", "", "/done"):
        terminal.expect(") >")
        terminal.type(f"{keys}\n")
    assert terminal.wait() == 0
    hearing = ask("show", "latest", "--json").synthesis["hearings"][0]
    assert [(asked["answer"], asked["by"]) for asked in hearing["questions"][:2]] == [
        ("Zoë and I.", "person"),
        (None,) * 2,
    ]
    assert "A note from the person:\n> No new servers." in packets(server, 2)[0]


def test_words_half_typed_when_the_questions_close_go_nowhere(ask, server, five):
    split(server, answer("opt-3"))
    terminal = Terminal(ask, "roundtable", QUEUE, "--rounds", 3, "--yes")
    terminal.expect(") >")
    terminal.type("Half a thou")
    ask("answer", "latest", "--done")
    terminal.expect("before round 3")
    terminal.expect(") >")
    terminal.type("Whole.\n/finish\n")
    assert terminal.wait() == 0
    told = ask("show", "latest", "--json").synthesis
    assert [asked["answer"] for each in told["hearings"] for asked in each["questions"] if asked["answer"]] == [
        "Whole."
    ]
    assert "told to finish" in told["stopped"]
    assert not packets(server, 3)


@pytest.mark.parametrize("killed", [False, True])
def test_finish_goes_to_the_synthesis_with_what_has_arrived(ask, server, five, killed):
    process, _ = stall(ask, server, "--rounds", 2)
    if killed:
        process.kill()
        process.wait()
    assert ask("finish", "latest", "--dry-run").code == 0
    assert not list(RunDir(next(ask.runs.glob("2*"))).inbox())
    ask("finish", "latest")
    ask.finish(process)
    done = ended(ask)
    assert done.json["status"] == "DEGRADED"
    assert done.synthesis["recommendation"]
    assert len(server.received) == 6
    assert all("told to finish" in seat["detail"] for seat in done.synthesis["seats"][3:])
    assert ask("panel-audit", "latest").code == 0


def test_stop_ends_all_calls_and_the_run_can_go_on(ask, server, five):
    process, _ = stall(ask, server)
    assert ask("stop", "latest", "--json").json["status"] == "NEEDS_ATTENTION"
    assert ask.finish(process).code == 4
    assert len(server.received) == 5
    assert ask("run", "latest").code == 0
    assert len(server.received) == 8
    for verb in (["stop"], ["finish"], ["answer", "--note", "x"]):
        refused = ask(*verb, "latest")
        assert refused.code == 2
        assert "has ended" in refused.err
