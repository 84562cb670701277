"""This repository's git diff, as the subject of a review."""

import subprocess
from dataclasses import dataclass
from pathlib import PurePosixPath

from ask import process
from ask.records.errors import BadInput
from ask.request.attachments import KEY_FILE

GOAL = "Only a change that is correct, safe and maintainable is merged, and each objection names its file and line."
OPTIONS = ("Merge", "Fix first", "Reject")

_PLAIN = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative")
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
    listing = (*_PLAIN, "--name-only", "--no-renames", "-z")
    changed = _names(_git(*listing, *against, "--"))
    holding_keys = set(_names(_git(*listing, f"-G{_PRIVATE_KEY}", *against, "--")))
    withheld = [name for name in changed if name in holding_keys or _is_key_file(PurePosixPath(name))]
    text = _git(*_PLAIN, *against, "--", ":/", *(f":(top,exclude,literal){name}" for name in withheld))
    untracked = _names(_git("ls-files", "--others", "--exclude-standard", "--full-name", "-z", ":/"))
    name = f"git diff {against[0]}"
    if not text.strip():
        way = "Name a revision, such as `review HEAD~1` or `review main...HEAD`."
        way += " New files count once you `git add` them." if untracked else ""
        raise BadInput(
            f"`{name}` is empty{' but for key files' if withheld else ''}, so there is nothing to review. {way}"
        )
    files = [each for each in changed if each not in withheld]
    return Diff(name, text, files, withheld, [] if ".." in against[0] else untracked)


def _is_key_file(path: PurePosixPath) -> bool:
    folders = (folder for folder in path.parent.parts if folder.startswith("."))
    return any(map(KEY_FILE.fullmatch, (path.name, *folders)))


def _names(output: str) -> list[str]:
    return list(filter(None, output.split("\0")))


def _git(*arguments: str) -> str:
    try:
        done = process.capture(["git", "-c", "core.quotepath=false", *arguments], timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BadInput(f"`review` needs git, which did not run ({error}). Install it.") from error
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ").rstrip(".")
        raise BadInput(f"git says: {reason}. Run `review` inside a repository, on a revision that it has.")
    return done.stdout.decode(errors="replace")
