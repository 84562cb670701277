"""What the commands print. With --json, standard output is exactly one object and all else goes to standard error."""

import shlex
import sys
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from rich.console import Console

from ask import inert, system
from ask.api import no_transcript, reports, results, threads
from ask.api.history import run_root
from ask.api.results import next_steps
from ask.cli import options
from ask.cli.program import program_name
from ask.key_gate import masked
from ask.records.base import Record
from ask.records.errors import BadInput
from ask.records.result import Preview, Result
from ask.rundir import RunDir
from ask.views import terminal
from ask.views.document import Document, printable
from ask.views.markdown import to_markdown
from ask.views.thread import newer
from ask.workflows import registry
from ask.workflows.shared.next_steps import AUDIT, WHOLE_REPORT

_STEPS_SHOWN = 4  # below a short report


@cache
def console(*, err: bool = False) -> Console:
    return Console(stderr=err, highlight=False, markup=False, emoji=False)


def draw(document: Document, *, err: bool = False) -> None:
    terminal.draw(document, console(err=err))


def say(text: str = "", *, err: bool = True) -> None:
    print(printable(text), file=sys.stderr if err else sys.stdout, flush=True)


def print_json(data: Record | dict[str, Any]) -> None:
    if isinstance(data, Result) and options.keeps_no_transcript():
        data = no_transcript.as_json(data)
    sys.stdout.writelines(inert.as_json(data if isinstance(data, dict) else data.model_dump(mode="json")))
    sys.stdout.flush()


def fail(message: str, status: str = "BAD_INPUT", *, code: int = 2, **more: Any) -> int:
    message = masked(message)  # an error may quote what the user gave
    say(f"ask: {message}")
    if "--json" in takewhile(lambda word: word != "--", sys.argv[1:]):
        print_json({"status": status, "ok": False, "error": message, **more})
    return code


def prompt(question: str, *, otherwise: str, wanted: Callable[[], bool] = lambda: True) -> str:
    """Ask on the controlling terminal. The reply is empty if it stops being `wanted` first."""
    if not (keyboard := system.keyboard()):
        raise BadInput(otherwise)
    with keyboard:
        system.put_question(printable(question))
        return system.typed_line(keyboard, wanted) or ""


def confirmed(question: str, *, otherwise: str) -> bool:
    return prompt(f"{question} [y/N]", otherwise=otherwise).lower() in ("y", "yes")


def leave_to_send(what: str) -> bool:
    no_terminal = "There is no terminal to ask on, so nothing was called. Add --yes to execute it."
    return confirmed(f"Send {what}?", otherwise=no_terminal)


def has_terminal() -> bool:
    if keyboard := system.keyboard():
        keyboard.close()
    return keyboard is not None


def command(verb: str, run: Path, *more: str) -> str:
    """The command that does `verb` to this run, ready to paste."""
    elsewhere = [] if run.parent == run_root() else ["--run-output-root", str(run.parent)]
    return shlex.join([program_name(), *verb.split(), run.name, *elsewhere, *more])


def exit_code(result: Result) -> int:
    return 0 if result.ok else 4


def say_if_stale(run: RunDir) -> None:
    if said := newer(threads.around(run)):
        say(said)


def print_preview(planned: Preview | None, run_id: str, *, err: bool, full: bool = False) -> None:
    if planned:
        draw(reports.preview(planned, run_id, full=full), err=err)
        say(err=err)


def print_result(result: Result, as_json: bool, *, full: bool = False) -> int:
    """The report, or the JSON, and then what the user can do next. Without a transcript, this is all there will be."""
    is_unkept = options.keeps_no_transcript()
    if as_json:
        print_json(result)
    else:
        draw(document_of(result) if full or is_unkept else reports.short(result, terminal.width_of(console())))
    steps = [] if is_unkept else _next_steps(result, short=not (full or as_json))
    if steps and not as_json:
        say()
    for what, how in steps:
        say(f"{what:<{max(len(each) for each, _ in steps)}}  {how}")
    return exit_code(result)


def print_in_format(result: Result, form: str) -> int:
    """One of the workflow's own formats, with nothing else on standard output."""
    formats = registry.named(result.bundle.workflow).view.formats
    if form not in formats:
        raise BadInput(f"Only a review has --format {form}, and this run is not one. Use text, md or html.")
    if said := newer(result.thread):
        say(said)
    if result.status != "PASS":
        say(f"{result.status}: {result.detail}")
    is_whole = form == "md" and options.keeps_no_transcript()  # the short comment sends its reader to `show --full`
    text = inert.in_comment(to_markdown(reports.of_result(result))) if is_whole else formats[form](result)
    # As bytes, since the text stream would take a format's own workflow commands for a model's.
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
    return exit_code(result)


def print_steered(run: RunDir, message: str, as_json: bool) -> int:
    """Say what a run does now that it has been told to finish or to stop."""
    result = results.current(run)
    if as_json:
        print_json(result.model_copy(update={"ok": True}))
    else:
        later = ["--wait", "60"] if result.status == "RUNNING" else []
        say(f"{message}\nSee it: {command('show', run.path, *later)}", err=False)
    return 0


def document_of(result: Result, width: int | None = None) -> Document:
    return reports.of_result(result, width or terminal.width_of(console()))


def _next_steps(result: Result, *, short: bool) -> list[tuple[str, str]]:
    steps, seal = next_steps(result), result.seal
    if short and result.synthesis:
        steps, seal = [*[step for step in steps if step != AUDIT][:_STEPS_SHOWN], WHOLE_REPORT], None
    here = result.run_dir
    commands = [(f"{s.what}:", command(s.verb, here.with_name(s.run_id or here.name), *s.more)) for s in steps]
    return [*commands, *([("Its seal:", seal)] if seal else [])]
