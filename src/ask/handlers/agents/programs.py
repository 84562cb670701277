"""The agent CLIs that ask knows, a row each, in order of preference."""

import json
import re
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import get_args

from ask.handlers.agents import gemini, quotas, readers
from ask.handlers.agents.child import WORKSPACE, Start
from ask.records.image import Image
from ask.records.quota import Quota
from ask.records.seat import Effort

# In an argument or a variable this stands for a temporary folder that is not the program's working folder.
ASIDE = "{aside}"
SYSTEM_PROMPT = "Answer the message from its own text and what you know. You have no tools and no files."
_PATH_AFTER_AT = re.compile(r"@(?=\s*+(?:[/\\~]|[A-Za-z]:|[^\s@]*\.\.))")  # one that leads out of the working folder
_WEB_PROMPT = "Research the message with your web search tool, then answer it. You have no other tools and no files."
_REPO_PROMPT = (
    f"Research the message in the repository at {WORKSPACE} (not your working folder, so use full paths), "
    "then answer it. Read nothing outside it. You cannot change files or reach the web."
)
_WRITE_PROMPT = (
    f"Do what the message asks by editing the repository at {WORKSPACE} (not your working folder, so use full "
    "paths), then reply. Touch nothing outside it, and do not commit. You cannot reach the web."
)


@dataclass(frozen=True)
class Program:
    name: str
    reader: type[readers.Reader]
    install: str  # how to get it
    login: str  # the command that logs in
    arguments: tuple[str, ...]
    least_version: tuple[int, ...] = ()  # the first that knows all of those arguments
    tools: tuple[str, ...] = ()  # those that it may use, as its events name them
    efforts: tuple[str, ...] = ()
    effort_argument: str = "--effort={}"
    last_arguments: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    unset: tuple[str, ...] = ()  # variables that would override the seat or widen what is sent
    key_variable: str | None = None  # where it looks for an API key
    login_variables: tuple[str, ...] = ()  # look like keys, but hold the subscription's own login
    billing_variables: tuple[str, ...] = ()  # do not look like keys, but send the call past the subscription
    max_tokens_variable: str | None = None
    home_variable: str | None = None  # moves its login and settings, which is how a profile works
    home: str = ""  # the folder that the variable stands for, under the user's home
    instruction_files: tuple[str, ...] = ()  # in that folder, and sent whatever the flags
    caveat: str | None = None
    risk: str | None = None  # it runs only with accept_risk
    only_when_named: bool = False  # to find it on PATH is no reason to seat it
    starts_in_workspace: bool = False  # it cannot be given a second folder
    loses_piped_output: bool = False
    furnish: Callable[[Start, Path, bool], None] | None = None  # given also its home, and whether it may use a key
    add_images: Callable[[Start, Sequence[Image]], None] | None = None  # None: it takes only text
    ask_quota: Callable[[Start], Awaitable[Quota | None]] | None = None  # it gives None if it learned nothing
    quota_arguments: tuple[str, ...] = ()  # what it is started with for that
    model_quotas_are_apart: bool = False  # a model with a quota of its own does not draw on the general one


def _prompt_in_a_file(start: Start, home: Path, metered: bool) -> None:
    """grok uploads the file that follows an @, and has no switch for that. So no such path may be left whole."""
    prompt, changed = _PATH_AFTER_AT.subn("@\N{ZERO WIDTH SPACE}", start.stdin)
    if changed:
        start.warnings.append("a zero-width space was put after each @ before a path, or grok would upload that file")
    (start.aside / "prompt.md").write_bytes(prompt.encode())
    start.stdin = ""


def _prompt_as_an_event(start: Start, home: Path, metered: bool) -> None:
    start.stdin = json.dumps({"event": "user", "message": {"content": start.stdin}}) + "\n"


def _images_in_an_event(start: Start, images: Sequence[Image]) -> None:
    sources = ({"type": "base64", "media_type": each.media_type, "data": each.base64.decode()} for each in images)
    content = [*({"type": "image", "source": source} for source in sources), {"type": "text", "text": start.stdin}]
    start.stdin = json.dumps({"type": "user", "message": {"role": "user", "content": content}}) + "\n"
    start.argv.append("--input-format=stream-json")


