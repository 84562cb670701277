"""Gathers a review's context from git. It reads only tracked content, and follows no link."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from ask.records.limits import MIB
from ask.repository import Comparer, Version
from ask.workflows.review import definitions, left_out
from ask.workflows.review.context import Context, Want
from ask.workflows.review.diff import FileDiff
from ask.workflows.review.key_files import KeyScreen

_GUIDELINES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")  # in the top folder, and in each that holds a changed file
_GUIDELINES_AT_TOP = (".github/copilot-instructions.md", "CONTRIBUTING.md", ".github/CONTRIBUTING.md")
_LARGEST_FILE, _MOST_BYTES_READ = MIB, 32 * MIB
_MOST_NAMES, _MOST_SEARCHED_FILES, _MOST_CALLS = 40, 300, 8  # the last is for each name
_TOO_COMMON = 40  # uses of a name, past which most are of something else
_CALLER_LINES = 10  # each way
_NOT_WORTH_A_SEARCH = re.compile(r".{0,2}|__.*|[Tt]est.*|main|init|new")
# These call nothing, and settings that share a name with the change may give its value, such as a password.
_NOT_CODE = re.compile(
    r"(?i).*\.(?:md|rst|txt|json[cl5]?|ya?ml|toml|ini|cfg|conf|config|properties|xml|[ct]sv|log|ipynb)"
)


class Gatherer:
    def __init__(self, comparer: Comparer, screen: KeyScreen, tree: str, may_show: Callable[[str], bool]) -> None:
        """`tree` has the files as they are after the change."""
        self._comparer, self._screen, self._tree = comparer, screen, tree
        self._files = {each.path: each for each in _regular(comparer.files(tree)) if may_show(each.path)}
        self._sources: dict[str, list[str]] = {}

    def line_counts(self, changed: list[FileDiff]) -> dict[str, int]:
        counts = {}
        with self._comparer.reading() as pieces:
            for path in (file.path for file in changed if not file.is_binary and file.path in self._files):
                ends = [(piece.count(b"\n"), piece[-1:]) for piece in pieces(self._files[path])]
                counts[path] = sum(count for count, _ in ends) + (bool(ends) and ends[-1][1] != b"\n")
        return counts

    def context(self, changed: list[FileDiff], base: str) -> Context:
        """The functions around each change come first, then their callers, then the rest of each changed file."""
        context = Context(texts=list(self._guidelines(changed, base)), sources=self._sources)
        edited = [file for file in changed if file.hunks and file.old_path and file.path in self._files]
        self._load(file.path for file in edited)
        context.unread = [f"the rest of {file.path}" for file in edited if file.path not in self._sources]
        edited = [file for file in edited if self._sources.get(file.path)]
        names = [definitions.defined(line.text) for file in changed for line in file.lines if line.sign == "-"]
        for file in edited:
            around = [definitions.enclosing(self._sources[file.path], number) for number in _changed_lines(file)]
            numbers = {number for lines, _ in around for number in lines}
            context.wants.append(Want(file.path, numbers, f"the changed functions of {file.path}"))
            names += [name for _, name in around]
        worth_it = [name for name in dict.fromkeys(names) if name and not _NOT_WORTH_A_SEARCH.fullmatch(name)]
        added = {file.path for file in changed if not file.old_path}
        context.wants += self._callers(worth_it[:_MOST_NAMES], added)
        for file in sorted(edited, key=lambda file: len(self._sources[file.path])):
            whole = range(1, len(self._sources[file.path]) + 1)
            context.wants.append(Want(file.path, whole, f"the rest of {file.path}"))
        return context

    def _guidelines(self, changed: list[FileDiff], base: str) -> Iterator[tuple[str, str]]:
        """They are read from the base, so that a change cannot rewrite its own rules."""
        folders = sorted({folder for file in changed for folder in PurePosixPath(file.path).parents})
        paths = [*(str(folder / name) for name in _GUIDELINES for folder in folders), *_GUIDELINES_AT_TOP]
        stored = {each.path: each for each in _regular(self._comparer.files(base))}
        distinct = {stored[path].blob: stored[path] for path in paths if path in stored}
        for path, text in self._read(distinct.values()):
            yield f"the guidelines in {path}, from before the change", text

    def _callers(self, names: list[str], in_diff: set[str]) -> Iterator[Want]:
        if not names:
            return
        paths = [path for path in self._comparer.mentioning(self._tree, names) if path in self._files]
        paths = [path for path in paths if not (path in in_diff or left_out.by_name(path) or _NOT_CODE.fullmatch(path))]
        for mark in ("linguist-generated", "linguist-vendored", "diff"):
            values = self._comparer.attribute(mark, paths)
            paths = [path for path in paths if (mark, values[path]) not in left_out.MARKED]
        paths = sorted(paths, key=lambda path: "test" in path)[:_MOST_SEARCHED_FILES]
        self._load(paths)
        pattern = re.compile(rf"\b(?:{'|'.join(names)})\b")
        uses = [
            (name, path, number)
            for path in paths
            for number, line in enumerate(self._sources.get(path, ()), 1)
            for name in dict.fromkeys(pattern.findall(line))
            if not re.match(r"\s*(?:import|from|use|using|#|//)\s", line) and definitions.defined(line) != name
        ]
        counts, taken = Counter(name for name, _, _ in uses), Counter[str]()
        for name, path, number in sorted(uses, key=lambda use: counts[use[0]]):
            taken[name] += 1
            if taken[name] <= _MOST_CALLS and (counts[name] <= _TOO_COMMON or not name.islower() or "_" in name):
                lines, _ = definitions.enclosing(self._sources[path], number, _CALLER_LINES)
                yield Want(path, lines, f"the callers in {path}")

    def _load(self, paths: Iterable[str]) -> None:
        for path, text in self._read(self._files[path] for path in paths if path not in self._sources):
            self._sources[path] = text.removesuffix("\n").split("\n") if text else []

    def _read(self, versions: Iterable[Version]) -> list[tuple[str, str]]:
        wanted, found, room = list(versions), [], _MOST_BYTES_READ
        sizes = self._comparer.sizes(wanted)
        with self._comparer.reading() as pieces:
            for each in wanted:
                if sizes[each.blob] <= min(_LARGEST_FILE, room):
                    room -= len(data := b"".join(pieces(each)))
                    if b"\0" not in data and self._screen.allows(each.path, data):
                        found.append((each.path, data.decode(errors="backslashreplace").replace("\r\n", "\n")))
        return found


def _regular(versions: Iterable[Version]) -> Iterator[Version]:
    """No link, no submodule, and no file whose name could not stand in a heading."""
    return (each for each in versions if each.mode.startswith("100") and each.path.isprintable())


def _changed_lines(file: FileDiff) -> Iterator[int]:
    """Where each run of changed lines begins and ends, on the new side."""
    for hunk in file.hunks:
        number, was_changed = hunk.start, False
        for line in hunk.lines:
            if (is_changed := line.sign != " ") != was_changed:
                yield number if is_changed else number - 1
            number, was_changed = number + (line.number is not None), is_changed
