"""Runs `python -m ask` as a fork of a warm process, since starting and ending Python is most of a command's cost.

The fork is a real process, with its own session, environment, folder, pipes and exit code. What Python settles as it
starts cannot differ between forks, so `start` declines a command that sets any of that.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import select
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from itertools import cycle
from pathlib import Path

_LOCALE = {"LANG": "C.UTF-8"}
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_")
_STREAMS = ("stdin", "stdout", "stderr")
# These are slow to load and would make every fork dearer, so the few commands that need one load it for themselves.
_LEFT_OUT = ("acp", "gguf", "huggingface_hub", "mcp", "numpy", "playwright", "starlette", "temporalio", "xllamacpp")
_LOADED_LATE = ("genai_prices", "networkx", "rich.live")
# What the warm process loads when a program is first wanted, by the name of a command or of a script.
_LOADED_FOR = {
    "mcp": ("ask.mcp_server",),
    "board": ("ask.board",),
    "worker": ("ask.cli.worker_loop", "ask.handlers.queue.remote_call", "ask.handlers.queue.worker"),
    "sdk_agent.py": ("acp.schema",),
}
_MESSAGE_BYTES = 100_000
_HERE = Path(__file__).parent
_SOCKET = "socket"
_TEMPORARY = tempfile.gettempdir()  # before a test moves it to a path that is too long for a socket


def start(prelude, args, cwd, env, options):
    """The running command, or None if it needs an interpreter of its own. `options` are those of `subprocess.Popen`."""
    request = json.dumps([prelude, ["-m", "ask", *args], cwd, env], default=os.fspath).encode()
    if not _suits(env) or len(request) > _MESSAGE_BYTES or options.keys() != set(_STREAMS):
        return None
    return Fork(next(_turns()), request, options)


def python(env):
    """The words that take the place of `python` before `-m ask` or a script, where a test does not start it itself."""
    return _stand_in(_parent(0).socket) if _suits(env) else [sys.executable, "-P"]


def _stand_in(address):
    return [sys.executable, "-I", "-S", str(_HERE / "stand_in.py"), str(address)]


def _suits(env):
    at_start = {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}
    return at_start == _LOCALE and sys.platform == "linux" and not os.environ.get("ASK_TEST_FRESH")


class Fork:
    """The part of `subprocess.Popen` that tests use. Each stream is `subprocess.PIPE` or an open file."""

    def __init__(self, parent, request, streams):
        self._parent, self.returncode, theirs = parent, None, []
        with ExitStack() as handed_over:
            for name in _STREAMS:
                ours, given = None, streams[name]
                if given == subprocess.PIPE:
                    reading, writing = os.pipe()
                    ends = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
                    given, ours = ends if name == "stdin" else reversed(ends)
                    handed_over.enter_context(given)
                setattr(self, name, ours)
                theirs.append(given.fileno())
            self.pid = parent.reply_to(request, theirs)

    def poll(self):
        if self.returncode is None:
            self.returncode = self._parent.reply_to(b"%d" % self.pid)
        return self.returncode

    def wait(self, timeout=600):
        deadline, pause = time.monotonic() + timeout, 0.002
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("ask", timeout)
            time.sleep(pause := min(pause * 2, 0.05))
        return self.returncode

    def communicate(self, stdin=b"", timeout=600):
        deadline, unsent = time.monotonic() + timeout, memoryview(stdin)
        heard = {self.stdout: bytearray(), self.stderr: bytearray()}
        with selectors.DefaultSelector() as waiting:
            for pipe in (self.stdin, *heard):
                if pipe and not pipe.closed:
                    os.set_blocking(pipe.fileno(), False)
                    waiting.register(pipe, selectors.EVENT_READ if pipe in heard else selectors.EVENT_WRITE)
            while waiting.get_map():
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"the command did not end. It said: {heard[self.stderr][-2000:]}")
                for key, _ in waiting.select(left):
                    if key.fileobj is self.stdin:
                        with suppress(BrokenPipeError):
                            if unsent := unsent[os.write(key.fd, unsent) :]:
                                continue
                    elif chunk := os.read(key.fd, 65536):
                        heard[key.fileobj] += chunk
                        continue
                    waiting.unregister(key.fileobj)
                    key.fileobj.close()
        self.wait(deadline - time.monotonic())
        return bytes(heard[self.stdout]), bytes(heard[self.stderr])

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _parent(_number):
    return _Parent()


@cache
def _turns():
    # Two take turns, so that a run and its audit differ in hash seed as they do for a user.
    return cycle([_parent(0), _parent(1)])


class _Parent:
    """The test's end of the line to a warm process."""

    def __init__(self):
        self._lock = threading.Lock()
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        pipes = dict.fromkeys(_STREAMS, subprocess.PIPE)  # so that sys.stdout is made for a pipe
        self._home = tempfile.TemporaryDirectory(dir=_TEMPORARY)
        self.socket = Path(self._home.name, _SOCKET)
        with theirs, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as door:
            door.bind(str(self.socket))
            door.listen()
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno()), str(door.fileno())],
                cwd=self._home.name,
                env=_LOCALE | {"HOME": self._home.name, "PATH": self._home.name},
                pass_fds=[theirs.fileno(), door.fileno()],
                start_new_session=True,
                **pipes,
            )
        atexit.register(self._home.cleanup)
        atexit.register(self._last_words)

    @cache  # noqa: B019
    def _last_words(self):
        self._line.close()
        return self._process.communicate()[1].decode()

    def reply_to(self, request, descriptors=()):
        """A command and its three streams get the id of a new fork. An id gets that fork's exit code, or None."""
        with self._lock:
            try:
                socket.send_fds(self._line, [request], descriptors)
                return json.loads(self._line.recv(16))
            except (OSError, ValueError):
                raise AssertionError(f"ask could not be imported and run:\n{self._last_words()}") from None


