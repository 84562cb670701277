"""The three wire formats: how each asks, and how its events add up to a reply."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ask.handlers import seat_defaults
from ask.handlers.base import Emit
from ask.handlers.http import endings, errors
from ask.handlers.http.bounds import bound_of
from ask.handlers.http.request_body import DataUrl
from ask.handlers.providers import provider_of, wire_of
from ask.records.call import Bound, Call, Failure, Reply, Usage, plausible_cost, token_counts
from ask.records.limits import MAX_REPLY_BYTES, REPLY_TOO_LONG
from ask.records.seat import Seat

Json = dict[str, Any]

_LONGEST_EFFORT = 40
_REASONING_ALLOWANCE = 32_000  # the tokens that are set aside for reasoning which no cap covers


class Wire(ABC):
    """One exchange with a model."""

    path: ClassVar[str]
    prompt_field: ClassVar[str] = "messages"

    def __init__(self, call: Call, emit: Emit) -> None:
        self.call, self.seat, self.emit = call, call.seat, emit
        self.provider = provider_of(call.seat)
        self.effort, self.cap = seat_defaults.effort_sent(call.seat), seat_defaults.cap_sent(call.seat)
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
        return provider_of(seat).headers | ({"Authorization": f"Bearer {key}"} if key else {})

    def headers(self) -> dict[str, str]:
        return self.auth(self.seat, self.call.key)

    def body(self) -> Json:
        model = self.seat.model or ""
        model = model if "/" in model else self.provider.publisher + model
        body = {"model": model, "stream": True} | self.question() | self.provider.body | self.seat.extra_body
        return {name: value for name, value in body.items() if value is not None}

    def bound(self) -> Bound:
        beside_prompt = {name: value for name, value in self.body().items() if name != self.prompt_field}
        bound = bound_of(beside_prompt, self.cap_fields(), self.seat)
        if not self.provider.caps_reasoning and self.effort != "none":
            assumption = f"max_tokens does not limit its reasoning ({_REASONING_ALLOWANCE:,} tokens a call are assumed)"
            thinking = max(bound.thinking_tokens, _REASONING_ALLOWANCE)
            bound = bound.model_copy(update={"thinking_tokens": thinking, "assumption": assumption})
        if self.provider.searches:
            bound = bound.model_copy(update={"assumption": "it searches the web, which adds tokens and fees"})
        return bound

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
            failure.unbilled &= not (self.pieces or self.reasoned or self.usage)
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
        warnings += seat_defaults.changes(self.seat)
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
        if self.effort == "none" and self.provider.no_thinking:
            body |= {"reasoning_effort": None} | self.provider.no_thinking
        if self.provider.cap_field:
            body[self.provider.cap_field] = self.cap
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
        details = _details("prompt_tokens_details", "completion_tokens_details")
        read, written, total, *parts = token_counts(
            usage, "prompt_tokens", "completion_tokens", "total_tokens", *details
        )
        if read:  # xAI and Gemini count reasoning only in the total
            written = max(written, total - read)
        self.usage = Usage.counted(read, written, *parts)
        if self.provider.reports_cost and "cost" in usage:
            self.cost_usd = _bill(usage)


def _details(of_input: str, of_output: str) -> tuple[str, str, str]:
    """In the order that `Usage.counted` takes them."""
    return f"{of_input}.cached_tokens", f"{of_output}.reasoning_tokens", f"{of_input}.cache_write_tokens"


def _bill(usage: Json) -> float | None:
    """With the user's own key to the vendor, `cost` is only the gateway's fee."""
    fee = plausible_cost(usage["cost"])
    if not usage.get("is_byok"):
        return fee
    vendors = plausible_cost((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    return None if fee is None or vendors is None else fee + vendors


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
            "max_output_tokens": self.cap,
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
        details = _details("input_tokens_details", "output_tokens_details")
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
        version = {"anthropic-version": "2023-06-01"}
        if provider_of(seat).always_bearer:
            return version | super().auth(seat, key)
        return version | ({"x-api-key": key} if key else {})

    def question(self) -> Json:
        config: Json = {"format": {"type": "json_schema", "schema": self.schema}} if self.schema else {}
        thinking = {"type": "disabled" if self.effort == "none" else "adaptive"} if self.effort else None
        if self.effort not in (None, "none"):
            config["effort"] = self.effort
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image}}
            for image in self.call.images
        ]
        content = [*images, {"type": "text", "text": self.call.parts}] if images else self.call.parts
        return {
            "messages": [{"role": "user", "content": content}],
            "max_tokens": self.cap or self._DEFAULT_MAX_TOKENS,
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
                stored=stored or known.cache_write_tokens or 0,
            )

    def _block(self, block: Json) -> None:
        if block["type"] in ("text", "text_delta"):
            self.say(block.get("text"))
        elif "thinking" in block["type"]:
            self.think()


_WIRES: dict[str, type[Wire]] = {"chat": Chat, "responses": Responses, "messages": Messages}


def wire_for(seat: Seat) -> type[Wire]:
    return _WIRES[wire_of(seat)]
