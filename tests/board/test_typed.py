"""On the board a decision is one thread, and nothing that a person typed is lost. All of this shares one board."""

import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

import ask as library
from ask.api import run_control
from ask.rundir import RunDir
from tests.board import driving
from tests.board.driving import fits_a_phone, press, reach, status_is
from tests.conftest import FIVE
from tests.support.server import ModelServer, answer, error
from tests.support.threads import Runs
from tests.support.user import QUEUE, User, wait_until
from tests.test_workflows import handlers, says

MARKDOWN = "## Plan\n- Use a bucket\n- Refill it\n\n| key | rate |\n|---|---|\n| ip | 5 |\n"


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    user = User(tmp_path_factory.mktemp("board"))
    with ModelServer() as server:
        user.roster(server.seats(*FIVE, price={"input": 2, "output": 10}))
        with driving.Board(user) as board, driving.tab(browser) as page:
            page.goto(board.link)
            yield SimpleNamespace(user=user, server=server, board=board, page=page, runs=Runs(user))


@pytest.fixture
def desk(shared):
    for seat in FIVE:
        shared.server.script(seat, answer())
    shared.page.set_viewport_size({"width": 1280, "height": 800})
    return shared


def visit(desk, run_id):
    desk.page.goto(f"{desk.board.url}/runs/{run_id}")


def shown_run(desk):
    return RunDir(desk.user.runs / desk.page.url.rpartition("/")[2])


def enter(page, name, role="button"):
    reach(page, page.get_by_role(role, name=name, exact=True).last)
    page.keyboard.press("Enter")


def saved(page, link):
    with page.expect_download() as download:
        press(page, link, "link")
    return Path(download.value.path()).read_text()


def new_brief(desk, **fields):
    desk.page.goto(f"{desk.board.url}/new")
    desk.page.evaluate("sessionStorage.clear()")
    desk.page.reload()
    desk.page.get_by_text("Constraints, known failures and more").click()
    for name, text in fields.items():
        desk.page.locator(f"#{name}").fill(text)


def confirming(page, action):
    """The words of the confirmation that the action asks for, which is given."""
    said = []
    page.once("dialog", lambda asked: (said.append(asked.message), asked.accept()))
    action()
    return said[0]


