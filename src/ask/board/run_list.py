"""The list of runs, a page at a time."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ask import rundir
from ask.api import history, reports, run_control
from ask.board import pages
from ask.board.place import Place
from ask.records.dag import JOIN
from ask.records.result import Listing
from ask.records.synthesis import Synthesis
from ask.rundir import Damaged, RunDir
from ask.views import document as d

_PAGE = 50


class Row(NamedTuple):
    run: Listing
    state: str
    gist: d.Line = ()
    decided: bool = False


def draw(place: Place, text: str, before: str | None) -> str:
    folder = history.run_root(place.root)
    found = history.listing(place.root, text, everywhere=True, before=before)
    runs = list(islice((each for each in found if Path(each.run_dir).parent == folder), _PAGE + 1))
    return pages.render("runs", rows=list(map(_row, runs[:_PAGE])), more=len(runs) > _PAGE, text=text, before=before)


def _row(listed: Listing) -> Row:
    run = RunDir(Path(listed.run_dir))
    with suppress(Damaged):
        if listed.state == "running" and run_control.open_questions(run):
            return Row(listed, "waiting for you")
        if listed.state != "unreadable" and (seal := run.seal()):
            return Row(listed, listed.state, _gist(run.path, seal), any(each.decision for each in run.addenda()))
    return Row(listed, listed.state)


@lru_cache(maxsize=10 * _PAGE)
def _gist(path: Path, seal: str) -> d.Line:
    """What is under one seal never changes."""
    synthesis = RunDir(path).load(rundir.node_file(JOIN, rundir.SYNTHESIS), Synthesis)
    return reports.view_of(synthesis).gist(synthesis)
