"""The audit's rule that code decided whether a build succeeded."""

from collections.abc import Iterator

from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.panel_compliance import SYNTHESIS, broken_nodes
from ask.records.build import Lock
from ask.records.synthesis import Synthesis
from ask.rundir import node_file
from ask.workflows.build.state import LOCK, LOCK_FILE, BuildState


def build_outcome(audited: Audited) -> Iterator[str]:
    # A build with a step missing has no outcome to work out.
    if broken := next(broken_nodes(audited, audited.nodes), None):
        yield broken
        return
    build_state = BuildState(audited.run, audited.only)
    if build_state.lock and (build_state.blockers or build_state.lock != Lock.of(build_state.proposals[-1].criteria)):
        yield f"{node_file(LOCK, LOCK_FILE)} is not the lock on the last proposal, or a blocker was open"
    if audited.only or (synthesis := audited.run.load(SYNTHESIS, Synthesis)).status != "PASS":
        return
    outcome, _ = build_state.outcome()
    if synthesis.verdict != outcome or outcome not in ("success", "planned"):
        yield f"{SYNTHESIS} passes a build that its tests, citations and blockers do not"


RULE = Rule("build_outcome", build_outcome, "the criteria are those locked, and code decided success")
