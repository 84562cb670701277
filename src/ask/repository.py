"""Git. Work is passed on as commits and done in throwaway checkouts, so the user's own files are not touched."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ask import process
from ask.records.errors import BadInput
from ask.records.keyfiles import is_key_file

LINK, SUBMODULE = "120000", "160000"

_SETTINGS = ("core.quotepath=false", f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.protectHFS=true")
_CHANGES = {"A": "added", "D": "deleted"}
PLAIN_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative")
# Set inside a git hook, where they would turn every command on the user's own index and files.
_POINTERS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(BadInput):
    """Git refused."""


def elsewhere(env: Mapping[str, str]) -> dict[str, str]:
    """The environment, less what points git at the repository that ask was started in."""
    return {name: value for name, value in env.items() if name not in _POINTERS}


def git(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
    argv = ["git", "--no-optional-locks", "-C", str(folder), *(word for each in _SETTINGS for word in ("-c", each))]
    try:
        done = process.capture([*argv, *arguments], timeout=600, stdin=stdin, env=elsewhere(os.environ) | dict(env))
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BadInput(f"This needs git, which did not run ({error}). Install it.") from error
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ").rstrip(".")
        raise GitError(f"In {folder}, git says: {reason}.")
    return done.stdout


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def names(output: bytes) -> list[str]:
    return list(filter(None, output.decode(errors="replace").split("\0")))


class Entry(NamedTuple):
    mode: str
    blob: str
    size: int


@dataclass(frozen=True)
class Checkout:
    path: Path
    git_dir: str  # found before anything could rewrite the checkout's own .git

    def tree(self) -> str:
        """Its files as they are now."""
        places = (f"--git-dir={self.git_dir}", f"--work-tree={self.path}")
        git(self.path, *places, "add", "--all")
        return line(git(self.path, *places, "write-tree"))


@dataclass(frozen=True)
class Repository:
    path: Path

    def copy_of(self, folder: Path | None) -> str:
        """Make this repository, and give the tree of the folder's files, less those that may hold keys."""
        git(self.path.parent, "init", "--quiet", "--bare", "--template=", str(self.path))
        if folder is None:
            return line(git(self.path, "mktree"))
        places = (f"--git-dir={self.path}", f"--work-tree={folder}")
        found = git(folder, *places, "ls-files", "--others", "--exclude-standard", "-z").split(b"\0")[:-1]
        wanted = b"".join(name + b"\0" for name in found if not is_key_file(os.fsdecode(name)))
        git(folder, *places, "update-index", "--add", "-z", "--stdin", stdin=wanted)
        return line(git(folder, *places, "write-tree"))

    def entries(self, tree: str) -> dict[str, Entry]:
        rows = (row.partition("\t") for row in names(git(self.path, "ls-tree", "-r", "-l", "-z", "--full-tree", tree)))
        facts = ((path, *about.split()) for about, _, path in rows)
        return {path: Entry(mode, blob, int(size.strip("-") or 0)) for path, mode, _, blob, size in facts}

    def read(self, entry: Entry) -> bytes:
        return git(self.path, "cat-file", "blob", entry.blob)

    @contextmanager
    def checkout(self, commit: str, path: Path) -> Iterator[Checkout]:
        """A clean worktree, in place of any that a killed process left there."""
        self._remove(path)
        git(self.path, "worktree", "add", "--quiet", "--force", "--detach", "--", str(path), commit)
        try:
            yield Checkout(path, line(git(path, "rev-parse", "--absolute-git-dir")))
        finally:
            self._remove(path)

    def _remove(self, path: Path) -> None:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(GitError):  # there was none
            git(self.path, "worktree", "remove", "--force", "--force", "--", str(path))

    def with_files(self, tree: str, files: Mapping[str, str | None]) -> str:
        """The tree with these written or removed. No file on disk is opened, so no path can lead anywhere."""
        entries = self.entries(tree)
        rows: list[str] = []
        for path, text in files.items():
            if text is None:
                rows.insert(0, f"0 {'0' * len(tree)}\t{path}\0")
                continue
            old = entries.get(path)
            if old and b"\r\n" in self.read(old):  # a seat is shown, and writes, line feeds
                text = text.replace("\r\n", "\n").replace("\n", "\r\n")
            mode = old.mode if old else "100755" if text.startswith("#!") else "100644"
            rows.append(f"{mode} {line(git(self.path, 'hash-object', '-w', '--stdin', stdin=text.encode()))}\t{path}\0")
        with TemporaryDirectory(prefix="ask-") as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            git(self.path, "read-tree", tree, env=index)
            git(self.path, "update-index", "-z", "--index-info", stdin="".join(rows).encode(), env=index)
            return line(git(self.path, "write-tree", env=index))

    def commit(self, tree: str, parent: str | None, message: str, when: datetime) -> str:
        """The same arguments give the same id, so a resumed run makes no second commit."""
        facts = {"NAME": "ask", "EMAIL": "ask@localhost", "DATE": f"{int(when.timestamp())} +0000"}
        env = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in facts.items()}
        arguments = ("commit-tree", "--no-gpg-sign", *(("-p", parent) if parent else ()), tree)
        return line(git(self.path, *arguments, stdin=message.replace("\0", "").encode(), env=env))

    def advance(self, branch: str, commit: str) -> None:
        """Make the branch or move it forward. Git refuses if the user has it checked out, or has added to it."""
        quiet = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
        git(self.path, "fetch", *quiet, ".", f"{commit}:refs/heads/{branch}")

    def changes(self, start: str, commit: str) -> dict[str, str]:
        words = names(git(self.path, *PLAIN_DIFF, "--no-renames", "--name-status", "-z", start, commit, "--"))
        return {path: _CHANGES.get(kind, "modified") for kind, path in zip(words[::2], words[1::2], strict=True)}

    def patch(self, start: str, commit: str) -> bytes:
        return git(
            self.path,
            *PLAIN_DIFF,
            "--no-renames",
            "--binary",
            "--src-prefix=a/",
            "--dst-prefix=b/",
            start,
            commit,
            "--",
        )
