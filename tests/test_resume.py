"""Kills, locks, full disks and child runs: nothing is lost, and nothing is paid for twice."""

import json
import resource
import shutil
import signal
import threading

import pytest

from tests.support.server import Say, answer, delta, error
from tests.support.user import QUEUE, wait_until


def stall(ask, server, *more):
    """Start a run in which three seats have answered and two have only begun."""

    def begin(got):
        got.stream(delta("A first thought"))
        server.released.wait(120)

    for seat in ("delta", "echo"):
        server.script(seat, begin, answer())
    process = ask.start("roundtable", QUEUE, "--yes", "--json", *more)
    wait_until(
        lambda: len(list(ask.runs.glob("*/*/handler-*/node-receipt.json"))) == 3 and len(server.received) == 5,
        "three answers",
    )
    return process, next(ask.runs.iterdir())


def state(ask):
    return [row["state"] for row in ask("runs", "--json").json["runs"]]


def assert_resumes_with_two_seats_and_one_reading(ask, server):
    assert state(ask) == ["interrupted"]
    server.forget()
    done = ask("run", "latest", "--json")
    assert done.json["status"] == "PASS"
    assert state(ask) == ["PASS"]
    assert sorted((got.model, got.is_reading) for got in server.received) == [
        ("alpha", True),
        ("delta", False),
        ("echo", False),
    ]
    assert [attempt["failure"] for attempt in done.receipt("echo")["attempts"]] == ["interrupted", None]
    assert done.receipt("echo")["usage"] is None  # the lost call's tokens are unknown, so the sum is
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize("torn", [b"", b'{"at": "2026-01-01T00:00:00Z", "event": "disp'])
def test_after_a_kill_only_what_is_missing_is_called(ask, server, five, torn):
    process, run = stall(ask, server)
    process.kill()
    ask.finish(process)
    whole = (run / "journal.jsonl").read_bytes()
    (run / "journal.jsonl").write_bytes(whole + torn)
    shown = ask("show", "latest")
    assert shown.code == 4
    assert "I am alpha" in shown.out
    assert "single opinions, not a panel" in shown.out
    assert_resumes_with_two_seats_and_one_reading(ask, server)
    journal = (run / "journal.jsonl").read_bytes()
    assert journal.startswith(whole)
    assert all(json.loads(line) for line in journal.splitlines())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ctrl_c_leaves_a_chart_the_partial_text_and_a_run_that_resumes(ask, server, five, stop):
    process, run = stall(ask, server)
    process.send_signal(stop)
    done = ask.finish(process)
    assert (done.code, done.json["status"], done.json["seal"]) == (4, "NEEDS_ATTENTION", None)
    assert f"ask run {run.name}" in done.err
    verdicts = [line.split()[-1] for line in (run / "dag-chart.final.txt").read_text().splitlines()]
    assert verdicts == ["PASS"] * 4 + ["NO_RECEIPT"] * 5
    assert (done.folder("echo") / "response.raw.md").read_text() == "A first thought"
    assert_resumes_with_two_seats_and_one_reading(ask, server)


def test_a_second_process_is_refused_and_the_run_cannot_be_deleted_under_the_first(ask, server, five):
    process, _ = stall(ask, server)
    assert state(ask) == ["running"]
    assert ask("show", "latest", "--json").json["status"] == "RUNNING"
    for args in (
        ["run", "latest"],
        ["run", "latest", "--detach"],
        ["run", "latest", "--retry"],
        ["runs", "--delete", "latest"],
    ):
        refused = ask(*args)
        assert refused.code == 2
        assert "being executed" in refused.err
    assert len(server.received) == 5
    server.released.set()
    assert ask.finish(process).json["status"] == "DEGRADED"


def test_a_saved_reply_is_reused_when_its_receipt_was_never_written(ask, server, five):
    server.script("alpha", error(500), "Move it to PostgreSQL.", "POSITION\nMove it to PostgreSQL.")
    run = ask.roundtable().run_dir
    for path in [
        *run.glob("*/handler-*/node-receipt.json"),
        *run.glob("*/*/response*.md"),
        run / "execution-status.json",
    ]:
        path.unlink()
    for node in ("audit", "reader-1", "join"):
        (run / "node-artifacts" / node / "node-receipt.json").unlink()
    server.received.clear()
    assert ask("run", run, "--json").json["status"] == "PASS"
    assert not server.received
    assert ask("panel-audit", run).code == 0


