"""The commands that set a machine up and check it."""

from typing import Any

import click

from ask.cli import helping, options, output
from ask.records.errors import BadInput


@helping.command()
@click.option("--roster", metavar="FILE", help="Where to write it, if not in your config folder.")
@options.as_json
def init(roster: str | None, as_json: bool) -> None:
    """Draft a roster from what this machine has.

    It looks for key variables, agent CLIs and local servers. No model is called,
    and an existing roster is never overwritten.
    """
    from ask.api import roster_draft

    path, found = roster_draft.write(roster)
    if as_json:
        output.print_json({"ok": True, "roster": str(path), "seats": [each.name for each in found]})
        return
    lines = [f"  {each.name}: {each.why}" for each in found] or ["  No key, agent CLI or local server was found."]
    output.say("\n".join([f"Wrote {path}", *lines, f"Review it, then run: {output.program()} doctor"]), err=False)


@helping.command(unfit=("--grace",))
@click.option("--live", is_flag=True, help="Check each model's id, and make one tiny call to each seat.")
@click.option("--browser", is_flag=True, help="Open each chat site, send nothing, and say which selectors were found.")
@click.option("--report", is_flag=True, help="Write a file for a bug report, with no prompt, answer, key or path.")
@options.seats
@options.settings
@options.as_json
def doctor(live: bool, browser: bool, report: bool, as_json: bool, **flags: Any) -> int:
    """List seats, where each one goes, and what it lacks.

    It looks at the seats that you name, or else at your roster. Without --live no model is called.
    """
    import asyncio

    from ask.api import diagnosis
    from ask.api import doctor as checks
    from ask.request.seats import Seating
    from ask.views import details as views

    settings = options.take_settings(flags)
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
        from ask.cli.browsing import check_sites

        if live:
            raise BadInput("--browser sends nothing and --live does. Give one of them.")
        sites = [seat for seat in seats if seat.provider == "browser"]
        if not sites and (flags["handlers"] or flags["panel"]):
            raise BadInput("None of those seats is a browser seat. Name one, such as --handler webgpt.")
        builtin = [seat for seat in map(seating.seat, seating.builtin.seats) if seat.provider == "browser"]
        return check_sites(sites or builtin, settings, as_json) or 0
    if live and not seats:
        raise BadInput(
            "--live calls seats, and none is named. Pass --handler or --panel, or write a roster with `init`."
        )
    seats = seats or checks.builtin_seats(seating)
    rows = asyncio.run(checks.examine_live(seats, settings)) if live else checks.examine(seats, settings)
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


@helping.command("prove-workflow")
@click.argument("name")
@click.option("--timeout", type=options.number, hidden=True)
@options.seats
@options.settings
@options.root
@options.as_json
def prove_workflow(name: str, timeout: float | None, root: str | None, as_json: bool, **flags: Any) -> int:
    """Run a workflow on your seats with a token to echo.

    NAME is `roundtable`, `compete`, or one seat. Exits 0 if a quorum repeats the token and the audit holds, else 1.
    """
    from ask.api import proving, results
    from ask.cli.run import execute_watched
    from ask.request.compiler import Wanted

    flags["execution_timeout_seconds"] = flags["execution_timeout_seconds"] or timeout
    wanted = Wanted(settings=options.take_settings(flags), **flags)
    proof = proving.compile_proof(name, wanted, root)
    output.print_preview(results.preview(proof.run), proof.run.id, err=True)
    execute_watched(proof.run, wanted.settings)
    result, echoed, holds = results.current(proof.run), proof.echoed(), proof.holds()
    names = [seat for seat, did in echoed.items() if did]
    if as_json:
        facts = {"ok": holds, "workflow": name, "required": proof.required, "echoed": names, "token": proof.token}
        output.print_json({"status": result.status, **facts, "bundle": {"run_dir": str(proof.run.path)}})
        return 0 if holds else 1
    why = {seat.seat: seat.detail for seat in result.synthesis.absent} if result.synthesis else {}
    verdict = "PROVEN" if holds else "NOT PROVEN"
    lines = [f"{verdict}: {len(names)} of {len(echoed)} seats repeated the token; {proof.required} must."]
    lines += [
        f"  {seat}: {why.get(seat, 'it did not repeat the token')}"
        for seat, did in echoed.items()
        if not did and result.synthesis
    ]
    output.say("\n".join([*lines, f"{result.status}: {result.detail}"]), err=False)
    return 0 if holds else 1
