"""The command line. Each command parses, calls `ask.api` and prints; heavy imports wait until one is chosen."""

import atexit
import gc
import os
import sys
from contextlib import suppress

import click

from ask import extras
from ask.cli import (
    agents,
    batch,
    browsing,
    building,
    closing,
    convene,
    experiments,
    helping,
    inspect,
    listing,
    machine,
    older,
    output,
    rounds,
    run,
    serving,
    steering,
    streams,
    working,
)
from ask.records.errors import BadInput, NeedsInterview


@click.group(cls=helping.Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name=extras.DISTRIBUTION, prog_name="ask")
def cli() -> None:
    """Put one decision to a panel of language models, and get a result that can be checked.

    Start with `roundtable BRIEF`. RUN is a run's id, its path, or `latest`.
    """


cli.add_section("Ask a panel", convene.roundtable, convene.review, older.tau_dag, batch.batch)
cli.add_section(
    "Other workflows", older.one_shot, older.compete, convene.critique, building.build, experiments.experiment
)
cli.add_section("Execute and steer", run.run, run.resume, steering.answer, steering.finish, steering.stop)
cli.add_section("Read", inspect.show, listing.runs, inspect.chart, inspect.panel_audit, serving.board)
cli.add_section("Settle it", rounds.revise, rounds.discuss, closing.check, closing.decide, closing.export)
cli.add_section("Set up seats", machine.init, machine.doctor, browsing.login, machine.prove_workflow, working.worker)
cli.add_section("Connect a coding agent", agents.setup, agents.mcp)


def main() -> None:
    streams.install()
    _spare_the_imports()
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]  # its own command line, which it can do without
    ended: list[int] = []
    if not atexit._ncallbacks():  # hooks run last to first, so this would cut off an earlier one, such as a profiler's
        atexit.register(_leave, ended)
    ended.append(_exit_code())
    sys.exit(*ended)


def _spare_the_imports() -> None:
    """They make objects that live to the end, so the first collection comes late and sets all that it finds aside."""
    usual = gc.get_threshold()

    def set_aside(*_: object) -> None:
        gc.callbacks.remove(set_aside)
        gc.freeze()
        gc.set_threshold(*usual)  # or a long batch would gather garbage

    gc.set_threshold(100_000)  # about what a roundtable makes before its first call
    gc.callbacks.append(set_aside)


def _leave(ended: list[int]) -> None:
    """Threads are joined and exit hooks have run. Python would now free every object, which the system does at once."""
    with suppress(OSError, ValueError):
        if ended:
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
            os._exit(*ended)


def _exit_code() -> int:
    try:
        return int(cli.main(prog_name=output.program(), standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        return output.fail(helping.explained(error))
    except NeedsInterview as error:
        return output.fail(str(error), "NEEDS_INTERVIEW", bundle=error.bundle())
    except BadInput as error:
        return output.fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        return output.fail("Stopped.", "NEEDS_ATTENTION", code=4)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        return output.fail(f"{error.strerror or error}{where}. Mend that, then try again.", "NEEDS_ATTENTION", code=4)
