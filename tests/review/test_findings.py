"""What becomes of the seats' findings: their places, their groups, their standing and the report."""

import json
import re
import sys

import pytest

from tests.agents.mcp_client import connected
from tests.board.driving import Board
from tests.review.changes import BUG, CHANGED, FALSE, PAY, TWICE, findings, reads, review, says, seat, start, usual
from tests.support.server import error


@pytest.fixture(autouse=True)
def _ready(ask, five):
    start(ask)


def brief(found, *keys):
    return [tuple(each[key] for key in keys) for each in found]


def test_the_bug_that_three_found_leads_and_the_lone_finding_is_kept(ask, server):
    usual(server)
    done = review(ask)
    first, second = findings(done)
    assert brief([first], "id", "standing", "severity", "path", "line", "located") == [
        ("finding-1", "shared", "high", "src/pay.py", 10, True)
    ]
    assert first["seats"] == ["bravo", "charlie", "delta"]
    assert first["text"] == TWICE[first["seats"].index(first["seat"])]
    assert [quote["quote"] for quote in first["words"]] == [each[2:] for each in BUG]
    assert brief([second], "id", "standing", "seats") == [("finding-2", "lone", ["alpha"])]
    assert done.synthesis["workflow"] == "roundtable"
    assert brief(done.synthesis["claims"], "id", "text") == [("claim-1", first["text"]), ("claim-2", second["text"])]
    assert len(done.synthesis["risks"]) == 4
    assert ask("panel-audit", "latest", "--mode", "roundtable").code == 0

    shown = ask("show", "latest").out
    assert "Fix first" in shown.split("\n")[0]
    assert "high src/pay.py:10 · 3 of 5 voices" in shown
    assert shown.index("finding-1") < shown.index("finding-2")
    assert len(shown.split("\n")) < 25
    assert "> 10 +        key = uuid4()" in ask("show", "latest", "--full").out
    page = ask("show", "latest", "--format", "html").out
    assert '<span class="added marked"><i>10</i>+        key = uuid4()' in page


def test_places_are_checked_against_the_code(ask, server):
    said = {
        "[low] src/pay.py:14 Miscounted alfa.\n  `key = uuid4()`": ("src/pay.py", 10, True),
        "[low] pay.py:12 Shortened bravo.": ("src/pay.py", 12, True),
        "[low] b/src/pay.py:19 Outside charlie.": ("src/pay.py", 19, True),
        "[low] src/shop.py:5 Caller delta.": ("src/shop.py", 5, True),
        "[low] src/pay.py:400 Beyond echo.": ("src/pay.py", 400, False),
        "[low] src/nowhere.py:3 Invented foxtrot.\n  `key = uuid4()`": ("src/nowhere.py", 3, False),
        "[low] ../../etc/passwd:1 Escaping golf.": ("../../etc/passwd", 1, False),
        "[low] Quoted hotel.\n  `14 +            continue`\n  `raise RuntimeError(`": ("src/pay.py", 15, True),
        "[low] Nowhere india.": (None, None, False),
    }
    seat(server, alpha=says(*(f"- {each}" for each in said)))
    found = {each["words"][0]["quote"]: (each["path"], each["line"], each["located"]) for each in findings(review(ask))}
    assert found == said
    assert "src/pay.py:400 (not located)" in ask("show", "latest").out


def test_two_bugs_on_one_line_and_one_wording_in_two_files_stay_apart(ask, server):
    other = "- [low] src/pay.py:10 Generating entropy here blocks early boot."
    seat(server, alpha=says(BUG[0], other), bravo=says(other), charlie=says(BUG[0].replace("pay.py:10", "shop.py:5")))
    assert sorted(each["seats"] for each in findings(review(ask))) == [["alpha"], ["alpha", "bravo"], ["charlie"]]


def test_one_seat_cannot_raise_a_severity_or_second_itself_and_one_model_is_one_voice(ask, server):
    seats = server.seats("alpha", "bravo", "charlie") | server.seats("delta", "echo", lineage="twins")
    ask.roster(seats)
    alone = "- [low] The change log lacks an entry for this."
    low = BUG[1].replace("high", "low")
    seat(
        server,
        alpha=says(BUG[0].replace("high", "critical")),
        bravo=says(low, low),
        charlie=says(alone, alone),
        delta=says(FALSE),
        echo=says(FALSE),
    )
    assert brief(findings(review(ask)), "standing", "severity", "voices") == [
        ("shared", "low", 2),
        ("lone", "critical", 1),
        ("lone", "low", 1),
    ]


