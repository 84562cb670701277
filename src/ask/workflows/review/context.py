"""What a careful reviewer would open beside the diff, and how much of it fits a budget."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

BUDGET_BYTES = 80_000

_LONGEST_TEXT = 12_000  # characters of a description or a guideline, so that no one of them crowds out the code
_NUMBER_BYTES = 6
_NUMBERED = re.compile(r" *(\d+)(?:  (.*))?", re.DOTALL)


class Want(NamedTuple):
    """Lines of a file that are worth showing."""

    path: str
    lines: Collection[int]
    what: str  # for the list of what did not fit


class Chosen(NamedTuple):
    texts: dict[str, str]  # by the name of its attachment
    excerpts: dict[str, str]  # those that are numbered lines, to their files
    left: list[str]


@dataclass
class Context:
    texts: list[tuple[str, str]] = field(default_factory=list)  # descriptions, then guidelines
    sources: dict[str, list[str]] = field(default_factory=dict)  # each file's lines, after the change
    wants: list[Want] = field(default_factory=list)  # the most useful first
    unread: list[str] = field(default_factory=list)
    unavailable: str | None = None  # why there is less than the user may expect

    def describe(self, name: str, text: str) -> None:
        if text.strip():
            self.texts.insert(0, (name, text.replace("\r\n", "\n").strip()))

    def within(self, budget: int) -> Chosen:
        chosen, shown = Chosen({}, {}, list(self.unread)), dict[str, set[int]]()
        for name, whole in self.texts:
            text = whole[:_LONGEST_TEXT]
            if len(text.encode()) > budget:
                chosen.left.append(name)
                continue
            budget -= len(text.encode())
            if text == whole:
                chosen.texts[name] = text
            else:
                chosen.texts[f"the start of {name}"] = text
                chosen.left.append(f"the rest of {name}")
        for path, lines, what in self.wants:
            more = set(lines) - shown.get(path, set())
            if (cost := sum(len(self.sources[path][n - 1].encode()) + _NUMBER_BYTES for n in more)) > budget:
                chosen.left.append(what)
            elif more:
                budget -= cost
                shown.setdefault(path, set()).update(more)
        for path, numbers in shown.items():
            name = f"{'all' if len(numbers) == len(self.sources[path]) else 'parts'} of {path}, after the change"
            chosen.texts[name], chosen.excerpts[name] = "".join(_numbered(self.sources[path], numbers)), path
        return chosen


def _numbered(lines: list[str], numbers: set[int]) -> Iterator[str]:
    width = len(str(max(numbers)))
    for number in sorted(numbers):
        gap = "…\n" if number > 1 and number - 1 not in numbers else ""
        yield f"{gap}{number:>{width}}  {lines[number - 1]}".rstrip() + "\n"
    if max(numbers) < len(lines):
        yield "…\n"


def lines_in(excerpt: str) -> dict[int, str]:
    """An excerpt's lines, by their numbers."""
    return {int(found[1]): found[2] or "" for found in map(_NUMBERED.fullmatch, excerpt.split("\n")) if found}
