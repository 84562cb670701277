"""Runs `python -m ask` as a fork of a process that has done the imports, which are most of a short command's cost.

The fork is a real process, with its own session, environment, folder, pipes and exit code. What Python settles as it
starts cannot differ between forks, so `run` declines a command that sets any of that.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from functools import cache
from importlib import import_module

_LOCALE = {"LANG": "C.UTF-8"}
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_")
_PACKAGES = ("cli", "api", "request", "workflows", "engine", "views", "handlers.http", "handlers.agents")
_LIBRARIES = ("networkx", "genai_prices", "httpcore", "anyio._backends._asyncio", "rich.live")  # ask loads these late
_MESSAGE_BYTES = 100_000


def run(args, cwd, env, stdin, timeout):
    """The exit code, output and errors of one command, or None if it needs an interpreter of its own."""
    request = json.dumps([args, str(cwd), {name: os.fspath(value) for name, value in env.items()}]).encode()
    at_start = {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}
    # Evals and benchmarks are no tests, and pay what a user pays.
    wanted = "PYTEST_CURRENT_TEST" in os.environ and not os.environ.get("ASK_TEST_FRESH")
    if not wanted or sys.platform != "linux" or at_start != _LOCALE or len(request) > _MESSAGE_BYTES:
        return None
    try:
        parent = _idle().popleft()
    except IndexError:
        return None
    try:
        return parent.run(request, stdin, timeout)
    finally:
        _idle().append(parent)


@cache
def _idle():
    # Two take turns, so that a run and its audit differ in hash seed as they do for a user.
    return deque([_Parent(), _Parent()])


class _Parent:
    def __init__(self):
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)  # so that sys.stdout is made for a pipe
        with theirs:
            argv = [sys.executable, "-P", __file__, str(theirs.fileno())]
            self._process = subprocess.Popen(
                argv, env=_LOCALE, pass_fds=[theirs.fileno()], start_new_session=True, **pipes
            )
        atexit.register(self._last_words)

    def _last_words(self):
        self._line.close()
        return self._process.communicate()[1].decode()

    def run(self, request, stdin, timeout):
        deadline = time.monotonic() + timeout
        (their_in, feed), (out, their_out), (err, their_err) = os.pipe(), os.pipe(), os.pipe()
        try:
            socket.send_fds(self._line, [request], [their_in, their_out, their_err])
            pid = int(self._line.recv(16))
        except (OSError, ValueError):
            raise AssertionError(f"ask could not be imported:\n{self._last_words()}") from None
        finally:
            for descriptor in (their_in, their_out, their_err):
                os.close(descriptor)
        try:
            printed = _exchange(feed, stdin, (out, err), self._line, deadline)
        except BaseException:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            raise
        finally:
            code = int(self._line.recv(16))
        return code, *printed


def _exchange(feed, stdin, outputs, ended, deadline):
    """Write `stdin` and read `outputs`, until they have closed and `ended` has something to say."""
    heard, unsent = {descriptor: bytearray() for descriptor in outputs}, memoryview(stdin)
    os.set_blocking(feed, False)
    with selectors.DefaultSelector() as waiting:
        waiting.register(feed, selectors.EVENT_WRITE)
        for source in (*outputs, ended):
            waiting.register(source, selectors.EVENT_READ)

        def close(key):
            waiting.unregister(key.fileobj)
            if key.fileobj is not ended:
                os.close(key.fd)

        try:
            while waiting.get_map():
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"the command did not end. It said: {heard[outputs[-1]][-2000:]}")
                for key, _ in waiting.select(left):
                    if key.fd == feed:
                        with suppress(BrokenPipeError):
                            if unsent := unsent[os.write(feed, unsent) :]:
                                continue
                    elif key.fd in heard and (chunk := os.read(key.fd, 65536)):
                        heard[key.fd] += chunk
                        continue
                    close(key)
        finally:
            for key in list(waiting.get_map().values()):
                close(key)
    return [bytes(heard[descriptor]) for descriptor in outputs]


def _import_ask():
    for name in _PACKAGES:
        package = import_module(f"ask.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"ask.{name}."):
            if not module.name.endswith("acp_turn"):  # its SDK is slow to load, and few commands need it
                import_module(module.name)
    for name in _LIBRARIES:
        import_module(name)
    _build(import_module("pydantic").BaseModel)
    gc.freeze()  # or each fork's collector copies every page


def _build(model):
    """Records put off making their validators until first use."""
    for record in model.__subclasses__():
        if record.__module__.startswith("ask."):
            record.model_rebuild(raise_errors=False)
        _build(record)


def _serve(line):
    """Fork for each request. This returns only in a fork, with what it is to run."""
    while True:
        request, pipes, *_ = socket.recv_fds(line, _MESSAGE_BYTES, 3)
        if not request:
            os._exit(0)
        if (pid := os.fork()) == 0:
            line.close()
            os.setsid()
            for number, pipe in enumerate(pipes):
                os.dup2(pipe, number)
                os.close(pipe)
            return json.loads(request)
        for pipe in pipes:
            os.close(pipe)
        line.send(b"%d" % pid)
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _main():
    _import_ask()
    args, cwd, env = _serve(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = args
    runpy.run_module("ask", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _main()
