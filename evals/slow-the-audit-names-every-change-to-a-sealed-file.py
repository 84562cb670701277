"""Each file of a finished run of each workflow is in turn altered, lengthened, emptied and removed."""

import tempfile

import ask as api
from tests.support.server import ModelServer
from tests.support.user import User
from tests.support.workflows import JOBS, finished


def altered(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


CHANGES = {"altered": altered, "lengthened": lambda data: data + b"\n", "emptied": lambda _: b"", "removed": None}
# The journal grows when a run is resumed, and the status holds the seal, so the seal covers neither.
UNSEALED = {"journal.jsonl", "execution-status.json"}


def unnamed_changes(run, seal):
    """How many sealed files it has, and the changes to them that the audit passed over or blamed on another file."""
    assert api.audit(run, seal=seal).compliant
    files = [path for path in sorted(run.rglob("[!.]*")) if path.is_file() and path.name not in UNSEALED]
    missed = []
    for path in files:
        name, data = path.relative_to(run).as_posix(), path.read_bytes()
        for how, change in CHANGES.items():
            path.write_bytes(change(data)) if change else path.unlink()
            if not any(name in problem for check in api.audit(run, seal=seal).checks for problem in check.problems):
                missed.append(f"{name}, {how}")
            path.write_bytes(data)
    return len(files), missed


def main():
    files, missed = 0, []
    for name in JOBS:
        with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
            done = finished(name, User(folder), server)
            count, found = unnamed_changes(done.run_dir, done.json["seal"])
            files += count
            missed += [f"{name}: {each}" for each in found]
    changes = files * len(CHANGES)
    print(f"{files} sealed files in {len(JOBS)} runs: the audit named {changes - len(missed):,} of {changes:,} changes")
    assert not missed, "\n".join(missed)
