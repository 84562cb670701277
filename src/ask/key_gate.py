"""The gate that all text passes on its way to a model, a file or the screen. It takes out every key.

It knows each key that this process has read, the value of each variable that holds one, and the shapes of private keys
and vendors' tokens. What it has learnt lasts as long as the process, since a key is no less secret in another run.
"""

import base64
import json
import operator
import os
import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum, auto
from functools import cache
from itertools import takewhile
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from pydantic import BaseModel

from ask import key_shapes
from ask.records.base import sha256
from ask.records.request import Request

T = TypeVar("T")

MASK = "[key]"
SURELY_A_KEY = 16  # characters; a shorter one may be a placeholder such as "lm-studio", and so a word of a text

_SECRET_NAME = re.compile(
    r"API_?KEY|BEARER_TOKEN"
    r"|(?:(?<!MON|HOT|PUB)KEYS?|SECRETS?|TOKEN|PASS(?:WORD|WD|PHRASE)|(?:^|_)PAT|_PWD"
    r"|(?<!BY)(?<!ASK|COM)(?!^PASS_)PASS)\d*(?:_|$)",  # but not MONKEY, BYPASS, GIT_ASKPASS or PASS_RATE
    re.IGNORECASE,
)
_ONLY_ABOUT_A_SECRET = re.compile(r"^GIT_CONFIG_KEY_|_(?:FILE|PATH|DIR|URL|NAME|COUNT|LIMIT)$", re.IGNORECASE)
# These hold a secret even if it is made of words. Any other "key", and the id of a secret, may be only a name.
_SURELY_SECRET_NAME = re.compile(
    r"(?!.*_ID$).*(?:SECRET|TOKEN|PASS|PWD|API|ACCESS|AUTH|PRIVATE|MASTER|SIGNING|CRYPT)", re.IGNORECASE
)
_NAME = re.compile(rf"arn:aws\S+|(?=.*\D$|.*[\W_]){key_shapes.WORDS}", re.ASCII)
_PATH = re.compile(rf"(?:~|\.\.?|\$HOME)?/\.?{key_shapes.WORDS}", re.ASCII)
_PROBE_CHARS = 8  # any part of a key that is twice as long has one of its pieces of this length

_keys: set[str] = set()
_variables: set[str] = set()
_fingerprints: set[str] = set()


class Origin(Enum):
    """Whose text it is. The less it reads like prose, the shorter the keys that can be taken out of it."""

    USER = auto()  # and any prompt
    MODEL = auto()
    PROGRAM = auto()  # its output, or an error


def hold(key: str) -> None:
    _keys.add(key)


def watch(variables: Iterable[str]) -> None:
    """These variables hold keys, whatever their names say."""
    _variables.update(variables)


def holds_a_key(variable: str) -> bool:
    return variable in _variables or _has_a_secret_name(variable)


@cache
def _has_a_secret_name(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable) and not _ONLY_ABOUT_A_SECRET.search(variable))


def fingerprint(key: str) -> str:
    """What a run keeps of a key from a command, so that a later process can mask it without running that command."""
    salt = secrets.token_hex(8)
    return f"{len(key)}:{salt}:{sha256(salt + key)}"


def recognise(fingerprints: Iterable[str]) -> None:
    _fingerprints.update(each for each in fingerprints if re.fullmatch(r"\d{2,4}:\w+:\w+", each))


def masked(text: str, origin: Origin = Origin.USER, *, spare: Collection[str] = (), cut: bool = False) -> str:
    """The text with no key in it but those in `spare`. One that was `cut` short may end in the start of a key."""
    if len(text) < 4:
        return text
    pieces, done = [], 0
    for start, end in sorted(_spans(text, origin, cut), key=lambda span: (span[0], -span[1])):
        if end > done and text[start:end] not in spare:
            if start >= done:  # or it overlaps the last span, whose mask it lengthens
                pieces += [text[done:start], MASK]
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def finds_key(text: str) -> bool:
    return any(_spans(text, Origin.USER, cut=False))


def masked_within(value: T, only: Collection[str] = ()) -> T:
    """A record or a list with all its text masked. `only` limits that to some fields of the outermost record."""
    found: Any = value
    if isinstance(found, str):
        found = masked(found)
    elif isinstance(found, BaseModel):
        found = found.model_copy(update={name: masked_within(each) for name, each in found if not only or name in only})
    elif isinstance(found, dict):
        found = {name: masked_within(each) for name, each in found.items()}
    elif isinstance(found, list | tuple):
        found = type(found)(masked_within(each, only) for each in found)
    return cast(T, found)


def outgoing(text: str, request: Request) -> str:
    """A packet or a prompt as it may be sent. Only the keys of a key file that the user named are let through."""
    named = [file.text for file in (*request.attachments, *request.evidence) if file.key_file]
    spare = {each[start:end] for each in named for start, end in _spans(each, Origin.USER, cut=False)}
    return masked(text, spare=spare)


