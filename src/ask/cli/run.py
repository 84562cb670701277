"""The command that executes a run, and the steps that every executing command shares."""

import copy
import signal
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

import click

from ask.cli import helping, options, output

if TYPE_CHECKING:
    from ask.handlers.keys import Keyring
    from ask.records.request import Settings
    from ask.rundir import RunDir

_REPLACE = "--replace takes SEAT=SPEC, such as --replace skeptic=openai:gpt-5.5."


@helping.command(example="run latest --retry")
@click.argument("name", metavar="RUN")
@options.detach
@click.option("--retry", is_flag=True, help="Ask again the seats that did not count.")
@click.option("--replace", metavar="SEAT=SPEC", multiple=True, help="Put another model in a seat. Repeats.")
@options.synthesizer
@options.yes
@options.attendance
@options.settings
@options.roster
@options.gateway
@options.root
@options.as_json
def run(
    name: str, detach: bool, retry: bool, replace: tuple[str, ...], synthesizers: tuple[str, ...], **flags: Any
) -> int:
    """Execute a previewed run, or what a stopped one has left.

    --retry, --replace and --synthesizer make a new run that keeps the other answers, so only what changes is paid
    for. RUN is a run's id, its path, or `latest`.
    """
    from ask.api import history

    settings = options.take_settings(flags)
    found = history.find_ours(name, flags["root"], executed=False)
    foreign, child = not history.is_own(found, flags["root"]), bool(retry or replace or synthesizers)
    if child:
        from ask.api.children import retried
        from ask.request.seats import Seating

        seating, pairs = Seating.load(flags["roster"], flags["scillm_base_url"]), options.pairs(replace, _REPLACE)
        found = retried(
            found, flags["root"], seating, settings, retry=retry, replace=dict(pairs), synthesizers=synthesizers
        )
    return carry_out(
        found,
        settings,
        as_json=flags["as_json"],
        preview=child or (foreign and not found.seal()),
        confirm=foreign and not flags["yes"] and not found.seal(),
        detach=detach,
    )


resume = copy.copy(run)
resume.name, resume.hidden = "resume", True


def carry_out(
    run: "RunDir",
    settings: "Settings | None" = None,
    *,
    as_json: bool,
    preview: bool,
    confirm: bool,
    detach: bool = False,
) -> int:
    """Preview, ask, execute and report."""
    from ask.api import executing, results
    from ask.records.request import Settings

    settings = settings or Settings()
    keys = None if confirm or detach else executing.read_keys(run, settings)  # or the preview could print one
    if preview:
        planned = results.preview(run, settings)
        output.print_preview(planned, run.id, err=True)
        if confirm and not planned.blocked:
            later = output.command("run", run.path)
            if not output.leave_to_send("it"):
                output.say(f"Nothing was called. To execute it later:\n{later}")
                if as_json:
                    output.print_json(results.previewed(run, settings))
                return 0
    try:
        if detach:
            executing.detach(run, settings)
        else:
            execute_watched(run, settings, keys)
    except OSError as error:
        again = output.command("run", run.path)
        message = f"Cannot write the run: {error.strerror or error}. Saved answers are kept. Make room, then: {again}"
        return output.fail(message, "NEEDS_ATTENTION", code=4, bundle={"run_dir": str(run.path)})
    result = results.current(run)
    if detach and result.status == "RUNNING" and not as_json:
        output.say(f"RUNNING: {run.id}\nFollow it: {output.command('show', run.path, '--wait', '60')}", err=False)
        return 0
    if not detach and result.status != "BLOCKED":
        from ask.views import chart, document

        output.draw([document.Verbatim(chart.text(run, verdicts=True))], err=True)
        output.say()
    return output.print_result(result, as_json)


def execute_watched(run: "RunDir", settings: "Settings", keys: "Keyring | None" = None) -> None:
    from ask.api import executing
    from ask.cli.progress import progress

    with progress(run) as watcher:
        until_stopped(executing.execute_run(run, settings, watcher, keys))


def until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Do the work. A signal cancels it, and is no error."""
    import asyncio

    from ask.system import STOP_SIGNALS

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def stop(*_: object) -> None:
            if not task.cancelling():  # a second signal must not cut the clean-up short
                loop.call_soon_threadsafe(task.cancel)

        ignored = signal.getsignal(STOP_SIGNALS[-1]) == signal.SIG_IGN  # as under nohup
        before = {number: signal.signal(number, stop) for number in STOP_SIGNALS[: -1 if ignored else None]}
        try:
            await asyncio.wait([task])
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if not task.cancelled():
            task.result()

    asyncio.run(main())
