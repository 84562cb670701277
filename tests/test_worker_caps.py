"""A run's caps hold for a seat whose request is made on another machine."""

import pytest

from tests import test_workers
from tests.test_money import DOLLAR

pytestmark = pytest.mark.xdist_group("workers")

temporal, team = test_workers.temporal, test_workers.team


def test_a_worker_sends_no_request_that_passes_what_the_run_counts_on(ask, server, team):
    theirs = {
        "longer": {"max_tokens": 1000},
        "several": {"n": 10},
        "endless": {"max_tokens": None},
        "dearer": {"service_tier": "priority"},
        "wordy": {"documents": "x" * 50_000},
        **{name: {"temperature": 0} for name in ("alpha", "bravo", "charlie")},
    }
    team.worker({name: server.seats(name, extra_body=extra)[name] for name, extra in theirs.items()})
    ask.roster(team.seats(*theirs, **DOLLAR))
    done = ask.roundtable("--max-spend", 20)
    assert {got.model for got in server.received} == {"alpha", "bravo", "charlie"}
    assert "it may write 1,000 tokens, and the run counts on 100" in done.receipt("longer")["detail"]
    assert ask.roundtable().json["status"] == "PASS"
