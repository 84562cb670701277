"""Turns the flags that a command was given into the values that `ask.api` takes."""

from typing import Any

from ask.cli import options
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.request.options import RunOptions, settings_of


def take_settings(flags: dict[str, Any]) -> Settings:
    """Remove the flags that are settings, and give them as one."""
    given = {name: flags.pop(name) for name in Settings.model_fields if name in flags}
    if flags.pop("unattended", False):
        if given["answer_timeout"]:
            raise BadInput("--unattended never waits, and --answer-timeout does. Give one of them.")
        given["answer_timeout"] = 0
    return settings_of(**given | {"headless": given.get("headless") or None})


def run_options_of(flags: dict[str, Any]) -> RunOptions:
    return RunOptions(settings=take_settings(flags), private_root=options.private_root(), **flags)
