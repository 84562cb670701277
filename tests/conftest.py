import pytest

from tests.support.server import ModelServer
from tests.support.user import User

FIVE = ("alpha", "bravo", "charlie", "delta", "echo")


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def ask(tmp_path):
    return User(tmp_path)


@pytest.fixture
def five(ask, server):
    """A roster whose default panel is five seats on the scripted server."""
    ask.roster(server.seats(*FIVE))
    return FIVE
