"""The list of threads, a page at a time."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ask.api import history, run_control
from ask.board import pages
from ask.board.place import Place
from ask.records.result import Listing
from ask.records.thread import Thread
from ask.rundir import Damaged, RunDir
from ask.views.thread import label

_PAGE = 50


class Row(NamedTuple):
    run: Listing  # the one with the thread's latest result
    thread: Thread
    state: str


def draw(place: Place, text: str, before: str | None) -> str:
    folder = history.run_root(place.root)
    found = history.thread_listing(place.root, text, everywhere=True, before=before)
    entries = islice((each for each in found if Path(each[0].run_dir).parent == folder), _PAGE + 1)
    rows = [Row(listed, thread, _state(listed, thread)) for listed, thread in entries]
    return pages.render("runs", rows=rows[:_PAGE], more=len(rows) > _PAGE, text=text, before=before)


def _state(listed: Listing, thread: Thread) -> str:
    with suppress(Damaged):
        if listed.state == "running" and run_control.open_questions(RunDir(Path(listed.run_dir))):
            return "waiting for you"
    return listed.state if listed.state == "unreadable" else label(thread.latest)
