"""Steers a live run by dropping messages in its inbox. The process that executes the run acts on them."""

import time
from collections.abc import Callable, Mapping
from typing import Literal

from ask import key_gate
from ask.records.base import now
from ask.records.errors import BadInput
from ask.records.limits import MAX_MESSAGE_BYTES, MAX_WAIT_S
from ask.records.request import Settings
from ask.records.user_questions import Author, Message, UserQuestions
from ask.rundir import RunDir

_PATIENCE_S = 15


def open_questions(run: RunDir) -> UserQuestions | None:
    """The questions that the run is waiting on. One that was told to finish waits on none, even before it notices."""
    if any(message.order == "finish" for message in run.inbox()):
        return None
    return next((each for each in run.hearings() if each.open and run.is_running()), None)


def answer(
    run: RunDir,
    answers: Mapping[str, str] = {},
    *,
    note: str | None = None,
    extend_s: float = 0,
    done: bool = False,
    by: Author = "person",
) -> None:
    """Returns once the run has taken the message. Raises BadInput, and sends nothing, if any part of it is late."""
    run.recall_keys()
    answers = {name.strip().lower(): key_gate.masked(text.strip()) for name, text in answers.items()}
    note = None if note is None else key_gate.masked(note.strip())
    if "" in (*answers.values(), note):
        raise BadInput("An answer or a note is empty. Leave a question out to leave it unanswered.")
    if len("".join([*answers.values(), note or ""]).encode()) > MAX_MESSAGE_BYTES:
        raise BadInput("That is past the limit of 64 KiB for one message. Give a file to `revise --evidence`.")
    if not 0 <= extend_s <= MAX_WAIT_S:
        raise BadInput(f"--extend takes from 0 to {MAX_WAIT_S:,} seconds.")
    with run.posting():
        hearing = open_questions(run)
        _require_in_time(run, hearing, list(answers), bool(note), bool(extend_s or done))
        for asked in hearing.questions if hearing and by == "agent" else []:
            if asked.id in answers and asked.by == "person":
                raise BadInput(f"The person has answered {asked.id}, and an agent cannot change that. Leave it out.")
        node = hearing.node_id if hearing else None
        run.drop(Message(at=now(), by=by, hearing=node, answers=answers, note=note, extend_s=extend_s, done=done))
    if hearing:
        changes = done or note or extend_s or any(answers.get(q.id, q.answer) != q.answer for q in hearing.questions)
        _wait(lambda: not changes or open_questions(run) != hearing)


def _require_in_time(run: RunDir, hearing: UserQuestions | None, ids: list[str], note: bool, steers: bool) -> None:
    hearings, waiting = run.hearings(), [asked.id for asked in hearing.questions] if hearing else []
    after = "Say it in `revise RUN FOCUS` once the run has ended."
    for name in ids:
        asked_in = next((each for each in hearings if any(asked.id == name for asked in each.questions)), None)
        if asked_in and not asked_in.open:
            raise BadInput(f"It is too late for {name}: round {asked_in.round} went on without it. {after}")
        if hearing and name not in waiting:
            raise BadInput(
                f"There is no question {name!r}. The open ones are {', '.join(waiting)}. Put each answer in quotes."
            )
    require_running(run)
    if (ids or steers) and not hearing:
        raise BadInput(f"Run {run.id} is not waiting for answers. `show --wait` returns when it is.")
    closed = {each.node_id for each in hearings if not each.open}
    to_come = (node for node in run.dag.nodes if node.task == "questions" and node.id not in closed)
    if note and not any(not run.is_done(node.id) for node in to_come):
        raise BadInput(f"No later round would see that note. {after}")


def require_running(run: RunDir) -> None:
    if not run.is_running():
        way = "It has ended; `revise` goes on from it." if run.seal() else "Execute it with `run`."
        raise BadInput(f"Run {run.id} is not running. {way}")


def order(run: RunDir, what: Literal["finish", "stop"], by: Author = "person") -> None:
    """`finish` also holds for a stopped run, when it is next executed. `stop` returns once the calls have ended."""
    if what == "stop" or run.seal() or not run.was_executed():
        require_running(run)
    run.drop(Message(at=now(), by=by, order=what))
    _wait(lambda: not run.is_running() or (what == "finish" and not any(each.open for each in run.hearings())))


def set_caps(run: RunDir, caps: Mapping[str, float | None]) -> None:
    """Change the caps of a run that nobody is executing. They stand even if its next execution is refused."""
    had = run.settings()
    if (wanted := Settings.model_validate(dict(had) | dict(caps))) != had and not run.seal():
        with run.executing():
            run.log("caps", settings=wanted.model_dump(exclude_defaults=True))


def _wait(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
