"""`ask panel-audit` checks a run against the rules."""

import click

from ask.api import integrity
from ask.cli import help_layout, options, output
from ask.records.errors import BadInput
from ask.views import details as views

HELP_HEADING = "Read"
HELP_ORDER = 440


@help_layout.command("panel-audit")
@click.argument("name", metavar="RUN")
@click.option("--mode", type=click.Choice(integrity.MODES), help="Whose rules apply, if not its own.")
@click.option("--seal", metavar="HASH", help="Also check that the run has this seal, which you kept elsewhere.")
@options.root
@options.as_json
def panel_audit(name: str, mode: str | None, seal: str | None, root: str | None, as_json: bool) -> int:
    """Check a run from its files alone. Exits 1 if a rule is broken."""
    try:
        audit = integrity.audit(name, mode=mode, seal=seal, run_output_root=root)
    except BadInput as error:
        return output.fail(str(error), code=1, compliant=False)
    output.print_json(audit) if as_json else output.draw(views.audit(audit))
    return 0 if audit.compliant else 1