def _spans(text: str, origin: Origin, cut: bool) -> Iterator[tuple[int, int]]:
    yield from key_shapes.spans(text)
    for key in _known(text, origin):
        for form in _forms(key):
            yield from ((start, start + len(form)) for start in _places(form, text))
        if origin is not Origin.USER and len(key) >= SURELY_A_KEY:
            yield from _parts(key, text)
        if cut and (size := next((n for n in range(len(key), 3, -1) if text.endswith(key[:n])), 0)):
            yield len(text) - size, len(text)
    if cut:
        yield from (found.span(1) for found in key_shapes.BEGUN.finditer(text, max(len(text) - 100, 0)))


@cache
def _forms(key: str) -> frozenset[str]:
    """The key as it is, and as JSON, a URL or base64 would carry it."""
    data = key.encode(errors="replace")
    forms = {key, json.dumps(key)[1:-1], key.replace("/", "\\/"), quote(data), quote(data, safe=""), quote_plus(data)}
    if len(data) >= _PROBE_CHARS:  # the base64 of a shorter one turns up by chance
        for shift in range(3):
            # Base64 takes three bytes at a time, and the characters at both ends depend on the key's neighbours too.
            own = slice((shift * 8 + 5) // 6, (shift + len(data)) * 8 // 6)
            shifted = bytes(shift) + data
            forms |= {encode(shifted)[own].decode() for encode in (base64.b64encode, base64.urlsafe_b64encode)}
    return frozenset(forms)


def _known(text: str, origin: Origin) -> set[str]:
    """The values that are worth looking for in text of this origin."""
    held = {name: os.environ.get(name, "").strip() for name in os.environ if holds_a_key(name)}
    values = {value for name, value in held.items() if not _only_names_something(name, value)}
    shortest = {Origin.USER: SURELY_A_KEY, Origin.MODEL: 8, Origin.PROGRAM: 4}[origin]
    known = {key for key in _keys if len(key) >= shortest} | set(_by_fingerprint(text))
    known |= {value for value in (*values, *_keys) if _looks_random(value)}
    return known | {value for value in values if origin is Origin.PROGRAM and len(value) >= 8}


def _only_names_something(variable: str, value: str) -> bool:
    """PARTITION_KEY holds the name of a column, and SSH_KEY the path of a file."""
    if variable in _variables:
        return False
    return bool(_PATH.fullmatch(value) or (_NAME.fullmatch(value) and not _SURELY_SECRET_NAME.match(variable)))


def _looks_random(value: str) -> bool:
    """A password such as "postgres" is also a word, which a brief or an answer must keep."""
    mixed = len(value) >= 12 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return (mixed or len(value) >= SURELY_A_KEY) and not (value[0] == "/" and os.path.exists(value))  # noqa: PTH110


def _by_fingerprint(text: str) -> Iterator[str]:
    for length, salt, digest in (each.split(":") for each in _fingerprints):
        for word in set(re.findall(rf"[!-~]{{{length},}}", text)):
            windows = (word[start : start + int(length)] for start in range(len(word) - int(length) + 1))
            yield from (window for window in windows if sha256(salt + window) == digest)


def _places(part: str, text: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + len(part))


def _parts(key: str, text: str) -> Iterator[tuple[int, int]]:
    """Long pieces of a key, such as a provider's error shows, or a wrapped line has."""
    for offset in range(0, len(key) - _PROBE_CHARS + 1, _PROBE_CHARS):
        for place in _places(key[offset : offset + _PROBE_CHARS], text):
            before = _shared(key[:offset][::-1], text[max(place - offset, 0) : place][::-1])
            after = _shared(key[offset:], text[place : place + len(key)])
            if before + after >= SURELY_A_KEY:
                yield place - before, place + after


def _shared(one: str, other: str) -> int:
    """How many characters both begin with."""
    return sum(1 for _ in takewhile(bool, map(operator.eq, one, other)))


class Relay:
    """Passes a program's output on as it comes. It holds back a line that has not ended, and a private key."""

    _MOST_HELD = 64 * 1024

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write, self._held = write, b""

    def __call__(self, chunk: bytes) -> None:
        self._held += chunk
        end = max(self._held.rfind(b"\n"), self._held.rfind(b"\r")) + 1
        if (opening := self._held.rfind(b"-----BEGIN", 0, end)) > self._held.rfind(b"-----END", 0, end):
            end = opening
        self._pass_on(len(self._held) if len(self._held) - end > self._MOST_HELD else end)

    def close(self) -> None:
        self._pass_on(len(self._held), cut=True)

    def _pass_on(self, end: int, *, cut: bool = False) -> None:
        ready, self._held = self._held[:end], self._held[end:]
        if ready:
            self._write(masked(ready.decode(errors="replace"), Origin.PROGRAM, cut=cut).encode())
