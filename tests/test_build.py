"""`build`, on a real repository with a real pytest suite."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.builders import (
    BRIEF,
    FILES,
    PYTEST,
    RIGHT,
    ROLES,
    WRONG,
    build,
    critique,
    git,
    proposal,
    repository,
    team,
    validation,
    work,
)
from tests.support.kills import killed_at_every_node
from tests.support.server import error
from tests.support.user import need


@pytest.fixture(autouse=True)
def _ready(ask, server):
    repository(ask)
    team(ask, server)


def state(ask):
    files = {path: path.read_bytes() for path in ask.cwd.rglob("*") if path.is_file() and ".git" not in path.parts}
    index = (ask.cwd / ".git/index").read_bytes()
    return (
        files,
        index,
        [git(ask, *args) for args in (["rev-parse", "HEAD", "--abbrev-ref", "HEAD"], ["worktree", "list"])],
    )


def test_a_wrong_attempt_is_mended_and_the_users_dirty_tree_is_untouched(ask, server):
    ask.write("calc.py", "UNCOMMITTED = 1\n")
    ask.write("staged.txt", "x")
    git(ask, "add", "staged.txt")
    ask.write(".git/hooks/post-checkout", f"#!/bin/sh\necho ran > {ask.cwd}/hooked\n").chmod(0o755)
    before = state(ask)
    server.script("critic", critique("Revise", "blocker", "minor"), critique())
    server.script("proposer", proposal(), proposal("rejected"))
    server.script("engineer", work({"calc.py": WRONG}), work({"calc.py": RIGHT, "docs/new.md": "Adds.\n"}))
    done = build(ask, env={"GIT_INDEX_FILE": str(ask.cwd / ".git/index")})

    made = done.synthesis["build"]
    assert (done.code, done.synthesis["verdict"], [test["exit_code"] for test in made["tests"]]) == (
        0,
        "success",
        [1, 0],
    )
    assert [got.model for got in server.received] == [*ROLES[:2], *ROLES[:3], "engineer", "validator"]
    assert state(ask) == before
    branch = made["commits"][-1]["branch"]
    assert git(ask, "show", f"{branch}:calc.py") == RIGHT
    assert git(ask, "rev-list", "--count", f"main..{branch}") == "2\n"
    assert git(ask, "diff", "--name-only", "main", branch).split() == ["calc.py", "docs/new.md"]

    first, second = (got.prompt for got in server.calls("engineer"))
    assert "return 0" in first
    assert "UNCOMMITTED" not in first
    assert "assert 6 == 5" in second
    assert "a * b" in second
    seen = server.calls("validator")[0].prompt
    assert "1 passed" in seen
    assert "2|     return a + b" in seen
    assert not re.search("(PLAN|CRITIC|PROPOSER|ENGINEER)-", seen)
    preview, shown = " ".join(done.err.split()), " ".join(ask("show", "latest", "--full").out.split())
    assert "runs code that a model wrote on your machine" in preview
    assert "have not committed: calc.py" in preview
    assert all(words in shown for words in ("CRITIC-sees a minor flaw", "rejected: “PROPOSER-says", f"merge {branch}"))
    assert ask("panel-audit", "latest").code == ask("export", "latest", ask.home / "adr").code == 0
    lock = done.run_dir / "node-artifacts/lock/criteria.json"
    lock.write_text(lock.read_text().replace("a + b", "anything"))
    assert ask("panel-audit", "latest", "--json").json["violations"] == ["receipt_chain", "build_outcome"]
    for name in ("commit.json", "node-receipt.json"):
        (done.run_dir / "node-artifacts/commit-2" / name).unlink()
        assert f"commit-2/{name} is missing" in " ".join(ask("panel-audit", "latest").out.split())


def test_claims_of_success_over_failing_tests_pass_nothing(ask, server):
    server.script("engineer", work({"calc.py": WRONG}))
    done = build(ask, "--attempts", 2)
    assert all(each["finding"]["met"] and not each["doubt"] for each in done.synthesis["build"]["criteria"])
    assert (done.code, done.json["status"], done.synthesis["verdict"]) == (4, "NEEDS_ATTENTION", "failed")
    assert "exited 1 on attempt 2 of 2" in done.json["detail"]
    assert ask("panel-audit", "latest").code == 0


def test_a_false_citation_is_repaired_once_and_then_proves_nothing(ask, server):
    server.script("validator", validation(line=1))
    server.script("engineer", work({"calc.py": RIGHT, "conftest.py": "", "test_calc.py": "def test_it(): pass\n"}))
    done = build(ask)
    assert "test_calc.py, which it had not been shown" in server.calls("engineer")[1].prompt
    assert "assert add(2, 3)" in server.calls("engineer")[1].prompt
    assert "line 1 of calc.py does not say" in server.calls("validator")[1].prompt
    assert (done.code, done.json["detail"]) == (4, "the tests pass, but C1 is not proven")
    assert "changed the tests or their set-up: conftest.py and" in ask("show", "latest").out[:900]


def test_a_kill_at_any_node_repeats_no_call_and_makes_no_second_commit(ask, server):
    server.script("engineer", lambda got: work({"calc.py": RIGHT if "last attempt" in got.prompt else WRONG}))
    ask("build", BRIEF, "--repo", ".", "--test-command", PYTEST, "--passes", 1, "--attempts", 2)
    before, run = state(ask), next(ask.runs.iterdir())
    assert killed_at_every_node(ask, server, run) == 14
    assert [got.model for got in server.received] == [*ROLES[:3], "engineer", "validator"]
    assert git(ask, "rev-list", "--count", f"main..ask/{run.name}") == "2\n"
    assert state(ask) == before
    assert ask("show", run).code == ask("panel-audit", run).code == 0


def test_only_the_critic_closes_a_blocker(ask, server):
    server.script("critic", critique("accept", "blocker"), critique("needs evidence", "blocker"))
    server.script("proposer", proposal(), proposal(answers=[]), proposal())
    done = build(ask, "--passes", 1)
    assert "accepts a plan in which it finds a blocker" in server.calls("critic")[1].prompt
    assert "no answer to problem P1" in server.calls("proposer")[2].prompt
    assert (done.code, done.synthesis["verdict"], server.calls("engineer")) == (4, "blocked", [])
    assert "P2: “CRITIC-sees a blocker" in ask("show", "latest").out[:600]
    assert git(ask, "branch") == "* main\n"
    assert ask("panel-audit", "latest").code == 0


def test_paths_that_leave_the_worktree_are_refused_and_a_halted_build_can_go_on(ask, server):
    (ask.cwd / "out").symlink_to(ask.home)
    git(ask, "add", "out")
    git(ask, "commit", "-qm", "Link")
    paths = ["../x", f"{ask.home}/x", "OUT/x", ".git/hooks/x", "a/.GIT./x", "a\\..\\x", "calc.py/x"]
    server.script("engineer", work(dict.fromkeys(paths, "x")))
    done = build(ask, "--test-command", f"{PYTEST} --ignore out")  # or pytest follows the link round in a circle
    told = server.calls("engineer")[1].prompt.partition("Code refused it")[2]
    assert all(repr(path) in told for path in paths)
    assert not list(ask.home.rglob("x"))
    assert (done.code, done.synthesis["verdict"]) == (4, "halted")
    assert "PLAN-return" in ask("show", "latest").out

    server.script("critic", work({"calc.py": RIGHT}))
    server.received.clear()
    again = ask("run", "latest", "--replace", "engineer=critic", "--json")
    assert again.code == 0
    assert [got.model for got in server.received] == ["critic", "validator"]
    assert ask("panel-audit", "latest").code == 0


def test_the_tests_get_no_keys_and_have_a_time_limit(ask, server):
    ask.roster(server.seats(*ROLES, key_env="HOUSE"))
    keys = {"HOUSE": "sk-dummy-house", "OTHER_API_KEY": "sk-dummy-other"}
    command = 'echo "keys: [$HOUSE$OTHER_API_KEY] home: $HOME"; while :; do :; done'
    done = build(ask, "--test-command", command, "--test-timeout", 0.5, "--attempts", 1, env=keys)
    test = done.synthesis["build"]["tests"][0]
    assert (test["output"], test["exit_code"]) == (f"keys: [] home: {ask.home}\n", None)
    assert done.code == 4
    assert "the tests timed out after 0.5 s" in done.json["detail"]


def test_no_git_setting_changes_the_patch(ask, server):
    def patch(**env):
        team(ask, server)
        [commit] = build(ask, "--test-command", "echo done", env=env).synthesis["build"]["commits"]
        return Path(commit["patch"]).read_bytes()

    plain = patch()
    for name, value in {"diff.context": "0", "core.abbrev": "20", "diff.orderFile": "absent"}.items():
        git(ask, "config", name, value)
    ask.write(".git/info/attributes", "* -diff\n")
    assert patch(GIT_DIFF_OPTS="-u0") == plain


def test_a_program_edits_in_the_worktree_and_each_try_starts_clean(ask, server):
    scripts = {
        "crasher": "echo junk > junk.txt; exit 1",
        "editor": f"printf '{RIGHT}' > calc.py; echo 'gitdir: /x' > .git; echo Done.",
    }
    seats = {name: {"provider": "cli", "command": ["/bin/sh", "-c", script]} for name, script in scripts.items()}
    team(ask, server, **seats | {"crasher": seats["crasher"] | {"fallback": "editor"}})
    before, done = state(ask), build(ask, "--engineer", "crasher")
    assert done.code == 0
    assert done.synthesis["build"]["commits"][0]["changes"] == {"calc.py": "modified"}
    assert state(ask) == before


@pytest.mark.parametrize("files", [{name: text.replace("\n", "\r\n") for name, text in FILES.items()}, {}])
def test_a_plain_folder_is_copied_and_none_is_an_empty_one(ask, server, files):
    folder = ask.home / "plain folder"
    folder.mkdir()
    for name, text in (files | {".env": "KEY=PRIVATE-value"}).items():
        ask.write(folder / name, text)
    server.script("proposer", proposal(files=["calc.py", ".env"]))
    server.script("engineer", work({"calc.py": RIGHT} if files else FILES | {"calc.py": RIGHT}))
    command = f"[ ! -e .env ] && {PYTEST}"
    done = ask("build", BRIEF, *(["--repo", folder] if files else []), "--test-command", command, "--yes", "--json")
    assert ("are not copied: .env" in " ".join(done.err.split())) == bool(files)
    assert done.code == 0
    assert len(list(folder.iterdir())) == len(files) + 1
    assert not any("PRIVATE" in got.prompt for got in server.received)
    subprocess.run(
        [need("git"), "apply", done.synthesis["build"]["commits"][0]["patch"]], cwd=folder, check=True, env=ask.env
    )
    assert (folder / "calc.py").read_bytes().decode() == RIGHT.replace("\n", "\r\n" if files else "\n")


def test_a_plan_is_locked_against_a_checklist_and_built_later(ask, server):
    marks = [{"item": f"k{number}", "mark": "Not applicable", "reason": "No market."} for number in range(1, 16)]
    stated = dict.fromkeys(("execution_model", "trials", "benchmark", "sample_split"), "None.")
    server.script("critic", critique(checklist=marks[:-1]), critique(checklist=marks))
    server.script("proposer", proposal(), proposal(stated=stated))
    done = ask("build", BRIEF, "--repo", ".", "--plan-only", "--checklist", "trading", "--yes", "--json")
    assert (done.code, done.synthesis["verdict"]) == (0, "planned")
    assert "build --from" in done.err
    assert "nothing for sample_split" in server.calls("proposer")[1].prompt
    assert "no mark for item K15" in server.calls("critic")[1].prompt
    assert "queue position" in ask("show", "latest", "--full").out

    server.received.clear()
    for late in (["--critic", "engineer"], ["--handler", "engineer"]):
        assert "is locked" in ask("build", "--from", "latest", "--test-command", PYTEST, "--yes", *late).err
    built = ask("build", "--from", "latest", "--test-command", PYTEST, "--yes", "--json")
    assert built.code == 0
    assert [got.model for got in server.received] == ["engineer", "validator"]
    assert built.synthesis["build"]["criteria_sha256"] == done.synthesis["build"]["criteria_sha256"]

    ask.write("list.md", "\ufeff# Mine\r\nCheck these:\r\n- [ ] No\xa0locks\r\n2. Rolls back,\r\n   even midway\r\n")
    server.script("critic", critique(checklist=marks[:2]))
    mine = ask("critique", BRIEF, "--checklist", "list.md", "--yes", "--json")
    assert list(mine.synthesis["build"]["passes"][0]["checklist"]) == ["No locks", "Rolls back, even midway"]


def test_it_builds_a_roundtables_next_slice(ask, server):
    team(ask, server, **server.seats("a", "b", "c"))
    seats = ["--handler", "a", "--handler", "b", "--handler", "c"]
    ask.roundtable(*seats, "--synthesizer", "none")
    args = [
        "build",
        "--from",
        "latest",
        "--repo",
        ".",
        "--test-command",
        PYTEST,
        "--panel",
        "default",
        "--yes",
        "--json",
    ]
    assert "no next slice" in ask(*args).err
    panel, done = ask.roundtable(*seats), ask(*args)
    assert done.code == 0
    assert done.synthesis["question"] == panel.synthesis["next_slice"]["quote"]
    assert "No accepted job is ever lost" in server.calls("proposer")[0].prompt


def test_a_panel_larger_than_the_roles_may_fall_back_to_its_last_seat(ask, server):
    ask.roster(server.seats(*ROLES, "fifth") | server.seats("critic", fallback="fifth"))
    ask("one-shot", BRIEF)
    server.script("critic", error(400))
    server.script("fifth", critique())
    assert ask("build", BRIEF, "--from", "latest", "--plan-only", "--yes").code == 0


def test_no_fallback_judges_its_own_work_or_replaces_a_file_unseen(ask, server):
    team(ask, server, **server.seats("validator", fallback="engineer"))
    server.script("validator", error(400))
    assert build(ask).synthesis["verdict"] == "halted"
    assert len(server.calls("engineer")) == 1

    team(ask, server, **server.seats("spare") | server.seats("engineer", fallback="spare"))
    blind = work({"calc.py": RIGHT, "test_calc.py": "def test_it(): pass\n"})
    server.script("engineer", blind, error(400))
    server.script("spare", blind, error(400))
    assert build(ask).synthesis["verdict"] == "halted"
    assert "not been shown" in server.calls("spare")[1].prompt


def test_what_cannot_work_is_refused_before_any_call(ask, server):
    team(ask, server, paid={"base_url": server.url, "model": "paid", "key_env": "UNSET"})
    for more, cause in [
        (["--test-command", " "], "--test-command"),
        (["--test-command", "pytset -q"], "no program 'pytset'"),
        (["--repo", "nowhere"], "no folder"),
        (["--checklist", "tradng"], "no checklist"),
        (["--validator", "paid"], "UNSET is not set"),
        (["--max-calls", 3], "--max-calls is 3"),
    ]:
        done = build(ask, *more)
        assert done.code
        assert cause in json.dumps(done.json)
        assert not server.received
    server.script("proposer", error(400))
    assert build(ask).synthesis["verdict"] == "halted"
    assert len(server.received) == 1


def test_a_failed_builds_plan_is_built_again_under_another_command_and_not_bought_again(ask, server):
    team(ask, server)
    assert build(ask, "--test-command", "echo no; exit 1", "--attempts", 1).synthesis["verdict"] == "failed"
    assert "build --from" in ask("run", "latest", "--retry").err
    server.received.clear()
    again = ask("build", "--from", "latest", "--test-command", PYTEST, "--yes", "--json")
    assert again.synthesis["verdict"] == "success"
    assert ask("panel-audit", "latest").code == 0
    assert [got.model for got in server.received] == ["engineer", "validator"]