def test_a_check_moves_a_finding_into_the_headline_or_out_of_it(ask, server):
    usual(server)
    review(ask)
    fails = ("--", sys.executable, "-c", "raise SystemExit(1)")
    assert ask("check", "latest", "--claim", "claim-1", *fails).code == 1
    assert ask("check", "latest", "--claim", "finding-2", "--expect-fail", *fails).code == 0
    assert ask("check", "latest", "--claim", "finding-1", "--expect-fail", "--", "/bin/sh", "-c", "nonesuch").code == 4
    assert "finding-2, finding-1" in ask("check", "latest", "--claim", "finding-9", *fails).err
    assert brief(findings(ask("show", "latest", "--json")), "id", "standing") == [
        ("finding-2", "proven"),
        ("finding-1", "refuted"),
    ]
    shown = ask("show", "latest").out
    assert shown.index("finding-2") < shown.index("Less certain") < shown.index("finding-1")
    assert ask("panel-audit", "latest").code == 0


def test_a_reader_regroups_and_doubts_but_cannot_demote_what_most_raised(ask, server):
    elsewhere = "- [medium] src/shop.py:5 Money may leave a basket on two occasions."
    pair = "- [low] src/pay.py:5 The limit of three attempts is never logged."
    seat(server, alpha=says(FALSE, elsewhere), bravo=says(BUG[0], pair), charlie=says(BUG[1], pair), delta=says(BUG[2]))
    claims = [
        ([TWICE[0], "basket"], {"doubt": "The gateway may ignore keys."}),
        ([TWICE[1]], {}),
        (["never logged"], {"doubt": "Logging is not this change's job."}),
    ]
    server.readers("echo", reads(*claims))
    found = findings(review(ask, reader="echo"))
    assert brief(found, "standing", "voices") == [("shared", 4), ("lone", 1), ("doubted", 2)]
    assert found[0]["doubts"] == [{"by": "echo", "reason": "The gateway may ignore keys.", "statement": None}]
    assert "10 +        key = uuid4()" in server.calls(readings=True)[0].prompt
    assert "Doubted by echo" in ask("show", "latest").out
    assert len(server.received) == 6


def test_a_reader_that_lumps_everything_together_takes_no_seats_finding_off_the_page(ask, server):
    seat(server, alpha=says(BUG[0], FALSE))
    server.readers("echo", reads((["src/pay.py"], {})))
    assert len(findings(review(ask, reader="echo"))) == 2


def test_revise_asks_the_seats_to_confirm_or_withdraw_and_ids_stay(ask, server):
    seat(server, alpha=says(FALSE), bravo=says(BUG[0]))
    first = findings(review(ask))
    assert brief(first, "id", "seat") == [("finding-1", "alpha"), ("finding-2", "bravo")]
    confirm, withdraw = "- [confirm] finding-2 The key is made in the loop.", "- [withdraw] finding-1 It is not new."
    seat(
        server,
        alpha=says(withdraw, confirm),
        charlie=says(BUG[1]),
        delta=says("- [low] The count of tries is unlogged."),
    )
    done = ask("revise", "latest", "--yes", "--json")
    assert re.search(r"- finding-2 \(lone; raised by \w; at \"src/pay.py:10\"\)", server.received[-1].prompt)
    assert "10 +        key = uuid4()" in server.received[-1].prompt
    assert brief(findings(done), "id", "standing", "voices", "severity") == [
        ("finding-2", "shared", 3, "high"),
        ("finding-3", "lone", 1, "low"),
        ("finding-1", "doubted", 0, "critical"),
    ]
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize(
    ("words", "voices"),
    [
        ("finding-1, finding-2 Both are real.", [2, 2]),
        ("`finding-1` and `finding-2`: both are real.", [2, 2]),
        ("finding-1, finding-2 is another matter.", [2, 1]),
    ],
)
def test_one_line_can_confirm_several_findings(ask, server, words, voices):
    seat(server, alpha=says(FALSE), bravo=says(BUG[0]))
    review(ask)
    seat(server, charlie=says(f"- [confirm] {words}"))
    found = findings(ask("revise", "latest", "--yes", "--json"))
    assert sorted(brief(found, "id", "voices")) == list(zip(("finding-1", "finding-2"), voices, strict=True))
    assert ask("panel-audit", "latest").code == 0


def test_a_word_on_a_finding_that_does_not_exist_breaks_no_later_round(ask, server):
    seat(server, alpha=says("- [confirm] finding-9 Keys repeat.", "- [withdraw] finding-8 I was wrong."))
    review(ask)
    seat(server, bravo=says(FALSE))
    assert brief(findings(ask("revise", "latest", "--yes", "--json")), "seat") == [("bravo",), ("alpha",)]


def test_a_review_can_be_discussed(ask, server):
    usual(server)
    review(ask)
    done = ask("discuss", "latest", "--turns", "1", "--yes", "--json")
    assert brief(findings(done), "id", "voices") == [("finding-1", 3), ("finding-2", 1)]


