"""A review's result: a roundtable's, in which the findings are the claims and the risks."""

from ask.panel import addenda
from ask.panel.rounds import HeldRound, held
from ask.records.quote import Quote
from ask.records.review import Finding, Reviewed
from ask.records.synthesis import Claim, Synthesis
from ask.rundir import RunDir
from ask.workflows.review import following, standing
from ask.workflows.review.findings import Ledger
from ask.workflows.review.places import Code
from ask.workflows.roundtable import synthesis as roundtable

_MERGED_BY = "code"  # where a claim names its reader


def synthesize(run: RunDir, unfinished: str | None) -> Synthesis:
    panel, given, rounds = roundtable.synthesize(run, unfinished), run.request.review, counted_rounds(run)
    assert given
    ledger = Ledger(Code(run.request), rounds)
    findings, earlier = following.compared(ledger.findings(), given.earlier or [])
    unseen = {each.path for each in given.not_reviewed}
    review = Reviewed(
        change=given.diff,
        files=list(dict.fromkeys(file.path for file in ledger.code.diff if file.path not in unseen)),
        voices=ledger.voices,
        findings=findings,
        not_reviewed=given.not_reviewed,
        pull_request=given.pull_request,
        earlier=None if given.earlier is None else earlier,
    )
    words = [quote for finding in findings for quote in finding.words]
    said = {quote.statement for quote in words}
    update = {"review": review, "risks": [*words, *(risk for risk in panel.risks if risk.statement not in said)]}
    if panel.finding:
        claims = [*(_claim(finding, panel) for finding in findings), *_other_claims(ledger, rounds)]
        unopposed = [claim for claim in claims if claim.round == rounds[-1].round_state.number and not claim.against]
        update |= {
            "claims": claims,
            "common_ground": [quote for claim in unopposed if not claim.silent for quote in claim.quotes_for],
            "lone_findings": [quote for claim in unopposed if len(claim.for_) == 1 for quote in claim.quotes_for],
            "dissent": [*(q for q in panel.dissent if not q.claim), *(q for c in claims for q in c.quotes_against)],
            "not_weighed": [quote for quote in panel.not_weighed if quote.statement not in said],
        }
    return with_checks(addenda.with_checks(panel.model_copy(update=update), panel.checks))


def counted_rounds(run: RunDir, *, before: int | None = None) -> list[HeldRound]:
    """The first round, and each later one that reached quorum."""
    return [each for each in held(run, before=before) if each.round_state.has_quorum or not each.previous]


def with_checks(synthesis: Synthesis) -> Synthesis:
    """A check that is recorded after the seal changes a finding's standing, and so the order."""
    if not (review := synthesis.review):
        return synthesis
    findings = standing.ranked(review.findings, review.voices, synthesis.checks)
    return synthesis.model_copy(update={"review": review.model_copy(update={"findings": findings})})


def _claim(finding: Finding, panel: Synthesis) -> Claim:
    assert panel.final
    doubts = [
        Quote(seat=each.by, quote=each.reason, statement=each.statement) for each in finding.doubts if each.statement
    ]
    against = list(dict.fromkeys(quote.seat for quote in doubts))
    return Claim(
        id=finding.claim,
        text=finding.text,
        reader=_MERGED_BY,
        load_bearing=finding.severity in ("critical", "high"),
        round=panel.final.round,
        for_=finding.seats,
        against=against,
        silent=[seat.seat for seat in panel.standing if seat.seat not in (*finding.seats, *against)],
        quotes_for=_tied(finding.words, finding.claim),
        quotes_against=_tied(doubts, finding.claim),
    )


def _other_claims(ledger: Ledger, rounds: list[HeldRound]) -> list[Claim]:
    """What a reader drew from statements that are not findings."""
    by_round = {each.round_state.number: each.claim_tally.claims for each in rounds}
    found = []
    for (number, place), name in ledger.other_claims.items():
        claim = by_round[number][place]
        sides = {side: _tied(getattr(claim, side), name) for side in ("quotes_for", "quotes_against")}
        found.append(claim.model_copy(update={"id": name, **sides}))
    return found


def _tied(quotes: list[Quote], claim: str) -> list[Quote]:
    return [quote.model_copy(update={"claim": claim}) for quote in quotes]
