"""Chooses which files of a change a review may send. Each is judged by its whole content, before and after."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ask.key_shapes import holds_private_key
from ask.records.errors import BadInput
from ask.records.keyfiles import is_key_file
from ask.records.limits import MAX_INPUT_BYTES, MIB
from ask.repository import MAX_COMPARED_BYTES, Change, Comparer, Version, git
from ask.request import text as texts
from ask.workflows.review.left_out import leaving_out, too_long

_OVERLAP_BYTES = 16_384  # so that a key which lies across two pieces of a file is still seen
_SNIFF_BYTES = 8000  # as far as git looks to tell whether a file is binary
_SHORTEST_LINE = 8  # a shorter one, such as a brace, says nothing about where it came from


@dataclass
class _Content:
    private_key: bool = False
    lines: set[bytes] = field(default_factory=set)  # those that a key file has too


@dataclass(frozen=True)
class _KeyFile:
    lines: set[bytes]
    comes_or_goes: bool  # the change adds or deletes it

    def gave(self, lines: set[bytes], change: Change, size: int) -> bool:
        """Whether the lines that a change adds or removes make its file a copy of this one, or its other name."""
        renamed = self.comes_or_goes and len(change.versions) == 1
        return bool(renamed and lines & self.lines) or self.is_much_of(lines, size)

    def is_much_of(self, lines: set[bytes], size: int) -> bool:
        shared = _weight(lines & self.lines)
        return shared > 0 and 2 * shared >= min(size, _weight(self.lines))


class KeyScreen:
    """Knows the lines of the key files in and around a change, and so can tell a copy of one."""

    def __init__(self, comparer: Comparer, top: Path, old: str, new: str) -> None:
        self._comparer = comparer
        unpaired = comparer.changes(old, new)
        changed = [each for change in unpaired for each in change.versions]
        keys = {each for each in (*comparer.files(old), *changed) if is_key_file(each.path)}
        self._sizes = comparer.sizes([*changed, *keys])
        whole = {change.versions[0] for change in unpaired if len(change.versions) == 1}
        with comparer.reading() as pieces:
            found = [(b"".join(pieces(each)), each in whole) for each in keys if self._size(each) <= MIB]
        found += [(data, False) for data in _untracked_keys(top)]
        self._key_files = [_KeyFile(_lines(data), comes_or_goes) for data, comes_or_goes in found]
        self._key_lines = set[bytes]().union(*(each.lines for each in self._key_files))

    def _size(self, version: Version | None) -> int:
        return self._sizes.get(version.blob, 0) if version else 0

    def withheld(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Those that may not be sent. Raises BadInput once the others are sure to be too long."""
        lengths: Counter[str] = Counter()  # each file's patch is at least that long
        length = 0
        with self._comparer.reading() as pieces:
            for change in changes:
                if any(is_key_file(each.path) for each in change.versions):
                    yield change
                    continue
                growth, largest = abs(self._size(change.new) - self._size(change.old)), max(map(self._size, change))
                as_text, contents = len({each and each.blob for each in change}) > 1, []
                for version in sorted(change.versions, key=self._size, reverse=True):
                    rest = pieces(version)
                    first = next(rest, b"")
                    as_text = as_text and b"\0" not in first[:_SNIFF_BYTES]
                    if as_text and length + growth > MAX_INPUT_BYTES:
                        raise too_long({**lengths, version.path: growth})
                    if as_text and largest > MAX_COMPARED_BYTES:
                        raise _too_large(version.path)
                    contents.append(_content(chain([first], rest), self._key_lines))
                moved = contents[0].lines ^ (contents[1].lines if contents[1:] else set())
                copied = moved and any(each.gave(moved, change, largest) for each in self._key_files)
                if copied or any(each.private_key for each in contents):
                    yield change
                elif as_text:
                    lengths[change.versions[-1].path] = growth
                    length += growth

    def allows(self, path: str, data: bytes) -> bool:
        """Whether a whole file may be shown as context."""
        content = _content([data], self._key_lines)
        is_copy = any(each.is_much_of(content.lines, len(data)) for each in self._key_files)
        return not (is_key_file(path) or content.private_key or is_copy)


def _too_large(path: str) -> BadInput:
    return BadInput(
        f"{texts.name_of(path)} is past the limit of {MAX_COMPARED_BYTES // MIB} MiB for a changed file. "
        f"Leave it out with {leaving_out([path])}, or mark it `-diff` in .gitattributes."
    )


def _content(pieces: Iterable[bytes], key_lines: set[bytes]) -> _Content:
    found, window = _Content(), b""
    for piece in pieces:
        window = window[-_OVERLAP_BYTES:] + piece
        found.private_key = found.private_key or holds_private_key(window.decode(errors="replace"))
        if key_lines:
            found.lines |= key_lines.intersection(_split(window))
    return found


def _untracked_keys(top: Path) -> Iterator[bytes]:
    """The content of key files that git does not track, as is usual for `.env`. Untracked folders are not entered."""
    for name in map(os.fsdecode, git(top, "ls-files", "--others", "--directory", "-z").split(b"\0")[:-1]):
        if is_key_file(name) and (top / name).is_file():
            with suppress(OSError), (top / name).open("rb") as file:
                yield file.read(MIB)


def _split(data: bytes) -> Iterator[bytes]:
    """At commas too, since JSON is often one line."""
    return map(bytes.strip, data.replace(b",", b"\n").split(b"\n"))


def _lines(data: bytes) -> set[bytes]:
    return {line for line in _split(data) if len(line) >= _SHORTEST_LINE and not line.startswith(b"#")}


def _weight(lines: Collection[bytes]) -> int:
    return sum(map(len, lines))
