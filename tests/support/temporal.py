"""Temporal's real development server, from conda-forge, on loopback only."""

import socket
import subprocess
from pathlib import Path

from tests.browser.installs import _once, run
from tests.support.user import need, wait_until

PIN = "temporalio-cli=1.7.0"


def program():
    def install(folder):
        run(need("micromamba"), "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", PIN)

    return _once("temporal", PIN.encode(), install) / "bin/temporal"


class Temporal:
    """With `durable`, it keeps its workflows when it is stopped and started again."""

    def __init__(self, folder, *, durable=False):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address, self._folder = f"127.0.0.1:{port}", Path(folder)
        self._env = {"HOME": str(folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        self._argv = [program(), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
        self._argv += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
        self._argv += ["--db-filename", self._folder / "temporal.db"] if durable else []

    def __enter__(self):
        log = self._folder / "temporal.log"
        with log.open("wb") as output:
            self._process = subprocess.Popen(self._argv, env=self._env, stdout=output, stderr=output)
        try:
            wait_until(lambda: "Temporal Server:" in log.read_text() or self._process.poll() is not None, "Temporal")
            assert self._process.poll() is None, log.read_text()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def cli(self, *args):
        argv = [program(), *args, "--address", self.address, "--output", "json"]
        return subprocess.run(argv, env=self._env, capture_output=True, text=True, check=True).stdout
