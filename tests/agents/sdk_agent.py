"""A small ACP agent on the official SDK. Its first argument names how it behaves; its second is a file to log to."""

import asyncio
import json
import os
import sys
from pathlib import Path

import acp
from acp import schema

BEHAVIOUR, LOG = sys.argv[1:3]
CHOICES = {"brain": ["small", "large"], "depth": ["low", "high"], "tone": ["kind", "blunt"]}
CATEGORIES = {"brain": "model", "depth": "thought_level"}


def log(**entry):
    with Path(LOG).open("a") as file:
        print(json.dumps(entry), file=file)


def text(words):
    return schema.TextContentBlock(type="text", text=words)


class CountedResponse(schema.PromptResponse):
    """Agents send their usage here, although not every release of the SDK has the field."""

    usage: dict[str, int]


class Agent:
    def __init__(self):
        self.values = {name: choices[0] for name, choices in CHOICES.items()}
        self.fast = False

    def on_connect(self, client):
        self.client = client

    def options(self):
        selects = [
            schema.SessionConfigOptionSelect(
                type="select",
                id=name,
                name=name,
                category=CATEGORIES.get(name),
                current_value=value,
                options=[schema.SessionConfigSelectOption(value=each, name=each) for each in CHOICES[name]],
            )
            for name, value in self.values.items()
        ]
        fast = schema.SessionConfigOptionBoolean(type="boolean", id="fast", name="", current_value=self.fast)
        return [*selects, fast] if self.offers_booleans else selects

    async def initialize(self, protocol_version, client_capabilities, **_):
        log(capabilities=client_capabilities.model_dump(), env=dict(os.environ), pid=os.getpid())
        session = client_capabilities.session
        self.offers_booleans = session and session.config_options and session.config_options.boolean is not None
        able = schema.AgentCapabilities(prompt_capabilities=schema.PromptCapabilities(image=BEHAVIOUR == "sees"))
        version = 99 if BEHAVIOUR == "future" else protocol_version
        return schema.InitializeResponse(protocol_version=version, agent_capabilities=able)

    async def new_session(self, cwd, mcp_servers, **_):
        if BEHAVIOUR == "logged-out":
            raise acp.RequestError.auth_required()
        log(found=[path.name for path in Path(cwd).iterdir()], servers=mcp_servers)
        modes = [schema.SessionMode(id=name, name=name) for name in ("full-access", "read-only")]
        return schema.NewSessionResponse(
            session_id="one",
            config_options=self.options(),
            modes=schema.SessionModeState(current_mode_id="full-access", available_modes=modes),
        )

    async def set_session_mode(self, mode_id, **_):
        log(mode=mode_id)
        return schema.SetSessionModeResponse()

    async def set_config_option(self, config_id, value, **_):
        if config_id == "fast":
            self.fast = value
        elif value not in CHOICES[config_id]:
            raise acp.RequestError.invalid_params({"value": value})
        elif BEHAVIOUR != "ignores":
            self.values[config_id] = value
        if BEHAVIOUR == "resets" and config_id == "tone":
            self.values["depth"] = "low"
        return schema.SetSessionConfigOptionResponse(config_options=self.options())

    async def prompt(self, session_id, prompt, **_):
        log(images=[[block.mime_type, block.data] for block in prompt[1:]])
        log(prompt=prompt[0].text, values=self.values | {"fast": self.fast})

        async def update(update):
            await self.client.session_update(session_id=session_id, update=update)

        await update(schema.AgentThoughtChunk(session_update="agent_thought_chunk", content=text("Let me think.")))
        if BEHAVIOUR != "silent":
            await update(schema.AgentMessageChunk(session_update="agent_message_chunk", content=text("Use ")))
        match BEHAVIOUR:
            case "silent":
                print("the tool was denied", file=sys.stderr, flush=True)
                return schema.PromptResponse(stop_reason="end_turn")
            case "tool":
                await update(schema.ToolCallStart(session_update="tool_call", tool_call_id="1", title="Search the web"))
            case "permission":
                call = schema.ToolCallUpdate(tool_call_id="call-1", title="Run make")
                allow = schema.PermissionOption(option_id="yes", name="Yes", kind="allow_once")
                await self.client.request_permission(session_id=session_id, tool_call=call, options=[allow])
                log(answered=True)
            case "reads":
                await self.client.read_text_file(session_id=session_id, path=LOG)
                log(answered=True)
            case "extension":
                try:
                    await self.client.ext_method("vendor/thing", {})
                except acp.RequestError as error:
                    log(extension=error.code)
            case "switches":
                self.values["brain"] = "small"
                await update(
                    schema.ConfigOptionUpdate(session_update="config_option_update", config_options=self.options())
                )
            case "quota":
                raise acp.RequestError(-32603, "You have hit your usage limit")
            case "dies":
                print("out of memory", file=sys.stderr, flush=True)
                os._exit(3)
            case "hangs":
                await asyncio.sleep(300)
        await update(schema.AgentMessageChunk(session_update="agent_message_chunk", content=text("PostgreSQL.")))
        if BEHAVIOUR.startswith("meta:"):
            return schema.PromptResponse(stop_reason="end_turn", field_meta=json.loads(BEHAVIOUR.removeprefix("meta:")))
        usage = {"inputTokens": 60, "outputTokens": 40, "totalTokens": 140}
        usage |= {"cachedReadTokens": 30, "cachedWriteTokens": 10}
        reason = BEHAVIOUR.removeprefix("stop:") if BEHAVIOUR.startswith("stop:") else "end_turn"
        return CountedResponse(stop_reason=reason, usage=usage)


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
