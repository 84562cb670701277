"""Only --attach-file sends files, and it sends them whole."""

import hashlib
import subprocess

import pytest

from tests.support.user import QUEUE, need


def preview(ask, *args, brief=QUEUE, **options):
    return ask("tau-dag", brief, "--json", *args, **options).json["preview"]


def test_a_long_attachment_arrives_whole_with_its_path_and_hash(ask, server, five):
    text = "".join(f"line {number} ``` {{{{ x }}}} Model: é\n\n" for number in range(2000))[:56_000] + "\n"
    ask.write("logs/long.txt", text)
    assert ask.roundtable("--attach-file", "logs/long.txt", "--attach-file", "-", stdin="piped words").code == 0
    for got in server.calls(readings=False):
        assert f"## logs/long.txt (sha256 {hashlib.sha256(text.encode()).hexdigest()})\n````\n{text}````" in got.prompt
        assert "piped words" in got.prompt


@pytest.mark.parametrize("given", ["app", "app/**/*"])
def test_a_folder_leaves_out_keys_binaries_links_and_what_git_ignores(ask, server, five, given):
    (ask.cwd / ".git").mkdir()
    ask.write(".gitignore", "*.log\nbuild/\n")
    secret = "-----BEGIN RSA PRIVATE KEY-----\nSECRETSECRETSECRETSECRETSECRET\n"
    files = {
        "main.py": "ok",
        "sub/.gitignore": "!keep.log",
        "sub/keep.log": "ok",
        "debug.log": "SECRET",
        ".env": "SECRET",
    }
    files |= {"build/out.txt": "SECRET", "tls.pem": "SECRET", "notes.txt": secret, "logo.png": b"\x89PNG\0SECRET"}
    for name, content in files.items():
        ask.write(f"app/{name}", content)
    (ask.cwd / "app/link.txt").symlink_to(ask.write("outside.txt", "SECRET"))
    (ask.cwd / "app/linked").symlink_to(ask.write("elsewhere/diary.txt", "SECRET").parent)

    shown = preview(ask, "--attach-file", given)
    assert {each["path"] for each in shown["files"]} - {"app/sub/.gitignore"} == {"app/main.py", "app/sub/keep.log"}
    skipped = {each["path"] for each in shown["skipped"]}
    assert skipped >= {"app/debug.log", "app/tls.pem", "app/notes.txt", "app/logo.png", "app/link.txt"}
    done = ask.roundtable("--attach-file", given)
    assert ("app/.env (may hold keys)" in done.err) == (given == "app")
    assert server.received
    assert not any("SECRET" in got.prompt for got in server.received)


def test_the_limit_on_attachments_is_exact_enough_to_use(ask, five):
    ask.write("a.txt", "x " * (2 * 2**20 - 1000))
    ask.write("b.txt", "y " * (2 * 2**20))
    ask.write("c.txt", "z " * 2000)
    assert len(preview(ask, "--attach-file", "[ab].txt")["files"]) == 2
    done = ask("tau-dag", QUEUE, "--attach-file", "*.txt")
    assert done.code == 2
    assert "8 MiB" in done.err


def test_a_target_that_is_named_but_not_attached_draws_a_warning(ask, five):
    ask.write("src/queue.py", "x")
    brief = "Is it sound?\nImmutable goal: x\nTarget files/artifacts: src/queue.py, `docs/plan.md`"
    [warning] = preview(ask, "--attach-file", "src", brief=brief)["warnings"]
    assert "docs/plan.md" in warning
    assert "queue.py" not in warning


