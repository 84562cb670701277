"""The files that `--attach-file` names: each sent whole, or skipped and listed."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path

from ask.key_shapes import holds_private_key
from ask.panel.markdown import one_line
from ask.records.base import sha256
from ask.records.errors import BadInput
from ask.records.keyfiles import KEY_FILE
from ask.records.limits import MAX_INPUT_BYTES
from ask.records.request import Attachment, Skipped
from ask.request import documents
from ask.request import text as texts
from ask.request.documents.content import Content
from ask.request.ignore_rules import Ignores, repository_of

_SNIFF_BYTES = 8192
_ADDRESS = re.compile(r"\s*https?://", re.IGNORECASE)
_FETCHING_FLAG = "--attach-file"


def is_address(given: str) -> bool:
    return bool(_ADDRESS.match(given))


def project_root(start: Path) -> Path:
    return repository_of(start) or start


class Attachments:
    def __init__(self, brief_bytes: int) -> None:
        self.files: dict[str, Attachment] = {}
        self.skipped: dict[str, Skipped] = {}
        self.warnings: list[str] = []
        self._size = brief_bytes

    def add_all(self, given: Sequence[str | Path], flag: str = _FETCHING_FLAG) -> None:
        for each in dict.fromkeys(map(str, given)):
            path = Path(os.path.expanduser(each))  # noqa: PTH111 (it never raises)
            if each == texts.STDIN:
                data = documents.read_bytes(each)
                self._add_content("standard input", data, documents.content_of(data, "Standard input"))
            elif is_address(each):
                self._add_fetched(each.strip(), flag)
            elif each and os.path.isdir(path):  # noqa: PTH112
                with Ignores(path) as ignores:
                    self._add_found(self._walk(path, ignores), f"{flag} {each}")
            elif each and os.path.exists(path):  # noqa: PTH110
                self.add_named(_shown(path), documents.read_bytes(path))
            elif matches := sorted(glob.glob(str(path), recursive=True) if each else []):  # noqa: PTH207
                named = next(folder for folder in path.parents if folder.is_dir())  # the part before any wildcard
                with Ignores(named) as ignores:
                    found = self._matched(map(Path, matches), named, ignores)
                    self._add_found(found, f"{flag} {each}", as_named=path.suffix.lower() in documents.SUFFIXES)
            else:
                raise BadInput(f"{flag} {texts.name_of(each)}: no such file or folder. Check the path.")

    def add_named(self, name: str, data: bytes, *, may_repeat: bool = False) -> None:
        """With `may_repeat`, another file may already have this name, as one from another folder does in a browser."""
        content, path = documents.content_of(data, name), self.unused(name) if may_repeat else name
        self._add_content(path, data, content)
        # A key inside a document is masked, since that is not what the user named it for.
        if not content.sent_as and (KEY_FILE.fullmatch(Path(name).name) or holds_private_key(content.text)):
            self.files[path] = self.files[path].model_copy(update={"key_file": True})
            self.warnings.append(f"{path} looks like a key file. It is sent because you named it.")

    def add(self, path: str, text: str) -> None:
        self.keep(_attachment(path, Content(text=text)))

    def keep(self, file: Attachment) -> None:
        if (path := file.path) not in self.files:
            self._size += file.bytes
            if self._size > MAX_INPUT_BYTES:
                raise BadInput(f"With {path}, the brief and attachments are past the limit of 8 MiB. Attach less.")
            self.files[path] = file
            self.skipped.pop(path, None)

    def unused(self, name: str) -> str:
        """For files that differ although their names do not, as two addresses do that differ only in their query."""
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(each for each in names if each not in self.files)

    def skip(self, path: str, reason: str) -> None:
        if path not in self.files:
            self.skipped[path] = Skipped(path=path, reason=reason)

    def _add_fetched(self, address: str, flag: str) -> None:
        if flag != _FETCHING_FLAG:
            raise BadInput(f"{flag} takes files, and fetches no address. Give the address with {_FETCHING_FLAG}.")
        from ask.request import download  # httpx is slow to import

        got = download.fetch(address)
        self._add_content(self.unused(got.name), got.original, got.content, fetched=True)

    def _add_content(self, path: str, original: bytes, content: Content, *, fetched: bool = False) -> None:
        if path not in self.files:
            self.keep(_attachment(path, content, sha256(original) if fetched or content.sent_as else None))
            self.warnings += [f"{path} {loss}" for loss in content.losses]

    def _add_found(self, paths: Iterator[Path], given: str, *, as_named: bool = False) -> None:
        """`as_named` is for a glob such as `*.png`, which can mean nothing but documents or images."""
        sent = False
        for path in paths:
            name = _shown(path)
            if as_named:
                self.add_named(name, documents.read_bytes(path))
                sent = True
                continue
            try:
                with path.open("rb") as file:
                    if b"\0" in file.read(_SNIFF_BYTES):
                        self.skip(name, "binary")
                        continue
            except OSError as error:
                self.skip(name, f"unreadable: {error.strerror}")
                continue
            data = texts.read_bytes(path)
            try:
                text = texts.decode(data, name)
            except BadInput:
                self.skip(name, "not UTF-8 text")
                continue
            if holds_private_key(text):
                self.skip(name, "holds a private key")
            else:
                self.add(name, text)
                sent = True
        if not sent:
            why = "; ".join(f"{each.path}: {each.reason}" for each in list(self.skipped.values())[:5]) or "it is empty"
            raise BadInput(f"{given} holds no file that can be sent ({why}). Name a file to send it anyway.")

    def _matched(self, paths: Iterator[Path], named: Path, ignores: Ignores) -> Iterator[Path]:
        why_not_in = cache(lambda folder: _why_not(folder, ignores))
        for path in paths:
            entered = [path.parents[up] for up in reversed(range(len(path.parts) - len(named.parts) - 1))]
            # A glob walks into linked folders, which may lead anywhere.
            if link := next((folder for folder in entered if folder.is_symlink()), None):
                self.skip(_shown(link) + "/", "a link")
            elif not path.is_dir():
                if reason := next(filter(None, map(why_not_in, entered)), None) or _why_not(path, ignores):
                    self.skip(_shown(path), reason)
                else:
                    yield path

    def _walk(self, folder: Path, ignores: Ignores) -> Iterator[Path]:
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            self.skip(_shown(folder), f"unreadable: {error.strerror}")
            return
        for path in entries:
            if reason := _why_not(path, ignores):
                self.skip(_shown(path) + ("/" if path.is_dir() else ""), reason)
            elif path.is_dir():
                yield from self._walk(path, ignores)
            else:
                yield path


def _attachment(path: str, content: Content, original_sha256: str | None = None) -> Attachment:
    sent = content.image.data if content.image else content.text.encode()
    return Attachment(
        path=path,
        sha256=sha256(sent),
        bytes=len(sent),
        text=content.text,
        image=content.image,
        original_sha256=original_sha256,
        sent_as=content.sent_as,
    )


def _why_not(path: Path, ignores: Ignores) -> str | None:
    if path.name in (".git", ".hg", ".svn"):
        return "version control"
    if KEY_FILE.fullmatch(path.name) and (path.name.startswith(".") or not path.is_dir()):
        return "may hold keys"
    if path.is_symlink():
        return "a link"
    if not path.is_dir() and not path.is_file():
        return "not a regular file"
    return ignores.reason(path)


def _shown(path: Path) -> str:
    """Relative to the working directory where it can be, so that the packet does not show a home folder."""
    whole, here = Path(os.path.abspath(path)), Path.cwd()  # noqa: PTH100 (links stay as they were named)
    name = texts.name_of((whole.relative_to(here) if whole.is_relative_to(here) else path).as_posix())
    return name if name.isprintable() else one_line(ascii(name)[1:-1])
