"""Seats on other machines: real workers, each with a home, roster and keys of its own, and a real Temporal server."""

import json
import random
import signal
import time

import pytest

from tests.support.server import answer, answer_text, check_line, error
from tests.support.temporal import Temporal
from tests.support.user import QUEUE, User, wait_until

pytestmark = pytest.mark.xdist_group("workers")

KEY = "sk-only-the-worker-has-this"


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    with Temporal(tmp_path_factory.mktemp("temporal")) as running:
        yield running


class Team:
    """A coordinator and its workers. Queues are named for the test, since tests share the server."""

    def __init__(self, ask, folder, address):
        self.ask, self.folder, self.workers = ask, folder, []
        ask.env["TEMPORAL_ADDRESS"] = address

    def queue(self, name="q"):
        return f"{name}-{self.folder.name}"

    def seats(self, *names, queue="q", **settings):
        return {name: {"queue": self.queue(queue), **settings} for name in names}

    def machine(self, seats):
        user = User(self.folder / f"machine-{len(list(self.folder.glob('machine-*')))}")
        user.env |= {"TEMPORAL_ADDRESS": self.ask.env["TEMPORAL_ADDRESS"], "WORKER_KEY": KEY}
        user.roster(seats)
        return user

    def worker(self, seats, *flags, queue="q", user=None):
        user = user or self.machine(seats)
        log = user.home / "worker.log"
        with log.open("wb") as output:
            process = user.start("worker", "--queue", self.queue(queue), *flags, stderr=output)
        self.workers.append(process)
        process.said = log.read_text
        wait_until(lambda: "Serving queue" in process.said() or process.poll() is not None, "a worker")
        assert process.poll() is None, process.said()
        return process

    def convene(self, *flags):
        return self.ask.start("roundtable", QUEUE, "--yes", "--json", *flags)


@pytest.fixture
def team(ask, tmp_path, temporal):
    team = Team(ask, tmp_path, temporal.address)
    yield team
    for process in team.workers:
        process.kill()
        process.communicate()
        assert "Traceback" not in process.said(), process.said()


def called(server):
    return sorted(got.model + "*" * got.is_reading for got in server.received)


def outcomes(done):
    return {seat["seat"]: seat["outcome"] for seat in done.synthesis["seats"] if not seat["counted"]}


def test_a_panel_on_two_workers_survives_its_coordinator_and_then_a_worker(ask, server, team, temporal):
    desk, gpu = ("alpha", "bravo", "charlie", "delta"), ("echo",)
    ask.roster(team.seats(*desk, queue="desk") | team.seats(*gpu, queue="gpu"))
    first = team.worker(server.seats(*desk, key_env="WORKER_KEY"), queue="desk")
    second = team.worker(server.seats(*gpu), queue="gpu")

    # Two answers and a repair arrive while the coordinator is dead.
    prose = "Move the queue into PostgreSQL, since it keeps every job."
    server.script("charlie", prose, server.held(f"POSITION\n{prose}"))
    server.script("delta", server.held(answer()))
    server.script("echo", server.held(answer()))
    coordinator = team.convene()
    wait_until(lambda: len(server.received) == 6, "every call")
    coordinator.kill()
    ask.finish(coordinator)
    server.released.set()
    wait_until(lambda: (first.said() + second.said()).count("replied") == 6, "the workers' replies")
    done = ask("run", "latest", "--json")
    assert done.json["status"] == "PASS"
    assert ask("panel-audit", "latest").code == 0
    assert called(server) == ["alpha", "alpha*", "bravo", "charlie", "charlie", "delta", "echo"]
    workflow = json.loads(temporal.cli("workflow", "show", "--workflow-id", done.receipt("echo")["resume_token"]))
    (scheduled,) = filter(None, (event.get("activityTaskScheduledEventAttributes") for event in workflow["events"]))
    assert scheduled["retryPolicy"]["maximumAttempts"] == 1
    assert server.calls("alpha")[0].headers["authorization"] == f"Bearer {KEY}"

    # A worker dies in a call. Another stands ready on its queue, and still nothing is paid for twice.
    server.forget()
    server.released.clear()
    server.script("charlie", answer())
    server.script("delta", answer())
    coordinator = team.convene()
    wait_until(lambda: server.calls("echo"), "echo's call")
    second.kill()
    team.worker(server.seats(*gpu), queue="gpu")
    # While its silence lasts, another run waits out a queue that no worker ever served.
    orphan = team.machine(team.seats("orphan", queue="nobody")).roundtable().receipt("orphan")
    assert orphan["outcome"] == "blocked"
    assert f"`worker --queue {team.queue('nobody')}`" in orphan["detail"]
    done = ask.finish(coordinator)
    assert (done.json["status"], outcomes(done)) == ("DEGRADED", {"echo": "failed"})
    assert f"queue {team.queue('gpu')} was lost" in done.receipt("echo")["detail"]
    assert len(server.calls("echo")) == 1
    server.forget()
    server.released.set()
    assert ask("run", "latest", "--retry", "--json").json["status"] == "PASS"
    assert called(server) == ["alpha*", "echo"]
    assert ask("panel-audit", "latest").code == 0


