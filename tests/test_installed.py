"""ask as it is installed outside the checkout, into an environment that has only what it declares."""

import json
import re
import shlex
import shutil
import sys

from tests.agents.mcp_client import BRIEF, connected
from tests.agents.test_skills import SKILLS, launched
from tests.board.driving import Board
from tests.browser.installs import run, venv
from tests.support.files import DOCUMENTS, images_in, picture
from tests.support.terminal import Terminal
from tests.support.user import QUEUE, ROOT, User, need


def installed(ask, folder, requirement):
    venv(folder, requirement)
    ask.program = folder / "bin/ask"
    files = (DOCUMENTS / "report.pdf", DOCUMENTS / "report.docx", ask.write("shot.png", picture()))
    done = ask.roundtable(*(f"--attach-file={file}" for file in files))
    assert done.json["status"] == "PASS"
    assert ask("panel-audit", "latest").code == 0
    assert "<style>:root" in ask("show", "latest", "--format", "html").out
    return done.run_dir.name


def a_newcomer_follows_the_first_screen(program, server, folder):
    """With one key, an empty home and a gateway, the README's first screen gives a report on a PDF and a picture."""
    ask = User(folder)
    ask.program = program
    del ask.env["ASK_RUN_ROOT"]
    (roster := ask.home / ".config/ask/roster.yaml").parent.mkdir(parents=True)
    roster.write_text(f"providers:\n  anthropic: {{base_url: '{server.url}'}}\n")
    screen = "\n".join((ROOT / "README.md").read_text(encoding="utf-8").splitlines()[:24])
    _, export, _, question = (shlex.split(line, comments=True) for line in screen.split("```")[1].splitlines()[1:])
    ask.env[export[1].partition("=")[0]] = "dummy-key-for-a-newcomer"
    pdf, shot = (word for word in question if word.endswith((".pdf", ".png")))
    ask.write(pdf, (DOCUMENTS / "report.pdf").read_bytes())
    ask.write(shot, picture())
    server.received.clear()

    terminal = Terminal(ask, *question[1:])
    for words, keys in [("a number or a name:", "1\n"), ("from now on", "\n"), ("Send it?", "y\n")]:
        terminal.expect(words)
        assert server.received == []
        terminal.type(keys)
    assert terminal.wait() == 0
    assert b"5 of 5 seats counted" in terminal.seen
    answers = server.calls(readings=False)
    assert len({got.model for got in answers}) == 5
    assert all(len(images_in(got)) == 1 for got in answers)
    assert all(f"## {pdf}" in got.prompt for got in answers)


def the_board_and_setup_work(ask, run_id):
    with Board(ask) as board, board.client() as client:
        for page in ("/", "/new", f"/runs/{run_id}"):
            shown = client.get(page).raise_for_status().text
            assets = re.findall(r'"(/static/[^"]+)"', shown)
            assert assets
            assert all(client.get(asset).raise_for_status().content for asset in assets)
        assert "I am echo" in shown

    assert ask("setup", "--client", "claude").code == 0
    skills, config = ask.home / ".claude/skills", (ask.home / ".claude.json").read_text()
    for skill in SKILLS:
        assert (skills / skill.name / "SKILL.md").read_bytes() == (skill / "SKILL.md").read_bytes()
    assert str(ROOT) not in (skills / "ask/run.sh").read_text() + config
    compiled = launched(ask, "./run.sh", "tau-dag", QUEUE, cwd=skills / "ask")
    assert compiled.returncode == 0
    assert "\n./run.sh run 2" in compiled.stdout
    entry = json.loads(config)["mcpServers"]["ask"]
    with connected(ask, [entry["command"], *entry["args"]]) as agent:
        assert agent("preview", brief=BRIEF)["status"] == "READY"


def test_a_wheel_needs_no_extra_for_a_roundtable_and_gives_the_command_that_adds_one(ask, server, five, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    run_id = installed(ask, tmp_path / "it's a venv", wheel := next(tmp_path.glob("*.whl")))
    wheel.unlink()
    a_newcomer_follows_the_first_screen(ask.program, server, tmp_path / "newcomer")

    starter = ask.roundtable("--panel", "starter").json
    assert starter["status"] == "BLOCKED"
    assert "ask-roundtable[local]" in starter["detail"]
    for words in (["board"], ["setup", "--client", "codex"]):
        refused = ask(*words)
        assert refused.code == 2
        assert not (ask.home / ".codex").exists()
        run(*shlex.split(re.search("`(.+)`", refused.err)[1]))
    the_board_and_setup_work(ask, run_id)


def test_a_git_url_installs_with_its_extras(ask, five, tmp_path):
    source, git = tmp_path / "source", [need("git"), "-c", "user.name=ask", "-c", "user.email=ask@localhost"]
    for name in ("src", "skills"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for step in (
        ["init"],
        ["add", "."],
        ["commit", "--no-verify", "--no-gpg-sign", "-m", "all"],
    ):
        run(*git, *step, cwd=source)
    run_id = installed(ask, tmp_path / "venv", f"ask-roundtable[board,mcp] @ git+file://localhost{source}")
    shutil.rmtree(source)
    the_board_and_setup_work(ask, run_id)
