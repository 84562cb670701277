"""A build: a plan that has survived a critic, a change made in a worktree, real tests, and a validator's citations."""

from ask.engine.tasks import Tasks
from ask.panel.building import COMMIT, LOCK, TEST, Building
from ask.panel.sitting import called
from ask.panel.synthesis import assemble, obstacle
from ask.records.build import CRITIC, ENGINEER, PROPOSER, VALIDATOR
from ask.records.command import START
from ask.records.dag import Dag
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir
from ask.workflows.build import making, planning
from ask.workflows.build.showing import FILES_BYTES, LISTING_BYTES, OUTPUT_BYTES
from ask.workflows.shared import steps
from ask.workflows.shared.chairs import Chairs

_INSTRUCTION_BYTES = 4000


def compile_dag(chairs: Chairs) -> Dag:
    """One line of nodes. Each finds from those before it whether it is needed."""
    request = chairs.request
    plan = request.build
    assert plan and request.source
    given = (request.brief.model_dump_json(), plan.model_dump_json())
    size = sum(len(text.encode()) for text in given) + _INSTRUCTION_BYTES + min(request.source.bytes, LISTING_BYTES)
    size += sum(file.bytes for file in (*request.attachments, *request.evidence))
    files = OUTPUT_BYTES + 2 * min(request.source.bytes, FILES_BYTES)  # with their line numbers

    def add(name: str, task: str, **fields: object) -> None:
        chairs.add(name, task, chairs.nodes[-1:], None, **fields)

    def ask(name: str, role: str, *quoted: str) -> None:
        quotes = [node.id for node in chairs.nodes if node.task in quoted]
        more = files if ENGINEER in quoted else 0
        seats = [chairs.editing(seat) if role == ENGINEER else seat for seat in chairs.speakers(plan.roles[role])]
        add(name, role, seats=seats, quotes=quotes, base_bytes=size + more)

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
    add("audit", "audit", label="code: the receipts and the lock")
    return chairs.join("build-join", chairs.nodes[-1:], 0)


def synthesize(run: RunDir, unfinished: str | None = None) -> Synthesis:
    build = Building(run).record()
    if blocked := unfinished or obstacle(run):
        build = build.model_copy(update={"outcome": "halted", "why": blocked})
    status = "PASS" if build.outcome in ("success", "planned") else "NEEDS_ATTENTION"
    return assemble(run, status=status, verdict=build.outcome, headline=build.why, seats=called(run), build=build)


TASKS = Tasks(
    steps={LOCK: planning.lock, COMMIT: making.commit, "build-join": lambda run, _: steps.join(run, synthesize(run))},
    questions={
        PROPOSER: planning.Proposer,
        CRITIC: planning.Critic,
        ENGINEER: making.Engineer,
        VALIDATOR: making.Validator,
    },
    jobs={TEST: making.Tests},
)
