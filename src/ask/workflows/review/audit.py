"""The audit's rule that a review drops no finding."""

from collections.abc import Iterator

from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.panel_compliance import SYNTHESIS, answer_of
from ask.records.synthesis import Synthesis


def findings(audited: Audited) -> Iterator[str]:
    synthesis = audited.run.load(SYNTHESIS, Synthesis)
    listed = synthesis.review.findings if synthesis.review else []
    kept = {(quote.seat, quote.quote) for finding in listed for quote in finding.words}
    counted = [each.round for each in synthesis.rounds if each.tallied or each.round == 1]
    for lane in (lane for number in counted for lane in audited.rounds[number - 1] if lane.answer):
        for raised in answer_of(audited, lane).findings:
            if not raised.stance and (lane.name, raised.whole) not in kept:
                yield f"{SYNTHESIS} drops a finding of {lane.name}: {raised.text[:60]!r}"
    for finding in listed:
        if set(finding.seats) != {quote.seat for quote in finding.words} or finding.voices > len(finding.seats):
            yield f"{SYNTHESIS} gives {finding.id} more support than the seats' words do"


RULE = Rule("findings", findings, "every seat's findings are listed, under those who raised them", needs_join=True)
