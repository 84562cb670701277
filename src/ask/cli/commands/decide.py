"""`ask decide` records a person's decision."""

import click

from ask.api import decisions, history, reports, results
from ask.cli import help_layout, options, output
from ask.records.addendum import Action
from ask.records.errors import BadInput
from ask.records.synthesis import Synthesis
from ask.views import document, phrases
from ask.views.terminal import width_of

HELP_HEADING = "Settle it"
HELP_ORDER = 540

_ONLY_A_PERSON = "Only a person decides, and there is no terminal to ask one on."


@help_layout.command(example="decide latest --choose opt-1 --reason 'No time to migrate.'")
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
    flags: dict[Action, bool] = {"accepted": accept, "overrode": choose is not None, "closed": close}
    if len(actions := [action for action, given in flags.items() if given]) > 1:
        raise BadInput("--accept, --choose and --close are different decisions. Give one.")
    run = history.find_ours(name, root)
    output.say_if_stale(run)
    if not actions:
        if yes:
            raise BadInput("--yes needs the decision too: --accept, --choose or --close.")
        action, choose, reason = _asked(results.sealed(run), reason)
        actions = [action]
    made = decisions.decision(run, actions[0], "flag" if yes else "terminal", choose, reason)
    said = phrases.decision(made)
    question = f"{''.join(span.text for span in document.spans(said))}\nRecord it?"
    recorded = yes or output.confirmed(question, otherwise=f"{_ONLY_A_PERSON} If you are that person, add --yes.")
    if recorded:
        decisions.decide(run, made)
    if as_json:
        output.print_json({"ok": True, "decision": made.model_dump(mode="json") if recorded else None})
    elif recorded:
        output.draw([document.Rows([("Decision", said)])])
        output.say(f"Keep a record: {output.command('export', run.path, 'DIR')}")
    else:
        output.say("Nothing was recorded.", err=False)


def _asked(synthesis: Synthesis, reason: str | None) -> tuple[Action, str | None, str | None]:
    no_terminal = f"{_ONLY_A_PERSON} If you are that person, give --accept, --choose or --close, with --yes."
    if not output.has_terminal():
        raise BadInput(no_terminal)
    output.draw(reports.view_of(synthesis).short_report(synthesis, width_of(output.console(err=True))), err=True)
    offer = decisions.on_offer(synthesis)
    ways = {"accept": " ".join(filter(None, offer))} if offer else {}
    ways |= {**synthesis.options, "close": "no choice"}
    menu = "".join(f"  {way:<6}  {text}\n" for way, text in ways.items())
    choice = output.prompt(f"\n{menu}Type one of those, or your own choice:", otherwise=no_terminal)
    if not choice:
        raise BadInput("No choice was given, so nothing was recorded.")
    if choice.isdecimal() and choice not in synthesis.options.values():
        raise BadInput(f"The choices have no numbers, so nothing was recorded. Type one of: {', '.join(ways)}.")
    if choice.lower() == "accept" or (offer and choice.lower() == offer[0]):
        return "accepted", None, reason
    if choice.lower() == "close":
        return "closed", None, reason
    return "overrode", choice, reason or output.prompt("Why?", otherwise=no_terminal)
