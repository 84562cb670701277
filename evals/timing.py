"""Whole processes, timed in turn against a loopback server whose every reply takes the same time."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.support.server import ModelServer, answer_text

REPLY_S = 1.0
MIB = 1024 * 1024
# Real ids, so that looking their prices up is measured too.
MODELS = (
    "openai/gpt-6.1-sol",
    "anthropic/claude-opus-5.5",
    "google/gemini-4-argon",
    "x-ai/grok-4.7",
    "deepseek/deepseek-v4-pro",
)

# A child's peak memory starts from its parent's, so a tiny process stands between.
_STOPWATCH = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"\\n{status} {time.perf_counter() - began} {used.ru_utime + used.ru_stime} {peak}")
"""


def metered(user, argv, env=None):
    """Run a command that must exit 0. Gives its standard output, its seconds of wall and CPU time, and its peak MiB."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _STOPWATCH, *map(str, argv)],
        cwd=user.cwd,
        env=user.env | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    status, wall, cpu, peak = map(float, done.stdout.splitlines()[-1].split())
    assert status == 0, f"{argv} failed:\n{done.stdout}{done.stderr}"
    return {"printed": done.stdout, "wall": wall, "cpu": cpu, "peak": peak / MIB}


class SteadyServer(ModelServer):
    """Each reply comes REPLY_S after its request. The rivals, which do not stream, get theirs whole."""

    def seats_of(self, count):
        """Roster entries for hosted seats with listed prices."""
        hosted = {"provider": "openrouter", "base_url": self.url}
        return {f"seat-{number}": hosted | {"model": MODELS[number % len(MODELS)]} for number in range(count)}

    def next_reply(self, got):
        due = time.perf_counter() + REPLY_S
        reply = super().next_reply(got)(got)
        time.sleep(max(due - time.perf_counter(), 0))
        return reply if got.body.get("stream") else _whole


def _whole(got):
    text = json.dumps({"answer": answer_text()}) if "response_format" in got.body else answer_text()
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 975, "completion_tokens": 75, "total_tokens": 1050}
    got.respond(200, {"id": "1", "object": "chat.completion", "model": got.model, "choices": [choice], "usage": usage})


@dataclass
class Command:
    name: str
    user: object
    argv: list
    calls: int
    stages: int  # calls that must follow one another, whose time is the models' own
    prints: str  # what shows that it did its whole job
    samples: list = field(default_factory=list)

    def run(self, server):
        server.received.clear()
        # Should a tool call anywhere else, this proxy turns it away.
        fence = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), server.url.removesuffix("/v1")) | {"NO_PROXY": "127.0.0.1"}
        keys = {"OPENROUTER_API_KEY": "dummy-key-for-loopback", "OPENROUTER_BASE_URL": server.url}
        used = metered(self.user, self.argv, fence | keys | {"TMPDIR": str(self.user.home)})
        assert self.prints in used["printed"], f"{self.name} failed:\n{used['printed']}"
        assert len(server.received) == self.calls, f"{self.name} made {len(server.received)} calls"
        self.samples.append(used | {"added": used["wall"] - self.stages * REPLY_S})

    def median(self, figure):
        return statistics.median(sample[figure] for sample in self.samples)

    def row(self):
        added = [sample["added"] for sample in self.samples]
        spread = f"{self.median('added'):.2f} s ({min(added):.2f} to {max(added):.2f})"
        return f"| {self.name} | {self.calls} | {spread} | {self.median('cpu'):.2f} s | {self.median('peak'):.0f} MiB |"


def roundtable(name, user, server, seats, *flags):
    user.roster(server.seats_of(seats))
    argv = [sys.executable, "-P", "-m", "ask", "roundtable", "--yes", *flags]
    return Command(name, user, argv, calls=seats + 1, stages=2, prints=f"PASS: {seats} of {seats} seats counted")


def race(commands, server, repeats):
    """Run them in turn, once to warm the caches and then `repeats` times, and print the table."""
    with machine(repeats):
        for _ in range(repeats + 1):
            for command in commands:
                command.run(server)
        print("| | calls | added time | CPU | peak memory |\n|---|---|---|---|---|")
        for command in commands:
            del command.samples[0]
            print(command.row())


@contextmanager
def machine(repeats):
    """Close a table with how busy the machine was, since other work lengthens every time in it."""
    before = os.getloadavg()[0]
    yield
    print(f"Medians of {repeats}. Load {before:.1f} before and {os.getloadavg()[0]:.1f} after; {os.cpu_count()} cores.")


def hold(bounds):
    """Print each figure against its bound, and fail if any is past it."""
    for what, (figure, bound) in bounds.items():
        print(f"{what}: {figure:.2f} (at most {bound:g})")
    missed = [what for what, (figure, bound) in bounds.items() if figure > bound]
    assert not missed, f"past its bound: {'; '.join(missed)}"
