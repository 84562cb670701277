"""Reads a change from the repository that the command is run in."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ask.records.errors import BadInput
from ask.records.limits import MAX_INPUT_BYTES
from ask.repository import Change as FileChange
from ask.repository import Comparer, GitError, Repository, git, line
from ask.workflows.review import diff, left_out
from ask.workflows.review.change import Change, Target
from ask.workflows.review.gathering import Gatherer
from ask.workflows.review.key_files import KeyScreen
from ask.workflows.review.left_out import Reason

_MOST_COMMITS = 30
_FETCH_MORE = (
    "This is a shallow clone, which lacks that history. Run `git fetch --unshallow`, "
    "or in GitHub Actions give actions/checkout `fetch-depth: 0`."
)


@dataclass(frozen=True)
class _Sides:
    base: str | None  # a commit, or None before the first
    tip: str | None  # None for the working tree or the index


def top_folder() -> Path:
    try:
        return Path(line(git(Path.cwd(), "rev-parse", "--show-toplevel")))
    except GitError as error:
        raise BadInput(f"{error} Run `review` inside a repository, or give it a diff with --patch.") from error


def read(revision: str | None, target: Target) -> Change:
    """With no revision, all that is not yet committed."""
    top = top_folder()
    unborn = not revision and not git(top, "rev-parse", "--revs-only", "HEAD").strip()
    name = f"git diff --staged {revision or ''}".rstrip() if target.staged else f"git diff {revision or 'HEAD'}"
    with Repository(top).comparing() as comparer:
        empty = comparer.tree_of([])
        sides = _Sides(None, None) if unborn else _sides(top, revision or "HEAD", empty)
        if sides.tip and target.staged:
            raise BadInput(f"--staged compares what is staged with one commit, and {revision} names two. Give one.")
        old = _tree(top, sides.base) if sides.base else empty
        new, submodules = (_tree(top, sides.tip), []) if sides.tip else comparer.uncommitted(staged_only=target.staged)
        comparer.take_attributes_from(old)
        wanted = comparer.matching(old, target.paths) | comparer.matching(new, target.paths) if target.paths else None
        screen = KeyScreen(comparer, top, old, new)
        sent, reasons = _choose(comparer, screen, comparer.changes(old, new, "--find-renames"), wanted)
        files = _patch(comparer, sent)
        change = Change(name, files)
        change.named_as_left_out = [
            path for path, why in reasons.items() if why not in (left_out.OUTSIDE, left_out.KEYS)
        ]
        reasons |= {file.path: why for file in files if file.path not in reasons and (why := left_out.unseen(file))}
        reasons |= {path: left_out.DIRTY_SUBMODULE for path in submodules if wanted is None or path in wanted}
        if not (sides.tip or target.staged):
            reasons |= _untracked(top, target.paths)
        change.not_reviewed = [left_out.entry(path, why) for path, why in reasons.items()]
        if files:
            gatherer = Gatherer(
                comparer, screen, new, lambda path: path not in reasons and (wanted is None or path in wanted)
            )
            change.line_counts = gatherer.line_counts(files)
            if target.with_context:
                change.context = gatherer.context(files, old)
                change.context.describe("the commit messages", _messages(top, sides))
    if not files:
        raise _nothing(name, target, reasons)
    return change


def _choose(
    comparer: Comparer, screen: KeyScreen, changes: list[FileChange], wanted: set[str] | None
) -> tuple[list[FileChange], dict[str, Reason]]:
    """The changes to send, and why each other path is left out."""
    paths = {each.path for change in changes for each in change.versions}
    reasons = dict.fromkeys(sorted(set() if wanted is None else paths - wanted), left_out.OUTSIDE)
    changes = [change for change in changes if any(each.path not in reasons for each in change.versions)]
    only_named: dict[str, Reason] = {}
    values = {name: comparer.attribute(name, paths) for name in {name for name, _ in left_out.MARKED}}

    def why(path: str) -> Reason | None:
        marked = (reason for (name, value), reason in left_out.MARKED.items() if values[name][path] == value)
        is_own = any(values[name][path] in ("unset", "false") for name in values if name != "diff")
        return next(marked, None) or (None if is_own else left_out.by_name(path))

    dull = {change: reason for change in changes if (reason := left_out.of_all(why(v.path) for v in change.versions))}
    hidden = {change: dull[change] for change in dull if values["diff"][change.versions[-1].path] == "unset"}
    if len(hidden) == len(changes):  # the seats get their names, and can read nothing of them
        only_named = {change.versions[-1].path: reason for change, reason in hidden.items()}
        dull = {}
    elif len(dull) == len(changes):  # with nothing else to read, they are what the user wants reviewed
        dull = hidden
    withheld = set(screen.withheld(change for change in changes if change not in dull))
    sent = []
    for change in changes:
        if reason := dull.get(change) or (left_out.KEYS if change in withheld else None):
            reasons |= {each.path: reason for each in change.versions if each.path not in reasons}
        else:  # of a file that is moved across the pathspec's edge, one side is sent
            sent.append(FileChange(*(each if each and each.path not in reasons else None for each in change)))
    return sent, only_named | reasons


def _patch(comparer: Comparer, sent: list[FileChange]) -> list[diff.FileDiff]:
    old = comparer.tree_of(change.old for change in sent if change.old)
    new = comparer.tree_of(change.new for change in sent if change.new)
    patch = comparer.patch(old, new, "--find-renames", at_most=MAX_INPUT_BYTES + 1)
    if len(patch) > MAX_INPUT_BYTES:
        versions = [change.versions[-1] for change in sent]
        sizes = comparer.sizes(versions)
        raise left_out.too_long({each.path: sizes.get(each.blob, 0) for each in versions})
    # Bytes that are not UTF-8 are spelled out, so that two which differ do not arrive the same.
    return diff.parse(patch.decode(errors="backslashreplace")).files


def _untracked(top: Path, pathspecs: tuple[str, ...]) -> dict[str, Reason]:
    """An empty one, such as the file that the report is about to be written to, holds nothing to review."""
    listing = ("ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--", *pathspecs)
    found = {}
    for path in map(os.fsdecode, git(Path.cwd() if pathspecs else top, *listing).split(b"\0")[:-1]):
        with suppress(OSError):
            if (top / path).lstat().st_size:
                found[path] = left_out.LOCK if left_out.by_name(path) == left_out.LOCK else left_out.UNTRACKED
    return found


def _messages(top: Path, sides: _Sides) -> str:
    with suppress(GitError):  # the base may be the empty tree
        if sides.base:
            span = f"{sides.base}..{sides.tip or 'HEAD'}"
            listing = ("rev-list", "--no-merges", "--reverse", f"--max-count={_MOST_COMMITS}", "--encoding=UTF-8")
            text = git(top, *listing, "--format=%B", span, "--").decode(errors="replace")
            return re.sub(r"(?m)^(commit [0-9a-f]{7})[0-9a-f]+$", r"\1", text)
    return ""


def _nothing(name: str, target: Target, reasons: dict[str, Reason]) -> BadInput:
    def those(reason: Reason) -> list[str]:
        return [left_out.entry(path, why).path for path, why in reasons.items() if why == reason]

    keys, submodules = those(left_out.KEYS), those(left_out.DIRTY_SUBMODULE)
    but = f" but for key files ({', '.join(keys[:5])})" if keys else " in those paths" if target.paths else ""
    way = "Name a revision, such as `review HEAD~1` or `review main...HEAD`."
    way = "Stage the changes with `git add`." if target.staged else way
    way += " New files count once you `git add` them." if those(left_out.UNTRACKED) else ""
    way += f" To review the changes in the submodule {submodules[0]}, run `review` there." if submodules else ""
    return BadInput(f"`{name}` is empty{but}, so there is nothing to review. {way}")


def _tree(top: Path, commit: str) -> str:
    return line(git(top, "rev-parse", "--verify", f"{commit}^{{tree}}"))


def _sides(top: Path, revision: str, empty: str) -> _Sides:
    """The two sides that the revision names. Where it names one, the other is the working tree."""
    refusal = f"{revision} is not a revision. Give one such as main, HEAD~3 or main...HEAD, and put paths after `--`."
    if revision.startswith("-") or not revision.isprintable():
        raise BadInput(refusal)
    is_shallow = line(git(top, "rev-parse", "--is-shallow-repository")) == "true"
    try:
        named = git(top, "rev-parse", revision, "--").decode(errors="replace").split()[:-1]
    except GitError as error:
        raise BadInput(f"{error} {_FETCH_MORE if is_shallow else refusal}") from error

    def commit(name: str) -> str:
        # A file or a folder, as in HEAD:.env, comes without the path that would show it to hold keys.
        try:
            return name if name == empty else line(git(top, "rev-parse", "--verify", f"{name}^{{commit}}"))
        except GitError as error:
            raise BadInput(refusal) from error

    tips, bases = [name for name in named if name[0] != "^"], [name[1:] for name in named if name[0] == "^"]
    if tips and bases:
        return _Sides(commit(bases[0]), commit(tips[0]))
    if "..." in revision:
        way = _FETCH_MORE if is_shallow else "Use two dots to compare them as they are."
        raise BadInput(f"The two sides of {revision} have no commit in common here. {way}")
    if len(tips) != 1:
        raise BadInput(refusal)
    return _Sides(commit(tips[0]), None)


def is_revision(word: str) -> bool:
    """Whether a word that may be a path or a revision is the latter."""
    with suppress(BadInput):
        if not (word.startswith(":") or os.path.lexists(word)):
            return word.startswith("-") or bool(git(Path.cwd(), "rev-parse", word, "--"))
    return False
