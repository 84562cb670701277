import pytest

from tests.board import driving


@pytest.fixture(scope="module")
def browser():
    with driving.chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with driving.tab(browser) as opened:
        yield opened


@pytest.fixture
def board(ask, five):
    with driving.Board(ask) as serving:
        yield serving
