"""Lays checks and decisions over a synthesis. The sealed files stay as they are."""

from collections.abc import Sequence

from ask.records.addendum import Addendum, CheckRun
from ask.records.synthesis import Synthesis


def overlaid(synthesis: Synthesis, addenda: Sequence[Addendum]) -> Synthesis:
    checks = [*synthesis.checks, *(each.check for each in addenda if each.check)]
    decisions = [each.decision for each in addenda if each.decision]
    return with_checks(synthesis, checks).model_copy(update={"decisions": decisions})


def results(checks: Sequence[CheckRun]) -> dict[str | None, str]:
    """The result of each claim's last check that finished. It goes by the words, which a later reading may repeat."""
    return {check.claim_text: check.result for check in checks if check.result != "unfinished"}


def with_checks(synthesis: Synthesis, checks: Sequence[CheckRun]) -> Synthesis:
    found = results(checks)
    claims = [claim.model_copy(update={"checked": found.get(claim.text)}) for claim in synthesis.claims]
    return synthesis.model_copy(
        update={
            "checks": list(checks),
            "claims": claims,
            "checked_claims": [claim.id for claim in claims if claim.checked],
            "unverified_claims": [claim.id for claim in claims if not claim.checked],
        }
    )
