"""A workflow from a file: the user's own graph of seats and prompts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ask import panel_compliance
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.tasks import Ruling, Tasks
from ask.handlers.registry import Handlers
from ask.panel.synthesis import assemble, missing_research, obstacle
from ask.records.dag import Dag, Node
from ask.records.errors import BadInput
from ask.records.flow import FlowNode, FlowOutcome, FlowPlan, NodeResult
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.request import text as texts
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.views.document import listed, plural
from ask.workflows.base import Workflow
from ask.workflows.flow import audit, file, nodes, seats
from ask.workflows.flow.nodes import answers_of, calls_of, plan_of
from ask.workflows.flow.report import FlowView, final_answers
from ask.workflows.shared import next_steps
from ask.workflows.shared.graph import AUDIT, GraphBuilder, slugs
from ask.workflows.shared.next_steps import NextStep

_BEGIN, _SPEAK = "flow-begin", "flow-node"  # tasks
_SEAT_CHARS = 22  # of a call's id, which also has its node's name
_FOR_PANELS = ("equal_context", "isolation", "packet_hashes", "votes", "own_windows")  # rules that read only rounds


def conflict(flag: str) -> BadInput:
    return BadInput(f"{flag} cannot go with --dag-file, whose file says who is asked and in what order. Leave it out.")


def _begin(run: RunDir, node: Node) -> Ruling:
    """A graph has one entry, however many of the file's nodes need nothing."""
    plan = plan_of(run.request)
    return Ruling("PASS", f"{plural(len(plan.nodes), 'node')} from {plan.file}")


@dataclass
class Flow(Workflow):
    path: str | Path = ""

    name = "flow"
    topology = "sequential"
    view = FlowView()
    own_tasks = Tasks(steps={_BEGIN: _begin}, questions={_SPEAK: nodes.NodeQuestion})

    @property
    def needs_panel(self) -> bool:
        return False

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        given = {
            "--handler": run_options.handlers,
            "--panel": run_options.panel,
            "--synthesizer": run_options.synthesizers,
            "--rounds": run_options.rounds != 1,
            "--grace": run_options.settings.grace is not None,
        }
        if flag := next((flag for flag, value in given.items() if value), None):
            raise conflict(flag)
        if not str(self.path).strip():
            raise BadInput("--dag-file needs the path of a workflow file.")
        path = Path(self.path)
        panel, planned = seats.seated(file.read(path), seating, Handlers(request.settings))
        unused = ["The seats that the brief names do not sit, since the workflow file names its own."]
        warnings = [*request.warnings, *(unused if request.brief.handlers else [])]
        plan = FlowPlan(file=texts.name_of(path.name), nodes=planned)
        return request.model_copy(update={"flow": plan, "seats": panel, "warnings": warnings})

    def instructions(self, request: Request) -> Mapping[str, str]:
        return {
            f"Node {node.name}": (f"(after {listed(node.needs)}) " if node.needs else "") + node.prompt
            for node in plan_of(request).nodes
        }

    def graph(self, builder: GraphBuilder) -> Dag:
        plan = plan_of(builder.request)
        begin = builder.add(file.BRIEF, _BEGIN, builder.research([]), label="the brief, for every node")
        for node in plan.nodes:
            inputs, names = calls_of(node.needs, builder.nodes), [builder.names[place] for place in node.seats]
            quotes = [*builder.found(), *(call.id for call in inputs)]
            size = nodes.size_of(builder.request, node, len(inputs))
            # No node's name has two dashes in a row, so no call takes the id of another.
            ids = slugs(names, f"{node.name}--", _SEAT_CHARS) if names[1:] else [node.name]
            for name, call in zip(names, ids, strict=True):
                builder.seat(name, call, _SPEAK, inputs or [begin], None, size, quotes=quotes, label=node.name)
        ends = calls_of(plan.final, builder.nodes)
        return builder.join([builder.add(AUDIT, AUDIT, ends, label="code: each packet has only what it needs")], 1)

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        plan = plan_of(run.request)
        calls = [each.result() for each in answers_of((node.name for node in plan.nodes), run)]
        answered = {call.role for call in calls if call.counted}
        silent = [name for name in plan.final if name not in answered]
        no_answer = f"no final answer came from the {'nodes' if silent[1:] else 'node'} {listed(silent)}"
        blocked = unfinished or obstacle(run) or (no_answer if silent == plan.final else None)
        gaps = [*([no_answer] if silent else []), *filter(None, [missing_research(run)])]
        counted = f"{sum(call.counted for call in calls)} of {plural(len(calls), 'answer')} counted"
        is_whole = not gaps and all(call.counted for call in calls)
        return assemble(
            run,
            status="NEEDS_ATTENTION" if blocked else "PASS" if is_whole else "DEGRADED",
            headline=blocked or ", and ".join([counted, *(["the audit holds"] if is_whole else gaps)]),
            seats=calls,
            thread=[],
            flow=FlowOutcome(file=plan.file, nodes=[_result(run, node, plan) for node in plan.nodes]),
        )

    def audit_rules(self, audited: Audited) -> list[Rule]:
        shared = [rule for rule in panel_compliance.answer_rules(audited) if rule.name not in _FOR_PANELS]
        return [*audit.RULES, *shared]

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        if synthesis.status == "NEEDS_ATTENTION":
            return None
        names = list(dict.fromkeys(each.role or "" for each in final_answers(synthesis)))
        return None, f"the answer of {listed(names)}"

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        return next_steps.usual(synthesis)


def _result(run: RunDir, node: FlowNode, plan: FlowPlan) -> NodeResult:
    receipts = [run.call_receipt(call.id) for call in calls_of([node.name], run.dag.nodes)]
    inputs = {call.id: run.call_receipt(call.id) for call in calls_of(node.needs, run.dag.nodes)}
    return NodeResult(
        **node.model_dump(include={"name", "needs", "prompt"}),
        final=node.name in plan.final,
        skipped=any(receipt and receipt.status == "SKIPPED" for receipt in receipts),
        missing=[name for name, receipt in inputs.items() if receipt and not receipt.counted],
    )
