"""`ask answer` answers the seats' questions."""

from typing import Literal

import click

from ask.api import history, run_control
from ask.cli import dialog, help_layout, options, output
from ask.records.errors import BadInput
from ask.request import text as texts

HELP_HEADING = "Execute and steer"
HELP_ORDER = 320


@help_layout.command()
@click.argument("name", metavar="RUN")
@click.argument("words", metavar="[ID TEXT]...", nargs=-1)
@click.option("--note", metavar="TEXT", help="Tell every seat this in the next round.")
@click.option("--extend", type=options.number, default=0, metavar="S", help="Keep the questions open S seconds longer.")
@click.option("--done", is_flag=True, help="Go on, and leave the other questions unanswered.")
@click.option("--by", type=click.Choice(["person", "agent"]), help="Whose words these are. With no terminal: agent.")
@options.root
@options.as_json
def answer(
    name: str,
    words: tuple[str, ...],
    note: str | None,
    extend: float,
    done: bool,
    by: Literal["person", "agent"] | None,
    root: str | None,
    as_json: bool,
) -> None:
    """Answer the questions that a run's seats have for you.

    Give each question's id and your answer: `answer latest q1 "Two people" q3 No`. With none it lists the open
    questions, and on a terminal asks them.
    """
    given = [texts.argument(word, "An answer") for word in words]
    answers = dict(zip(given[::2], given[1::2], strict=False))
    if 2 * len(answers) != len(given):
        raise BadInput('Give each id once, then its answer in quotes, such as: q1 "Two people" q2 No')
    run, by = history.find_ours(name, root), by or ("person" if output.has_terminal() else "agent")
    sent = bool(answers or note is not None or extend or done)
    if sent:
        run_control.answer(
            run, answers, note=note and texts.argument(note, "--note"), extend_s=extend, done=done, by=by
        )
    else:
        run_control.require_running(run)
    hearing = run_control.open_questions(run)
    if as_json:
        output.print_json({"status": "RUNNING", "ok": True, "hearing": hearing and hearing.model_dump(mode="json")})
        return
    if sent:
        output.say(f"Recorded as {'the person' if by == 'person' else 'an agent'}'s.", err=False)
    if not hearing:
        output.say("No question is open.", err=False)
    elif not sent and output.has_terminal():
        dialog.converse(run, hearing, by)
    else:
        dialog.announce(run, hearing, err=False)
