"""Fetches an address that the person gave with --attach-file. Nothing else may call this."""

import asyncio
import html
import ipaddress
import re
import socket
from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import quote, unquote_plus

import httpx

from ask import key_gate, sync_calls
from ask.handlers.http import connections
from ask.handlers.http.address import is_private
from ask.handlers.http.bodies import Body
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.limits import MAX_DOCUMENT_BYTES, MAX_FETCH_S, MIB
from ask.request import documents
from ask.request.documents.content import Content

_MOST_REDIRECTS = 10
_HEADERS = {"Accept-Encoding": "gzip", "User-Agent": "ask-roundtable"}
_PAGES = ("text/html", "application/xhtml+xml")
_SECRET_NAME = re.compile(r"(key|token|secret|password|sig|signature|auth|credential)$", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)[\w%.~=-]{12,}")
_SHORTEST_SECRET = 4
_SAVE_IT = "Save it from your browser, and attach the file."


@dataclass(frozen=True)
class Download:
    name: str  # the address without its user, password and query
    original: bytes
    content: Content


def fetch(address: str) -> Download:
    """Raises BadInput, whose text has neither the address's password nor its query."""
    try:
        url = httpx.URL(address)
        is_whole = url.host and (url.port or 0) <= 65535
    except (httpx.InvalidURL, ValueError):
        is_whole = False
    if not is_whole:
        raise BadInput("--attach-file has an address that is not valid. Copy it again, and put it in quotes.")
    name, visited = _shown(url), [url]
    try:
        response, data = sync_calls.run(_get(visited))
    except TimeoutError:
        raise BadInput(f"{name} did not arrive within the limit of {MAX_FETCH_S} s. {_SAVE_IT}") from None
    except (Failure, httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        why = _without_secrets(str(error), visited).rstrip(".") or type(error).__name__
        raise BadInput(f"{name} was not fetched: {why}. Check the address, or save it and attach the file.") from None
    is_page = response.headers.get("content-type", "").lower().startswith(_PAGES)
    content = documents.content_of(data, name, is_page=is_page, charset=response.charset_encoding)
    last = _shown(visited[-1])  # it may be a login page
    is_moved = last.rstrip("/") != name.rstrip("/")
    moved = [f"redirected to {_without_secrets(last, visited)}, which is what is sent."] if is_moved else []
    update = {"text": _without_secrets(content.text, visited), "losses": [*moved, *content.losses]}
    return Download(name, data, content.model_copy(update=update))


def _shown(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


async def _get(visited: list[httpx.URL]) -> tuple[httpx.Response, bytes]:
    """Gets the one address in `visited`, and adds to that list each one that it is redirected to."""
    async with asyncio.timeout(MAX_FETCH_S), connections.client(headers=_HEADERS, timeout=None) as client:
        request, was_public = client.build_request("GET", visited[0]), False
        for _ in range(_MOST_REDIRECTS + 1):
            private = [_is_private(each) for each in await _addresses_of(request.url.raw_host.decode())]
            if was_public and any(private):
                raise Failure("failed", f"a public address may not redirect to a private one ({request.url.host})")
            was_public = not all(private)
            response = await client.send(request, stream=True)
            try:
                if not response.next_request:
                    return response, await _body(response)
            finally:
                await response.aclose()
            visited.append((request := response.next_request).url)
    raise Failure("failed", f"it redirects more than {_MOST_REDIRECTS} times")


async def _addresses_of(host: str) -> list[str]:
    """Its IP addresses, or the name itself where only a proxy can look that up."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError:
        return [host.rstrip(".")]
    return [str(place[0]) for *_, place in found]


def _is_private(host: str) -> bool:
    inner = ipaddress.IPv6Address(host).ipv4_mapped if ":" in host else None
    return is_private(str(inner or host))


async def _body(response: httpx.Response) -> bytes:
    if not response.is_success:
        raise Failure("failed", f"its server answered HTTP {response.status_code}")
    too_long = Failure("failed", f"it is past the limit of {MAX_DOCUMENT_BYTES // MIB} MiB for a download")
    return b"".join([piece async for piece in Body(response, MAX_DOCUMENT_BYTES, too_long)])


def _without_secrets(text: str, urls: list[httpx.URL]) -> str:
    """A page often repeats its own address in its links. A plain word of the query stays, where it stands alone."""
    secrets = set[str]()
    for url in urls:
        if url.userinfo:
            secrets |= {url.password or url.username, b64encode(f"{url.username}:{url.password}".encode()).decode()}
        for pair in url.query.decode().split("&"):
            name, _, value = pair.partition("=")
            is_secret = _SECRET_NAME.search(name) or _RANDOM.fullmatch(value or name)
            secrets |= {f"?{pair}", f"&{pair}", *([value or name] if is_secret else [])}
    plain = secrets | set(map(unquote_plus, secrets))
    forms = plain | {form for each in plain for form in (html.escape(each), quote(each, safe=""))}
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, key_gate.MASK) if len(form) >= _SHORTEST_SECRET else text
    return text
