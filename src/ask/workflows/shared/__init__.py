"""The parts that workflows are made of: chairs, packets, a seat's question, research, the audit and the join."""

from ask.engine.tasks import Tasks
from ask.panel.research import RESEARCH
from ask.records.command import START
from ask.workflows.shared import source, steps
from ask.workflows.shared.questions import FreeQuestion
from ask.workflows.shared.research import ResearchQuestion

TASKS = Tasks(
    steps={"audit": steps.audit, START: source.start}, questions={"say": FreeQuestion, RESEARCH: ResearchQuestion}
)
