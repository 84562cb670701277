"""The steps that every command which executes a run shares."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from typing import Any

from ask.api import executor, no_transcript, results
from ask.cli import options, output, private_folder
from ask.cli.progress import progress
from ask.handlers.keys import Keyring
from ask.records.request import Settings
from ask.records.result import Result
from ask.rundir import RunDir
from ask.system import STOP_SIGNALS, handling
from ask.views import chart, document


def execute_and_report(
    run: RunDir,
    settings: Settings | None = None,
    *,
    as_json: bool,
    preview: bool,
    confirm: bool,
    detach: bool = False,
    charts: bool = False,
    report: Callable[[Result], int] | None = None,
    declined: int = 0,
    formatted: bool = False,
) -> int:
    """Preview, ask, execute and report. A command may have its own `report`, and its own exit code for a no.

    With `charts`, even a single round is drawn whole, before and after. With `formatted`, standard output is kept for
    the result.
    """
    settings = settings or Settings()
    if options.is_dry_run():
        return print_dry_run(run, settings, as_json=as_json, charts=charts, err=formatted)
    keys = None if confirm or detach else executor.read_keys(run, settings)  # or the preview could print one
    if preview:
        planned = results.preview(run, settings)
        output.print_preview(planned, run.id, err=True, full=charts)
        if confirm and not planned.blocked:
            later = f"To execute it later:\n{output.command('run', run.path)}"
            if not output.leave_to_send("it"):
                output.say(f"Nothing was called. {'Nothing was kept.' if run.request.no_transcript else later}")
                if as_json:
                    output.print_json(results.previewed(run, settings))
                return declined
    try:
        if detach:
            executor.detach(run, settings, output.say)
        else:
            execute_watched(run, settings, keys)
    except OSError as error:
        if run.request.no_transcript:
            message = f"Cannot write the run: {error.strerror or error}. Make room in TMPDIR, and ask again."
            return output.fail(message, "NEEDS_ATTENTION", code=4)
        again = output.command("run", run.path)
        message = f"Cannot write the run: {error.strerror or error}. Saved answers are kept. Make room, then: {again}"
        return output.fail(message, "NEEDS_ATTENTION", code=4, bundle={"run_dir": str(run.path)})
    result = results.current(run)
    if detach and result.status == "RUNNING" and not as_json:
        output.say(f"RUNNING: {run.id}\nFollow it: {output.command('show', run.path, '--wait', '60')}", err=False)
        return 0
    if not detach and result.status != "BLOCKED":
        output.draw([document.Verbatim(chart.text(run, verdicts=True) if charts else chart.brief(run))], err=True)
        output.say()
    return report(result) if report else output.print_result(result, as_json)


def print_dry_run(run: RunDir, settings: Settings, *, as_json: bool, charts: bool = False, err: bool = False) -> int:
    result = print_planned(run, settings, err=err or as_json, charts=charts)
    if as_json:
        blocked = result.preview and result.preview.blocked
        output.print_json(result.model_copy(update={"status": "BLOCKED" if blocked else result.status, "ok": True}))
    return 0


def print_planned(run: RunDir, settings: Settings, *, err: bool, charts: bool) -> Result:
    """Show the preview of a run that is not executed now, and the command that would execute it."""
    result = results.previewed(run, settings)
    output.print_preview(result.preview, run.id, err=err, full=charts)
    later = output.command("run", run.path, *executor.flags_of(settings))
    is_blocked = bool(result.preview and result.preview.blocked)
    if run.seal():
        last_words = "This run has finished, so there is nothing to call."
    elif not result.ok:
        last_words = "BLOCKED. Nothing was called."
    elif run.request.no_transcript:
        state = "BLOCKED" if is_blocked else "READY"
        again = "without --dry-run" if options.is_dry_run() else "with --execute"
        last_words = f"{state}. Nothing was called, and nothing was kept. To execute it, give the command {again}."
    elif is_blocked:
        last_words = f"BLOCKED. Nothing was called. Once that is fixed, execute it with:\n{later}"
    else:
        last_words = f"READY. Nothing was called. To execute it:\n{later}"
    output.say(last_words, err=err)
    return result


def execute_watched(run: RunDir, settings: Settings, keys: Keyring | None = None) -> None:
    if run.request.no_transcript:
        private_folder.note_histories(run.path.parent, no_transcript.histories(run.dag.seats.values()))
    with progress(run) as watcher:
        until_stopped(executor.execute_run(run, settings, watcher, keys))


def until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Do the work. A signal cancels it, and is no error."""

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def stop(*_: object) -> None:
            if not task.cancelling():  # a second signal must not cut the clean-up short
                loop.call_soon_threadsafe(task.cancel)

        *others, hang_up = STOP_SIGNALS
        heeded = others if signal.getsignal(hang_up) == signal.SIG_IGN else STOP_SIGNALS  # nohup has it ignored
        with handling(heeded, stop):
            await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    asyncio.run(main())
