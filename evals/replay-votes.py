"""Replays recorded votes through the real `batch --expected`, and checks its score against a plain count of the file.

    ./run.sh eval replay-votes -- votes.csv

The file has the columns `id`, `expected` and one for each model. A cell is the letter of that model's answer, or empty
if it gave none. The first five models sit as one panel, and each later model then takes the place of the fifth.
The file has no prices, so every call is given the same one.
"""

import csv
import tempfile
from collections import Counter
from pathlib import Path

from tests.support import votes
from tests.support.server import ModelServer
from tests.support.user import User

PANEL = 5
QUORUM = 3
# A seat that leads the panel by this share of this many rows is ahead beyond doubt, and the summary must say so.
CLEAR_LEAD, MANY_ROWS = 0.05, 500
PATIENCE_S = 3600


def outcomes(pairs):
    kinds = Counter("undecided" if not got else "right" if got == expected else "wrong" for got, expected in pairs)
    return {kind: kinds[kind] for kind in ("right", "wrong", "undecided")}


def majority(row, models):
    """The letter that over half of the answers have, and how many have it."""
    answers = [row[model] for model in models if row[model]]
    letter, count = max(Counter(answers).items(), key=lambda pair: pair[1], default=(None, 0))
    return (letter, count) if len(answers) >= QUORUM and 2 * count > len(answers) else (None, 0)


def counted(rows, models):
    """The score, worked out with none of the product's code."""
    majorities = [(*majority(row, models), row["expected"]) for row in rows]
    by_margin = {}
    for letter, count, expected in majorities:
        if letter:
            margin = by_margin.setdefault(str(count), {"rows": 0, "right": 0})
            margin["rows"] += 1
            margin["right"] += letter == expected
    return {
        "rows": len(rows),
        "panel": outcomes((letter, expected) for letter, _, expected in majorities),
        "seats": {model: outcomes((row[model], row["expected"]) for row in rows) for model in models},
        "by_margin": by_margin,
    }


def replay(rows, models, folder):
    user = User(folder)
    with ModelServer() as server:
        votes.seat(user, server, rows, models)
        done = user(*votes.COMMAND, "--json", timeout=PATIENCE_S)
        assert done.json.get("score"), done.err
        print(done.err[done.err.index("Is this panel worth") :], flush=True)
        assert len(server.received) == len(rows) * len(models)
        assert not any(votes.COLUMN in got.prompt for got in server.received)
    score = done.json["score"]
    assert score == counted(rows, models)
    best = max(models, key=lambda model: score["seats"][model]["right"])
    if len(rows) >= MANY_ROWS and score["seats"][best]["right"] - score["panel"]["right"] > CLEAR_LEAD * len(rows):
        assert done.json["conclusion"].startswith(f"Use {best} alone"), done.json["conclusion"]


def main(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        rows = list(reader)
    models = [name for name in reader.fieldnames or [] if name not in ("id", "expected")]
    assert rows, f"{path} has no rows."
    assert "expected" in rows[0], f"{path} has no `expected` column."
    assert len(models) >= QUORUM, f"{path} needs a column for each of at least {QUORUM} models."
    for panel in [models[:PANEL], *([*models[: PANEL - 1], later] for later in models[PANEL:])]:
        print(f"\nThe panel of {', '.join(panel)}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            replay(rows, panel, folder)
