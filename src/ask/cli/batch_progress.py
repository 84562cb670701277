"""Shows a batch as it goes: a bar on a terminal, and a plain line for each twentieth of it elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from ask.api.batch import Batch, BatchWatcher
from ask.cli import output
from ask.views.batch import cost
from ask.views.document import plural, printable

_TROUBLES_SHOWN = 10
_PLAIN_LINES = 20


@contextmanager
def progress(batch: Batch) -> Iterator[BatchWatcher]:
    console = output.console(err=True)
    columns = BarColumn(24), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    plain = not console.is_terminal or console.is_dumb_terminal
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=plain) as bars:
        yield _Bars(batch, bars)


class _Bars(BatchWatcher):
    def __init__(self, batch: Batch, bars: Progress) -> None:
        self._budget, self._bars = batch.budget, bars
        self._total = batch.preview.briefs - batch.preview.done - batch.preview.unusable
        self._done = self._troubles = 0
        self._bar = bars.add_task("Ctrl-C stops, and keeps what has arrived", total=self._total)
        self._downloads: dict[str, TaskID] = {}

    def preparing(self, what: str, done: int, total: int | None) -> None:
        if what not in self._downloads:
            self._downloads[what] = self._bars.add_task(f"MB, {printable(what)}", visible=False)
            output.say(what)
        if total:
            self._bars.update(
                self._downloads[what], completed=done // 10**6, total=total // 10**6, visible=done < total
            )

    def ended(self, line: int, status: str, detail: str) -> None:
        self._done += 1
        self._troubles += status != "PASS"
        if status != "PASS" and self._troubles <= _TROUBLES_SHOWN:
            output.say(f"line {line}: {status}: {detail}")
        facts = [plural(self._budget.calls, "call")]
        facts += [cost(self._budget.spent_usd, self._budget.assumed_usd)] if self._budget.spent_usd else []
        facts += [f"{self._troubles:,} not passed"] if self._troubles else []
        self._bars.update(self._bar, advance=1, description=", ".join(facts))
        before, after = (_PLAIN_LINES * count // self._total for count in (self._done - 1, self._done))
        if self._bars.disable and after > before:
            output.say(", ".join([f"{self._done:,} of {plural(self._total, 'brief')}", *facts]))
