"""With --no-transcript nothing on disk keeps the question, however the command ends."""

import signal
import stat

import pytest

from ask.cli import cli
from ask.cli.question import question
from ask.records.synthesis import NO_TRANSCRIPT
from tests.review import changes
from tests.support import builders
from tests.support.files import holders
from tests.support.server import answer, error
from tests.support.terminal import Terminal
from tests.support.user import flat, wait_until
from tests.support.workflows import FLOW
from tests.test_workflows import handlers, judging, says

MARK = "zanzibar"
BRIEF = f"Should we buy {MARK} Ltd? Goal: Nobody hears of {MARK}."
FLAG = "--no-transcript"
TWO = handlers("alpha", "bravo")
# What each command that takes the flag is given, beside it.
COMMANDS = {
    "QUESTION": [f"Should we buy {MARK} Ltd?", "--yes"],
    "roundtable": ["roundtable", BRIEF, "--yes", "--rounds", 2, "--option", "Buy", "--option", "Wait"],
    "roundtable --after": ["roundtable", BRIEF, "--after", "latest", "--yes"],
    "review": ["review", "--yes"],
    "revise": ["revise", "latest", f"What of {MARK}?", "--yes"],
    "discuss": ["discuss", "latest", f"What of {MARK}?", "--turns", 1, "--yes"],
    "discuss --new": ["discuss", "--new", BRIEF, "--turns", 1, "--yes"],
    "one-shot": ["one-shot", BRIEF],
    "compete": ["compete", BRIEF, *TWO, "--judge-handler", "charlie", "--yes"],
    "critique": ["critique", BRIEF, *TWO, "--yes"],
    "build": ["build", BRIEF, "--repo", ".", "--plan-only", "--yes"],
    "tau-dag": ["tau-dag", BRIEF, "--dag-file", "flow.yaml", "--execute"],
}


@pytest.fixture(autouse=True)
def temporary(ask, five, tmp_path):
    (folder := tmp_path / "tmp").mkdir()
    ask.env["TMPDIR"] = str(folder)
    return folder


@pytest.fixture
def assert_no_trace(ask, tmp_path, temporary):
    def check(*printed):
        assert holders(MARK, tmp_path) == []
        assert list(temporary.iterdir()) == []
        for text in printed:
            assert str(temporary) not in text
            assert not [verb for verb in ("run", "show", "decide", "answer", "check") if f"ask {verb} " in text]
            assert "--retry" not in text

    return check


def waiting(ask, server, *flags, **options):
    """A run in which one seat has yet to answer."""
    server.script("echo", server.held(answer()))
    running = ask.start("roundtable", BRIEF, "--yes", FLAG, *flags, **options)
    wait_until(lambda: server.calls("echo"), "the call")
    return running


def test_every_command_that_offers_the_flag_is_tried():
    offered = {
        command.name
        for command in (question, *cli.commands.values())
        if any(FLAG in flag.opts and not flag.hidden for flag in command.params)
    }
    assert offered == {name.split()[0] for name in COMMANDS}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_leaves_no_trace_and_prints_the_whole_report(ask, server, assert_no_trace, name):
    changes.start(ask, **{"flow.yaml": FLOW})
    if "latest" in COMMANDS[name]:
        ask.roundtable()
    before = sorted(ask.runs.glob("*"))
    if name == "review":  # the change is what must not be copied, as into git's objects
        ask.write("src/pay.py", f"{changes.CHANGED}# {MARK}\n")
        ask.write("src/new.py", f"{MARK} = 1\n")
    elif name == "build":
        builders.team(ask, server)
    elif name in ("compete", "critique"):
        server.script("bravo", says("VERDICT: PASS\nA token bucket will do."))
        server.script("charlie", judging("VERDICT"))
    done = ask(*COMMANDS[name], FLAG)
    assert done.code == 0, done
    assert any(MARK in got.prompt for got in server.received)
    assert NO_TRANSCRIPT in flat(done.out)
    assert "The record" in done.out
    assert sorted(ask.runs.glob("*")) == before
    ask.write("src/pay.py", "")
    ask.write("src/new.py", "")
    assert_no_trace(done.out, done.err)


def test_a_round_on_an_older_run_still_names_the_newer_one(ask):
    first = ask.roundtable().run_dir.name
    newer = ask("revise", first, "--yes", "--json").run_dir.name
    assert f"A newer run exists: {newer}" in ask("revise", first, "--dry-run", FLAG).err


def test_the_flag_before_its_command_gets_the_way_out(ask):
    assert "A command goes before its flags." in ask(FLAG, "roundtable", BRIEF).err


