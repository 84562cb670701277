"""What five seats and a reading cost beyond the models' own time, for ask, a bare script and two other tools."""

import json
import sys
import tempfile
from pathlib import Path

from evals.timing import MODELS, Command, SteadyServer, hold, race, roundtable
from tests.browser.installs import environment
from tests.support.user import QUEUE, User

COUNCIL, LANGGRAPH = "the-llm-council==0.8.5", "langgraph==1.3.6"
REPEATS = 15
RIVALS = Path(__file__).with_name("rivals")
SCHEMA = {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]}


def main() -> None:
    # Apart, so that neither finds and loads a library that only the other needs.
    council = environment("council", COUNCIL).with_name("council")
    python = environment("langgraph", LANGGRAPH, "langchain-openai==1.8.11")
    with tempfile.TemporaryDirectory() as folder, SteadyServer() as server:
        user = User(folder)
        ours = roundtable("ask", user, server, len(MODELS), QUEUE)
        bare = Command("bare script", user, [sys.executable, RIVALS / "bare.py", QUEUE, *MODELS], 6, 2, "POSITION")
        # Its drafter looks nothing up on the web. Drafts, one critique and a synthesis follow one another.
        argv = [council, "run", "drafter", "--input", QUEUE, "--providers", "openrouter", "--models", ",".join(MODELS)]
        argv += ["--schema", user.write("schema.json", json.dumps(SCHEMA)), "--json"]
        peers = [
            Command(COUNCIL.replace("==", " "), user, argv, 7, 3, '"success": true'),
            Command(
                LANGGRAPH.replace("==", " "), user, [python, RIVALS / "fan_out.py", QUEUE, *MODELS], 6, 2, "POSITION"
            ),
        ]
        race([ours, bare, *peers], server, REPEATS)
    added = ours.median("added")
    hold(
        {
            "added time, against the quickest other tool's": (added / min(peer.median("added") for peer in peers), 0.8),
            "added time, against the bare script's": (added / bare.median("added"), 1.3),
            "peak memory in MiB": (ours.median("peak"), 80),
        }
    )
