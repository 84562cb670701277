"""The roundtable: one packet, every seat at once, an audit, a reading, and a report that code writes."""

from ask.engine.tasks import Tasks
from ask.panel.forms import ANSWER
from ask.workflows.roundtable import steps
from ask.workflows.roundtable.graph import compile_dag
from ask.workflows.roundtable.questions import AnswerQuestion, ReaderQuestion, TurnQuestion

__all__ = ["TASKS", "compile_dag"]

TASKS = Tasks(
    steps={"packet": steps.packet, "join": steps.join},
    live_steps={"rule": steps.rule, "questions": steps.questions},
    questions={ANSWER: AnswerQuestion, "read": ReaderQuestion, "turn": TurnQuestion},
)
