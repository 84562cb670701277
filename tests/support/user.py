"""Runs the real command line as a user with a cleared environment and a temporary home."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import forks

ROOT = Path(__file__).resolve().parents[2]
QUEUE = str(ROOT / "examples" / "queue.md")
# Programs and models that the tests install for themselves, kept from one test run to the next.
CACHE = Path(os.environ.get("ASK_TEST_CACHE") or Path.home() / ".cache" / "ask-tests")
NODE_CACHE = {"NODE_COMPILE_CACHE": str(CACHE / "node")}
_RUN_ASK = "import runpy; runpy.run_module('ask', run_name='__main__', alter_sys=True)"
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10))"""

# Under nohup or `&` every child would ignore these too. A handler that does nothing is not inherited.
for _stop in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(_stop) == signal.SIG_IGN:
        signal.signal(_stop, lambda *_: None)


def missing(what):
    """A missing program skips the test for a user, and fails it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need(program):
    return shutil.which(program) or missing(program)


def flat(text, lines=None):
    """The text, or so many of its first lines, as one line. A test then holds wherever the terminal wraps it."""
    return " ".join(" ".join(text.splitlines()[:lines]).split())


def wait_until(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def run_dir(self):
        return Path(self.json["bundle"]["run_dir"])

    @property
    def synthesis(self):
        return self.json["synthesis"]

    @property
    def report(self):
        return (self.run_dir / "node-artifacts/join/roundtable-summary.md").read_text(encoding="utf-8")

    def folder(self, seat):
        return self.run_dir / "node-artifacts" / f"handler-{seat}"

    def receipt(self, seat):
        return json.loads((self.folder(seat) / "node-receipt.json").read_bytes())


def _done(code, out, err):
    done = Done(code, out.decode(), err.decode())
    assert "Traceback" not in done.err, done.err
    return done


class User:
    def __init__(self, folder):
        self.home, self.cwd, self.bin = (Path(folder) / name for name in ("home", "project", "bin"))
        for path in (self.home, self.cwd, self.bin):
            path.mkdir(parents=True)
        self.runs = self.home / "runs"
        self.program = None  # an `ask` that was installed elsewhere, in place of this checkout's
        self.forks = "PYTEST_CURRENT_TEST" in os.environ  # evals and benchmarks pay what a user pays
        # PATH has only what a test puts there, so no program of this machine's owner can be found.
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "LANG": "C.UTF-8", "ASK_RUN_ROOT": str(self.runs)}

    def install(self, program, name=None):
        """Put a program on this user's PATH: a path, or the name of a system program."""
        path = Path(program) if os.sep in str(program) else Path(need(program))
        (self.bin / (name or path.name)).symlink_to(path)

    def write(self, name, content):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def roster(self, seats, panel=None, **rest):
        """Write the user's roster. Its default panel is `panel`, or all of `seats`."""
        path = self.home / "roster.yaml"
        path.write_text(json.dumps({"seats": seats, "panels": {"default": panel or list(seats)}, **rest}, indent=1))
        self.env["ASK_ROSTER"] = str(path)
        return path

    def start(self, *args, env=None, fresh=False, prelude="", **options):
        """Start a command, as a fork where that is the same. With `fresh`, it always gets a new interpreter.

        `prelude` is Python code that runs in the command's process before `ask` does.
        """
        args, env = [*map(str, args)], self.env | (env or {})
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        may_fork = self.forks and not (fresh or self.program)
        if may_fork and (fork := forks.start(prelude, args, self.cwd, env, options)):
            return fork
        launch = ["-c", f"{prelude}\n{_RUN_ASK}"] if prelude else ["-m", "ask"]
        program = [self.program] if self.program else [sys.executable, "-P", *launch]
        # A new session has no controlling terminal.
        return subprocess.Popen([*program, *args], cwd=self.cwd, env=env, start_new_session=True, **options)

    def finish(self, process, stdin=b"", timeout=300):
        try:
            out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, timeout=timeout)
        finally:
            process.kill()
        return _done(process.returncode, out, err)

    def __call__(self, *args, stdin=b"", env=None, timeout=300):
        """Run a command to its end."""
        return self.finish(self.start(*args, env=env), stdin, timeout)

    def measured(self, *args):
        """A command's peak memory in MiB, and what it wrote to standard error.

        A process inherits its parent's peak, so a small process stands between it and the tests.
        """
        argv = [sys.executable, "-c", _PEAK, sys.executable, "-P", "-m", "ask", *map(str, args)]
        done = subprocess.run(argv, cwd=self.cwd, env=self.env, capture_output=True, text=True, check=True)
        return int(done.stdout), done.stderr

    def roundtable(self, *args, brief=QUEUE, **options):
        return self("roundtable", brief, "--yes", "--json", *args, **options)