def test_a_retry_a_check_an_override_and_a_round_are_followed_from_any_run(desk):
    page, main = desk.page, desk.page.locator("main")
    desk.server.script("echo", error(401), answer("opt-1"))
    told = "Current evidence: We lost 1,900 mails.\n\nConstraints: Three developers."
    first = desk.runs.ask(f"Should the café's jobs leave C:\\data?\n\n{told}").run_id
    visit(desk, first)
    enter(page, "Retry what is missing")
    expect(page.locator(".status")).to_contain_text("This is a retry")
    expect(page.locator("#part-what-is-asked")).to_contain_text(f"retried echo, from run {first}")
    retry = library.execute(shown_run(desk).path, trusted=True)
    library.check(retry, ["/bin/sh", "-c", "true"], claim="claim-1")
    status_is(page, "PASS")

    press(page, "Decide")
    page.get_by_role("radio", name="Something else").check()
    page.get_by_label("Your choice").fill("2027")
    page.get_by_label("Reason").fill("A first thought.")
    press(page, "Record it")
    expect(page.locator(".short")).to_contain_text("Chose: “2027”")
    press(page, "Decide again")
    expect(page.get_by_label("Reason")).to_have_value("")
    page.get_by_role("radio", name="Keep Redis").check()
    page.get_by_label("Reason").fill("No zeppelin can wait.\n# of trams: 2")
    press(page, "Record it")
    expect(page.locator("#part-the-person-s-decision")).to_contain_text("zeppelin")
    assert "No zeppelin can wait.\n# of trams: 2" in page.locator("#part-the-person-s-decision").inner_text()

    second = desk.runs.revise(retry, "what about cost?").run_id
    expect(page.locator("main > .newer")).to_contain_text("round 2: what about cost?")  # with no reload
    for button in ("Another round", "Decide again"):
        press(page, button)
        expect(page.locator("dialog[open]")).to_contain_text("A newer run exists")
        page.keyboard.press("Escape")
    visit(desk, first)
    assert fits_a_phone(page)
    expect(page.locator("main > .newer")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Retry what is missing")).to_have_count(0)
    enter(page, "Go to the newer run", "link")
    expect(page).to_have_url(re.compile(second))
    expect(page.locator("#decided")).to_contain_text("Decided before this run: Chose: “Keep Redis”")
    expect(main).not_to_contain_text("A newer run exists")

    record, report = saved(page, "Download the record"), saved(page, "Download this report")
    for words in ("We lost 1,900 mails.", "Three developers.", "retried echo", "2027", "zeppelin", "what about cost?"):
        assert words in record
        assert words in report
    assert "> No zeppelin can wait.\\\n> \\# of trams: 2" in record
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", record)
    assert not re.search(r"\d{4}-\d\d-\d\d(?! \d\d:\d\d UTC)", record)

    for text, count in [('"jobs leave"', 1), ("cafe", 1), ("C:\\data", 1), ("immutable_goal", 0), ("zeppelin", 1)]:
        page.goto(str(httpx.URL(desk.board.url, params={"q": text})))
        expect(page.locator("#runs .about")).to_have_count(count)
    expect(page.locator("#runs li")).to_contain_text("first run → retried echo → round 2: what about cost?")
    expect(page.locator("#runs li")).to_contain_text("Chose: “Keep Redis”")
    assert fits_a_phone(page)

    visit(desk, retry.run_id)
    assert "(retried echo), with 1 check and 2 decisions" in confirming(page, lambda: press(page, "Delete"))
    expect(page).to_have_url(re.compile(second))
    assert not page.locator(f"a[href*='{retry.run_id}']").count()
    expect(page.locator("#steps a")).to_have_text("first run")
    page.goto(f"{desk.board.url}/?q=cafe")
    assert "all 2 runs" in confirming(page, lambda: press(page, f"Delete {second}"))
    expect(page.locator("#runs")).to_contain_text("No run mentions that")


def test_a_first_vote_is_not_held_and_an_edited_run_claims_nothing(desk):
    page = desk.page
    desk.server.script("echo", error(401), answer("opt-1"))
    second = desk.runs.revise(desk.runs.ask("Who votes late?"))
    visit(desk, second.run_id)
    expect(page.locator(".moves tr", has_text="echo")).to_have_text(re.compile(r"opt-1\s+first vote"))
    expect(page.locator(".moves tr", has_text="alpha")).to_contain_text("held")

    assert fits_a_phone(page)
    page.locator(".bar a").first.click()
    expect(page.locator(".drawer")).to_be_visible()
    page.go_back()
    expect(page.locator(".drawer")).to_have_count(0)
    assert page.url.endswith(second.run_id)

    (second.run_dir / "node-artifacts/handler-alpha/response.md").write_text("Edited.")
    page.reload()
    status_is(page, "EDITED")
    expect(page.get_by_role("alert")).to_contain_text("response.md has changed")
    assert not re.search("PASS|audit holds", page.title() + page.locator("main").inner_text())


def test_a_failed_critique_leads_with_fail_and_answers_keep_their_form(desk):
    page = desk.page
    desk.server.script("alpha", says(MARKDOWN))
    desk.server.script("bravo", says("VERDICT: FAIL\nA bucket in memory is lost."))
    critique = desk.user("critique", QUEUE, *handlers("alpha", "bravo"), "--yes", "--json").run_dir.name
    visit(desk, critique)
    status_is(page, "FAIL")
    page.goto(desk.board.url)
    expect(page.locator(f"#run-{critique} .badge")).to_have_text(re.compile("FAIL"))

    visit(desk, desk.user("one-shot", "How do I rate-limit?", *handlers("alpha"), "--json").run_dir.name)
    for part, words in [("h4", "Plan"), ("li >> nth=1", "Refill it"), ("td >> nth=0", "ip")]:
        expect(page.locator(f".short {part}")).to_have_text(words)


def test_a_stopped_runs_caps_change_and_a_refused_finish_is_taken_back(desk):
    page, server, cap = desk.page, desk.server, desk.page.get_by_label("Spend at most")

    def stop_once_echo_is_asked(times):
        wait_until(lambda: len(server.calls("echo", readings=False)) == asked + times, "echo's call")
        expect(page.locator(".status")).to_contain_text("4 of 5 answers are in")
        press(page, "Stop")
        status_is(page, "STOPPED")

    asked = len(server.calls("echo", readings=False))
    server.script("echo", *[server.held(answer())] * 2, answer())
    visit(desk, desk.runs.compile("Is the cap enough?", max_spend=20, max_calls=50).run_id)
    press(page, "Start")
    stop_once_echo_is_asked(1)
    expect(page.locator("main")).not_to_contain_text("NEEDS_ATTENTION")
    cap.fill("0.01")
    page.get_by_label("Calls at most").fill("")
    press(page, "Finish with what has arrived")
    status_is(page, "BLOCKED")
    page.reload()
    expect(cap).to_have_value("0.01")  # or the next press would spend under the old cap
    expect(page.locator("main")).not_to_contain_text(re.compile("(?i:no model was called)|--max-spend|NEEDS_"))

    cap.fill("")
    press(page, "Resume")
    stop_once_echo_is_asked(2)
    assert shown_run(desk).settings().max_spend is None
    cap.fill("30")
    press(page, "Resume")
    status_is(page, "PASS")
    assert shown_run(desk).settings().max_spend == 30


def test_an_answer_to_the_seats_outlives_a_stop_and_its_countdown(desk):
    page, box = desk.page, desk.page.get_by_label("Anything else that they should know")
    desk.server.script("echo", answer("opt-1"))
    visit(desk, desk.runs.compile("Who is on call?", rounds=2).run_id)
    press(page, "Start")
    page.locator("#q1").fill("Ask the rota.")
    run_control.answer(shown_run(desk), {"q1": "Nobody."})
    expect(page.get_by_role("alert")).to_contain_text("Ask the rota.")
    box.fill("Two of us.")
    expect(page.get_by_role("alert")).to_contain_text("Ask the rota.")
    page.evaluate("sessionStorage.clear()")
    page.reload()
    box.fill("Two of us.")
    press(page, "Stop")
    expect(page.get_by_role("alert")).to_contain_text("Two of us.")
    press(page, "Resume")
    expect(box).to_have_value("Two of us.")
    expect(page.get_by_role("alert")).to_have_count(0)

    run_control.answer(shown_run(desk), done=True)  # the questions close as they do when their time is up
    status_is(page, "PASS")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Two of us.")
    expect(page.get_by_label("What should they settle?")).to_have_value("Two of us.")

    assert fits_a_phone(page)
    clear = """() => !document.activeElement.closest("main")
        || document.activeElement.getBoundingClientRect().top + 16 < document.querySelector(".notices p[role=alert]")
            .getBoundingClientRect().top"""
    for _ in range(30):
        page.keyboard.press("Tab")
        assert page.evaluate(clear)


def test_the_form_keeps_every_file_and_every_word(desk):
    page, files = desk.page, desk.page.get_by_label("Files", exact=True)
    one_round = float(re.search(r"may cost \$([\d.]+)", desk.runs.compile("How much?", max_spend=0).preview.blocked)[1])
    new_brief(
        desk, objective="# of people to hire?", options="+ 10% budget\n- 5% budget", max_spend=str(one_round * 1.1)
    )
    page.locator("#current_evidence").fill("We lost 1,900 mails.")
    page.locator("#constraints").fill("Three developers.")
    page.locator("#rounds").select_option("2")
    files.set_input_files(desk.user.write("a/notes.md", "From a."))
    files.set_input_files(later := desk.user.write("b/notes.md", "From b."))
    press(page, "Preview")
    expect(page.locator(".field:has(#immutable_goal)").get_by_role("alert")).to_contain_text("lacks its goal")
    expect(page.get_by_label("Goal", exact=True)).to_be_focused()

    later.write_text("From b, saved again.")
    os.utime(later, (1, 1))
    page.keyboard.insert_text("No job is lost.")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("notes.md changed on disk after you chose it. Choose it again.")
    files.set_input_files(later)
    press(page, "Preview")
    status_is(page, "READY")
    expect(page.locator("h1")).to_have_text("# of people to hire?")
    for words in ("Question# of people", "We lost 1,900 mails.", "Three developers.", "may not cover round 2"):
        expect(page.locator("main")).to_contain_text(words)
    request = shown_run(desk).request
    assert request.brief.options == ["+ 10% budget", "- 5% budget"]
    assert [file.text for file in request.attachments] == ["From a.", "From b, saved again."]


def test_files_outlive_going_back_and_an_empty_one_that_was_saved_again_is_named(desk):
    page, files = desk.page, desk.page.get_by_label("Files", exact=True)
    new_brief(desk, objective="Which files?", immutable_goal="None is lost.")
    files.set_input_files(desk.user.write("one.md", "One."))
    press(page, "Preview")
    status_is(page, "READY")
    page.go_back()
    expect(page.locator("#chosen")).to_contain_text("one.md")
    files.set_input_files(two := desk.user.write("two.md", ""))
    expect(page.locator("#chosen")).to_contain_text("two.md (0 bytes)")
    two.write_text("Two.")
    os.utime(two, (1, 1))
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("two.md changed on disk")
    files.set_input_files(two)
    press(page, "Preview")
    status_is(page, "READY")
    assert [file.text for file in shown_run(desk).request.attachments] == ["One.", "Two."]


def test_a_dialog_keeps_the_typing_while_its_page_changes(desk):
    page, run = desk.page, desk.runs.ask("Does the page hold still?")
    visit(desk, run.run_id)
    press(page, "Decide")
    page.get_by_label("Reason").fill("One")
    library.check(run, ["/bin/sh", "-c", "true"], claim="claim-1")
    expect(page.locator(".short")).to_contain_text("Checked")
    page.keyboard.type(" two")
    desk.runs.revise(run)
    expect(page.locator("dialog:modal")).to_contain_text("A newer run exists")
    page.keyboard.type(" three")
    expect(page.get_by_label("Reason")).to_have_value("One two three")


def test_a_pasted_brief_is_added_to_and_advice_is_in_the_boards_words(desk):
    page = desk.page
    pasted = "Which queue?\nImmutable goal: None is lost.\nOptions:\n- Redis\n- SQS\n\nCurrent evidence: Pasted."
    new_brief(desk, objective=pasted, options="redis\nKafka", current_evidence="Typed.")
    press(page, "Preview")
    status_is(page, "READY")
    brief = shown_run(desk).request.brief
    assert (brief.options, brief.current_evidence) == (["Redis", "SQS", "Kafka"], "Pasted.\n\nTyped.")

    pasted = "Which queue?\nOptions:\n- Redis\n- SQS\n\nHandlers: alpha"
    new_brief(desk, objective=pasted, immutable_goal="None is lost.", options="1. Mai\n3. Oktober", others="nobody")
    press(page, "Preview")
    expect(page.locator(".field:has(#others)").get_by_role("alert")).to_contain_text("nobody")
    page.locator("#others").fill("")
    press(page, "Preview")
    expect(page.locator("main")).to_contain_text("take the place of those that the pasted brief names")
    assert shown_run(desk).request.brief.options == ["Redis", "SQS", "1. Mai", "3. Oktober"]

    new_brief(desk, objective="Which queue?", immutable_goal="None is lost.")
    for seat in FIVE[2:]:
        page.locator(f"[name=seat][value={seat}]").uncheck()
    press(page, "Preview")
    status_is(page, "BLOCKED")
    expect(page.locator("main")).to_contain_text("tick more seats")
    assert not re.search(r"--[a-z]", page.locator("main").inner_text())


def test_another_local_server_learns_nothing_that_opens_the_board(desk):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=(0.02,), daemon=True).start()
        desk.page.goto(desk.board.link)
        desk.page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        neighbour.shutdown()
    assert heard
    assert not re.search(f"cookie|authorization|{desk.board.link.partition('=')[2]}", "".join(heard), re.IGNORECASE)
    assert desk.page.evaluate("localStorage.length") == 0

    with httpx.Client(headers={"User-Agent": "Mozilla/5.0 PowerShell/7.5"}, follow_redirects=True) as script:
        script.get(desk.board.link)
        assert script.get(f"{desk.board.url}/new").status_code == 200

    run = desk.runs.ask("Is a bookmark enough?").run_id
    with desk.page.expect_download() as download:
        desk.page.goto(f"{desk.board.url}/runs/{run}/record.md")
    assert download.value.suggested_filename == f"{run}.md"
