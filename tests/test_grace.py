"""Once quorum is in, the other seats are waited for only so long."""

import time

from tests.support.server import answer, error, reading
from tests.test_rounds import split


def after(seconds, reply):
    return lambda _: time.sleep(seconds) or reply


def test_a_late_seat_is_named_and_a_retry_waits_for_it(ask, server, five):
    # A failure is no part of quorum, and neither the third answer nor the reading is on the grace's clock.
    server.script("charlie", after(0.6, answer()))
    server.script("delta", error(400), answer())
    server.script("echo", server.held(answer()), after(0.6, answer()))
    for seat in five:
        server.readers(seat, after(0.4, reading()))
    done = ask.roundtable("--grace", 0.2)
    assert [seat["outcome"] for seat in done.synthesis["seats"]] == [*["responded"] * 3, "failed", "timed_out"]
    assert "--grace 0.2 s" in done.receipt("echo")["detail"]
    assert "run --retry" in done.receipt("echo")["detail"]
    assert done.json["status"] == "DEGRADED"
    assert done.synthesis["recommendation"]
    assert ask("panel-audit", "latest").code == 0
    assert ask("run", "latest", "--retry", "--json").json["status"] == "PASS"
    assert len(server.calls(readings=False)) == 7


def test_each_round_has_a_grace_of_its_own(ask, server, five):
    split(server, answer())
    server.script("alpha", answer(), after(0.2, answer()))
    server.script("bravo", server.held(answer()), after(0.2, answer()))
    done = ask.roundtable("--grace", 1.5, "--rounds", 2)
    lost = [[seat["seat"] for seat in each["seats"] if not seat["counted"]] for each in done.synthesis["rounds"]]
    assert lost == [["bravo"], []]
