"""Offers the panels that this machine allows to a person who has named no seats and has none in a roster."""

from dataclasses import replace

from ask import extras
from ask.cli import options, output
from ask.records.errors import BadInput
from ask.records.request import Brief
from ask.request import compiler
from ask.request.options import RunOptions
from ask.request.seats import SUBSCRIPTIONS, Seating

_STARTER = "starter"
_NO_TERMINAL = "The terminal has gone. Name a panel with --panel."
_ABOUT = {
    "openrouter": "five vendors' models, paid by use",
    SUBSCRIPTIONS: "your agent CLIs, on their subscriptions",
}
_ONE_VENDOR = "five of this vendor's models, paid by use"
_KEYLESS = {
    "local": "three mid-sized models on this machine; downloads 7 GB",
    _STARTER: "tiny models on this machine; only a demonstration",
}


def may_ask() -> bool:
    """A dry run asks nothing, since a coding agent may make one on the person's terminal."""
    return not options.is_dry_run() and output.has_terminal()


def with_chosen_panel(run_options: RunOptions, brief: Brief) -> RunOptions:
    """The options with the panel that the person picks. They are unchanged if there is nothing to choose."""
    seating = Seating.load(run_options.roster, run_options.scillm_base_url)
    if compiler.names_seats(run_options, brief) or seating.roster.seats or seating.roster.panels:
        return run_options
    if not (found := compiler.panels_at_hand(seating)):
        return run_options
    keyless = {} if extras.missing("local") else _KEYLESS
    name = _chosen({name: f"{_ABOUT.get(name, _ONE_VENDOR)} ({why})" for name, why in found.items()} | keyless)
    if output.confirmed(f"Use {name} from now on, whenever you name no seats?", otherwise=_NO_TERMINAL):
        try:
            from ask.api import roster_draft  # it loads every handler

            output.say(f"Saved as the default panel in {roster_draft.remember(run_options.roster, name)}")
        except BadInput as error:
            output.say(str(error))
    output.say()
    return replace(run_options, panel=name)


def _chosen(panels: dict[str, str]) -> str:
    """There is no default, so that no paid panel is seated by a stray Enter."""
    numbered = {str(number): name for number, name in enumerate(panels, 1)}
    width = max(map(len, panels))
    menu = "".join(f"  {number}  {name:<{width}}  {panels[name]}\n" for number, name in numbered.items())
    question = f"Which panel should answer? You see the cost before anything is sent.\n{menu}Type a number or a name:"
    while typed := output.prompt(question, otherwise=_NO_TERMINAL).strip().lower():
        if (name := numbered.get(typed, typed)) in panels:
            return name
        question = f"Type a number from 1 to {len(panels)}, or nothing to stop:"
    raise BadInput("No panel was chosen, so nothing was called. --panel NAME chooses one without asking.")
