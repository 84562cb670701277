"""The files that a run works on: the commit that it starts from, and checkouts for its commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ask import rundir
from ask.engine.tasks import Place, Ruling
from ask.records.command import START, Start
from ask.records.dag import Node
from ask.records.keyfiles import is_key_file
from ask.repository import Repository
from ask.rundir import RunDir, node_file
from ask.views.document import plural


def repository_of(run: RunDir) -> Repository:
    source = run.request.source
    assert source
    return Repository(Path(source.folder) if source.folder and source.commit else run.locate(rundir.REPOSITORY))


def start(run: RunDir, node: Node) -> Ruling:
    """It runs when the run is compiled, so a folder is copied as it was previewed."""
    source = run.request.source
    assert source
    repository, commit = repository_of(run), source.commit
    if commit is None:
        tree = repository.copy_of(Path(source.folder) if source.folder else None)
        commit = repository.commit(tree, None, "The files at the start", run.request.created_at)
        repository.advance(START, commit)
    paths = [path for path in repository.entries(commit) if not is_key_file(path)]
    found = Start(commit=commit, paths=paths)
    return Ruling("PASS", f"{plural(len(paths), 'file')} at {commit[:10]}", {rundir.START: found.to_json()})


def started(run: RunDir) -> Start:
    return run.load(node_file(START, rundir.START), Start)


@contextmanager
def checked_out(run: RunDir, commit: str, *, for_command: bool) -> Iterator[Place]:
    source = run.request.source
    assert source
    with repository_of(run).checkout(commit, run.locate(rundir.WORKTREE)) as checkout:
        folder = run.locate(f"{rundir.WORKTREE}/{source.inside}") if for_command else checkout.path
        folder.mkdir(parents=True, exist_ok=True)
        yield Place(folder, commit, edits=checkout.tree)
