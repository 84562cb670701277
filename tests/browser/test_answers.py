"""An answer is taken only when its turn has finished, and as the Markdown that the model wrote."""

from tests.browser.chat_site import BUSY, DONE, HOLD, IDLE, NEXT, Sent
from tests.browser.driving import PROMPT, Heard
from tests.support.user import wait_until

RENDERED = """
<div class="thought"><p>Let me think about Redis first.</p></div>
<h2>POSITION</h2><p>CHOICE: opt-2\nUse <strong>PostgreSQL</strong>, see <a href="https://example.org/a">this</a>.</p>
<ol start="3"><li>Lock rows<ul><li>with <code>SKIP LOCKED</code></li></ul></li><li>Vacuum</li></ol>
<pre><div>python<button>Copy code</button></div><code class="hljs language-python"><span>def f():</span>\n
    return "```" &lt; 1</code></pre>
<table><tr><th>a</th></tr><tr><td>x|y</td></tr></table>
<p>So <span class="katex"><math><annotation>a_1^2</annotation></math><span>a12</span></span> holds, which settles the
matter for the whole of the queue.</p><p hidden>Never shown.</p>
"""
MARKDOWN = """## POSITION

CHOICE: opt-2
Use **PostgreSQL**, see [this](https://example.org/a).

3. Lock rows
   - with `SKIP LOCKED`
4. Vacuum

````python
def f():

    return "```" < 1
````

| a    |
| ---- |
| x\\|y |

So $a_1^2$ holds, which settles the
matter for the whole of the queue."""
THINKING = {"thinking": ".thought"}
QUIET = 4  # well over the time for which a finished answer must stay the same


def test_a_rendered_answer_comes_back_as_markdown_without_the_thinking(drive, site):
    assert drive(site.page("rich", ("html", RENDERED), DONE, site=THINKING)).reply.text == MARKDOWN


def test_the_copy_button_gives_the_exact_source_unless_it_copies_something_else(drive, site):
    source = MARKDOWN.replace("**PostgreSQL**", "__PostgreSQL__")
    copies = {"exact": source, "code": "def f():", "thinking": f"Let me think about Redis first.\n\n{source}"}
    calls = [
        drive.start(site.page(name, ("html", RENDERED), ("done", copy), site=THINKING | {"copy_button": ".copy"}))
        for name, copy in copies.items()
    ]
    assert [call.result().reply.text for call in calls] == [source, MARKDOWN, MARKDOWN]


def test_the_wait_ends_only_on_a_sign_that_this_turn_finished(drive, site):
    start, end, lull = ("text", "One moment."), ("text", " The end."), ("pause", QUIET)
    code = ("html", '<pre><code>x</code><button class="copy">Copy</button></pre>')
    turns = {
        "pauses": [BUSY, start, lull, end, IDLE, DONE],
        "hides-stop": [BUSY, start, IDLE, lull, BUSY, end, IDLE, DONE],
        "done-while-busy": [BUSY, start, DONE, lull, end, IDLE],
        "remark-has-a-done-sign": [start, DONE, NEXT, ("text", "Reading."), lull, end, DONE],
        "code-has-a-copy-button": [code, lull, ("html", "<p>The end.</p>"), DONE],
        "renders-late": [BUSY, start, IDLE, DONE, ("pause", 0.5), end],
    }
    # The user's own message has a `.copy` too.
    calls = {name: drive.start(site.page(name, *steps, site={"done": ".copy"})) for name, steps in turns.items()}
    texts = {name: call.result().reply.text for name, call in calls.items()}
    assert {name: text[-8:] for name, text in texts.items()} == dict.fromkeys(turns, "The end.")
    assert texts["remark-has-a-done-sign"] == "One moment.\n\nReading. The end."
    assert calls["pauses"].result().texts == ["One moment.", "One moment. The end."]


def test_a_short_reply_with_no_stop_button_is_taken_without_waiting_for_one(drive, site):
    heard = drive(site.page("short", ("text", "Yes."), DONE, site={"wait_s": 1000}))
    assert (heard.outcome, heard.reply.text) == ("responded", "Yes.")


def test_an_earlier_turn_is_never_taken_for_ours(drive, site):
    earlier = "showUser('An old question'); play([['text', 'An old answer.'], ['done']])"
    steps = ("pause", QUIET), ("text", "The new answer."), DONE
    calls = [
        drive.start(site.page(name, *steps, on_load=earlier, site={"user": user}))
        for name, user in {"seen": ".user", "no-selector": "", "stale-selector": ".gone"}.items()
    ]
    assert [call.result().reply.text for call in calls] == ["The new answer."] * 3


