"""The roster's `max_spend_per_day`, through real `ask mcp` processes."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.agents.mcp_client import BRIEF, connected
from tests.conftest import FIVE
from tests.support.server import Say, answer, error, reading
from tests.support.user import wait_until


def dear(reply):
    return lambda got: Say(reply(got), usage={"prompt_tokens": 9975, "completion_tokens": 1000})


@pytest.fixture
def cap(ask, server):
    """Sets the daily cap. A call costs $1, so a run of five seats and a reading costs $6."""
    seats = server.seats(*FIVE, price={"input": 0, "output": 1000}, max_tokens=1000, retries=0)
    for seat in FIVE:
        server.script(seat, dear(answer()))
        server.readers(seat, dear(reading()))
    return lambda usd, **more: ask.roster(seats, max_spend_per_day=usd, **more)


def previewed(agent):
    return agent("preview", brief=BRIEF)["run"]


def hold(server):
    for seat in FIVE:
        server.script(seat, server.held(dear(answer())))


def test_it_holds_across_projects_servers_and_deleted_runs_until_a_day_has_gone_by(ask, server, cap):
    cap(10)
    assert ask.roundtable().code == 0
    with connected(ask) as agent:
        assert "$10.00 is left" in agent("list_seats")["text"]
        run = agent.started()
        assert agent.settled(run)["status"] == "PASS"
    shutil.rmtree(ask.runs / run)
    ask.cwd, ask.env["ASK_RUN_ROOT"] = ask.write("../other/x", "").parent.resolve(), str(ask.home / "other-runs")
    with connected(ask) as agent:
        assert "$4.00 is left" in agent("list_seats")["text"]
        planned = agent("preview", brief=BRIEF)
        assert "Agents may spend $10 a day" in planned["next"][0]
        refusal = agent.refused("start", run=planned["run"])
        assert "$6.00 was spent" in refusal
        assert "Only the person can raise" in refusal
        assert len(server.received) == 12

        [ledger] = ask.home.rglob("agent-spending.json")
        yesterday = (datetime.now(UTC) - timedelta(hours=24, minutes=1)).isoformat()
        grants = [grant | {"at": yesterday} for grant in json.loads(ledger.read_text())["grants"]]
        ledger.write_text(json.dumps({"grants": grants}))
        agent("start", run=planned["run"])
        assert agent.settled(planned["run"])["status"] == "PASS"
        ledger.write_text("{")
        assert "is damaged" in agent.refused("preview", brief=BRIEF)


@pytest.mark.parametrize(("usd", "started"), [(10, 1), (100, 2)])
def test_two_starts_at_once_share_what_is_left(ask, server, cap, usd, started):
    cap(usd)
    hold(server)
    with connected(ask) as one, connected(ask) as two, ThreadPoolExecutor(2) as pool:
        runs = {agent: previewed(agent) for agent in (one, two)}
        replies = list(pool.map(lambda agent: agent.raw("start", run=runs[agent]), runs))
        assert "is held for runs that have not ended" in one("list_seats")["text"]
        server.released.set()
        assert [reply.is_error for reply in replies].count(False) == started
        for run in runs.values():
            one.settled(run)
        assert f"${usd - 6 * started}.00 is left" in two("list_seats")["text"]


def test_a_run_that_is_deleted_before_its_cost_was_seen_is_not_refunded(ask, cap):
    cap(10, max_spend=7)
    with connected(ask) as agent:
        run = agent.started()
    assert ask("show", run, "--wait", 120).code == 0
    shutil.rmtree(ask.runs / run)
    with connected(ask) as agent:
        assert "$3.00 is left" in agent("list_seats")["text"]


def test_a_retry_counts_and_can_be_made_once_the_cap_is_raised(ask, server, cap):
    cap(6.5)
    server.script("echo", error(401), dear(answer()))
    with connected(ask) as agent:
        run = agent.started()
        assert agent.settled(run)["status"] == "DEGRADED"
        assert "$5.00 was spent" in agent.refused("resume", run=run, retry=True)
        cap(8)
        assert agent.settled(agent("resume", run=run, retry=True)["run"])["status"] == "PASS"
        assert "$1.00 is left" in agent("list_seats")["text"]


@pytest.mark.parametrize(("by", "spent"), [("agent", 11), ("person", 5)])
def test_going_on_with_a_stopped_run_counts_only_when_an_agent_does_it(ask, server, cap, by, spent):
    cap(7)
    hold(server)
    with connected(ask) as agent:
        run = agent.started()
        wait_until(lambda: len(server.received) == 5, "the seats' calls")
        agent("stop", run=run)  # the five calls that are lost count at their worst case
        server.released.set()
        for tool in ("resume", "finish"):
            assert "$5.00 was spent" in agent.refused(tool, run=run)
        if by == "agent":
            cap(12)
            agent("resume", run=run)
        else:
            ask("run", run, "--max-spend", 20)
        assert agent.settled(run)["status"] == "PASS"
        assert f"${spent}.00 was spent" in agent("list_seats")["text"]


def test_what_was_spent_before_the_cap_was_set_counts(ask, cap):
    cap(None)
    with connected(ask) as agent:
        agent.settled(agent.started())
        cap(10)
        assert "$4.00 is left" in agent("list_seats")["text"]


def test_a_seat_with_an_unknown_price_is_refused(ask, server):
    ask.env["HOUSE_KEY"] = "dummy-0123456789abcdef"
    ask.roster(server.seats(*FIVE, provider="openai", key_env="HOUSE_KEY"), max_spend_per_day=10)
    with connected(ask) as agent:
        assert "price is unknown" in agent("list_seats")["text"]
        planned = agent("preview", brief=BRIEF)
        assert "price is unknown" in planned["next"][0]
        agent("start", run=planned["run"])
        assert agent.settled(planned["run"])["status"] == "BLOCKED"
    assert not server.received
