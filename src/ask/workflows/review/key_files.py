"""Chooses which files of a change a review may send. Each is judged by its whole content, before and after."""

import os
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

TOO_LONG = "The diff is past the limit of 8 MiB for a brief and its attachments. Review a smaller change."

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
        if not (shared := _weight(lines & self.lines)):
            return False
        renamed = self.comes_or_goes and len(change.versions) == 1
        return renamed or 2 * shared >= min(size, _weight(self.lines))


def screen(comparer: Comparer, top: Path, old: str, new: str) -> tuple[list[Change], list[str]]:
    """The changes that may be sent, and the paths of the others. Raises BadInput once they are sure to be too long."""
    unpaired = comparer.changes(old, new)
    stored = [each for change in comparer.changes(comparer.tree_of([]), old) for each in change.versions]
    changed = [each for change in unpaired for each in change.versions]
    keys = {each for each in (*stored, *changed) if is_key_file(each.path)}
    sizes = comparer.sizes([*changed, *keys])
    marked_binary = comparer.marked_binary({each.path for each in changed})
    whole = {change.versions[0] for change in unpaired if len(change.versions) == 1}

    def size(version: Version | None) -> int:
        return sizes.get(version.blob, 0) if version else 0

    sent, withheld, length = [], set[str](), 0  # the patch is at least that long
    with comparer.reading() as pieces:
        texts_of_keys = [(b"".join(pieces(each)), each in whole) for each in keys if size(each) <= MIB]
        texts_of_keys += [(data, False) for data in _untracked_keys(top)]
        key_files = [_KeyFile(_lines(data), comes_or_goes) for data, comes_or_goes in texts_of_keys]
        key_lines = set[bytes]().union(*(each.lines for each in key_files))
        for change in comparer.changes(old, new, "--find-renames"):
            paths = {each.path for each in change.versions}
            if any(map(is_key_file, paths)):
                withheld |= paths
                continue
            growth, largest = abs(size(change.new) - size(change.old)), max(map(size, change))
            as_text = len({each and each.blob for each in change}) > 1 and not paths & marked_binary
            contents = []
            for version in sorted(change.versions, key=size, reverse=True):
                rest = pieces(version)
                first = next(rest, b"")
                as_text = as_text and b"\0" not in first[:_SNIFF_BYTES]
                if as_text:
                    _require_room(version.path, length + growth, largest)
                contents.append(_content(chain([first], rest), key_lines))
            moved = contents[0].lines ^ (contents[1].lines if contents[1:] else set())
            copied = moved and any(each.gave(moved, change, largest) for each in key_files)
            if copied or any(each.private_key for each in contents):
                withheld |= paths
            else:
                sent.append(change)
                length += growth if as_text else 0
    return sent, sorted(withheld)


def _require_room(path: str, length: int, file_size: int) -> None:
    if length > MAX_INPUT_BYTES:
        raise BadInput(TOO_LONG)
    if file_size > MAX_COMPARED_BYTES:
        raise BadInput(
            f"{texts.name_of(path)} is past the limit of {MAX_COMPARED_BYTES // MIB} MiB for a changed file, and a "
            "diff may have 8 MiB. Review a smaller change, or mark the file `-diff` in .gitattributes."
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
