"""The roundtable: one packet, every seat at once, an audit, a reading, and a report that code writes."""

from ask.engine.tasks import Tasks
from ask.workflows.roundtable import steps
from ask.workflows.roundtable.questions import ReaderQuestion, SeatQuestion

TASKS = Tasks(
    steps={"packet": steps.packet, "audit": steps.audit, "join": steps.join},
    questions={"answer": SeatQuestion, "read": ReaderQuestion},
)
