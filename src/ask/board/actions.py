"""What the buttons on a run's page do. Each gives the run to show next, or None for the list."""

import logging
from collections.abc import Callable

from ask.api import children, decisions, executor, results, run_control, threads
from ask.board.form import BadField, Form
from ask.board.place import Place
from ask.board.run_page import mark_of
from ask.records.addendum import Action
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.request.options import settings_of
from ask.rundir import RunDir
from ask.workflows.shared.children import Retry

PATIENCE_S = 300

_CAPS = ("max_spend", "max_calls")


def start(_: Place, run: RunDir, form: Form) -> RunDir:
    """Also resumes. The run gets a process of its own, so it outlives the board."""
    _require_leave(run, form)
    settings = _settings(run, form)
    run_control.set_caps(run, {name: getattr(settings, name) for name in _CAPS if name in form.values})
    executor.detach(run, settings, logging.getLogger(__name__).warning)
    return run


def _settings(run: RunDir, form: Form) -> Settings:
    waits = PATIENCE_S if run.settings().answer_timeout is None else None
    return settings_of(answer_timeout=waits, **{name: form.number(name) for name in _CAPS})


def _require_leave(run: RunDir, form: Form) -> None:
    """No command runs on this machine unless the person ticked the box under those very words."""
    if (commands := results.preview(run).commands) and form.text("allowed") != mark_of(commands):
        raise BadInput("This run executes commands on this machine. Read them on its page, and allow them there.")


def answer(_: Place, run: RunDir, form: Form) -> RunDir:
    _require_open(run, form)
    filled = (name for name in form.values if name.startswith("answer:") and form.text(name))
    given = {name.removeprefix("answer:"): form.text(name) for name in filled}
    run_control.answer(run, given, note=form.text("note") or None, done=True)
    return run


def extend(_: Place, run: RunDir, form: Form) -> RunDir:
    _require_open(run, form)
    run_control.answer(run, extend_s=PATIENCE_S)
    return run


def _require_open(run: RunDir, form: Form) -> None:
    """A page that has fallen behind must not close, or extend, later questions that it never showed."""
    if not (hearing := run_control.open_questions(run)) or hearing.node_id != form.text("hearing"):
        raise BadInput("It is too late: those questions are closed. Say it in another round, once the run has ended.")


def finish(place: Place, run: RunDir, form: Form) -> RunDir:
    if resumes := not (run.is_running() or run.seal()):
        _require_leave(run, form)
    run_control.order(run, "finish")
    try:
        return start(place, run, form) if resumes else run
    except BadInput:
        run.withdraw_finish()
        raise


def stop(_: Place, run: RunDir, __: Form) -> RunDir:
    run_control.order(run, "stop")
    return run


def revise(place: Place, run: RunDir, form: Form) -> RunDir:
    return children.continued(run, place.root, place.seating(), Settings(), focus=form.text("focus"))


def vote(place: Place, run: RunDir, _: Form) -> RunDir:
    return children.continued(run, place.root, place.seating(), Settings(), vote=True)


def retry(place: Place, run: RunDir, _: Form) -> RunDir:
    return children.retry_of(run) or children.retried(run, place.root, place.seating(), Settings(), Retry(failed=True))


def decide(_: Place, run: RunDir, form: Form) -> RunDir:
    choice, reason = form.text("choice"), form.text("reason")
    plain: dict[str, Action] = {"accept": "accepted", "close": "closed"}
    action, chosen = plain.get(choice, "overrode"), form.text("own") if choice == "own" else choice
    if action == "overrode" and not (chosen and reason):
        raise BadField(
            "reason" if chosen else "own", "Choosing otherwise needs both your choice and a reason, for the record."
        )
    decisions.decide(run, decisions.decision(run, action, "board", chosen, reason, own_words=choice == "own"))
    return run


def delete(_: Place, run: RunDir, form: Form) -> RunDir | None:
    """This run, and any others of its thread that the page named. It goes on to the newest that is left."""
    thread = threads.runs_of(run)
    named = [each for each in thread if each is run or each.id in form.values.get("also", [])]
    if any(each.is_running() for each in named):
        raise BadInput("The run is still going. Stop it first.")
    for each in named:
        each.delete()
    return next((each for each in reversed(thread) if each not in named), None)


ACTIONS: dict[str, Callable[[Place, RunDir, Form], RunDir | None]] = {
    each.__name__: each for each in (start, answer, extend, finish, stop, revise, vote, retry, decide, delete)
}
