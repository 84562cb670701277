"""What `review` sends of a change, with real git."""

import pytest

from tests.support.builders import git, repository

BODY = [f"SECRET{number:02}{'A' * 56}" for number in range(20)]
KEY = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"])
DEPLOY = f'KEY = """\n{KEY}\n"""\nPORT = 1\n'
ENV = "".join(f"SETTING_{number}=SECRET-value-{number}\n" for number in range(6))
APP = "".join(f"def step_{number}():\n\n    return {number}\n\n" for number in range(12))


@pytest.fixture(autouse=True)
def _ready(ask, five):
    files = {"app.py": APP, "deploy.py": DEPLOY, ".env": ENV, ".aws/config": "SECRET\n", "notes.txt": "Some notes.\n"}
    repository(ask, files)
    ask.write("app.py", APP.replace("return 3", "return 'é'").replace("return 6", "return 60"))


def sent(ask, server, *args, **options):
    """The packet that a seat got, and the preview."""
    server.received.clear()
    done = ask("review", *args, "--yes", "--handler", "alpha", **options)
    assert done.code == 0, done.err
    return server.received[0].prompt, " ".join(done.err.split())


def withholds(ask, server, name, *args):
    packet, preview = sent(ask, server, *args)
    assert "SECRET" not in packet
    assert "+    return 60" in packet
    assert f"{name} (may hold keys)" in preview


@pytest.mark.parametrize(
    ("old", "new"), [("PORT = 1", "PORT = 2"), (BODY[10], "B" * 64), ("-----BEGIN RSA PRIVATE KEY-----", "")]
)
def test_a_file_with_a_private_key_is_withheld_wherever_it_is_edited(ask, server, old, new):
    ask.write("deploy.py", DEPLOY.replace(old, new))
    withholds(ask, server, "deploy.py")


def test_a_deleted_private_key_is_withheld_and_code_that_mentions_one_is_reviewed(ask, server):
    (ask.cwd / "deploy.py").unlink()
    ask.write("notes.txt", 'if text.startswith("-----BEGIN RSA PRIVATE KEY-----"):\n')
    withholds(ask, server, "deploy.py")
    assert "+if text.startswith" in server.received[0].prompt


def test_a_private_key_far_into_a_large_file_is_seen(ask, server):
    text = "x\n" * (2**19 - 10) + DEPLOY
    ask.write("large.py", text)
    git(ask, "add", "large.py")
    git(ask, "commit", "-qm", "Add it")
    ask.write("large.py", text.replace("PORT = 1", "PORT = 2"))
    withholds(ask, server, "large.py")


@pytest.mark.parametrize("revision", [None, "HEAD~1", "HEAD~1..HEAD", "HEAD~1...", "HEAD^!"])
def test_a_key_file_is_withheld_under_its_new_name(ask, server, revision):
    git(ask, "mv", ".env", "settings.txt")
    if revision:
        git(ask, "commit", "-qam", "Move it")
    withholds(ask, server, "settings.txt", *filter(None, [revision]))


@pytest.mark.parametrize(
    ("name", "content", "original"),
    [
        ("settings.txt", ENV, "deleted"),
        ("settings.txt", ENV.partition("\n")[0] + "\nA line that is new.\n" * 40, "deleted"),
        ("settings.txt", ENV, "kept"),
        ("settings.txt", ENV.replace("\n", "\r\n") + "MORE=1\n", "never tracked"),
        ("notes.txt", f"Some notes.\n{ENV}", "kept"),
    ],
    ids=["moved", "moved and rewritten", "copied", "copied from an ignored file", "pasted"],
)
def test_a_key_files_lines_are_withheld_in_another_file(ask, server, name, content, original):
    if original == "deleted":
        (ask.cwd / ".env").unlink()
    elif original == "never tracked":
        git(ask, "rm", "-q", "--cached", ".env")
        git(ask, "commit", "-qm", "Forget it")
        ask.write(".git/info/exclude", ".env\n")
    ask.write(name, content)
    git(ask, "add", "--intent-to-add", name)
    withholds(ask, server, name)


def test_a_file_that_is_moved_to_a_key_files_name_is_withheld(ask, server):
    ask.write("local.txt", "PASSWORD=SECRET-of-the-database\n")
    git(ask, "add", "local.txt")
    git(ask, "commit", "-qm", "Add it")
    git(ask, "mv", "local.txt", ".env.local")
    withholds(ask, server, "local.txt")


@pytest.mark.parametrize("revision", ["HEAD:.env..HEAD:app.py", "HEAD:.env", "{empty}..HEAD:.aws", "{empty}..{folder}"])
def test_a_revision_cannot_name_a_file_or_a_folder(ask, server, revision):
    empty, folder = git(ask, "hash-object", "-t", "tree", "/dev/null"), git(ask, "rev-parse", "HEAD:.aws")
    done = ask("review", revision.format(empty=empty.strip(), folder=folder.strip()), "--yes")
    assert "is not a revision" in done.err
    assert not server.received


