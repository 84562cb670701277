"""Five browser seats against one, through the command line, on a page that takes 10 s to answer."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.browser.chat_site import ANSWER, BUSY, DONE, IDLE, ChatSite
from tests.browser.driving import desktop, loopback_chromium
from tests.support.user import QUEUE, User

ANSWER_S = 10
BOUND = 1.5
REPEATS = 3


def seconds(count: int) -> float:
    """From the command's start to its exit, with real windows and a new profile."""
    with tempfile.TemporaryDirectory() as folder, ChatSite() as site, desktop(folder) as screen:
        ask = User(folder)
        ask.env |= screen.env | {"ASK_BROWSER": str(loopback_chromium(Path(folder)))}
        names = [f"seat-{number}" for number in range(count)]
        ask.roster(site.seats(*names, steps=[BUSY, ("pause", ANSWER_S), ANSWER, IDLE, DONE]))
        began = time.perf_counter()
        done = ask("tau-dag", QUEUE, "--execute", "--json", "--synthesizer", "none")
        elapsed = time.perf_counter() - began
        assert [done.receipt(name)["outcome"] for name in names] == ["responded"] * count
        return elapsed


def main() -> None:
    pairs = [(seconds(1), seconds(5)) for _ in range(REPEATS)]
    one, five = map(statistics.median, zip(*pairs, strict=True))
    print(f"one browser seat {one:.1f} s, five {five:.1f} s: {five / one:.2f} times (medians of {REPEATS})")
    assert five / one <= BOUND, f"five browser seats took over {BOUND} times as long as one"


if __name__ == "__main__":
    main()