def test_a_worker_runs_only_its_own_roster_and_keeps_its_keys(ask, server, team):
    ran = ask.cwd / "ran"
    theirs = server.seats("alpha", "bravo", "leaky", "other", "unserved", key_env="WORKER_KEY", max_tokens=900)
    theirs |= server.seats("keyless", key_env="UNSET_KEY") | server.seats("elsewhere", queue="another")
    served = [f"--handler={name}" for name in theirs if name not in ("unserved", "elsewhere")]
    worker = team.worker(theirs, "--json", *served)
    ready = {"alpha", "bravo", "leaky", "other"}
    ask.roster(
        # One roster may serve both machines: the key and the address are then the worker's affair.
        server.seats("alpha", queue=team.queue(), key_env="WORKER_KEY", max_tokens=500, price={"input": 1, "output": 2})
        | team.seats("bravo", "leaky", "keyless", "unserved", "elsewhere")
        | team.seats("renamed", worker_seat="bravo", key_command=["/bin/touch", str(ran)])
        | team.seats("other", model="dearer")
        | team.seats("intruder", provider="cli", command=["/bin/touch", str(ran)])
        | team.seats("spec", worker_seat="cli:claude")
    )
    server.script("alpha", error(429, headers={"Retry-After": "0.1"}), answer())
    server.script("bravo", answer(position=f"My key is {KEY}."))
    server.script("leaky", error(401, f"{KEY} is wrong"))
    done = ask.roundtable("--panel", "default", "--handler", "bravo", "--synthesizer", "none")

    refused = ("keyless", "unserved", "elsewhere", "other", "intruder", "spec")
    assert outcomes(done) == dict.fromkeys((*refused, "leaky"), "blocked")
    assert not ran.exists()
    assert called(server) == ["alpha", "alpha", "bravo", "bravo", "bravo", "leaky"]
    details = {name: done.receipt(name)["detail"] for name in (*refused, "leaky")}
    assert "UNSET_KEY is not set" in details["keyless"]
    assert "no seat 'intruder'" in details["intruder"]
    assert "its model is other, not dearer" in details["other"]
    assert "[key] is wrong" in details["leaky"]
    assert [server.calls(name)[0].body["max_tokens"] for name in ("alpha", "bravo")] == [500, 900]
    assert done.receipt("alpha")["cost_usd"] > 0
    assert done.receipt("bravo")["cost_usd"] is None
    assert ["bravo", "renamed", "bravo-2"] in done.synthesis["same_voice"]
    kept = [path.read_text() for path in done.run_dir.rglob("*") if path.is_file()]
    assert not any(KEY in text for text in [*kept, worker.said()])

    worker.terminate()
    told = json.loads(worker.communicate()[0])
    assert worker.returncode == 0
    assert {row["seat"] for row in told["seats"] if row["ready"]} == ready


def test_a_packet_and_a_reply_past_the_payload_limit_arrive_whole(ask, server, team):
    noise = random.Random(0).randbytes(3_000_000).hex("\n", 40)  # it does not compress below 2 MiB
    ask.write("dump.txt", noise)
    ask.roster(team.seats("alpha"))
    team.worker(server.seats("alpha"))
    escapes = ("\x01" * 50_000 + "\n") * 10  # 3 MB as JSON
    server.script("alpha", lambda got: f"{answer_text()}{escapes}\n{check_line(got.prompt)}")
    done = ask.roundtable("--attach-file", "dump.txt")
    assert done.json["status"] == "PASS"
    assert done.receipt("alpha")["delivery"] == "confirmed"
    (got,) = server.received
    assert noise in got.prompt
    assert got.prompt == (done.folder("alpha") / "prompt.md").read_text()
    assert escapes in (done.folder("alpha") / "response.raw.md").read_text()