def _images_in_files(start: Start, images: Sequence[Image]) -> None:
    for number, image in enumerate(images, 1):
        name = f"image-{number}.{image.media_type.removeprefix('image/')}"
        (start.aside / name).write_bytes(image.data)
        # Relative, since codex splits a path at a comma, and then goes on without the file. Its last argument is `-`.
        start.argv.insert(-1, f"--image=../{name}")


def _claude_arguments(system_prompt: str, tools: tuple[str, ...] = ()) -> tuple[str, ...]:
    return (
        *("-p", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
        *("--safe-mode", "--restricted", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", f"--tools={','.join(tools)}", f"--system-prompt={system_prompt}"),
    )


# As settings, since `--disable` is an error for a feature that the installed version does not have.
_CODEX_FEATURES_OFF = (
    *("apps", "plugins", "hooks", "shell_tool", "unified_exec", "view_image", "multi_agent", "goals"),
    *("image_generation", "sleep_tool", "code_mode_host", "unbounded_connection_retries"),
)
_READ_ONLY = ("--sandbox=read-only",)
_CODEX_SETTINGS = {
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": "0",
    "agents.enabled": "false",
    "skills.include_instructions": "false",
    "tools.experimental_request_user_input.enabled": "false",
    **{f"features.{name}": "false" for name in _CODEX_FEATURES_OFF},
}


def _codex_arguments(settings: Mapping[str, str], sandbox: tuple[str, ...] = _READ_ONLY) -> tuple[str, ...]:
    return (
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"),
        *sandbox,
        *(f"--config={name}={value}" for name, value in settings.items()),
    )


# `--tools` alone leaves grok's two MCP tools, and leaves every tool if it has a name that grok does not know. So it
# is given three that it knows, and those are then taken away.
_GROK_READS, _GROK_MCP = "read_file,grep,list_dir", "search_tool,use_tool"
_GROK_CAVEAT = "grok still runs the hooks in its own home folder, and sends the instruction files there with the packet"

_ROWS = (
    Program(
        "claude",
        readers.Claude,
        install="run `npm install -g @anthropic-ai/claude-code`",
        login="claude auth login",
        arguments=_claude_arguments(SYSTEM_PROMPT),
        least_version=(2, 1, 248),
        efforts=("low", "medium", "high", "xhigh", "max"),
        env={
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a brief uploads that file
            "CLAUDE_CODE_MAX_RETRIES": "0",  # the call node retries, within the budget
            "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
        },
        unset=("CLAUDE_CODE_EFFORT_LEVEL", "CLAUDECODE"),
        key_variable="ANTHROPIC_API_KEY",
        login_variables=("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_REFRESH_TOKEN"),
        billing_variables=(
            *("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
            *(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "GATEWAY")),
            *("CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"),
        ),
        max_tokens_variable="CLAUDE_CODE_MAX_OUTPUT_TOKENS",
        home_variable="CLAUDE_CONFIG_DIR",
        home=".claude",
        add_images=_images_in_an_event,
        ask_quota=quotas.ask_claude,
        quota_arguments=_claude_arguments(SYSTEM_PROMPT),
    ),
    Program(
        "codex",
        readers.Codex,
        install="run `npm install -g @openai/codex`",
        login="codex login",
        arguments=_codex_arguments(_CODEX_SETTINGS),
        efforts=get_args(Effort),
        effort_argument="--config=model_reasoning_effort={}",
        last_arguments=("-",),
        key_variable="CODEX_API_KEY",
        login_variables=("CODEX_ACCESS_TOKEN",),
        billing_variables=("OPENAI_BASE_URL",),
        home_variable="CODEX_HOME",
        home=".codex",
        instruction_files=("AGENTS.override.md", "AGENTS.md"),
        add_images=_images_in_files,
        ask_quota=quotas.ask_codex,
        quota_arguments=("app-server", *(f"--config=features.{name}=false" for name in _CODEX_FEATURES_OFF)),
        model_quotas_are_apart=True,
    ),
    Program(
        "gemini",
        readers.Gemini,
        install="run `npm install -g @google/gemini-cli`",
        login="gemini",
        arguments=(
            *("--output-format=stream-json", "--approval-mode=default", "--extensions=none"),
            *("--allowed-mcp-server-names=none", f"--policy={ASIDE}/{gemini.POLICY_FILE}"),
        ),
        env={
            "GEMINI_CLI_TRUST_WORKSPACE": "true",  # --skip-trust comes too late for the folder's settings to load
            "GEMINI_SYSTEM_MD": f"{ASIDE}/{gemini.SYSTEM_FILE}",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",  # logged out, it would open one and wait
        },
        unset=("GEMINI_CLI_IDE_WORKSPACE_PATH", "GEMINI_RESTRICTED_MODE", "GEMINI_SANDBOX"),
        key_variable="GEMINI_API_KEY",
        login_variables=("GOOGLE_CLOUD_ACCESS_TOKEN",),
        billing_variables=("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
        home_variable="GEMINI_CLI_HOME",
        instruction_files=(".gemini/GEMINI.md",),
        only_when_named=True,  # most of the logins that it was installed for no longer work
        loses_piped_output=True,
        furnish=partial(gemini.furnish, system_prompt=SYSTEM_PROMPT),
    ),
    Program(
        "grok",
        readers.Grok,
        install="run `npm install -g @xai-official/grok`",
        login="grok login",
        arguments=(
            *(f"--prompt-file={ASIDE}/prompt.md", "--verbatim", "--output-format=streaming-json", "--no-auto-update"),
            *(f"--tools={_GROK_READS}", f"--disallowed-tools={_GROK_READS},{_GROK_MCP}", "--sandbox=read-only"),
        ),
        efforts=("low", "medium", "high", "xhigh"),
        env={
            **{
                f"GROK_{other}_{what}_ENABLED": "false"  # it borrows these from other agents' settings
                for other in ("CLAUDE", "CURSOR")
                for what in ("HOOKS", "MCPS", "RULES", "AGENTS", "SKILLS")
            },
            "GROK_MEMORY": "0",
            "GROK_WORKFLOWS": "0",
            "GROK_TURN_SUMMARY": "0",  # or it sends the whole packet a second time, for a line on its dashboard
            "GROK_MAX_RETRIES": "0",
        },
        key_variable="XAI_API_KEY",
        home_variable="GROK_HOME",
        home=".grok",
        caveat=_GROK_CAVEAT,
        furnish=_prompt_in_a_file,
    ),
    Program(
        "agy",
        readers.Agy,
        install="install Google's Antigravity CLI",
        login="agy",
        # Its own limit is five minutes; the seat's limit is the one that should hold.
        arguments=("--input-format=stream-json", "--output-format=stream-json", "--print-timeout=24h"),
        efforts=("low", "medium", "high"),
        caveat="agy keeps its tools, web search included, and may send your instruction files with the packet",
        risk=(
            "Google may suspend a consumer account whose agy is driven by another program "
            "(https://antigravity.google/docs/faq), and its tools cannot be switched off"
        ),
        only_when_named=True,
        furnish=_prompt_as_an_event,
    ),
)
PROGRAMS = {program.name: program for program in _ROWS}


def _claude_with(tools: tuple[str, ...], system_prompt: str, *grants: str) -> Program:
    arguments = (*_claude_arguments(system_prompt, tools), "--permission-prompts=none", *grants)
    return replace(PROGRAMS["claude"], tools=tools, arguments=arguments, least_version=(2, 1, 259))


def _codex_with(
    tools: tuple[str, ...],
    instructions: str,
    grants: Mapping[str, str],
    caveat: str | None = None,
    sandbox: tuple[str, ...] = _READ_ONLY,
) -> Program:
    # Its newer models reach every tool through scripts, which have no files or network of their own.
    settings = {**_CODEX_SETTINGS, "features.code_mode_host": "true", **grants, "developer_instructions": instructions}
    return replace(PROGRAMS["codex"], tools=tools, arguments=_codex_arguments(settings, sandbox), caveat=caveat)


def _gemini_with(tools: tuple[str, ...], system_prompt: str, caveat: str | None = None) -> Program:
    furnish = partial(gemini.furnish, system_prompt=system_prompt, tools=tools)
    return replace(PROGRAMS["gemini"], tools=tools, furnish=furnish, caveat=caveat)


def _in_place(name: str, *grants: str) -> Program:
    limits = ("--tools=", "--disallowed-tools=", "--sandbox=")
    kept = (word for word in PROGRAMS[name].arguments if not word.startswith(limits))
    caveat = f"{name} edits with all of its tools, the shell too, under its own sandbox, which ask has not tested"
    caveat = "; ".join(filter(None, [caveat, PROGRAMS[name].caveat]))
    return replace(
        PROGRAMS[name], arguments=(*kept, *grants), tools=(readers.ANY,), starts_in_workspace=True, caveat=caveat
    )


_CODEX_SHELL = {
    "features.shell_tool": "true",
    "features.unified_exec": "true",
    # Keeps its login, and whatever the user's shell profile exports, from the model's commands.
    "shell_environment_policy.inherit": "core",
    "allow_login_shell": "false",
    "features.shell_snapshot": "false",
}
_CODEX_WRITES = {f"sandbox_workspace_write.exclude_{where}": "true" for where in ("slash_tmp", "tmpdir_env_var")}
_GEMINI_READS = ("read_file", "list_directory", "glob", "grep_search")
_GEMINI_CAVEAT = (
    "gemini takes the repository's GEMINI.md files as instructions, and can also use the includeDirectories of your "
    "settings; claude does neither"
)

# The programs that can be held to one `access`. Where it can, each still starts in an empty folder: started in the
# repository, it would take settings and hooks from there.
WITH_ACCESS = {
    "claude": {
        "web": _claude_with(("WebSearch",), _WEB_PROMPT, "--allowed-tools=WebSearch"),
        "repo": _claude_with(("Read", "Glob", "Grep"), _REPO_PROMPT, f"--add-dir={WORKSPACE}"),
        "write": _claude_with(
            ("Read", "Edit", "Write", "Glob", "Grep"),
            _WRITE_PROMPT,
            f"--add-dir={WORKSPACE}",
            "--permission-mode=acceptEdits",
        ),
    },
    "codex": {
        "web": _codex_with(("web_search",), _WEB_PROMPT, {"web_search": "live"}),
        "repo": _codex_with(
            ("command_execution",),
            _REPO_PROMPT,
            _CODEX_SHELL,
            caveat=(
                "codex reads through a shell whose sandbox stops writes and the network, but not reads outside the "
                "repository: it can read any file that you can; claude is confined to the repository"
            ),
        ),
        "write": _codex_with(
            ("command_execution", "file_change", "todo_list"),
            _WRITE_PROMPT,
            _CODEX_SHELL | _CODEX_WRITES,
            caveat="codex's sandbox keeps its writes to the worktree, but its shell can read any file that you can",
            sandbox=("--sandbox=workspace-write", f"--add-dir={WORKSPACE}"),
        ),
    },
    "gemini": {
        "web": _gemini_with(("google_web_search",), _WEB_PROMPT),
        "repo": _gemini_with(_GEMINI_READS, _REPO_PROMPT, _GEMINI_CAVEAT),
        "write": _gemini_with((*_GEMINI_READS, "write_file", "replace"), _WRITE_PROMPT, _GEMINI_CAVEAT),
    },
    "grok": {"write": _in_place("grok", "--yolo", "--sandbox=strict", f"--disallowed-tools={_GROK_MCP}")},
    "agy": {"write": _in_place("agy", "--mode=accept-edits", "--sandbox")},
}


def installed_programs() -> list[str]:
    """The known programs on PATH that may be seated unasked, in order of preference."""
    return [program.name for program in _ROWS if not program.only_when_named and shutil.which(program.name)]