def test_a_run_that_is_kept_would_be_found(ask, tmp_path):
    ask.roundtable(brief=BRIEF)
    assert holders(MARK, tmp_path)


def test_the_json_says_so_and_has_no_path(ask, server, assert_no_trace):
    kept = ask.roundtable("--run-output-root", "kept").json
    done = ask.roundtable(FLAG, "--run-output-root", "elsewhere", brief=BRIEF)
    assert done.json.keys() == kept.keys() | {"no_transcript"}
    assert done.json["no_transcript"] is True
    assert NO_TRANSCRIPT in done.synthesis["notices"]
    assert done.json["bundle"]["run_dir"] is None
    assert "node-artifacts" not in done.out
    assert not (ask.cwd / "elsewhere").exists()
    assert_no_trace(done.out, done.err)


@pytest.mark.parametrize("form", ["md", "sarif", "github", "gitlab"])
def test_each_format_of_a_review_says_so(ask, server, five, assert_no_trace, form):
    changes.start(ask)
    for seat in five:
        server.script(seat, changes.says(changes.BUG[0]))
    done = ask("review", "--yes", "--format", form, FLAG)
    assert NO_TRANSCRIPT in done.out
    assert "idempotency key" in done.out
    assert ("## The record" in done.out) == (form == "md")
    assert_no_trace(done.out, done.err)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--grace", 0], "DEGRADED"),
        (["--max-calls", 1], "BLOCKED"),
        (["--execution-timeout-seconds", 0.001], "NEEDS_ATTENTION"),
    ],
)
def test_a_run_that_goes_wrong_is_removed_and_advises_no_retry(ask, server, assert_no_trace, flags, status):
    server.script("echo", server.held(answer()))
    server.script("delta", f"No sections here. {'Word. ' * 150}The end.", error(500))
    done = ask("roundtable", BRIEF, "--yes", FLAG, *flags)
    assert done.code == 4
    assert done.out.startswith(status)
    assert "response.raw.md" not in done.out
    assert_no_trace(done.out, done.err)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_every_section_of_every_round_is_printed(ask, server, five, flags):
    server.script("delta", answer("opt-1"))
    options = ["--option", "Buy", "--option", "Wait", "--rounds", 2, "--synthesizer", "none"]
    shown = flat(ask("roundtable", BRIEF, "--yes", FLAG, *options, *flags).out)
    assert [seat for seat in five if shown.count(f"The March failover lost jobs, notes {seat}.") < 2] == []


def test_a_failed_reading_is_not_said_to_be_cheap_to_repeat(ask, server):
    server.readers("alpha", "No JSON here.")
    flags = ["roundtable", BRIEF, "--yes", "--synthesizer", "alpha"]
    ask(*flags)
    assert "reading again costs only" in flat(ask("show", "latest", "--full").out)
    assert "reading again" not in flat(ask(*flags, FLAG).out)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_long_reply_that_did_not_count_is_printed_whole(ask, server, flags):
    server.script("delta", f"No sections here. {'Word. ' * 900}Its last words.", error(400))
    assert "Its last words." in flat(ask("roundtable", BRIEF, "--yes", FLAG, *flags).out)
    server.script("delta", f"No sections here. {'Word. ' * 900}Its last words.", error(400))
    assert "Its last words." not in flat(ask("roundtable", BRIEF, "--yes", *flags).out)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["roundtable", BRIEF, "--dry-run"], "nothing was kept. To execute it, give the command without --dry-run."),
        (["tau-dag", BRIEF], "nothing was kept. To execute it, give the command with --execute."),
        (["tau-dag", BRIEF, "--json"], "cannot be resumed, retried or audited later"),
        (["tau-dag", f"Buy {MARK}?", "--json"], "The brief has no goal"),
        (["roundtable", BRIEF], "Add --yes"),
        (["roundtable", BRIEF, "--yes", "--detach"], "cannot go with --detach"),
        (["batch", "briefs.csv", "--yes"], "a batch keeps its runs"),
        (["run", "latest", "--retry"], "the run is already on disk"),
        (["experiment", "run", "E1"], "an experiment is a record"),
        (["build", BRIEF, "--test-command", "exit 0", "--yes"], "cannot go with a build"),
        (["one-shot", BRIEF, "--out-dir", "out"], "cannot go with --out-dir"),
        (["review", "--pr", 1, "--post"], "cannot go with --post"),
    ],
)
def test_a_run_that_is_previewed_or_refused_is_not_kept(ask, server, assert_no_trace, command, said):
    ask.install("git")
    done = ask(*command, FLAG)
    assert said in flat(done.out + done.err)
    assert not server.received
    assert not ask.runs.exists()
    assert_no_trace(done.out, done.err)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_the_calls_removes_it(ask, server, tmp_path, temporary, assert_no_trace, stop):
    running = waiting(ask, server)
    (folder,) = temporary.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert holders(MARK, tmp_path) == holders(MARK, folder) != []
    running.send_signal(stop)
    done = ask.finish(running)
    assert done.code == 4
    assert NO_TRANSCRIPT in flat(done.out)
    assert_no_trace(done.out, done.err)


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_no_or_a_signal_at_the_question_removes_it(ask, server, assert_no_trace, stop):
    terminal = Terminal(ask, "roundtable", BRIEF, FLAG)
    terminal.expect("[y/N]")
    terminal.process.send_signal(stop) if stop else terminal.type("n\n")
    assert terminal.wait() == (4 if stop else 0)
    assert_no_trace(terminal.seen.decode())


