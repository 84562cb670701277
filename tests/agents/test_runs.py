"""CLI and ACP seats in whole runs, through the real command line."""

import json
import signal
import sys

import pytest

from tests.agents.seats import LOGIN, is_running, python_program, recording_program
from tests.support.server import Say, answer_text, error
from tests.support.user import QUEUE, wait_until

API_SEATS = ("alpha", "bravo", "charlie")


@pytest.fixture
def beside_three(ask, server):
    """Writes a roster in which the given seats sit beside three that answer."""
    return lambda **seats: ask.roster(server.seats(*API_SEATS) | seats)


@pytest.fixture
def family(ask):
    """A program that prints half an answer and hangs, with a child and a grandchild that ignore SIGTERM.

    Returns a function that waits for the three ids.
    """
    record = ask.home / "pids"
    python_program(
        ask,
        "hangs",
        f"""
        import signal, time
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # More than pipes and buffers hold, so ask has read the first words by the time that this returns.
        print("Half an answer" + " " * 500_000, flush=True)
        pids = [os.getpid()]
        while len(pids) < 3 and os.fork() == 0:
            pids.append(os.getpid())
        if len(pids) == 3:
            open("pids", "w").write(json.dumps(pids))
            os.rename("pids", {str(record)!r})
        time.sleep(300)
        """,
    )
    ask.env["TMPDIR"] = str(ask.home)
    return lambda: wait_until(record.exists, "the program to start") and json.loads(record.read_bytes())


def wait_for_the_end_of(pids):
    wait_until(lambda: not any(map(is_running, pids)), "the process group to end")


def chart_line(done, node):
    chart = (done.run_dir / "dag-chart.final.txt").read_text(encoding="utf-8")
    return next(line for line in chart.splitlines() if node in line)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_whole_group_and_keeps_the_partial_output(stop, ask, beside_three, family):
    beside_three(mine={"provider": "cli", "command": ["hangs"]})
    running = ask.start("roundtable", QUEUE, "--yes", "--json")
    pids = family()

    running.send_signal(stop)
    done = ask.finish(running)

    wait_for_the_end_of(pids)
    assert done.json["status"] == "NEEDS_ATTENTION"
    assert (done.folder("mine") / "response.raw.md").read_text().strip() == "Half an answer"
    assert not (done.folder("mine") / "response.md").exists()
    assert chart_line(done, "handler-mine").endswith("NO_RECEIPT")
    assert list(ask.home.glob("ask-*")) == []


def test_a_time_out_ends_the_whole_group_and_keeps_the_partial_output(ask, beside_three, family):
    beside_three(mine={"provider": "cli", "command": ["hangs"], "timeout_s": 8})

    done = ask.roundtable()

    wait_for_the_end_of(family())
    assert (done.json["status"], done.receipt("mine")["outcome"]) == ("DEGRADED", "timed_out")
    assert (done.folder("mine") / "response.raw.md").read_text().strip() == "Half an answer"
    assert chart_line(done, "handler-mine").endswith("NEEDS_ATTENTION")


def test_the_whole_group_ends_even_when_ask_is_killed(ask, beside_three, family):
    beside_three(mine={"provider": "cli", "command": ["hangs"]})
    running = ask.start("roundtable", QUEUE, "--yes", "--json")
    pids = family()
    assert all(map(is_running, pids))

    running.kill()
    ask.finish(running)

    wait_for_the_end_of(pids)


def test_a_program_may_tidy_up_when_ask_is_killed(ask, beside_three):
    ask.env["TMPDIR"], lock = str(ask.home), ask.home / "lock"
    code = f"""
        import signal, time
        signal.signal(signal.SIGTERM, lambda *_: os.remove({str(lock)!r}) or sys.exit())
        print(" " * 500_000, flush=True)
        open({str(lock)!r}, "w").close()
        time.sleep(300)
    """
    beside_three(mine={"provider": "cli", "command": [python_program(ask, "tidy", code)]})
    running = ask.start("roundtable", QUEUE, "--yes", "--json")
    wait_until(lock.exists, "the program to start")

    running.kill()
    ask.finish(running)

    wait_until(lambda: not lock.exists(), "the program to remove its lock")


def test_a_prompt_over_128_kib_arrives_by_standard_input(ask, beside_three):
    started = recording_program(ask, "mine", answer_text())
    beside_three(mine={"provider": "cli", "command": ["mine"]})
    evidence = "".join(f"Line {number} of the “evidence”.\n" for number in range(8000))

    done = ask.roundtable("--attach-file", ask.write("evidence.txt", evidence))

    assert done.json["status"] == "PASS"
    assert len(evidence) > 128 * 1024
    assert evidence in started()["stdin"]
    assert started()["stdin"].encode() == (done.folder("mine") / "prompt.md").read_bytes()
    assert started()["argv"] == []


