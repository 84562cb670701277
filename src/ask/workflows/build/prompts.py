"""What a build's seats are shown of the repository and of the tests' output."""

import io
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

from ask import key_gate
from ask.records.build import Shown
from ask.records.dag import Node
from ask.records.keyfiles import is_key_file
from ask.repository import LINK, SUBMODULE, Entry, Repository
from ask.rundir import RunDir
from ask.workflows.build.state import BuildState
from ask.workflows.shared.packets import anonymous_fields
from ask.workflows.shared.questions import JsonQuestion
from ask.workflows.shared.source import started
from ask.workflows.templates import render

LISTING_BYTES, FILES_BYTES, OUTPUT_BYTES = 40_000, 300_000, 20_000


class RoleQuestion(JsonQuestion):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.build_state = BuildState(run, node)

    def render(self, fault: str, reply: str, **values: Any) -> str:
        request, paths = self.run.request, started(self.run).paths
        listed = sum(size <= LISTING_BYTES for size in accumulate(len(path.encode()) + 1 for path in paths))
        return render(
            "workflows/build",
            f"{self.node.task}.md",
            fields=anonymous_fields(request.brief),
            other=request.brief.other,
            attachments=request.attachments,
            evidence=request.evidence,
            research=[],
            paths=paths[:listed],
            unlisted=len(paths) - listed,
            inside=request.source and request.source.inside,
            build_state=self.build_state,
            checklist=self.build_state.plan.checklist,
            fault=fault,
            reply=reply,
            **values,
        )


def shown(repository: Repository, entries: Mapping[str, Entry], wanted: Iterable[str]) -> Shown:
    """Those of the wanted files that are text, hold no keys, and fit. Each is whole or left out."""
    files, left_out, room = {}, [], FILES_BYTES
    for path in dict.fromkeys(path for path in wanted if path in entries):
        entry = entries[path]
        fits = entry.size <= room and entry.mode not in (LINK, SUBMODULE) and not is_key_file(path)
        text = _text(repository.read(entry)) if fits else None
        if text is None or key_gate.finds_key(text):
            left_out.append(path)
        else:
            files[path], room = text, room - entry.size
    return Shown(files=files, left_out=left_out)


def _text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else io.TextIOWrapper(io.BytesIO(data), encoding="utf-8").read()
    except UnicodeDecodeError:
        return None


def numbered(text: str, most: int | None = None) -> str:
    """Its lines with their numbers; with `most`, only the last that fit in so many characters."""
    lines = [f"{number}| {line}" for number, line in enumerate(text.removesuffix("\n").split("\n"), 1)]
    whole = "\n".join(lines)
    return whole if most is None or len(whole) <= most else whole[-most:].partition("\n")[2] or whole[-most:]
