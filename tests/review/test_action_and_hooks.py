"""The GitHub Action, the pre-commit hooks, and the manual's examples of them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.conftest import FIVE
from tests.review import tools
from tests.review.changes import CHANGED, SHOP, seat, start, usual
from tests.review.hub import HOST, NUMBER, REPOSITORY, TOKEN
from tests.support.builders import git
from tests.support.user import ROOT, Done, need

ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
WORKFLOW, GITLAB, PRE_COMMIT = re.findall(
    r"```yaml\n(.*?)```", (ROOT / "docs/review-in-ci.md").read_text("utf-8"), re.S
)
FREE = {"price": {"input": 0, "output": 0}}


def run(ask, *argv, env=None):
    done = subprocess.run(argv, cwd=ask.cwd, env=ask.env | (env or {}), capture_output=True, text=True, check=False)
    return Done(done.returncode, done.stdout, done.stderr)


def roster(server, **more):
    return json.dumps({"seats": server.seats(*FIVE, **FREE, **more), "panels": {"default": FIVE, "openrouter": FIVE}})


def act(ask, hub, inputs, *, event="pull_request", source=REPOSITORY, env=None):
    """Runs the Action's steps as a runner would. The tests' own environment stands in for the one that it installs."""
    (temporary := ask.home / "runner").mkdir()
    (temporary / "ask-venv").symlink_to(sys.prefix)
    ask.install("mktemp")
    values = {f"inputs.{name}": each.get("default", "") for name, each in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in {"github-token": TOKEN, **inputs}.items()}
    about = {"number": str(NUMBER), "base.sha": hub.base, "head.repo.full_name": source}
    values |= {f"github.event.pull_request.{name}": value for name, value in about.items()}
    runner = {
        "RUNNER_TEMP": str(temporary),
        "GITHUB_EVENT_NAME": event,
        "GITHUB_SERVER_URL": f"https://{HOST}",
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_STEP_SUMMARY": str(ask.home / "summary"),
        "GITHUB_OUTPUT": str(ask.home / "outputs"),
    }
    del ask.env["GH_HOST"], ask.env["GH_ENTERPRISE_TOKEN"]
    for step in ACTION["runs"]["steps"]:
        if step["id"] != "install":
            own = {name: values[value.strip("${} ")] for name, value in step["env"].items()}
            bash = (need("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"])
            if (done := run(ask, *bash, env=runner | own | (env or {}))).code:
                break
    return done


def test_actionlint_passes_the_action_and_the_manuals_workflow(ask):
    start(ask)
    ask.write("action/action.yml", (ROOT / "action.yml").read_bytes())
    workflow = WORKFLOW.replace("OWNER/ask@COMMIT", "./action")
    ask.write(".github/workflows/review.yml", workflow)
    assert run(ask, tools.program("actionlint")) == Done(0, "", "")
    ask.write(".github/workflows/review.yml", workflow.replace("max-spend: 5", ""))
    assert 'missing input "max-spend"' in run(ask, tools.program("actionlint")).out
    assert [step["id"] for step in ACTION["runs"]["steps"] if "${{" in step["run"]] == []


def test_the_action_reviews_posts_and_gates_and_takes_nothing_from_the_head(ask, server, hub):
    start(ask, **{"ci/roster.yaml": roster(server), "docs/a b.md": "Old\n"})
    usual(server)
    ask.write("ci/roster.yaml", roster(server, model="of-the-head"))
    ask.write("docs/a b.md", "LEFT-OUT\n")
    for name in ("ask.py", "json.py", "sitecustomize.py"):
        ask.write(name, "open('ran', 'w')\n")
    hub.open()
    inputs = {"max-spend": "1.5", "roster": "ci/roster.yaml", "post": "true", "paths": ":!docs/a b.md\n:!$(>ran)\n"}
    done = act(ask, hub, inputs, env={"ASK_ROSTER": "ci/roster.yaml", "PYTHONPATH": "."})
    assert done.code == 1, done
    assert {got.model for got in server.calls()} == set(FIVE)
    assert not (ask.cwd / "ran").exists()
    assert "LEFT-OUT" not in server.calls("alpha")[0].prompt
    assert "\n::error file=src/pay.py,line=10," in done.out
    assert [each["line"] for each in hub.comments] == [10]
    assert (ask.home / "summary").read_text().startswith("**Fix first**")
    outputs = dict(line.split("=", 1) for line in (ask.home / "outputs").read_text().splitlines())
    assert len(json.loads(Path(outputs["sarif"]).read_bytes())["runs"][0]["results"]) == 2
    assert ask("panel-audit", outputs["run"]).code == 0


@pytest.mark.parametrize(
    ("inputs", "event", "why"),
    [
        ({"max-spend": "1"}, "pull_request_target", "only on pull_request"),
        ({}, "pull_request", "Give max-spend"),
        ({"max-spend": "inf"}, "pull_request", "Give max-spend"),
        ({"max-spend": "1", "roster": "new.yaml"}, "pull_request", "not in the base commit"),
        ({"max-spend": "1", "fail-on": "severe"}, "pull_request", "could not start"),
    ],
)
def test_the_action_refuses(ask, server, hub, inputs, event, why):
    start(ask)
    ask.write("new.yaml", roster(server))
    hub.open()
    done = act(ask, hub, inputs, event=event)
    assert done.code == 2
    assert why in done.out
    assert hub.requests == []


@pytest.mark.parametrize(
    ("source", "code", "said"), [("fork/pay", 0, "::warning title=ask review::Skipped"), (REPOSITORY, 4, "::error ")]
)
def test_with_no_key_the_action_skips_a_fork_and_fails_a_branch(ask, server, hub, source, code, said):
    start(ask, **{"roster.yaml": roster(server, key_env="PANEL_KEY")})
    hub.open()
    done = act(ask, hub, {"max-spend": "1", "roster": "roster.yaml"}, source=source, env={"PANEL_KEY": ""})
    assert done.code == code, done
    assert said in done.out
    assert server.calls() == []


@pytest.fixture
def installed(ask, server):
    """`ask` on the PATH, with a panel that has the name which the manual uses."""
    ask.env["ASK_ROSTER"] = str(ask.write(ask.home / "roster.yaml", roster(server)))
    for program in (Path(sys.executable).with_name("ask"), "sh", "bash", "dirname", "basename", "sed", "uname"):
        ask.install(program)
    start(ask)


def test_the_manuals_gitlab_job_writes_its_report(ask, server, installed):
    usual(server)
    git(ask, "commit", "-qam", "Retry")
    job = yaml.safe_load(GITLAB)["review"]
    base = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": git(ask, "rev-parse", "HEAD~1").strip()}
    assert run(ask, "sh", "-c", job["script"][-1], env=base).code == 1
    report = json.loads((ask.cwd / job["artifacts"]["reports"]["codequality"]).read_bytes())
    assert [each["severity"] for each in report] == ["major", "info"]


def use_hook(ask, name):
    """The manual's configuration, but with the `ask` on the PATH, since installing another takes a minute."""
    (source := ask.home / "hooks").mkdir()
    assert (
        run(ask, tools.pre_commit(), "validate-manifest", shutil.copy(ROOT / ".pre-commit-hooks.yaml", source)).code
        == 0
    )
    for args in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Hooks"]):
        git(ask, *args, folder=source)
    config = yaml.safe_load(PRE_COMMIT)
    config["repos"][0] |= {"repo": str(source), "rev": git(ask, "rev-parse", "HEAD", folder=source).strip()}
    config["repos"][0]["hooks"][0] |= {"id": name, "language": "system"}
    path = ask.write(ask.home / "config.yaml", json.dumps(config))
    assert run(ask, tools.pre_commit(), "install", "--config", path).code == 0


