"""A profile belongs to one process at a time, and a browser that will not start says why."""

import os
import signal

from ask.handlers.browser import program
from tests.browser.chat_site import HELD
from tests.browser.driving import Driver, Heard
from tests.support.user import wait_until


def test_a_profile_in_use_blocks_its_seat_and_another_profile_does_not(drive, site):
    first = drive(site.page("first"))
    with Driver(headless=True) as second:
        calls = [second.start(site.page("same")), second.start(site.page("other"), profile="work")]
        same, other = (call.result() for call in calls)
    assert (same.outcome, other.outcome) == ("blocked", "responded")
    assert "in use by another run" in same.failure.detail
    assert other.window_id != first.window_id


def test_a_browser_that_dies_mid_answer_is_started_again_to_collect_it(drive, site):
    page, first = site.page("held", *HELD), Heard()
    call = drive.start(page, heard=first, profile="doomed")
    wait_until(lambda: len(first.tokens) == 2, "the address")
    owner = (program.home() / "profiles/doomed/SingletonLock").readlink()  # Chromium's own record: HOST-PID
    os.kill(int(owner.name.rpartition("-")[2]), signal.SIGKILL)
    assert call.result().outcome == "stale_tab"
    site.released.set()
    assert drive(page, token=first.tokens[-1], profile="doomed").outcome == "responded"
    assert len(site.sent["held"]) == 1


def test_a_browser_that_does_not_start_gives_its_own_reason_and_frees_the_profile(drive, site, tmp_path, monkeypatch):
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2\nexit 1\n")
    broken.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("ASK_BROWSER", str(broken))
        heard = drive(site.page("first"), profile="spare")
    assert heard.outcome == "blocked"
    assert "libnss3.so is missing" in heard.failure.detail
    assert drive(site.page("second"), profile="spare").outcome == "responded"
