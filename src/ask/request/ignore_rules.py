"""Which files are ignored. That is git's decision in a repository, and elsewhere the `.gitignore` files decide."""

import os
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ask.records.errors import BadInput
from ask.repository import GitError, Running, git, running
from ask.request import text as texts

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_GITIGNORE = ".gitignore"
_BY_GIT = "ignored by git"


def repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


class Ignores(ExitStack):
    """The rules for what is found under one folder. Use it in a `with` block, since it keeps git running."""

    def __init__(self, under: Path) -> None:
        super().__init__()
        under, here = under.resolve(), Path.cwd()
        self._outermost = here if under.is_relative_to(here) else under  # where there is no repository
        self._asking: tuple[Path, Running] | None = None
        self._place, self._tracked, self._rules = cache(_place), cache(_tracked), cache(_rules)

    def reason(self, path: Path) -> str | None:
        """Why it is ignored, if it is."""
        folder, top, ask_git = self._place(path.parent)
        whole = folder / path.name
        if not (top and ask_git):
            return self._by_files(whole, top)
        try:
            return self._by_git(whole.relative_to(top).as_posix(), top)
        except GitError as error:
            raise BadInput(f"{error} So it is not known which files git ignores. Attach files by name.") from error

    def _by_git(self, name: str, top: Path) -> str | None:
        if name in self._tracked(top):
            return None
        if not (self._asking and self._asking[0] == top):
            self.close()
            # With the index, git would search all of it for every path.
            options = ("--no-index", "--stdin", "-z", "--verbose", "--non-matching")
            self._asking = top, self.enter_context(running(top, "check-ignore", *options))
        checker = self._asking[1]
        checker.send(os.fsencode(f"./{name}\0"))
        source, _, rule, _ = (os.fsdecode(checker.read_until(b"\0")) for _ in range(4))
        if not rule or rule.startswith("!"):
            return None
        return _GITIGNORE if Path(source).name == _GITIGNORE and not Path(source).is_absolute() else _BY_GIT

    def _by_files(self, path: Path, top: Path | None) -> str | None:
        folders = [folder for folder in path.parents if folder.is_relative_to(top or self._outermost)]
        files = [(folder, _GITIGNORE, _GITIGNORE) for folder in folders]
        files += [(top, ".git/info/exclude", _BY_GIT)] if top else []
        for folder, file, reason in files:  # the nearest that has a rule for it decides
            if rules := self._rules(folder / file):
                name = path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "")
                if (verdict := rules.check_file(name).include) is not None:
                    return reason if verdict else None
        return None


def _place(folder: Path) -> tuple[Path, Path | None, bool]:
    """The folder's real path, its repository, and whether git can be asked there."""
    top = repository_of(folder := folder.resolve())
    is_real = top is not None and ((top / ".git").is_file() or (top / ".git/HEAD").exists())
    return folder, top, is_real and bool(shutil.which("git"))


def _tracked(top: Path) -> set[str]:
    """Tracked files and the folders that hold them, which no rule ignores."""
    found: set[str] = set()
    for name in map(os.fsdecode, git(top, "ls-files", "-z").split(b"\0")):
        while name and name not in found:
            found.add(name)
            name = name.rpartition("/")[0]
    return found


def _rules(file: Path) -> "GitIgnoreSpec | None":
    from pathspec import GitIgnoreSpec

    if not file.is_file():
        return None
    try:
        return GitIgnoreSpec.from_lines(texts.decode(texts.read_bytes(file), str(file)).splitlines())
    except ValueError as error:
        raise BadInput(f"{file} cannot be honoured ({error}). Fix it, or attach files by name.") from error
