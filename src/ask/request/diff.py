"""This repository's git diff, as the subject of a review."""

from dataclasses import dataclass
from pathlib import Path

from ask.records.errors import BadInput
from ask.records.keyfiles import is_key_file
from ask.repository import PLAIN_DIFF, GitError, git, names

GOAL = "Only a change that is correct, safe and maintainable is merged, and each objection names its file and line."
OPTIONS = ("Merge", "Fix first", "Reject")

# The opening line of a key, alone or inside JSON. Code that only mentions one closes its quotes there.
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----([[:space:]]*$|\\n[A-Za-z0-9+/]{20})"


@dataclass(frozen=True)
class Diff:
    name: str
    text: str
    files: list[str]
    withheld: list[str]  # key files
    untracked: list[str]


def read(revision: str | None) -> Diff:
    """With no revision, all that is not yet committed."""
    if revision and revision.startswith("-"):
        raise BadInput(f"{revision} is not a revision. Give one such as main, HEAD~3 or main...HEAD.")
    _git("rev-parse", "--show-toplevel")
    born = bool(_git("rev-parse", "--revs-only", "HEAD").strip())
    against = [revision] if revision else ["HEAD"] if born else ["--cached"]
    listing = (*PLAIN_DIFF, "--name-only", "--no-renames", "-z")
    changed = names(_git(*listing, *against, "--"))
    holding_keys = set(names(_git(*listing, f"-G{_PRIVATE_KEY}", *against, "--")))
    withheld = [name for name in changed if name in holding_keys or is_key_file(name)]
    text = _git(*PLAIN_DIFF, *against, "--", ":/", *(f":(top,exclude,literal){name}" for name in withheld)).decode(
        errors="replace"
    )
    untracked = names(_git("ls-files", "--others", "--exclude-standard", "--full-name", "-z", ":/"))
    name = f"git diff {against[0]}"
    if not text.strip():
        way = "Name a revision, such as `review HEAD~1` or `review main...HEAD`."
        way += " New files count once you `git add` them." if untracked else ""
        raise BadInput(
            f"`{name}` is empty{' but for key files' if withheld else ''}, so there is nothing to review. {way}"
        )
    files = [each for each in changed if each not in withheld]
    return Diff(name, text, files, withheld, [] if ".." in against[0] else untracked)


def _git(*arguments: str) -> bytes:
    try:
        return git(Path.cwd(), *arguments)
    except GitError as error:
        raise BadInput(f"{error} Run `review` inside a repository, on a revision that it has.") from error
