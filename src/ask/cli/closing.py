"""The commands that close a decision: check a claim, decide, and keep a record."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ask.cli import helping, options, output
from ask.records.errors import BadInput

if TYPE_CHECKING:
    from ask.records.addendum import Action
    from ask.records.synthesis import Synthesis

_ONLY_A_PERSON = "Only a person decides, and there is no terminal to ask one on."


@helping.command(example="check latest --claim claim-2 -- pytest tests/test_queue.py")
@click.argument("name", metavar="RUN")
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--claim", metavar="ID", help="The claim that it tests, such as claim-2.")
@click.option(
    "--timeout", type=options.seconds, default=3600, metavar="S", help="Seconds for the command. Default: an hour."
)
@options.root
@options.as_json
def check(
    name: str, command: tuple[str, ...], claim: str | None, timeout: float, root: str | None, as_json: bool
) -> int:
    """Run a command of yours, and record it against a claim.

    The claim has held if COMMAND exits 0, and is otherwise refuted; this exits 0 or 1 to match. The output is kept
    with the run, and every seat of a further round sees its end.
    """
    import asyncio

    from ask.api import closing, history
    from ask.views import document, phrases

    def echo(chunk: bytes) -> None:
        sys.stderr.buffer.write(chunk)
        sys.stderr.buffer.flush()

    run = history.find_ours(name, root)
    done = asyncio.run(closing.check(run, claim, command, timeout, echo))
    code = {"held": 0, "refuted": 1, "unfinished": 4}[done.result]
    if as_json:
        output.print_json({"ok": not code, "check": done.model_dump(mode="json")})
    else:
        output.draw([document.Rows([("Checked", phrases.check(done))])])
        if closing.sealed(run).finding:
            output.say(f"Show it to the seats: {output.command('revise', run.path)}")
    return code


@helping.command(example="decide latest --choose opt-1 --reason 'No time to migrate.'")
@click.argument("name", metavar="RUN")
@click.option("--accept", is_flag=True, help="Accept the recommendation.")
@click.option("--choose", metavar="OPTION", help="Choose otherwise: an option's id, or your own words.")
@click.option("--close", is_flag=True, help="Close it with no choice.")
@click.option("--reason", metavar="TEXT", help="Why. --choose needs it.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask to confirm. The record says so.")
@options.root
@options.as_json
def decide(
    name: str,
    accept: bool,
    choose: str | None,
    close: bool,
    reason: str | None,
    yes: bool,
    root: str | None,
    as_json: bool,
) -> None:
    """Record your decision on a run. Only a person does this.

    With no flag it asks. A later decision stands in place of an earlier one, and both are kept.
    """
    from ask.api import closing, history
    from ask.views import document, phrases

    flags: dict[Action, bool] = {"accepted": accept, "overrode": choose is not None, "closed": close}
    if len(actions := [action for action, given in flags.items() if given]) > 1:
        raise BadInput("--accept, --choose and --close are different decisions. Give one.")
    run = history.find_ours(name, root)
    if not actions:
        if yes:
            raise BadInput("--yes needs the decision too: --accept, --choose or --close.")
        action, choose, reason = _asked(closing.sealed(run), reason)
        actions = [action]
    made = closing.decision(run, actions[0], "flag" if yes else "terminal", choose, reason)
    said = phrases.decision(made)
    question = f"{''.join(span.text for span in document.spans(said))}\nRecord it?"
    recorded = yes or output.confirmed(question, otherwise=f"{_ONLY_A_PERSON} If you are that person, add --yes.")
    if recorded:
        closing.decide(run, made)
    if as_json:
        output.print_json({"ok": True, "decision": made.model_dump(mode="json") if recorded else None})
    elif recorded:
        output.draw([document.Rows([("Decision", said)])])
        output.say(f"Keep a record: {output.command('export', run.path, 'DIR')}")
    else:
        output.say("Nothing was recorded.", err=False)


def _asked(synthesis: "Synthesis", reason: str | None) -> tuple["Action", str | None, str | None]:
    from ask.api import closing
    from ask.views.first_screen import first_screen
    from ask.views.terminal import width_of

    no_terminal = f"{_ONLY_A_PERSON} If you are that person, give --accept, --choose or --close, with --yes."
    if not output.has_terminal():
        raise BadInput(no_terminal)
    output.draw(first_screen(synthesis, width_of(output.console(err=True))), err=True)
    offer = closing.on_offer(synthesis)
    ways = {"accept": " ".join(filter(None, offer))} if offer else {}
    ways |= {**synthesis.options, "close": "no choice"}
    menu = "".join(f"  {way:<6}  {text}\n" for way, text in ways.items())
    choice = output.prompt(f"\n{menu}Type one of those, or your own choice:", otherwise=no_terminal)
    if not choice:
        raise BadInput("No choice was given, so nothing was recorded.")
    if choice.lower() == "accept" or (offer and choice.lower() == offer[0]):
        return "accepted", None, reason
    if choice.lower() == "close":
        return "closed", None, reason
    return "overrode", choice, reason or output.prompt("Why?", otherwise=no_terminal)


@helping.command(example="export latest docs/decisions")
@click.argument("names", metavar="RUN DIR", nargs=-1)
@click.option("--check", "checking", is_flag=True, help="Given DIR alone: exit 1 if a record's files have changed.")
@options.root
@options.as_json
def export(names: tuple[str, ...], checking: bool, root: str | None, as_json: bool) -> int:
    """Write a run's decision record, and the index beside it.

    The record is Markdown, to be committed with the code that it concerns. It keeps the run's seal.
    """
    from ask.api import exporting, history

    if len(names) != 2 - checking:
        raise BadInput("Write `export RUN DIR`, or `export --check DIR`.")
    if checking:
        return _stale(Path(names[0]), as_json)
    done = exporting.export(history.find_ours(names[0], root), Path(names[1]))
    if not done.index:
        output.say(f"{done.record.with_name(exporting.INDEX)} is not as ask wrote it, so it was left alone.")
    if as_json:
        output.print_json({"ok": True, "record": str(done.record), "index": done.index and str(done.index)})
    else:
        output.say(f"Wrote {shlex.quote(str(done.record))}", err=False)
    return 0


def _stale(folder: Path, as_json: bool) -> int:
    from ask.api import exporting
    from ask.views.document import plural

    count, found = exporting.stale(folder)
    if as_json:
        output.print_json({"ok": not found, "records": count, "stale": [each.model_dump() for each in found]})
        return int(bool(found))
    for each in found:
        changes = [*(f"{name} has changed" for name in each.changed), *(f"{name} is gone" for name in each.missing)]
        output.say(f"{each.record}: {'; '.join(changes)}", err=False)
    output.say(f"{len(found)} stale, of {plural(count, 'record')}.", err=False)
    return int(bool(found))
