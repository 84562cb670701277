"""The name by which help and messages refer to this program."""

import os


def program_name() -> str:
    """What the user typed to get here."""
    return os.environ.get("ASK_COMMAND") or "ask"
