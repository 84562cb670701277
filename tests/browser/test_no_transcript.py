"""A browser seat in a run that keeps no transcript."""

import tempfile
from pathlib import Path


def test_the_browser_starts_in_the_private_folder_and_no_picture_or_retry_is_offered(ask, site):
    locked = {"provider": "browser", "site": site.wall("locked", '<input type="password">')}
    ask.roster(site.seats("chat") | {"locked": locked})
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:  # short, for the browser's socket
        done = ask(
            "one-shot", "Should we buy it?", "--headless", "--no-transcript", "--json", env={"TMPDIR": temporary}
        )
        assert list(Path(temporary).iterdir()) == []
    assert [seat["outcome"] for seat in done.synthesis["seats"]] == ["responded", "blocked"]
    assert "the chat site keeps the conversation" in " ".join(done.err.split())
    assert [word for word in ("--retry", "screenshot", ".png") if word in done.out + done.err] == []
