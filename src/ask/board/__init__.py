"""The board: every run, live, from a server on loopback. It holds no state and owns no run."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from ask.board.app import application
from ask.board.guard import LOOPBACK, Guard
from ask.board.place import Place
from ask.records.errors import BadInput

__all__ = ["Place", "serve"]

_USUAL_PORT = 4275


def serve(place: Place, port: int | None, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` gets the launch link once that can be opened."""
    with _listening(port) as listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        app = Guard(application(place, lambda: server.should_exit), token, f"ask-board-{port}")
        config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False)
        server: uvicorn.Server = uvicorn.Server(config)
        with suppress(KeyboardInterrupt):
            announce(f"http://{LOOPBACK}:{port}/?token={token}")
            server.run([listener])


def _listening(port: int | None) -> socket.socket:
    """The usual port keeps a run's address the same from one launch to the next."""
    try:
        return socket.create_server((LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise BadInput(f"Cannot listen on port {port}: it is taken, or not allowed. Give another --port.") from error
