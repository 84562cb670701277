"""The example in docs/extending.md, taken from the page and added to a copy of the source."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.server import check_line
from tests.support.user import ROOT, User

PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
REGISTRY = "src/ask/workflows/registry.py"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for part in ("src/ask", "tests/support"):
        shutil.copytree(ROOT / part, folder / part)
    (folder / "tests" / "__init__.py").touch()
    registry = (folder / REGISTRY).read_text(encoding="utf-8").replace("\n}\n", f"\n{FILES[REGISTRY]}}}\n", 1)
    for name, text in (FILES | {REGISTRY: registry}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def ask(tmp_path, checkout):
    user = User(tmp_path)
    user.env["PYTHONPATH"] = str(checkout / "src")
    return user


def run(ask, *words):
    """In a new interpreter, since a fork would have the source without the example."""
    return ask.finish(ask.start(*words, fresh=True))


def shown(start):
    """The arguments of the page's command that begins with `start`, and the lines of output that it shows."""
    words, output = re.search(rf"^\$ {re.escape(start)} (.*)\n((?s:.*?))^```", PAGE, re.MULTILINE).groups()
    return shlex.split(words), [line for line in output.splitlines() if line != "…"]


def estimate(ask, server, **replies):
    ask.roster(server.seats(*replies))
    for seat, text in replies.items():
        server.script(seat, lambda got, text=text: f"{text}\n{check_line(got.prompt)}")
    return run(ask, "estimate", "Move the queue.", "--people", "3", "--yes", "--json")


def test_the_example_prints_the_report_that_the_page_shows_and_passes_its_audit(ask, checkout):
    words, report = shown(".venv/bin/python scripted.py")
    command = [sys.executable, checkout / "scripted.py", *words]
    done = subprocess.run(command, cwd=ask.cwd, env=ask.env, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    assert [line for line in report if line not in done.stdout.splitlines()] == []
    audit = run(ask, *shown("./run.sh")[0])
    assert audit.code == 0, audit


def test_the_example_leaves_out_a_reply_with_no_number_and_names_its_seat(ask, server):
    done = estimate(ask, server, alpha="DAYS: 8\nIt is small.", bravo="DAYS: 11\nIt is not.", charlie="A few weeks.")
    assert done.synthesis["status"] == "DEGRADED"
    assert done.synthesis["verdict"] == "9.5 days"
    assert done.receipt("charlie")["outcome"] == "malformed"
    assert "The estimates" in run(ask, "show", "latest", "--full").out
    assert run(ask, "panel-audit", "latest").code == 0


def test_the_example_gives_no_median_below_its_quorum(ask, server):
    done = estimate(ask, server, alpha="DAYS: 8\nIt is small.", bravo="A few weeks.")
    assert done.synthesis["status"] == "NEEDS_ATTENTION"
    assert done.synthesis["verdict"] is None


def test_the_examples_own_flag_is_stored_and_holds_for_a_retry(ask, server):
    estimate(ask, server, alpha="DAYS: 8\nIt is small.", bravo="DAYS: 11\nIt is not.", charlie="A few weeks.")
    server.script("charlie", lambda got: f"DAYS: 30\nIt is large.\n{check_line(got.prompt)}")
    assert run(ask, "run", "latest", "--retry", "--json").synthesis["verdict"] == "11 days"
    assert "a team of 3" in server.received[-1].prompt
