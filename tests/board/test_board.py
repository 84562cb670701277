"""The board, in real Chromium, on a real server whose runs are real processes."""

import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.board import driving, story
from tests.board.driving import fits_a_phone, press, reach, status_is
from tests.support.server import answer, delta, error
from tests.support.user import QUEUE

SCRIPT = "<script>window.pwned = 1</script> <img src=x onerror='window.pwned = 1'>"


def test_by_keyboard_alone_a_new_brief_becomes_an_exported_decision(ask, server, board, page):
    def enter(name, role="button"):
        reach(page, page.get_by_role(role, name=name, exact=True))
        page.keyboard.press("Enter")

    def fill(label, text):
        reach(page, page.get_by_label(label, exact=True))
        page.keyboard.type(text) if len(text) < 12 else page.keyboard.insert_text(text)

    story.seat(ask, server)
    page.goto(board.link)
    enter("Write the first brief", "link")
    fill("Question", "Where should our jobs live?")
    fill("Options", "- Keep Redis\n- Move to PostgreSQL")
    fill("mood of bravo", "s")
    mood = page.get_by_label("mood of bravo").input_value()
    fill("Rounds", "Up to 2")
    enter("Preview")
    expect(page.get_by_role("alert")).to_contain_text("lacks its goal")
    page.reload()  # what was typed is kept
    fill("Goal", "No accepted job is lost.")
    assert fits_a_phone(page)
    enter("Preview")

    status_is(page, "READY")
    for words in ("at most $", "5 of 5 ready", f"bravo (simplicity, {mood})", "opt-2 Move to PostgreSQL", "r2-packet"):
        expect(page.locator("main")).to_contain_text(words)
    assert mood
    assert not server.received
    enter("Start")

    status_is(page, "WAITING FOR YOU")
    clock = page.get_by_role("timer")
    expect(clock).to_have_text(re.compile(r"^[2-4]:\d\d$"))
    fill("Are the jobs safe to run twice?", "Yes, each has a key.")
    page.reload()
    enter("Five more minutes")
    expect(clock).to_have_text(re.compile(r"^([6-9]|10):\d\d$"))
    assert fits_a_phone(page)
    enter("Send and go on")

    status_is(page, "PASS")
    assert "Answered by the person:\n> Yes, each has a key." in server.calls("delta", readings=False)[1].prompt
    expect(page.locator(".moves tr", has_text="echo")).to_have_text(re.compile(r"opt-1\s+opt-2\s+moved"))
    enter("delta: against claim-6", "link")
    expect(page.locator(".drawer mark").first).to_be_in_viewport()
    page.keyboard.press("Escape")
    enter("Decide")
    page.keyboard.press("ArrowDown")  # from Accept to the other option
    enter("Record it")
    expect(page.get_by_role("alert")).to_contain_text("needs both your choice and a reason")
    fill("Reason", "We cannot spare the month.")
    enter("Record it")
    expect(page.locator(".short")).to_contain_text("We cannot spare the month.")
    with page.expect_download() as saved:
        enter("Download the record", "link")
    record = Path(saved.value.path()).read_text()
    assert all(words in record for words in ("Where should our jobs live?", "Keep Redis", "cannot spare the month"))
    made = ask("show", "latest", "--json").synthesis["decisions"]
    assert [(each["action"], each["option"], each["confirmed"]) for each in made] == [("overrode", "opt-1", "board")]
    assert ask("panel-audit", "latest").code == 0


