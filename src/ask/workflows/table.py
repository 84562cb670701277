"""Every workflow's tasks, under the names that the nodes in `dag.json` use."""

from ask.engine.tasks import Tasks
from ask.workflows import ping, roundtable

_ALL = (roundtable.TASKS, ping.TASKS)

TASKS = Tasks(
    steps={name: step for tasks in _ALL for name, step in tasks.steps.items()},
    questions={name: question for tasks in _ALL for name, question in tasks.questions.items()},
)
