"""Git. Work is passed on as commits and done in throwaway checkouts, so the user's own files are not touched."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from ask import key_gate, process
from ask.records.errors import BadInput
from ask.records.keyfiles import is_key_file
from ask.records.limits import MIB

LINK, SUBMODULE = "120000", "160000"
MAX_COMPARED_BYTES = 64 * MIB  # git holds both versions of a file in memory, several times over, to compare them

_SEARCHED_BYTES = MIB // 4
_SETTINGS = ("core.quotepath=false", f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.protectHFS=true")
_CHANGES = {"A": "added", "D": "deleted"}
_DIFF_TREE = ("diff-tree", "-r", "--ignore-submodules=none")
# With these, git passes a large file through in pieces, and does not hold it whole.
_IN_PIECES = ("-c", "core.bigFileThreshold=1m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m")
# Set inside a git hook, where they would turn every command on the user's own index and files.
_POINTERS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(BadInput):
    """Git refused."""


def elsewhere(env: Mapping[str, str]) -> dict[str, str]:
    """The environment, less what points git at the repository that ask was started in."""
    return {name: value for name, value in env.items() if name not in _POINTERS}


def _environment() -> dict[str, str]:
    """Paths that ask gives to git mean the same, however the user likes their own to be read."""
    return {name: value for name, value in elsewhere(os.environ).items() if not name.endswith("_PATHSPECS")}


def _argv(folder: Path, arguments: Iterable[str]) -> list[str]:
    settings = (word for each in _SETTINGS for word in ("-c", each))
    return ["git", "--no-optional-locks", "-C", str(folder), *settings, *arguments]


def _absent(error: Exception) -> BadInput:
    return BadInput(f"This needs git, which did not run ({error}). Install it.")


def _refusal(folder: Path, stderr: bytes) -> GitError:
    said = stderr.decode(errors="replace").strip().split("\n")
    reason = next((each for each in said if not each.startswith("warning: ")), "")
    return GitError(f"In {folder}, git says: {reason.removeprefix('fatal: ').rstrip('.')}.")


def git(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """What git prints. An `env` takes the place of the user's environment."""
    try:
        done = process.capture(_argv(folder, arguments), timeout=600, stdin=stdin, env=env or _environment())
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _absent(error) from error
    if done.returncode:
        raise _refusal(folder, done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Running:
    """A git command that has not ended, so that one process can answer many questions or be read only in part."""

    input: IO[bytes]
    output: IO[bytes]
    require_success: Callable[[], None]

    def send(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # the next read says why
            self.input.write(data)
            self.input.flush()

    def read(self, size: int) -> bytes:
        """That many bytes, or fewer if git has no more to say."""
        if len(data := self.output.read(size)) < size:
            self.require_success()
        return data

    def read_until(self, end: bytes) -> bytes:
        data = bytearray()
        while (byte := self.read(1)) not in (end, b""):
            data += byte
        return bytes(data)


@contextmanager
def running(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> Iterator[Running]:
    argv, env = _argv(folder, arguments), {**(env or _environment()), "GIT_FLUSH": "1"}
    with TemporaryFile() as errors:
        try:
            child = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=env)
        except OSError as error:
            raise _absent(error) from error

        def require_success() -> None:
            if child.wait():
                errors.seek(0)
                raise _refusal(folder, errors.read())

        assert child.stdin and child.stdout
        try:
            yield Running(child.stdin, child.stdout, require_success)
        finally:
            child.kill()
            with suppress(BrokenPipeError), child:  # which closes its pipes and waits for it
                pass


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def names(output: bytes) -> list[str]:
    return list(filter(None, output.decode(errors="replace").split("\0")))


def _fields(output: bytes) -> list[str]:
    """What git printed with -z. Unlike with `names`, a path that is not UTF-8 can be given back to it."""
    return os.fsdecode(output).split("\0")[:-1]


def may_hold_keys(folder: Path, name: str) -> bool:
    """By the name of a file in the folder, or by the text of one that is small enough to be source or settings."""
    with suppress(OSError):
        if not is_key_file(name) and (file := folder / name).is_file() and file.stat().st_size <= _SEARCHED_BYTES:
            return key_gate.finds_key(file.read_bytes().decode(errors="replace"))
    return is_key_file(name)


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
        found = _fields(git(folder, *places, "ls-files", "--others", "--exclude-standard", "-z"))
        wanted = b"".join(os.fsencode(name) + b"\0" for name in found if not may_hold_keys(folder, name))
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
            index = _environment() | {"GIT_INDEX_FILE": f"{folder}/index"}
            git(self.path, "read-tree", tree, env=index)
            git(self.path, "update-index", "-z", "--index-info", stdin="".join(rows).encode(), env=index)
            return line(git(self.path, "write-tree", env=index))

    def commit(self, tree: str, parent: str | None, message: str, when: datetime) -> str:
        """The same arguments give the same id, so a resumed run makes no second commit."""
        facts = {"NAME": "ask", "EMAIL": "ask@localhost", "DATE": f"{int(when.timestamp())} +0000"}
        env = _environment()
        env |= {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in facts.items()}
        arguments = ("commit-tree", "--no-gpg-sign", *(("-p", parent) if parent else ()), tree)
        return line(git(self.path, *arguments, stdin=message.replace("\0", "").encode(), env=env))

    def advance(self, branch: str, commit: str) -> None:
        """Make the branch or move it forward. Git refuses if the user has it checked out, or has added to it."""
        quiet = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
        git(self.path, "fetch", *quiet, ".", f"{commit}:refs/heads/{branch}")

    def changes(self, start: str, commit: str) -> dict[str, str]:
        words = names(git(self.path, *_DIFF_TREE, "--name-status", "-z", start, commit, "--"))
        return {path: _CHANGES.get(kind, "modified") for kind, path in zip(words[::2], words[1::2], strict=True)}

    def patch(self, start: str, commit: str) -> bytes:
        old, new = git(self.path, "rev-parse", f"{start}^{{tree}}", f"{commit}^{{tree}}").decode().split()
        with self.comparing() as comparer:
            return comparer.patch(old, new, "--binary")

    @contextmanager
    def comparing(self) -> Iterator["Comparer"]:
        with TemporaryDirectory(prefix="ask-") as folder:
            yield Comparer(self.path, Path(folder))


class Version(NamedTuple):
    """A file as one tree has it."""

    path: str
    mode: str
    blob: str


class Change(NamedTuple):
    old: Version | None
    new: Version | None

    @property
    def versions(self) -> list[Version]:
        return [version for version in self if version]


class Comparer:
    """Compares a repository's trees in a scratch repository, which borrows its objects and none of its settings.

    So a patch depends only on the files and on the project's `.gitattributes`. Only reading the user's own repository
    takes their settings, since it needs their filters, line ends and remotes.
    """

    def __init__(self, top: Path, scratch: Path) -> None:
        self._top, self._scratch, self._files = top, scratch, top
        self._as_user = _environment() | {"GIT_OBJECT_DIRECTORY": str(scratch / "objects")}
        settings = {"core.attributesFile": os.devnull, "core.bigFileThreshold": str(MAX_COMPARED_BYTES)}
        self._plain = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        hashing = line(git(top, "rev-parse", "--show-object-format"))
        git(scratch, "init", "--quiet", "--bare", "--template=", f"--object-format={hashing}", env=self._plain)
        (scratch / "objects/info/alternates").write_bytes(os.fsencode(self._own("objects")) + b"\n")
        self._plain |= {"GIT_DIR": str(scratch), "GIT_WORK_TREE": str(top)}
        for name, value in settings.items():
            self._git("config", name, value)

    def _own(self, name: str) -> Path:
        return self._top / line(git(self._top, "rev-parse", "--git-path", name))

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git(self._files, *arguments, stdin=stdin, env=self._plain)

    def take_attributes_from(self, tree: str) -> None:
        """Git finds no `.gitattributes` in an empty working tree, and so reads those of the index."""
        self._files = self._scratch / "empty"
        self._files.mkdir()
        self._plain["GIT_WORK_TREE"] = str(self._files)
        self.sizes(each for each in self.files(tree) if each.path.rpartition("/")[2] == ".gitattributes")
        self._git("read-tree", tree)

    def files(self, tree: str) -> list[Version]:
        rows = (row.partition("\t") for row in _fields(self._git("ls-tree", "-r", "-z", tree)))
        return [Version(path, about.split()[0], about.split()[2]) for about, _, path in rows]

    def matching(self, tree: str, pathspecs: Iterable[str]) -> set[str]:
        """The tree's files that the pathspecs name, as git reads them in the working directory."""
        arguments = (*_DIFF_TREE, "--name-only", "-z", self.tree_of([]), tree, "--", *pathspecs)
        return set(_fields(git(Path.cwd(), *arguments, env=self._as_user)))

    def mentioning(self, tree: str, words: Iterable[str]) -> list[str]:
        """The tree's text files that hold one of these words."""
        with suppress(GitError):  # as when none does
            found = self._git("grep", "-lwFIz", "-f", "-", tree, stdin="\n".join(words).encode())
            return [name.removeprefix(f"{tree}:") for name in _fields(found)]
        return []

    def uncommitted(self, *, staged_only: bool) -> tuple[str, list[str]]:
        """The tree of the tracked files as they are now, and the submodules with changes that no tree can hold."""
        index = self._scratch / "copied-index"
        # In the hooks of `git commit -a` and `git commit FILE`, what is being committed has an index of its own.
        named = os.environ.get("GIT_INDEX_FILE") if staged_only else None
        with suppress(FileNotFoundError):
            # With its time, by which git tells which entries to doubt.
            shutil.copy2(self._top / named if named else self._own("index"), index)
        env = self._as_user | {"GIT_INDEX_FILE": str(index)}
        quick = (*_IN_PIECES, "-c", "core.compression=0", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
        dirty = []
        if not staged_only:
            git(self._top, *quick, "add", "--update", env=env)
            left = names(git(self._top, "diff-files", "--ignore-submodules=untracked", "--name-only", "-z", env=env))
            dirty = [name for name in left if (self._top / name / ".git").exists()]
        return line(git(self._top, *quick, "write-tree", "--missing-ok", env=env)), dirty

    def tree_of(self, versions: Iterable[Version]) -> str:
        rows = b"".join(os.fsencode(f"{each.mode} {each.blob}\t{each.path}\0") for each in versions)
        env = self._plain | {"GIT_INDEX_FILE": str(self._scratch / "built-index")}
        git(self._top, "read-tree", "--empty", env=env)
        git(self._top, "update-index", "-z", "--index-info", stdin=rows, env=env)
        return line(git(self._top, "write-tree", env=env))

    def changes(self, old: str, new: str, *options: str) -> list[Change]:
        words = iter(_fields(self._git(*_DIFF_TREE, "--raw", "-z", *options, old, new)))
        found = []
        for facts in words:
            old_mode, new_mode, old_blob, new_blob, kind = facts.removeprefix(":").split()
            path = next(words)
            before = Version(path, old_mode, old_blob)
            after = Version(next(words) if kind.startswith("R") else path, new_mode, new_blob)
            found.append(Change(None if kind == "A" else before, None if kind == "D" else after))
        return found

    def sizes(self, versions: Iterable[Version]) -> dict[str, int]:
        """By blob. This also fetches those that a partial clone lacks."""
        blobs = list({each.blob for each in versions if each.mode != SUBMODULE})
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        sizes = git(self._top, "cat-file", "--batch-check=%(objectsize)", stdin=asked, env=self._as_user).splitlines()
        if lost := next((blob for blob, size in zip(blobs, sizes, strict=True) if not size.isdigit()), None):
            raise GitError(f"In {self._top}, git cannot read the object {lost}.")
        return dict(zip(blobs, map(int, sizes), strict=True))

    def attribute(self, name: str, paths: Iterable[str]) -> dict[str, str]:
        """Each path's value for it in `.gitattributes`, which may be set, unset or unspecified."""
        asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
        words = _fields(self._git("check-attr", "-z", "--stdin", name, stdin=asked))
        return dict(zip(words[::3], words[2::3], strict=True))

    @contextmanager
    def reading(self) -> Iterator[Callable[[Version], Iterator[bytes]]]:
        """A function that gives a file's content in pieces. One file is read to its end before the next."""
        with running(self._top, *_IN_PIECES, "cat-file", "--batch=%(objectsize)", env=self._plain) as reader:

            def pieces(version: Version) -> Iterator[bytes]:
                if version.mode != SUBMODULE:
                    reader.send(f"{version.blob}\n".encode())
                    for left in range(int(reader.read_until(b"\n")), 0, -MIB):
                        yield reader.read(min(left, MIB))
                    reader.read(1)

            yield pieces

    def patch(self, old: str, new: str, *options: str, at_most: int | None = None) -> bytes:
        arguments = (*_DIFF_TREE, "--patch", "--abbrev=7", *options, old, new)
        if at_most is None:
            return self._git(*arguments)
        with running(self._files, *arguments, env=self._plain) as differ:
            return differ.read(at_most)
