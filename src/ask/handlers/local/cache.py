"""Has a model put in the cache, by a child process."""

import json
import sys
from asyncio.subprocess import DEVNULL, PIPE

from ask import environment, process
from ask.handlers.base import Progress
from ask.handlers.local.models import Model


async def download(model: Model, progress: Progress) -> str | None:
    """Download and convert a model, unless it is here already. Returns why that failed, if it did."""
    if not model.repo or model.is_here:
        return None
    progress(f"downloading {model.name}", 0, None)
    argv = [sys.executable, "-P", "-m", "ask.handlers.local.fetch", model.repo, model.file]
    problem = None
    async with process.group(argv, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, env=environment.in_effect()) as child:
        assert child.stdout
        async for line in child.stdout:
            report = json.loads(line) if line.startswith(b"{") else {}
            problem = report.get("problem", problem)
            if "progress" in report:
                progress(*report["progress"])
        code = await child.wait()
    if code == 0:
        return None
    problem = problem or f"its download ended with exit {code}; check free memory, or reinstall the local extra"
    return f"cannot get {model.name}: {problem}"
