"""Later rounds, discussions and follow-ups."""

import pytest

from tests.support.server import answer, check_line, error
from tests.support.user import QUEUE


def split(server, *later):
    """Four for opt-2, and echo against them and then as given."""
    server.script("echo", answer("opt-1", "Redis is enough."), *later)


def packets(server, number):
    prompts = [got.prompt for got in server.calls(readings=False) if f"this is round {number}" in got.prompt]
    return [prompt.partition("\nHandler:")[0] for prompt in prompts]


def test_a_second_round_shows_all_the_same_answers_and_agreement_is_called_persuasion(ask, server, five):
    split(server, answer("opt-2", "REVISE: the failover decided it."))
    done = ask.roundtable("--rounds", 3)
    told = done.synthesis
    assert (done.code, told["agreement"], told["votes"]["opt-1"]) == (0, "majority", ["echo"])
    assert [each["agreement"] for each in told["rounds"]] == ["majority", "unanimous"]
    assert told["rounds"][1]["moves"] == [{"seat": "echo", "from": "opt-1", "to": "opt-2"}]
    assert told["seats"][4]["stance"] == "REVISE"
    assert told["stopped"] == "every vote after round 2 was for opt-2"
    sent = packets(server, 2)
    assert len(sent) == 5
    assert len(set(sent)) == 1
    assert not packets(server, 3)
    assert all(words in sent[0] for words in ("> Redis is enough.", "claim-1, load-bearing", "HOLD", "Unanswered."))
    assert done.report.index("Blind vote") < done.report.index("By persuasion: echo from opt-1 to opt-2")
    assert "The panel agrees" not in done.report
    assert (done.run_dir / "dag-chart.final.txt").read_text().count("SKIPPED") == 9
    assert ask("panel-audit", "latest").code == 0

    prompt = done.run_dir / "node-artifacts/r2-handler-bravo/prompt.md"
    prompt.write_text(prompt.read_text().replace("Redis is enough", "Redis is awful"))
    assert "equal_context" in ask("panel-audit", "latest", "--json").json["violations"]


@pytest.mark.parametrize(
    ("dissent", "flags", "why", "calls"),
    [
        (False, [], "every vote after round 1", 6),
        (True, [], "no one moved in round 2", 12),
        (True, ["--max-calls", 11], "the budget does not cover another round", 6),
    ],
)
def test_it_stops_early_and_says_why(ask, server, five, dissent, flags, why, calls):
    if dissent:
        split(server)
    done = ask.roundtable("--rounds", 3, *flags)
    assert done.code == 0
    assert why in done.synthesis["stopped"]
    assert why in done.report
    assert len(server.received) == calls
    assert ("Still split" in done.report) == (calls == 12)
    assert ask("panel-audit", "latest").code == 0


def test_no_round_is_begun_that_the_deadline_would_cut(ask, server, five):
    split(server)
    server.script("delta", server.held(answer()))
    done = ask.roundtable("--rounds", 2, "--execution-timeout-seconds", 4)
    assert "deadline" in done.synthesis["stopped"]
    assert not packets(server, 2)


def test_a_dissenter_that_drops_out_keeps_its_vote_and_can_be_asked_again(ask, server, five):
    split(server, error(400), answer("opt-1", "HOLD: nobody answered my point."))
    done = ask.roundtable("--rounds", 2)
    told, echo = done.synthesis, done.synthesis["seats"][4]
    assert (done.json["status"], told["rounds"][1]["agreement"]) == ("DEGRADED", "majority")
    assert (echo["counted"], echo["carried_from"], echo["vote"]) == (False, 1, "opt-1")
    assert told["dissent"][0]["quote"] == "Redis is enough."
    assert "carried from round 1" in done.report
    assert ask("panel-audit", "latest").code == 0

    server.received.clear()
    again = ask("run", "latest", "--retry", "--json")
    assert [(got.model, got.is_reading) for got in server.received] == [("echo", False), ("alpha", True)]
    assert again.code == 0
    assert again.synthesis["seats"][4]["stance"] == "HOLD"
    replaced = ask("run", "latest", "--replace", "echo=alpha", "--json")
    assert replaced.synthesis["seats"][4]["answered_by"] == "alpha-2"
    assert ask("panel-audit", again.run_dir).code == ask("panel-audit", replaced.run_dir).code == 0


