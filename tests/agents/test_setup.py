"""`ask setup`: what it writes, what it leaves, and whether the real clients take it."""

import json
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ask.api.setup.configs import Json
from tests.agents.clients import CODEX, client, in_namespace
from tests.agents.mcp_client import BRIEF, connected
from tests.agents.vendors import UseTool
from tests.support.server import answer
from tests.support.user import QUEUE

CONFIGS = {
    ".claude.json": '{\n  "numStartups": 1.0,\n  "name": "Zoë \\u00e9",\n  "projects": {"/x": {"mcpServers": {}}}\n}',
    ".codex/config.toml": '# mine\nmodel = "gpt-5.5"  # why\n\n[mcp_servers.docs]\ncommand = "docs"\n# the end',
    ".gemini/settings.json": (
        '// mine\n{\n\t/* "mcpServers": {"ask": 1} */\n\t"mcpServers": { // servers\n\t\t// docs\n'
        '\t\t"docs": {"command": "docs", "args": ["a//b", "/* }"]}\n\t}\n}\n'
    ),
    ".gemini/config/mcp_config.json": '{"mcpServers":{}}',
}


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def states(done):
    return {(part["client"], part["part"]): part["state"] for part in done.json["parts"]}


def setup(ask, *flags, client="all", **options):
    return ask("setup", "--client", client, "--json", *flags, **options)


@pytest.mark.parametrize(
    "saved",
    [None, str, lambda text: "\ufeff" + text.replace("\n", "\r\n")],
    ids=["no files", "with comments", "as Windows saves them"],
)
def test_setup_only_adds_and_removing_gives_back_every_byte(ask, saved):
    for name, text in CONFIGS.items() if saved else ():
        ask.write(ask.home / name, saved(text))
    before = files(ask.home)
    checked = setup(ask, "--check")
    assert (checked.code, set(states(checked).values())) == (1, {"absent"})
    assert files(ask.home) == before

    done = setup(ask, env={"OPENAI_API_KEY": "made-up-key"})
    assert (done.code, list(states(done).values())) == (0, ["installed"] * 12)
    after = files(ask.home)
    for name, old in before.items():
        rest = iter(after[name])
        assert all(byte in rest for byte in old), name
        assert after[name].count(b"\r\n") in (0, after[name].count(b"\n"))
    assert not any(b"made-up-key" in data for data in after.values())
    assert tomllib.loads(after[".codex/config.toml"].decode("utf-8-sig"))["mcp_servers"]["ask"]["args"][-1] == "mcp"
    for flags in ((), ("--check",)):
        again = setup(ask, *flags)
        assert (again.code, set(states(again).values())) == (0, {"current"})
        assert files(ask.home) == after

    assert set(states(setup(ask, "--remove")).values()) == {"removed"}
    assert files(ask.home) == before


def test_what_the_user_edited_is_kept_and_what_ask_wrote_is_brought_up_to_date(ask, server):
    setup(ask)
    home = ask.home
    codex, gemini, agy = (home / name for name in list(CONFIGS)[1:])
    codex.write_text(codex.read_text() + "\n# about docs\n[mcp_servers.docs]\ncommand = 'docs'\n")
    gemini.write_text(gemini.read_text().replace('"command"', '// mind this\n"command"'))
    agy.write_text(agy.read_text().replace('"command"', '"disabled": true, "command"'))
    ask.write(home / ".claude/skills/ask/SKILL.md", "my own words")
    ask.write(home / ".codex/skills/ask/notes.md", "my notes")
    (home / ".codex/skills/ask/run.sh").unlink()
    mine = {path: path.read_bytes() for path in (gemini, agy, home / ".claude/skills/ask/SKILL.md")}
    edited = dict.fromkeys([("claude", "skill ask"), ("gemini", "MCP server"), ("agy", "MCP server")], "edited")
    ask.roster(server.seats("alpha", key_env="HOUSE_KEY"))

    for flags, state in ((["--check"], "outdated"), ([], "updated")):
        done = setup(ask, *flags)
        stale = dict.fromkeys([("codex", "skill ask"), ("codex", "MCP server")], state)
        assert done.code == 1
        assert {k: v for k, v in states(done).items() if v != "current"} == edited | stale
    assert "HOUSE_KEY" in tomllib.loads(codex.read_text())["mcp_servers"]["ask"]["env_vars"]

    done = ask("setup", "--client", "all", "--remove")
    assert done.code == 1
    assert done.out.count("not as ask wrote it") == 3
    assert mine == {path: path.read_bytes() for path in mine}
    assert not (home / ".claude.json").exists()
    assert codex.read_text().strip() == "# about docs\n[mcp_servers.docs]\ncommand = 'docs'"
    assert files(home / ".codex/skills") == {"ask/notes.md": b"my notes"}


