"""The three wire formats: how each asks, and how its events add up to a reply."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ask.handlers.base import Emit
from ask.handlers.http import endings, errors
from ask.handlers.http.bounds import bound_of
from ask.handlers.http.request_body import DataUrl
from ask.handlers.providers import PROVIDERS
from ask.records.call import Bound, Call, Failure, Reply, Usage, token_counts
from ask.records.limits import MAX_REPLY_BYTES, REPLY_TOO_LONG
from ask.records.seat import Seat

Json = dict[str, Any]

_LONGEST_EFFORT = 40


class Wire(ABC):
    """One exchange with a model."""

    path: ClassVar[str]
    prompt_field: ClassVar[str] = "messages"

    def __init__(self, call: Call, emit: Emit) -> None:
        self.call, self.seat, self.emit = call, call.seat, emit
        self.provider = PROVIDERS[call.seat.provider]
        self.effort = self.provider.efforts.get(call.seat.effort or "", call.seat.effort)
        self.schema = call.schema if self.provider.structured == "json_schema" else None
        self.pieces: list[str] = []
        self.refusal = bytearray()
        self.reasoned = False
        self.ending = endings.Ending()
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
    def cap_fields(self) -> set[str]:
        """The fields of a request that this server is known to obey as a cap on its reply."""

    @abstractmethod
    def event(self, data: Json) -> None: ...

    @abstractmethod
    def whole(self, data: Json) -> None:
        """Take a reply from a server that answers in one piece although it was asked to stream."""

    @classmethod
    def auth(cls, seat: Seat, key: str | None) -> dict[str, str]:
        return PROVIDERS[seat.provider].headers | ({"Authorization": f"Bearer {key}"} if key else {})

    def headers(self) -> dict[str, str]:
        return self.auth(self.seat, self.call.key)

    def body(self) -> Json:
        body = {"model": self.seat.model, "stream": True} | self.question() | self.provider.body | self.seat.extra_body
        return {name: value for name, value in body.items() if value is not None}

    def bound(self) -> Bound:
        beside_prompt = {name: value for name, value in self.body().items() if name != self.prompt_field}
        return bound_of(beside_prompt, self.cap_fields(), self.seat)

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
            if text.strip():
                self.ending.go_on()

    def refuse(self, text: str | None) -> None:
        self.refusal += (text or "").encode(errors="replace")
        if len(self.refusal) > MAX_REPLY_BYTES:
            raise Failure("cut_off", REPLY_TOO_LONG, reply=self.reply())

    def think(self) -> None:
        self.reasoned = True
        self.emit.status("thinking")

    def reply(self) -> Reply:
        warnings = ["the gateway answered with a fallback model that it does not name"] if self.substituted else []
        if self.effort != self.seat.effort:
            warnings.append(f"effort {self.seat.effort} was sent as {self.effort}, the nearest that it takes")
        return Reply(
            text="".join(self.pieces) or self.refusal.decode(),
            served_model=str(self.model) if self.model and not self.substituted else None,
            selected_reasoning=self.selected_effort,
            usage=self.usage,
            cost_usd=self.cost_usd,
            end_proven=self.end_proven,
            warnings=warnings,
        )

    def finished(self) -> Reply:
        """The reply, if the server said that it ended well. An unknown or missing reason is not an answer."""
        reply = self.reply()
        if self.refusal:
            raise Failure("refused", f"the provider declined to answer ({self.refusal.decode()})", reply=reply)
        return self.ending.judge(reply, self.bound().caps, reasoned=self.reasoned, wants_json=bool(self.call.schema))


class Chat(Wire):
    path = "/chat/completions"

    def question(self) -> Json:
        images = [{"type": "image_url", "image_url": {"url": DataUrl(image)}} for image in self.call.images]
        content = [{"type": "text", "text": self.call.parts}, *images] if images else self.call.parts
        body: Json = {"messages": [{"role": "user", "content": content}], "reasoning_effort": self.effort}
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

    def cap_fields(self) -> set[str]:
        if not self.provider.cap_field:
            return set()
        return {"max_tokens", self.provider.cap_field if self.provider.hosted else "max_completion_tokens"}

    def event(self, data: Json) -> None:
        self.model = data.get("model") or self.model
        groq = data.get("x_groq") or {}
        self.raise_error_in(groq)
        if usage := data.get("usage") or groq.get("usage"):
            self._used(usage)
        # Where `n` asks for several replies, their chunks come mixed.
        for choice in [each for each in data.get("choices") or [] if not each.get("index")][:1]:
            part = choice.get("delta") or choice.get("message") or {}
            if part.get("reasoning") or part.get("reasoning_content"):
                self.think()
            self.refuse(part.get("refusal"))
            content = part.get("content")
            for piece in content if isinstance(content, list) else [{"type": "text", "text": content}]:
                if piece.get("type") == "text":
                    self.say(piece.get("text"))
                else:
                    self.think()
            self.raise_error_in(choice)
            self.ending.hear(choice.get("finish_reason"), choice.get("native_finish_reason"))

    whole = event

    def _used(self, usage: Json) -> None:
        details = ("prompt_tokens_details.cached_tokens", "completion_tokens_details.reasoning_tokens")
        read, written, total, cached, reasoning = token_counts(
            usage, "prompt_tokens", "completion_tokens", "total_tokens", *details
        )
        if read:  # xAI and Gemini count reasoning only in the total
            written = max(written, total - read)
        self.usage = Usage.counted(read, written, cached, reasoning)
        if self.seat.provider == "openrouter":
            self.cost_usd = usage.get("cost", self.cost_usd)


class Responses(Wire):
    path = "/responses"
    prompt_field = "input"

    def question(self) -> Json:
        schema = {"type": "json_schema", "name": "reply", "schema": self.schema, "strict": True}
        images = [{"type": "input_image", "image_url": DataUrl(image), "detail": "auto"} for image in self.call.images]
        content = [{"type": "input_text", "text": self.call.parts}, *images]
        return {
            "input": [{"role": "user", "content": content}] if images else self.call.parts,
            "store": False,
            "max_output_tokens": self.seat.max_tokens,
            "reasoning": {"effort": self.effort} if self.effort else None,
            "text": {"format": schema} if self.schema else None,
        }

    def cap_fields(self) -> set[str]:
        return {"max_output_tokens"}

    def event(self, data: Json) -> None:
        kind = data.get("type", "")
        if kind == "response.output_text.delta":
            self.say(data["delta"])
        elif kind == "response.refusal.delta":
            self.refuse(data["delta"])
        elif kind.startswith("response.reasoning"):
            self.think()
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self.whole(data["response"])
            self.ending.hear(kind.removeprefix("response."))

    def whole(self, data: Json) -> None:
        self.ended, self.model = True, data.get("model")
        effort = (data.get("reasoning") or {}).get("effort")
        self.selected_effort = effort if isinstance(effort, str) and len(effort) <= _LONGEST_EFFORT else None
        details = ("input_tokens_details.cached_tokens", "output_tokens_details.reasoning_tokens")
        self.usage = Usage.counted(*token_counts(data.get("usage"), "input_tokens", "output_tokens", *details))
        self.raise_error_in(data)
        # The final output replaces the deltas, which do not say whether they are commentary or the answer.
        if output := data.get("output"):
            self.pieces.clear()
            self.refusal.clear()
            self.emit.text("", replace=True)
            for item in output:
                self.reasoned |= item.get("type") == "reasoning"
                if item.get("type") == "message" and item.get("phase") != "commentary":
                    for part in item["content"]:
                        self.say(part.get("text"))
                        self.refuse(part.get("refusal"))
        self.ending.hear((data.get("incomplete_details") or {}).get("reason"))
        self.ending.hear(data.get("status"))
        if any(item.get("type") == "message" and item.get("status") == "incomplete" for item in output or []):
            self.ending.hear("incomplete")
        # llama.cpp says `completed` of a reply that it cut, so only a vendor's word proves the end.
        self.end_proven = self.provider.hosted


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
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image}}
            for image in self.call.images
        ]
        content = [*images, {"type": "text", "text": self.call.parts}] if images else self.call.parts
        return {
            "messages": [{"role": "user", "content": content}],
            "max_tokens": self.seat.max_tokens or self._DEFAULT_MAX_TOKENS,
            "thinking": thinking,
            "output_config": config or None,
        }

    def cap_fields(self) -> set[str]:
        return {"max_tokens"}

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
        for block in data.get("content") or []:
            self._block(block)
        self.ending.hear(data.get("stop_reason"), data.get("native_finish_reason"))
        if usage := data.get("usage"):
            cache = ("cache_read_input_tokens", "cache_creation_input_tokens")
            read, written, cached, stored = token_counts(usage, "input_tokens", "output_tokens", *cache)
            known = self.usage or Usage()
            self.usage = Usage.counted(
                max(read + cached + stored, known.input_tokens or 0),
                written if self.ending.reason else 0,  # the count that opens a stream is not the bill for a cut one
                cached or known.cached_tokens or 0,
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
