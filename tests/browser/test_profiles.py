"""A profile belongs to one process at a time, and a browser that will not start says why."""

import os
import signal

import pytest

from ask.handlers.browser import program
from tests.browser.chat_site import HELD
from tests.browser.driving import Driver, Heard
from tests.support.user import wait_until

# As snapd confines it, and with Chromium's own words for the refusal.
SNAP = """#!/bin/sh
for flag; do case $flag in --user-data-dir="$HOME"/.*)
  echo "Failed to create ${flag#*=}/SingletonLock: Permission denied (13)" >&2; exit 21
esac; done
exec CHROMIUM "$@"
"""
UBUNTU = """#!/bin/sh
if ! [ -x SNAP ]; then exit 1; fi
exec SNAP "$@"
"""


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


@pytest.fixture
def snap(chromium, tmp_path, monkeypatch):
    """The ways to start a snap. Its own command is a link to snapd's launcher, as on Ubuntu."""
    launcher, own, link, script = (tmp_path / name for name in ("launcher", "snap/bin/chromium", "link", "script"))
    own.parent.mkdir(parents=True)
    for path, text in {
        launcher: SNAP.replace("CHROMIUM", str(chromium)),
        script: UBUNTU.replace("SNAP", str(own)),
    }.items():
        path.write_text(text)
        path.chmod(0o755)
    own.symlink_to(launcher)
    link.symlink_to(own)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    return {"unrecognised": launcher, "own": own, "link": link, "script": script}


def test_a_snap_gets_a_profile_in_a_folder_that_it_may_write_in(snap, site, tmp_path, monkeypatch):
    heard, homes = {}, {}
    for name, path in snap.items():
        monkeypatch.setenv("ASK_BROWSER", str(path))
        homes[name] = str(program.home().relative_to(tmp_path / "home"))
        if name in ("unrecognised", "script"):
            with Driver(headless=True) as driver:
                heard[name] = driver(site.page(name))
    assert "SingletonLock: Permission denied" in heard["unrecognised"].failure.detail
    assert heard["script"].outcome == "responded"
    assert [homes[name] for name in ("own", "link", "script")] == ["snap/chromium/common/ask/browser"] * 3

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home/data"))  # where a snap's logins may be already
    assert program.home() == tmp_path / "home/data/ask/browser"
