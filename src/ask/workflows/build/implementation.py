"""Engineer, commit, test, and validate."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from ask import key_gate
from ask.engine.tasks import Job, Place, Ruling, Verdict
from ask.panel import reading
from ask.panel.markdown import one_line
from ask.panel.reasoning import without_reasoning
from ask.panel.schemas import TEXT, many, maybe, one_of, record
from ask.records.build import Commit, Shown, Validation, Work
from ask.records.call import Reply
from ask.records.command import CommandRun
from ask.records.dag import Node
from ask.records.seat import Seat
from ask.repository import LINK, SUBMODULE, Entry
from ask.rundir import RunDir, node_file
from ask.views.document import plural
from ask.workflows.build.prompts import OUTPUT_BYTES, RoleQuestion, numbered, shown
from ask.workflows.build.state import COMMIT_FILE, PATCH_FILE, SHOWN_FILE, BuildState, miscited
from ask.workflows.shared.source import checked_out, repository_of, started

_TEST = re.compile(r"(^|/)(tests?|specs?|__tests__|testdata)/|(^|[/._-])(tests?|spec)[._-][^/]*$|Tests?\.\w+$")
_TEST_SETUP = re.compile(
    r"conftest\.py|sitecustomize\.py|\.?pytest\.(ini|toml|py)|tox\.ini|setup\.cfg|pyproject\.toml|noxfile\.py|package\.json"
    r"|(GNUm|M|m)akefile|justfile|Cargo\.toml|(jest|vitest|playwright)\.config\.\w+"
)
# With the spellings that Windows and macOS take for it.
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)


def _head(build_state: BuildState) -> str:
    return build_state.commits[-1].commit if build_state.commits else started(build_state.run).commit


class Engineer(RoleQuestion):
    deed = "change"
    schema = record(summary=TEXT, files=many(record(path=TEXT, content=maybe(TEXT))))

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.repository = repository_of(run)
        self._asked_for: list[str] = []  # files that a refused reply would have replaced unseen

    def needless(self) -> str | None:
        build_state = self.build_state
        if build_state.halted or not build_state.lock:
            return build_state.halted or "the criteria were not locked"
        return "the tests pass" if build_state.passing else None

    def workspace(self, seat: Seat) -> AbstractContextManager[Place | None]:
        writes = seat.access == "write"
        return checked_out(self.run, _head(self.build_state), for_command=False) if writes else nullcontext()

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return self.repository.entries(_head(self.build_state))

    def _shown(self) -> Shown:
        build_state = self.build_state
        changed = build_state.commits[-1].changes if build_state.commits else {}
        printed = set(re.findall(r"[\w./-]+\w", build_state.output[-OUTPUT_BYTES:]))
        wanted = [*self._asked_for, *changed, *build_state.proposals[-1].files, *sorted(printed)]
        return shown(self.repository, self._entries, wanted)

    def prompt(self, seat: Seat) -> str:
        self._asked_for.clear()  # a fallback has not seen what another seat's repair was shown
        return super().prompt(seat)

    def text(self, fault: str = "", reply: str = "") -> str:
        return self.render(fault, reply, shown=self._shown(), output=self.build_state.output[-OUTPUT_BYTES:])

    def accept(self, reply: str) -> tuple[Work, str]:
        found = reading.checked(reply, Work, self._faults)
        return found, f"“{one_line(found.summary)[:160]}”"

    def judge(self, reply: Reply) -> Verdict:
        verdict = super().judge(reply)
        if verdict.outcome == "responded":
            work = Work.model_validate_json(verdict.text)
        elif verdict.repair and reply.edits and self.repository.changes(_head(self.build_state), reply.edits):
            # Its work is in the tree. A repair would start again from a clean checkout, only to have it say so in JSON.
            work = Work(summary=without_reasoning(reply.text))
            verdict = Verdict(
                "responded", "edited the files", warnings=("its reply was not the JSON that was asked for",)
            )
        else:
            return verdict
        return replace(verdict, text=work.model_copy(update={"edits": reply.edits}).to_json())

    def _faults(self, found: Work) -> Iterator[str]:
        paths, seen = [file.path for file in found.files], self._shown().files
        yield from reading.each_once("file", paths, paths)
        written = [file.path for file in found.files if file.content is not None]
        after = {*written, *(path for path in self._entries if path not in paths)}
        folders = {str(folder) for path in after for folder in PurePosixPath(path).parents}
        for path in paths:
            if why := _refusal(path, self._entries):
                yield f"the path {path!r} is refused: {why}"
            elif path in written and (path in folders or after & set(map(str, PurePosixPath(path).parents))):
                yield f"the path {path!r} would be a file and a folder at once"
            elif path in self._entries and path not in seen:
                self._asked_for.append(path)
                yield f"it replaces {path}, which it had not been shown"


def _refusal(path: str, entries: Mapping[str, Entry]) -> str | None:
    parts = path.split("/")
    if {"", ".", ".."} & set(parts) or re.match(r"[A-Za-z]:", path) or "\\" in path or not path.isprintable():
        return "it must stay inside the worktree, as a plain relative path with forward slashes"
    if len(path) > 1000 or any(len(part.encode()) > 255 for part in parts):
        return "it is too long"
    if any(map(_GIT_FOLDER.fullmatch, parts)):
        return "it enters .git"
    links = {name.casefold() for name, entry in entries.items() if entry.mode in (LINK, SUBMODULE)}
    if any("/".join(parts[:end]).casefold() in links for end in range(1, len(parts) + 1)):
        return "it follows a link or enters a submodule"
    return None


def commit(run: RunDir, node: Node) -> Ruling:
    build_state, repository = BuildState(run, node), repository_of(run)
    if len(build_state.work) == len(build_state.commits):
        return Ruling("SKIPPED", "there is no new work")
    work, parent, start = build_state.work[-1], _head(build_state), started(run).commit
    tree = repository.with_files(work.edits or parent, {file.path: file.content for file in work.files})
    title = f"{run.request.brief.title[:60]} (attempt {len(build_state.work)})"
    made = repository.commit(tree, parent, f"{title}\n\n{work.summary[:4000]}\n", run.request.created_at)
    repository.advance(branch := f"ask/{run.id}", made)

    changes, named = repository.changes(start, made), set(re.findall(r"[\w./-]+", build_state.plan.test_command or ""))
    tests = [
        path
        for path, how in changes.items()
        if _TEST_SETUP.fullmatch(PurePosixPath(path).name)
        or (how != "added" and (_TEST.search(path) or {path, f"./{path}"} & named))
    ]
    lines = repository.patch(start, made).decode(errors="surrogateescape")  # a line beside a change may hold a key
    run.write(patch := node_file(node.id, PATCH_FILE), key_gate.masked(lines).encode(errors="surrogateescape"))
    done = Commit(
        commit=made,
        parent=parent,
        branch=branch,
        summary=work.summary,
        changes=changes,
        tests_changed=tests,
        patch=patch,
    )
    visible = shown(repository, repository.entries(made), [*changes, *build_state.proposals[-1].files])
    files = {COMMIT_FILE: done.to_json(), SHOWN_FILE: visible.to_json()}
    return Ruling("PASS", f"{made[:10]}, {plural(len(changes), 'file')} changed", files)


class Tests(Job):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.build_state = BuildState(run, node)

    def needless(self) -> str | None:
        return "there is no new commit" if len(self.build_state.tests) == len(self.build_state.commits) else None

    def place(self) -> AbstractContextManager[Place]:
        return checked_out(self.run, _head(self.build_state), for_command=True)

    def rule(self, ended: CommandRun) -> Ruling:
        return Ruling("PASS" if ended.exit_code == 0 else "FAIL", f"the tests {ended.ending}")


class Validator(RoleQuestion):
    """Its template is given nothing of the brief, the plan, the debate or the engineer's own account."""

    deed = "validation"
    closing = True

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.criteria = list(lock.criteria) if (lock := self.build_state.lock) else []
        citation = record(file=maybe(TEXT), line={"type": "integer"}, quote=TEXT)
        finding = record(
            criterion=one_of(self.criteria), reason=TEXT, citation=maybe(citation), met={"type": "boolean"}
        )
        self.schema = record(findings=many(finding))
        self._strict = True

    def needless(self) -> str | None:
        return self.build_state.halted or (None if self.build_state.tests else "nothing was tested")

    def text(self, fault: str = "", reply: str = "") -> str:
        build_state = self.build_state
        files = {path: numbered(text) for path, text in build_state.shown.files.items()}
        return self.render(fault, reply, files=files, output=numbered(build_state.output, OUTPUT_BYTES))

    def accept(self, reply: str) -> tuple[Validation, str]:
        found = reading.checked(reply, Validation, self._faults)
        return found, f"finds {sum(each.met for each in found.findings)} of {len(found.findings)} met"

    def judge_repair(self, first: Verdict, original: Reply, reply: Reply) -> Verdict:
        """A citation that is still wrong costs its own criterion, not the others'."""
        self._strict = False
        try:
            return super().judge_repair(first, original, reply)
        finally:
            self._strict = True

    def _faults(self, found: Validation) -> Iterator[str]:
        yield from reading.each_once("finding for", self.criteria, [each.criterion for each in found.findings])
        files, output = self.build_state.shown.files, self.build_state.output
        for each in found.findings:
            if self._strict and each.met and (why := miscited(each, files, output)):
                yield f"{each.criterion}: {why}"
