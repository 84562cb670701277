"""Reads a change from a diff alone, with no repository."""

import posixpath
import re
from fnmatch import fnmatchcase

from ask.key_shapes import holds_private_key
from ask.records.errors import BadInput
from ask.records.keyfiles import is_key_file
from ask.workflows.review import diff, left_out
from ask.workflows.review.change import Change, Target
from ask.workflows.review.diff import FileDiff
from ask.workflows.review.left_out import Reason

_MAGIC = re.compile(r":(?:\((?P<long>[a-z,]*)\)|(?P<short>[/!^]+):?)")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?")  # as PEM and OpenSSH write a key's body
_BINARY_DATA = re.compile(r"(?m)^(?:literal|delta) \d+(?:\n\S+)*")
# How `diff -r` and git's `diff.submodule=log` speak of a change that they do not show.
_ONLY_NAMED = re.compile(
    r"(?m)^(?:Only in (.+?)/?: (.+)|Files .+? and (.+) differ|File (.+?) is a .+ while file .+"
    r"|Submodule (.+?) (?:[0-9a-f]+\.{2,3}[0-9a-f]+.*|contains modified content))$"
)


def read(name: str, data: bytes, target: Target) -> Change:
    text = data.decode("utf-8-sig", errors="backslashreplace")
    if "\0" in text[:100]:
        raise BadInput(
            f"{name} is not UTF-8 text: it holds NUL bytes, as UTF-16 does. Save it with `git diff --output`."
        )
    if re.search(r"(?m)^(?:diff --git|\+\+\+) .*\r$", text):  # the diff's own line ends, and not its files'
        text = text.replace("\r\n", "\n")
    parsed = diff.parse(text)
    if not parsed.files:
        way = "Save it with `--color=never`." if "\x1b[" in text else "Give what `git diff` or `diff -u` prints."
        raise BadInput(f"{name} holds no diff, so there is nothing to review. {way}")
    reasons: dict[str, Reason] = {}
    for file in parsed.files:
        if not _is_named(file.path, target.paths):
            reasons[file.path] = left_out.OUTSIDE
        elif _may_hold_keys(file):
            reasons[file.path] = left_out.KEYS
    files = [file for file in parsed.files if file.path not in reasons]
    if not files:
        but = "key files" if left_out.KEYS in reasons.values() else "files outside those paths"
        raise BadInput(f"{name} is empty but for {but}, so there is nothing to review.")
    dull = {file.path: why for file in files if (why := left_out.of_all(map(left_out.by_name, file.paths)))}
    dull = dull if any(file.path not in dull for file in files) else {}
    files = [file for file in files if file.path not in dull]
    reasons |= dull | {file.path: why for file in files if (why := left_out.unseen(file))}
    for parts in _ONLY_NAMED.findall(parsed.notes):
        path = "/".join(filter(None, parts))
        reasons[path] = left_out.ONLY_NAMED if _is_named(path, target.paths) else left_out.OUTSIDE
    change = Change(name, files, [left_out.entry(path, why) for path, why in reasons.items()], list(dull))
    if target.with_context and re.search(r"(?m)^(?:Subject:|commit [0-9a-f]{7})", parsed.notes):
        change.context.describe("the commit messages", _BINARY_DATA.sub("", parsed.notes))
    return change


def _may_hold_keys(file: FileDiff) -> bool:
    """A hunk may show only the middle of a private key."""
    lines = [line.text for line in file.lines]
    body = sum(bool(_KEY_LINE.fullmatch(line.strip())) and not re.fullmatch(r"[0-9a-f\s]+", line) for line in lines)
    return any(map(is_key_file, file.paths)) or holds_private_key("\n".join(lines)) or body >= 3


def _is_named(path: str, pathspecs: tuple[str, ...]) -> bool:
    """As git reads pathspecs from the top folder: a wildcard also matches a slash."""
    included, excluded = list[bool](), list[bool]()
    for given in pathspecs:
        magic = _MAGIC.match(given)
        words = set((magic["long"] or "").split(",")) | set(magic["short"] or "") if magic else set()
        if words - {"", "/", "!", "^", "top", "exclude", "literal"}:
            raise BadInput(f"The pathspec {given} needs a repository. With a diff, give plain paths, or ':!PATH'.")
        name = posixpath.normpath(given[magic.end() if magic else 0 :])
        matches = (
            name in (".", path) or path.startswith(f"{name}/") or ("literal" not in words and fnmatchcase(path, name))
        )
        (excluded if words & {"!", "^", "exclude"} else included).append(matches)
    return (any(included) or not included) and not any(excluded)
