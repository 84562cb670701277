"""Replays model-written replies through the real command line, and helps to record them.

    .venv/bin/python -m tests.support.replay OUT [NAME...]

For each folder of tests/data/model-written/decisions, this writes to OUT/NAME whatever can be made so far:

1. `packet.md`. Give it to five models, and save their replies beside the brief as `alpha.md` to `echo.md`.
2. `reader.md`, once those are in. Give it to a model, and save its reply there as `reading.json`.
3. `report.txt` and `full.md`, once that is in.
"""

import sys
import tempfile
from pathlib import Path

from tests.support.server import ModelServer
from tests.support.user import ROOT, User

DECISIONS = ROOT / "tests" / "data" / "model-written" / "decisions"
SEATS = ("alpha", "bravo", "charlie", "delta", "echo")


def replay(ask, server, folder):
    """Hold the roundtable that `folder` has the replies to. A seat that is asked again repeats itself."""
    ask.roster(server.seats(*SEATS))
    reading = folder / "reading.json"
    for seat in SEATS:
        server.script(seat, (folder / f"{seat}.md").read_text(encoding="utf-8"))
        server.readers(seat, reading.read_text(encoding="utf-8") if reading.exists() else "No reading is recorded.")
    return ask.roundtable(brief=folder / "brief.md")


def files_so_far(ask, server, folder):
    """What the next model needs, or at last the report, by file name."""
    ask.roster(server.seats(*SEATS))
    planned = ask("tau-dag", folder / "brief.md", "--json").run_dir
    files = {"packet.md": (planned / "node-artifacts/packet/packet.md").read_text(encoding="utf-8")}
    if all((folder / f"{seat}.md").exists() for seat in SEATS):
        done = replay(ask, server, folder)
        files["reader.md"] = server.calls(readings=True)[0].prompt
        if (folder / "reading.json").exists():
            files |= {"report.txt": ask("show", done.run_dir).out, "full.md": done.report}
    return files


def main(out, *names):
    for folder in [DECISIONS / name for name in names] or sorted(DECISIONS.iterdir()):
        with tempfile.TemporaryDirectory() as home, ModelServer() as server:
            for name, text in files_so_far(User(home), server, folder).items():
                path = Path(out, folder.name, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
                print(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
