"""What the researchers were asked and what they found."""

from contextlib import suppress

from ask import rundir
from ask.panel import addenda
from ask.panel.rounds import held
from ask.records.dag import Node
from ask.records.research import Research, Sources
from ask.rundir import Damaged, RunDir, node_file

RESEARCH = "research"  # the task


def queries(run: RunDir, node: Node) -> list[str]:
    """Before the first round, the one that the preview showed. Later, the unchecked claims that bear load."""
    if node.round == 1:
        return [run.request.research_query or run.request.brief.title]
    checked = addenda.results(run.request.checks_before(node.round))
    claims = held(run, before=node.round)[-1].claim_tally.claims
    return list(dict.fromkeys(" ".join(c.text.split()) for c in claims if c.load_bearing and c.text not in checked))


def gathered(run: RunDir, *, upto: int | None = None) -> list[Research]:
    found = []
    for node in run.dag.calls():
        receipt = run.call_receipt(node.id) if node.task == RESEARCH and node.round <= (upto or node.round) else None
        if receipt and receipt.status != "SKIPPED":
            sources, problem = [], "; ".join(receipt.warnings) if receipt.counted else receipt.detail
            with suppress(Damaged):
                sources = run.load(node_file(node.id, rundir.RESPONSE), Sources).sources
            found.append(
                Research(
                    node_id=node.id,
                    round=node.round,
                    researcher=receipt.handler,
                    queries=queries(run, node),
                    sources=sources,
                    problem=problem or None,
                )
            )
    return found
