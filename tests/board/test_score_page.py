"""The page that scores a batch, in Chromium."""

from pathlib import Path

from playwright.sync_api import expect

from tests.board.driving import fits_a_phone
from tests.support import votes
from tests.test_batch_scores import THREE, table


def test_the_page_needs_nothing_else_and_plots_accuracy_against_cost(ask, server, browser, page):
    votes.seat(ask, server, table("AAAA", "AAAB", "AABB"), THREE)
    name = "<img src=x onerror=pwned=1> é.csv"
    (ask.cwd / "cases.csv").rename(ask.cwd / name)
    done = ask("batch", name, *votes.COMMAND[2:], "--json")
    file, asked = Path(done.json["score_page"]).as_uri(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(file)

    expect(page.locator("h1")).to_have_text(done.json["conclusion"])
    expect(page.locator("header")).to_contain_text(name)
    expect(page.locator("tr", has_text="whole panel")).to_contain_text("$30.00")
    alpha, charlie, panel = (
        page.locator(".point", has_text=label).locator("circle").bounding_box()
        for label in ("alpha", "charlie", "whole panel")
    )
    assert alpha["y"] < panel["y"] < charlie["y"]
    assert alpha["x"] == charlie["x"] < panel["x"]
    assert fits_a_phone(page)
    assert asked == [file]
