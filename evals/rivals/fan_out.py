"""A LangGraph fan-out: every model answers at once, and the first sums them up. It keeps no checkpoints."""

import asyncio
import operator
import os
import sys
from pathlib import Path
from typing import Annotated, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph


class State(TypedDict):
    question: str
    answers: Annotated[list[str], operator.add]
    summary: str


async def main(brief, *models):
    where = {"base_url": os.environ["OPENROUTER_BASE_URL"], "api_key": os.environ["OPENROUTER_API_KEY"]}
    chats = {f"seat-{number}": ChatOpenAI(model=model, **where) for number, model in enumerate(models)}

    def seat(chat):
        async def answer(state):
            return {"answers": [(await chat.ainvoke(state["question"])).content]}

        return answer

    async def read(state):
        return {"summary": (await chats["seat-0"].ainvoke("\n\n".join(["Sum these up.", *state["answers"]]))).content}

    graph = StateGraph(State)
    for name, chat in chats.items():
        graph.add_node(name, seat(chat)).add_edge(START, name)
    graph.add_node("read", read).add_edge(list(chats), "read")
    print((await graph.compile().ainvoke({"question": Path(brief).read_text()}))["summary"])


asyncio.run(main(*sys.argv[1:]))
