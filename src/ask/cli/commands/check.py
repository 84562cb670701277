"""`ask check` tests a claim with a command of the user's."""

import asyncio
import sys

import click

from ask.api import decisions, history, results
from ask.cli import help_layout, options, output
from ask.views import document, phrases

HELP_HEADING = "Settle it"
HELP_ORDER = 530


@help_layout.command(example="check latest --claim claim-2 -- pytest tests/test_queue.py")
@click.argument("name", metavar="RUN")
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--claim", metavar="ID", help="The claim that it tests, such as claim-2 or finding-2.")
@click.option("--expect-fail", is_flag=True, help="The claim holds if COMMAND fails, as a test that shows a bug does.")
@click.option(
    "--timeout", type=options.seconds, default=3600, metavar="S", help="Seconds for the command. Default: an hour."
)
@options.root
@options.as_json
def check(
    name: str,
    command: tuple[str, ...],
    claim: str | None,
    expect_fail: bool,
    timeout: float,
    root: str | None,
    as_json: bool,
) -> int:
    """Run a command of yours, and record it against a claim.

    The claim has held if COMMAND exits 0, and is otherwise refuted; this exits 0 or 1 to match. The output is kept
    with the run, and every seat of a further round sees its end.
    """

    def echo(chunk: bytes) -> None:
        sys.stderr.buffer.write(chunk)
        sys.stderr.buffer.flush()

    run = history.find_ours(name, root)
    output.say_if_stale(run)
    done = asyncio.run(decisions.check(run, claim, command, timeout, echo, expect_fail=expect_fail))
    code = {"held": 0, "refuted": 1, "unfinished": 4}[done.result]
    if as_json:
        output.print_json({"ok": not code, "check": done.model_dump(mode="json")})
    else:
        output.draw([document.Rows([("Checked", phrases.check(done))])])
        if expect_fail and done.result == "held":
            output.say("Any failure counts, a mistyped test too. If that was one, check again: the last check stands.")
        if results.sealed(run).finding:
            output.say(f"Show it to the seats: {output.command('revise', run.path)}")
    return code
