"""`ask QUESTION` holds a roundtable on one line. This imports no heavy library until it is run."""

import os
import re
import stat
import sys
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

import click

from ask.cli import help_layout, options

_FEW_WORDS = 3
_ARGUMENT = re.compile(r"latest$|--|HEAD[~^]|\d{8}-\d{6}-")
_PATH_START = re.compile(r"\.{0,2}[/\\]|~\w*/|[A-Za-z]:[/\\]")
_ANY_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,7}$")
_DOCUMENT_SUFFIX = re.compile(
    r"\.(md|markdown|txt|rst|ya?ml|jsonl?|csv|pdf|docx?|odt|xlsx|pptx|ipynb|html?|png|jpe?g|gif|webp)$", re.IGNORECASE
)


def _has_question_mark(text: str) -> bool:
    return any("QUESTION MARK" in unicodedata.name(character, "") for character in set(text))


def resembles_path(text: str) -> bool:
    words = text.split()
    if os.path.exists(text):  # noqa: PTH110 (it never raises)
        return True
    if len(words) == 1:  # a glob or an address can have a question mark, too
        return text.isascii() and bool(re.search(r"[/\\*]|\.\w+\??$", text))
    if _has_question_mark(text) or "\n" in text:
        return False
    if _PATH_START.match(text) or (len(words) <= _FEW_WORDS and (_ANY_SUFFIX.search(text) or "/" in text)):
        return True
    # "Find the gaps in plan.md" is a sentence if there is such a file, and "Q3 board meeting notes.pdf" is not.
    return bool(_DOCUMENT_SUFFIX.search(text)) and not os.path.exists(words[-1])  # noqa: PTH110


def _resembles_command(text: str, commands: Collection[str]) -> bool:
    """Such as "show latest" or "shwo latest", with quotes around the whole command."""
    first, *rest = text.removeprefix("ask ").split()
    if _has_question_mark(text):
        return False
    if first in commands:
        return len(rest) < _FEW_WORDS - 1 or any(map(_ARGUMENT.match, rest))
    return bool(rest and _ARGUMENT.match(rest[0]) and get_close_matches(first, commands, cutoff=0.65))


def is_question(argument: str, commands: Collection[str]) -> bool:
    text = argument.strip()
    if text.startswith("-") or not re.search(r"\w", text):
        return False
    is_sentence = len(text.split()) > 1 or _has_question_mark(text)
    return is_sentence and not resembles_path(text) and not _resembles_command(text, commands)


def advice(argument: str) -> str:
    """For an argument that is neither a command nor a question."""
    if argument.strip() and resembles_path(argument.strip()):
        return "It looks like a file's name: a brief in a file goes after `roundtable`, and a question ends in `?`."
    return "To ask a question, put it in quotes and end it with a question mark."


@help_layout.command("QUESTION", example="'Is this plan safe?' --attach-file plan.pdf --panel anthropic")
@click.argument("text", metavar="")
@click.option("--after", metavar="RUN", help="Ask the seats of that run, with its result as evidence.")
@options.yes
@options.detach
@options.workflow
def question(text: str, **flags: Any) -> int:
    """Put a question to a panel, and print its report.

    This is `roundtable` for a question in quotes, which needs no goal. Piped input is attached, but with --yes only
    if you add `--attach-file -`. You see what will be sent where, and are asked once, before anything is called.
    """
    from ask.cli import output
    from ask.cli.briefs import run_brief
    from ask.workflows import registry

    root = click.get_current_context().find_root().command
    if not is_question(text, root.commands if isinstance(root, click.Group) else ()):
        raise click.UsageError(f"{text!r} is not a question, and a command goes before its flags. {advice(text)}")
    if "-" not in (*flags["attach_files"], *flags["evidence"]) and _is_piped():
        if flags["yes"]:
            output.say("Notice: with --yes, standard input is attached only if you add `--attach-file -`.")
        elif sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            flags["attach_files"] += ("-",)
        else:  # as after `git diff |` when every change is staged
            output.say("Notice: standard input is empty, so it is not attached.")
    return run_brief(registry.named(registry.DEFAULT), text, flags | {"is_question": True})


def _is_piped() -> bool:
    """A terminal and the null device are both character devices."""
    return sys.stdin is not None and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
