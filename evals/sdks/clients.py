"""Each SDK's real client, and its public types for one wire. This runs in the SDKs' own environment."""

import ssl
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Required

import anthropic
import groq
import httpx
import httpx2
import openai
import openrouter
import together
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from groq.types.chat import completion_create_params as groq_chat
from mistralai.client import Mistral
from mistralai.client import errors as mistral_errors
from mistralai.client import models as mistral
from openai.providers import bedrock
from openai.types.chat import completion_create_params as openai_chat
from openai.types.responses import ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from openrouter import components
from openrouter import errors as openrouter_errors
from together.types.chat import completion_create_params as together_chat
from typing_extensions import TypedDict

QUESTION = [{"role": "user", "content": "Where should our background jobs live?"}]


def _envelope(**fields):
    """The object around an SDK's type, where the SDK reads it without a public type of its own."""
    return TypedDict("Envelope", {name: Required[kind] for name, kind in fields.items()})


def _heard(text, thinking, finish, model, read, written):
    return {"text": text, "thinking": thinking, "finish": finish, "model": model, "tokens": [read, written]}


def _from_chunks(chunks):
    text, thinking, finish, usage = "", "", None, None
    for chunk in [each.model_dump() for each in chunks]:
        usage = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or usage
        for choice in chunk["choices"]:
            delta, finish = choice["delta"], choice["finish_reason"] or finish
            thinking += delta.get("reasoning") or delta.get("reasoning_content") or ""
            if isinstance(content := delta.get("content") or "", str):
                text += content
            else:
                thinking += "".join(part["text"] for each in content for part in each["thinking"])
    return _heard(text, thinking, finish, chunk["model"], usage["prompt_tokens"], usage["completion_tokens"])


def _chat(client, model):
    return _from_chunks(client.chat.completions.create(model=model, messages=QUESTION, stream=True))


def _responses(client, model):
    with client.responses.stream(model=model, input=QUESTION) as stream:
        events = list(stream)
    text = [event.snapshot for event in events if event.type == "response.output_text.delta"][-1]
    last = events[-1].response
    assert last.output_text == text, "the deltas do not add up to the final output"
    finish = last.incomplete_details.reason if last.incomplete_details else last.status
    return _heard(text, "", finish, last.model, last.usage.input_tokens, last.usage.output_tokens)


def _messages(client, model):
    with client.messages.stream(model=model, messages=QUESTION, max_tokens=1000) as stream:
        last = stream.get_final_message()
    text, thinking = ("".join(getattr(block, kind, "") for block in last.content) for kind in ("text", "thinking"))
    return _heard(text, thinking, last.stop_reason, last.model, last.usage.input_tokens, last.usage.output_tokens)


def _http(library, stand_in):
    trusts_nothing = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # which also spares loading the certificates
    return library.Client(transport=stand_in and library.MockTransport(stand_in), verify=trusts_nothing)


def _usual(kind, library):
    def connect(key, url=None, stand_in=None):
        return kind(api_key=key, base_url=url, max_retries=0, http_client=_http(library, stand_in))

    return connect


def _generated(kind, library):
    def connect(key, url=None, stand_in=None):
        return kind(api_key=key, server_url=url, retry_config=None, client=_http(library, stand_in))

    return connect


@dataclass(frozen=True)
class Client:
    connect: Callable  # takes a key, and an address or a function that stands in for the network
    ask: Callable  # streams a reply, and returns what the SDK made of it
    request: Any
    event: Any
    refusal: type[Exception]
    error: dict[int, Any]  # the type of an error's body, for each status
    listing: Any = None
    models: Callable = lambda client: client.models.list().data


_STATUSES = (400, 401, 402, 404, 429, 500)
_OPENAI = Client(
    _usual(openai.OpenAI, httpx2),
    _chat,
    openai_chat.CompletionCreateParamsStreaming,
    openai.types.chat.ChatCompletionChunk,
    openai.APIStatusError,
    dict.fromkeys(_STATUSES, _envelope(error=openai.types.ErrorObject)),
    _envelope(object=Literal["list"], data=list[openai.types.Model]),
)
_RESPONSES = replace(_OPENAI, ask=_responses, request=ResponseCreateParamsStreaming, event=ResponseStreamEvent)
_ANTHROPIC = Client(
    _usual(anthropic.Anthropic, httpx2),
    _messages,
    MessageCreateParamsStreaming,
    anthropic.types.RawMessageStreamEvent | _envelope(type=Literal["ping"]),
    anthropic.APIStatusError,
    dict.fromkeys(_STATUSES, anthropic.types.ErrorResponse),
    _envelope(data=list[anthropic.types.ModelInfo], has_more=bool, first_id=str | None, last_id=str | None),
)


def _on_bedrock(key, url=None, stand_in=None):
    http = _http(httpx2, stand_in)
    return openai.OpenAI(provider=bedrock(api_key=key, base_url=url), max_retries=0, http_client=http)


CLIENTS = {
    "openai chat": _OPENAI,
    "openai responses": _RESPONSES,
    "openai bedrock chat": replace(_OPENAI, connect=_on_bedrock),
    "openai bedrock responses": replace(_RESPONSES, connect=_on_bedrock),
    "anthropic messages": _ANTHROPIC,
    "anthropic foundry messages": replace(_ANTHROPIC, connect=_usual(anthropic.AnthropicFoundry, httpx2)),
    "anthropic bedrock messages": replace(_ANTHROPIC, connect=_usual(anthropic.AnthropicBedrockMantle, httpx2)),
    "groq chat": Client(
        _usual(groq.Groq, httpx),
        _chat,
        groq_chat.CompletionCreateParams,
        groq.types.chat.ChatCompletionChunk,
        groq.APIStatusError,
        dict.fromkeys(_STATUSES, _envelope(error=groq.types.ErrorObject)),
        groq.types.ModelListResponse,
    ),
    "together chat": Client(
        _usual(together.Together, httpx),
        _chat,
        together_chat.CompletionCreateParamsStreaming,
        together.types.chat.ChatCompletionChunk,
        together.APIStatusError,
        dict.fromkeys(_STATUSES, Any),  # it has no type for an error
    ),
    "mistralai chat": Client(
        _generated(Mistral, httpx2),
        lambda client, model: _from_chunks(each.data for each in client.chat.stream(model=model, messages=QUESTION)),
        mistral.ChatCompletionStreamRequest,
        mistral.CompletionChunk,
        mistral_errors.MistralError,
        dict.fromkeys(_STATUSES, Any),  # it has no type for these
        mistral.ModelList,
    ),
    "openrouter chat": Client(
        _generated(openrouter.OpenRouter, httpx),
        lambda client, model: _from_chunks(client.chat.send(model=model, messages=QUESTION, stream=True)),
        components.ChatRequest,
        components.ChatStreamChunk,
        openrouter_errors.OpenRouterError,
        {
            400: openrouter_errors.BadRequestResponseErrorData,
            401: openrouter_errors.UnauthorizedResponseErrorData,
            402: openrouter_errors.PaymentRequiredResponseErrorData,
            404: openrouter_errors.NotFoundResponseErrorData,
            429: openrouter_errors.TooManyRequestsResponseErrorData,
            500: openrouter_errors.InternalServerResponseErrorData,
        },
        components.ModelsListResponse,
        lambda client: client.models.list().result.data,
    ),
}
