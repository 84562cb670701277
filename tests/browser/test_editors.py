"""The packet goes in whole and is sent once, or the seat says that it did not."""

import pytest

from tests.browser.chat_site import DONE
from tests.browser.driving import PROMPT, long_packet

EDITORS = ["textarea", "prosemirror", "quill", "lexical", "contenteditable"]


@pytest.mark.parametrize("editor", EDITORS)
def test_a_packet_of_100000_characters_arrives_intact(drive, site, editor):
    packet = long_packet()
    assert len(packet) > 100_000
    heard = drive(site.page("long", editor=editor), packet)
    assert heard.failure is None
    assert [sent.text == packet for sent in site.sent["long"]] == [True]
    assert (heard.reply.delivery, heard.reply.warnings) == ("confirmed", [])


def test_a_draft_that_the_site_restored_is_not_sent_with_the_packet(drive, site):
    restore = "$('#box').focus(); document.execCommand('insertText', false, 'an old draft')"
    calls = [drive.start(site.page(editor, editor=editor, on_load=restore)) for editor in EDITORS]
    assert [call.result().outcome for call in calls] == ["responded"] * len(EDITORS)
    assert {name: sent[0].text.strip() for name, sent in site.sent.items()} == dict.fromkeys(EDITORS, PROMPT.strip())


def test_nothing_is_sent_when_the_editor_drops_or_changes_part_of_the_paste(drive, site):
    edits = {"tail": "slice(0, 500)", "blank-lines": "replaceAll('\\n\\n', '\\n')", "all": "slice(0, 0)"}
    calls = [
        drive.start(site.page(name, on_load=f"$('#box').oninput = ({{target: box}}) => box.value = box.value.{edit}"))
        for name, edit in edits.items()
    ]
    for call in calls:
        assert call.result().outcome == "truncated"
        assert "nothing was sent" in call.result().failure.detail
        assert call.result().tokens == []
    assert f"500 characters came back for {len(PROMPT):,}" in calls[0].result().failure.detail
    assert not any(site.sent.values())


def test_a_packet_that_the_page_cuts_as_it_sends_is_truncated(drive, site):
    cuts = {"head": (0, 300), "middle": (600, 900), "tail": (900, 10**6)}
    calls = [drive.start(site.page(name, cut=[cut])) for name, cut in cuts.items()]
    assert [call.result().reply.delivery for call in calls] == ["truncated"] * 3
    assert "the sent message lacks" in calls[1].result().reply.warnings[0]


def test_a_message_that_is_only_shown_folded_is_left_to_the_check_words(drive, site):
    heard = drive(site.page("folded", fold=300))
    assert heard.reply.delivery == "unconfirmed"
    assert "folded" in heard.reply.warnings[0]


def test_a_paste_that_becomes_an_attachment_is_sent_when_ready_and_flagged(drive, site):
    heard = drive(site.page("chip", editor="prosemirror", on_load="attachLongPastes(1.5)"))
    assert [sent.text for sent in site.sent["chip"]] == [PROMPT]
    assert heard.reply.delivery == "unconfirmed"
    assert heard.reply.warnings == ["the site turned the packet into an attachment, so the check words decide delivery"]


def test_an_attachment_that_never_uploads_is_not_sent(drive, site):
    heard = drive(site.page("stuck", editor="lexical", on_load="attachLongPastes(999)", site={"wait_s": 6}))
    assert heard.outcome == "failed"
    assert "attachment never became ready" in heard.failure.detail
    assert site.sent["stuck"] == []


def test_a_send_that_shows_nothing_is_not_pressed_again(drive, site):
    heard = drive(site.page("deaf", deaf=True, site={"wait_s": 6}))
    assert heard.outcome == "failed"
    assert "not pressed again" in heard.failure.detail
    assert heard.failure.retry_after is None
    assert len(site.sent["deaf"]) == 1


def test_a_paste_that_the_starting_page_wipes_is_made_again(drive, site):
    wipe = "$('#box').addEventListener('input', () => editor.clear(), {once: true})"
    assert drive(site.page("wiped", ("text", "Yes."), DONE, on_load=wipe)).reply.text == "Yes."
    assert [sent.text for sent in site.sent["wiped"]] == [PROMPT]
