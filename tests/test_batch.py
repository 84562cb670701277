"""A file of briefs through one panel."""

import csv
import json
import re
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from ask.records.errors import BadInput
from ask.request import rows
from tests.conftest import FIVE
from tests.support.kills import finished_calls, killed
from tests.support.server import answer, delta, error, reading
from tests.support.terminal import Terminal
from tests.support.user import ROOT, wait_until
from tests.test_money import DOLLAR, costing

TICKETS = ROOT / "examples" / "tickets.csv"
THREE = FIVE[:3]


def briefs(ask, *numbers):
    each = (
        {"id": n, "objective": f"Is case {n} sound?", "immutable_goal": "Safe.", "options": ["Yes", "No"]}
        for n in numbers
    )
    return ask.write("cases.jsonl", "".join(f"{json.dumps(row)}\n" for row in each))


def batch(ask, *flags):
    return ask("batch", "cases.jsonl", "--yes", "--json", *flags)


def results(done):
    return [json.loads(line) for line in Path(done.json["results"]).read_text().splitlines()]


def cases_asked(server):
    return Counter(int(re.search(r"Is case (\d+) sound", got.prompt)[1]) for got in server.received)


def test_each_brief_gets_a_row_and_a_run_and_a_bad_row_stops_no_other(ask, server, five):
    server.script("echo", answer("opt-1"))
    advice = {"option": "opt-2", "text": "=HYPERLINK(A1);@SUM(A2)", "because": ["A1"]}
    for seat in five:
        server.readers(seat, reading(recommendation=advice))
    secret = ask.write("secret.md", "Objective: the secret\nImmutable goal: none")
    more = f'no-goal,Why?\n"open,Why not?,Safe.\n-1+1,{secret},Safe.,Yes; No\n'
    ask.write("tickets.csv", TICKETS.read_text() + more)
    refused = ask("batch", "tickets.csv")
    assert refused.code == 2
    assert "--yes" in refused.err
    assert not server.received
    assert "4 to ask, 2 unusable" in refused.err
    assert "24 planned" in refused.err
    assert "line 6: It has no goal" in refused.err

    done = ask("batch", "tickets.csv", "--yes", "--json", "--out", "out.csv")
    assert (done.code, done.json["counts"], done.json["calls"]) == (4, {"PASS": 4, "BAD_INPUT": 2}, 24)
    with (ask.cwd / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [(row["line"], row["id"], row["status"]) for row in table] == [
        ("2", "T-101", "PASS"),
        ("4", "T-102", "PASS"),
        ("5", "T-103", "PASS"),
        ("6", "no-goal", "BAD_INPUT"),
        ("7", "", "BAD_INPUT"),
        ("8", "'-1+1", "PASS"),
    ]
    row = table[1]
    assert (row["agreement"], row["choice_text"], row["dissent"]) == ("majority", "In object storage", "echo")
    assert row["recommendation"] == "'=HYPERLINK(A1);'@SUM(A2)"
    assert "quotes" in table[4]["detail"]
    assert not any("the secret" in got.prompt for got in server.received)
    assert ask("panel-audit", row["run_dir"], "--seal", row["seal"]).code == 0

    edited = ask.write("out.csv", (ask.cwd / "out.csv").read_bytes() + b"my notes\n")
    for out, cause in [("out.csv", "edited since"), ("tickets.csv", "the file of briefs"), ("no/out.csv", "folder")]:
        kept = ask("batch", "tickets.csv", "--yes", "--out", out)
        assert kept.code == 2
        assert cause in kept.err
    assert edited.read_bytes().endswith(b"my notes\n")
    assert len(server.received) == 24


def test_no_kill_edit_or_reordering_repeats_a_finished_call(ask, server):
    ask.roster(server.seats(*THREE))
    briefs(ask, 1, 2, 3)
    assert killed(ask, "batch", "cases.jsonl", "--yes", at=2, ending="compile-status.json")
    assert killed(ask, "batch", "cases.jsonl", "--yes", at=6, ending="attempt-1.json")
    saved = [path for run in ask.runs.glob("batches/*/*/") for path in finished_calls(run)]
    assert len(saved) == 5
    server.forget()
    briefs(ask, 3, 4, 2, 4, 1)
    ask.roster(server.seats(*THREE, timeout_s=500))
    done = batch(ask)
    assert done.code == 0
    assert len(server.received) == 4 * 4 - 5
    assert [row["id"] for row in results(done)] == ["3", "4", "2", "4", "1"]

    Path(results(done)[0]["run_dir"], "node-artifacts/handler-alpha/response.md").write_text("Forged.")
    again = results(batch(ask))
    assert [row["status"] for row in again] == ["NEEDS_ATTENTION", *["PASS"] * 4]
    assert "response.md" in again[0]["detail"]
    assert len(server.received) == 11


def test_one_budget_holds_for_all_briefs_and_across_a_resume(ask, server):
    ask.roster(server.seats(*THREE, **DOLLAR))
    for seat in THREE:
        server.script(seat, costing(0.5))
        server.readers(seat, costing(0.5))
    briefs(ask, 1, 2, 3)
    done = batch(ask, "--max-spend", 7)
    assert (done.json["counts"], done.json["cost_usd"]) == ({"PASS": 2, "BLOCKED": 1}, 4)
    assert done.json["preview"]["left"]["cost_worst_case_usd"] == 3 * 10
    assert results(done)[0]["cost_usd"] == 2
    same = batch(ask, "--max-spend", 7)
    assert same.json["status"] == "BLOCKED"
    assert "--max-spend is 7" in results(same)[2]["detail"]
    assert cases_asked(server) == {1: 4, 2: 4}
    assert batch(ask, "--max-spend", 8).json["status"] == "PASS"
    assert cases_asked(server) == {1: 4, 2: 4, 3: 4}


def test_each_provider_has_its_own_limit_on_calls_at_once(ask, server):
    ask.roster(server.seats(*THREE) | server.seats("delta", "echo", provider="ollama"))
    now, most, lock = Counter(), Counter(), threading.Lock()

    def counted(got):
        provider = "custom" if got.model in THREE else "ollama"
        with lock:
            now[provider] += 1
            most[provider] = max(most[provider], now[provider])
        wait_until(lambda: most["custom"] >= 4 and most["ollama"] >= 2, "calls of two briefs at once", 20)
        time.sleep(0.05)
        with lock:
            now[provider] -= 1
        return answer()

    for seat in FIVE:
        server.script(seat, counted)
    briefs(ask, 1, 2, 3)
    assert "Did you mean 'ollama'" in batch(ask, "--parallel", "olama=2").json["error"]
    assert batch(ask, "--parallel", 4, "--parallel", "ollama=2", "--synthesizer", "none").code == 0
    assert most == {"custom": 4, "ollama": 2}


def test_an_account_that_runs_dry_leaves_the_rest_unasked(ask, server):
    ask.roster(server.seats(*THREE))
    server.script("alpha", error(402, "no credit"))
    briefs(ask, 1, 2, 3)
    done = batch(ask, "--parallel", 1)
    assert done.json["counts"] == {"NEEDS_ATTENTION": 1, "BLOCKED": 2}
    assert "no credit" in results(done)[2]["detail"]
    assert cases_asked(server) == {1: 3}


def test_retry_fetches_late_seats_and_takes_up_a_mended_roster_entry(ask, server, five):
    server.script("echo", server.held(answer()))
    briefs(ask, 1)
    first = results(batch(ask, "--grace", 1))
    assert (first[0]["status"], first[0]["missing"]) == ("DEGRADED", ["echo"])
    server.script("echo", answer())
    server.received.clear()
    ask.roster(server.seats(*five) | server.seats("echo", max_tokens=777))
    done = batch(ask, "--grace", 1, "--retry")
    assert done.code == 0
    assert done.json["preview"]["left"]["calls_planned"] == len(server.received) == 2
    assert 777 in server.calls("echo")[0].body.values()
    assert ask("panel-audit", results(done)[0]["run_dir"]).code == 0


def test_it_asks_once_shows_a_bar_and_stops_cleanly_on_ctrl_c(ask, server):
    ask.roster(server.seats(*THREE))
    server.script("alpha", answer(), server.held(answer()))
    briefs(ask, 1, 2, 3)
    terminal = Terminal(ask, "batch", "cases.jsonl", "--parallel", 1, "--out", "out.jsonl")
    terminal.expect("Send them? [y/N]")
    terminal.type("y\n")
    terminal.expect("1/3")
    wait_until(lambda: len(server.calls("alpha", readings=False)) == 2, "the second brief")
    assert "Another process" in batch(ask).json["error"]
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.wait() == 4
    assert b"The same command goes on" in terminal.seen
    statuses = [json.loads(line)["status"] for line in (ask.cwd / "out.jsonl").read_text().splitlines()]
    assert statuses == ["PASS", "NEEDS_ATTENTION", "READY"]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with (tmp_path / name).open("rb") as file:
        return list(rows.read(file, name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,objective,immutable_goal,options\n7,"Café, or\n""tea""?",Safe.,Yes; No\n'),
        (
            "a.csv",
            '\ufeffID;Objective;Immutable goal;OPTIONS;;\r\n;;;;;\r\n7;"Café, or\r\n""tea""?";Safe.;"Yes; No";;\r\n',
        ),
        ("a.txt", 'Our cases\n\nid\t objective \tacceptance bar\toptions\r7\t"Café, or\n""tea""?"\t Safe. \t"Yes\nNo"'),
        ("a.csv", '```csv\nid, brief, options\n7, "Café, or\n""tea""?\nImmutable goal: Safe.", Yes | No\n```'),
        (
            "a.jsonl",
            '\ufeff\r\n{"id": 7, "brief": "Café, or\\r\\n\\"tea\\"?\\nImmutable goal: Safe.\\nOptions: Yes; No"}\r\n',
        ),
        (
            "a.json",
            '{"ID": "7", "brief": {"objective": "Café, or\\n\\"tea\\"?"}, '
            '"Immutable goal": "Safe.", "options": ["Yes", "No"], "x": null}',
        ),
    ],
)
def test_a_file_as_it_is_really_saved_gives_the_same_brief(tmp_path, name, content):
    (row,) = read(tmp_path, name, content)
    wanted = {"objective": 'Café, or\n"tea"?', "immutable_goal": "Safe.", "options": ["Yes", "No"]}
    assert (row.id, row.brief.model_dump(exclude_defaults=True)) == ("7", wanted)


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("a.csv", b"1,Tea, or coffee?", "header does not name"),
        ("a.csv", b'1,"Tea?', "quotes do not pair up"),
        ("a.csv", b"1,Caf\xe9?", "not UTF-8"),
        ("a.csv", b"1," + b"x" * 9_000_000, "8 MiB"),
        ("a.jsonl", b'{"brief": "Tea?"', "not valid JSON"),
        ("a.jsonl", b'{"brief": "Tea?", "brief": "Coffee?"}', "twice"),
        ("a.jsonl", b'{"brief": "\\ud800"}', "not UTF-8"),
        ("a.jsonl", b'{"x":' + b"[" * 100_000, "too deeply"),
        ("a.jsonl", b"3", "not a JSON object"),
        ("a.jsonl", b'{"brief": "' + b"x" * 9_000_000, "8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_names_its_line_and_cause_and_the_next_is_read(tmp_path, name, bad, cause):
    top, good = (b"id,brief", b'2,"Milk, then?"') if name == "a.csv" else (b"", b'{"brief": "Milk, then?"}')
    first, second = read(tmp_path, name, b"\n".join([top, bad, good]))
    assert (first.line, first.brief) == (2, None)
    assert cause in first.problem
    assert (second.line, second.brief.objective) == (3, "Milk, then?")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,topic\n1,Tea?", "no header with a `brief`"),
        ("a.csv", "brief,Immutable goal,acceptance bar\n", "two columns mean 'immutable_goal'"),
        ("a.csv", "brief\nTea?".encode("utf-16"), "CSV UTF-8"),
        ("a.json", '[\n{"brief": "Tea?"}\n]', "not JSON Lines"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, name, content)


def test_a_worst_case_is_not_told_as_what_was_spent(ask, server):
    ask.roster(server.seats(*FIVE, retries=0, **DOLLAR))
    for seat in FIVE:
        server.script(seat, costing(0.25))
    server.script("echo", lambda got: got.stream(delta("Half a")))
    briefs(ask, 1)
    told = ask("batch", "cases.jsonl", "--yes", "--synthesizer", "none")
    assert "$1.00 known and at most $2.00" in told.out


@pytest.mark.parametrize(
    ("name", "top", "piece", "count"),
    [("a.csv", b'id,brief\n1,"', b"Line of a log, and no brief.\n", 300_000), ("a.jsonl", b"\n", b"x", 80_000_000)],
)
def test_a_file_is_refused_where_the_end_of_a_row_that_is_too_long_cannot_be_found(tmp_path, name, top, piece, count):
    with pytest.raises(BadInput, match=r"line 2: .*8 MiB"):
        read(tmp_path, name, top + piece * count + b'"')
