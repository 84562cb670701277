"""A key reaches its own endpoint and nothing else: no request, no stored file, no output and no export.

Keys are planted in each place from which text can reach a model or a file, in every workflow.
"""

import base64
import json
import sys
import zlib
from pathlib import Path

import pytest

from ask import key_gate
from tests.support import builders
from tests.support.server import Say, answer, answer_text, delta, error
from tests.support.user import QUEUE, wait_until
from tests.support.workflows import JOBS
from tests.test_experiments import registered

# These are put together here, so that no scanner takes this file for a leak.
SEAT_KEY = "dummy" + "Seat7Key0f9e8d7c6b5a4321"
COMMAND_KEY = "dummy" + "Vault3Key1a2b3c4d5e6f7890"
WORK_KEY = "dummy" + "Work5Key9z8y7x6w5v4u3t2s"
SPARE_KEY = "dummy" + "Spare1Keyq1w2e3r4t5y6u7i8"
TOKEN = "ghp_" + "Dummy0Token1" * 3
BODY = [
    base64.b64encode(f"line {number} of a dummy private key, which opens nothing".encode()).decode()
    for number in range(4)
]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *BODY, "-----END RSA " + "PRIVATE KEY-----"])
# What a user's text may hold without being refused, and all that a model or a program may repeat.
STRAYS = f"{WORK_KEY} and {SPARE_KEY} and {TOKEN} and\n{PRIVATE_KEY}\n"
EVERY_KEY = f"{SEAT_KEY} and {COMMAND_KEY} and {STRAYS}"
PIECES = [
    secret[start : start + 12]
    for secret in (SEAT_KEY, COMMAND_KEY, WORK_KEY, SPARE_KEY, TOKEN, *BODY)
    for start in (0, 12)
]


class Watched:
    """A user whose seats hold keys, with all that their commands print."""

    def __init__(self, ask, server):
        self.ask, self.server, self.printed = ask, server, []
        ask.env |= {"SEAT_SECRET_STUFF": SEAT_KEY, "OPENAI_KEY_WORK": WORK_KEY, "SPARE_ACCOUNT": SPARE_KEY}

    def give_keys(self):
        """The roster's seats take turns at a variable and a command. One that does not sit has a key too."""
        roster = json.loads(Path(self.ask.env["ASK_ROSTER"]).read_text())
        (vault := self.ask.home / "vault").write_text(COMMAND_KEY)
        sources = [{"key_env": "SEAT_SECRET_STUFF"}, {"key_command": ["/bin/cat", str(vault)]}]
        seats = {
            name: seat | sources[n % 2] | {"lens": f"Mind {TOKEN}"}
            for n, (name, seat) in enumerate(roster["seats"].items())
        }
        self.ask.roster(seats | self.server.seats("spare", key_env="SPARE_ACCOUNT"), roster["panels"]["default"])

    def __call__(self, *args, **options):
        done = self.ask(*args, **options)
        self.printed += [done.out, done.err]
        return done

    def assert_nothing_leaked(self, *more):
        places = {f"output {number}": text for number, text in enumerate(self.printed)}
        places |= {f"request {number}": json.dumps(got.body) for number, got in enumerate(self.server.received)}
        for path in (
            path for folder in (self.ask.runs, *more) for path in [folder, *folder.rglob("*")] if path.is_file()
        ):
            data = path.read_bytes()
            is_object = path.parent.parent.name == "objects" and len(path.parent.name) == 2
            places[str(path)] = (zlib.decompress(data) if is_object else data).decode(errors="replace")
        assert [(where, piece) for where, text in places.items() for piece in PIECES if piece in text] == []


@pytest.fixture
def user(ask, server, five):
    (watched := Watched(ask, server)).give_keys()
    return watched


def repeat_every_key(server):
    """Each model says what it would have, and then every key: in a text of its JSON, or before its check line."""
    scripted = server.next_reply

    def with_keys(got):
        reply = scripted(got)
        while callable(reply):
            reply = reply(got)
        if reply.startswith("{"):
            for field in ("text", "plan", "summary", "reason"):
                reply = reply.replace(f'"{field}": "', f'"{field}": "{json.dumps(EVERY_KEY)[1:-1]}')
            return Say(reply, model=SEAT_KEY)
        said, check, words = reply.rpartition("CHECK:")
        return Say(f"{said}\n{EVERY_KEY}\n{check}{words}", model=SEAT_KEY)

    server.next_reply = with_keys


