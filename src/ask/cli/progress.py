"""Shows each call as it goes: a live table on a terminal, and one plain line for each change elsewhere."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rich.text import Text

from ask.cli import dialog, output
from ask.engine.watcher import Watcher
from ask.handlers.base import AWAITING_TEXT
from ask.records.errors import BadInput
from ask.records.receipt import CallReceipt, Receipt
from ask.records.user_questions import UserQuestions
from ask.rundir import RunDir
from ask.views.document import printable, status_style
from ask.views.terminal import STYLES

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_BAR = 24


@contextmanager
def progress(run: RunDir) -> Iterator[Watcher]:
    console = output.console(err=True)
    watcher = _Table(run) if console.is_terminal and not console.is_dumb_terminal else _Lines(run)
    watcher.show()
    try:
        yield watcher
    finally:
        watcher.end_dialog()
        watcher.hide()


def _name(run: RunDir, node: str) -> str:
    found = run.dag.by_id[node]
    if not found.letter:
        return node
    when = node.partition("-")[2].replace("-", " ") if found.task == "turn" else found.label
    marks = ", ".join(filter(None, [f"round {found.round}" if found.round > 1 else "", when]))
    return f"{found.seats[0]} ({marks})" if marks else found.seats[0]


def _ending(receipt: Receipt) -> str:
    lost = isinstance(receipt, CallReceipt) and not receipt.counted and receipt.outcome
    return f"{lost.replace('_', ' ')}: {receipt.detail}" if lost else receipt.detail


def _amount(done: int, total: int | None) -> str:
    return f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total else ""


class _Display(Watcher):
    """It gives way while the person answers the seats' questions."""

    def __init__(self, run: RunDir) -> None:
        self._run, self._over = run, threading.Event()
        self._dialog: threading.Thread | None = None
        self._attended = output.console(err=True).is_terminal and output.has_terminal()
        self.patience_s = dialog.PATIENCE_S if self._attended else 0

    def show(self) -> None: ...

    def hide(self) -> None: ...

    def asking(self, hearing: UserQuestions) -> None:
        if not self._attended:
            dialog.announce(self._run, hearing)
            return

        def converse() -> None:
            with suppress(OSError, BadInput):  # a closed terminal must not cost the run
                dialog.converse(self._run, hearing, "person", self._over.is_set)
            self.show()

        self.end_dialog()
        self.hide()
        self._dialog = threading.Thread(target=converse, daemon=True)
        self._dialog.start()

    def end_dialog(self) -> None:
        if self._dialog:
            self._over.set()
            self._dialog.join(2)
            self._over.clear()


class _Lines(_Display):
    def __init__(self, run: RunDir) -> None:
        super().__init__(run)
        self._began = time.monotonic()
        self._last: dict[str, object] = {}

    def hide(self) -> None:
        if self._last:
            self.say("")

    def say(self, text: str) -> None:
        output.say(f"{time.monotonic() - self._began:6.1f} s  {text}" if text else "")

    def _changed(self, key: str, state: object) -> bool:
        changed, self._last[key] = self._last.get(key) != state, state
        return changed

    def preparing(self, what: str, done: int, total: int | None) -> None:
        if self._changed(what, 4 * done // total if total else 0):
            self.say(f"{what} {_amount(done, total)}".rstrip())

    def working(self, node: str, words: str, chars: int = 0) -> None:
        if AWAITING_TEXT not in words and self._changed(node, words):
            self.say(f"{_name(self._run, node)}: {words}")

    def finished(self, receipt: Receipt) -> None:
        if self._run.dag.by_id[receipt.node_id].kind != "step" and receipt.status != "SKIPPED":
            self.say(f"{_name(self._run, receipt.node_id)}: {_ending(receipt)}")


@dataclass
class _Row:
    name: str
    words: str = "waiting"
    style: str = "dim"
    began: float | None = None
    ended: float | None = None
    mark: str = ""


class _Table(_Display):
    def __init__(self, run: RunDir) -> None:
        from rich.live import Live

        super().__init__(run)
        self._rows = {node.id: _Row(_name(run, node.id)) for node in run.dag.dispatched() if not run.is_done(node.id)}
        self._bars: dict[str, tuple[int, int | None]] = {}
        console = output.console(err=True)
        self._live = Live(
            console=console, get_renderable=self.render, transient=True, refresh_per_second=10, redirect_stdout=False
        )

    def show(self) -> None:
        self._live.start(refresh=True)

    def hide(self) -> None:
        self._live.stop()

    def preparing(self, what: str, done: int, total: int | None) -> None:
        self._bars[what] = (done, total)

    def working(self, node: str, words: str, chars: int = 0) -> None:
        row = self._rows[node]
        row.words, row.style = f"{words}, {chars:,} characters" if chars else words, ""
        row.began = row.began or time.monotonic()

    def finished(self, receipt: Receipt) -> None:
        if receipt.status == "SKIPPED":
            self._rows.pop(receipt.node_id, None)
        elif row := self._rows.get(receipt.node_id):
            row.words, row.ended, row.mark = _ending(receipt), time.monotonic(), "✓" if receipt.ok else "✗"
            row.style = STYLES[status_style(receipt.status)].removeprefix("bold ")

    def render(self) -> Text:
        now, console = time.monotonic(), output.console(err=True)
        spinner = _SPINNER[int(now * 10) % len(_SPINNER)]
        lines = []
        for what, (done, total) in list(self._bars.items()):
            if total and done < total:
                filled = _BAR * done // total
                bar = [("━" * filled, "cyan"), ("─" * (_BAR - filled), "dim")]
                lines.append(Text.assemble(*bar, f" {done / total:4.0%}  {_amount(done, total)}  {printable(what)}"))
            elif not total and not any(row.began for row in list(self._rows.values())):
                lines.append(Text(f"{spinner} {printable(what)}"))
        rows, room = list(self._rows.values()), max(console.height - len(lines) - 3, 3)
        shown = rows if len(rows) <= room else sorted(rows, key=lambda row: row.ended is not None)[:room]
        width = min(max((len(row.name) for row in shown), default=0), 36)
        for row in shown:
            took = f"{(row.ended or now) - row.began:5.0f} s" if row.began else " " * 7
            mark = (row.mark or (spinner if row.began else "·"), row.style)
            name = f" {printable(row.name)[:width]:<{width}} "
            lines.append(Text.assemble(mark, name, (took, "dim"), "  ", (printable(row.words), row.style)))
        ended = sum(row.ended is not None for row in rows)
        then = "shows" if self._run.request.no_transcript else "keeps"
        lines.append(Text(f"{ended} of {len(rows)} done. Ctrl-C stops the run and {then} what has arrived.", "dim"))
        for line in lines:
            line.truncate(console.width - 1, overflow="ellipsis")
        return Text("\n").join(lines)
