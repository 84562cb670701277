"""One run's page: its preview, its seats as they answer, or its report."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ask import rundir
from ask.api import decisions, results, threads
from ask.board import pages, wording
from ask.panel.round_state import last_round
from ask.records.base import sha256
from ask.records.dag import Node
from ask.records.receipt import Glimpse, Receipt
from ask.records.synthesis import Synthesis
from ask.rundir import Damaged, RunDir
from ask.views.html import Page
from ask.views.report import with_status
from ask.workflows import registry
from ask.workflows.shared.next_steps import has_rounds_left


class Lane(NamedTuple):
    """A call or a command: ended if it has a receipt, in flight if it has a `since`, and otherwise waiting."""

    node: Node
    receipt: Receipt | None
    since: datetime | None
    glimpse: Glimpse | None


def page_of(run: RunDir) -> Page:
    result, tampering = results.checked(run)
    result = wording.of_result(results.with_inputs(run, result))
    if result.status == "NEEDS_ATTENTION" and not result.seal:
        result = with_status(result, "STOPPED")
    elif result.status == "BLOCKED":  # the synthesis of what it has so far says NEEDS_ATTENTION
        result = with_status(result, "BLOCKED")
    return Page(run, result, tampering, registry.of(run).view, wording.reworded)


def mark_of(commands: list[str]) -> str:
    return sha256(json.dumps(commands))


def draw(run: RunDir) -> str:
    try:
        return _draw(page_of(run))
    except Damaged as damage:
        return pages.render("damaged", run=run, problem=damage.problem)


def _draw(page: Page) -> str:
    run = page.run
    result, synthesis = page.result, page.synthesis
    if page.tampering:
        return pages.render("edited", page=page, is_running=run.is_running())
    if result.status == "RUNNING":
        busy = _in_flight(run)
        lanes = _lanes(run, busy)
        finishing = any(message.order == "finish" for message in run.inbox())
        preparing = "" if busy else _preparing(run)
        return pages.render("running", page=page, lanes=lanes, busy=busy, finishing=finishing, preparing=preparing)
    if not (result.seal and synthesis):
        plan = result.preview or wording.of_preview(results.preview(run))
        return pages.render("waiting", page=page, plan=plan, mark=mark_of(plan.commands), settings=run.settings())
    verbs = [step.verb for step in results.next_steps(result)]
    return pages.render(
        "ended", page=page, offer=decisions.on_offer(synthesis), verbs=verbs, revises=_goes_on(synthesis)
    )


def _goes_on(synthesis: Synthesis) -> bool:
    return registry.behind(synthesis).can_go_on(synthesis) and has_rounds_left(synthesis)


def _in_flight(run: RunDir) -> dict[str, datetime]:
    """The calls and commands that have begun and not ended, and since when."""
    began: dict[str, datetime] = {}
    for entry in run.journal():
        if entry.event == "start":  # what an earlier process had in flight died with it
            began.clear()
        elif entry.node and entry.event in ("dispatch", "command") and not run.is_done(entry.node):
            began.setdefault(entry.node, entry.at)
    return began


def _lanes(run: RunDir, busy: dict[str, datetime]) -> list[Lane]:
    lanes, reached = [], last_round(run)
    for node in run.dag.dispatched():
        receipt, since = run.receipt(node.id), busy.get(node.id)
        expected = node.round <= reached and registry.of(run).view.shows_unreached_nodes
        if (since or receipt or expected) and not (receipt and receipt.status == "SKIPPED"):
            lanes.append(Lane(node, receipt, since, run.glimpse(node.id) if since else None))
    return lanes


def _preparing(run: RunDir) -> str:
    """Before its first call a run may be fetching models, and says so only in its log."""
    if not run.has(rundir.DETACHED_LOG) or any(entry.event == "dispatch" for entry in run.journal()):
        return ""
    last = re.search(r"^ *[\d.]+ s  (.*)\n\Z", run.text(rundir.DETACHED_LOG), re.MULTILINE)
    return last[1] if last else ""


def stamp(run: RunDir) -> object:
    """The page also shows how the other runs of its thread stand."""
    return [(each.id, _stamp(each)) for each in threads.runs_of(run)]


def _stamp(run: RunDir) -> object:
    """A file arrives by a rename, which changes the time of its folder."""
    names = [*run.names_in("."), *(f"{rundir.NODES}/{node}" for node in run.names_in(rundir.NODES))]
    times = {}
    for name in names:
        with suppress(FileNotFoundError):  # a build's worktree comes and goes
            times[name] = (run.path / name).lstat().st_mtime_ns
    return run.is_running(), times
