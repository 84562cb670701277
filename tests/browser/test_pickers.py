"""The requested model and tier are chosen where the site allows, and claimed only if the page shows them."""

import pytest

from ask.handlers.browser import picker
from ask.handlers.browser.sites import row_of
from ask.records.seat import Seat

PICKERS = {"model_picker": "#model", "effort_picker": "#effort"}
MODELS = "addPicker('model', 'GPT-4o', ['GPT-5 mini', 'GPT-5.5', 'GPT-5', ['Legacy', ['o3']]]);"
TIERS = "addPicker('effort', 'Low', ['Low', 'Extra high', 'High', 'Extended']);"


def test_the_model_and_tier_are_chosen_from_menus_lists_and_switches(drive, site):
    native = "add($('header'), '<select id=model><option>Flash<option>Pro</select>');"
    switch = "add($('header'), '<button id=effort aria-pressed=false>Think</button>').onclick = "
    switch += "(event) => event.target.ariaPressed = 'true'"
    shared = "addPicker('model', 'Sonnet 5 Low', ['Opus 5', ['Effort', ['Low', 'High']]], "
    shared += "(item, now) => item.includes(' ') ? `${item} Low` : now.replace('Low', item))"
    cases = {
        "menus": (MODELS + TIERS, {}, "gpt-5", ["GPT-5", "High"]),
        "submenu": (MODELS + TIERS, {"efforts": {"high": "Extended"}}, "o3", ["o3", "Extended"]),
        "native": (native + switch, {"efforts": {"high": "on"}}, "pro", ["Pro", "true"]),
        "shared": (shared, {"effort_picker": "#model"}, "opus", ["Opus 5 High"]),
    }
    calls = {
        name: drive.start(site.page(name, on_load=script, site=PICKERS | row), model=model, effort="high")
        for name, (script, row, model, _) in cases.items()
    }
    for name, (*_, labels) in cases.items():
        reply = calls[name].result().reply
        assert site.sent[name][0].labels == labels
        assert (reply.served_model, reply.selected_reasoning, reply.warnings) == (labels[0], "high", [])


def test_a_picker_that_flips_after_loading_is_recorded_as_it_was_at_the_send(drive, site):
    flip = "$('#box').oninput = () => $('#model').textContent = 'GPT-5 mini'"
    reply = drive(site.page("flips", on_load=MODELS + flip, site=PICKERS), model="GPT-5").reply
    assert reply.served_model == "GPT-5 mini"
    assert reply.warnings == [
        "the model 'GPT-5' was requested, but the page showed 'GPT-5 mini' when the packet was sent"
    ]


def test_what_the_site_does_not_offer_is_not_claimed(drive, site):
    pages = site.page("lacks", on_load=MODELS + TIERS, site=PICKERS), site.page("bare")
    lacks, bare = (call.result().reply for call in [drive.start(page, model="GPT-9", effort="max") for page in pages])
    assert (lacks.served_model, lacks.selected_reasoning, len(lacks.warnings)) == ("GPT-4o", None, 2)
    assert (bare.served_model, bare.selected_reasoning, len(bare.warnings)) == (None, None, 2)


@pytest.mark.parametrize(
    ("model", "label", "same"),
    [
        ("thinking", "ChatGPT 5.2 Thinking", True),
        ("claude opus 4.5", "Opus 4.5", True),
        ("gpt-5", "GPT-5.5", False),
        ("gpt-5", "GPT-5 mini", False),
        ("opus 4.5", "Opus", False),
        ("pro", "▾", False),
    ],
)
def test_a_label_confirms_only_the_model_that_it_names(model, label, same):
    seat = Seat(name="webgpt", provider="browser", model=model)
    assert (picker.confirmed({"model_picker": label}, seat, row_of(seat)).warnings == []) == same


def test_extra_high_does_not_confirm_high():
    seat = Seat(name="webgpt", provider="browser", effort="high")
    assert picker.confirmed({"effort_picker": "Extra high"}, seat, row_of(seat)).selected_reasoning is None


def test_a_button_for_both_that_shows_only_a_tier_names_no_model():
    row, unread = row_of(Seat(name="webclaude", provider="browser")), dict.fromkeys(PICKERS)
    shown = [picker.combined(dict.fromkeys(PICKERS, label), unread, row) for label in ("Extra high", "Opus 5 High")]
    assert [labels["model_picker"] for labels in shown] == [None, "Opus 5 High"]
