"""One turn with an agent that speaks the Agent Client Protocol. Importing this needs the `acp` extra."""

import json
from collections.abc import Sequence
from typing import cast

import acp
from acp.schema import (
    ClientCapabilities,
    ConfigOptionUpdate,
    ImageContentBlock,
    NewSessionResponse,
    PromptResponse,
    SessionConfigOptionBoolean,
    SessionConfigOptionSelect,
    SessionConfigSelectGroup,
    TextContentBlock,
)

from ask import process
from ask.handlers.agents import failures
from ask.handlers.agents.child import Child, Json
from ask.handlers.agents.login import Login
from ask.handlers.agents.readers import Transcript
from ask.handlers.base import AWAITING_TEXT
from ask.records.call import Failure, token_counts
from ask.records.image import Image

Option = SessionConfigOptionSelect | SessionConfigOptionBoolean

_AUTH_REQUIRED = -32000
_READ_ONLY_MODE = "read-only"
# Without notices, an agent puts its warnings into the answer. Without the other, it may hide its boolean options.
_CAPABILITIES: Json = {"session": {"notices": {}, "configOptions": {"boolean": {}}}}


class Turn:
    """The SDK makes the requests. This is its transport, so that all the agent sends is seen here first, in order."""

    def __init__(self, child: Child, login: Login, heard: Transcript) -> None:
        self._child, self._login, self._heard = child, login, heard
        self._messages = child.events()
        self._failure: Failure | None = None
        self._options: dict[str, Option] = {}
        self._chosen: dict[str, str] = {}
        self.prompted = False

    async def take(self, cwd: str, prompt: str, images: Sequence[Image]) -> None:
        name = self._heard.name
        try:
            # It offers the agent nothing, so the SDK never has a method of the client to call.
            async with acp.connect_to_agent(cast(acp.Client, object()), self) as agent:
                response = await self._converse(agent, cwd, prompt, images)
        except acp.RequestError as error:
            if error.code == _AUTH_REQUIRED and not self.prompted:  # later, agents use this code for any error
                raise failures.logged_out(f"{name} said: {error}", self._login.advice) from error
            raise failures.explained(f"{name} said: {_told(error)}", self._login.advice) from error
        except ConnectionError as error:
            raise self._failure or await self._early_exit() from error
        except ValueError as error:
            raise Failure("failed", f"{name} answered outside the protocol; upgrade it, or replace the seat") from error
        if self._failure:
            raise self._failure
        if response.stop_reason != "end_turn":
            raise failures.stopped(name, response.stop_reason)

    async def _converse(self, agent: acp.Agent, cwd: str, prompt: str, images: Sequence[Image]) -> PromptResponse:
        able = ClientCapabilities.model_validate(_CAPABILITIES)
        hello = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_capabilities=able)
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            detail = f"it speaks version {hello.protocol_version} of ACP, not {acp.PROTOCOL_VERSION}; replace the seat"
            raise Failure("failed", detail)
        takes = hello.agent_capabilities and hello.agent_capabilities.prompt_capabilities
        if images and not (takes and takes.image):
            raise Failure("blocked", "it says that it cannot take images; replace the seat, or attach no image")
        session = await agent.new_session(cwd=cwd, mcp_servers=[])
        await self._configure(agent, session)
        self._heard.emit.status(AWAITING_TEXT)
        self.prompted = True
        shown = (
            ImageContentBlock(type="image", mime_type=each.media_type, data=each.base64.decode()) for each in images
        )
        return await agent.prompt(
            session_id=session.session_id, prompt=[TextContentBlock(type="text", text=prompt), *shown]
        )

    async def _configure(self, agent: acp.Agent, session: NewSessionResponse) -> None:
        seat = self._login.seat
        if session.modes and any(mode.id == _READ_ONLY_MODE for mode in session.modes.available_modes):
            await agent.set_session_mode(session_id=session.session_id, mode_id=_READ_ONLY_MODE)
        self._options = {option.id: option for option in session.config_options or ()}
        # The model goes first, since it decides which efforts are on offer.
        if seat.model:
            await self._choose(agent, session, self._offered("model", category="model"), seat.model)
        if seat.effort:
            await self._choose(agent, session, self._offered("effort", category="thought_level"), seat.effort)
        for name, value in seat.options.items():
            await self._choose(agent, session, self._offered(name), value)
        self._heard.effort = seat.effort

    def _offered(self, name: str, category: str | None = None) -> Option:
        by_category = (option for option in self._options.values() if category and option.category == category)
        if option := next(by_category, self._options.get(name)):
            return option
        raise Failure(
            "failed",
            f"{self._heard.name} offers no {name} option (it has {', '.join(self._options) or 'none'}); "
            "remove it from the seat, or give it as a flag in `command`",
        )

    async def _choose(self, agent: acp.Agent, session: NewSessionResponse, option: Option, value: str) -> None:
        if isinstance(option, SessionConfigOptionBoolean):  # an agent may offer it to other clients as on and off
            value = {"on": "true", "off": "false"}.get(value, value)
        boolean = isinstance(option, SessionConfigOptionBoolean) and value in ("true", "false")
        try:
            after = await agent.set_config_option(
                config_id=option.id, session_id=session.session_id, value=value == "true" if boolean else value
            )
        except acp.RequestError as error:
            detail = f"{self._heard.name} rejected {option.id}={value} ({_told(error)}); choose from {_values(option)}"
            raise Failure("failed", detail) from error
        self._chosen[option.id] = value
        self._verify(after.config_options if after else [])

    def _verify(self, options: Sequence[Option]) -> None:
        """Every choice so far must still hold: one option can reset another, and an agent can switch mid-turn."""
        self._options = {option.id: option for option in options}
        for name, value in self._chosen.items():
            current = self._options[name].current_value if name in self._options else "gone"
            if (actual := current if isinstance(current, str) else json.dumps(current)) != value:
                detail = f"{self._heard.name} did not honour {name}={value} (it is {actual}); choose another value"
                raise Failure("failed", detail)

    def _count(self, usage: object) -> None:
        kinds = ("input", "output", "total", "cachedRead", "cachedWrite", "thought")
        read, written, total, cached, stored, thought = token_counts(usage, *(f"{kind}Tokens" for kind in kinds))
        # Agents differ on whether cached and thought tokens are inside the two counts. The total tells.
        rest = total - read - written
        cached_apart = cached + stored if rest >= cached + stored else 0
        self._heard.count(read + cached_apart, written + max(rest - cached_apart, 0), cached, thought, stored)

    def _count_as_gemini(self, result: Json) -> None:
        match result:
            case {"_meta": {"quota": {"token_count": dict(whole)}}}:
                counts = [token_counts(whole, "input_tokens", "output_tokens")]
            case {"_meta": {"quota": {"model_usage": list(models)}}}:
                counts = [
                    token_counts(each, "token_count.input_tokens", "token_count.output_tokens") for each in models
                ]
            case _:
                return
        self._heard.count(sum(read for read, _ in counts), sum(written for _, written in counts))

    async def _early_exit(self) -> Failure:
        code, complaint = await process.exit_code(self._child.process, patience=2), await self._child.complaint()
        how = "closed its output" if code is None else f"exited with {code}"
        said = f"{self._heard.name} {how} before its turn ended" + (f": {complaint}" if complaint else "")
        return failures.explained(said, self._login.advice, "cut_off" if self._heard.pieces else "failed")

    async def send(self, message: Json) -> None:
        self._child.send(message)

    async def receive(self) -> Json | None:
        """The next response. None ends the conversation."""
        try:
            async for message in self._messages:
                if "method" not in message:
                    if isinstance(result := message.get("result"), dict):
                        # It is taken out, so that the SDK cannot refuse a whole answer for an absurd count.
                        self._count(result.pop("usage", None))
                        if not self._heard.usage:
                            self._count_as_gemini(result)
                    if isinstance(message.get("error", {}), dict):
                        return message
                    raise ValueError("an error that is not an object")
                await self._hear(message)
        except Failure as failure:
            self._failure = failure
        except (TypeError, ValueError):
            self._failure = Failure("failed", f"{self._heard.name} sent a message outside the protocol; upgrade it")
        return None

    async def close(self) -> None:
        self._child.end_input()

    async def _hear(self, message: Json) -> None:
        match message:
            case {"method": "session/update", "params": {"update": dict(update)}}:
                self._update(update)
            case {"method": "session/request_permission", "params": {"toolCall": dict(call)}}:
                raise failures.used_tool(self._heard.name, call.get("title") or "it asked for permission")
            case {"method": str(method)} if method.startswith(("fs/", "terminal/", "session/request_permission")):
                raise failures.used_tool(self._heard.name, method)
            case {"method": method, "id": number}:
                error = acp.RequestError.method_not_found(method).to_error_obj()
                await self.send({"jsonrpc": "2.0", "id": number, "error": error})

    def _update(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                raise failures.used_tool(self._heard.name, update.get("title") or update.get("kind"))
            case {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}} if self.prompted:
                self._heard.say(text)
            case {"sessionUpdate": "notice", "title": str(title)}:
                said = " ".join(f"{title} {update.get('description') or ''}".split())
                self._heard.warn(f"{self._heard.name} said: {said}")
            case {"sessionUpdate": "agent_thought_chunk"}:
                self._heard.emit.status("thinking")
            case {"sessionUpdate": "config_option_update"} if self.prompted:
                self._verify(ConfigOptionUpdate.model_validate(update).config_options)


def _told(error: acp.RequestError) -> str:
    return f"{error} (code {error.code})" + (f" {json.dumps(error.data)}" if error.data else "")


def _values(option: Option) -> str:
    if isinstance(option, SessionConfigOptionBoolean):
        return "true, false"
    groups = (each.options if isinstance(each, SessionConfigSelectGroup) else [each] for each in option.options)
    return ", ".join(choice.value for group in groups for choice in group)
