"""`ask resume` is another name for `ask run`."""

import copy

from ask.cli.commands.run import run

HELP_HEADING = None

resume = copy.copy(run)
resume.name, resume.hidden = "resume", True
