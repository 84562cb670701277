"""The roundtable: one packet, every seat at once, an audit, a reading, and a report that code writes."""

from ask import panel_compliance
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.tasks import Tasks
from ask.panel.forms import ANSWER
from ask.records.dag import Dag
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir
from ask.workflows.base import Workflow
from ask.workflows.roundtable import audit, steps
from ask.workflows.roundtable.graph import compile_dag
from ask.workflows.roundtable.questions import AnswerQuestion, ReaderQuestion, TurnQuestion
from ask.workflows.roundtable.report import RoundtableView
from ask.workflows.roundtable.synthesis import synthesize
from ask.workflows.shared import next_steps
from ask.workflows.shared.graph import TURN, GraphBuilder
from ask.workflows.shared.next_steps import NextStep


class Roundtable(Workflow):
    name = "roundtable"
    view = RoundtableView()
    own_tasks = Tasks(
        steps={"packet": steps.packet},
        live_steps={"rule": steps.rule, "questions": steps.questions},
        questions={ANSWER: AnswerQuestion, "read": ReaderQuestion, TURN: TurnQuestion},
    )
    role_names = {"read": "reader"}
    flags = ("--rounds", "--synthesizer")
    is_panel = True
    min_answering = panel_compliance.ROUNDTABLE_MIN_ANSWERING

    @property
    def join_task(self) -> str:
        return "join"

    def graph(self, builder: GraphBuilder) -> Dag:
        return compile_dag(builder)

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        return synthesize(run, unfinished)

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return panel_compliance.answer_rules(audited, audit.RULE)

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        if advice := synthesis.recommendation:
            return advice.option, advice.text
        majority = synthesis.final and synthesis.final.majority
        return (majority, synthesis.options[majority]) if majority else None

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        unread = any(reader.reader is None for reader in synthesis.readers)
        is_open = synthesis.finding and (synthesis.final_agreement != "unanimous" or bool(synthesis.checks))
        return next_steps.usual(synthesis, unread=unread, is_open=is_open)

    def can_go_on(self, synthesis: Synthesis) -> bool:
        return synthesis.finding
