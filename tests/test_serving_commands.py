"""One quick case for each command whose other tests need a browser, a Temporal server or an agent's program."""

from tests.agents.mcp_client import BRIEF, connected
from tests.board.driving import Board


def test_the_board_serves_a_finished_run(ask, five):
    run = ask.roundtable().run_dir
    with Board(ask) as board, board.client() as client:
        assert "I am echo" in client.get(f"/runs/{run.name}").text


def test_the_mcp_server_previews_a_run_and_calls_no_seat(ask, server, five):
    with connected(ask) as agent:
        assert agent("preview", brief=BRIEF)["status"] == "READY"
    assert not server.received


def test_a_worker_with_no_roster_says_how_to_get_one(ask):
    done = ask("worker", "--queue", "q")
    assert done.code == 2
    assert "Write one with `init`" in done.err


def test_login_refuses_a_seat_that_has_no_site(ask, five):
    done = ask("login", "alpha")
    assert done.code == 2
    assert "not a browser seat" in done.err
