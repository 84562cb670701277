"""A file of briefs through one panel. Each row is an ordinary run, and all of them share one pool.

The file is read afresh to preview, to execute and to report, so only the briefs under way are ever in memory.
"""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ask import key_gate
from ask.api import children, compilation, executor, readiness
from ask.api.batch.entries import Entry
from ask.api.batch.folder import Folder, name_of
from ask.api.batch.scorer import Scorer
from ask.api.batch.sheet import Sheet
from ask.api.likely_cost import Estimator
from ask.api.previews import preview_of
from ask.engine.budget import Budget, Charge
from ask.engine.plan import Plan
from ask.engine.pool import Pool
from ask.engine.watcher import Watcher
from ask.handlers.registry import Handlers
from ask.panel.round_state import last_round
from ask.records.base import now
from ask.records.batch import BatchPreview, BatchResult, BatchRow
from ask.records.dag import JOIN
from ask.records.errors import BadInput, NeedsInterview, did_you_mean
from ask.records.request import Brief, Request, Settings
from ask.records.result import Status
from ask.request import compiler, masking, rows
from ask.request import text as texts
from ask.request.attachments import Attachments
from ask.request.expected import option_named
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.request.subject import Subject
from ask.rundir import RunDir
from ask.views.document import listed, plural
from ask.workflows.shared.children import Retry

_PAID_AT_ONCE = 10
_MOST_BRIEFS_AT_ONCE = 100  # each holds a file open
_SHOWN = 5
_LACKS = {
    "objective": "It has no question. Fill in its `brief` or `objective`.",
    "immutable_goal": "It has no goal. Give it an `immutable_goal`, or pass --immutable-goal for every brief.",
}


class BatchWatcher(Watcher):
    def ended(self, line: int, status: str, detail: str) -> None:
        """A brief that was left has been seen to."""


@contextmanager
def opened(
    file: Path,
    run_options: RunOptions,
    root: str | None,
    *,
    out: Path | None,
    parallel: Mapping[str, int],
    retry: bool,
    expected: str | None,
) -> Iterator["Batch"]:
    """`parallel` has the calls at once by provider, and under "" those for any other. Nothing is called.

    `expected` names the column that has each row's right option.
    """
    subject = Subject(Brief(objective="?", immutable_goal="?"), Attachments(0)).with_files(run_options)
    panel, folder = compilation.request_of(subject, run_options), Folder(file, root)
    with folder.held():
        suffix = ".jsonl" if file.suffix.lower() in rows.JSON_SUFFIXES else ".csv"
        sheet = Sheet(out or folder.path / f"results{suffix}", file, folder.path)
        yield Batch(texts.name_of(file), run_options, panel, folder, sheet, parallel, retry, expected)


