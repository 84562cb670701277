"""`ask login` opens a chat site for signing in."""

import click

from ask.api import chat_sites
from ask.cli import help_layout, options, output
from ask.cli.program import program_name

HELP_HEADING = "Set up seats"
HELP_ORDER = 630


@help_layout.command()
@click.argument("site")
@options.roster
@options.as_json
def login(site: str, roster: str | None, as_json: bool) -> None:
    """Open a chat site for you to sign in.

    SITE is a built-in site, such as webgpt, or a roster's browser seat.
    """
    done = chat_sites.login(site, roster, output.say)
    if as_json:
        output.print_json({"ok": True, **done.model_dump(mode="json")})
    else:
        output.say(f"Any sign-in is kept in {done.profile}. `{program_name()} doctor --browser` checks it.", err=False)
