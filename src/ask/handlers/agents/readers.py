"""How each program's output adds up to a reply. Exit 0 proves nothing: each waits for its own sign of an end."""

import re
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from ask.handlers.agents import failures, quotas
from ask.handlers.agents.child import Json
from ask.handlers.base import Emit
from ask.records.call import Reply, Usage, token_counts
from ask.records.quota import Quota

ANY = "*"  # among the tools of a program that keeps all of its own

_MOST_WARNING_CHARS = 10_000


class Transcript:
    """What one call has brought so far."""

    end_proven = True

    def __init__(self, name: str, emit: Emit) -> None:
        self.name, self.emit = name, emit
        self.pieces: list[str] = []
        self.ended = False
        self.error: str | None = None
        self.model: str | None = None
        self.effort: str | None = None
        self.usage: Usage | None = None
        self.quota: Quota | None = None
        self.warnings: list[str] = []

    def say(self, text: str, *, replace: bool = False) -> None:
        if not isinstance(text, str):
            raise TypeError("the reply is not text")
        if replace:
            self.pieces.clear()
        self.pieces.append(text)
        self.emit.text(text, replace=replace)

    def count(self, read: int, written: int, cached: int = 0, reasoning: int = 0, stored: int = 0) -> None:
        self.usage = Usage.counted(read, written, cached, reasoning, stored) or self.usage

    def warn(self, warning: str) -> None:
        """A program may print warnings without end, so only the first are kept."""
        if warning and sum(map(len, (*self.warnings, warning))) <= _MOST_WARNING_CHARS and warning not in self.warnings:
            self.warnings.append(warning)

    def reported_error(self, exit_code: int) -> str | None:
        return self.error

    def reply(self) -> Reply:
        # No cost: what these programs print is a list price, which a subscription does not pay.
        return Reply(
            text="".join(self.pieces),
            served_model=str(self.model) if self.model else None,
            selected_reasoning=self.effort,
            usage=self.usage,
            end_proven=self.end_proven,
            warnings=self.warnings,
        )


class Reader(Transcript, ABC):
    """Reads a program that prints one JSON event a line."""

    def __init__(self, name: str, emit: Emit, tools: tuple[str, ...]) -> None:
        super().__init__(name, emit)
        self.tools, self.used_tools = tools, False

    @abstractmethod
    def event(self, data: Json) -> None:
        """Raises Failure as soon as the answer cannot count, so that the program is ended and spends no more."""

    def use_tool(self, tool: object) -> None:
        if tool not in self.tools and ANY not in self.tools:
            raise failures.used_tool(self.name, tool, self.tools)
        self.used_tools = True
        self.say("", replace=True)  # what it said on the way to a tool is not its answer
        self.emit.status(f"using {tool}")

    def count_with_cache_apart(self, usage: Any, reasoning_path: str) -> None:
        cache = ("cache_read_input_tokens", "cache_creation_input_tokens")
        read, written, cached, stored, reasoning = token_counts(
            usage, "input_tokens", "output_tokens", *cache, reasoning_path
        )
        self.count(read + cached + stored, written, cached, reasoning, stored)


