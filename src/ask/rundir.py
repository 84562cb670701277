"""A run's directory, which is its only state. This is the one module that knows the names of its files."""

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ask import files, key_gate, system
from ask.hashing import PrefixHasher
from ask.locks import RunLocks
from ask.records.addendum import Addendum
from ask.records.base import FORMAT_VERSION, Record, now
from ask.records.dag import JOIN, Dag
from ask.records.errors import BadInput
from ask.records.receipt import CallReceipt, Entry, Glimpse, Receipt, SavedReply
from ask.records.request import Request, Settings
from ask.records.result import CompileStatus, ExecutionStatus
from ask.records.run_names import slug, stamp
from ask.records.user_questions import Message, UserQuestions

REQUEST = "request.json"
DAG = "dag.json"
COMPILE_STATUS = "compile-status.json"
EXECUTION_STATUS = "execution-status.json"
JOURNAL = "journal.jsonl"
INITIAL_CHART = "dag-chart.initial.txt"
FINAL_CHART = "dag-chart.final.txt"
DETACHED_LOG = "detached.log"
INTERVIEW = "interview-required.json"
TAU_RECEIPTS = "tau-receipts"
DAG_RECEIPT = f"{TAU_RECEIPTS}/dag-receipt.json"
NODES = "node-artifacts"
ADDENDA = "addenda"
REPOSITORY = "repository"  # of a folder that had none
WORKTREE = "worktree"  # only while a node works in it
_INBOX = "inbox"

# Inside a node's folder.
RECEIPT = "node-receipt.json"
PACKET = "packet.md"
PROMPT = "prompt.md"
RAW_RESPONSE = "response.raw.md"
RESPONSE = "response.md"
RESTATEMENT = "restatement.md"
AUDIT = "audit.json"
SYNTHESIS = "synthesis.json"
HEARING = "hearing.json"
START = "start.json"
COMMAND = "command.json"
OUTPUT = "output.txt"
_GLIMPSE = ".glimpse.json"  # hidden, so that no receipt covers it
RECOVERED_RESPONSE = "response.recovered.md"  # only in the older tool's runs

R = TypeVar("R", bound=Record)
AnyReceipt = TypeVar("AnyReceipt", bound=Receipt)


