"""Where a seat's key and packet may be sent."""

import ipaddress
import re
from dataclasses import dataclass
from functools import lru_cache

import httpx

from ask.handlers.providers import provider_of, wire_of
from ask.handlers.seat_defaults import address_variables
from ask.records.errors import BadInput
from ask.records.seat import Seat

_PRIVATE_NAME = re.compile(r"[a-z][\w-]*|.+\.(localhost|local|internal|lan|home\.arpa)")
_ENDPOINT = re.compile(r"/chat/completions$|(?<=/v1)/(responses|messages)$")  # pasted with the address
_SECRET_PARAMETER = re.compile(r"key|token|secret|password|sig", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    base: httpx.URL
    model: str | None = None  # one that the given address named, in a part that was replaced

    @classmethod
    def of(cls, seat: Seat) -> "Address":
        row, wire = provider_of(seat), wire_of(seat)
        if not (text := seat.base_url or row.base_url):
            if variables := address_variables(row):
                raise BadInput(f"its address is not known. Set {variables[0]}, or give the seat a base_url.")
            raise BadInput("it has neither a provider nor a base_url. Add one of them.")
        if wire in row.host_ending:
            text = re.sub(*row.host_ending[wire], text, count=1)
        if not row.path_ending:
            return cls.at(text)
        pattern, endings = row.path_ending
        return cls.at(text, pattern, endings[wire])

    @classmethod
    @lru_cache(maxsize=256)  # a batch asks for each seat's address many times for each brief
    def at(cls, text: str, pattern: str = "$", ending: str = "") -> "Address":
        """`ending` takes the place of what `pattern` finds in its path."""
        try:
            url = httpx.URL(text)
        except httpx.InvalidURL as error:
            raise BadInput(f"its base_url is not a URL ({error}).") from error
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise BadInput("its base_url must look like https://host/v1 or http://127.0.0.1:8080/v1.")
        if url.userinfo or any(_SECRET_PARAMETER.search(name) for name in url.params):
            raise BadInput("its base_url holds a secret, which the run would store. Use key_env or key_command.")
        if url.scheme == "http" and not is_private(url.host):
            raise BadInput(f"plain http would show the packet and key to anyone on the way to {url.host}. Use https.")
        given = _ENDPOINT.sub("", url.path.rstrip("/"))
        path, replaced = re.sub(pattern, ending, given, count=1), re.search(pattern, given)
        if ending and path != url.path.rstrip("/") and "/v1" not in url.path:
            url = url.copy_remove_param("api-version")  # it belongs to the route that was replaced
        return cls(url.copy_with(path=path or "/"), replaced.groupdict().get("model") if replaced else None)

    @property
    def secure(self) -> bool:
        return self.base.scheme == "https"

    @property
    def place(self) -> str:
        return self.base.netloc.decode()

    def url(self, path: str) -> str:
        return _joined(self.base, path)


@lru_cache(maxsize=256)
def _joined(base: httpx.URL, path: str) -> str:
    return str(base.copy_with(path=base.path.rstrip("/") + path))


def is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(_PRIVATE_NAME.fullmatch(host))
