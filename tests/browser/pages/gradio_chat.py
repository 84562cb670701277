"""A stock Gradio chat that writes down what it is sent. Run with a folder, in an environment that has Gradio."""

import json
import sys
import time
from pathlib import Path

import gradio

folder = Path(sys.argv[1])


def reply(message, _history):
    with (folder / "sent.jsonl").open("a") as sent:
        print(json.dumps(message), file=sent)
    answer = (folder / "answer.md").read_text(encoding="utf-8")
    yield answer[:20]
    if "Break down." in message:
        raise gradio.Error("The model fell over.", duration=None)
    time.sleep(3)
    yield answer


chat = gradio.ChatInterface(reply, analytics_enabled=False, concurrency_limit=None)
_, url, _ = chat.launch(server_name="127.0.0.1", server_port=int(sys.argv[2]), prevent_thread_lock=True, ssr_mode=False)
(folder / "url").write_text(url)
chat.block_thread()
