import gc
import tempfile
from pathlib import Path

import pytest

from tests.support.network import Proxy
from tests.support.server import ModelServer
from tests.support.user import User

FIVE = ("alpha", "bravo", "charlie", "delta", "echo")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported now stays to the end, so the garbage collector need never look through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    """A file's tests share a Chromium or a model server only if one worker runs them all. Such groups start first."""
    for item in items:
        if {"browser", "drive", "llama", "local"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture
def tmp_path(tmp_path, request):
    """Codex's sandbox hides /dev, so with the real agent programs a folder in /dev/shm would prove nothing."""
    if "real" in request.fixturenames and tmp_path.is_relative_to("/dev"):
        with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    else:
        yield tmp_path


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def ask(tmp_path):
    return User(tmp_path)


@pytest.fixture
def proxy(ask, server, tmp_path):
    """Every https address leads to the scripted server."""
    with Proxy(server, tmp_path) as running:
        ask.env |= running.env
        yield running


@pytest.fixture
def five(ask, server):
    """A roster whose default panel is five seats on the scripted server."""
    ask.roster(server.seats(*FIVE))
    return FIVE
