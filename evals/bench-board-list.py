"""The board's list of 5,000 runs against its list of 50: from the server, and loaded in Chromium."""

import os
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ask.records.run_names import stamp
from tests.board import driving
from tests.support.server import ModelServer
from tests.support.user import User

SIZES = (50, 5000)
BOUND = 3
REPEATS = 15


def user_with(count: int, run: Path, folder: Path) -> User:
    """Whole copies of one finished run, an hour apart."""
    ask, began = User(folder), datetime.now(UTC)
    for number in range(count):
        shutil.copytree(run, ask.runs / f"{stamp(began - timedelta(hours=number))}-jobs", copy_function=os.link)
    return ask


def seconds(action) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server, ExitStack() as stack:
        first = User(Path(folder, "first"))
        first.roster(server.seats("alpha", "bravo", "charlie", "delta", "echo"))
        run = first.roundtable().run_dir
        boards = [stack.enter_context(driving.Board(user_with(n, run, Path(folder, str(n))))) for n in SIZES]
        clients = [stack.enter_context(board.client()) for board in boards]
        page = stack.enter_context(driving.tab(stack.enter_context(driving.chromium())))
        for board in boards:
            page.goto(board.link)
            assert page.locator("#runs li", has_text="PASS").count() == 50
        assert page.get_by_role("link", name="Older").is_visible()

        def loaded(board) -> float:
            page.goto("about:blank")
            return seconds(lambda: page.goto(board.url))

        served = [[seconds(lambda c=c: c.get("/").raise_for_status()) for c in clients] for _ in range(REPEATS)]
        shown = [[loaded(board) for board in boards] for _ in range(REPEATS)]
    for name, pairs in (("from the server", served), ("in Chromium", shown)):
        few, many = map(statistics.median, zip(*pairs, strict=True))
        print(f"{name}: 50 runs {few * 1000:.0f} ms, 5,000 {many * 1000:.0f} ms: {many / few:.2f} times")
        assert many / few <= BOUND, f"the list of 5,000 runs took over {BOUND} times as long as that of 50"


if __name__ == "__main__":
    main()
