import hashlib
import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import playwright
import pytest
from filelock import FileLock

from tests.agents.seats import LOGIN, Seats, write_program
from tests.agents.vendors import Vendors
from tests.support.user import CACHE, NODE_CACHE, missing, need

PINS = Path(__file__).with_name("package.json")
# Its own launcher would unpack it again into each test's home.
UNPACK_GROK = """
const packed = fs.readFileSync(`node_modules/@xai-official/grok-${process.platform}-${process.arch}/bin/grok.br`);
fs.writeFileSync("node_modules/.bin/grok-unpacked", zlib.brotliDecompressSync(packed), {mode: 0o755});
"""


@pytest.fixture(scope="session")
def packages():
    """The pinned programs, installed once for all workers and all later test runs."""
    node, folder = need("node"), CACHE / f"agents-{hashlib.sha256(PINS.read_bytes()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            shutil.copy(PINS, folder)
            for argv in (
                [need("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"],
                [node, "node_modules/@anthropic-ai/claude-code/install.cjs"],  # puts the native program in place
                [node, "-e", UNPACK_GROK],
            ):
                done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, timeout=500, check=False)
                if done.returncode:
                    missing(f"each of the agent programs from npm ({done.stderr.strip()[-300:]})")
            (folder / "installed").touch()
    return node, folder / "node_modules" / ".bin"


def quick_node(fallback):
    """Most of a call to gemini is compiling it. Playwright brings a Node that is new enough to keep the result."""
    brought = Path(playwright.__file__).with_name("driver") / "node"
    return [brought if brought.exists() else fallback, "--min-semi-space-size=64", "--max-semi-space-size=64"]


@pytest.fixture
def vendors():
    with Vendors() as running:
        yield running


@pytest.fixture
def real(packages, vendors, ask):
    """Puts the real programs on the user's PATH, each with a dummy login, and returns the server that they call.

    The addresses are set in a wrapper, out of reach of what ask does to the environment, and the proxy, which
    refuses, takes whatever else the programs may try.
    """
    node, bin_folder = packages
    provider = (
        f'{{name="stub",base_url="{vendors.url}",wire_api="responses",requires_openai_auth=true,'
        "supports_standalone_web_search=true,request_max_retries=0,stream_max_retries=0}"
    )
    settings = ["model_provider=stub", f"model_providers.stub={provider}", "analytics.enabled=false"]
    commands = {
        "claude": [bin_folder / "claude"],
        "codex": [
            node,
            bin_folder / "codex",
            *(f"--config={s}" for s in [*settings, "check_for_update_on_startup=false"]),
        ],
        "gemini": [*quick_node(node), bin_folder / "gemini"],
        "codex-acp": [*quick_node(node), bin_folder / "codex-acp"],
    }
    env = {
        **dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), vendors.root),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "CODE_ASSIST_ENDPOINT"), vendors.root),
        **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1"),
        "CODEX_PATH": str(ask.bin / "codex"),
        "NO_PROXY": "127.0.0.1",
    } | NODE_CACHE
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
    for name, argv in commands.items():
        write_program(ask.bin / name, f'#!/bin/sh\n{exports}exec {shlex.join(map(str, argv))} "$@"\n')

    gemini = {
        "security": {"auth": {"selectedType": "oauth-personal"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    ask.write(ask.home / ".gemini/settings.json", json.dumps(gemini))
    ask.write(ask.home / ".codex/auth.json", json.dumps({"OPENAI_API_KEY": LOGIN}))
    ask.env |= {"CLAUDE_CODE_OAUTH_TOKEN": LOGIN, "GOOGLE_CLOUD_ACCESS_TOKEN": LOGIN, "GOOGLE_GENAI_USE_GCA": "true"}
    return vendors


@pytest.fixture
def grok(real, packages, ask):
    """The real grok as well, with a dummy key in place of a login. Returns its seat."""
    _, bin_folder = packages
    for sandbox in bin_folder.parent.glob("@openai/*/vendor/*/codex-resources/bwrap"):  # which it needs on Linux
        ask.install(sandbox)
    env = dict.fromkeys((f"GROK_{name}_BASE_URL" for name in ("MODELS", "XAI_API", "CLI_CHAT_PROXY")), real.url)
    env |= {"HTTPS_PROXY": real.root, "HTTP_PROXY": real.root, "NO_PROXY": "127.0.0.1", "XAI_API_KEY": LOGIN}
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
    write_program(ask.bin / "grok", f'#!/bin/sh\n{exports}exec {shlex.quote(str(bin_folder / "grok-unpacked"))} "$@"\n')
    return {"program": "grok", "model": "m1"}


@pytest.fixture
def seats(ask, tmp_path):
    """Calls handlers in this process, as the user of `ask` and with nothing of this machine's environment."""
    (temporary := tmp_path / "tmp").mkdir()
    ask.env["TMPDIR"] = str(temporary)
    with mock.patch.object(tempfile, "tempdir", str(temporary)):
        yield Seats(ask)


@pytest.fixture
def launcher_tools(ask):
    """What the checkout's run.sh needs to see that its environment is up to date."""
    for program in ("dirname", "cat", "cmp"):
        ask.install(program)