# The rest of this file runs in the warm process.


def _import_ask():
    sys.modules.update(dict.fromkeys(_LEFT_OUT))
    for module in pkgutil.walk_packages(import_module("ask").__path__, "ask."):
        if module.name != "ask.__main__":
            with suppress(ImportError):  # a command that needs this module meets the error again
                import_module(module.name)
    for name in _LEFT_OUT:
        del sys.modules[name]
    for name in _LOADED_LATE:
        with suppress(ImportError):
            import_module(name)
    _build(import_module("pydantic").BaseModel)


def _build(model):
    """Records put off making their validators until first use."""
    for record in model.__subclasses__():
        if record.__module__.startswith("ask."):
            record.model_rebuild(raise_errors=False)
        _build(record)


def _rehearse():
    """Hold one roundtable, so that every fork finds the templates and regular expressions compiled."""
    ask = import_module("ask")
    with runpy.run_path(str(_HERE / "server.py"))["ModelServer"]() as server:
        seats = server.seats("one", "two", "three")
        Path("roster.yaml").write_text(json.dumps({"seats": seats}))
        brief = _HERE.parents[1] / "examples" / "queue.md"
        ask.execute(ask.compile(brief, handlers=list(seats), roster="roster.yaml", run_output_root="runs"))
    pages = import_module("ask.views.html").environment()
    for name in pages.list_templates():
        pages.get_template(name)
    tempfile.tempdir = None  # each fork finds its own


def _detach_through(address):
    """A fork detaches a run as it always does, but to a stand-in."""
    process = import_module("ask.process")
    detach, usual = process.detach, [sys.executable, "-P"]
    process.detach = lambda argv, log: detach([*_stand_in(address), *argv[2:]] if argv[:2] == usual else argv, log)


def _load_for(args):
    for word in args[:3]:
        for name in _LOADED_FOR.get(word.rpartition("/")[2], ()):
            with suppress(ImportError):
                import_module(name)
    gc.freeze()  # or each fork's collector copies every page


def _serve(line, door):
    """Answer each request. This returns only in a fork, with what it is to run and the line to its stand-in, if any."""
    while True:
        caller = line if line in select.select([line, door], [], [])[0] else door.accept()[0]
        request, streams, *_ = socket.recv_fds(caller, _MESSAGE_BYTES, len(_STREAMS))
        if streams:
            _load_for((wanted := json.loads(request))[1])
            if (reply := os.fork()) == 0:
                line.close()
                door.close()
                os.setsid()
                for number, stream in enumerate(streams):
                    os.dup2(stream, number)
                    os.close(stream)
                return *wanted, None if caller is line else caller
        elif request:
            ended, status = os.waitpid(int(request), os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if ended else None
        elif caller is line:
            os._exit(0)
        for stream in streams:
            os.close(stream)
        if caller is line:
            line.send(json.dumps(reply).encode())
        else:
            caller.close()


def _end_with(stand_in):
    with suppress(OSError):
        stand_in.recv(1)
    os.killpg(0, signal.SIGKILL)


def _leave(ending):
    """Threads are joined and exit hooks have run. Freeing every object now would copy every page of the parent."""
    if ending:
        code, stand_in = ending
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            if stand_in:
                stand_in.send(b"%d" % code)
            os._exit(code)


def _main():
    atexit.register(_leave, ending := [])  # the first hook to be registered is the last to run
    gc.disable()
    _import_ask()
    _rehearse()
    _detach_through(Path.cwd() / _SOCKET)
    prelude, args, cwd, env, stand_in = _serve(*(socket.socket(fileno=int(number)) for number in sys.argv[1:]))
    gc.enable()
    if stand_in:
        threading.Thread(target=_end_with, args=(stand_in,), daemon=True).start()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.stdout.reconfigure(line_buffering=sys.stdout.isatty())
    exec(prelude, {})
    try:
        if args[0] == "-m":
            sys.argv[1:] = args[2:]
            runpy.run_module(args[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv[:] = args
            runpy.run_path(args[0], run_name="__main__")
        ending += [0, stand_in]
    except SystemExit as ended:
        if isinstance(ended.code, int):
            ending += [ended.code, stand_in]
        raise


if __name__ == "__main__":
    _main()
