"""The three wire formats: how each asks, and how its events add up to a reply."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ask.handlers.base import Emit
from ask.handlers.http import errors
from ask.handlers.providers import PROVIDERS
from ask.records.call import Call, Failure, Reply, Usage
from ask.records.seat import Seat

Json = dict[str, Any]

_FINISHED = {"stop", "eos", "completed", "end_turn", "stop_sequence"}
_OUT_OF_ROOM = {"length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_FAILED = {"error", "insufficient_system_resource", "aborted", "failed", "cancelled", "schema_enforcement_failed"}


class Wire(ABC):
    """One exchange with a model."""

    path: ClassVar[str]

    def __init__(self, call: Call, emit: Emit) -> None:
        self.call, self.seat, self.emit = call, call.seat, emit
        self.provider = PROVIDERS[call.seat.provider]
        self.effort = self.provider.efforts.get(call.seat.effort or "", call.seat.effort)
        self.schema = call.schema if self.provider.structured == "json_schema" else None
        self.pieces: list[str] = []
        self.refusal = ""
        self.reasoned = False
        self.finish: str | None = None
        self.ended = False
        self.end_proven = True
        self.substituted = False
        self.model: str | None = None
        self.selected_effort: str | None = None
        self.usage: Usage | None = None
        self.cost_usd: float | None = None

    @abstractmethod
    def question(self) -> Json: ...

    @abstractmethod
    def event(self, data: Json) -> None: ...

    @abstractmethod
    def whole(self, data: Json) -> None:
        """Take a reply from a server that answers in one piece although it was asked to stream."""

    @classmethod
    def auth(cls, seat: Seat, key: str | None) -> dict[str, str]:
        return PROVIDERS[seat.provider].headers | ({"Authorization": f"Bearer {key}"} if key else {})

    def headers(self) -> dict[str, str]:
        return self.auth(self.seat, self.call.key) | {"Accept-Encoding": "identity"}

    def body(self) -> Json:
        body = {"model": self.seat.model, "stream": True} | self.question() | self.provider.body | self.seat.extra_body
        return {name: value for name, value in body.items() if value is not None}

    def hear(self, data: Any, *, whole: bool = False) -> None:
        self.raise_error_in(data)
        try:
            (self.whole if whole else self.event)(data)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            detail = f"the server's reply is not in the format of {self.path}; check the seat's base_url and wire"
            raise Failure("failed", detail, reply=self.reply() if self.pieces else Reply(text=str(data))) from error

    def raise_error_in(self, data: Any) -> None:
        if failure := errors.inside(self.seat, data):
            failure.reply = self.reply()
            raise failure

    def say(self, text: str | None) -> None:
        if text:
            self.emit.text(text)
            self.pieces.append(text)

    def think(self) -> None:
        self.reasoned = True
        self.emit.status("thinking")

    def reply(self) -> Reply:
        warnings = ["the gateway answered with a fallback model that it does not name"] if self.substituted else []
        if self.effort != self.seat.effort:
            warnings.append(f"effort {self.seat.effort} was sent as {self.effort}, the nearest that it takes")
        return Reply(
            text="".join(self.pieces) or self.refusal,
            served_model=str(self.model) if self.model and not self.substituted else None,
            selected_reasoning=self.selected_effort,
            usage=self.usage,
            cost_usd=self.cost_usd,
            end_proven=self.end_proven,
            warnings=warnings,
        )

    def finished(self) -> Reply:
        """The reply, if the server said that it ended well. An unknown or missing reason is not an answer."""
        reply, finish = self.reply(), str(self.finish or "")
        blank = not reply.text.strip()
        if self.refusal or finish.startswith(("content_filter", "refusal")):
            raise Failure("refused", f"the provider declined to answer ({self.refusal or finish})", reply=reply)
        if finish in _OUT_OF_ROOM:
            opened = reply.text.lstrip().startswith("<think")
            if blank or (opened and not reply.text.partition("</think")[2].partition(">")[2].strip()):
                detail = "the token cap was spent on reasoning before any answer; raise max_tokens or lower effort"
                raise Failure("empty", detail, reply=reply)
            raise Failure("cut_off", f"the reply hit its token cap ({finish}); raise max_tokens", reply=reply)
        if finish in _FAILED:
            raise Failure("failed", f"the provider gave up on the reply ({finish}); retry later", reply=reply)
        if finish not in _FINISHED:
            detail = f"the reply stopped at {finish!r}" if finish else "the stream closed with no finish reason"
            raise Failure("cut_off", detail, reply=reply)
        if blank:
            raise Failure("empty", "only reasoning came back" if self.reasoned else "the reply was empty", reply=reply)
        return reply


def _count(fields: Json | None, *path: str) -> int | None:
    """A token count, where zero means that the server did not count."""
    value: Any = fields
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, int) and value > 0 else None


class Chat(Wire):
    path = "/chat/completions"

    def question(self) -> Json:
        body: Json = {"messages": [{"role": "user", "content": self.call.prompt}], "reasoning_effort": self.effort}
        if self.provider.cap_field:
            body[self.provider.cap_field] = self.seat.max_tokens
        if self.provider.asks_for_usage:
            body["stream_options"] = {"include_usage": True}
        if self.schema:
            schema = {"name": "reply", "schema": self.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self.call.schema and self.provider.structured:
            body["response_format"] = {"type": "json_object"}
        return body

    def event(self, data: Json) -> None:
        self.model = data.get("model") or self.model
        groq = data.get("x_groq") or {}
        self.raise_error_in(groq)
        if usage := data.get("usage") or groq.get("usage"):
            self._used(usage)
        for choice in (data.get("choices") or [])[:1]:
            part = choice.get("delta") or choice.get("message") or {}
            if part.get("reasoning") or part.get("reasoning_content"):
                self.think()
            self.refusal += part.get("refusal") or ""
            content = part.get("content")
            for piece in content if isinstance(content, list) else [{"type": "text", "text": content}]:
                if piece.get("type") == "text":
                    self.say(piece.get("text"))
                else:
                    self.think()
            self.raise_error_in(choice)
            self.finish = choice.get("finish_reason") or self.finish

    whole = event

    def _used(self, usage: Json) -> None:
        read, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
        if read and (total := _count(usage, "total_tokens")):  # xAI and Gemini count reasoning only in the total
            written = max(written or 0, total - read)
        self.usage = Usage(
            input_tokens=read,
            output_tokens=written,
            cached_tokens=_count(usage, "prompt_tokens_details", "cached_tokens"),
            reasoning_tokens=_count(usage, "completion_tokens_details", "reasoning_tokens"),
        )
        if self.seat.provider == "openrouter" and isinstance(cost := usage.get("cost"), int | float) and cost >= 0:
            self.cost_usd = cost


class Responses(Wire):
    path = "/responses"

    def question(self) -> Json:
        schema = {"type": "json_schema", "name": "reply", "schema": self.schema, "strict": True}
        return {
            "input": self.call.prompt,
            "store": False,
            "max_output_tokens": self.seat.max_tokens,
            "reasoning": {"effort": self.effort} if self.effort else None,
            "text": {"format": schema} if self.schema else None,
        }

    def event(self, data: Json) -> None:
        kind = data.get("type", "")
        if kind == "response.output_text.delta":
            self.say(data["delta"])
        elif kind.startswith("response.reasoning"):
            self.think()
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self.whole(data["response"])

    def whole(self, data: Json) -> None:
        self.ended, self.model, usage = True, data.get("model"), data.get("usage")
        self.selected_effort = (data.get("reasoning") or {}).get("effort")
        if usage:
            self.usage = Usage(
                input_tokens=_count(usage, "input_tokens"),
                output_tokens=_count(usage, "output_tokens"),
                cached_tokens=_count(usage, "input_tokens_details", "cached_tokens"),
                reasoning_tokens=_count(usage, "output_tokens_details", "reasoning_tokens"),
            )
        self.raise_error_in(data)
        # The final output replaces the deltas, which do not say whether they are commentary or the answer.
        if output := data.get("output"):
            self.pieces.clear()
            self.emit.text("", replace=True)
            for item in output:
                self.reasoned |= item.get("type") == "reasoning"
                if item.get("type") == "message" and item.get("phase") != "commentary":
                    for part in item["content"]:
                        self.say(part.get("text"))
                        self.refusal += part.get("refusal") or ""
        self.finish = (data.get("incomplete_details") or {}).get("reason") or data.get("status")
        # llama.cpp says `completed` of a reply that it cut, so only a vendor's word proves the end.
        self.end_proven = self.provider.hosted
        written = self.usage.output_tokens if self.usage else None
        if self.finish == "completed" and written and written == self.seat.max_tokens:
            self.finish = "max_output_tokens"


class Messages(Wire):
    path = "/messages"
    _DEFAULT_MAX_TOKENS = 16_000  # this wire requires a cap

    @classmethod
    def auth(cls, seat: Seat, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def question(self) -> Json:
        config: Json = {"format": {"type": "json_schema", "schema": self.schema}} if self.schema else {}
        thinking = {"type": "disabled" if self.effort == "none" else "adaptive"} if self.effort else None
        if self.effort not in (None, "none"):
            config["effort"] = self.effort = "low" if self.effort == "minimal" else self.effort
        return {
            "messages": [{"role": "user", "content": self.call.prompt}],
            "max_tokens": self.seat.max_tokens or self._DEFAULT_MAX_TOKENS,
            "thinking": thinking,
            "output_config": config or None,
        }

    def event(self, data: Json) -> None:
        match data.get("type"):
            case "message_start":
                self.whole(data["message"])
            case "content_block_start":
                self._block(data["content_block"])
            case "content_block_delta":
                self._block(data["delta"])
            case "message_delta":
                self.whole({**data["delta"], "usage": data.get("usage")})
            case "message_stop":
                self.ended = True

    def whole(self, data: Json) -> None:
        self.model = data.get("model") or self.model
        self.finish = data.get("stop_reason") or self.finish
        for block in data.get("content") or []:
            self._block(block)
        if usage := data.get("usage"):
            known, cached = self.usage or Usage(), _count(usage, "cache_read_input_tokens")
            parts = (_count(usage, "input_tokens"), cached, _count(usage, "cache_creation_input_tokens"))
            self.usage = Usage(
                input_tokens=max(sum(part or 0 for part in parts), known.input_tokens or 0) or None,
                # The count that opens a stream is not the bill for one that is then cut.
                output_tokens=_count(usage, "output_tokens") if self.finish else None,
                cached_tokens=cached or known.cached_tokens,
            )

    def _block(self, block: Json) -> None:
        if block["type"] in ("text", "text_delta"):
            self.say(block.get("text"))
        elif "thinking" in block["type"]:
            self.think()


_WIRES: dict[str, type[Wire]] = {"chat": Chat, "responses": Responses, "messages": Messages}


def wire_for(seat: Seat) -> type[Wire]:
    words = set((seat.model or "").split("-"))
    responses_only = seat.provider == "openai" and words & {"pro", "codex", "research"}
    return _WIRES[seat.wire or ("responses" if responses_only else PROVIDERS[seat.provider].wire)]
