"""Decision records in a folder of the user's. Each opens with a mark, by which we know our own unedited files."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ask import key_gate
from ask.api import integrity, reports, results, threads
from ask.files import replacing
from ask.records.base import Record, sha256
from ask.records.errors import BadInput
from ask.records.limits import MAX_DOCUMENT_BYTES, MAX_INPUT_BYTES
from ask.records.synthesis import Synthesis
from ask.records.thread import Thread
from ask.request import text as texts
from ask.rundir import RunDir
from ask.views import record as views
from ask.views.markdown import to_markdown

INDEX = "index.md"

_MARK = re.compile(r"<!-- ask-record (\{.*\}) -->\n\n?")


class _Mark(Record):
    sha256: str = ""  # of the text below it
    entry: views.Entry | None = None  # the index has none
    files: dict[str, str] = {}  # each attached file's path from this folder, so that any clone finds it, and its hash


class Stale(Record):
    record: str
    changed: list[str]
    missing: list[str]


@dataclass(frozen=True)
class Exported:
    record: Path
    index: Path | None  # None: a file of that name is the user's own


def markdown(run: RunDir) -> str:
    return _record(run, *_vouched(run))


def _vouched(run: RunDir) -> tuple[Synthesis, Thread]:
    synthesis = results.sealed(run)
    if problem := integrity.audit(run.path).first_problem:
        raise BadInput(f"Run {run.id} fails its audit, so it gets no record: {problem}.")
    return synthesis, integrity.vouched(run, threads.Threads(run.path.parent).of(run), known={run.id: False})


def _record(run: RunDir, synthesis: Synthesis, thread: Thread) -> str:
    # An earlier release let some keys into a run.
    synthesis, request, thread = key_gate.masked_within((synthesis, run.request, thread))
    return to_markdown(views.record(synthesis, request, thread, reports.view_of(synthesis)))


def export(run: RunDir, folder: Path) -> Exported:
    synthesis, thread = _vouched(run)
    text, request, folder = _record(run, synthesis, thread), run.request, folder.expanduser().resolve()
    path = folder / f"{re.sub(r'[^A-Za-z0-9._-]+', '-', run.id)}.md"
    if path.name.lower() == INDEX:
        path = path.with_stem("index-run")
    if not _may_replace(path):
        raise BadInput(f"{path} has been edited, or was not written by ask, so it is not replaced. Move it away first.")
    files = {
        Path(os.path.relpath(file.source, folder)).as_posix(): file.original_sha256 or file.sha256
        for file in (*request.attachments, *request.evidence)
        if file.source
    }
    entry = key_gate.masked_within(views.entry(synthesis, request, thread, reports.view_of(synthesis)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _write(path, _Mark(entry=entry, files=files), text)
        if not _may_replace(index := folder / INDEX):
            return Exported(path, None)
        _write(index, _Mark(), views.index({each.name: mark.entry for each, mark in _records(folder) if mark.entry}))
    except OSError as error:
        raise BadInput(f"Cannot write in {folder}: {error.strerror}. Choose another folder.") from error
    return Exported(path, index)


def stale(folder: Path) -> tuple[int, list[Stale]]:
    """How many records the folder has, and those whose files have changed. It needs none of their runs."""
    if not (folder := folder.expanduser().resolve()).is_dir():
        raise BadInput(f"There is no folder {folder}. Name the one that `export` wrote to.")
    records, found = [(path, mark) for path, mark in _records(folder) if mark.entry], []
    if not records:
        raise BadInput(f"{folder} has no decision record. Name the folder that `export` wrote to.")
    for path, mark in records:
        missing = [name for name in mark.files if not (folder / name).is_file()]
        changed = [
            name for name, digest in mark.files.items() if name not in missing and not _has_hash(folder / name, digest)
        ]
        if changed or missing:
            found.append(Stale(record=path.name, changed=changed, missing=missing))
    return len(records), found


def _text(path: Path) -> str | None:
    """As an attachment is read, so that a checkout with other line ends changes nothing."""
    try:
        return texts.decode(texts.read_bytes(path, 8 * MAX_INPUT_BYTES), str(path)) if path.is_file() else None
    except BadInput:
        return None


def _has_hash(path: Path, digest: str) -> bool:
    """A record has the hash of a document's or an image's bytes, and of any other file's text."""
    with suppress(BadInput):
        data = texts.read_bytes(path, MAX_DOCUMENT_BYTES)
        return sha256(data) == digest or sha256(texts.decode(data, str(path))) == digest
    return False


def _read(path: Path) -> tuple[_Mark, str] | None:
    """The mark, and the text after it."""
    if not (found := _MARK.search(text := _text(path) or "")):
        return None
    try:
        return _Mark.model_validate_json(found[1]), text[: found.start()] + text[found.end() :]
    except ValidationError as error:
        raise BadInput(f"The `ask-record` line of {path} is damaged. Restore it, or remove the file.") from error


def _records(folder: Path) -> Iterator[tuple[Path, _Mark]]:
    return ((path, read[0]) for path in sorted(folder.glob("*.md")) if (read := _read(path)))


def _may_replace(path: Path) -> bool:
    return not os.path.lexists(path) or bool((read := _read(path)) and read[0].sha256 == sha256(read[1]))


def _write(path: Path, mark: _Mark, text: str) -> None:
    facts = mark.model_copy(update={"sha256": sha256(text)}).model_dump(mode="json", exclude_defaults=True)
    line = json.dumps(facts).replace("<", r"\u003c").replace(">", r"\u003e")  # so that no text can end the comment
    with replacing(path) as file:
        file.write(f"<!-- ask-record {line} -->\n\n{text}".encode())
