"""A build's graph: one line of nodes, each of which finds from those before it whether it is needed."""

from ask.records.build import CRITIC, ENGINEER, PROPOSER, VALIDATOR
from ask.records.command import START
from ask.records.dag import Dag
from ask.workflows.build.prompts import FILES_BYTES, LISTING_BYTES, OUTPUT_BYTES
from ask.workflows.build.state import COMMIT, LOCK, TEST
from ask.workflows.shared.graph import AUDIT, GraphBuilder

_INSTRUCTION_BYTES = 4000


def compile_dag(builder: GraphBuilder) -> Dag:
    request = builder.request
    plan = request.build
    assert plan and request.source
    given = (request.brief.model_dump_json(), plan.model_dump_json())
    size = sum(len(text.encode()) for text in given) + _INSTRUCTION_BYTES + min(request.source.bytes, LISTING_BYTES)
    size += sum(file.bytes for file in (*request.attachments, *request.evidence) if not file.image)
    files = OUTPUT_BYTES + 2 * min(request.source.bytes, FILES_BYTES)  # with their line numbers

    def add(name: str, task: str, **fields: object) -> None:
        builder.add(name, task, builder.nodes[-1:], None, **fields)

    def ask(name: str, role: str, *quoted: str) -> None:
        quotes = [node.id for node in builder.nodes if node.task in quoted]
        more = files if ENGINEER in quoted else 0
        seats = [builder.editing(seat) if role == ENGINEER else seat for seat in builder.speakers(plan.roles[role])]
        images = [] if role == VALIDATOR else builder.images  # it is not shown the attachments
        add(name, role, seats=seats, quotes=quotes, base_bytes=size + more, images=images)

    add(START, START, label="code: the commit to start from")
    ask("propose", PROPOSER)
    for number in range(1, plan.passes + 1):
        ask(f"critique-{number}", CRITIC, PROPOSER, CRITIC)
        ask(f"revise-{number}", PROPOSER, PROPOSER, CRITIC)
    ask(f"critique-{plan.passes + 1}", CRITIC, PROPOSER, CRITIC)
    add(LOCK, LOCK, label="code: lock the criteria, if no blocker is open")
    if plan.test_command:
        for number in range(1, plan.attempts + 1):
            ask(f"engineer-{number}", ENGINEER, PROPOSER, ENGINEER)
            add(f"commit-{number}", COMMIT, label="code: commit the change")
            add(f"test-{number}", TEST, command=plan.test_command, timeout_s=plan.test_timeout_s)
        ask("validate", VALIDATOR, PROPOSER, ENGINEER)
    add(AUDIT, AUDIT, label="code: the receipts and the lock")
    return builder.join(builder.nodes[-1:], 0)
