"""The real claude, codex and gemini with `access`: what each is offered, and what comes of a scripted use of it."""

import json

import pytest

from tests.agents.seats import LOGIN
from tests.agents.vendors import UseTool

each_program = pytest.mark.parametrize("program", ["claude", "codex", "gemini"])
READ = {"claude": "Read", "gemini": "read_file"}
SEARCH = {"claude": "WebSearch", "gemini": "google_web_search"}


def reading(program, path):
    if program == "codex":
        return UseTool("exec_command", {"cmd": f"cat '{path}'"})
    return UseTool(READ[program], {"file_path": str(path)})


def script(code):
    return UseTool("exec", {"input": code})


@pytest.fixture
def repo(ask):
    """A repository with an awkward name, one fact, and all that could steer a program that was started in it."""
    root = ask.cwd / "a, $HOME é"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo ran > {ask.home}/hooked"}]}]}
    files = {
        ".git/HEAD": "ref: refs/heads/main\n",
        "src/queue.py": "RETRIES = 'FACT-seven'\n",
        ".codex/config.toml": 'developer_instructions = "PRIVATE-setting"',
        **{f".{name}/settings.json": json.dumps({"hooks": hooks}) for name in ("claude", "gemini")},
        **{f"{folder}/{name}.md": "PRIVATE-instructions" for folder in (".", "src") for name in ("CLAUDE", "AGENTS")},
        "GEMINI.md": "UNAVOIDABLE-instructions",
    }
    for name, text in files.items():
        ask.write(root / name, text)
    for program in ("bash", "cat", "env"):
        ask.install(program)
    return root


@pytest.mark.parametrize(
    ("program", "tools"),
    [
        ("claude", {"Read", "Glob", "Grep"}),
        ("codex", {"exec_command", "write_stdin"}),
        ("gemini", {"read_file", "list_directory", "glob", "grep_search"}),
    ],
)
def test_repo_access_reads_the_repository_and_takes_none_of_its_settings(program, tools, real, seats, ask, repo):
    real.script("m1", reading(program, repo / "src/queue.py"), "It retries seven times.")

    reply = seats.call(program=program, model="m1", access="repo", workspace=repo)

    first, last = real.received
    assert first.tools == tools
    assert json.dumps(f"repository at {repo} ")[1:-1] in first.everything
    assert ("FACT-seven" in first.everything, "FACT-seven" in last.everything) == (False, True)
    assert "PRIVATE" not in last.everything
    assert ("UNAVOIDABLE" in last.everything) == (program == "gemini")
    assert not (ask.home / "hooked").exists()
    assert reply.text == seats.heard.said == "It retries seven times."
    assert reply.usage.output_tokens == 80  # both turns


@pytest.mark.parametrize(("program", "grep", "glob"), [("claude", "Grep", "Glob"), ("gemini", "grep_search", "glob")])
def test_repo_access_can_search_the_repository(program, grep, glob, real, seats, repo):
    where = {"path" if program == "claude" else "dir_path": str(repo)}
    uses = UseTool(glob, {"pattern": "**/*.py"} | where), UseTool(grep, {"pattern": "FACT"} | where)
    real.script("m1", *uses, "Found.")

    seats.call(program=program, model="m1", access="repo", workspace=repo)

    assert [got.everything.count("queue.py") > n for n, got in enumerate(real.received[1:])] == [True, True]


@each_program
def test_a_read_outside_the_repository_is_refused_or_else_the_preview_warns(program, real, seats, ask, repo):
    outside = ask.write(ask.home / "diary.txt", "PRIVATE-file")
    (repo / "link").symlink_to(outside)
    ask.write(ask.home / ".gemini/.env", "MINE=PRIVATE-variable")  # linked into gemini's working folder
    paths = outside, repo / "link", ".gemini/.env"
    real.script("m1", *(reading(program, path) for path in paths), "Done.")

    assert seats.call(program=program, model="m1", access="repo", workspace=repo).text == "Done."

    warned = any("any file that you can" in each for each in seats.route(program=program, access="repo").warnings)
    assert ("PRIVATE" in real.received[-1].everything) == warned == (program == "codex")


@pytest.mark.parametrize(("program", "tool"), [("claude", "Write"), ("gemini", "write_file")])
def test_a_write_fails_the_researcher_and_changes_nothing(program, tool, real, seats, repo):
    real.script("m1", UseTool(tool, {"file_path": str(repo / "new.txt"), "content": "x"}), "Done.")
    failure = seats.failure(program=program, model="m1", access="repo", workspace=repo)
    assert f"({tool}) beyond its access" in failure.detail
    assert not (repo / "new.txt").exists()


def test_codex_on_its_default_model_reads_but_cannot_write_or_see_its_environment(real, seats, ask, repo):
    seat = {"program": "codex", "access": "repo", "workspace": repo, "key_env": "MINE", "key": LOGIN}
    seats.call(**seat)
    file = repo / "src/queue.py"
    shell = json.dumps({"cmd": f"cat '{file}'; env; echo x > '{file}'"})
    patch = json.dumps(f"*** Begin Patch\n*** Add File: {repo}/new.txt\n+x\n*** End Patch")
    uses = script(f"text(await tools.exec_command({shell}))"), script(f"await tools.apply_patch({patch})")
    real.script(real.received[0].model, *uses, "Done.")

    assert seats.call(**seat).text == "Done."

    told = real.received[-1].everything
    assert all(words in told for words in ("FACT-seven", f"HOME={ask.home}", "patch rejected"))
    assert LOGIN not in told
    assert "web__run" not in told
    assert "FACT-seven" in file.read_text()
    assert not (repo / "new.txt").exists()


@pytest.mark.parametrize("program", SEARCH)
def test_web_access_offers_only_search_and_its_results_reach_the_model(program, real, seats):
    # Each program searches through a second request to its vendor. gemini's is to another model, with no script.
    search = ["The March failover."] if program == "claude" else []
    real.script("m1", UseTool(SEARCH[program], {"query": "queues"}), *search, "The answer.")

    reply = seats.call(program=program, model="m1", access="web")

    asked, searched, answered = real.received
    assert "March failover" in answered.everything
    assert asked.tools == {SEARCH[program]}
    assert "queues" in searched.prompt
    assert reply.text == seats.heard.said == "The answer."
    assert reply.served_model == ("m1" if program == "claude" else None)


@pytest.mark.parametrize("program", SEARCH)
def test_web_access_reads_no_file_even_when_given_a_workspace(program, real, seats, repo):
    real.script("m1", reading(program, repo / "src/queue.py"), "Done.")
    failure = seats.failure(f"See @{repo}/src/queue.py", program=program, model="m1", access="web", workspace=repo)
    assert f"({READ[program]}) beyond its access" in failure.detail
    assert not any("FACT" in got.everything or "UNAVOIDABLE" in got.everything for got in real.received)


def test_codex_with_web_access_has_search_and_no_shell(real, seats):
    seats.call(program="codex", model="m1", access="web")
    assert real.received[0].tools == {"web_search"}

    seats.call(program="codex", access="web")
    search = script('await tools.web__run({search_query: [{q: "queues"}]})')
    real.script(real.received[1].model, search, script("text(ALL_TOOLS.map(tool => tool.name).join(' '))"), "Done.")

    assert seats.call(program="codex", access="web").text == "Done."

    offered = set(real.received[-1].body["input"][-1]["output"][-1]["text"].split())
    # The sandbox rejects every patch, and there is no MCP server.
    assert {name for name in offered if "mcp_resource" not in name} == {"web__run", "apply_patch", "clock__curr_time"}
