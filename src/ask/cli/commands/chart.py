"""`ask chart` draws a run's graph."""

import click

from ask.api import history
from ask.cli import help_layout, options, output
from ask.views import chart as charts

HELP_HEADING = "Read"
HELP_ORDER = 430


@help_layout.command()
@click.argument("name", metavar="RUN")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "dot", "mermaid", "svg"]),
    default="text",
    metavar="NAME",
    help="text, dot, mermaid, or svg, which needs Graphviz.",
)
@options.root
@options.as_json
def chart(name: str, form: str, root: str | None, as_json: bool) -> None:
    """Draw a run's graph, with each node's verdict."""
    run = history.find_ours(name, root)
    drawn = charts.FORMATS[form](run, verdicts=run.was_executed() or run.execution() is not None)
    output.print_json({"ok": True, "format": form, "chart": drawn}) if as_json else click.echo(drawn, nl=False)
