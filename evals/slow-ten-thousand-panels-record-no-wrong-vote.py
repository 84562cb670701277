"""Generated panels whose every seat intends a known vote. $ASK_PANELS changes their number."""

import multiprocessing
import os
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from tests.support import panels

PANELS = int(os.environ.get("ASK_PANELS", 10_000))
SHARE = 100


def main() -> None:
    shares = [range(start, min(start + SHARE, PANELS)) for start in range(0, PANELS, SHARE)]
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, {"HOME": home}, clear=True),
        ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as pool,
    ):
        counts = sum(pool.map(panels.count, shares, [Path(home)] * len(shares)), Counter())
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    assert counts["panels passed"] == PANELS
