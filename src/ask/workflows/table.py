"""Every workflow, and its tasks under the names that the nodes in `dag.json` use."""

from collections.abc import Callable
from typing import NamedTuple

from ask import rundir
from ask.engine.tasks import Tasks
from ask.panel import synthesis
from ask.records.dag import Dag, Node
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir, node_file
from ask.workflows import build, chain, compete, experiment, one_shot, ping, roundtable, shared
from ask.workflows.shared.chairs import Chairs
from ask.workflows.shared.questions import SeatQuestion


class Workflow(NamedTuple):
    compile_dag: Callable[[Chairs], Dag]
    synthesize: Callable[[RunDir, str | None], Synthesis]  # given why the run is unfinished, if it is


WORKFLOWS = {
    "roundtable": Workflow(roundtable.compile_dag, synthesis.roundtable),
    "one-shot": Workflow(one_shot.compile_dag, one_shot.synthesize),
    "compete": Workflow(compete.compile_dag, compete.synthesize),
    "chain": Workflow(chain.compile_dag, chain.synthesize),
    "critique": Workflow(chain.compile_dag, chain.synthesize),
    "build": Workflow(build.compile_dag, build.synthesize),
    "experiment": Workflow(experiment.compile_dag, experiment.synthesize),
}

_ALL = (
    shared.TASKS,
    roundtable.TASKS,
    one_shot.TASKS,
    compete.TASKS,
    chain.TASKS,
    build.TASKS,
    experiment.TASKS,
    ping.TASKS,
)

TASKS = Tasks(
    steps={name: step for tasks in _ALL for name, step in tasks.steps.items()},
    live_steps={name: step for tasks in _ALL for name, step in tasks.live_steps.items()},
    questions={name: question for tasks in _ALL for name, question in tasks.questions.items()},
    jobs={name: job for tasks in _ALL for name, job in tasks.jobs.items()},
)


def packet_of(run: RunDir, node: Node) -> str:
    """What a node sends to a model, as far as that can be known now."""
    if node.kind == "command":
        return ""
    if not node.letter:
        return TASKS.questions[node.task](run, node).prompt(run.dag.candidates(node)[0])
    if node in run.dag.links():
        question = TASKS.questions[node.task](run, node)
        assert isinstance(question, SeatQuestion)
        return question.packet
    step = run.dag.by_id[node.needs[0]]
    file = node_file(step.id, rundir.PACKET)
    return run.text(file) if run.has(file) else TASKS.steps[step.task](run, step).files[rundir.PACKET]
