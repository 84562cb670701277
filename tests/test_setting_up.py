"""`init`, `doctor`, `prove-workflow`, and a handler from another package."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

import pytest

from tests.support.server import ModelServer, answer, answer_text, check_line, error
from tests.support.user import QUEUE, ROOT


def test_init_drafts_a_roster_from_keys_programs_and_a_local_server(ask, server, proxy):
    server.listing = error(500)
    ask.install(shutil.which("false"), "claude")
    keys = {"OPENAI_API_KEY": "dummy-secret", "XAI_API_KEY": "dummy-secret"}
    with ModelServer(port=9931) as llama:  # llama.cpp's own port
        llama.script('org/odd: "name"', answer())
        done = ask("init", "--json", env=keys)
        assert not llama.received
    assert set(done.json["seats"]) >= {"claude", "openai-api", "xai-api", "llama-cpp-odd-name"}
    text = Path(done.json["roster"]).read_text()
    assert "PAID" in text
    assert "dummy-secret" not in text
    preview = ask("tau-dag", QUEUE, "--json", env=keys).json["preview"]
    assert all(seat["ready"] for seat in preview["seats"])
    assert len(preview["seats"]) >= 4
    assert not {"openai-api", "xai-api"} & set(preview["unpriced"])
    again = ask("init")
    assert again.code == 2
    assert "already exists" in again.err


def test_doctor_says_what_each_seat_lacks_and_calls_nothing(ask, server):
    ask.roster(server.seats("alpha") | {"paid": {"provider": "openai", "model": "m"}, "lost": {"provider": "opnai"}})
    done = ask("doctor", "--json")
    alpha, paid, lost = done.json["seats"]
    assert alpha["ready"]
    assert f"127.0.0.1:{server.server_port}" in alpha["destination"]
    assert "OPENAI_API_KEY" in paid["problem"]
    assert "Did you mean 'openai'?" in lost["problem"]
    assert "not ready" in ask("doctor").out
    assert not server.received


def test_doctor_live_checks_model_ids_and_makes_one_tiny_call_each(ask, server):
    ask.roster(server.seats("alpha", "bravo", "alpah"))
    server.script("alpha", "ready")
    server.script("bravo", error(500, "down"))
    done = ask("doctor", "--live", "--json")
    rows = {row["seat"]: (row["listed"], row["answered"]) for row in done.json["seats"]}
    assert (done.code, rows) == (4, {"alpha": (True, True), "bravo": (True, False), "alpah": (False, True)})
    assert "Did you mean 'alpha'?" in done.json["seats"][2]["detail"]
    assert len(server.received) == 3
    assert all(len(got.prompt) < 60 for got in server.received)
    assert not ask.runs.exists()


@pytest.mark.parametrize(
    ("name", "echoing", "code"), [("roundtable", 3, 0), ("roundtable", 2, 1), ("alpha", 1, 0), ("echo", 1, 1)]
)
def test_prove_workflow_needs_a_quorum_to_echo_the_token(ask, server, five, name, echoing, code):
    for seat in five[:echoing]:
        server.script(seat, lambda got: answer(None, re.search(r"proof-\w+", got.prompt)[0]))
    done = ask("prove-workflow", name, "--json")
    assert (done.code, done.json["ok"], done.json["required"]) == (code, not code, 3 if name == "roundtable" else 1)


def test_the_manuals_handler_installs_and_sits_on_a_panel(ask, server, tmp_path):
    manual = (ROOT / "docs/python.md").read_text().partition("## A handler of your own")[2]
    package = tmp_path / "package"
    package.mkdir()
    (package / "ask_socket.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    (package / "pyproject.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=package, check=True, capture_output=True
    )
    wheel, site = next(package.glob("dist/*.whl")), tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site, wheel]
    subprocess.run(install, env=ask.env, check=True, capture_output=True)

    with line_server() as port:
        ask.roster(server.seats("alpha", "bravo") | {"mine": {"provider": "socket", "options": {"port": str(port)}}})
        assert "no provider 'socket'" in ask.roundtable().err
        done = ask.roundtable(env={"PYTHONPATH": str(site)})
    assert done.json["status"] == "PASS"
    assert done.receipt("mine")["delivery"] == "confirmed"
    assert ask("panel-audit", "latest").code == 0


@contextmanager
def line_server():
    class Answering(StreamRequestHandler):
        def handle(self):
            self.wfile.write(f"{answer_text()}\n{check_line(self.rfile.read().decode())}".encode())

    with TCPServer(("127.0.0.1", 0), Answering) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield listening.server_address[1]
        listening.shutdown()
