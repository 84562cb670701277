"""The HTML report, as one file and on the board, for every workflow and state."""

import re

from playwright.sync_api import expect

from tests.board import driving, kinds, story
from tests.board.driving import fits_a_phone, press, status_is


def test_the_file_needs_nothing_else_and_a_cell_opens_the_quoted_words(ask, server, browser, page):
    story.seat(ask, server)
    markup = f"<script>window.pwned = 1</script> ![dot]({server.url}/dot.png) [go](javascript:pwned=1) “é”"
    server.script("delta", story.said(story.BLIND["delta"].replace("## RISKS\n", f"## RISKS\n- {markup}\n")))
    ask.roundtable()
    ask("check", "latest", "--claim", 2, "--", "/bin/sh", "-c", "echo '<b>40 a second</b>'")
    file = ask.write("report.html", ask("show", "latest", "--format", "html", env={"LANG": "C"}).out).as_uri()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(file)

    for selector, words in [
        (".status", "PASS"),
        (".tally", "Majority for opt-2"),
        (".short > h2", "Answer: Move the queue into our existing PostgreSQL"),
        (".short dd:has-text('delta: ') >> nth=0", "Keep Redis and turn on persistence"),
    ]:
        expect(page.locator(selector)).to_contain_text(words)
        expect(page.locator(selector)).to_be_in_viewport()
    row = page.locator(".grid tr", has_text="room for 40 jobs")
    cells = {cell.get_attribute("data-seat"): cell.inner_text().split()[-1] for cell in row.locator("td").all()}
    assert cells == {"alpha": "for", "bravo": "for", "charlie": "silent", "delta": "against", "echo": "silent"}
    expect(row).to_contain_text("checked: held")
    for part, words in {
        "the-graph": "PASS",
        "checks": "<b>40",
        "next-steps": "Kill test",
        "the-record": "$0.0",
    }.items():
        expect(page.locator(f"#part-{part}")).to_contain_text(words)

    row.locator(".against").click()
    marked = page.locator(".drawer mark")
    expect(marked).to_have_text(re.compile(r"^Nobody has load-tested .* amplification\.$"))
    expect(marked).to_be_in_viewport()
    expect(page.locator(".drawer")).to_contain_text("<script>window.pwned = 1</script>")
    expect(page.locator(".drawer")).to_contain_text("“é”")
    page.keyboard.press("Escape")
    assert page.evaluate("window.pwned") is None
    assert not page.locator("img, [href^=javascript]").count()

    def paper(**media):
        page.emulate_media(**media)
        return page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")

    assert paper(color_scheme="light") > 200 > 50 > paper(color_scheme="dark")
    assert fits_a_phone(page)
    assert paper(media="print") == 255
    assert asked == [file]

    with driving.tab(browser, java_script_enabled=False) as plain:
        plain.goto(file)
        plain.get_by_role("link", name="delta: against claim-2").click()
        expect(plain.locator(":target")).to_contain_text("Nobody has load-tested")
        expect(plain.locator(":target")).to_be_visible()


def test_every_workflow_and_state_has_its_page_and_its_file(ask, server, page):
    runs = kinds.talking(ask, server)
    with driving.Board(ask) as board, board.client() as client:
        page.goto(board.link)
        expect(page.locator("#runs li")).to_have_count(len(runs) - 1)  # the discussion is a step of the roundtable
        assert fits_a_phone(page)
        for kind, (status, words) in {
            "discussion": ("PASS", "I am bravo"),
            "blocked": ("BLOCKED", "cannot reach the quorum"),
            "one-shot": ("DEGRADED", "Use a token bucket for each key."),
            "compete": ("PASS", "Only it survives a crash."),
            "critique": ("FAIL", "FAIL, says bravo"),
            "chain": ("PASS", "Each seat saw those before it"),
            "failed": ("NEEDS_ATTENTION", "HTTP 401"),
            "edited": ("EDITED", "response.md has changed"),
        }.items():
            address = f"{board.url}/runs/{runs[kind].name}"
            for where in (address, ask.write("report.html", client.get(f"{address}/record.html").content).as_uri()):
                page.goto(where)
                status_is(page, status)
                assert words in page.locator("main").inner_text(), kind
                assert fits_a_phone(page), kind

        page.goto(f"{board.url}/runs/{runs['damaged'].name}")
        expect(page.locator("main")).to_contain_text("dag.json is not a JSON object")
        page.once("dialog", lambda asked: asked.accept())
        press(page, "Delete")
        expect(page.locator("#runs li")).to_have_count(len(runs) - 2)
    refused = ask("show", runs["unreadable"], "--format", "html")
    assert (refused.code, refused.out) == (2, "")
    assert "compile-status.json is damaged" in refused.err


def test_a_run_that_executes_commands_says_so_and_waits_for_leave(ask, server, page):
    build, experiment = kinds.with_commands(ask, server)
    with driving.Board(ask) as board, board.client() as client:
        page.goto(board.link)
        for kind, run, button, command, words in [
            ("build", build, "Resume", "-m pytest -q", "2 of 2 have a checked citation"),
            ("experiment", experiment, "Start", "trial.py", "ask experiment interpret E1"),
        ]:
            before = set(run.rglob("*.json*"))
            for action in ("start", "finish"):
                refused = client.post(f"/runs/{run.name}/{action}", data={"allowed": "on"})
                assert refused.status_code == 400
                assert "executes commands on this machine" in refused.text
            page.goto(f"{board.url}/runs/{run.name}")
            expect(page.locator("#leave")).to_contain_text("runs code on your machine")
            expect(page.locator("#leave pre")).to_contain_text(command)
            assert before == set(run.rglob("*.json*"))
            page.get_by_label("allow it to run").check()
            press(page, button)
            status_is(page, "RUNNING")
            expect(page.locator(".lane", has_text="running").locator("pre")).to_contain_text(command)
            kinds.let_go(ask, kind)
            status_is(page, "PASS")
            expect(page.locator("main")).to_contain_text(words)
            assert fits_a_phone(page)
    assert "S1 is met" in ask("show", ask("experiment", "interpret", "E1", "--json").run_dir, "--format", "html").out
