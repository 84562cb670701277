"""Which changed files are not worth a reviewer's reading, and how a user leaves out others."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ask.records.errors import BadInput
from ask.records.review import NotReviewed
from ask.repository import SUBMODULE
from ask.request import text as texts
from ask.workflows.review.diff import FileDiff


class Reason(NamedTuple):
    why: str
    excused: bool  # by --fail-on. A change can name its own files, so a name excuses no text but a lock file's.


LOCK = Reason("a lock file", excused=True)
OUTSIDE = Reason("outside the paths that you gave", excused=True)
KEYS = Reason("may hold keys", excused=False)
UNTRACKED = Reason("not in the diff until you `git add` it", excused=False)
ONLY_NAMED = Reason("the diff names it, and does not show what changed in it", excused=False)
DIRTY_SUBMODULE = Reason("a submodule; run `review` there for its uncommitted changes", excused=False)
MARKED: dict[tuple[str, str], Reason] = {
    ("diff", "unset"): Reason("marked `-diff` or `binary` in .gitattributes", excused=True),
    **{
        (f"linguist-{kind}", value): Reason(f"marked as {kind} in .gitattributes", excused=True)
        for kind in ("generated", "vendored")
        for value in ("set", "true")
    },
}

_BY_NAME: list[tuple[str, Reason]] = [
    # Not every name that ends so, since a workflow may be called issue-lock.yml.
    (r".*\.lock(?:b|file)?|(?:.*/)?(?:package|packages|pnpm|conda|\.terraform)[.-]lock\.(?:json|ya?ml|hcl)", LOCK),
    (r"(?:.*/)?(?:npm-shrinkwrap\.json|go\.(?:work\.)?sum|Package\.resolved|pylock\.toml)", LOCK),
    (
        r"(?:.*/)?(?:node_modules|third_party|bower_components)/.*|vendor/.*",
        Reason("vendored, by its folder's name", excused=False),
    ),
    (
        r".*(?:\.min\.(?:js|css)|\.(?:js|css)\.map|_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h))",
        Reason("generated, by its name", excused=False),
    ),
]
_NEVER_TEXT = re.compile(
    r".*\.(?:png|jpe?g|gif|webp|avif|ico|bmp|tiff?|pdf|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm|mov|zip|gz|xz|zst|7z"
    r"|docx|xlsx|pptx|parquet|sqlite3?|npy|bin)",
    re.IGNORECASE | re.DOTALL,
)
_EXECUTABLE = "100755"
_LARGEST = 5


def entry(path: str, reason: Reason) -> NotReviewed:
    return NotReviewed(path=texts.name_of(path), why=reason.why, excused=reason.excused)


def by_name(path: str) -> Reason | None:
    return next((reason for pattern, reason in _BY_NAME if re.fullmatch(pattern, path, re.DOTALL)), None)


def of_all(reasons: Iterable[Reason | None]) -> Reason | None:
    """A file that is renamed is left out only if it would be under both names."""
    found = list(reasons)
    return min(filter(None, found), key=lambda reason: reason.excused) if found and all(found) else None


def unseen(file: FileDiff) -> Reason | None:
    """Why the diff of this file does not show what changed in it."""
    if file.has_mode(SUBMODULE):
        return Reason("a submodule; the seats see only which commit it points to", excused=False)
    if not file.is_binary or file.new_path is None:
        return None
    if _NEVER_TEXT.fullmatch(file.path) and not file.has_mode(_EXECUTABLE):
        return Reason("a binary file", excused=True)
    return Reason("git takes it for binary, as it does any file with a NUL byte", excused=False)


def leaving_out(paths: Iterable[str]) -> str:
    """The arguments that leave these files out."""
    plain = Path(".git").exists()  # from a folder further down, a path must say that it starts at the top

    def pathspec(path: str) -> str:
        return (":!" if plain and re.fullmatch(r"[\w.][\w ./@+-]*", path) else ":(top,exclude,literal)") + path

    return f"`-- {shlex.join(pathspec(texts.name_of(path)) for path in paths)}`"


def advice(sizes: Mapping[str, int], over: int = 0) -> str:
    """The largest files, and how to leave out the fewest that take `over` bytes off the diff."""
    largest = sorted(sizes, key=lambda path: -sizes[path])[:_LARGEST]
    enough = next((n for n in range(1, len(largest)) if sum(map(sizes.__getitem__, largest[:n])) >= over), _LARGEST)
    named = ", ".join(f"{texts.name_of(path)} ({sizes[path] / 1024:,.0f} KiB)" for path in largest)
    pathspec = leaving_out(largest[:enough])
    return f"Its largest files are {named}. Review a smaller change, or end the command with {pathspec}."


def too_long(sizes: Mapping[str, int]) -> BadInput:
    return BadInput(f"The diff is past the limit of 8 MiB for a brief and its attachments. {advice(sizes)}")
