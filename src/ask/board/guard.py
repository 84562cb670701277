"""Stands before every request. A page on another site can make a browser call loopback, and must get nothing."""

import re
import secrets
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ask.board import pages
from ask.records.limits import MAX_DOCUMENT_BYTES, MIB

LOOPBACK = "127.0.0.1"

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, since a tunnel may change it
_TOO_LARGE = "The files are past the limit of 64 MiB for a form, of which 8 MiB may be text. Attach less."
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, cookie: str) -> None:
        self._app, self._token, self._cookie = app, token, cookie
        self._session = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(Request(scope)) or self._app)(scope, receive, with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host, path, reads = request.headers.get("host", ""), request.scope["path"], request.method in ("GET", "HEAD")
        if not _OWN_HOST.fullmatch(host):
            return PlainTextResponse(f"The board answers only as {LOOPBACK} or localhost.", 403)
        own = f"http://{host}"
        if request.headers.get("origin", own if reads else None) != own:
            return PlainTextResponse("The board takes requests only from its own pages.", 403)
        if reads and path in pages.ASSETS:
            return None
        in_address = reads and _matches(request.query_params.get("token"), self._token)
        if in_address and not _is_browser(request):
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            onward = RedirectResponse(own + quote(path) + (rest and f"?{rest}"), 303)
            onward.set_cookie(self._cookie, self._session, httponly=True, samesite="lax")
            return onward
        in_header = _matches(request.headers.get("authorization", "").removeprefix("Bearer "), self._token)
        if not (in_address or in_header or _matches(request.cookies.get(self._cookie), self._session)):
            return pages.respond("locked", 403)
        if int(request.headers.get("content-length", 0)) > MAX_DOCUMENT_BYTES + MIB:
            return pages.refusal(_TOO_LARGE, 413)
        return None


def _matches(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").strip().encode(errors="replace"), secret.encode())


def _is_browser(request: Request) -> bool:
    """A browser would send a cookie to every port of this machine, so it gets none: its page keeps the token.

    A script that opens the launch link with a cookie jar does get one, as it always has.
    """
    return "sec-fetch-site" in request.headers
