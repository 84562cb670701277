"""This repository's git diff, as the subject of a review."""

from dataclasses import dataclass
from pathlib import Path

from ask.records.errors import BadInput
from ask.records.limits import MAX_INPUT_BYTES
from ask.repository import GitError, Repository, git, line, names
from ask.request import text as texts
from ask.workflows.review import key_files


@dataclass(frozen=True)
class Diff:
    name: str
    text: str
    files: list[str]
    left_out: dict[str, str]  # a path, and why


def read(revision: str | None) -> Diff:
    """With no revision, all that is not yet committed."""
    try:
        return _read(Path(line(git(Path.cwd(), "rev-parse", "--show-toplevel"))), revision)
    except GitError as error:
        raise BadInput(f"{error} Run `review` inside a repository, on a revision that it has.") from error


def _read(top: Path, revision: str | None) -> Diff:
    unborn = not revision and not git(top, "rev-parse", "--revs-only", "HEAD").strip()
    name = f"git diff {'--cached' if unborn else revision or 'HEAD'}"
    with Repository(top).comparing() as comparer:
        empty = comparer.tree_of([])
        old, new = (empty, None) if unborn else _trees(top, revision or "HEAD", empty)
        untracked, submodules = list[str](), list[str]()
        if new is None:
            new, submodules = comparer.uncommitted(staged_only=unborn)
            untracked = names(git(top, "ls-files", "--others", "--exclude-standard", "-z"))
        sent, withheld = key_files.screen(comparer, top, old, new)
        old = comparer.tree_of(change.old for change in sent if change.old)
        new = comparer.tree_of(change.new for change in sent if change.new)
        patch = comparer.patch(old, new, "--find-renames", at_most=MAX_INPUT_BYTES + 1)
    if len(patch) > MAX_INPUT_BYTES:
        raise BadInput(key_files.TOO_LONG)
    if not patch:
        but = f" but for key files ({', '.join(map(texts.name_of, withheld[:5]))})" if withheld else ""
        way = "Name a revision, such as `review HEAD~1` or `review main...HEAD`."
        way += " New files count once you `git add` them." if untracked else ""
        way += f" To review the changes in the submodule {submodules[0]}, run `review` there." if submodules else ""
        raise BadInput(f"`{name}` is empty{but}, so there is nothing to review. {way}")
    files = sorted({texts.name_of(version.path) for change in sent for version in change.versions})
    left_out = dict.fromkeys(map(texts.name_of, withheld), "may hold keys")
    left_out |= dict.fromkeys(untracked, "not in the diff until you `git add` it")
    left_out |= dict.fromkeys(submodules, "a submodule; run `review` there for its uncommitted changes")
    return Diff(name, patch.decode(errors="replace"), files, left_out)


def _trees(top: Path, revision: str, empty: str) -> tuple[str, str | None]:
    """The two sides that the revision names. Where it names one, the other is the working tree."""
    refusal = f"{revision} is not a revision. Give one such as main, HEAD~3 or main...HEAD."
    if revision.startswith("-") or not revision.isprintable():
        raise BadInput(refusal)
    try:
        named = git(top, "rev-parse", revision, "--").decode(errors="replace").split()[:-1]
    except GitError as error:
        raise BadInput(f"{error} {refusal}") from error

    def tree(name: str) -> str:
        # A file or a folder, as in HEAD:.env, comes without the path that would show it to hold keys.
        try:
            return name if name == empty else line(git(top, "rev-parse", "--verify", f"{name}^{{commit}}^{{tree}}"))
        except GitError as error:
            raise BadInput(refusal) from error

    tips, bases = [name for name in named if name[0] != "^"], [name[1:] for name in named if name[0] == "^"]
    if tips and bases:
        return tree(bases[0]), tree(tips[0])
    if len(tips) != 1:
        raise BadInput(refusal)
    return tree(tips[0]), None
