"""The audit's rule that a roundtable makes no finding below quorum."""

from collections.abc import Iterator

from ask import rundir
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.panel_compliance import DISCLOSED, JOIN_RECEIPT, ROUNDTABLE_MIN_ANSWERING, SYNTHESIS
from ask.records.synthesis import Synthesis


def roundtable_quorum(audited: Audited) -> Iterator[str]:
    if audited.ours:
        if audited.workflow != "roundtable":
            yield f"{rundir.DAG} is that of a {audited.workflow}, not a roundtable"
            return
        for lanes, result in zip(audited.rounds, audited.run.load(SYNTHESIS, Synthesis).rounds, strict=False):
            if result.tallied and sum(bool(lane.answer) for lane in lanes) < ROUNDTABLE_MIN_ANSWERING:
                yield f"{SYNTHESIS} tallies round {result.round}, which is below quorum"
    answered = sum(bool(lane.answer) for lane in audited.rounds[0])
    if answered >= ROUNDTABLE_MIN_ANSWERING:
        return
    single = audited.ours and len(audited.rounds[0]) == answered == 1
    if not single and audited.json(JOIN_RECEIPT).get("status") not in DISCLOSED:
        yield f"only {answered} of the {ROUNDTABLE_MIN_ANSWERING} needed answered, and {JOIN_RECEIPT} does not say so"
    if audited.ours:
        synthesis = audited.run.load(SYNTHESIS, Synthesis)
        if (
            synthesis.finding
            or synthesis.agreement != "unknown"
            or synthesis.recommendation
            or synthesis.claims
            or synthesis.dissent
        ):
            yield f"{SYNTHESIS} makes a finding below quorum"


RULE = Rule(
    "roundtable_quorum",
    roundtable_quorum,
    "three seats really answered, or the run says that they did not",
    needs_join=True,
)