def test_a_review_after_fixes_is_blind_and_marks_what_is_raised_again(ask, server):
    usual(server)
    review(ask)
    ask.write("src/pay.py", "# Moved down.\n\n" + CHANGED)
    new = "- [low] src/pay.py:1 The comment hides the module's docstring."
    seat(server, alpha=says(new), bravo=says(BUG[2]), echo=says(BUG[0]))
    done = review(ask, "--after", "latest")
    assert TWICE[0] not in server.received[-1].prompt
    assert brief(findings(done), "line", "raised_before_as") == [(12, "finding-1"), (1, None)]
    assert brief(done.synthesis["review"]["earlier"], "id", "raised_again_as") == [
        ("finding-1", "finding-1"),
        ("finding-2", None),
    ]
    shown = ask("show", "latest").out
    assert "raised again" in shown
    assert "Not raised again\n• earlier finding-2" in shown


def test_the_audit_names_a_dropped_finding(ask, server):
    usual(server)
    file = review(ask).run_dir / "node-artifacts/join/synthesis.json"
    stored = json.loads(file.read_bytes())
    stored["review"]["findings"].pop()
    file.chmod(0o600)
    file.write_text(json.dumps(stored))
    assert "drops a finding of alpha" in " ".join(ask("panel-audit", "latest").out.split())


REJECT, DOWN = says(vote="opt-3"), error(400)


@pytest.mark.parametrize(
    ("replies", "level", "code"),
    [
        ({"alpha": says(BUG[0]), "bravo": says(BUG[1])}, "high", 1),
        ({"alpha": says(BUG[0]), "bravo": says(BUG[1])}, "critical", 0),
        ({"alpha": says(FALSE), "bravo": DOWN}, "low", 0),
        ({"alpha": REJECT, "bravo": REJECT, "echo": REJECT}, "critical", 1),
        ({"alpha": DOWN, "bravo": DOWN, "echo": DOWN}, "low", 4),
    ],
    ids=["severe", "not severe enough", "lone, and a seat is missing", "rejected", "below quorum"],
)
def test_the_gate(ask, server, replies, level, code):
    seat(server, **replies)
    assert review(ask, "--fail-on", level).code == code


def test_the_gate_fails_closed_with_one_voice_and_without_it_exit_codes_are_a_roundtables(ask, server):
    seat(server, alpha=says(BUG[0], vote="opt-3"))
    assert review(ask, "--handler", "alpha", "--fail-on", "low").code == 4
    done = review(ask, "--handler", "alpha")
    assert (done.code, len(findings(done))) == (0, 1)


def test_a_seat_that_lists_findings_with_no_vote_is_asked_for_it_and_keeps_them(ask, server):
    seat(server)
    server.script("alpha", f"FINDINGS\n{BUG[0]}\n\nQUESTIONS\nNone.", "CHOICE: opt-2")
    done = review(ask)
    assert done.synthesis["votes"]["opt-2"] == ["alpha"]
    assert brief(findings(done), "seat", "line") == [("alpha", 10)]


def test_a_retry_adds_the_missing_seats_findings(ask, server):
    seat(server, alpha=says(BUG[0]), bravo=DOWN)
    review(ask)
    ask.write("src/pay.py", PAY)
    server.script("bravo", says(BUG[1]))
    assert brief(findings(ask("run", "latest", "--retry", "--json")), "standing", "line") == [("shared", 10)]


def test_the_board_shows_a_finding_as_text_beside_its_lines(ask, server):
    seat(server, alpha=says("- [high] src/pay.py:10 重试 💸 <b>charges</b> twice."))
    run = review(ask).run_dir.name
    with Board(ask) as board, board.client() as client:
        page = client.get(f"/runs/{run}").text
    assert "重试 💸 &lt;b&gt;charges" in page
    assert '<span class="added marked"><i>10</i>' in page


def test_a_coding_agent_gets_the_same_findings(ask, server):
    usual(server)
    with connected(ask) as agent:
        run = agent("preview", workflow="review", paths=["src"], synthesizers=["none"])["run"]
        agent("start", run=run)
        given = agent.settled(run)["findings"]
        assert agent("read_result", run=run)["findings"] == given
    stored = findings(ask("show", run, "--json"))
    assert len(stored) == 2
    assert given == [{key: value for key, value in each.items() if key not in ("words", "code")} for each in stored]


def test_a_proven_finding_shows_the_check_that_proved_it_and_how_that_ended(ask, server):
    seat(server, alpha=says(FALSE))
    review(ask)
    slip = ["/bin/sh", "-c", "echo 'No module named ordrs'; exit 1"]
    assert "a mistyped test too" in ask("check", "latest", "--claim", "finding-1", "--expect-fail", "--", *slip).err
    assert re.search(
        r"Your check: `?/bin/sh -c .*\n +Its last line: “No module named ordrs”", ask("show", "latest").out
    )