def test_a_full_disk_is_a_clear_error_and_the_run_goes_on_later(ask, server, five):
    def too_big(_):
        wait_until(lambda: len(list(ask.runs.glob("*/*/handler-*/node-receipt.json"))) == 4, "four answers")
        return answer(position="Long. " * 20_000)

    server.script("echo", too_big, answer())
    run = ask("tau-dag", QUEUE, "--json").run_dir
    # A cap on file size makes a real write fail midway, as a full disk does, and needs no root.
    process = ask.start(
        "run", run, "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
    )
    done = ask.finish(process)
    assert done.code == 4
    assert "Cannot write the run" in done.err
    assert f"ask run {run.name}" in done.err
    assert not list(run.rglob("*.partial"))
    server.forget()
    assert ask("run", run, "--json").json["status"] == "PASS"
    assert [got.model for got in server.calls(readings=False)] == ["echo"]


def test_a_finished_run_is_not_executed_again(ask, server, five):
    first = ask.roundtable()
    again = ask("resume", "latest", "--json")
    assert (again.json["seal"], len(server.received)) == (first.json["seal"], 6)
    assert "nothing to retry" in ask("run", "latest", "--retry").err


@pytest.mark.parametrize("name", ["request.json", "dag.json", "node-artifacts/packet/packet.md"])
def test_what_was_previewed_is_what_is_executed(ask, server, five, name):
    path = ask("tau-dag", QUEUE, "--json").run_dir / name
    path.write_text(path.read_text().replace("No accepted job", "Any job"))
    done = ask("run", "latest")
    assert done.code == 2
    assert name in done.err
    assert not server.received


def test_detach_returns_while_the_seats_work(ask, server, five):
    server.script("echo", server.held(answer()))
    ask("tau-dag", QUEUE)
    started = ask("run", "latest", "--detach", "--json", "--max-calls", "6")
    assert (started.code, started.json["status"]) == (0, "RUNNING")
    assert ask("show", "latest", "--wait", "0.2", "--json").json["status"] == "RUNNING"
    server.released.set()
    assert ask("show", "latest", "--wait", "60", "--json").json["status"] == "PASS"
    assert '"max_calls":6' in (started.run_dir / "journal.jsonl").read_text()


def test_retry_asks_only_the_seats_that_did_not_count_in_a_child_run(ask, server, five):
    server.script("echo", Say(""), answer("opt-1"))
    parent = ask.roundtable()
    first_prompt = server.calls("echo")[0].prompt
    server.received.clear()
    child = ask("run", "latest", "--retry", "--json")
    assert (child.json["status"], child.synthesis["agreement"]) == ("PASS", "majority")
    assert [got.prompt for got in server.calls(readings=False)] == [first_prompt]
    assert child.receipt("alpha") == parent.receipt("alpha")
    assert json.loads((child.run_dir / "request.json").read_text())["parent"]["seal"] == parent.json["seal"]
    assert ask("panel-audit", parent.run_dir, "--seal", parent.json["seal"]).code == 0
    shutil.rmtree(parent.run_dir)
    assert ask("panel-audit", "latest").code == 0


def test_replacing_a_dissenter_is_on_the_first_screen(ask, server, five):
    ask.roster(server.seats(*five, "spare") | server.seats("echo", lens="risk"), panel=list(five))
    server.script("echo", answer("opt-1"))
    parent = ask.roundtable()
    server.received.clear()
    child = ask("run", "latest", "--replace", "echo=spare", "--json")
    assert [got.model for got in server.calls(readings=False)] == ["spare"]
    assert child.receipt("spare")["packet_sha256"] == parent.receipt("echo")["packet_sha256"]
    assert "spare replaced echo, whose counted answer for opt-1 was set aside" in "".join(
        child.report.splitlines()[:24]
    )
    assert ask("panel-audit", "latest").code == 0
    assert "Did you mean 'alpha'?" in ask("run", "latest", "--replace", "alpah=spare").err


