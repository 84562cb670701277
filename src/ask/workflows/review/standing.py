"""How far each finding can be believed, and the order that follows from that."""

from collections.abc import Sequence

from ask.records.addendum import CheckRun
from ask.records.review import SEVERITIES, Finding, Standing

_ORDER: list[Standing] = ["proven", "shared", "lone", "doubted", "refuted"]


def judged(finding: Finding, voices: int, checks: Sequence[CheckRun]) -> Finding:
    """`voices` is how many counted in the review."""
    standing: Standing = "shared" if finding.voices > 1 else "lone"
    if check := settled_by(finding, checks):
        standing = "proven" if check.result == "held" else "refuted"
    elif finding.doubts and 2 * finding.voices <= voices:
        standing = "doubted"
    return finding.model_copy(update={"standing": standing})


def settled_by(finding: Finding, checks: Sequence[CheckRun]) -> CheckRun | None:
    """Its last check that finished."""
    return next((each for each in reversed(checks) if each.result != "unfinished" and _is_about(each, finding)), None)


def _is_about(check: CheckRun, finding: Finding) -> bool:
    """A retry numbers the findings afresh, and so keeps a check by its words alone."""
    if check.claim:
        return check.claim == finding.claim
    return bool(check.claim_text) and any((check.claim_text or "") in quote.quote for quote in finding.words)


def rank(finding: Finding) -> tuple[int, int, int, bool]:
    return _ORDER.index(finding.standing), -finding.voices, SEVERITIES.index(finding.severity), not finding.located


def ranked(findings: Sequence[Finding], voices: int, checks: Sequence[CheckRun]) -> list[Finding]:
    return sorted((judged(finding, voices, checks) for finding in findings), key=rank)
