"""A build as its files show it. Whether it succeeded is decided here, by code."""

from collections.abc import Mapping
from functools import cached_property

from ask import rundir
from ask.records import build as b
from ask.records.build import CRITIC, ENGINEER, PROPOSER, VALIDATOR
from ask.records.command import CommandRun
from ask.records.dag import Node
from ask.rundir import RunDir, node_file

LOCK, COMMIT, TEST = "lock", "commit", "test"  # the tasks
LOCK_FILE, COMMIT_FILE, SHOWN_FILE, PATCH_FILE = "criteria.json", "commit.json", "files.json", "change.patch"


class BuildState:
    """With `before`, the build as it stood when that node began."""

    def __init__(self, run: RunDir, before: Node | None = None) -> None:
        assert run.request.build
        self.run, self.plan = run, run.request.build
        nodes = run.dag.before(before.id) if before else run.dag.nodes
        self.ended = [(node, found) for node in nodes if (found := run.receipt(node.id)) and found.status != "SKIPPED"]
        self.proposals = self._read(PROPOSER, rundir.RESPONSE, b.Proposal)
        self.critiques = self._read(CRITIC, rundir.RESPONSE, b.Critique)
        self.lock = next(iter(self._read(LOCK, LOCK_FILE, b.Lock)), None)
        self.work = self._read(ENGINEER, rundir.RESPONSE, b.Work)
        self.commits = self._read(COMMIT, COMMIT_FILE, b.Commit)
        self.tests = self._read(TEST, rundir.COMMAND, CommandRun)
        self.validation = next(iter(self._read(VALIDATOR, rundir.RESPONSE, b.Validation)), None)

    def _read(self, task: str, name: str, model: type[rundir.R]) -> list[rundir.R]:
        files = (node_file(node.id, name) for node, _ in self.ended if node.task == task)
        return [self.run.load(file, model) for file in files if self.run.has(file)]

    @cached_property
    def halted(self) -> str | None:
        lost = (f"{node.id} did not count: {r.detail}" for node, r in self.ended if node.kind == "call" and not r.ok)
        return next(lost, None)

    @cached_property
    def passes(self) -> list[b.Pass]:
        """Each proposal with its critique. Only the critic closes a blocker, by leaving it out of the next."""
        passes, count = [], 0
        items = self.plan.checklist.by_id if self.plan.checklist else {}
        for place, (proposal, critique) in enumerate(zip(self.proposals, self.critiques, strict=False), 1):
            answers = {each.problem: each for later in self.proposals[place:][:1] for each in later.answers}
            problems = [
                b.Criticism(
                    id=f"P{number}",
                    answer=answers.get(f"P{number}"),
                    open=problem.severity == "blocker" and place == len(self.critiques),
                    **problem.model_dump(),
                )
                for number, problem in enumerate(critique.problems, count + 1)
            ]
            count += len(problems)
            marks = {items[each.item]: each for each in critique.checklist if each.item in items}
            passes.append(b.Pass(proposal=proposal, verdict=critique.verdict, problems=problems, checklist=marks))
        return passes + [b.Pass(proposal=proposal) for proposal in self.proposals[len(passes) :]]

    @property
    def blockers(self) -> list[str]:
        return [problem.id for each in self.passes for problem in each.problems if problem.open]

    @property
    def passing(self) -> bool:
        """Whether the tests ran on the last commit and exited 0."""
        last = self.tests[-1] if self.tests else None
        return bool(last and last.exit_code == 0 and last.commit == self.commits[-1].commit)

    @cached_property
    def shown(self) -> b.Shown:
        return self._read(COMMIT, SHOWN_FILE, b.Shown)[-1]

    @cached_property
    def output(self) -> str:
        return self.run.text(node_file(self.tests[-1].node_id, rundir.OUTPUT)) if self.tests else ""

    def criteria(self) -> list[b.Criterion]:
        findings = {each.criterion: each for each in self.validation.findings} if self.validation else {}
        return [
            b.Criterion(id=name, text=text, finding=findings.get(name), doubt=self._doubt(findings.get(name)))
            for name, text in (self.lock.criteria if self.lock else {}).items()
        ]

    def _doubt(self, finding: b.Finding | None) -> str | None:
        if finding is None:
            return "it has not been validated"
        return miscited(finding, self.shown.files, self.output) if finding.met else "the validator finds it unmet"

    def outcome(self) -> tuple[b.Outcome, str]:
        doubted = [criterion.id for criterion in self.criteria() if criterion.doubt]
        if self.halted:
            return "halted", self.halted
        if self.blockers:
            return "blocked", f"the critic's blocker {', '.join(self.blockers)} is open, so nothing was built"
        if self.lock and self.plan.test_command is None:
            return "planned", "the plan's criteria are locked, and nothing was built"
        if not (self.lock and self.tests and self.validation):
            return "halted", "it was ended before it was tested and validated"
        if not self.passing:
            return "failed", f"the tests {self.tests[-1].ending} on attempt {len(self.commits)} of {self.plan.attempts}"
        if doubted:
            return "failed", f"the tests pass, but {', '.join(doubted)} is not proven"
        return "success", "the tests pass, and every criterion has a checked citation"

    def record(self) -> b.Build:
        (outcome, why), source = self.outcome(), self.run.request.source
        return b.Build(
            outcome=outcome,
            why=why,
            roles=self.plan.roles,
            folder=source and source.folder,
            in_repository=bool(source and source.commit),
            test_command=self.plan.test_command,
            passes=self.passes,
            criteria_sha256=self.lock and self.lock.sha256,
            criteria=self.criteria(),
            commits=self.commits,
            tests=self.tests,
        )


def miscited(finding: b.Finding, files: Mapping[str, str], output: str) -> str | None:
    """What is wrong with a finding's citation. It must give the words of a line that exists."""
    if not (cited := finding.citation):
        return "it has no citation"
    if cited.file is not None and cited.file not in files:
        return f"it cites {cited.file}, which is not among the files that were shown"
    where, lines = cited.file or "the test output", (output if cited.file is None else files[cited.file]).split("\n")
    words = " ".join(cited.quote.split())
    if not (1 <= cited.line <= len(lines) and words and words in " ".join(lines[cited.line - 1].split())):
        return f"line {cited.line} of {where} does not say {words[:80]!r}"
    return None
