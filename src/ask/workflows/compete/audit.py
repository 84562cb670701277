"""The audit's rule that only a candidate which answered can win."""

from collections.abc import Iterator

from ask import rundir
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.panel_compliance import DISCLOSED, bare
from ask.records.dag import JOIN
from ask.rundir import node_file

MIN_ANSWERING = 2
SCORECARD = "compete-scorecard.json"


def competition_outcome(audited: Audited) -> Iterator[str]:
    name = node_file(JOIN, SCORECARD)
    if audited.ours and audited.workflow != "compete":
        yield f"{rundir.DAG} is that of a {audited.workflow}, not a competition"
        return
    card = audited.json(name)
    answered = [lane for lane in audited.rounds[0] if lane.answer]
    if len(answered) < MIN_ANSWERING and card.get("status") not in DISCLOSED:
        yield f"only {len(answered)} of the {MIN_ANSWERING} needed answered, and {name} does not say so"
    winner, node = card.get("winner_handler"), card.get("winner_node_id")
    if winner and not any(lane.node == node or bare(lane.name) == bare(str(winner)) for lane in answered):
        yield f"{name} names {winner} the winner, which gave no answer"


RULE = Rule(
    "competition_outcome",
    competition_outcome,
    "two candidates really answered, and the winner is one of them",
    needs_join=True,
)