class Damaged(BadInput):
    """A file of a run is missing or cannot be read."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"The run's {path} {why}. `panel-audit` on the run lists all that has changed.")
        self.problem = f"{path} {why}"


class Missing(Damaged):
    def __init__(self, path: str) -> None:
        super().__init__(path, "is missing")


class Busy(BadInput):
    def __init__(self, run_id: str) -> None:
        super().__init__(f"Run {run_id} is being executed by another process. Follow it with `show --wait`.")


def node_file(node: str, name: str) -> str:
    return f"{NODES}/{node}/{name}"


def command_spec(node: str) -> str:
    return f"command-specs/{node}/tau-dispatch-command.json"


def attempt_file(node: str, number: int, suffix: str = "json") -> str:
    return node_file(node, f"attempt-{number}.{suffix}")


def addendum_file(number: int) -> str:
    return f"{ADDENDA}/{number}.json"


def as_json(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


class RunDir:
    """Paths are given relative to the run, with forward slashes, so that a run can be moved."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.id, self._folder = self.path.name, str(self.path)
        self._hasher = PrefixHasher()
        self._receipts: dict[str, tuple[bytes, Receipt]] = {}

    @classmethod
    def create(cls, root: Path, title: str, name: str | None = None) -> "RunDir":
        """A new, private directory. Unless it is given a name, that sorts by the time of its making."""
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if name:
            (root / name).mkdir(mode=0o700)
            return cls(root / name)
        while True:
            path = root / f"{stamp(now())}-{slug(title)}"
            with suppress(FileExistsError):
                path.mkdir(mode=0o700)
                return cls(path)

    def locate(self, name: str) -> Path:
        return Path(self._inside(name))

    def _inside(self, name: str) -> str:
        return self._found(name)[0]

    def _found(self, name: str) -> tuple[str, bool]:
        """Someone else's run is data: neither a name in it nor a link may lead outside."""
        if not (found := files.inside(self._folder, name)):
            raise Damaged(name, "leads outside the run")
        return found

    def has(self, name: str) -> bool:
        return self._found(name)[1]

    def data(self, name: str) -> bytes:
        path, is_file = self._found(name)
        if not is_file:
            raise Missing(name)
        try:
            with open(path, "rb", buffering=0) as file:
                return file.read()
        except OSError as error:
            raise Damaged(name, f"cannot be read ({error.strerror})") from error

    def text(self, name: str) -> str:
        return self.data(name).decode(errors="replace")

    def hash(self, name: str) -> str:
        return self.hash_of(self.data(name))

    def hash_of(self, data: bytes) -> str:
        return self._hasher.sha256(data)

    def load(self, name: str, model: type[R]) -> R:
        return self._parsed(name, self.data(name), model)

    def _parsed(self, name: str, data: bytes, model: type[R]) -> R:
        try:
            return model.model_validate_json(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise Damaged(name, f"is damaged ({'.'.join(map(str, first['loc'])) or 'JSON'}: {first['msg']})") from error

    def json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.data(name)))
        except (ValueError, TypeError, RecursionError) as error:
            raise Damaged(name, "is not a JSON object") from error

    def names_in(self, folder: str) -> list[str]:
        """A folder's entries. Hidden ones belong to a write in progress or to a file manager."""
        path = self._inside(folder)
        return sorted(name for name in os.listdir(path) if name[0] != ".") if os.path.isdir(path) else []

    def write(self, name: str, content: str | bytes, *, sync_folder: bool = True) -> None:
        """The file is whole or absent, and on disk when this returns.

        A node's file that nothing rests on until its receipt can leave `sync_folder` to `write_receipt`.
        """
        path = self._inside(name)
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        with files.replacing(path, files.PRIVATE, sync_folder=sync_folder) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def write_receipt(self, node: str, content: str | bytes) -> None:
        """One sync puts the names of all the node's files on disk first, so no receipt is ever there without them."""
        system.sync_folder(self._inside(f"{NODES}/{node}"))
        self.write(node_file(node, RECEIPT), content)

    # What was compiled.

    @property
    def is_ours(self) -> bool:
        """False for a run of the older tool. Any one of these marks is enough, so removing one proves nothing."""
        marks = [(REQUEST, b'"format_version"'), (DAG, b'"base_bytes"'), (node_file(JOIN, RECEIPT), b'"files"')]
        return self.has(node_file("packet", RECEIPT)) or any(self.has(n) and m in self.data(n) for n, m in marks)

    def looks_like_a_run(self) -> bool:
        return any((self.path / name).exists() for name in (NODES, REQUEST, DAG))

    @cached_property
    def request(self) -> Request:
        request = self.load(REQUEST, Request)
        if request.format_version > FORMAT_VERSION:
            raise Damaged(REQUEST, f"has format {request.format_version}, which needs a newer release of ask")
        return request

    @cached_property
    def dag(self) -> Dag:
        try:
            return Dag.from_tau(self.json(DAG))
        except ValueError as error:
            raise Damaged(DAG, f"is damaged ({str(error).splitlines()[0]})") from error

    @cached_property
    def compiled(self) -> CompileStatus:
        return self.load(COMPILE_STATUS, CompileStatus)

    @property
    def summary(self) -> str:
        """The report as Markdown, named for its workflow."""
        return node_file(JOIN, f"{self.dag.workflow_mode}-summary.md")

    def compiled_files(self) -> list[str]:
        return [REQUEST, DAG, COMPILE_STATUS, INITIAL_CHART, *(command_spec(node.id) for node in self.dag.dispatched())]

    # What was executed.

    def execution(self) -> ExecutionStatus | None:
        return self.load(EXECUTION_STATUS, ExecutionStatus) if self.has(EXECUTION_STATUS) else None

    def was_executed(self) -> bool:
        return self.is_done(JOIN) or any(entry.event == "start" for entry in self.journal())

    def has_begun(self, command: str) -> bool:
        marked = self.has(node_file(command, COMMAND))
        return marked or any(entry.event == "command" and entry.node == command for entry in self.journal())

    def is_done(self, node: str) -> bool:
        return self.has(node_file(node, RECEIPT))

    def receipt(self, node: str) -> Receipt | None:
        if self.dag.by_id[node].kind == "call":
            return self.call_receipt(node)
        return self._receipt(node, Receipt)

    def call_receipt(self, node: str) -> CallReceipt | None:
        return self._receipt(node, CallReceipt)

    def _receipt(self, node: str, model: type[AnyReceipt]) -> AnyReceipt | None:
        """The file is read every time, so that an edit is seen. It is parsed again only if its bytes have changed."""
        try:
            data = self.data(name := node_file(node, RECEIPT))
        except Missing:
            return None
        last_data, last = self._receipts.get(node, (None, None))
        if data == last_data and type(last) is model:
            return last
        receipt = self._parsed(name, data, model)
        self._receipts[node] = data, receipt
        return receipt

    def halts(self, node: str) -> Receipt | None:
        """Its receipt, if that skips the nodes which name it in `unless`."""
        receipt = self.receipt(node)
        return receipt if receipt and (receipt.stop or receipt.status == "SKIPPED") else None

    def node_files(self, node: str) -> list[str]:
        return [node_file(node, name) for name in self.names_in(f"{NODES}/{node}") if name != RECEIPT]

    def saved_replies(self, node: str) -> list[SavedReply]:
        saved: list[SavedReply] = []
        while self.has(name := attempt_file(node, len(saved) + 1)):
            saved.append(self.load(name, SavedReply))
        return saved

    def leave_glimpse(self, node: str, glimpse: Glimpse | None) -> None:
        """None removes it. Nothing rests on a glimpse, so it waits for no disk and fails in silence."""
        path = self._inside(node_file(node, _GLIMPSE))
        with suppress(OSError):
            if glimpse is None:
                os.unlink(path)
            else:
                with files.replacing(path, files.PRIVATE, durable=False) as file:
                    file.write(glimpse.to_json_bytes())

    def glimpse(self, node: str) -> Glimpse | None:
        with suppress(Damaged):
            return self.load(node_file(node, _GLIMPSE), Glimpse)
        return None

    def seal(self) -> str | None:
        return self.hash(node_file(JOIN, RECEIPT)) if self.is_done(JOIN) else None

    def inherit(self, parent: "RunDir", nodes: Sequence[str]) -> None:
        for node in nodes:
            done = parent.is_done(node)
            for name in parent.node_files(node):
                self.write(name, parent.data(name), sync_folder=not done)
            if done:
                self.write_receipt(node, parent.data(node_file(node, RECEIPT)))
        if parent.locate(REPOSITORY).is_dir():
            shutil.copytree(parent.locate(REPOSITORY), self.locate(REPOSITORY), symlinks=True)

    def log(self, event: str, **fields: Any) -> None:
        """Append to the journal. The line is on disk when this returns."""
        entry = Entry.model_validate({"at": now(), "event": event, **fields})
        files.append(self._inside(JOURNAL), entry.model_dump_json(exclude_none=True).encode() + b"\n")

    def journal(self) -> list[Entry]:
        """Its complete lines. A line torn by a crash belongs to a call that was never made."""
        entries = []
        for line in self.data(JOURNAL).split(b"\n") if self.has(JOURNAL) else []:
            with suppress(ValidationError):
                entries.append(Entry.model_validate_json(line))
        return entries

    def recall_keys(self) -> None:
        """Tell the gate of this run's keys, before anything is added to the run or made from it."""
        key_gate.watch(self.request.key_variables)
        key_gate.recognise(each for entry in self.journal() for each in entry.key_fingerprints or ())

    def settings(self) -> Settings:
        """Those that the run was last executed with."""
        last = next((entry.settings for entry in reversed(self.journal()) if entry.settings is not None), None)
        return self.request.settings if last is None else Settings.model_validate(last)

    # What others hand to it: messages while it runs, and addenda once it is sealed.

    def posting(self) -> AbstractContextManager[object]:
        """Held to check that a message is in time and drop it, to close a hearing, and to add an addendum."""
        return self._locks.for_posting()

    def drop(self, message: Message) -> None:
        self.write(f"{_INBOX}/{time.time_ns()}-{os.getpid()}.json", message.to_json())

    def withdraw_finish(self) -> None:
        """Take back each order to finish that no execution has seen."""
        seen = max((entry.at for entry in self.journal() if entry.event != "caps"), default=None)
        for name in (f"{_INBOX}/{each}" for each in self.names_in(_INBOX)):
            with suppress(Damaged):
                if (message := self.load(name, Message)).order == "finish" and seen and message.at > seen:
                    self.locate(name).unlink()

    def inbox(self) -> list[Message]:
        messages = []
        for name in self.names_in(_INBOX):
            with suppress(Damaged):  # a stray file must not end a run
                messages.append(self.load(f"{_INBOX}/{name}", Message))
        return messages

    def hearings(self) -> list[UserQuestions]:
        names = (node_file(node.id, HEARING) for node in self.dag.nodes if node.kind == "step")
        return [self.load(name, UserQuestions) for name in names if self.has(name)]

    def addenda(self) -> list[Addendum]:
        found: list[Addendum] = []
        while self.has(name := addendum_file(len(found) + 1)):
            found.append(self.load(name, Addendum))
        return found

    @contextmanager
    def executing(self) -> Iterator[None]:
        """Hold the run's lock, which the system releases if this process dies."""
        try:
            held = self._locks.take()
        except TimeoutError:
            raise Busy(self.id) from None
        with held:
            journal = self.data(JOURNAL) if self.has(JOURNAL) else b""
            if journal and not journal.endswith(b"\n"):  # a crash tore its last line
                os.truncate(self.locate(JOURNAL), journal.rfind(b"\n") + 1)
            yield

    def is_running(self) -> bool:
        return self._locks.is_taken()

    @property
    def _locks(self) -> RunLocks:
        return RunLocks(self.locate)

    def delete(self) -> None:
        with self.executing():
            (self.path / COMPILE_STATUS).unlink(missing_ok=True)  # from here on it cannot be executed
        self._locks.remove()
        shutil.rmtree(self.path)