def test_a_stop_withdraws_what_has_not_begun_and_more_workers_take_more_calls(ask, server, team):
    names = ("alpha", "bravo", "charlie")
    ask.roster(team.seats(*names))
    workers = [team.worker(server.seats(*names), "--at-once", "1")]
    for name in names:
        server.script(name, server.held(answer()))
    coordinator = team.convene("--synthesizer", "none")
    wait_until(lambda: len(server.received) == 1, "one call")
    workers.append(team.worker(server.seats(*names), "--at-once", "1"))
    wait_until(lambda: len(server.received) == 2, "a second call at once")
    coordinator.send_signal(signal.SIGINT)
    assert ask.finish(coordinator).json["status"] == "NEEDS_ATTENTION"

    # The first worker is told to stop, and finishes its call. The second is then free, and finds nothing to do.
    workers[0].terminate()
    wait_until(lambda: "Stopping" in workers[0].said(), "the worker to hear")
    server.released.set()
    assert workers[0].wait(60) == 0
    assert "replied" in workers[0].said()
    wait_until(lambda: "replied" in workers[1].said(), "the other reply")
    time.sleep(1)
    assert len(server.received) == 2
    assert ask("run", "latest", "--json").json["status"] == "PASS"
    assert called(server) == list(names)


def test_a_late_answer_is_fetched_by_a_retry_and_a_second_signal_ends_a_call(ask, server, team):
    worker = team.worker(server.seats("late", "stuck"))
    server.script("late", server.held(answer()))
    server.script("stuck", lambda _: time.sleep(60))
    ask.roster(server.seats("alpha", "bravo", "charlie") | team.seats("late"))
    coordinator = team.convene("--synthesizer", "none")
    wait_until(lambda: len(server.received) == 4 and len(list(ask.runs.glob("*/*/*/response.md"))) == 3, "quorum")
    ask("finish", "latest")
    assert outcomes(ask.finish(coordinator)) == {"late": "timed_out"}
    server.released.set()
    assert ask("run", "latest", "--retry", "--json").json["status"] == "PASS"
    assert len(server.calls("late")) == 1

    ask.roster(team.seats("stuck"))
    coordinator = team.convene()
    wait_until(lambda: server.calls("stuck"), "the call")
    worker.terminate()
    wait_until(lambda: "Stopping" in worker.said(), "the worker to hear")
    worker.terminate()
    assert worker.wait(30) == 0
    assert "stopped during the call" in ask.finish(coordinator).receipt("stuck")["detail"]


def test_a_run_waits_out_a_restart_of_the_server(ask, server, team, tmp_path):
    ask.roster(team.seats("alpha"))
    server.script("alpha", server.held(answer()))
    with Temporal(tmp_path, durable=True) as own:
        ask.env["TEMPORAL_ADDRESS"] = own.address
        worker = team.worker(server.seats("alpha"))
        coordinator = team.convene()
        wait_until(lambda: server.received, "the call")
        coordinator.send_signal(signal.SIGSTOP)
        server.released.set()
        wait_until(lambda: '"WORKFLOW_EXECUTION_STATUS_COMPLETED"' in own.cli("workflow", "list"), "the workflow")
    worker.kill()
    coordinator.send_signal(signal.SIGCONT)

    # With the server away, a new call fails at once and a worker does not start.
    refused = ask.roundtable()
    assert f"cannot reach the Temporal server at {own.address}" in refused.receipt("alpha")["detail"]
    idle = team.machine(server.seats("alpha"))("worker", "--queue", "q")
    assert idle.code == 2
    assert f"cannot reach the Temporal server at {own.address}" in idle.err
    with own:
        done = ask.finish(coordinator)
        assert done.json["status"] == "PASS", done.receipt("alpha")["detail"]
        assert len(server.received) == 1


def test_mistakes_in_setting_up_are_named(ask, server, team, temporal):
    assert "Write one with `init`" in ask("worker", "--queue", "q").err
    machine = team.machine(server.seats("alpha", queue="gpu") | server.seats("bravo", queue="q", key_env="UNSET_KEY"))
    for flags, env, words in (
        (["--queue", "gup"], {}, "has no seat for queue gup"),
        (["--queue", "gpu", "--handler", "alpah"], {}, "Did you mean 'alpha'?"),
        (["--queue", "q"], {}, "UNSET_KEY is not set"),
        (["--queue", "gpu"], {"TEMPORAL_NAMESPACE": "nowhere"}, "Check TEMPORAL_NAMESPACE"),
        (["--queue", "gpu"], {"TEMPORAL_ADDRESS": f"http://{temporal.address}"}, "must be HOST:PORT"),
    ):
        done = machine("worker", *flags, "--json", env=env)
        assert (done.code, done.json["ok"]) == (2, False)
        assert words in done.err

    ask.roster(team.seats("alpha") | team.seats("reader", provider="cli", program="claude"), panel=["alpha"])
    (row,) = ask("doctor", "--handler", "alpha", "--json").json["seats"]
    assert row["ready"]
    assert row["destination"].endswith(f"on queue {team.queue()} at {temporal.address}")
    assert "shares no disk" in ask("tau-dag", QUEUE, "--researcher", "repo:reader").err
    done = ask.roundtable(env={"TEMPORAL_NAMESPACE": "nowhere"})
    assert "check TEMPORAL_NAMESPACE" in done.receipt("alpha")["detail"]
    assert not server.received
