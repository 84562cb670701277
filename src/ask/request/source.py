"""Finds what a build or an experiment starts from: a repository's commit, a folder to copy, or nothing."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from ask import process, system
from ask.records.command import Source
from ask.records.errors import BadInput
from ask.records.limits import MAX_COPIED_BYTES, MAX_COPIED_FILES, MIB
from ask.repository import GitError, Repository, git, line, may_hold_keys, names
from ask.request import text as texts
from ask.request.ignore_rules import repository_of


def find(given: str | Path | None, command: str | None) -> tuple[Source, list[str]]:
    """The source, and warnings about it."""
    if given is None:
        return Source(), []
    if not (folder := Path(given).expanduser().resolve()).is_dir():
        raise BadInput(f"There is no folder {folder} to work on. Check the path.")
    if not _is_tracked(folder):
        sizes = _sizes(folder)
        keys = [texts.name_of(name) for name in sizes if may_hold_keys(folder, name)]
        warnings = [f"Files that may hold keys are not copied: {_some(keys)}."] if keys else []
        return Source(folder=str(folder), bytes=sum(sizes.values())), warnings
    top, inside, commit = (line(git(folder, "rev-parse", ask)) for ask in ("--show-toplevel", "--show-prefix", "HEAD"))
    entries, warnings = Repository(Path(top)).entries(commit), []
    if dirty := names(git(folder, "status", "--porcelain", "--no-renames", "--untracked-files=normal", "-z")):
        some = _some([row[3:] for row in dirty])
        warnings.append(f"It starts from commit {commit[:10]}, without what you have not committed: {some}.")
    with suppress(ValueError, IndexError):
        program = os.path.normpath(word := shlex.split(command or "")[0])
        if (
            "/" in word
            and not Path(word).is_absolute()
            and (folder / word).exists()
            and inside + program not in entries
        ):
            warnings.append(f"{word} is not in that commit, so the command will not find it. Give its full path.")
    size = sum(entry.size + len(path) for path, entry in entries.items())
    return Source(folder=top, commit=commit, inside=inside, bytes=size), warnings


def unknown_program(command: str | None) -> str | None:
    """What to say if the command opens with a bare name that the shell does not know. No seat could fix that."""
    name = re.match(r"\s*(\w[\w.+-]*)(?:\s+(?![\s(])|$)", command or "", re.ASCII)
    if name and system.POSIX and process.capture(["/bin/sh", "-c", f"command -v {name[1]}"], timeout=60).returncode:
        return f"there is no program {name[1]!r} on PATH. Check its name, or give its full path."
    return None


def _is_tracked(folder: Path) -> bool:
    """Whether a repository has committed anything in this folder."""
    if not repository_of(folder):
        return False
    git(folder, "rev-parse", "--git-dir")  # a repository that git will not open is not passed off as a plain folder
    with suppress(GitError):  # it has no commit
        return bool(git(folder, "rev-parse", "HEAD:./"))
    return False


def _sizes(folder: Path) -> dict[str, int]:
    """The bytes of each file and its name, by its path in the folder."""
    sizes, total = {}, 0
    for path in (Path(parent, name) for parent, _, files in os.walk(folder) for name in files):
        sizes[path.relative_to(folder).as_posix()] = size = path.lstat().st_size + len(path.name)
        total += size
        if len(sizes) > MAX_COPIED_FILES or total > MAX_COPIED_BYTES:
            raise BadInput(
                f"{folder} is no git repository, and is past the limit for a copy: {MAX_COPIED_FILES:,} files or "
                f"{MAX_COPIED_BYTES // MIB} MiB. Name a smaller folder, or commit it."
            )
    return sizes


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (" and more" if len(paths) > 5 else "")
