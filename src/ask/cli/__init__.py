"""The command line. Each command is a module in `commands/` that parses its flags, calls `ask.api` and prints."""

import gc
import sys
from typing import Any

import click

from ask import environment, extras
from ask.cli import completion, discovery, help_layout, private_folder, streams
from ask.cli.program import program_name
from ask.records.errors import BadInput, NeedsInterview


@click.group(
    cls=discovery.FolderGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="QUESTION | COMMAND [ARGS]...",
)
@click.version_option(package_name=extras.DISTRIBUTION, prog_name="ask")
def cli() -> None:
    """Put one decision to a panel of language models, and get a result that can be checked.

    \b
      ask "Redis or PostgreSQL for our jobs?" --attach-file design.pdf
      git diff | ask "Is this migration safe?"

    You see what will be sent where, and its cost, before anything is called. A question takes the flags of
    `roundtable`. RUN is a run's id, its path, or `latest`.
    """


def main() -> None:
    # Most of a command's objects come from its imports and live to the end, so searching them for garbage is wasted.
    gc.set_threshold(2000)  # the default from Python 3.13 on
    environment.unset_empty()
    streams.install()
    private_folder.remove_abandoned()
    code = _exit_code()
    gc.freeze()
    sys.exit(code)


def _exit_code() -> int:
    try:
        return int(cli.main(prog_name=program_name(), complete_var=completion.VARIABLE, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        return _fail(help_layout.explained(error))
    except NeedsInterview as error:
        return _fail(str(error), "NEEDS_INTERVIEW", bundle=error.bundle())
    except BadInput as error:
        return _fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        return _fail("Stopped.", "NEEDS_ATTENTION", code=4)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        return _fail(f"{error.strerror or error}{where}. Fix that, then try again.", "NEEDS_ATTENTION", code=4)


def _fail(message: str, status: str = "BAD_INPUT", **more: Any) -> int:
    from ask.cli.output import fail  # This loads pydantic and rich, and `ask --help` needs neither.

    return fail(message, status, **more)
