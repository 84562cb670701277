import pytest

from tests.browser import driving
from tests.browser.chat_site import ChatSite
from tests.support.user import NODE_CACHE


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    return driving.loopback_chromium(tmp_path_factory.mktemp("program"))


@pytest.fixture
def site():
    with ChatSite() as running:
        yield running


@pytest.fixture(scope="module")
def drive(chromium, tmp_path_factory):
    """Calls the handler. A module's tests share one headless Chromium, on a profile that is thrown away."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"ASK_BROWSER": chromium, "XDG_DATA_HOME": home, **NODE_CACHE}.items():
            patch.setenv(name, str(value))
        with driving.Driver(headless=True) as driver:
            yield driver


@pytest.fixture
def ask(ask, chromium):
    ask.env |= {"ASK_BROWSER": str(chromium)} | NODE_CACHE
    return ask


@pytest.fixture
def desktop(tmp_path):
    with driving.desktop(tmp_path) as screen:
        yield screen