class Batch:
    def __init__(
        self,
        name: str,
        run_options: RunOptions,
        panel: Request,
        folder: Folder,
        sheet: Sheet,
        parallel: Mapping[str, int],
        retry: bool,
        expected: str | None,
    ) -> None:
        self.name, self._options, self._panel, self._folder, self._sheet = name, run_options, panel, folder, sheet
        self._seating = Seating.load(run_options.roster, run_options.scillm_base_url)
        self.expected, self.scorer = expected, Scorer([seat.name for seat in panel.seats])
        self._retry_before = now() if retry else None
        handlers = Handlers(panel.settings)
        readiness.look_up(panel.everyone.values(), handlers)
        self._at_once = _calls_at_once(panel, handlers, parallel)
        self.budget = Budget(panel.settings, folder.spent(panel.everyone), self._at_once)
        self._pool = Pool(handlers, self.budget)
        self._keys: dict[str, str] = {}  # by seat, once they have been read
        self._calls_before = self.budget.calls

    def read_keys(self) -> None:
        """Run the seats' key commands, so that no brief which holds such a key is stored or sent."""
        self._keys = self._pool.keys.read_all(seat for seat in self._panel.everyone.values() if seat.key_command)
        masking.refuse_keys(self._panel, self._keys.items())

    def _entries(self) -> Iterator[Entry]:
        for row in rows.read(self._folder.briefs, self.name, self.expected):
            row = row if self._options.immutable_goal else row.with_plain_goal()
            try:
                if row.brief is None:
                    raise BadInput(row.problem)
                masking.refuse_keys(self._panel.model_copy(update={"brief": row.brief}), self._keys.items())
                request = compiler.with_brief(self._panel, row.brief, self._options, needs_goal=not self.expected)
                expected = option_named(row.expected, request.brief) if row.expected else None
            except BadInput as error:
                yield Entry(row, _LACKS[error.field] if isinstance(error, NeedsInterview) else str(error))
            else:
                yield Entry(row, "", request, name := name_of(request), self._folder.runs_of(name), expected)

    def _left(self, entry: Entry, drafted: Plan | None = None) -> Plan | None:
        """What is still to be called for a brief. It writes nothing, and raises BadInput if the brief is unusable.

        `drafted` is an earlier answer for the same row, whose graph is used again if the brief still has no run.
        """
        if entry.request is None:
            raise BadInput(entry.problem)
        if not entry.runs:
            if drafted:
                return self._plan(drafted.run)
            run = self._folder.place(entry.name, 1)
            run.request, run.dag = entry.request, compilation.graph_of(entry.request)
            return self._plan(run)
        run = entry.runs[-1]
        if not entry.ended:
            return self._plan(run)
        join = run.receipt(JOIN)
        # A brief that stands twice in the file is still retried only once.
        if not (self._retry_before and join and not join.ok and join.finished_at < self._retry_before):
            return None
        plan, last = self._plan(run), last_round(run)
        ends = ((node, run.call_receipt(node.id)) for node in run.dag.calls() if node.round >= last)
        plan.pending = [node for node, receipt in ends if not (node.letter and receipt and receipt.counted)]
        return plan

    def _plan(self, run: RunDir) -> Plan:
        return self._pool.plan(run, self._settings_for(run))

    def _settings_for(self, run: RunDir) -> Settings:
        settings = self._panel.settings
        # Late seats are what a retry waits for.
        return settings.model_copy(update={"grace": None}) if run.request.parent else settings

    @cached_property
    def preview(self) -> BatchPreview:
        """Raises BadInput if no row can be asked."""
        counts: Counter[str] = Counter()
        problems, columns = list[str](), dict[str, None]()
        left, startable = None, False  # the preview of the first brief that is left, and whether any can be started
        estimator, likely, worst_usd = Estimator(self._folder.root), 0.0, 0.0
        for entry in self._entries():
            counts["briefs"] += 1
            columns |= dict.fromkeys(entry.row.unknown[: 4 * _SHOWN - len(columns)])
            try:
                plan = self._left(entry)
                worst = plan.worst_case() if plan else []
                startable = startable or bool(plan and not plan.refusal())
                if plan and not left:
                    left = preview_of(plan)
            except BadInput as error:
                counts["unusable"] += 1
                if len(problems) < _SHOWN:
                    problems.append(f"line {entry.row.line}: {error}")
                continue
            counts.update(done=not plan, planned=len(plan.pending) if plan else 0, worst=len(worst))
            likely += estimator.usd(plan) if plan else 0
            worst_usd += sum(charge.usd or 0 for charge in worst)
        if counts["unusable"] == counts["briefs"]:
            raise BadInput(f"{self.name} has no brief that can be asked{f': {problems[0]}' if problems else '.'}")
        if left:
            totals = {
                "calls_planned": counts["planned"],
                "calls_worst_case": counts["worst"],
                "cost_worst_case_usd": None if left.cost_worst_case_usd is None else worst_usd,
                "cost_likely_usd": None if left.cost_likely_usd is None else likely,
                "blocked": None if startable else left.blocked,
            }
            left = left.model_copy(update=totals)
        return BatchPreview(
            briefs=counts["briefs"],
            done=counts["done"],
            unusable=counts["unusable"],
            problems=key_gate.masked_within(problems),
            unknown_columns=key_gate.masked_within(list(columns)),
            parallel=self._at_once,
            left=left,
        )

    async def execute(self, watcher: BatchWatcher) -> None:
        """Cancelling it leaves a batch that can be executed again."""
        self.read_keys()
        seats = Counter(seat.provider for seat in self._panel.seats)
        # Enough to keep the busiest provider's calls going, and no more: a call that waits uses up its grace.
        enough = (min(self._at_once[name], math.ceil(2 * self._at_once[name] / n)) for name, n in seats.items())
        most = min(_MOST_BRIEFS_AT_ONCE, *enough)
        under_way: dict[asyncio.Task[None], tuple[str, list[Charge]]] = {}

        def has_room(name: str, worst: list[Charge]) -> bool:
            """Near a cap, briefs go one by one, so that none loses a repair or a round to room kept for another."""
            others = list(under_way.values())
            charges = [*worst, *(charge for _, each in others for charge in each)]
            is_new = all(name != other for other, _ in others)
            return is_new and len(others) < most and not self.budget.excess([charge] for charge in charges)

        try:
            async with asyncio.TaskGroup() as group:
                for entry in self._entries():
                    await asyncio.sleep(0)  # a long stretch of finished briefs must not hold up the calls, or a stop
                    try:
                        if not (plan := self._left(entry)):
                            continue
                        worst = plan.worst_case()
                    except BadInput:
                        continue
                    while under_way and not has_room(entry.name, worst):
                        await asyncio.wait(under_way, return_when=asyncio.FIRST_COMPLETED)
                    task = group.create_task(self._see_through(entry, None if entry.runs else plan, watcher))
                    under_way[task] = (entry.name, worst)
                    task.add_done_callback(under_way.pop)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            await self._pool.close()

    async def _see_through(self, entry: Entry, drafted: Plan | None, watcher: BatchWatcher) -> None:
        entry = replace(entry, runs=self._folder.runs_of(entry.name))  # its twin may have run while it waited
        try:
            if plan := self._left(entry, drafted):
                if not entry.ended and (refusal := plan.refusal()):
                    watcher.ended(entry.row.line, "BLOCKED", refusal)
                    return
                run = self._run_for(entry, plan)
                await executor.execute_run(run, self._settings_for(run), watcher, shared=self._pool)
            ended = (run if plan else entry.runs[-1]).execution()
            assert ended
            watcher.ended(entry.row.line, ended.status, ended.detail)
        except BadInput as error:
            watcher.ended(entry.row.line, "NEEDS_ATTENTION", str(error))

    def _run_for(self, entry: Entry, plan: Plan) -> RunDir:
        run = plan.run
        if entry.runs and not entry.ended:
            return run
        name = self._folder.cleared(entry.name, len(entry.runs) + 1)
        if not entry.runs:
            return compilation.save(run.request, run.dag, self._folder.path, name=name)
        settings = self._panel.settings.model_copy(update={"grace": None})
        return children.retried(run, None, self._seating, settings, Retry(failed=True, own_roster=True), name)

    def _result_of(self, entry: Entry, notes: set[str]) -> BatchRow:
        if entry.problem:
            return entry.result("BAD_INPUT", entry.problem)
        try:
            plan = None if entry.ended else self._left(entry)
            return entry.reported(plan.refusal() if plan else None, self.scorer, notes)
        except BadInput as error:
            return entry.result("NEEDS_ATTENTION", str(error), run_dir=str(entry.runs[-1].path) if entry.runs else None)

    def report(self) -> BatchResult:
        """Write the results file from what is on disk, and with expected answers, the page that scores them."""
        counts: Counter[str] = Counter()
        refusal, notes = "", set[str]()

        def counted() -> Iterator[BatchRow]:
            nonlocal refusal
            for row in (self._result_of(entry, notes) for entry in self._entries()):
                counts[row.status] += 1
                refusal = refusal or (row.detail if row.status == "BLOCKED" else "")
                if row.correct is None:
                    self.scorer.pass_over(row)
                yield row

        self._sheet.write(counted())
        status: Status = "PASS" if counts.keys() == {"PASS"} else "DEGRADED"
        if refusal and self.budget.calls == self._calls_before:
            status = "BLOCKED"
        elif counts.keys() - {"PASS", "DEGRADED"}:
            status = "NEEDS_ATTENTION"
        passed = "ran properly" if self.expected else "passed"  # beside a score, "passed" would read as "were right"
        detail = f"{counts['PASS']:,} of {plural(counts.total(), 'brief')} {passed}{f'. {refusal}' if refusal else ''}"
        result = self.summary(status, detail).model_copy(
            update={"counts": dict(counts), "results": str(self._sheet.path), "notes": sorted(notes)}
        )
        return self.scorer.publish(result, self.name) if self.expected else result

    def summary(self, status: Status, detail: str) -> BatchResult:
        budget = self.budget
        return BatchResult(
            status=status,
            ok=status in ("PASS", "READY"),
            detail=detail,
            calls=budget.calls,
            cost_usd=None if budget.unpriced and not budget.spent_usd else round(budget.spent_usd, 6),
            assumed_usd=round(budget.assumed_usd, 6),
            unpriced=sorted(budget.unpriced),
            batch_dir=str(self._folder.path),
            preview=self.preview,
        )


def _calls_at_once(panel: Request, handlers: Handlers, given: Mapping[str, int]) -> dict[str, int]:
    """By default, what is not paid by the token, such as a browser or a local model, gets one brief's calls at once."""
    seated, limits = Counter(seat.provider for seat in panel.seats), {}
    for seat in panel.everyone.values():
        usual = max(seated[seat.provider], _PAID_AT_ONCE if handlers.route(seat).billing == "metered" else 1)
        limits[seat.provider] = given.get(seat.provider) or given.get("") or usual
    if unknown := min(given.keys() - {"", *limits}, default=None):
        raise BadInput(
            f"--parallel: no seat has the provider {unknown!r}.{did_you_mean(unknown, limits)} "
            f"They have {listed(list(limits))}."
        )
    return limits