class Claude(Reader):
    _THINKING = "output_tokens_details.thinking_tokens"
    _opening_usage: Json | None = None

    def event(self, data: Json) -> None:
        match data:
            case {"type": "stream_event", "event": dict(event)}:
                self._streamed(event)
            case {"type": "rate_limit_event", "rate_limit_info": dict(info)}:
                with suppress(AttributeError, TypeError, ValueError):  # an answer is not lost for a new form of this
                    self.quota = quotas.from_claude_event(info) or self.quota
                if info.get("isUsingOverage"):
                    self.warn("claude's quota was used up, so this call spent paid credits")
            case {"type": "system", "subtype": "init", "apiKeySource": "/login managed key"}:
                self.warn("claude is logged in to an API account, so this call was billed by the token")
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                for block in blocks:
                    self._notice_tool(block)
                if model != "<synthetic>":  # the program's own words
                    self.model = model
            case {"type": "result"}:
                self.count_with_cache_apart(data.get("usage"), self._THINKING)
                if data.get("is_error") or data.get("num_turns") == 0:  # with no turn, the text is the program's own
                    self.error = str(data.get("result") or data.get("errors") or "no model answered")
                else:
                    self.say(data["result"], replace=True)
                    self.ended = True

    def _streamed(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": dict(message)}:
                self.model, self._opening_usage = message.get("model"), message.get("usage")
            case {"type": "content_block_start", "content_block": dict(block)}:
                self._notice_tool(block)
            case {"delta": {"type": "text_delta", "text": text}}:
                self.say(text)
            case {"delta": {"type": "thinking_delta"}}:
                self.emit.status("thinking")
            case {"delta": {"stop_reason": "tool_use"}} if self.used_tools:
                pass
            case {"delta": {"stop_reason": str(reason)}} if reason not in ("end_turn", "stop_sequence"):
                # Left alone, claude would prompt the model again in its own words and report only the last piece.
                closing = {name: value for name, value in (event.get("usage") or {}).items() if value}
                self.count_with_cache_apart((self._opening_usage or {}) | closing, self._THINKING)
                raise failures.stopped(self.name, reason)

    def _notice_tool(self, block: Json) -> None:
        if block["type"].endswith("tool_use"):
            self.use_tool(block.get("name"))


class Codex(Reader):
    def event(self, data: Json) -> None:
        match data:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.say(text, replace=True)  # any message before the last is commentary
            case {"item": {"type": "error", "message": str(message)}}:
                if rerouted := re.match(r"model rerouted:(?:.* -> (\S+))?", message):
                    self.model = rerouted[1]
                    self.warn(message)
            case {"item": {"type": "reasoning"}}:
                self.emit.status("thinking")
            case {"type": "item.updated" | "item.completed", "item": {"type": kind}} if kind in self.tools:
                pass  # a command left running can end after the answer
            case {"item": {"type": kind}} if kind != "agent_message":
                self.use_tool(kind)
            case {"type": "turn.completed"}:
                names = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_output_tokens")
                self.count(*token_counts(data.get("usage"), *names))
                self.ended = True
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                if reason := re.search(r"Incomplete response returned, reason: (\w+)", message):
                    raise failures.stopped(self.name, reason[1])
                self.error = message


class Gemini(Reader):
    end_proven = False  # it reports a stop at the token cap, or for safety, as a success

    _last_error: str | None = None

    def reported_error(self, exit_code: int) -> str | None:
        # Its message may leave out the HTTP status, but it exits with that status's low byte.
        status = exit_code + 256
        return f"{self.error} (status {status})" if self.error and status >= 400 else self.error

    def event(self, data: Json) -> None:
        match data:
            case {"type": "message", "role": "assistant", "content": text}:
                self.say(text)
            case {"type": "tool_use"}:
                self.use_tool(data.get("tool_name"))
            case {"type": "error", "message": str(message)}:
                if data.get("severity") == "warning":
                    self.warn(message)
                self._last_error = message
            case {"type": "result", "status": status}:
                stats = data.get("stats") or {}
                names = ("input_tokens", "output_tokens", "total_tokens", "cached")
                read, written, total, cached = token_counts(stats, *names)
                thoughts = max(total - read - written, 0)
                self.count(read, written + thoughts, cached, thoughts)
                # With no model named, a router model speaks first.
                spoke = [model for model, used in stats.get("models", {}).items() if used.get("output_tokens")]
                # A search has a model of its own too, and then the order tells nothing.
                unclear = self.used_tools and "google_web_search" in self.tools and len(spoke) > 1
                self.model = spoke[-1] if spoke and not unclear else None
                if status != "success":
                    self.error = (data.get("error") or {}).get("message") or self._last_error or str(status)
                elif not self.pieces and not self.usage:
                    self.error = "it sent nothing to a model, as it does when a prompt exceeds the context window"
                self.ended = True


class Grok(Reader):
    def event(self, data: Json) -> None:
        match data:
            case {"type": "text", "data": text}:
                self.say(text)
            case {"type": "thought"}:
                self.emit.status("thinking")
            case {"type": "tool_call" | "tool_call_update"}:
                self.use_tool(data.get("toolName") or data.get("title"))
            case {"type": "error"}:
                self.error = str(data.get("message") or "an error with no message")
            case {"type": "end"} if not self.error:
                usage, models = data.get("usage") or {}, list(data.get("modelUsage") or {})
                self.count_with_cache_apart(usage, "reasoning_tokens")
                self.model = models[0] if len(models) == 1 else None
                if data.get("stopReason") not in ("end_turn", "EndTurn"):
                    raise failures.stopped(self.name, data.get("stopReason"))
                self.ended = True


class Agy(Reader):
    end_proven = False  # it gives no stop reason

    def event(self, data: Json) -> None:
        match data:
            case {"event": "init", "init": {"model": model}}:
                self.model = model
            case {"step_update": {"step_type": "tool"} as step}:
                self.use_tool(step.get("tool_name"))
            case {"step_update": {"step_type": "agent_response", "text_delta": text}}:
                self.say(text)
            case {"event": "result", "result": dict(result)}:
                names = ("input_tokens", "output_tokens", "cache_read_tokens", "thinking_tokens")
                self.count(*token_counts(result.get("usage"), *names))
                if denied := result.get("denied_actions"):
                    raise failures.used_tool(self.name, f"denied: {denied}")
                if result["status"] == "SUCCESS":
                    self.say(result.get("response") or "", replace=True)
                    self.ended = True
                else:
                    self.error = str(result.get("error") or result.get("response") or result["status"])
