"""A batch of numbered briefs for five seats on a loopback server."""

import json
import sys

from evals.timing import metered
from tests.conftest import FIVE
from tests.support.user import User

COMMAND = ("batch", "cases.csv", "--yes", "--out", "out.jsonl")


def prepared(folder, server, count):
    user = User(folder)
    user.roster(server.seats(*FIVE))
    rows = (f"{number},Is case {number} sound?,No job is lost.,Yes; No\n" for number in range(count))
    user.write("cases.csv", "id,objective,immutable_goal,options\n" + "".join(rows))
    server.received.clear()
    return user


def finished(user, count, env=None):
    """Run the batch to its end, and give what its process used. Every brief must pass."""
    used = metered(user, [sys.executable, "-P", "-m", "ask", *COMMAND], env)
    rows = [json.loads(line) for line in (user.cwd / "out.jsonl").read_text().splitlines()]
    assert [(row["id"], row["status"]) for row in rows] == [(str(number), "PASS") for number in range(count)]
    return used
