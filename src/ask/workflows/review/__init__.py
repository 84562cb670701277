"""A review: a panel looks for the bugs in a change, and code locates, merges and ranks what it finds.

It has a roundtable's graph and vote, and is stored under that name.
"""

from dataclasses import replace
from pathlib import Path

from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.panel.forms import FIND
from ask.records.dag import Dag
from ask.records.errors import BadInput
from ask.records.synthesis import Synthesis
from ask.request.options import RunOptions
from ask.request.subject import Subject
from ask.request.text import STDIN
from ask.rundir import RunDir
from ask.workflows.review import audit, following, prompts
from ask.workflows.review.change import Target
from ask.workflows.review.formats import FORMATS
from ask.workflows.review.report import ReviewView
from ask.workflows.review.subject import ChangeSubject
from ask.workflows.review.synthesis import synthesize, with_checks
from ask.workflows.roundtable import Roundtable
from ask.workflows.roundtable.graph import compile_dag
from ask.workflows.shared import next_steps
from ask.workflows.shared.graph import TURN, GraphBuilder
from ask.workflows.shared.next_steps import NextStep

_QUESTIONS = {FIND: prompts.FindingsQuestion, "read": prompts.FindingsReaderQuestion, TURN: prompts.ReviewTurnQuestion}


class Review(Roundtable):
    variant = "review"
    view = ReviewView(FORMATS)
    own_tasks = replace(Roundtable.own_tasks, steps={"packet": prompts.packet}, questions=_QUESTIONS)
    takes_brief = False
    follows_blind = True

    def __init__(self, target: Target | None = None) -> None:
        self.target = target or Target()

    def subject(self, given: str | Path | None, run_options: RunOptions) -> Subject:
        """`given` is a revision. With none, the change is all that is not yet committed."""
        if self.target.patch == STDIN and STDIN in (*run_options.attach_files, *run_options.evidence):
            raise BadInput("Standard input cannot be both the diff and an attachment. Put one of them in a file.")
        return ChangeSubject.of(str(given) if given else None, self.target).with_files(run_options)

    def after(self, subject: Subject, earlier: Synthesis) -> Subject:
        if not earlier.review:
            raise BadInput("--after takes a review that has findings to compare, and that run has none. Leave it out.")
        assert isinstance(subject, ChangeSubject)
        return replace(subject, earlier=following.to_follow(earlier.review))

    def graph(self, builder: GraphBuilder) -> Dag:
        return compile_dag(builder, FIND, prompts.packet_bytes, prompts.reader_bytes(builder.request))

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        return synthesize(run, unfinished)

    def as_shown(self, run: RunDir, synthesis: Synthesis) -> Synthesis:
        return with_checks(synthesis)

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return [*super().audit_rules(audited), audit.RULE]

    def claims(self, synthesis: Synthesis) -> dict[str, tuple[str, str]]:
        findings = synthesis.review.findings if synthesis.review else []
        return {each.id: (each.claim, each.text) for each in findings} | super().claims(synthesis)

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        findings = synthesis.review.findings if synthesis.review else []
        steps = [step for step in next_steps.usual(synthesis, decides=False) if step != next_steps.AUDIT]
        if unchecked := next((each for each in findings if each.standing not in ("proven", "refuted")), None):
            steps.append(NextStep("Prove a bug", "check", ("--claim", unchecked.id, "--expect-fail", "--", "COMMAND")))
        is_open = any(each.standing in ("lone", "doubted") for each in findings)
        if is_open and self.can_go_on(synthesis) and next_steps.has_rounds_left(synthesis):
            steps.append(NextStep("Settle the rest", "revise"))
        again = [NextStep("After fixing", "review --after")] if findings else []
        return [*steps, *again, next_steps.AUDIT]
