"""The starter panel's real models, downloaded and converted once for all tests and evals."""

import asyncio
import os
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

from ask.handlers.http import HttpHandler
from ask.handlers.local import LocalHandler
from ask.handlers.local.cache import download
from ask.handlers.local.models import model_named
from ask.handlers.local.server import Server
from ask.records.request import Settings
from ask.records.seat import Seat
from tests.support.user import CACHE, missing

GRANITE = "ibm-granite/granite-4.0-350m"
SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_OWN_CACHE = {"ASK_MODEL_CACHE": str(CACHE / "models")}


def starter_models():
    """The variables with which a `User` runs the starter models offline: `ask.env |= starter_models()`."""
    if problem := _problem():
        missing(f"a starter model ({problem})")
    # Beside other tests, a second thread would mostly wait for a core, and keep the first waiting for it.
    threads = {"OMP_THREAD_LIMIT": "1"} if {"PYTEST_XDIST_WORKER", "CI"} & os.environ.keys() else {}
    return _OWN_CACHE | {"HF_HUB_OFFLINE": "1"} | threads


@contextmanager
def llama_server():
    """A real llama.cpp server on Granite, with a context of 4,096 tokens. Yields its base URL and its key."""
    with asyncio.Runner() as runner:
        with patch.dict(os.environ, starter_models()):
            server = Server(model_named(GRANITE), HttpHandler(Settings()), shares=2)
            runner.run(server.start())
        try:
            yield server.base_url, server.key
        finally:
            runner.run(server.close())


@cache
def _problem():
    """Why the models cannot be had, or None. The handler's own lock makes this safe in several processes."""
    handler = LocalHandler(Settings())
    with patch.dict(os.environ, _OWN_CACHE):
        for name in (GRANITE, SMOL):
            problem = handler.route(Seat(name="test", provider="local", model=name)).problem
            if problem := problem or asyncio.run(download(model_named(name), lambda *_: None)):
                return problem
    return None