def test_the_next_command_removes_a_killed_run_and_spares_a_live_one(ask, server, temporary, assert_no_trace):
    alive = waiting(ask, server)
    (own,) = temporary.iterdir()
    doomed = ask.start("roundtable", BRIEF, "--yes", FLAG)
    wait_until(lambda: len(server.calls("echo")) == 2, "the second run's call")
    doomed.kill()
    ask.finish(doomed)
    assert len(list(temporary.iterdir())) == 2
    assert ask("--version").code == 0
    assert list(temporary.iterdir()) == [own]
    server.released.set()
    assert ask.finish(alive).code == 0
    assert_no_trace()


def test_a_kill_also_leaves_no_file_of_a_program(ask, server, tmp_path, assert_no_trace):
    script = "/bin/cat > prompt.txt; echo > begun; /bin/sleep 60"
    ask.roster({"mine": {"provider": "cli", "command": ["/bin/sh", "-c", script]}})
    running = ask.start("one-shot", BRIEF, FLAG)
    wait_until(lambda: list(tmp_path.rglob("begun")), "the program")
    assert any(path.name == "prompt.txt" for path in holders(MARK, tmp_path))
    running.kill()
    ask.finish(running)
    ask("runs")
    assert_no_trace()


def test_cleaning_up_follows_no_link(ask, temporary):
    precious = ask.write("mine/f/precious.txt", "Keep me.")
    (temporary / "ask-private-link").symlink_to(ask.cwd / "mine")
    (temporary / "ask-private-inner").mkdir()
    (temporary / "ask-private-inner/f").symlink_to(precious.parent)
    (temporary / "ask-private-lock/f").mkdir(parents=True)
    (temporary / "ask-private-lock/lock").symlink_to(precious)
    (dead := temporary / "ask-private-dead/f").mkdir(parents=True)
    (dead / "link").symlink_to(precious.parent)
    (starting := temporary / "ask-private-starting").mkdir()
    assert ask("--help").code == 0
    assert precious.read_text() == "Keep me."
    assert not dead.parent.exists()
    assert starting.exists()


def test_the_preview_says_who_else_keeps_the_question(ask, server):
    others = {"far": {"queue": "models"}, "mine": {"provider": "cli", "command": ["/bin/cat"]}}
    ask.roster(server.seats("alpha") | others)
    seats = handlers("alpha", "far", "mine", "webgpt", "granite-risk")
    said = " ".join(ask("one-shot", BRIEF, *seats, "--dry-run", "--json", FLAG).json["preview"]["warnings"])
    assert "for alpha and mine: the service that answers may log" in said
    assert "for far: the Temporal server keeps" in said
    assert "for mine: its program may save the conversation" in said
    assert "for webgpt: the chat site keeps" in said
    assert "for granite-risk" not in said
    assert "ask's control" not in ask("one-shot", BRIEF, *seats, "--dry-run").out


@pytest.mark.parametrize(
    ("detail", "left"),
    [
        ("it is at its limit; when that resets, `run --retry`", "it is at its limit"),
        ("it shows an error; see the screenshot, then `run --retry`", "it shows an error"),
        ("sign in; do so with `login site`, then `run --retry`", "sign in; do so with `login site`"),
        ("it was closed. `run --retry` collects the answer from https://chat.example/c/1 again", "it was closed"),
        ("time ran out; allow longer. Nothing was sent, so `run --retry` is safe", "time ran out; allow longer"),
    ],
)
def test_a_failure_keeps_its_cause_without_the_advice_to_retry(ask, detail, left):
    fails = "from ask.handlers.http import HttpHandler as H; from ask import Failure\n"
    fails += f"async def call(*_): raise Failure('failed', {detail!r})\nH.__call__ = call"
    done = ask.finish(ask.start("one-shot", BRIEF, "--handler", "alpha", "--json", FLAG, prelude=fails))
    assert done.synthesis["seats"][0]["detail"] == left
