"""A person at a keyboard."""

import fcntl
import os
import pty
import select
import termios
from contextlib import suppress


class Terminal:
    """ask on a real pseudo-terminal, with its standard input a pipe."""

    def __init__(self, ask, *args, stdin=b""):
        self.master, slave = pty.openpty()
        env = {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"} | ask.env
        takes_it = "import fcntl, termios; fcntl.ioctl(1, termios.TIOCSCTTY)"
        # An installed program takes no prelude.
        hook = {"preexec_fn": lambda: fcntl.ioctl(1, termios.TIOCSCTTY)} if ask.program else {}
        with os.fdopen(slave, "wb") as screen:
            self.process = ask.start(*args, env=env, prelude=takes_it, stdout=screen, stderr=screen, **hook)
        self.process.stdin.write(stdin)
        self.process.stdin.close()
        self.seen = b""

    def expect(self, words):
        while words.encode() not in self.seen:
            assert select.select([self.master], [], [], 60)[0], self.seen.decode()
            self.seen += os.read(self.master, 65536)
        self.seen = self.seen.partition(words.encode())[2]

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait(self):
        """Its exit code, once all that it printed has been read."""
        with suppress(OSError):  # the other end has closed
            while select.select([self.master], [], [], 60)[0] and (chunk := os.read(self.master, 65536)):
                self.seen += chunk
        os.close(self.master)
        assert b"Traceback" not in self.seen, self.seen.decode()
        return self.process.wait(60)
