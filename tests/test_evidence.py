"""Research, the user's evidence, checks, the decision and its record."""

import json
import re
import shlex
import shutil
import sys

import pytest

from tests.support.terminal import Terminal
from tests.support.user import QUEUE
from tests.test_rounds import packets, split

SEARCH = """
import json, sys
print(json.dumps({"sources": [{"address": "https://docs.example/" + str(n), "excerpt": "About " + query + "\\n# Brief"}
                              for n, query in enumerate(sys.stdin.read().splitlines())]}))
"""


def python(code):
    return [sys.executable, "-c", code]


def test_research_is_previewed_and_then_kept_to_the_claims_that_bear_load(ask, server, five):
    split(server)
    ask.write("notes.txt", "Vacuum took 4 s.")
    flags = ["--researcher", f"command:{shlex.join(python(SEARCH))}", "--research-query", "SKIP LOCKED limits"]
    plan = ask("tau-dag", QUEUE, "--rounds", 2, "--evidence", "notes.txt", *flags, "--json")
    assert "“SKIP LOCKED limits”" in plan.json["preview"]["research"][0]
    assert "SKIP LOCKED limits" in plan.err
    done = ask("run", "latest", "--json")
    assert [each["queries"] for each in done.synthesis["research"]] == [
        ["SKIP LOCKED limits"],
        ["Redis lost jobs in March."],
    ]
    first = {got.prompt.partition("\nHandler:")[0] for got in server.received[:5]}
    assert len(first) == 1
    assert "Vacuum took 4 s." in (sent := first.pop())
    assert 'reported at "https://docs.example/0":\n> About SKIP LOCKED limits\n> # Brief' in sent
    assert "> About Redis lost jobs in March." in packets(server, 2)[0]
    assert done.code == 0
    assert not done.synthesis["checked_claims"]
    assert ask("panel-audit", "latest").code == 0


def test_failed_research_is_told_to_the_seats_and_degrades_the_run(ask, server, five):
    done = ask.roundtable("--researcher", f"command:{shlex.join(python('exit(3)'))}")
    assert done.json["status"] == "DEGRADED"
    assert "research is missing" in done.json["detail"]
    assert "The research failed" in server.received[0].prompt
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize("workflow", ["one-shot", "critique"])
def test_failed_research_degrades_the_other_workflows_too(ask, server, five, workflow):
    server.script("bravo", "VERDICT: PASS")
    seats = ["--handler", "alpha", "--handler", "bravo"]
    done = ask(workflow, QUEUE, *seats, "--researcher", f"command:{shlex.join(python('exit(3)'))}", "--yes", "--json")
    assert done.json["status"] == "DEGRADED"
    assert "research is missing" in done.json["detail"]


def test_a_check_keeps_no_seats_key_whatever_its_variable_is_called(ask, server, five):
    ask.roster(server.seats(*five, key_env="HOUSE"))
    ask.env["HOUSE"] = "sk-dummy-house"
    ask.roundtable()
    done = ask("check", "latest", "--json", "--", *python("import os; print(os.environ['HOUSE'])"), ask.env["HOUSE"])
    assert done.json["check"]["output"] == "[key]\n"
    assert "sk-dummy" not in done.out


def test_a_later_rounds_evidence_lists_what_it_skips_and_warns_of_keys(ask, five):
    ask.roundtable()
    for name in ("notes/a.txt", "notes/.env", "server.pem"):
        ask.write(name, "Some words.")
    shown = ask("revise", "latest", "--evidence", "notes", "--evidence", "server.pem").err
    assert "notes/.env (may hold keys)" in shown
    assert "server.pem looks like a key file" in shown


def test_a_check_marks_its_claim_and_rewrites_no_sealed_file(ask, server, five):
    done = ask.roundtable()
    sealed = {path: path.read_bytes() for path in done.run_dir.rglob("*") if path.is_file()}
    leak = python("import os; print('x' * 99_999, os.environ['MY_TOKEN'])")
    held = ask("check", "latest", "--claim", "1", "--", *leak, "--json", env={"MY_TOKEN": "hunter2-hunter2"})
    assert held.code == 0
    assert "claim-1 held" in held.out
    assert ask("check", "latest", "--claim", "claim-2", "--", *python("exit('no lock')")).code == 1
    assert ask("check", "latest", "--claim", "2", "--timeout", 0.2, "--", *python("while 1: pass")).code == 4
    for words, cause in [(["--claim", "9", "--", "true"], "claim-1, claim-2"), (["--", "nonesuch"], "Cannot run")]:
        refused = ask("check", "latest", *words)
        assert refused.code == 2
        assert cause in refused.err

    told = ask("show", "latest", "--json").synthesis
    assert [claim["checked"] for claim in told["claims"]] == ["held", "refuted"]
    assert not told["unverified_claims"]
    assert len(told["checks"]) == 3
    assert told["checks"][0]["output"].endswith("x [key]\n")
    assert all(path.read_bytes() == data for path, data in sealed.items())
    assert ask("panel-audit", "latest", "--seal", done.json["seal"]).code == 0
    ask("revise", "latest", "--yes")
    assert "Check 2: REFUTED" in (sent := packets(server, 2)[0])
    assert "nobody has checked" not in sent

    last = done.run_dir / "addenda/3.json"
    last.write_text(last.read_text().replace('"unfinished"', '"held"'))
    assert "addenda/3.json" in ask("panel-audit", done.run_dir).out
    (done.run_dir / "addenda/1.json").unlink()
    assert ask("panel-audit", done.run_dir).code == 1