def test_an_answer_is_followed_through_a_page_load(drive, site):
    heard = drive(site.page("loads", ("text", "Yes."), DONE, address="load"))
    assert (heard.reply.text, heard.reply.delivery) == ("Yes.", "confirmed")
    assert heard.tokens[-1] == f"{site.url}/loads/c/0"


def test_a_finished_turn_with_no_text_is_empty(drive, site):
    heard = drive(site.page("blank", ("html", '<div class="thought">Hmm.</div>'), DONE, site=THINKING))
    assert heard.outcome == "empty"


def test_a_turn_that_never_finishes_times_out_with_its_text_address_and_picture(drive, site):
    heard = drive(site.page("endless", ("text", "Half of it"), HOLD), timeout=15)
    assert (heard.outcome, heard.reply.text) == ("timed_out", "Half of it")
    assert "`done` selector" in heard.failure.detail
    assert f"collects the answer from {site.url}/endless/c/0" in heard.failure.detail
    assert heard.screenshots[0].startswith(b"\x89PNG")


def test_the_address_is_given_out_before_the_answer_and_collects_it_without_a_second_send(drive, site):
    page, first = site.page("kept", BUSY, HOLD, ("text", "Yes."), IDLE, DONE), Heard()
    call = drive.start(page, heard=first)
    wait_until(lambda: len(first.tokens) == 2, "the address")
    assert (first.tokens[1], first.texts) == (f"{site.url}/kept/c/0", [])
    call.cancel()
    site.released.set()
    second = drive(page, token=first.tokens[1], model="GPT-5")
    assert (second.reply.text, second.reply.delivery, second.reply.served_model) == ("Yes.", "confirmed", None)
    assert len(site.sent["kept"]) == 1


def test_a_call_that_was_stopped_before_it_had_an_address_is_not_sent_again(drive, site):
    page, first = site.page("nameless", BUSY, HOLD, address=None), Heard()
    call = drive.start(page, heard=first)
    wait_until(lambda: site.holding, "the send")
    call.cancel()
    second = drive(page, token=first.tokens[-1])
    assert second.outcome == "failed"
    assert "not sent again" in second.failure.detail
    assert len(site.sent["nameless"]) == 1


def test_an_address_that_does_not_lead_to_our_conversation_gives_no_answer(drive, site):
    page = site.page("other", ("text", "Yes."), DONE, site={"wait_s": 6})
    theirs = drive(page, "Somebody else asked this. " * 10).tokens[-1]
    site.wall("locked", '<input type="password">')
    tokens = [theirs, f"{site.url}/other/c/7", "http://127.0.0.1:1/c/0", f"{site.url}/locked/c/0"]
    other, deleted, elsewhere, locked = (call.result() for call in [drive.start(page, token=t) for t in tokens])
    assert "shows another conversation" in other.failure.detail
    assert other.reply.text == ""
    assert "no longer shows the conversation" in deleted.failure.detail
    assert "not on this seat's site" in elsewhere.failure.detail
    # Once the person has signed in, the next try must still collect.
    assert (locked.outcome, locked.tokens) == ("stale_tab", tokens[-1:])
    assert len(site.sent["other"]) == 1


def test_an_answer_that_the_site_gave_up_is_cut_off_instead_of_collected_for_ever(drive, site):
    page = site.page("abandoned", ("text", "Half of it"), site={"wait_s": 6})
    site.sent["abandoned"].append(Sent(PROMPT, [], None))
    heard = drive(page, token=f"{site.url}/abandoned/c/0")
    assert (heard.outcome, heard.reply.text) == ("cut_off", "Half of it")


def test_a_window_that_is_taken_to_another_conversation_does_not_give_its_answer(drive, site):
    leave = "history.pushState(null, '', '/moved/c/9'); $('#log').replaceChildren(); showUser('Another question')"
    steps = ("text", "Ours"), ("pause", 3), ("run", leave), NEXT, ("text", "Theirs."), DONE
    heard = drive(site.page("moved", *steps, site={"wait_s": 6}))
    assert (heard.outcome, heard.reply.text, heard.tokens[-1]) == ("stale_tab", "Ours", f"{site.url}/moved/c/0")
