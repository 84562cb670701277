"""A review after fixes: which of the earlier findings are raised again. The seats are not told of them."""

from itertools import product

from ask.panel import finding_text
from ask.records.review import EarlierFinding, Finding, Reviewed
from ask.workflows.review import merging
from ask.workflows.review.places import Place


def to_follow(review: Reviewed) -> list[EarlierFinding]:
    """What a later review keeps of this one."""
    return [
        EarlierFinding(
            **finding.model_dump(include={"id", "text", "severity", "path", "line", "standing"}),
            wordings=_wordings(finding),
        )
        for finding in review.findings
    ]


def _wordings(finding: Finding) -> list[str]:
    return [finding_text.read(quote.quote, None).prose for quote in finding.words[:5]]


def compared(findings: list[Finding], earlier: list[EarlierFinding]) -> tuple[list[Finding], list[EarlierFinding]]:
    """Pairs each earlier finding with the closest new one in its file. Fixes move lines, so those are ignored."""
    if not earlier:
        return findings, earlier
    sides = [[(each.path, each.wordings) for each in earlier], [(each.path, _wordings(each)) for each in findings]]
    said: list[merging.Said] = []
    members: dict[tuple[int, int], range] = {}
    for side, rows in enumerate(sides):
        for index, (path, wordings) in enumerate(rows[: merging.MOST_COMPARED // 4]):
            members[side, index] = range(len(said), len(said) + len(wordings))
            said += [merging.Said(side, words, Place(path, located=bool(path))) for words in wordings]
    likeness = merging.Likeness(said)
    scores = [
        (max(likeness(a, b) for a, b in product(members[one], members[other])), one[1], other[1])
        for one, other in product(members, members)
        if one[0] < other[0]
    ]
    again: dict[int, int] = {}
    for score, old, new in sorted(scores, key=lambda row: -row[0]):
        if score >= merging.PAIR and old not in again and new not in again.values():
            again[old] = new
    before = {new: earlier[old].id for old, new in again.items()}
    return (
        [each.model_copy(update={"raised_before_as": before.get(n)}) for n, each in enumerate(findings)],
        [
            each.model_copy(update={"raised_again_as": findings[again[n]].id if n in again else None})
            for n, each in enumerate(earlier)
        ],
    )
