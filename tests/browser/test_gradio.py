"""A chat interface that somebody else wrote, seated with nothing but a row of selectors."""

import json
import os
import socket
from types import SimpleNamespace

import pytest

from tests.browser import installs
from tests.browser.chat_site import PAGES
from tests.browser.driving import long_packet, running
from tests.support.user import wait_until

ANSWER = """## POSITION

CHOICE: opt-2
Use __PostgreSQL__.

1. Lock rows
   - with `SKIP LOCKED`
2. Vacuum

```python
def f(x):

    return x ** 2
```

That is all there is to say about the queue."""
SELECTORS = {
    "composer": 'textarea[data-testid="textbox"]',
    "send": "button.submit-button",
    "busy": "button.stop-button",
    "done": "button.submit-button",
    "answer": '[data-testid="bot"]',
    "user": '[data-testid="user"]',
    "copy_button": '.message-buttons-left button[aria-label="Copy message"]',
    "error": ".toast-body.error",
}


@pytest.fixture(scope="module")
def gradio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradio")
    (folder / "answer.md").write_text(ANSWER)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    env = {"HOME": str(folder), "PATH": os.defpath, "GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_OFFLINE": "1"}
    argv = [installs.gradio_python(), "-P", PAGES / "gradio_chat.py", folder, port]
    with (folder / "log").open("w") as log, running(*argv, env=env, cwd=folder, stderr=log) as app:
        wait_until(lambda: (folder / "url").exists() or app.poll() is not None, "Gradio to start", timeout=180)
        assert app.poll() is None, (folder / "log").read_text()
        yield SimpleNamespace(
            site={"url": wait_until((folder / "url").read_text, "Gradio's address"), **SELECTORS},
            sent=lambda: [json.loads(line) for line in (folder / "sent.jsonl").read_text().splitlines()],
        )


def test_gradio_gets_a_long_packet_whole_and_gives_back_the_exact_answer(drive, gradio):
    heard = drive(gradio.site, long_packet())
    assert heard.failure is None
    assert (heard.reply.text, heard.reply.delivery, heard.reply.warnings) == (ANSWER, "confirmed", [])
    assert gradio.sent().count(long_packet()) == 1


def test_gradios_rendering_is_turned_back_into_markdown_when_there_is_no_copy_button(drive, gradio):
    text = drive(gradio.site | {"copy_button": ""}).reply.text
    assert [line.rstrip() for line in text.splitlines()] == ANSWER.replace("__", "**").splitlines()


def test_an_error_in_gradio_is_a_failure_though_its_stop_button_stays(drive, gradio):
    heard = drive(gradio.site, "Break down.")
    assert heard.outcome == "failed"
    assert "The model fell over." in heard.failure.detail