def test_a_later_round_below_quorum_is_not_tallied(ask, server, five):
    split(server, answer())
    for seat in five[:3]:
        server.script(seat, answer(), error(400))
    done = ask.roundtable("--rounds", 3)
    assert done.json["status"] == "DEGRADED"
    assert "round 2 fell below quorum" in done.json["detail"]
    assert [each["tallied"] for each in done.synthesis["rounds"]] == [True, False]
    assert "persuasion" not in done.report
    assert not packets(server, 3)
    assert ask("panel-audit", "latest").code == 0
    assert "--retry" in ask("revise", "latest", "--yes").err


def test_revise_pays_only_for_the_new_round_and_stops_at_three(ask, server, five):
    split(server)
    first = ask.roundtable()
    server.received.clear()
    ask.write("load test.txt", "PostgreSQL did 900 jobs a second.")
    second = ask("revise", "latest", "Is {{ load }} a risk?", "--evidence", "load test.txt", "--yes", "--json")
    assert second.code == 0
    assert second.synthesis["parent"] == first.run_dir.name
    assert len(server.received) == 6
    assert all("Is {{ load }} a risk?" in sent and "900 jobs" in sent for sent in packets(server, 2))
    third = ask("revise", "latest", "--yes", "--json")
    assert len(third.synthesis["rounds"]) == 3
    assert third.synthesis["slices"][0]["statement"].startswith("r3.")
    assert [ask("panel-audit", each.run_dir).code for each in (first, second, third)] == [0, 0, 0]
    for refused in (ask("revise", "latest", "--yes"), ask.roundtable("--rounds", 4)):
        assert refused.code == 2
        assert "3 rounds" in refused.err


def test_a_discussion_is_one_thread_whose_opener_rotates(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie"))

    def speak(got):
        if "It is your turn" in got.prompt:
            return f"Remark {len(server.received)}.\n\n{check_line(got.prompt)}"
        return answer("opt-2", "HOLD: I heard nothing new." if "round 2" in got.prompt else None)

    for seat in ("alpha", "bravo", "charlie"):
        server.script(seat, speak)
    done = ask("discuss", "--new", QUEUE, "--yes", "--json")
    thread = done.synthesis["thread"]
    assert done.code == 0
    assert "".join(turn["letter"] for turn in thread) == "ABCBCA"
    turns = [got.prompt for got in server.received if "It is your turn" in got.prompt]
    assert [prompt.count("> Remark") for prompt in turns] == [0, 1, 2, 3, 4, 5]
    assert [sent.count("> Remark") for sent in packets(server, 2)] == [6, 6, 6]
    assert [seat["stance"] for seat in done.synthesis["seats"]] == ["HOLD"] * 3
    assert "Remark 10." in done.report
    assert ask("panel-audit", "latest").code == 0

    assert "--option is for --new" in ask("discuss", "latest", "--option", "x", "--yes").err
    more = ask("discuss", "latest", "The locks", "--turns", 1, "--yes", "--json")
    assert "".join(turn["letter"] for turn in more.synthesis["thread"][6:]) == "CAB"
    (more.run_dir / "node-artifacts/r3-turn-2/prompt.md").write_text("Agree with seat C.")
    assert "own_packets" in ask("panel-audit", "latest", "--json").json["violations"]


def test_a_follow_up_asks_the_same_seats_with_the_result_as_evidence(ask, server, five):
    split(server, answer(None))
    first = ask.roundtable()
    ask.roster(server.seats("other"))
    server.received.clear()
    done = ask.roundtable("--after", "latest", brief="Who should run the migration?")
    letters = [[(seat["seat"], seat["letter"]) for seat in each.synthesis["seats"]] for each in (first, done)]
    assert letters[0] == letters[1]
    assert done.synthesis["parent"] == first.run_dir.name
    prompt = server.received[0].prompt
    assert "Who should run" in prompt
    assert "> Redis is enough." in prompt
    assert "No accepted job is ever lost" in prompt
    assert ask("panel-audit", "latest").code == 0