def test_a_file_that_cannot_be_changed_safely_is_named_and_left_and_links_stay_links(ask, tmp_path):
    for agent, name, content, why in [
        ("gemini", ".gemini/settings.json", '/* a\nb */ {\n"a": 1,\n}', "line 4"),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude", ".claude.json", '{"mcpServers": []}', "should be a mapping"),
        ("codex", ".codex/config.toml", "a = 1\nb =", "Invalid value"),
        ("codex", ".codex/config.toml", 'mcp_servers = {docs = {command = "docs"}}', "cannot change safely"),
        ("codex", ".codex/config.toml", '[mcp_servers.ask]\ncommand = "other"', "not as ask wrote it"),
    ]:
        before = (path := ask.write(ask.home / name, content)).read_bytes()
        part = (done := setup(ask, client=agent)).json["parts"][-1]
        assert (done.code, part["path"], path.read_bytes()) == (1, str(path), before)
        assert why in part["detail"]

    other, dotfiles = tmp_path / "other home", tmp_path / "dotfiles"
    kept = ask.write(dotfiles / "claude.json", "{}")
    kept.chmod(0o440)
    (other / ".claude/skills").mkdir(parents=True)
    (other / ".claude.json").symlink_to(kept)
    (other / ".claude/skills/ask").symlink_to(dotfiles)
    moved = {name: str(tmp_path / "moved") for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")}
    assert "read-only" in setup(ask, "--home", other, client="claude").json["parts"][-1]["detail"]
    kept.chmod(0o640)
    done = setup(ask, "--home", other, client="claude", env=moved)
    assert list(states(done).values()) == ["edited", "current", "installed"]
    assert list(files(dotfiles)) == [kept.name]
    assert "ask" in json.loads(kept.read_text())["mcpServers"]
    assert kept.stat().st_mode & 0o777 == 0o640

    assert not (tmp_path / "moved").exists()
    setup(ask, env=moved)
    assert {".claude.json", "config.toml", ".gemini/settings.json", "skills/ask/run.sh"} < set(
        files(tmp_path / "moved")
    )
    assert setup(ask, "--check", "--remove").code == ask("setup").code == 2


GAP = st.sampled_from(["", " ", "\n", "\n    ", ' // "a": {, \n', " /* } \n */ "])


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(st.lists(GAP, min_size=12, max_size=12), st.permutations(["ask", "a", "b"]), st.integers(1, 3))
def test_an_entry_goes_in_and_out_of_json_however_it_is_laid_out(gaps, names, count):
    names, gap = names[:count], iter(gaps)
    members = ",".join(f'{next(gap)}"{name}": {{"x": "//"}}{next(gap)}' for name in names)
    text = f'{next(gap)}{{{next(gap)}"mcpServers"{next(gap)}:{next(gap)}{{{members}}}{next(gap)}}}{next(gap)}'
    put = Json(Json(text).with_entry({"command": "ask"}))
    taken = Json(put.without_entry(keep_table=True))
    assert put.entry == {"command": "ask"}
    assert set(taken.data["mcpServers"]) == set(names) - {"ask"}
    assert [taken.text.count(mark) for mark in (' // "a"', "/* } \n */")] == [
        text.count(mark) for mark in (' // "a"', "/* } \n */")
    ]


def test_the_real_clients_list_the_server_find_the_skills_and_start_runs_that_outlive_them(
    ask, real, server, launcher_tools
):
    ask.roster(server.seats("alpha", key_env="HOUSE_KEY"))
    ask.env["HOUSE_KEY"] = "made-up-house-key"
    ask.env |= dict.fromkeys(("MCP_TIMEOUT", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS"), "100000")
    ask.write(ask.home / ".claude.json", json.dumps({"projects": {str(ask.cwd): {"hasTrustDialogAccepted": True}}}))
    assert setup(ask).code == 0
    assert re.search(r"^ask: .* mcp - . Connected", client(ask, "claude", "mcp", "list"), re.MULTILINE)
    assert re.search(r"^ask .* mcp .* enabled", client(ask, "codex", "mcp", "list"), re.MULTILINE)

    server.script("alpha", server.held(answer()))
    runs = []
    for model, tool, argv in [
        ("claude-x", "mcp__ask__start", ["claude", "--allowedTools=mcp__ask", "-p"]),
        ("gpt-5.5", "start", CODEX),
        ("gemini-2.5-pro", "mcp_ask_start", ["gemini", "--skip-trust", "--allowed-tools=mcp_ask_start", "-p"]),
    ]:
        runs.append(ask("tau-dag", QUEUE, "--json").run_dir.name)
        use = UseTool(tool, {"run": runs[-1]})
        real.script(model, in_namespace(use) if argv[0] == "codex" else use, "It has started.")
        client(ask, *argv, "Start it.", "--model", model)
        heard = real.calls(model)[-1].everything
        assert "RUNNING" in heard, model
        assert "best-practices-roundtable" in heard, model

    server.released.set()
    assert [ask("show", run, "--wait", 60, "--json").json["status"] for run in runs] == ["PASS"] * 3
    assert [got.headers["authorization"] for got in server.received] == ["Bearer made-up-house-key"] * 3
    assert setup(ask, "--check").code == 0  # the clients have since written to their own files


def test_the_person_names_the_project_for_a_client_that_starts_the_server_in_home(ask, five, launcher_tools, tmp_path):
    project, outside = ask.cwd, ask.write(tmp_path / "outside.md", "Not for the seats.")
    ask.write("src/queue.py", "print('queue')\n")
    ask.write(".env", "TOKEN=made-up\n")

    def entry():
        found = json.loads((ask.home / ".gemini/config/mcp_config.json").read_text())["mcpServers"]["ask"]
        return [found["command"], *found["args"]]

    for folder, why in [("~", "holds your home"), (tmp_path, "holds your home"), (outside, "not a folder")]:
        for command in (["mcp"], ["setup", "--client", "agy"]):
            done = ask(*command, "--project", folder)
            assert done.code == 2
            assert why in done.err
    assert not (ask.home / ".gemini").exists()

    assert str(project) in setup(ask, "--project", ".", client="agy").json["parts"][-1]["detail"]
    ask.cwd = ask.home
    assert set(states(setup(ask, client="agy")).values()) == {"current"}
    with connected(ask, entry()) as agent:
        planned = agent("preview", brief=BRIEF, attach_files=["src"])
        assert "**Files:** src/queue.py" in planned["text"]
        agent("start", run=planned["run"])
        assert agent.settled(planned["run"])["status"] == "PASS"
        for name, why in [(outside, "is outside"), ("~/roster.yaml", "is outside"), (".env", "may hold keys")]:
            assert why in agent.refused("preview", brief=BRIEF, attach_files=[str(name)])
        assert "no argument 'project'" in agent.refused("preview", brief=BRIEF, project=str(tmp_path))

    moved = project.rename(tmp_path / "moved")
    assert "is no longer there" in setup(ask, "--check", client="agy").json["parts"][-1]["detail"]
    setup(ask, "--remove", client="agy")
    setup(ask, client="agy")
    assert entry()[-1] == "mcp"
    with connected(ask) as agent:
        assert "--project DIR" in agent.refused("preview", brief=BRIEF, attach_files=[str(moved / "src")])


def test_what_is_written_on_windows_needs_no_sh(ask):
    """This checks the text only. No test here can have cmd read it."""
    python = r"C:\Users\Zoë & 100%\python.exe"
    as_windows = f"import sys, ask.system; ask.system.POSIX, sys.executable = False, {python!r}"
    assert ask.finish(ask.start("setup", "--client", "claude", prelude=as_windows)).code == 0
    skill = ask.home / ".claude/skills/ask"
    assert json.loads((ask.home / ".claude.json").read_text())["mcpServers"]["ask"]["command"] == python
    assert (skill / "run.cmd").read_bytes().decode().split("\r\n")[-4:] == [
        "chcp 65001 >nul",
        'set "ASK_COMMAND=%~f0"',
        r'"C:\Users\Zoë & 100%%\python.exe" "-P" "-m" "ask" %*',
        "",
    ]
    assert "`run.cmd`" in (skill / "SKILL.md").read_text()
    assert setup(ask, client="claude").code == 0
    assert set(files(skill)) == {"SKILL.md", "run.sh"}
