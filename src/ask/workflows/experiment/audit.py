"""The audit's rule that an experiment was ruled by what it registered."""

from collections.abc import Iterator

from ask import rundir
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.panel_compliance import SYNTHESIS
from ask.records.synthesis import Synthesis
from ask.workflows.experiment import ruling


def experiment_ruling(audited: Audited) -> Iterator[str]:
    found = ruling.record(audited.run)
    if found.registration.digest() != found.sha256:
        yield f"the registration in {rundir.REQUEST} does not have the hash that it was given"
    if audited.run.load(SYNTHESIS, Synthesis).verdict != found.ruling:
        yield f"the ruling in {SYNTHESIS} is not the one that its criteria and metrics give"


RULE = Rule("experiment_ruling", experiment_ruling, "the ruling follows from what was registered")
