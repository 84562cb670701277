"""The roundtable's own nodes that are code."""

import asyncio
from datetime import timedelta

from ask import rundir
from ask.engine.early_end import TOLD_TO_FINISH
from ask.engine.execution import POLL_S, Execution
from ask.engine.tasks import Ruling
from ask.panel import user_questions
from ask.panel.rounds import held
from ask.records.base import now
from ask.records.dag import Node
from ask.records.user_questions import UserQuestions
from ask.rundir import RunDir, node_file
from ask.views.document import plural
from ask.workflows.roundtable.prompts import round_text
from ask.workflows.shared import steps


def packet(run: RunDir, node: Node) -> Ruling:
    return steps.packet(round_text(run, node))


async def rule(execution: Execution, node: Node) -> Ruling:
    run = execution.run
    news = user_questions.unsent_notes(run.inbox(), run.hearings())  # a note may unsettle what looked settled
    return steps.go_on(execution, node, None if news else held(run, before=node.round)[-1].settled())


async def questions(execution: Execution, node: Node) -> Ruling:
    """Put the seats' questions to the person, and wait. A resumed run gives them the whole time again."""
    run, file = execution.run, node_file(node.id, rundir.HEARING)
    earlier = [each for each in run.hearings() if each.round < node.round]
    patience = execution.plan.settings.answer_timeout
    last = held(run, before=node.round)[-1]
    opened = UserQuestions(
        node_id=node.id,
        round=node.round,
        open=True,
        closes_at=now() + timedelta(seconds=execution.watcher.patience_s if patience is None else patience),
        questions=user_questions.merged(last.round_state.members, last.claim_tally.question_groups(), earlier),
    )
    written = None
    current = run.load(file, UserQuestions) if run.has(file) else opened
    while current.open:
        # Under the lock, every answer is either read here or refused as late.
        with run.posting():
            current = user_questions.heard(opened, run.inbox(), earlier)
            if now() >= current.closes_at or execution.finishing.done() or execution.time_left() <= 0:
                current = current.model_copy(update={"open": False})
            if current != written:
                run.write(file, current.to_json())
        if current.open and not written:
            execution.watcher.asking(current)
        written = current
        await asyncio.sleep(POLL_S if current.open else 0)

    execution.read_inbox()
    if execution.finishing.done() or execution.time_left() <= 0:
        return Ruling("PASS", TOLD_TO_FINISH if execution.finishing.done() else "the deadline ran out", stop=True)
    answered = len(current.questions) - len(current.unanswered)
    notes = f", and {plural(len(current.notes), 'note')}" if current.notes else ""
    return Ruling("PASS", f"{answered} of {plural(len(current.questions), 'question')} answered{notes}")
