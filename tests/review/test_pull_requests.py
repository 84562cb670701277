"""`--pr` and `--post`, with the real `gh`."""

import shutil

import pytest

from tests.review.changes import BUG, CHANGED, FALSE, findings, review, says, seat, start, usual
from tests.review.hub import HOST, REPOSITORY
from tests.support.builders import git
from tests.support.server import error
from tests.support.terminal import Terminal

RANGE = "- [low] src/pay.py:11-12 Nothing logs which attempt reached the provider."


@pytest.fixture(autouse=True)
def _ready(ask, five, hub):
    start(ask)
    hub.open()


def post(ask, *args, **options):
    return review(ask, "--pr", "7", "--post", *args, **options)


def test_a_pull_request_whose_commits_are_here_is_reviewed_with_its_context(ask, server, hub):
    usual(server)
    git(ask, "checkout", "-q", "main")
    ask.write("src/shop.py", "UNCOMMITTED = 1\n")
    done = review(ask, "--pr", "7", env={"CLICOLOR_FORCE": "1", "GH_FORCE_TTY": "80"})
    prompt = server.calls("alpha")[0].prompt
    assert "The gateway times out at night." in prompt
    assert "def checkout(cart)" in prompt
    assert "UNCOMMITTED" not in prompt
    assert done.synthesis["review"]["pull_request"]["head"] == hub.head
    assert findings(done)[0]["line"] == 10
    assert hub.reviews == []


def test_a_pull_request_with_no_clone_is_reviewed_from_its_diff_and_posted_on(ask, server, hub):
    usual(server)
    shutil.rmtree(ask.cwd / ".git")
    done = post(ask, env={"GH_REPO": f"{HOST}/{REPOSITORY}", "GH_HOST": ""})
    assert "git fetch origin pull/7/head" in " ".join(done.err.split())
    assert "def checkout(cart)" not in server.calls("alpha")[0].prompt
    assert [each["line"] for each in hub.comments] == [10]
    assert {host for _, host, _ in hub.requests} == {HOST}


@pytest.mark.parametrize(
    ("args", "env", "why"),
    [
        (["--pr", "8"], {}, "Could not resolve"),
        (["--pr", "7"], {"GH_ENTERPRISE_TOKEN": "another-dummy-token"}, "401"),
        (["--pr", "7"], {"PATH": "/nowhere"}, "needs GitHub's `gh`"),
        (["--post"], {}, "Add --pr"),
        (["--pr", "7", "--post", "--detach"], {}, "--detach"),
    ],
)
def test_what_cannot_be_read_or_posted_is_refused_before_any_call(ask, server, args, env, why):
    done = review(ask, *args, env=env)
    assert done.code == 2
    assert why in done.json["error"]
    assert server.calls() == []


def test_one_review_is_posted_and_later_runs_add_only_what_is_new(ask, server, hub):
    hub.comments += [{"body": "Looks good.", "user": None, "line": 1} for _ in range(3)]  # so ours is on a later page
    seat(server, alpha=says(FALSE, RANGE), bravo=says(BUG[0]), charlie=says(BUG[1]))
    assert post(ask, "--fail-on", "high").code == 1
    (first,) = hub.reviews
    assert (first["commit_id"], first["event"]) == (hub.head, "COMMENT")
    assert [(each["path"], each.get("start_line"), each["line"]) for each in first["comments"]] == [
        ("src/pay.py", None, 10),
        ("src/pay.py", 11, 12),
    ]
    assert first["comments"][0]["body"].startswith("**high** (2 of 5 voices, model-written): ")
    assert "A refund sends a negative amount" in first["body"]
    assert "Nothing logs" not in first["body"]

    # The lines move. One finding keeps only its code, and the others only some of their words.
    ask.write("src/pay.py", CHANGED.replace("LIMIT = 3\n", "LIMIT = 3\nPAUSE = 1\nSTEP = 2\n"))
    hub.push()
    again = [
        "- [high] src/pay.py:12 Buyers pay double.",
        "- [low] src/pay.py:20 The gateway rejects the negative amount of a refund.",
        "- [low] src/pay.py:15 No log says which attempt reached the provider.",
    ]
    seat(server, delta=says(*again))
    done = post(ask)
    assert done.code == 0
    assert "Nothing was posted" in done.err
    assert len(hub.reviews) == 1

    seat(server, alpha=says(BUG[0].replace(":10", ":12"), "- [low] src/pay.py:12 Randomness is slow on old kernels."))
    post(ask)
    (new,) = hub.reviews[1]["comments"]
    assert "Randomness is slow" in new["body"]
    assert "Posted before: 1 finding." in hub.reviews[1]["body"]


def test_a_clean_review_is_posted_once(ask, server, hub):
    seat(server)
    post(ask)
    post(ask)
    assert ["No seat listed a finding" in each["body"] for each in hub.reviews] == [True]


def test_a_strangers_marker_keeps_no_finding_off_the_page(ask, server, hub):
    usual(server)
    post(ask)
    hub.user = {"login": "github-actions[bot]", "type": "Bot"}
    post(ask)
    assert len(hub.comments) == 2
    post(ask)
    assert len(hub.comments) == 2


def test_a_line_that_github_refuses_moves_the_findings_to_the_body(ask, server, hub):
    usual(server)
    hub.diff = ""
    assert post(ask).code == 0
    (posted,) = hub.reviews
    assert "`src/pay.py:10`" in posted["body"]


def test_a_failed_post_loses_nothing_and_the_gate_holds(ask, server, hub):
    usual(server)
    hub.refusal = 403
    done = post(ask)
    assert done.code == 4
    assert len(findings(done)) == 2
    assert "could not be posted" in done.err
    assert "HTTP 403" in done.err
    assert f"show {done.run_dir.name} --format md" in done.err
    assert post(ask, "--fail-on", "high").code == 1


def test_a_review_below_quorum_is_not_posted(ask, server, hub):
    seat(server, **dict.fromkeys(("alpha", "bravo", "charlie"), error(400)))
    done = post(ask)
    assert done.code == 4
    assert "Nothing was posted" in done.err
    assert hub.reviews == []


@pytest.mark.parametrize(("reply", "posted"), [("n", 0), ("y", 1)])
def test_it_asks_before_it_posts(ask, server, hub, reply, posted):
    usual(server)
    terminal = Terminal(ask, "review", "--pr", "7", "--post", "--synthesizer", "none")
    terminal.expect("Send it?")
    terminal.type("y\n")
    terminal.expect(f"2 new findings to https://{HOST}/{REPOSITORY}/pull/7?")
    assert hub.reviews == []
    terminal.type(f"{reply}\n")
    assert terminal.wait() == 0
    assert len(hub.reviews) == posted


def test_python_posts_a_review_as_the_command_does(ask, server, hub):
    usual(server)
    code = "import ask; result = ask.review(pr=7, post=True); print(result.ok, ask.report(result, format='sarif'))"
    done = ask.finish(ask.start(prelude=f"{code}; raise SystemExit", fresh=True))
    assert done.out == "True " + ask("show", "latest", "--format", "sarif").out + "\n"
    assert [each["line"] for each in hub.comments] == [10]