def test_a_seats_own_key_is_not_sent_to_the_panel(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie", key_env="HOUSE_KEY"))
    ask.write("deploy.sh", "export HOUSE_KEY=dummy-0123456789abcdef")
    done = ask.roundtable("--attach-file", "deploy.sh", env={"HOUSE_KEY": "dummy-0123456789abcdef"})
    assert done.code == 2
    assert "deploy.sh" in done.err
    assert "0123456789" not in done.err
    assert not server.received


@pytest.fixture
def git(ask):
    ask.install("git")

    def run(*args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([need("git"), *identity, *args], cwd=ask.cwd, env=ask.env, check=True, capture_output=True)

    run("init")
    ask.write("app.py", "print('old')\n")
    ask.write(".env", "TOKEN=old\n")
    run("add", "-A")
    run("commit", "-m", "First")
    return run


@pytest.mark.parametrize("given", ["app", "app/**/*"])
@pytest.mark.parametrize("rule", ["info/exclude", "excludesFile", "user's ignore", "worktree", "nested", "outer"])
def test_git_decides_what_a_folder_leaves_out(ask, server, five, git, given, rule):
    file, name = ask.cwd / ".git/info/exclude", "app/private/:notes [1].txt"
    if rule == "excludesFile":
        git("config", "core.excludesFile", str(file := ask.home / "ignore"))
    elif rule == "user's ignore":
        file = ask.home / ".config/git/ignore"
    elif rule == "worktree":
        git("worktree", "add", "../linked")
        ask.cwd = ask.cwd.parent / "linked"
    elif rule in ("nested", "outer"):
        git("init", "app/private")
        file = ask.cwd / "app/private/.git/info/exclude" if rule == "nested" else file
    ask.write(file, "private/\n" if rule == "outer" else "*.txt\n!kept.txt\n")
    ask.write(name, "SECRET")
    ask.write("app/kept.txt", "ok")
    ask.write("app/tracked.txt", "ok")
    git("add", "--force", "app/tracked.txt")

    shown = preview(ask, "--attach-file", given, env={"GIT_LITERAL_PATHSPECS": "1"})
    assert [each["path"] for each in shown["files"]] == ["app/kept.txt", "app/tracked.txt"]
    listed = "app/private/" if (rule, given) == ("outer", "app") else name
    assert {"path": listed, "reason": "ignored by git"} in shown["skipped"]
    assert [each["path"] for each in preview(ask, "--attach-file", name)["files"]] == [name]


def test_a_tracked_file_is_sent_even_from_an_ignored_folder(ask, five, git):
    ask.write(".gitignore", "build/\n")
    ask.write("app/build/tracked.txt", "ok")
    ask.write("app/build/made.txt", "SECRET")
    git("add", "--force", "app/build/tracked.txt")
    shown = preview(ask, "--attach-file", "app")
    assert [each["path"] for each in shown["files"]] == ["app/build/tracked.txt"]
    assert shown["skipped"] == [{"path": "app/build/made.txt", "reason": ".gitignore"}]


@pytest.mark.parametrize("given", ["app", "app/**/*", "**/*"])
def test_gitignore_files_apply_where_there_is_no_repository(ask, five, given):
    ask.install("git")
    ask.write(".gitignore", "*.log\n")
    ask.write("app/deep/debug.log", "SECRET")
    ask.write("app/main.py", "ok")
    assert [each["path"] for each in preview(ask, "--attach-file", given)["files"]] == ["app/main.py"]


def test_a_repository_that_git_cannot_open_is_not_taken_for_a_plain_folder(ask, server, five, git):
    ask.write(".git/config", "[broken")
    assert "which files git ignores" in ask.roundtable("--attach-file", ".").err
    assert not server.received


def test_review_puts_the_diff_to_the_panel_without_key_files(ask, server, five, git):
    ask.write("app.py", "print('new')\n")
    ask.write(".env", "TOKEN=SECRET\n")
    ask.write("account.json", '{"private_key": "-----BEGIN PRIVATE KEY-----\\nSECRETSECRETSECRETSECRET"}')
    ask.write(".aws/config", "SECRET")
    git("add", "account.json", ".aws")
    ask.write("fresh.py", "x")
    done = ask("review", "--yes", "--json")
    assert done.json["status"] == "PASS"
    assert list(done.synthesis["options"].values()) == ["Merge", "Fix first", "Reject"]
    prompt = server.received[0].prompt
    assert "  -print('old')\n1 +print('new')" in prompt
    assert "SECRET" not in prompt
    assert ".env (may hold keys)" in done.err
    assert "fresh.py (not in the diff" in done.err

    git("commit", "-am", "Second")
    assert ask("review", "HEAD~1", "--yes").code == 0
    assert "+print('new')" in server.calls(readings=False)[-1].prompt


@pytest.mark.parametrize(
    ("args", "cause"), [([], "is empty"), (["nonesuch"], "nonesuch"), (["--", "--output=x"], "not a revision")]
)
def test_review_with_nothing_to_review_is_bad_input(ask, server, five, git, args, cause):
    done = ask("review", "--yes", *args)
    assert done.code == 2
    assert cause in done.err
    assert not server.received
