"""Browser seats as peers of API seats, through the command line."""

import json

from ask.handlers.browser.program import HEADLESS
from tests.browser.chat_site import BUSY, HELD, HOLD
from tests.browser.driving import close_page, journals, own_browser, pages
from tests.support.user import QUEUE, wait_until


def test_three_browser_seats_and_two_api_seats_pass_the_audit_with_one_packet(ask, site, server):
    tiers = {"editor": "quill", "on_load": "addPicker('tier', 'Low', ['High'])", "site": {"effort_picker": "#tier"}}
    seats = {
        "intranet": {"provider": "browser", "site": site.page("intranet", site={"editor": "textarea"})},
        "webgpt": {"provider": "browser", "effort": "high", "site": site.page("webgpt", editor="prosemirror")},
        "tiered": {"provider": "browser", "effort": "high", "site": site.page("tiered", **tiers)},
    }
    ask.roster(seats | server.seats("alpha", "bravo"))
    done = ask.roundtable("--headless")
    assert (done.code, done.json["status"]) == (0, "PASS"), done.out
    assert ask("panel-audit", done.run_dir).code == 0
    receipts = {name: done.receipt(name) for name in (*seats, "alpha", "bravo")}
    assert len({receipt["packet_sha256"] for receipt in receipts.values()}) == 1
    assert {receipt["delivery"] for receipt in receipts.values()} == {"confirmed"}
    assert len({receipts[name]["window_id"] for name in seats}) == 3
    assert [receipts[name]["selected_reasoning"] for name in ("webgpt", "tiered")] == ["unconfirmed", "high"]
    for name in seats:  # the reading went to an API seat
        assert [sent.text for sent in site.sent[name]] == [(done.folder(name) / "prompt.md").read_text()]

    path = done.folder("tiered") / "node-receipt.json"
    path.write_text(json.dumps(receipts["tiered"] | {"window_id": receipts["webgpt"]["window_id"]}))
    audit = ask("panel-audit", done.run_dir)
    assert (audit.code, "shared browser window" in audit.out) == (1, True)


def test_a_seat_that_needs_its_person_leaves_a_picture_while_the_others_go_on(ask, site, server):
    walls = {"locked": site.wall("locked", '<input type="password">'), "spent": site.wall("spent", "Later", 429)}
    seats = {name: {"provider": "browser", "site": wall} for name, wall in walls.items()}
    seats |= site.seats("chip", editor="prosemirror", on_load="attachLongPastes(0)")
    seats |= site.seats("cut", cut=[(400, 900)])
    ask.roster(seats | server.seats("alpha", "bravo"))
    done = ask.roundtable("--headless")
    assert done.json["status"] == "DEGRADED"
    outcomes = {name: done.receipt(name)["outcome"] for name in seats}
    assert outcomes == {"locked": "blocked", "spent": "rate_limited", "chip": "responded", "cut": "truncated"}
    assert "login locked" in done.report
    assert all(list(done.folder(name).glob("**/*.png")) for name in walls)
    chip = done.receipt("chip")
    assert (chip["delivery"], "attachment" in chip["warnings"][0]) == ("confirmed", True)


def test_a_killed_run_collects_its_answer_instead_of_asking_again(ask, site, server):
    ask.roster(site.seats("slow", steps=HELD) | server.seats("alpha", "bravo"))
    run = ask.start("roundtable", QUEUE, "--yes", "--headless")
    wait_until(lambda: "/slow/c/0" in journals(ask), "the address", timeout=120)
    run.kill()
    ask.finish(run)
    site.released.set()
    done = ask("run", "latest", "--json")
    assert (done.json["status"], len(site.sent["slow"])) == ("PASS", 1), done.out


def test_a_retry_collects_after_a_closed_window_or_a_time_out(ask, site, server, chromium, tmp_path):
    seats = site.seats("closed", "late", steps=HELD)
    seats["late"]["timeout_s"] = 25
    ask.roster(seats | server.seats("alpha", "bravo"))
    with own_browser(chromium, tmp_path / "theirs", *HEADLESS, "about:blank") as cdp_url:
        run = ask.start("roundtable", QUEUE, "--yes", "--json", "--cdp-url", cdp_url)
        wait_until(lambda: "/closed/c/0" in journals(ask), "the address", timeout=120)
        close_page(cdp_url, f"{site.url}/closed/c/0")
        first = ask.finish(run)
        assert [first.receipt(name)["outcome"] for name in seats] == ["stale_tab", "timed_out"]
        assert first.receipt("closed")["resume_token"] == f"{site.url}/closed/c/0"
        assert set(pages(cdp_url)) == {"about:blank"}
        site.released.set()
        second = ask("run", first.run_dir, "--retry", "--json")
    assert second.json["status"] == "PASS", second.out
    assert [len(site.sent[name]) for name in seats] == [1, 1]


def test_doctor_says_which_selectors_it_found_and_sends_nothing(ask, site):
    shy = "$('#send').hidden = true; $('#box').oninput = ({target: box}) => $('#send').hidden = !box.value"
    seats = site.seats("fine", steps=[BUSY, HOLD], on_load=shy)
    seats |= site.seats("changed", site={"send": "#renamed"}) | site.seats("typo", site={"busy": "a[["})
    seats["locked"] = {"provider": "browser", "site": site.wall("locked", '<input type="password">')}
    ask.roster(seats)
    done = ask("doctor", "--browser", "--headless", "--json")
    assert done.code == 4
    checks = {check["seat"]: check for check in done.json["sites"]}
    states = {name: {each["key"]: each["state"] for each in check["selectors"]} for name, check in checks.items()}
    assert {name: check["ok"] for name, check in checks.items()} == dict.fromkeys(seats, False) | {"fine": True}
    assert [states["fine"][key] for key in ("composer", "send", "done")] == ["found", "found", "not shown"]
    assert (states["changed"]["send"], states["typo"]["busy"]) == ("missing", "invalid")
    assert "login locked" in checks["locked"]["problem"]
    ask.roster({"changed": seats["changed"]})
    assert "send missing #renamed" in " ".join(ask("doctor", "--browser", "--headless").out.split())
    assert not any(site.sent.values())


def test_login_explains_itself_when_it_cannot_open_a_window(ask, site, server):
    ask.roster(site.seats("mine") | server.seats("alpha"))
    headless, api = ask("login", "mine"), ask("login", "alpha")
    assert (headless.code, "no display" in headless.err) == (2, True)
    assert (api.code, "not a browser seat" in api.err) == (2, True)
