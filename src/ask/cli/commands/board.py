"""`ask board` serves the web board."""

import click

from ask import extras
from ask.cli import help_layout, options, output
from ask.records.errors import BadInput

HELP_HEADING = "Read"
HELP_ORDER = 450


@help_layout.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 4275, or a free one if that is taken."
)
@click.option("--open", "opens", is_flag=True, help="Open the link in your browser.")
@options.roster
@options.gateway
@options.root
@options.as_json
def board(
    port: int | None, opens: bool, roster: str | None, scillm_base_url: str | None, root: str | None, as_json: bool
) -> None:
    """Write briefs, watch runs and decide, in your browser.

    It serves this machine only, and prints a link with a token that nobody else should see. Runs go on when it stops.
    """
    if problem := extras.missing("board"):
        raise BadInput(f"The board cannot run: {problem}.")
    from ask.board import Place, serve

    def announce(link: str) -> None:
        output.print_json({"ok": True, "url": link}) if as_json else output.say(f"The board is at {link}", err=False)
        output.say("Ctrl-C stops the board, and no run.")
        if opens:
            click.launch(link)

    place = Place(root, roster, scillm_base_url)
    place.seating()  # a roster that cannot be read is refused here, not on some later page
    serve(place, port, announce)
