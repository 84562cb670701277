"""`ask doctor` checks the seats."""

import asyncio
from typing import Any

import click

from ask.api import diagnosis
from ask.api import doctor as checks
from ask.cli import help_layout, options, output
from ask.cli.flag_values import take_settings
from ask.records.errors import BadInput
from ask.request.seats import Seating
from ask.views import details as views

HELP_HEADING = "Start here"
HELP_ORDER = 150


@help_layout.command(unfit=("--grace",))
@click.option("--live", is_flag=True, help="Make one tiny call to each seat.")
@click.option("--browser", is_flag=True, help="Open each chat site, send nothing, and say which selectors were found.")
@click.option("--report", is_flag=True, help="Write a file for a bug report, with no prompt, answer, key or path.")
@options.dry_run
@options.seats
@options.settings
@options.as_json
def doctor(live: bool, browser: bool, report: bool, as_json: bool, **flags: Any) -> int:
    """List seats, where each one goes, and what it lacks.

    It looks at the seats that you name, or else at your roster, and finds each model in its provider's own list.
    Without --live no model is called.
    """
    settings = take_settings(flags)
    if browser and report:
        raise BadInput("--browser and --report are different checks. Give one of them.")
    try:
        seating = Seating.load(flags["roster"], flags["scillm_base_url"])
        seats = checks.chosen_seats(seating, flags["handlers"], flags["panel"])
    except BadInput as error:
        if not report:
            raise
        written = str(diagnosis.write([], [], roster_loads=False))
        return output.fail(f"{error} The rest is in {written}.", report=written)
    if browser:
        from ask.cli.site_checks import check_sites

        if live:
            raise BadInput("--browser sends nothing and --live does. Give one of them.")
        sites = [seat for seat in seats if seat.provider == "browser"]
        if not sites and (flags["handlers"] or flags["panel"]):
            raise BadInput("None of those seats is a browser seat. Name one, such as --handler webgpt.")
        builtin = [seat for seat in map(seating.seat, seating.builtin.seats) if seat.provider == "browser"]
        return check_sites(sites or builtin, settings, as_json)
    if live and not seats:
        raise BadInput(
            "--live calls seats, and none is named. Pass --handler or --panel, or write a roster with `init`."
        )
    seats = seats or checks.builtin_seats(seating)
    if live and options.is_dry_run():
        output.say("Nothing is called. Without --dry-run, each seat that is ready gets one tiny call.")
        live = False
    examine = checks.examine_live if live else checks.examine_listed
    rows = checks.examine(seats, settings) if options.is_dry_run() else asyncio.run(examine(seats, settings))
    wrote = {"report": str(diagnosis.write(seats, rows, roster_loads=True))} if report else {}
    ok = not live or all(row.answered for row in rows)
    roster = str(seating.roster.path) if seating.roster.path else None
    if as_json:
        output.print_json({"ok": ok, "roster": roster, "seats": [row.model_dump(mode="json") for row in rows]} | wrote)
    else:
        output.draw(views.health(rows, roster))
        if wrote:
            output.say(f"\nWrote {wrote['report']}\nIt has no prompt, answer, key, name or path.", err=False)
    return 0 if ok else 4
