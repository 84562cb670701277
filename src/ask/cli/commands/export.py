"""`ask export` writes a decision record."""

import shlex
from pathlib import Path

import click

from ask.api import decision_records, history
from ask.cli import help_layout, options, output
from ask.records.errors import BadInput
from ask.views.document import plural

HELP_HEADING = "Settle it"
HELP_ORDER = 550


@help_layout.command(example="export latest docs/decisions")
@click.argument("names", metavar="RUN DIR", nargs=-1)
@click.option("--check", "checking", is_flag=True, help="Given DIR alone: exit 1 if a record's files have changed.")
@options.root
@options.as_json
def export(names: tuple[str, ...], checking: bool, root: str | None, as_json: bool) -> int:
    """Write a run's decision record, and the index beside it.

    The record is Markdown, to be committed with the code that it concerns. It keeps the run's seal.
    """
    if len(names) != (1 if checking else 2):
        raise BadInput("Write `export RUN DIR`, or `export --check DIR`.")
    if checking:
        return _stale(Path(names[0]), as_json)
    run = history.find_ours(names[0], root)
    output.say_if_stale(run)
    done = decision_records.export(run, Path(names[1]))
    if not done.index:
        output.say(f"{done.record.with_name(decision_records.INDEX)} is not as ask wrote it, so it was left alone.")
    if as_json:
        output.print_json({"ok": True, "record": str(done.record), "index": done.index and str(done.index)})
    else:
        output.say(f"Wrote {shlex.quote(str(done.record))}", err=False)
    return 0


def _stale(folder: Path, as_json: bool) -> int:
    count, found = decision_records.stale(folder)
    if as_json:
        output.print_json({"ok": not found, "records": count, "stale": [each.model_dump() for each in found]})
        return int(bool(found))
    for each in found:
        changes = [*(f"{name} has changed" for name in each.changed), *(f"{name} is gone" for name in each.missing)]
        output.say(f"{each.record}: {'; '.join(changes)}", err=False)
    output.say(f"{len(found)} stale, of {plural(count, 'record')}.", err=False)
    return int(bool(found))
