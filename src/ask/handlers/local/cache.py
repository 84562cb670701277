"""Has a model put in the cache, by a child process."""

import json
import sys
from asyncio.subprocess import DEVNULL, PIPE

from ask import process
from ask.handlers.base import Progress
from ask.handlers.local.models import model_named
from ask.records.call import Failure


async def download(name: str | None, progress: Progress) -> None:
    """Download and convert the model that a seat names, unless it is here already."""
    model = model_named(name)
    if not model.repo or model.is_here:
        return
    progress(f"downloading {model.name}", 0, None)
    argv = [sys.executable, "-P", "-m", "ask.handlers.local.fetch", str(name)]
    problem = None
    async with process.group(argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as child:
        assert child.stdout
        async for line in child.stdout:
            report = json.loads(line) if line.startswith(b"{") else {}
            problem = report.get("problem", problem)
            if "progress" in report:
                progress(*report["progress"])
        code = await child.wait()
    if not model.is_here:
        problem = problem or f"its download ended with exit {code}; check free memory, or reinstall the local extra"
        raise Failure("blocked", f"cannot get {model.name}: {problem}", unbilled=True)