@pytest.mark.parametrize("workflow", JOBS)
def test_no_planted_key_leaves_any_workflow(ask, server, workflow):
    user, commands = Watched(ask, server), JOBS[workflow](ask, server)
    user.give_keys()
    repeat_every_key(server)
    (files := ask.home / "files").mkdir()
    (files / "notes.txt").write_text(f"{WORK_KEY} {SPARE_KEY} {TOKEN}")
    (files / "deploy.txt").write_text(PRIVATE_KEY)
    (everything := ask.home / "everything").write_text(EVERY_KEY)
    if workflow == "experiment":  # it holds no key from a command until a seat interprets it
        ask.write("trial.sh", f'echo "$OPENAI_KEY_WORK $SPARE_ACCOUNT $SEAT_SECRET_STUFF"; /bin/cat {files}/*; echo\n')
        with (ask.cwd / "trial.sh").open("a") as script:
            script.write(
                """echo "{\\"edge\\": 0.02, \\"by\\": \\"$SPARE_ACCOUNT\\", \\"risk\\": {\\"drawdown\\": 0.1}}"\n"""
            )
        builders.git(ask, "commit", "-qm", "Print keys", "trial.sh")
        assert user("runs", "--delete", "E1").code == 0
        registered(ask, command=". ./trial.sh", failure_criteria=["The drawdown is too deep to bear."])
    else:
        commands[0] += ["--attach-file", files, "--attach-file", "-", "--immutable-goal", f"Keep {STRAYS} safe."]
    if workflow == "build":
        ask.write("check.sh", f"/bin/cat {everything}; grep -n 'a + b' calc.py\n")
        ask.write("settings.py", EVERY_KEY)
        builders.git(ask, "add", "-A")
        builders.git(ask, "commit", "-qm", "Keep keys")
        server.script("proposer", builders.proposal(files=["calc.py", "settings.py"]))
    for command in commands:
        done = user(*command, "--json", stdin=STRAYS)
    assert done.json["status"] == "PASS", done.json.get("error") or done.json["detail"]
    run = done.run_dir
    assert user("check", run, "--", "/bin/sh", "-c", f"/bin/cat {everything} # {SEAT_KEY}").code == 0
    assert user("decide", run, "--choose", EVERY_KEY, "--reason", EVERY_KEY, "--yes").code == 0
    assert user("export", run, ask.home / "decisions").code == 0
    for form in ("text", "md", "html"):
        whole = ["--full"] if (workflow, form) == ("review", "md") else []  # or it is only a short comment
        assert "[key]" in user("show", run, "--format", form, *whole).out
    assert user("panel-audit", run).code == 0
    user.assert_nothing_leaked(ask.home / "decisions")
    assert {got.headers["authorization"] for got in server.received} == {f"Bearer {SEAT_KEY}", f"Bearer {COMMAND_KEY}"}


def test_no_key_leaves_through_research_answers_a_focus_or_a_follow_up(ask, server, user):
    (everything := ask.home / "everything").write_text(EVERY_KEY)
    server.script("echo", answer("opt-1"))
    research = ["--researcher", f"command:/bin/cat {everything}", "--research-query", STRAYS]
    flags = ["--rounds", 2, "--answer-timeout", 60, "--detach", "--option", "Keep", "--option", f"Rotate {TOKEN}"]
    run = user("roundtable", QUEUE, "--yes", "--json", *research, *flags).run_dir
    wait_until(lambda: user("show", run, "--json", "--wait", 5).json["hearing"], "the seats' questions")
    assert user("answer", run, "q1", EVERY_KEY, "--note", EVERY_KEY, "--done").code == 0
    wait_until(lambda: user("show", run, "--json", "--wait", 5).json["seal"], "the run")
    evidence = ask.write("evidence.txt", f"{WORK_KEY} {TOKEN} {COMMAND_KEY}")
    revised = user("revise", run, STRAYS, "--evidence", evidence, "--answer-timeout", 0, "--yes", "--json")
    assert revised.json["status"] == "PASS"
    assert user("roundtable", f"And {STRAYS}?", "--after", run, "--yes", "--json").json["status"] == "PASS"
    user.assert_nothing_leaked()


def test_no_key_leaves_through_a_review_or_a_copied_folder(ask, server, user):
    builders.repository(ask, {"app.py": "x = 1\n", "deploy.py": f"host = 1\n{PRIVATE_KEY}\n"})
    ask.write("app.py", f"x = '{TOKEN}'\ny = '{WORK_KEY}'\n")
    ask.write("deploy.py", f"host = 2\n{PRIVATE_KEY}\n")
    assert user("review", "--yes", "--json").json["status"] == "PASS"
    assert "+x = '[key]'" in server.received[0].prompt
    (folder := ask.home / "plain").mkdir()
    (folder / "settings.py").write_text(STRAYS)
    builders.team(ask, server)
    assert "not copied: settings.py" in user("build", builders.BRIEF, "--repo", folder, "--plan-only", "--yes").err
    user.assert_nothing_leaked()


