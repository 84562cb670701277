"""The scripted server again, in the full dialects that the real agent programs insist on."""

import json
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from tests.support.server import ModelServer, Received, Say


@dataclass
class UseTool:
    name: str
    arguments: dict


class Arrived(Received):
    @property
    def model(self):
        return self.body.get("model") or self.path.rpartition("/")[2].partition(":")[0]

    @property
    def texts(self):
        """Every piece of text in the user's turns."""
        body = self.body.get("request", self.body)
        turns = body.get("messages") or body.get("input") or body["contents"]
        said = [turn.get("content") or turn["parts"] for turn in turns if turn.get("role") == "user"]
        return [text for parts in said for text in _texts(parts)]

    @property
    def tools(self):
        """The names of the tools that the model was offered."""
        body = self.body.get("request", self.body)
        added = [tool for item in body.get("input", ()) for tool in item.get("tools", ())]
        offered = [*body.get("tools", ()), *added]
        tools = [each for tool in offered for each in tool.get("tools", tool.get("functionDeclarations", [tool]))]
        return {tool.get("name") or tool["type"] for tool in tools}

    @property
    def credential(self):
        sent = self.headers.get("x-api-key") or self.headers.get("x-goog-api-key") or self.headers["authorization"]
        return sent.removeprefix("Bearer ")

    @property
    def prompt(self):
        return self.texts[-1]

    @property
    def is_reading(self):
        return "You are the reader" in self.prompt[:200]

    @property
    def everything(self):
        return json.dumps(self.body)

    def event(self, data):
        if "type" in data:
            self.http.wfile.write(f"event: {data['type']}\n".encode())
        super().event(data)


def _texts(parts):
    return [parts] if isinstance(parts, str) else [part.get("text", "") for part in parts]


def _tokens(got):
    return len(got.everything) // 200 * 100 + 75  # never near a power of two, which would read as a cut prompt


def _anthropic(got, say):
    tool = isinstance(say, UseTool)
    usage = {"input_tokens": _tokens(got) - 30, "cache_read_input_tokens": 30, "output_tokens": 1}
    model = got.model if tool else say.model or got.model
    message = {"id": f"msg_{id(got)}", "type": "message", "role": "assistant", "content": [], "model": model}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{id(got)}", "name": say.name, "input": {}}
        delta, finish = {"type": "input_json_delta", "partial_json": json.dumps(say.arguments)}, "tool_use"
    else:
        block, delta, finish = {"type": "text", "text": ""}, {"type": "text_delta", "text": say.text}, say.finish
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    if finish:
        reason = {"stop": "end_turn", "length": "max_tokens"}.get(finish, finish)
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 40}}
        yield {"type": "message_stop"}


def _openai(got, say):
    yield {"type": "response.created", "response": {"id": "resp_1"}}
    if isinstance(say, UseTool):
        item, finish = {"call_id": f"call_{id(got)}", "name": say.name}, "stop"
        if "input" in say.arguments:
            item |= {"type": "custom_tool_call", **say.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(say.arguments)}
    else:
        content, finish = [{"type": "output_text", "text": say.text}], say.finish
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    yield {"type": "response.output_item.done", "item": item}
    usage = {
        "input_tokens": _tokens(got),
        "input_tokens_details": {"cached_tokens": 30},
        "output_tokens": 40,
        "output_tokens_details": {"reasoning_tokens": 10},
        "total_tokens": _tokens(got) + 40,
    }
    if finish == "stop":
        yield {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}
    elif finish:
        details = {"reason": {"length": "max_output_tokens"}.get(finish, finish)}
        yield {"type": "response.incomplete", "response": {"id": "resp_1", "incomplete_details": details}}


def _google(got, say):
    if isinstance(say, UseTool):
        part, finish, model = {"functionCall": {"name": say.name, "args": say.arguments}}, "stop", got.model
    else:
        part, finish, model = {"text": say.text}, say.finish, say.model or got.model
    candidate = {"content": {"role": "model", "parts": [part]}}
    if finish:
        candidate["finishReason"] = {"length": "MAX_TOKENS"}.get(finish, finish.upper())
    usage = {
        "promptTokenCount": _tokens(got),
        "cachedContentTokenCount": 30,
        "candidatesTokenCount": 30,
        "thoughtsTokenCount": 10,
        "totalTokenCount": _tokens(got) + 40,
    }
    response = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}
    yield {"response": response} if "request" in got.body else response  # the route of a Google login wraps both


def _chat(got, say):
    chunk = {"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": say.model or got.model}
    yield chunk | {"choices": [{"index": 0, "delta": {"content": say.text}}]}
    usage = {"prompt_tokens": _tokens(got), "completion_tokens": 40, "total_tokens": _tokens(got) + 40}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": say.finish}], "usage": usage}


_WHOLE = ":generateContent"  # gemini's web search and its router want one piece, not a stream
_DIALECTS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google, _WHOLE: _google}
_DIALECTS["/chat/completions"] = _chat


def events(got, say):
    route = got.path.partition("?")[0]
    return next(dialect for ending, dialect in _DIALECTS.items() if route.endswith(ending))(got, say)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        """As a proxy it passes nothing on. With a certificate, it answers in the place of the vendor's own host."""
        if not self.server.tls:
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        with suppress(OSError, ValueError), self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def do_GET(self):
        got = Arrived(self.path, {name.lower(): value for name, value in self.headers.items()}, {}, self)
        with suppress(ConnectionError):
            if self.path.partition("?")[0].endswith("/usage") and got.credential in self.server.usage:
                self.server.usage_reads.append(got.credential)
                got.respond(200, self.server.usage[got.credential])
            elif self.path == "/v1/models":
                got.respond(200, {"data": [{"id": "m1", "object": "model"}]})
            else:
                got.respond(404, {"error": {"message": "no such route"}})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        got = Arrived(self.path, {name.lower(): value for name, value in self.headers.items()}, body, self)
        if self.path.endswith(":loadCodeAssist"):
            got.respond(200, self.server.google_plan)
            return
        if not self.path.partition("?")[0].endswith(tuple(_DIALECTS)):
            got.respond(404, {"error": {"message": "no such route"}})
            return
        reply = self.server.next_reply(got)
        with suppress(ConnectionError):
            while callable(reply):
                reply = reply(got)
            if reply is not None:
                said = list(events(got, Say(reply) if isinstance(reply, str) else reply))
                got.respond(200, *said) if self.path.endswith(_WHOLE) else got.stream(*said)


class Vendors(ModelServer):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler
        self.root = self.url.removesuffix("/v1")
        self.google_plan = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "dummy"}
        self.tls = None
        self.usage = {}  # what the usage endpoint says to each login's token
        self.usage_reads = []