def commit(ask, *args):
    return run(ask, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "More", *args)


def test_the_commit_hook_reviews_what_is_really_being_committed(ask, server, installed):
    use_hook(ask, "ask-review")
    usual(server)
    stopped = commit(ask, "-a")
    assert stopped.code == 1
    assert "src/pay.py:10" in stopped.err

    seat(server)
    git(ask, "add", "src/pay.py")
    ask.write("src/shop.py", f"{SHOP}ONLY_THIS = 1\n")
    assert commit(ask, "src/shop.py").code == 0
    assert "ONLY_THIS" in server.calls("alpha", readings=False)[-1].prompt
    assert "the change to src/shop.py:" in server.calls("alpha", readings=False)[-1].prompt

    git(ask, "reset", "-q")
    calls = len(server.calls())
    assert commit(ask, "--amend").code == 0
    assert len(server.calls()) == calls


def test_the_push_hook_reviews_a_first_push_whole_and_then_only_the_new_commits(ask, server, installed):
    git(ask, "init", "-q", "--bare", ask.home / "remote")
    git(ask, "remote", "add", "origin", ask.home / "remote")
    use_hook(ask, "ask-review-push")
    seat(server)
    assert run(ask, "git", "push", "origin", "main").code == 0
    assert "the change to src/pay.py, src/shop.py:" in server.calls("alpha")[0].prompt

    usual(server)
    ask.write("src/pay.py", CHANGED)
    assert commit(ask, "-a").code == 0
    stopped = run(ask, "git", "push", "origin", "main")
    assert stopped.code == 1
    assert "src/pay.py:10" in stopped.out
    assert "the change to src/pay.py:" in server.calls("alpha", readings=False)[-1].prompt
