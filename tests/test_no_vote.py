"""Wherever there is a tally, it names the seats that counted but have no vote."""

import csv
import json

from tests.agents.mcp_client import connected
from tests.board.driving import Board
from tests.support.server import answer, error
from tests.test_batch import batch, briefs, results

TORN = answer("opt-1\nCHOICE: opt-2", "I cannot decide.")
NAMED = "Counted with no vote: echo."


def first_screen(text):
    return " ".join(" ".join(text.splitlines()[:24]).split())


def test_the_report_the_record_the_board_and_an_agents_reply_name_the_seat(ask, server, five):
    server.script("echo", TORN)
    done = ask.roundtable()
    assert NAMED in first_screen(done.report)
    assert NAMED in first_screen(ask("show", "latest").out)
    assert NAMED in ask("show", "latest", "--format", "html").out.partition("<section")[0]
    ask("export", "latest", "records")
    assert NAMED in first_screen((ask.cwd / "records" / f"{done.run_dir.name}.md").read_text())
    with Board(ask) as board, board.client() as client:
        assert NAMED in client.get("/").text
        assert NAMED in client.get(f"/runs/{done.run_dir.name}").text.partition("<section")[0]
    with connected(ask) as agent:
        assert NAMED in agent("wait", run=done.run_dir.name)["text"]


def test_a_crowded_first_screen_keeps_every_name(ask, server):
    torn = [f"a-torn-seat-with-a-long-name-{number}" for number in range(8)]
    voters = [f"voter-{number}" for number in range(12)]
    ask.roster(server.seats(*voters, *torn, "lost"))
    for number, seat in enumerate(voters):
        server.script(seat, answer(f"opt-{number % 3 + 1}", "I have a great deal to say. " * 20))
    for seat in torn:
        server.script(seat, TORN)
    server.script("lost", error(400))
    ask.roundtable()
    assert f"Counted with no vote: {', '.join(torn)}." in first_screen(ask("show", "latest").out)


def test_each_rounds_tally_names_its_own_and_a_carried_seat_too(ask, server, five):
    def later(first, second):
        return lambda got: second if "REVISE" in got.prompt else first

    server.script("charlie", answer("opt-1"))
    server.script("delta", later(TORN, answer()))
    server.script("echo", later(TORN, error(400)))
    screen = first_screen(ask.roundtable("--rounds", "2").report)
    assert "Counted with no vote: delta, echo." in screen.partition("Blind vote")[2]
    assert NAMED in screen.partition("Blind vote")[0]


def test_a_batchs_row_names_the_seat_in_a_column_of_its_own(ask, server, five):
    server.script("echo", TORN)
    cases = briefs(ask, 1)
    ask.write(cases, cases.read_text() + json.dumps({"objective": "What now?", "immutable_goal": "Safe."}))
    assert [row["no_vote"] for row in results(batch(ask))] == [["echo"], []]
    batch(ask, "--out", "out.csv")
    with (ask.cwd / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["no_vote"] for row in csv.DictReader(file)] == ["echo", ""]
