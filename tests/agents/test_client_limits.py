"""What a client withholds from the MCP server, and what it cuts from a reply."""

import json
import re
import sys
import tomllib
from string import Template

import pytest

from ask.handlers.providers import PROVIDERS
from tests.agents.clients import CODEX, client, in_namespace
from tests.agents.mcp_client import BRIEF, connected
from tests.agents.vendors import UseTool
from tests.review import changes
from tests.support.server import answer
from tests.support.user import ROOT

# Only ask reads these, and it takes an empty key for none.
KEYS = {name for provider in PROVIDERS.values() for name in provider.key_envs}
# The real server, which first writes down the environment that a run would inherit from it.
WATCHED = """
import json, os, runpy
from ask import mcp_server
serve = mcp_server.serve
mcp_server.serve = lambda: (open({seen!r}, "w").write(json.dumps(dict(os.environ))), serve())
runpy.run_module("ask", run_name="__main__")
"""


def named_for(ask):
    assert ask("setup", "--client", "codex", "--client", "gemini").code == 0
    codex = tomllib.loads((ask.home / ".codex/config.toml").read_text())["mcp_servers"]["ask"]["env_vars"]
    assert codex == list(json.loads((ask.home / ".gemini/settings.json").read_text())["mcpServers"]["ask"]["env"])
    return codex


def test_every_variable_that_the_source_reads_or_the_manual_gives_is_named_in_the_entries(ask):
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    read = set(re.findall(r"""(?:environ\.get\(|environ\[|getenv\()"(\w+)\"""", source))
    read |= set(re.findall(r"[`$ ]((?:TEMPORAL|HF|SSL)_[A-Z_]*[A-Z]|[A-Z]+_PROXY)\b", source + manual))
    read |= {name for row in PROVIDERS.values() for url in row.own_urls for name in Template(url).get_identifiers()}
    # The launcher sets the first, git sets the second for a hook, and only the command line uses the third.
    assert read - set(named_for(ask)) == {"ASK_COMMAND", "GIT_INDEX_FILE", "TMPDIR"}


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_the_real_client_passes_on_what_is_set_and_what_is_not_set_stays_unset(ask, real, tmp_path, name):
    seen = tmp_path / "seen.json"
    launcher = [sys.executable, str(ask.write(tmp_path / "watched.py", WATCHED.format(seen=str(seen))))]
    prelude = f"from ask.api import setup; setup.launcher = lambda: {launcher!r}"
    assert ask.finish(ask.start("setup", "--client", name, prelude=prelude)).code == 0
    given = {
        "ALL_PROXY": real.root.replace("//", "//me:made-up@"),
        "SSL_CERT_DIR": str(tmp_path),
        "XAUTHORITY": str(tmp_path / "Xauthority"),
        "HF_TOKEN": "made-up-token",
        "HF_HUB_OFFLINE": "1",
        "TEMPORAL_API_KEY": "made-up-key",
        "TEMPORAL_TLS_CLIENT_KEY_DATA": "-----BEGIN EC PRIVATE KEY-----\nmade+up/=\n",
        "GOOGLE_CLOUD_PROJECT": "made-up-project",
    }
    ask.env |= given | {"UNRELATED_TOKEN": "made-up"}
    real.script("model-x", "Hello.")
    client(ask, *(CODEX if name == "codex" else ["gemini", "--skip-trust", "-p"]), "Say hello.", "--model", "model-x")

    got = json.loads(seen.read_text())
    assert {key: got.get(key) for key in given} == given
    assert "UNRELATED_TOKEN" not in got
    assert got["HTTPS_PROXY"] == real.root
    assert [key for key, value in got.items() if not value and key not in KEYS] == []


def test_an_empty_variable_is_unset_but_the_users_own_reaches_their_command(ask, five):
    run = ask.roundtable().run_dir
    empty = dict.fromkeys([*named_for(ask), "ASK_COMMAND", "MINE"], "")
    show = "import os; print(*(name for name, value in os.environ.items() if not value))"
    done = ask("check", run, "--json", "--", sys.executable, "-c", show, env=empty)
    assert [name for name in done.err.split() if name in empty and name not in KEYS] == ["MINE"]


def test_the_real_codex_gives_a_model_that_it_does_not_know_each_page_whole(ask, real, server, five, launcher_tools):
    server.script("alpha", answer(position="\n\n".join(f'{n}: "鍵" \\ 🚀 {"漢字" * 40}' for n in range(150))))
    arguments = {"run": ask.roundtable().run_dir.name, "seat": "alpha"}
    with connected(ask) as agent:
        page = agent("read_answer", **arguments)
    assert page["next_offset"]

    assert ask("setup", "--client", "codex").code == 0
    real.script("model-x", in_namespace(UseTool("read_answer", arguments)), "I have read it.")
    client(ask, *CODEX, "Read it.", "--model", "model-x")
    heard = real.calls("model-x")[-1].body["input"][-1]["output"]
    assert len(heard.encode()) < 10_000
    assert json.loads(heard[heard.index("{") :]) == page


def test_no_error_and_no_list_of_findings_is_too_long_for_a_client(ask, server, five):
    """The test's client measures every reply."""
    changes.start(ask)
    findings = [chr(0x20000 + number) * 150 for number in range(30)]  # of four bytes a letter
    for number, seat in enumerate(five):
        server.script(seat, changes.says(*(f"- [high] {text}" for text in findings[number::5])))
    with connected(ask) as agent:
        assert "Unknown tool" in agent.refused("🚀" * 5000)
        assert "valid string" in agent.refused("preview", brief=BRIEF, options=[["漢" * 50]] * 500)
        assert "🚀" in agent.refused("preview", brief=BRIEF, handlers=["🚀" * 5000])
        assert "takes run" in agent.refused("stop", **{"🚀" * 5000: 1})

        agent("start", run=(run := agent("preview", workflow="review", synthesizers=["none"])["run"]))
        ended = agent.settled(run)
        assert 0 < len(ended["findings"]) < 30
        assert any("did not fit" in step for step in ended["next"])
        report = "".join(agent.whole("read_result", run=run))
        assert [text for text in findings if text not in report] == []
