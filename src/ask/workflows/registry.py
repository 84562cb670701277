"""Every workflow by its name. Each is loaded when it is first used."""

from functools import cache
from pkgutil import resolve_name

from ask import rundir
from ask.records.result import Preview
from ask.records.synthesis import Synthesis
from ask.rundir import Damaged, RunDir
from ask.workflows.base import Workflow

WORKFLOWS = {
    "roundtable": "ask.workflows.roundtable:Roundtable",
    "review": "ask.workflows.review:Review",
    "one-shot": "ask.workflows.one_shot:OneShot",
    "compete": "ask.workflows.compete:Compete",
    "chain": "ask.workflows.chain:Chain",
    "critique": "ask.workflows.chain:Critique",
    "build": "ask.workflows.build:Build",
    "experiment": "ask.workflows.experiment:Experiment",
    "flow": "ask.workflows.flow:Flow",
    "ping": "ask.workflows.ping:Ping",
}
DEFAULT = next(iter(WORKFLOWS))


@cache
def named(name: str) -> Workflow:
    if name not in WORKFLOWS:
        raise Damaged(rundir.DAG, f"names the workflow {name[:80]}, which this release of ask does not have")
    workflow: Workflow = resolve_name(WORKFLOWS[name])()
    return workflow


def of(run: RunDir) -> Workflow:
    return named(run.dag.variant or run.dag.workflow_mode)


def behind(shown: Synthesis | Preview) -> Workflow:
    return named(shown.variant or shown.workflow)
