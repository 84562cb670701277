"""The built-in row for ChatGPT, on a page with its pill, its slider of tiers, and its Chat and Work modes."""


def chatgpt(site, name, script):
    """The row's own selectors find the controls, and the test chat's find the conversation."""
    return site.page(name, on_load=script, editor="contenteditable", site={"name": "webgpt", "quiet_s": 0.3})


def outcomes(drive, site, cases):
    """For each case: what the page was really set to, and the model and the tier that were recorded."""
    calls = {name: drive.start(chatgpt(site, name, script), **seat) for name, (script, seat) in cases.items()}
    replies = {name: call.result().reply for name, call in calls.items()}
    found = {name: (*site.sent[name][0].labels, r.served_model, r.selected_reasoning) for name, r in replies.items()}
    return found, {name: reply.warnings for name, reply in replies.items() if reply.warnings}


def test_the_slider_is_set_and_the_checked_model_is_recorded_whatever_the_pill_says(drive, site):
    found, warnings = outcomes(
        drive,
        site,
        {
            "unasked": ("addPill({})", {}),
            "up": ("addPill({})", {"model": "gpt-5.5", "effort": "max"}),
            "down": ("addPill({label: 'Thinking effort', nested: true})", {"model": "gpt-5.5", "effort": "low"}),
            "no-pro": ("addPill({label: 'Thinking effort', last: 3})", {"effort": "xhigh"}),
        },
    )
    assert found == {
        "unasked": ("GPT-5.6 Sol", "Medium", "GPT-5.6 Sol", None),
        "up": ("GPT-5.5", "Pro", "GPT-5.5", "max"),
        "down": ("GPT-5.5", "Instant", "GPT-5.5", "low"),
        "no-pro": ("GPT-5.6 Sol", "Extra High", "GPT-5.6 Sol", "xhigh"),
    }
    assert warnings == {}


def test_a_tier_that_the_slider_did_not_keep_is_not_claimed_and_no_tier_is_taken_for_a_model(drive, site):
    falls = "addPill({}); $('#box').oninput = () => $('header').lastChild.value = 'Instant'"
    found, warnings = outcomes(
        drive,
        site,
        {
            "no-pro": ("addPill({last: 3})", {"effort": "max"}),
            "springs-back": ("addPill({label: 'Thinking effort', keeps: false})", {"effort": "high"}),
            "falls": (falls, {"effort": "high"}),
            "tiers-checked": ("addPill({models: ['Instant 5.5', 'Pro']})", {}),
        },
    )
    assert found == {
        "no-pro": ("GPT-5.6 Sol", "Medium", "GPT-5.6 Sol", None),
        "springs-back": ("GPT-5.6 Sol", "Medium", "GPT-5.6 Sol", None),
        "falls": ("GPT-5.6 Sol", "Instant", "GPT-5.6 Sol", None),
        "tiers-checked": ("Instant 5.5", "Medium", None, None),
    }
    unconfirmed = "the requested reasoning tier is unconfirmed: the page showed"
    assert warnings == {
        "no-pro": [f"{unconfirmed} 'Medium'"],
        "springs-back": [f"{unconfirmed} 'Medium'"],
        "falls": [f"{unconfirmed} 'Instant'"],
    }


def test_a_page_that_opens_in_work_is_switched_to_chat_or_sent_nothing(drive, site):
    scripts = {
        "chat": "addModes({first: 'Chat', marked: false})",
        "work": "addModes({first: 'Work', marked: false})",
        "translated": "addModes({first: 'Work', workLabel: 'Mit ChatGPT arbeiten'})",
        "stuck": "addModes({first: 'Work', stuck: true})",
        "late": "const set = addModes({first: 'Chat'}); $('#box').oninput = () => set('Work')",
    }
    calls = {name: drive.start(chatgpt(site, name, script)) for name, script in scripts.items()}
    heard = {name: call.result() for name, call in calls.items()}
    assert {name: (each.outcome, [sent.labels for sent in site.sent[name]]) for name, each in heard.items()} == {
        **dict.fromkeys(("chat", "work", "translated"), ("responded", [["Chat"]])),
        **dict.fromkeys(("stuck", "late"), ("blocked", [])),
    }
    for name in ("stuck", "late"):
        assert "a mode other than plain chat" in heard[name].failure.detail
        assert heard[name].failure.unbilled
        assert not any(heard[name].tokens[-1:])


def test_doctor_names_the_checked_model_and_a_page_that_stays_in_work(ask, site):
    pages = {"ready": "addPill({}); addModes({first: 'Work'})", "stuck": "addModes({first: 'Work', stuck: true})"}
    ask.roster({name: {"provider": "browser", "site": chatgpt(site, name, script)} for name, script in pages.items()})
    ready, stuck = ask("doctor", "--browser", "--headless", "--json").json["sites"]
    assert (ready["ok"], ready["model"]) == (True, "GPT-5.6 Sol")
    assert not stuck["ok"]
    assert "a mode other than plain chat" in stuck["problem"]
    assert site.sent == {"ready": [], "stuck": []}
