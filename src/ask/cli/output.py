"""What the commands print. With --json, standard output is exactly one object and all else goes to standard error."""

import json
import os
import shlex
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ask.records.errors import BadInput

if TYPE_CHECKING:
    from rich.console import Console

    from ask.records.base import Record
    from ask.records.result import Result
    from ask.views.document import Document


def program() -> str:
    """What the user typed to get here."""
    return os.environ.get("ASK_COMMAND", "ask")


@cache
def console(*, err: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=err, highlight=False, markup=False, emoji=False)


def draw(document: "Document", *, err: bool = False) -> None:
    from ask.views import terminal

    terminal.draw(document, console(err=err))


def say(text: str = "", *, err: bool = True) -> None:
    from ask.views.document import printable

    print(printable(text), file=sys.stderr if err else sys.stdout, flush=True)


def print_json(data: "Record | dict[str, Any]") -> None:
    print(json.dumps(data if isinstance(data, dict) else data.model_dump(mode="json"), indent=2), flush=True)


def fail(message: str, status: str = "BAD_INPUT", *, code: int = 2, **more: Any) -> int:
    say(f"ask: {message}")
    if "--json" in sys.argv[1:]:
        print_json({"status": status, "ok": False, "error": message, **more})
    return code


def prompt(question: str, *, otherwise: str) -> str:
    """Ask on the controlling terminal, which is there even when input is piped."""
    from ask.process import TERMINAL

    try:
        keyboard = Path(TERMINAL).open(encoding="utf-8", errors="replace")  # noqa: SIM115
    except OSError:
        raise BadInput(otherwise) from None
    with keyboard:
        if sys.stderr.isatty() or sys.platform == "win32":
            print(question, end=" ", file=sys.stderr, flush=True)
        else:
            Path(TERMINAL).write_text(f"{question} ", encoding="utf-8")
        return keyboard.readline().strip()


def command(verb: str, result: "Result", *more: str) -> str:
    """The command that does `verb` to this run, ready to paste."""
    from ask.api.history import run_root

    root = result.run_dir.parent
    elsewhere = [] if root == run_root() else ["--run-output-root", str(root)]
    return shlex.join([program(), verb, result.run_id, *elsewhere, *more])


def exit_code(result: "Result") -> int:
    return 0 if result.ok else 4


def print_preview(result: "Result", *, err: bool) -> None:
    from ask.views.preview import preview

    if result.preview:
        draw(preview(result.preview, result.run_id), err=err)
        say(err=err)


def print_result(result: "Result", as_json: bool) -> int:
    """The report, or the JSON, and then what the user can do next."""
    if as_json:
        print_json(result)
    else:
        document = document_of(result)
        # A terminal comes to rest on the end of a long report, so there it closes with its first screen again.
        draw([*document, *document[:2]] if result.synthesis and console().is_terminal else document)
    steps = _next_steps(result)
    if steps and not as_json:
        say()
    for what, how in steps:
        say(f"{what:<{max(len(each) for each, _ in steps)}}  {how}")
    return exit_code(result)


def document_of(result: "Result", width: int | None = None) -> "Document":
    from ask.views import document, terminal
    from ask.views.preview import preview
    from ask.views.report import report

    if result.synthesis:
        blocks = report(result.synthesis, result.run_id, width or terminal.width_of(console()))
        title = blocks[0]
        return [document.Title(result.status, title.text), *blocks[1:]] if isinstance(title, document.Title) else blocks
    if result.preview:
        return preview(result.preview, result.run_id)
    return [document.Title(result.status, "no model was called"), document.Paragraph(document.words(result.detail))]


def _next_steps(result: "Result") -> list[tuple[str, str]]:
    if result.status == "RUNNING":
        return [("Follow it:", command("show", result, "--wait", "60"))]
    if result.bundle.status == "BLOCKED":
        return []
    if result.seal is None or result.synthesis is None:
        return [("Execute it:" if result.status == "READY" else "Go on with it:", command("run", result))]
    steps = [("Check it:", command("panel-audit", result)), ("Its seal:", result.seal)]
    if result.synthesis.absent:
        steps.append(("Ask again:", command("run", result, "--retry")))
        steps.append(("Or replace:", command("run", result, "--replace", f"{result.synthesis.absent[0].seat}=SPEC")))
    elif result.status == "DEGRADED":
        steps.append(("Read again:", command("run", result, "--synthesizer", "SPEC")))
    return steps
