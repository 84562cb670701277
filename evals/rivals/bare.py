"""The floor: import the libraries that `ask` requires for API seats, make its six calls, and keep no record."""

import asyncio
import importlib
import json
import os
import sys
from pathlib import Path

import httpx
from httpx_sse import aconnect_sse

for _name in "click filelock genai_prices jinja2 networkx platformdirs pydantic.main rich.console yaml".split():  # noqa: SIM905
    importlib.import_module(_name)


async def call(client, model, prompt):
    body = {"model": model, "stream": True, "messages": [{"role": "user", "content": prompt}]}
    async with aconnect_sse(client, "POST", "/chat/completions", json=body) as source:
        events = [json.loads(event.data) async for event in source.aiter_sse() if event.data != "[DONE]"]
    return "".join(choice["delta"].get("content", "") for event in events for choice in event["choices"])


async def main(brief, *models):
    question = Path(brief).read_text()
    # The server is plain HTTP, for which ask loads no certificates either.
    async with httpx.AsyncClient(base_url=os.environ["OPENROUTER_BASE_URL"], verify=False) as client:
        answers = await asyncio.gather(*(call(client, model, question) for model in models))
        print(await call(client, models[0], "\n\n".join(["Sum these up.", *answers])))


asyncio.run(main(*sys.argv[1:]))
