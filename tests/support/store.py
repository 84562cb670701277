"""`python -m tests.support.store` keeps a finished run of each workflow, where today's format has none yet."""

import shutil
import tempfile

from ask.records.base import FORMAT_VERSION
from tests.support.server import ModelServer
from tests.support.user import ROOT, User
from tests.support.workflows import JOBS, finished

STORED = ROOT / "tests/data/stored"


def store(name, folder):
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        ask = User(scratch)
        run = finished(name, ask, server).run_dir
        if name == "roundtable":
            assert ask("check", run, "--claim", "claim-1", "--", "/bin/sh", "-c", "true").code == 0
            assert ask("decide", run, "--accept", "--yes").code == 0
        shutil.copytree(ask.runs, folder, ignore=shutil.ignore_patterns(".*"))


if __name__ == "__main__":
    for job in JOBS:
        if not (folder := STORED / f"format-{FORMAT_VERSION}" / job).exists():
            store(job, folder)
