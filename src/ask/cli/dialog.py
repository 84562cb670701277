"""Puts the seats' questions to the person at the terminal. Answers go through the inbox, as anyone else's do."""

from collections.abc import Callable

from ask.api import run_control
from ask.cli import output
from ask.records.errors import BadInput
from ask.records.user_questions import Author, UserQuestions
from ask.rundir import RunDir
from ask.views import document as d
from ask.views import history

PATIENCE_S = 300

_HELP = "Enter skips one. /more adds five minutes, /note TEXT tells every seat, /done goes on, /finish ends the run."


def announce(run: RunDir, hearing: UserQuestions, *, err: bool = True) -> None:
    output.draw(history.hearing(hearing), err=err)
    how = output.command("answer", run.path, hearing.unanswered[0].id, "TEXT")
    output.say(f"To answer: {how}\nTo go on without: {output.command('answer', run.path, '--done')}", err=err)


def converse(run: RunDir, hearing: UserQuestions, by: Author, abandoned: Callable[[], bool] = lambda: False) -> None:
    def current() -> UserQuestions | None:
        found = None if abandoned() else run_control.open_questions(run)
        return found if found and found.node_id == hearing.node_id else None

    output.draw([*history.hearing(hearing), d.Paragraph([d.faint(_HELP)])], err=True)
    skipped: set[str] = set()
    while now := current():
        try:
            if not (asked := next((each for each in now.unanswered if each.id not in skipped), None)):
                run_control.answer(run, done=True, by=by)
                return
            output.say()
            output.draw([d.Paragraph([d.strong(asked.id), " ", *d.words(asked.text)])], err=True)
            until = f"(until {now.closes_at.astimezone():%H:%M:%S}) >"
            line = output.prompt(until, otherwise="The terminal has gone.", wanted=lambda: bool(current()))
            word, _, rest = line.partition(" ")
            if word == "/more":
                run_control.answer(run, extend_s=PATIENCE_S, by=by)
            elif word == "/note":
                run_control.answer(run, note=rest, by=by)
            elif word == "/done":
                run_control.answer(run, done=True, by=by)
            elif word == "/finish":
                run_control.order(run, "finish", by)
            elif word.startswith("/") and word[1:].isalpha() and not rest:
                output.say(_HELP)
            elif line:
                run_control.answer(run, {asked.id: line}, by=by)
            elif current():
                skipped.add(asked.id)
            else:
                output.say("\nThe questions have closed. Those left are recorded as unanswered.")
        except BadInput as error:
            output.say(str(error))
            if not output.has_terminal():
                return