@pytest.mark.parametrize(
    ("seat", "output"),
    [({"command": ["denied"]}, ""), ({"program": "agy", "accept_risk": True, "command": ["denied"]}, None)],
)
def test_exit_0_with_an_empty_result_and_a_denial_fails_with_that_reason(seat, output, ask, beside_three):
    if output is None:
        output = json.dumps({"event": "result", "result": {"status": "SUCCESS", "response": ""}})
    python_program(ask, "denied", f"print({output!r}); print('read_file was auto-denied', file=sys.stderr)")
    beside_three(mine={"provider": "cli", **seat})

    done = ask.roundtable()

    assert (done.json["status"], done.receipt("mine")["outcome"]) == ("DEGRADED", "empty")
    assert "read_file was auto-denied" in done.receipt("mine")["detail"]
    assert "read_file was auto-denied" in done.report.replace("\\", "")


def test_a_reply_past_one_mib_ends_the_program(ask, beside_three):
    beside_three(mine={"provider": "cli", "command": [sys.executable, "-c", "while True: print('more ' * 1000)"]})
    receipt = ask.roundtable().receipt("mine")
    assert receipt["outcome"] == "cut_off"
    assert "1 MiB" in receipt["detail"]


def test_a_cut_reply_that_gemini_calls_a_success_does_not_count(real, ask, beside_three):
    real.script("m1", Say(answer_text().partition("## QUESTIONS")[0], finish="length"))
    beside_three(gem={"provider": "cli", "program": "gemini", "model": "m1"})

    done = ask.roundtable()

    assert (done.json["status"], done.receipt("gem")["outcome"]) == ("DEGRADED", "cut_off")


def test_a_passing_error_is_retried_and_a_logged_out_account_is_not_called_again(real, ask, server):
    claude = {"provider": "cli", "program": "claude"}
    seats = {"first": claude | {"model": "m1", "fallback": "second"}, "second": claude | {"model": "m2"}}
    ask.roster(server.seats(*API_SEATS) | seats, panel=[*API_SEATS, "first"])
    real.script("m1", error(529, "Overloaded"), error(401, "the token has expired"))

    done = ask.roundtable()

    assert [attempt["failure"] for attempt in done.receipt("first")["attempts"]] == ["failed", "blocked"]
    assert real.calls("m2") == []
    assert done.receipt("first")["outcome"] == "blocked"
    assert "claude auth login" in done.receipt("first")["detail"]


def test_the_subscriptions_panel_seats_five_across_the_installed_programs(real, ask):
    recording_program(ask, "agy")
    ask.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"), "paid-key")

    done = ask.roundtable("--panel", "subscriptions", "--max-spend", "0")

    assert done.json["status"] == "PASS", done.out
    assert [seat["counted"] for seat in done.synthesis["seats"]] == [True] * 5
    answers = real.calls(readings=False)
    routes = {got.path.partition("?")[0] for got in answers}
    assert (len(answers), routes) == (5, {"/v1/messages", "/v1/responses"})  # gemini is on PATH too
    assert len(real.calls(readings=True)) == 1
    assert {got.credential for got in real.received} == {LOGIN}
    assert not (ask.home / "agy.json").exists()
    assert ask("panel-audit", done.run_dir).code == 0


def test_one_run_seats_a_real_cli_an_acp_agent_and_all_three_wires_and_passes_the_audit(real, server, ask):
    wires = {wire: {"base_url": server.url, "model": wire, "wire": wire} for wire in ("chat", "responses", "messages")}
    agents = {
        "cli": {"provider": "cli", "program": "claude", "model": "m1"},
        "agent": {"provider": "acp", "command": ["gemini", "--acp", "--model=m2"]},
    }
    ask.roster(wires | agents)

    done = ask.roundtable()

    assert (done.code, done.json["status"], done.synthesis["agreement"]) == (0, "PASS", "unanimous")
    assert {got.path for got in server.received} == {"/v1/chat/completions", "/v1/responses", "/v1/messages"}
    arrived = {got.model: got.prompt for got in [*real.received, *server.calls(readings=False)]}
    for name, model in ({"cli": "m1", "agent": "m2"} | {wire: wire for wire in wires}).items():
        assert arrived[model].encode() == (done.folder(name) / "prompt.md").read_bytes()
        assert done.receipt(name)["delivery"] == "confirmed"
    assert len({done.receipt(name)["packet_sha256"] for name in wires | agents}) == 1
    assert ask("panel-audit", done.run_dir).code == 0
    assert not any(LOGIN.encode() in path.read_bytes() for path in done.run_dir.rglob("*") if path.is_file())