def test_a_terminals_run_outlives_a_reload_and_a_restart_and_can_be_stopped_resumed_and_finished(
    ask, server, five, board, page
):
    def half_said(got):
        got.stream(delta(f"So far {SCRIPT} and"))
        server.released.wait(120)

    def is_midway():
        expect(page.locator(".status")).to_contain_text("3 of 5 answers are in, and 1 seat did not count")
        expect(page.locator("#lane-handler-alpha")).to_contain_text(SCRIPT)
        expect(page.locator("#lane-handler-echo")).to_contain_text(f"So far {SCRIPT}")
        assert page.evaluate("window.pwned") is None
        assert not page.locator("main :is(script, img)").count()

    server.script("alpha", answer("opt-1", SCRIPT))
    server.script("delta", error(400))
    server.script("echo", half_said)
    page.goto(board.link)
    ask.roundtable("--detach")
    expect(page.locator("#runs li")).to_contain_text("running")
    page.locator("#runs a").click()
    is_midway()
    page.reload()
    is_midway()
    assert fits_a_phone(page)
    with board.client() as client:
        assert client.post(f"{page.url}/delete").status_code == 400

    address = page.url
    board.kill()
    expect(page.locator("#offline")).to_be_visible()
    with driving.Board(ask, board.port) as again:
        other = page.context.new_page()
        other.goto(address)  # the old token died with its server
        expect(other.get_by_role("heading", name="This board needs its launch link")).to_be_visible()
        other.goto(again.link.replace("127.0.0.1", "localhost"))
        other.goto(address.replace("127.0.0.1", "localhost"))
        expect(other.locator("#lane-handler-echo")).to_contain_text("So far")
        other.goto(again.link)
        other.close()
        expect(page.locator("#offline")).to_be_hidden()
        is_midway()

        press(page, "Stop")
        press(page, "Resume")
        is_midway()
        page.once("dialog", lambda asked: asked.accept())
        press(page, "Finish now")
        status_is(page, "DEGRADED")
        assert [len(server.calls(seat, readings=False)) for seat in five] == [1, 1, 1, 1, 2]
        expect(page.locator(".short")).to_contain_text(SCRIPT)
        assert page.evaluate("window.pwned") is None


def test_an_ended_run_is_retried_revised_accepted_and_deleted(ask, server, five, board, page):
    server.script("echo", error(401), answer("opt-1"))
    first = ask.roundtable().run_dir
    page.goto(f"{board.url}/runs/{first.name}?{board.link.partition('?')[2]}")
    assert "token" not in page.url
    press(page, "Retry what is missing")
    press(page, "Start")
    status_is(page, "PASS")

    press(page, "Another round")
    page.get_by_label("What should they settle?").fill("Is vacuum a danger?")
    press(page, "Preview")
    press(page, "Start")
    press(page, "Send and go on")
    status_is(page, "PASS")
    asked = server.calls("alpha", readings=False)
    assert len(asked) == 2
    assert "Is vacuum a danger?" in asked[1].prompt
    press(page, "Decide")
    page.get_by_role("radio", name="Accept").check()
    press(page, "Record it")
    expect(page.locator(".short")).to_contain_text("Accepted: “")

    press(page, "Runs", "link")
    expect(page.locator("#runs li").first).to_contain_text("decided")
    page.once("dialog", lambda asked: asked.dismiss())
    page.locator("#runs button").first.click()
    assert len(list(ask.runs.iterdir())) == 3

    for day in range(52):
        shutil.copytree(
            first, ask.runs / f"200001{day:02}-000000-000-old", ignore=shutil.ignore_patterns("*-artifacts")
        )
    page.once("dialog", lambda asked: asked.accept())
    page.locator("#runs button").first.click()
    expect(page.locator("#runs li").first).to_have_id("run-20000151-000000-000-old")
    assert len(list(ask.runs.iterdir())) == 52
    expect(page.locator("#runs li")).to_have_count(50)
    press(page, "Older", "link")
    expect(page.locator("#runs li")).to_have_count(2)
    page.get_by_role("searchbox").fill("20000117")
    press(page, "Search")
    expect(page.locator("#runs li")).to_have_count(1)


def test_with_no_roster_it_offers_the_starter_panel_and_takes_a_pasted_brief_and_files(ask, server, page):
    with driving.Board(ask) as board:
        page.goto(board.link)
        page.goto(f"{board.url}/new")
        expect(page.get_by_role("radio", name="starter")).to_be_checked()
        expect(page.locator("[name=seat]:checked")).to_have_count(5)
        expect(page.locator("#caveat")).to_contain_text("demonstration")
        page.get_by_label("Question", exact=True).fill(Path(QUEUE).read_text())
        page.get_by_label("Files", exact=True).set_input_files(ask.write("notes.txt", "\ufeffCafé\r\n"))
        press(page, "Preview")
        expect(page.locator("main")).to_contain_text("opt-3 Adopt a managed queue")
        packet = next(ask.runs.glob("*/node-artifacts/packet/packet.md")).read_bytes().decode()
        assert "\nCafé\n" in packet
