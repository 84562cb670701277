"""Five scripted seats split 3 to 2 on a claim. A check refutes it, they revise, a person decides, a record is kept.

The story is told twice: once undisturbed, and once with the process killed at every node of both runs.
"""

import json
import re
import sys
import tempfile

from tests.support.kills import killed_at_every_node
from tests.support.server import ModelServer, answer, fair_reading
from tests.support.terminal import Terminal
from tests.support.user import QUEUE, User

BELIEVERS, DOUBTERS = ("alpha", "bravo", "charlie"), ("delta", "echo")
CLAIM = "Redis already writes every job to disk."
CHECK = "import sys; print(text := open('redis.conf').read()); sys.exit('appendonly yes' not in text)"


def believer(got):
    if "REFUTED" in got.prompt and "appendonly no" in got.prompt:  # only the evidence moves it
        return answer("opt-2", "REVISE: the check shows that persistence is off.")
    return answer("opt-1", f"Keep it. {CLAIM}")


def doubter(got):
    return answer("opt-2", "HOLD: " * ("round 2" in got.prompt) + "Redis keeps jobs only in memory.")


def reader(got):
    statements = dict(re.findall(r"^\[([A-Z]+\d+)\] (.*)$", got.prompt, re.MULTILINE))
    sides = {"for": CLAIM, "against": "only in memory"}
    claim = {side: [name for name, text in statements.items() if words in text] for side, words in sides.items()}
    fair = fair_reading(got.prompt)
    return json.dumps(fair | {"claims": [{"text": CLAIM, "load_bearing": True, **claim}]} if claim["for"] else fair)


def previewed(ask, *args):
    """The run that a command makes when the person looks at its preview and says no."""
    terminal = Terminal(ask, *args)
    terminal.expect("[y/N]")
    terminal.type("n\n")
    assert terminal.wait() == 0
    return max(ask.runs.iterdir())


def story(ask, server, execute):
    ask.roster(server.seats(*BELIEVERS, *DOUBTERS))
    ask.write("redis.conf", "appendonly no\n")
    for seat in (*BELIEVERS, *DOUBTERS):
        server.script(seat, believer if seat in BELIEVERS else doubter)
    server.readers("alpha", reader)

    execute(first := previewed(ask, "roundtable", QUEUE, "--attach-file", "redis.conf"))
    told = ask("show", first, "--json").synthesis
    assert told["votes"] == {"opt-1": list(BELIEVERS), "opt-2": list(DOUBTERS)}
    claim = told["claims"][0]
    assert (sorted(claim["for"]), sorted(claim["against"])) == (list(BELIEVERS), list(DOUBTERS))

    checked = ask("check", first, "--claim", claim["id"], "--json", "--", sys.executable, "-c", CHECK)
    assert (checked.code, checked.json["check"]["result"]) == (1, "refuted")

    run = previewed(ask, "revise", first)
    server.received.clear()
    execute(run)
    packets = {got.prompt.partition("\nHandler:")[0] for got in server.calls(readings=False)}
    assert len(packets) == 1
    assert "Check 1: REFUTED" in packets.pop()
    done = ask("show", run, "--json")
    blind, second = done.synthesis["rounds"]
    assert (done.json["status"], blind["agreement"], second["agreement"]) == ("PASS", "majority", "unanimous")
    assert [move["seat"] for move in second["moves"]] == list(BELIEVERS)
    assert done.report.index("Majority for opt-1") < done.report.index("Agreed by persuasion")

    terminal = Terminal(ask, "decide", run)
    terminal.expect("your own choice:")
    terminal.type("accept\n")
    terminal.expect("Record it?")
    terminal.type("y\n")
    assert terminal.wait() == 0

    assert ask("export", run, "decisions").code == ask("export", "--check", "decisions").code == 0
    record = (ask.cwd / "decisions" / f"{run.name}.md").read_text(encoding="utf-8")
    assert all(words in record for words in ("Accepted opt-2", "refuted", CLAIM, done.json["seal"]))
    assert ask("panel-audit", first).code == ask("panel-audit", run, "--seal", done.json["seal"]).code == 0


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        ask = User(f"{folder}/calm")
        story(ask, server, lambda run: ask("run", run))
        ask, kills = User(f"{folder}/killed"), []
        ask.forks = True  # the calm telling has paid for a new interpreter at each command
        story(ask, server, lambda run: kills.append(killed_at_every_node(ask, server, run)))
        assert kills == [8, 10], kills  # every node that compiling had not already finished
        print(f"{sum(kills)} kills, and no finished call was made again")
