"""Groups the findings that say the same thing, by their wording and their place. No model is asked."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

from ask.workflows.review.places import Place

# How alike two findings must be to be one, and how alike on average to make a larger group.
PAIR, GROUP = 0.3, 0.34
MOST_COMPARED = 600  # the time grows with the square of this

# Findings at one place need less likeness. That holds most for short ones, which have few words that they could share.
_SAME_LINES, _NEAR, _SHORT_WORDS = 4, 0.6, 10
_FAR = 0.8
_NEAR_LINES, _FAR_LINES = 4, 25
_READ_CHARS = 2000
# A name in code counts as the words in it. Scripts without spaces count by pairs of characters.
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_\u2e80-\ud7ff]+|[A-Z]+(?![a-z])|\d\d+|(?=([\u2e80-\ud7ff]{2}))")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e|ly)$")
_COMMON = re.compile(
    "a|an|the|is|are|was|were|be|been|being|to|of|in|on|at|by|for|with|from|as|and|or|but|if|then|that|this|these|those"
    "|it|its|which|when|will|would|can|could|may|might|should|not|no|does|do|has|have|had|so|than|into|instead|because"
    "|there|their|they|also|only"
)


class Said(NamedTuple):
    by: object  # whose it is. One seat's findings are taken to differ, unless their words alone say otherwise.
    words: str
    place: Place


class Likeness:
    """The cosine of two findings' words, each weighted by how rare it is in this review, adjusted for their places."""

    def __init__(self, said: Sequence[Said]) -> None:
        self.said = said
        counts = [Counter(_stems(each.words)) for each in said]
        spread = Counter(word for count in counts for word in count)
        self._vectors = []
        for count in counts:
            rarity = {word: 1 + math.log((1 + len(said)) / (1 + spread[word])) for word in count}
            weights = {word: (1 + math.log(times)) * rarity[word] for word, times in count.items()}
            length = math.hypot(*weights.values())
            self._vectors.append({word: weight / length for word, weight in weights.items()})

    def of_words(self, one: int, other: int) -> float:
        first, second = self._vectors[one], self._vectors[other]
        return sum(first[word] * second[word] for word in sorted(first.keys() & second.keys()))

    def __call__(self, one: int, other: int) -> float:
        """Minus infinity for two that cannot be the same finding."""
        first, second, words = self.said[one], self.said[other], self.of_words(one, other)
        here, there = first.place, second.place
        if here.located and there.located and here.path != there.path:
            return -math.inf
        gap = _lines_between(here, there)
        if first.by == second.by:
            return words if words >= PAIR and not gap and (gap is None or words > 2 * PAIR) else -math.inf
        if gap is None:
            return words
        if gap > _NEAR_LINES:
            return words * (_FAR if gap > _FAR_LINES else 1)
        brevity = _SHORT_WORDS / max(min(len(self._vectors[one]), len(self._vectors[other])), _SHORT_WORDS)
        return words + min(words * (_NEAR if gap else _SAME_LINES) * brevity**2, GROUP)

    def most_central(self, group: Sequence[int]) -> int:
        """Of those that are equally so, the one that says most."""
        return max(
            group, key=lambda one: (round(sum(self.of_words(one, b) for b in group[:50]), 6), len(self.said[one].words))
        )


def groups(likeness: Likeness, settled: Sequence[list[int]], loose: Sequence[int]) -> list[list[int]]:
    """Average linkage. A `settled` group may grow, and keeps its place in the list, but no two of them are joined."""
    found = dict(enumerate([*map(list, settled), *([each] for each in loose)]))
    compared = list(found)[:MOST_COMPARED]
    sums = {
        (a, b): sum(likeness(one, other) for one, other in product(found[a], found[b]))
        for a, b in combinations(compared, 2)
        if b >= len(settled)
    }
    queue: list[tuple[float, int, int, int]] = []

    def offer(a: int, b: int) -> None:
        size, mean = len(found[a]) + len(found[b]), sums.get((a, b), -math.inf) / len(found[a]) / len(found[b])
        if mean >= (PAIR if size == 2 else GROUP):
            heapq.heappush(queue, (-mean, a, b, size))

    for pair in sums:
        offer(*pair)
    while queue:
        _, a, b, size = heapq.heappop(queue)
        if a in found and b in found and size == len(found[a]) + len(found[b]):
            found[a] += found.pop(b)
            compared.remove(b)
            for other in compared:
                if (pair := (min(a, other), max(a, other))) in sums:
                    sums[pair] += sums[min(b, other), max(b, other)]
                    offer(*pair)
    return list(found.values())


def _stems(text: str) -> list[str]:
    words = ((found[1] or found[0]).lower() for found in _WORD.finditer(text[:_READ_CHARS]))
    return [_ENDING.sub("", word) for word in words if len(word) > 1 and not _COMMON.fullmatch(word)]


def _lines_between(here: Place, there: Place) -> int | None:
    if not (here.located and there.located and here.line and there.line):
        return None
    return max(here.line - (there.end_line or there.line), there.line - (here.end_line or here.line), 0)
