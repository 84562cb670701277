"""In a browser that the person runs, we touch only the windows that we opened, and leave none behind."""

import socket

import pytest

from ask.handlers.browser.program import HEADLESS
from tests.browser.chat_site import HELD
from tests.browser.driving import Driver, Heard, close_page, own_browser, pages
from tests.support.user import wait_until


@pytest.fixture
def theirs(chromium, tmp_path):
    with own_browser(chromium, tmp_path / "theirs", *HEADLESS, "about:blank") as cdp_url:
        wait_until(lambda: pages(cdp_url), "the person's own page")
        yield cdp_url


def test_a_window_is_closed_after_an_answer_a_failure_and_a_stop(site, theirs):
    with Driver(cdp_url=theirs) as drive:
        held, early = drive.start(site.page("held", *HELD)), Heard()
        stopped_while_opening = drive.start(site.page("early", *HELD), heard=early)
        stopped_while_opening.cancel()
        ended = [drive.start(site.page("fine")), drive.start(site.wall("limited", "Slow down", 429))]
        assert [call.result().outcome for call in ended] == ["responded", "rate_limited"]
        wait_until(lambda: set(pages(theirs)) == {"about:blank", f"{site.url}/held/c/0"}, "all but one to close")
        held.cancel()
    assert set(pages(theirs)) == {"about:blank"}


def test_a_closed_window_whose_conversation_has_no_address_says_that_a_retry_asks_anew(site, theirs):
    with Driver(cdp_url=theirs) as drive:
        call = drive.start(site.page("nameless", *HELD, address=None))
        wait_until(lambda: site.holding, "the send")
        close_page(theirs, f"{site.url}/nameless/")
        heard = call.result()
    assert (heard.outcome, heard.tokens[-1]) == ("stale_tab", "")
    assert "asks anew" in heard.failure.detail


def test_a_question_in_the_persons_own_window_is_left_for_them(site, chromium, tmp_path):
    asks = "post('hold', null).then(() => fetch(`/answered-${confirm('Delete it?')}`))"
    own = site.page("own", on_load=asks)["url"]
    with own_browser(chromium, tmp_path / "theirs", *HEADLESS, own) as cdp_url, Driver(cdp_url=cdp_url) as drive:
        call = drive.start(site.page("held", *HELD))
        wait_until(lambda: site.holding == {"own", "held"}, "both pages")
        site.released.set()
        assert call.result().outcome == "responded"
        assert [path for path, _ in site.visits if "answered" in path] == []


def test_an_address_at_which_no_browser_listens_blocks_the_seat(site):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with Driver(cdp_url=f"http://127.0.0.1:{unheard.getsockname()[1]}") as drive:
            heard = drive(site.page("fine"))
    assert heard.outcome == "blocked"
    assert "--remote-debugging-port" in heard.failure.detail