SETTINGS = """\
[diff]
context = 9
interHunkContext = 20
noprefix = true
mnemonicPrefix = true
algorithm = patience
renames = false
renameLimit = 1
orderFile = {home}/order
submodule = diff
ignoreSubmodules = all
suppressBlankEmpty = true
indentHeuristic = false
relative = true
[diff "default"]
xfuncname = "^ +(return.*)"
[diff "mine"]
binary = true
textconv = false
[core]
abbrev = 20
attributesFile = {home}/attributes
bigFileThreshold = 1
quotePath = true
splitIndex = true
[color]
ui = always
"""


@pytest.mark.parametrize("where", ["system", "global", "repository", "environment"])
def test_no_git_setting_changes_what_is_sent(ask, server, where):
    for name in ("moved", "edited"):
        ask.write(f"{name}/.env", "TOKEN=old\n")
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            git(ask, *words, folder=ask.cwd / name)
        for key, value in {"path": name, "url": f"./{name}"}.items():
            git(ask, "config", "--file", ".gitmodules", f"submodule.{name}.{key}", value)
        git(ask, "add", name, ".gitmodules")
    git(ask, "commit", "-qm", "Add submodules")
    for name in ("moved", "edited"):
        ask.write(f"{name}/.env", "TOKEN=SECRET\n")
    git(ask, "commit", "-qam", "Change it", folder=ask.cwd / "moved")
    git(ask, "mv", "notes.txt", "résumé.txt")
    ask.write("deploy.py", DEPLOY + "MORE = 1\n")
    plain, _ = sent(ask, server)

    (ask.home / "order").write_text("r*\n")
    (ask.home / "attributes").write_text("*.py diff=mine\n")
    settings, env = SETTINGS.format(home=ask.home), {}
    file = {"global": ask.home / ".gitconfig", "repository": ask.cwd / ".git/config"}.get(where, ask.home / "settings")
    with file.open("a") as config:
        config.write(settings)
    if where == "system":
        env = {"GIT_CONFIG_SYSTEM": str(file)}
    elif where == "repository":
        ask.write(".git/info/attributes", "* -diff\n")
    elif where == "environment":
        env = {"GIT_CONFIG_PARAMETERS": f"'include.path={file}'", "GIT_DIFF_OPTS": "-u0"}
        env |= {"GIT_EXTERNAL_DIFF": "false", "GIT_LITERAL_PATHSPECS": "1"}
    packet, preview = sent(ask, server, env=env)
    assert packet == plain
    assert "SECRET" not in packet
    assert "+Subproject commit" in packet
    assert "rename to résumé.txt" in packet
    assert "edited (a submodule" in preview


def test_the_working_tree_is_read_as_git_reads_it_and_is_left_as_it_was(ask, server):
    git(ask, "config", "core.autocrlf", "true")
    git(ask, "config", "core.safecrlf", "true")
    git(ask, "config", "filter.mine.clean", 'read -r line; echo "cleaned ${#line}"')
    ask.write(".gitattributes", "notes.txt filter=mine\n*.lock -diff\n")
    ask.write("notes.txt", "SECRET\n")
    ask.write("all.lock", "SECRET\n" * 2_000_000)
    git(ask, "add", "--intent-to-add", "all.lock")
    ask.write("app.py", APP.replace("return 6", "return 60").replace("\n", "\r\n"))
    before = {path: path.read_bytes() for path in (ask.cwd / ".git").rglob("*") if path.is_file()}
    packet, _ = sent(ask, server)
    assert "   -    return 6\n27 +    return 60\n28  \n29  def step_7" in packet
    assert "+cleaned 6" in packet
    assert "SECRET" not in packet
    assert {path: path.read_bytes() for path in (ask.cwd / ".git").rglob("*") if path.is_file()} == before


def test_a_small_change_to_a_large_file_and_a_large_binary_file_are_reviewed(ask, server):
    rows = "".join(f"row {number:060}\n" for number in range(160_000))
    ask.write("rows.txt", rows)
    git(ask, "add", "rows.txt")
    git(ask, "commit", "-qm", "Add rows")
    git(ask, "mv", "rows.txt", "table.txt")
    ask.write("table.txt", rows + "One more.\n")
    ask.write("film.bin", b"\0" * 70 * 2**20)
    git(ask, "add", "--intent-to-add", "film.bin")
    packet, _ = sent(ask, server)
    assert "+One more." in packet
    assert "b/film.bin differ" in packet


@pytest.mark.parametrize(
    ("files", "mib", "rewritten"), [(1, 300, False), (100, 2, False), (1, 80, True), (50, 2, True)]
)
def test_a_huge_diff_is_refused_without_being_held_in_memory(ask, files, mib, rewritten):
    def write(letter):
        for number in range(files):
            with (ask.cwd / f"data-{number}.txt").open("w") as file:
                file.writelines([f"{number:03}{letter * 1020}\n" * 1024] * mib)

    write("a")
    git(ask, "add", *([] if rewritten else ["--intent-to-add"]), "data-*")
    if rewritten:
        git(ask, "commit", "-qm", "Add data")
        write("b")
    peak, said = ask.measured("review", "--yes")
    for file in ask.cwd.glob("data-*"):
        file.unlink()
    assert "past the limit" in said
    assert peak < 150