def test_only_a_person_decides_and_choosing_otherwise_needs_a_reason(ask, server, five):
    ask.roundtable()
    for flags, cause in [
        ([], "Only a person"),
        (["--accept"], "Only a person"),
        (["--choose", "opt-1", "--yes"], "reason"),
        (["--choose", "opt-7", "--reason", "x", "--yes"], "no option"),
        (["--accept", "--close", "--yes"], "Give one"),
    ]:
        refused = ask("decide", "latest", *flags)
        assert refused.code == 2
        assert cause in refused.err
    assert ask("decide", "latest", "--accept", "--yes", "--json").json["decision"]["option"] == "opt-2"
    terminal = Terminal(ask, "decide", "latest")
    for prompt, keys in [("your own choice:", "opt-3"), ("Why?", "The contract came early."), ("[y/N]", "y")]:
        terminal.expect(prompt)
        terminal.type(f"{keys}\n")
    assert terminal.wait() == 0
    made = ask("show", "latest", "--json").synthesis["decisions"]
    assert [(each["action"], each["confirmed"]) for each in made] == [("accepted", "flag"), ("overrode", "terminal")]
    assert "Chose: “Adopt a managed queue”" in ask("show", "latest").out[:800]


def test_a_record_replaces_only_its_own_files_and_goes_stale_with_its_attachments(ask, server, five):
    split(server)
    ask.write("src/queue.py", "WORKERS = 4\n")
    done = ask.roundtable("--attach-file", "src/queue.py")
    exported = ask("export", "latest", "docs/adr", "--json").json
    ask("decide", "latest", "--close", "--reason", "Later --> <b>maybe</b>", "--yes")
    assert ask("export", "latest", "docs/adr", "--json").json == exported
    record, index = (ask.cwd / "docs/adr" / name for name in (f"{done.run_dir.name}.md", "index.md"))
    text = record.read_text()
    wanted = ("background jobs", "Redis is enough.", "A kill test loses a job.", "Run a kill test", done.json["seal"])
    assert all(words in text for words in wanted)
    assert "<b>" not in text.replace("\\<", "")
    assert str(ask.cwd) not in text
    assert "Closed with no choice" in index.read_text()
    assert record.name in index.read_text()

    # A colleague's clone, with other line ends and none of the runs.
    clone = shutil.copytree(ask.cwd, ask.home / "clone")
    for path in (clone / "src/queue.py", *(clone / "docs/adr").iterdir()):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert ask("export", "--check", clone / "docs/adr", "--json").json == {"ok": True, "records": 1, "stale": []}
    (clone / "src/queue.py").write_text("WORKERS = 8\n")
    stale = ask("export", "--check", clone / "docs/adr")
    assert stale.code == 1
    assert f"{record.name}: ../../src/queue.py has changed" in stale.out

    index.write_text("My own index.")
    assert ask("export", "latest", "docs/adr").code == 0
    assert index.read_text() == "My own index."
    record.write_text(f"{text}My own words.")
    assert ask("export", "latest", "docs/adr").code == 2
    assert record.read_text().endswith("My own words.")
    (done.folder("echo") / "response.md").write_text(json.dumps("I agree."))
    assert ask("export", "latest", "elsewhere").code == 2
    assert not (ask.cwd / "elsewhere").exists()


def test_a_check_on_an_unfinished_run_is_refused_and_harms_nothing(ask, five):
    ask("tau-dag", QUEUE, "--ask-id", "early")
    refused = ask("check", "early", "--", *python("open('ran', 'w')"))
    assert refused.code == 2
    assert "has not finished" in refused.err
    assert not (ask.cwd / "ran").exists()
    assert ask("run", "early").code == ask("panel-audit", "early").code == 0


def test_a_mistyped_check_refutes_nothing_and_a_later_reading_of_the_same_words_keeps_a_real_one(ask, server, five):
    split(server)
    ask.roundtable()

    def check(script):
        return ask("check", "latest", "--claim", 1, "--", "/bin/sh", "-c", script).code

    assert check("grpe x") == 4
    assert not ask("show", "latest", "--json").synthesis["checked_claims"]
    assert [check("exit 0"), check("exit 1"), check("grpe x")] == [0, 1, 4]
    first_screen = ask("show", "latest").out.partition("\n\n")[0]
    assert re.findall(r"(held|refuted|unfinished): “", first_screen) == ["refuted"]
    later = ask("revise", "latest", "--yes", "--json").synthesis
    assert [claim["checked"] for claim in later["claims"] if "March" in claim["text"]] == ["refuted"] * 2


def test_a_check_of_a_folder_with_no_record_does_not_pass(ask, five):
    ask.roundtable()
    ask("export", "latest", "docs/adr")
    refused = ask("export", "--check", "docs")
    assert refused.code == 2
    assert "no decision record" in refused.err


def test_a_number_typed_at_the_decision_is_not_recorded_as_a_choice(ask, five):
    ask.roundtable()
    terminal = Terminal(ask, "decide", "latest")
    terminal.expect("your own choice:")
    terminal.type("1\n")
    assert terminal.wait() == 2
    assert ask("show", "latest", "--json").synthesis["decisions"] == []
