"""The command node: runs a program on this machine within a time limit, and keeps what it printed."""

import asyncio
import os
from contextlib import suppress

from ask import key_gate, process, repository, rundir
from ask.engine.execution import Execution
from ask.engine.tasks import Job, Ruling
from ask.records.command import CommandRun
from ask.records.errors import BadInput
from ask.records.limits import MAX_REPLY_BYTES
from ask.rundir import node_file

_QUOTED_CHARS = 4000


async def run_command(execution: Execution, job: Job) -> Ruling:
    """An ending that is already on disk is reused, as a saved reply is."""
    run, node = execution.run, job.node
    if not run.has(record := node_file(node.id, rundir.COMMAND)):
        if job.once and run.has_begun(node.id):
            ended = CommandRun(node_id=node.id, exit_code=None, ending="died midway")
            with suppress(BadInput), job.place():  # which clears away what the dead one left
                pass
        else:
            ended = await _execute(execution, job)
        run.write(record, ended.to_json())
    return job.rule(run.load(record, CommandRun))


async def _execute(execution: Execution, job: Job) -> CommandRun:
    run, node, clock = execution.run, job.node, asyncio.get_running_loop().time
    env = dict(os.environ) if job.keeps_keys else process.without_keys(run.request.key_variables)
    execution.watcher.working(node.id, "running")
    with job.place() as place:
        limit, began = min(node.timeout_s or 0, execution.time_left()), clock()
        run.log("command", node=node.id)
        line, env = process.ShellLine(node.command or ""), repository.elsewhere({**env, **place.env})
        code, printed = await process.printed(line, limit, MAX_REPLY_BYTES, cwd=place.folder, env=env)
        seconds = round(clock() - began, 3)
        output = key_gate.masked(printed.decode(errors="replace"), key_gate.Origin.PROGRAM, cut=code is None)
        for name, text in {rundir.OUTPUT: output, **job.collect(place, output)}.items():
            run.write(node_file(node.id, name), text)
    if code is not None:
        ending = f"exited {code}"
    else:
        ending = f"timed out after {limit:.3g} s" if seconds >= limit else "was killed"
    return CommandRun(
        node_id=node.id,
        commit=place.commit,
        exit_code=code,
        ending=ending,
        seconds=seconds,
        output=output[-_QUOTED_CHARS:],
    )