def test_no_key_leaves_through_a_batch(ask, server, user):
    rows = [{"id": key, "brief": f"Is {key} safe?", TOKEN: "x"} for key in (SEAT_KEY, COMMAND_KEY, STRAYS)]
    ask.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    done = user("batch", "rows.jsonl", "--immutable-goal", "Safety.", "--out", "out.jsonl", "--yes", "--json")
    assert done.json["counts"] == {"BAD_INPUT": 2, "PASS": 1}
    user.assert_nothing_leaked(ask.cwd / "out.jsonl")


@pytest.mark.parametrize("key", [SEAT_KEY, COMMAND_KEY])
@pytest.mark.parametrize(
    "flags",
    [
        ["--attach-file", "notes.txt"],
        ["--attach-file", ".env", "--detach"],
        ["--evidence", "notes.txt"],
        ["--immutable-goal", "Keep {key} safe."],
        ["--researcher", "alpha", "--research-query", "What is {key}?"],
    ],
)
def test_a_seats_own_key_is_refused_however_it_was_obtained(ask, server, user, key, flags):
    for name in ("notes.txt", ".env"):
        ask.write(name, f"KEY={key}\n")
    done = user("roundtable", QUEUE, "--yes", *(flag.format(key=key) for flag in flags))
    assert (done.code, server.received) == (2, [])
    assert "holds the API key of seat" in done.err
    user.assert_nothing_leaked()


def test_a_previewed_run_that_holds_a_key_from_a_command_is_removed_when_it_is_executed(ask, server, user):
    user("tau-dag", QUEUE, "--attach-file", ask.write("notes.txt", COMMAND_KEY))
    assert (user("run", "latest").code, server.received) == (2, [])
    user.assert_nothing_leaked()


def test_a_key_in_a_command_is_refused(ask, server, user):
    done = user("build", builders.BRIEF, "--test-command", f"TOKEN={TOKEN} {sys.executable}", "--yes")
    assert (done.code, server.received) == (2, [])
    user.assert_nothing_leaked()


def test_a_key_file_that_the_user_names_is_sent_in_every_round_with_a_warning(ask, server, user):
    server.script("echo", answer("opt-1"))
    done = user("roundtable", QUEUE, "--attach-file", ask.write(".env", STRAYS), "--rounds", 2, "--yes")
    assert ".env looks like a key file" in done.err
    assert [STRAYS in got.prompt for got in server.calls(readings=False)] == [True] * 10
    assert user("panel-audit", "latest").code == 0


@pytest.mark.parametrize("secret", [SEAT_KEY, TOKEN, PRIVATE_KEY])
@pytest.mark.parametrize("ending", [[], [{"error": {"message": "lost"}}], [{"choices": [{"finish_reason": "length"}]}]])
def test_a_key_that_a_cut_stream_breaks_off_is_masked(ask, server, user, secret, ending):
    server.script(
        "alpha", lambda got: got.stream(delta(f"POSITION\nIt is {secret[: len(secret) * 2 // 5 + 2]}"), *ending)
    )
    done = user("roundtable", QUEUE, "--yes", "--json")
    assert (done.folder("alpha") / "response.raw.md").read_text() == "POSITION\nIt is [key]"
    user.assert_nothing_leaked()


def test_part_of_a_key_in_an_error_is_masked(server, user):
    server.script("alpha", error(401, f"The key {SEAT_KEY[:-4]}**** is not known"))
    assert "The key [key]**** is" in user("roundtable", QUEUE, "--yes", "--json").receipt("alpha")["detail"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"private_key": PRIVATE_KEY}),
        "".join(f"+{line}\r\n" for line in PRIVATE_KEY.split("\n")),
        "".join(f'{number}|   "{line}\\n"\n' for number, line in enumerate(PRIVATE_KEY.split("\n"), 7)),
        PRIVATE_KEY.replace("\n", " "),
        PRIVATE_KEY.replace("\n", ""),
        PRIVATE_KEY.replace("\n", "\nProc-Type: 4,ENCRYPTED\n\n", 1),
        PRIVATE_KEY.partition("\n")[2],
        PRIVATE_KEY.rpartition("\n")[0],
    ],
)
def test_a_private_key_is_found_in_any_wrapping(text):
    masked = key_gate.masked(f"Before.\n{text}\nAnd after.")
    assert [piece for piece in PIECES if piece in masked] == []
    assert (masked[:6], masked[-10:]) == ("Before", "And after.")


def test_words_that_only_resemble_keys_are_left_alone(ask, server):
    words = 'postgres, lm-studio, task-management-and-scheduling, sk-learn and "-----BEGIN RSA PRIVATE KEY-----"'
    ask.roster(server.seats("alpha", "bravo", "charlie", key_env="LOCAL"))
    server.script("alpha", answer_text(position="Use postgres."))
    env = {"POSTGRES_PASSWORD": "postgres", "LOCAL": "lm-studio"}
    done = ask.roundtable(brief=f"What of {words}?\nImmutable goal: Safety.", env=env)
    assert words in server.received[0].prompt
    assert done.synthesis["seats"][0]["position"].endswith("Use postgres.")
