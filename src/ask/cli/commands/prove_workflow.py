"""`ask prove-workflow` tries a workflow on real seats."""

from typing import Any

import click

from ask.api import results
from ask.api.prove_workflow import compile_proof
from ask.cli import help_layout, options, output
from ask.cli.execute import execute_watched, print_dry_run
from ask.cli.flag_values import run_options_of

HELP_HEADING = "Set up seats"
HELP_ORDER = 640


@help_layout.command("prove-workflow")
@click.argument("name")
@click.option("--timeout", type=options.number, hidden=True)
@options.dry_run
@options.seats
@options.settings
@options.root
@options.as_json
def prove_workflow(name: str, timeout: float | None, root: str | None, as_json: bool, **flags: Any) -> int:
    """Run a workflow on your seats with a token to echo.

    NAME is `roundtable`, `compete`, or one seat. Exits 0 if a quorum repeats the token and the audit holds, else 1.
    """
    flags["execution_timeout_seconds"] = flags["execution_timeout_seconds"] or timeout
    run_options = run_options_of(flags)
    proof = compile_proof(name, run_options, root)
    if options.is_dry_run():
        return print_dry_run(proof.run, run_options.settings, as_json=as_json)
    output.print_preview(results.preview(proof.run), proof.run.id, err=True)
    execute_watched(proof.run, run_options.settings)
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
