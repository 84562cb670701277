"""What past runs say of each seat, in `runs --stats` and in the preview's odds."""

import shutil

import pytest

from tests.support.server import Say, answer, answer_text, error
from tests.support.user import QUEUE

DOWN = error(401)


def odds(ask, *seats):
    done = ask("tau-dag", QUEUE, "--json", *(f"--handler={seat}" for seat in seats))
    return " ".join(warning for warning in done.json["preview"]["warnings"] if "odds" in warning)


def test_each_answer_is_counted_once_with_the_runs_behind_each_figure(ask, server):
    seats = server.seats("alpha", "bravo", "charlie", "delta", "echo", "spare") | server.seats("keyless", key_env="NO")
    seats["alpha"]["price"], seats["echo"]["fallback"] = {"input": 1, "output": 2}, "spare"
    ask.roster(seats, panel=["alpha", "bravo", "charlie", "delta", "echo", "keyless"])
    assert "No seat has been called" in ask("runs", "--stats").out
    one, two, three, other = (answer(vote) for vote in ("opt-1", "opt-2", "opt-3", "other"))
    priced = Say(answer_text("opt-2"), usage={"prompt_tokens": 3000, "completion_tokens": 500})
    server.script("alpha", priced)
    server.script("charlie", one, two, one, other)
    server.script("delta", DOWN, one, two, one, other)  # its second answer is the retry's
    server.script("echo", two, DOWN, three, two)

    def sit():
        return ask.roundtable("--synthesizer", "none")

    parent = sit()
    ask("decide", "latest", "--accept", "--yes")
    ask("run", "latest", "--retry")
    assert ask("decide", "latest", "--choose", "opt-1", "--reason", "It is cheaper.", "--yes").code == 0
    sit()
    ask("run", "latest", "--synthesizer", "alpha")  # it copies every answer, and adds none
    assert ask("decide", "latest", "--accept", "--yes").code == 0
    sit()  # two, two and one: a split, in which nobody is against a majority
    sit()

    found = ask("runs", "--stats", "--json").json
    rows = {row["seat"]: row for row in found["seats"]}
    shares = {
        seat: [tuple(row[key].values()) for key in ("counted", "dissented", "sided_with")] for seat, row in rows.items()
    }
    assert shares == {
        "alpha": [(4, 4), (0, 3), (1, 2)],
        "bravo": [(4, 4), (0, 3), (1, 2)],
        "charlie": [(4, 4), (2, 3), (2, 2)],
        "delta": [(4, 5), (2, 3), (2, 2)],
        "echo": [(3, 4), (0, 2), (0, 1)],
        "spare": [(1, 1), (0, 1), (1, 1)],
    }
    assert rows["alpha"]["cost_usd"] == {"median": pytest.approx(0.004), "runs": 4}
    assert rows["bravo"]["cost_usd"] == {"median": None, "runs": 0}
    assert rows["delta"]["seconds"]["runs"] == 4
    # charlie and delta agreed thrice, but two votes for `other` are no agreement.
    assert found["runs"] == 5
    assert found["vote_together"] == [{"seats": ["alpha", "bravo"], "runs": 4}]
    text = " ".join(ask("runs", "--stats").out.split())
    assert "$0.0040 (4) 0 of 3 1 of 2" in text
    assert "alpha and bravo, in all 4 runs" in text

    # A child still speaks for a parent that is gone, and a damaged run is counted as such.
    shutil.rmtree(parent.run_dir)
    (max(ask.runs.iterdir()) / "dag.json").write_text("{")
    found = ask("runs", "--stats", "--json").json
    assert (found["unreadable"], found["seats"][0]["counted"]) == (1, {"times": 3, "runs": 3})
    assert ask("runs", "--stats", "--json", "no-such-word").json["seats"] == []


def test_the_preview_takes_its_odds_from_recent_runs(ask, server):
    seats = server.seats("alpha", "bravo", "charlie", "delta", "echo", "new")
    ask.roster(seats, panel=list(seats)[:5])
    server.script("charlie", DOWN, DOWN, answer())
    server.script("delta", DOWN)
    server.script("echo", answer(), DOWN)
    for _ in range(4):
        ask.roundtable("--synthesizer", "none")
    ask("run", "latest", "--synthesizer", "alpha")  # its copies do not make a fifth run
    assert "If each counts 80%" in odds(ask, "alpha", "bravo", "charlie")
    assert not odds(ask)
    ask.roundtable("--synthesizer", "none")

    assert "(charlie 3 of 5, alpha 5 of 5, bravo 5 of 5), the odds of quorum are 60%" in odds(ask, *list(seats)[:3])
    assert "80% for a new seat), the odds of quorum are 48%" in odds(ask, "alpha", "charlie", "new")
    assert "the odds of quorum are only 68%" in odds(ask)  # 1 - 0.4 * 0.8
    ask.roster(seats | {"charlie": seats["charlie"] | {"model": "mended"}})
    assert "the odds of quorum are 80%" in odds(ask, "alpha", "bravo", "charlie")

    # However many runs there are, a preview reads the newest few.
    for number in range(30):
        shutil.copytree(max(ask.runs.iterdir()), ask.runs / f"29990101-0000{number:02}-000-copy")
    assert "If each counts 80%" in odds(ask, "alpha", "bravo", "charlie")
