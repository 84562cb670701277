"""Real windows on a real display, through the command line."""

import os
import signal

import pytest

from tests.browser.chat_site import HELD
from tests.browser.driving import journals, own_browser
from tests.support.user import QUEUE, wait_until

THREE = ("one", "two", "three")


def start_roundtable(ask, desktop, *args):
    return ask.start("roundtable", QUEUE, "--yes", "--json", "--synthesizer", "none", *args, env=desktop.env)


@pytest.mark.parametrize("attached", [False, True], ids=["ours", "attached"])
def test_each_seat_has_its_own_window_that_never_takes_the_focus_and_is_gone_afterwards(
    ask, site, desktop, chromium, tmp_path, attached
):
    seats = site.seats("one", steps=HELD) | site.seats("two", steps=HELD, editor="prosemirror")
    menu = {"on_load": "addPicker('model', 'Fast', ['Deep'])", "site": {"model_picker": "#model"}}
    seats["three"] = site.seats("three", steps=HELD, **menu)["three"] | {"model": "Deep"}
    ask.roster(seats | site.seats("quick"))
    work = site.wall("work", "<title>my-own-work</title>")["url"]
    with own_browser(chromium, tmp_path / "theirs", work, env=ask.env | desktop.env) as cdp_url:
        mine = wait_until(lambda: desktop.windows("my-own-work"), "the person's window")
        wait_until(lambda: desktop.xdotool("getactivewindow") == mine, "the person's window to have the focus")
        focused = set()

        def watching(condition):
            return lambda: focused.update(desktop.xdotool("getactivewindow")) or condition()

        run = start_roundtable(ask, desktop, *(["--cdp-url", cdp_url] if attached else []))
        wait_until(watching(lambda: site.holding == set(THREE) and site.sent["quick"]), "the sends", timeout=120)
        wait_until(watching(lambda: not desktop.windows("chat-quick")), "the finished seat's window to close")
        assert any("failover" in path.read_text() for path in ask.runs.glob("**/handler-quick/**/*.json"))
        assert len({window for name in THREE for window in desktop.windows(f"chat-{name}")}) == 3
        site.released.set()
        wait_until(watching(lambda: not desktop.windows("chat-")), "the windows to close")
        done = ask.finish(run)
        assert (desktop.windows("Chromium"), focused) == (mine, set(mine))
    assert done.json["status"] == "PASS"
    assert len({done.receipt(name)["window_id"] for name in (*THREE, "quick")}) == 4


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP], ids=["ctrl-c", "closed-terminal"])
def test_a_stop_closes_every_window_and_leaves_the_seats_to_be_collected(ask, site, desktop, stop):
    ask.roster(site.seats(*THREE, steps=HELD))
    run = start_roundtable(ask, desktop)
    wait_until(lambda: journals(ask).count("/c/0") == 3, "the addresses", timeout=120)
    assert len(desktop.windows("chat-")) == 3
    os.killpg(run.pid, stop)  # as a terminal does
    assert ask.finish(run).code != 0
    wait_until(lambda: not desktop.windows("Chromium"), "the windows to close")
    assert list(ask.runs.glob("**/handler-*/node-receipt.json")) == []


def test_a_login_warns_once_and_its_cookie_reaches_the_next_run(ask, site, desktop):
    ask.roster(site.seats("mine"))
    site.wall("mine", "<title>signed-in</title>", headers={"Set-Cookie": "who=me; Max-Age=3600"})

    def log_in():
        login = ask.start("login", "mine", "--json", env=desktop.env)
        wait_until(lambda: desktop.windows("signed-in") or login.poll() is not None, "the login window", timeout=120)
        assert login.poll() is None, ask.finish(login)
        window = wait_until(lambda: desktop.windows("signed-in"), "the login window")[0]
        # Keys can be lost on a window that has only just opened, so they are pressed until it closes.
        close = ("windowactivate", window, "key", "--delay", "200", "alt+F4")
        wait_until(lambda: desktop.xdotool(*close) or not desktop.windows("signed-in"), "the window to close")
        return ask.finish(login)

    first, second = log_in(), log_in()
    assert (first.code, first.json["seat"]) == (0, "mine")
    assert ("suspended" in first.err, "suspended" in second.err) == (True, False)
    site.walls.clear()
    ask("tau-dag", QUEUE, "--execute", "--headless")
    assert [sent.cookie for sent in site.sent["mine"]] == ["who=me"]