def test_a_seat_that_also_reads_or_stands_by_can_be_replaced(ask, server, five):
    ask.roster(server.seats(*five, "spare") | server.seats("alpha", fallback="echo"), panel=list(five))
    ask.roundtable("--synthesizer", "echo")
    child = ask("run", "latest", "--replace", "echo=spare", "--json")
    assert (child.json["status"], child.synthesis["readers"][0]["reader"]) == ("PASS", "echo")


def test_a_fallbacks_answer_is_kept_when_that_fallback_takes_a_seat(ask, server, five):
    ask.roster(server.seats(*five, "spare") | server.seats("alpha", fallback="spare"), panel=list(five))
    for down in ("alpha", "echo"):
        server.script(down, error(400))
    ask.roundtable()
    child = ask("run", "latest", "--replace", "echo=spare", "--json")
    assert (child.json["status"], child.synthesis["same_voice"]) == ("PASS", [["alpha", "spare"]])
    assert ask("panel-audit", "latest").code == 0


def test_too_few_ready_seats_block_the_run_until_the_key_is_there(ask, server):
    ask.roster(server.seats("alpha", "bravo") | server.seats("charlie", "delta", key_env="HOUSE_KEY"))
    done = ask.roundtable()
    assert (done.code, done.json["status"]) == (4, "BLOCKED")
    assert "HOUSE_KEY" in done.json["detail"]
    assert not server.received
    assert state(ask) == ["BLOCKED"]
    assert ask("run", "latest", "--json", env={"HOUSE_KEY": "dummy"}).json["status"] == "PASS"


def test_someone_elses_run_shows_its_preview_and_needs_a_yes(ask, server, five):
    theirs = shutil.move(ask("tau-dag", QUEUE, "--json").run_dir, ask.cwd / "theirs")
    for more in ([], ["--detach"], ["--synthesizer", "none"]):
        refused = ask("run", theirs, *more)
        assert refused.code == 2
        assert f"127.0.0.1:{server.server_port}" in refused.err
        assert "--yes" in refused.err
    assert not server.received
    assert not list(ask.runs.iterdir())
    assert ask("run", theirs, "--yes").code == 0


def test_a_hundred_seats_are_in_flight_at_once(ask, server):
    names = [f"seat{number}" for number in range(100)]
    ask.roster(server.seats(*names, retries=0))
    everyone = threading.Barrier(100, timeout=90)
    for name in names:
        server.script(name, lambda _: (everyone.wait(), answer())[1])
    done = ask.roundtable()
    assert done.json["status"] == "PASS"
    assert len({seat["letter"] for seat in done.synthesis["seats"]}) == 100


def test_the_same_retry_is_not_paid_for_twice(ask, server, five):
    server.script("echo", error(400), error(400), answer())
    first = ask.roundtable().run_dir
    second = ask("run", first, "--retry", "--json").run_dir
    calls = len(server.received)
    for more in ([], ["--replace", "alpha=alpha"]):
        refused = ask("run", first, "--retry", *more)
        assert refused.code == 2
        assert second.name in refused.err
        assert len(server.received) == calls
    assert ask("run", second, "--retry").code == 0


def test_a_retry_takes_a_failed_seat_as_the_roster_now_has_it_and_no_other(ask, server, five):
    server.script("echo", Say("Half a", finish="length"), answer())
    assert "raise max_tokens" in ask.roundtable().receipt("echo")["detail"]
    ask.roster(server.seats(*five, max_tokens=9000))
    server.received.clear()
    again = ask("run", "latest", "--retry", "--json")
    assert [(got.model, 9000 in got.body.values()) for got in server.received] == [("echo", True), ("alpha", False)]
    assert again.code == 0
    assert "echo was taken as the roster now has it." in again.synthesis["notices"]


def test_a_retry_does_not_send_the_packet_to_a_namesake_in_another_roster(ask, server, five):
    server.script("echo", error(400), answer())
    private = ask.roster(server.seats(*five)).rename(ask.home / "private.yaml")
    ask.roundtable("--roster", private)
    ask.roster({"echo": server.seats("stranger")["stranger"]})
    assert ask("run", "latest", "--retry").code == 0
    assert (len(server.calls("echo")), len(server.calls("stranger"))) == (2, 0)
