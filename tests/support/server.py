"""A model server on loopback whose every model follows a script.

`server.script("alpha", first, second)` gives alpha's replies to seat prompts in order; the last one repeats.
`server.readers("alpha", ...)` does the same for its readings. A reply is text, a `Say`, or a function of the
`Received` request that returns one of those or writes the response itself and returns None.
`server.listing`, if it is set, is a function that responds to each `Received` GET in place of the list of models.

Replies, errors and lists have OpenAI's form, or Anthropic's on the Messages wire. Under `server.root_of(provider)` they
have that provider's quirks. An eval holds them all to the providers' own SDKs.
"""

import json
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_CREATED = 1_790_000_000
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def check_line(prompt):
    return "CHECK: " + " ".join(re.findall(r"^(?:First|Last) check word: (\S+)", prompt, re.MULTILINE))


def answer_text(vote="opt-2", position="PostgreSQL keeps every accepted job.", who="this seat"):
    choice = f"CHOICE: {vote}\n" if vote else ""
    return (
        f"## POSITION\n{choice}{position}\n\n"
        f"## EVIDENCE\n- The March failover lost jobs, notes {who}.\n\n"
        f"## RISKS\n- Long jobs hold locks, fears {who}.\n\n"
        f"## QUESTIONS\n- Who is on call, asks {who}?\n\n"
        f"## EXECUTABLE_SLICES\n1. Run a kill test, proposes {who}.\n"
    )


def answer(vote="opt-2", position=None):
    """A well-formed answer that repeats the check words."""

    def reply(got):
        text = answer_text(vote, position or f"I am {got.model} and I hold to {vote}.", got.model)
        return f"{text}\n{check_line(got.prompt)}"

    return reply


def fair_reading(prompt):
    """What an honest reader makes of scripted answers: camps by vote, one shared claim and one lone claim."""
    votes = dict(re.findall(r"^### Seat (\w+) \((?:voted )?(.+)\)$", prompt, re.MULTILINE))
    statements = dict(re.findall(r"^\[([A-Z]+\d+)\] (.*)$", prompt, re.MULTILINE))
    camps = {}
    for letter, vote in votes.items():
        camps.setdefault(vote, []).append(letter)
    top = max(camps, key=lambda vote: len(camps[vote]))

    def saying(words):
        return [name for name, text in statements.items() if words in text]

    claims = [
        {"text": "Redis lost jobs in March.", "for": saying("March failover"), "against": [], "load_bearing": True},
        {"text": "Long jobs hold locks.", "for": saying("hold locks")[:1], "against": [], "load_bearing": False},
    ]
    return {
        "camps": [{"stance": f"For {vote}", "seats": seats} for vote, seats in camps.items()],
        "claims": [claim for claim in claims if claim["for"]],
        "recommendation": {
            "option": top if top.startswith("opt-") else None,
            "text": "Take the durable path, after a kill test.",
            "because": list(statements)[:1],
        },
        "kill_criteria": ["A kill test loses a job."],
        "open_questions": ["Who is on call?"],
        "next_slice": next(iter(saying("kill test")), None),
        "proof": "make kill-test",
    }


def reading(**changes):
    return lambda got: json.dumps(fair_reading(got.prompt) | changes)


@dataclass
class Say:
    text: str = ""
    finish: str | None = "stop"
    model: str | None = None
    usage: dict | None = None  # None: a plausible count. {}: none is sent.
    reasoning: str = ""


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    http: BaseHTTPRequestHandler = field(repr=False)

    @property
    def provider(self):
        """Whose dialect is wanted, as `ModelServer.root_of` puts it in the path."""
        return self.path.split("/")[1]

    @property
    def wire(self):
        last = self.path.partition("?")[0].rpartition("/")[2]
        return last if last in ("responses", "messages") else "chat"

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        return "".join(part.get("text", "") for part in self.parts)

    @property
    def parts(self):
        """The text and the images of the last message."""
        said = self.body.get("input") or self.body["messages"]
        content = said if isinstance(said, str) else said[-1]["content"]
        return [{"text": content}] if isinstance(content, str) else content

    @property
    def is_reading(self):
        return self.prompt.startswith("You are the reader")

    def respond(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})})
        self.http.wfile.write(data)

    def begin(self, status=200, headers=None):
        self.http.send_response(status)
        for name, value in (headers or {"Content-Type": "text/event-stream"}).items():
            self.http.send_header(name, str(value))
        self.http.end_headers()

    def event(self, data):
        name = f"event: {data['type']}\n" if isinstance(data, dict) and "type" in data else ""
        self.http.wfile.write(f"{name}data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode())

    def stream(self, *events):
        self.begin()
        for data in events:
            self.event(data)


def error(status, message="it went wrong", headers=None, **fields):
    return lambda got: got.respond(status, _error_body(got, status, message, fields), headers)


def delta(text):
    return {"choices": [{"delta": {"content": text}}]}


def reply_events(got, say):
    size = max(80, len(say.text) // 50)
    pieces = [say.text[start : start + size] for start in range(0, len(say.text), size)]
    # No power of two below 131,072 is within 4 of a count that ends in 75, so none reads as a cut prompt.
    tokens = (len(got.prompt.split()) * 2 // 100 * 100 + 75, len(say.text) // 4)
    model = say.model or got.model
    if got.wire == "responses":
        return (event | {"sequence_number": n} for n, event in enumerate(_responses(say, model, pieces, tokens)))
    if got.wire == "messages":
        return _messages(say, model, pieces, tokens)
    return _chat(say, model, pieces, tokens, got.provider)


def _chat(say, model, pieces, tokens, provider):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": _CREATED, "model": model}

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}]}

    if say.reasoning and provider == "mistral":
        yield chunk({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": say.reasoning}]}]})
    elif say.reasoning:
        yield chunk({"reasoning" if provider in ("groq", "openrouter") else "reasoning_content": say.reasoning})
    yield from (chunk({"content": piece}) for piece in pieces)
    if say.finish:
        counted = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
        usage = counted if say.usage is None else say.usage
        if provider == "groq":
            yield chunk({}, say.finish) | {"x_groq": {"usage": usage} if usage else {}}
        else:
            yield chunk({}, say.finish)
            yield from [head | {"choices": [], "usage": usage}] if usage else []
        yield "[DONE]"


def _responses(say, model, pieces, tokens):
    response = {"id": "resp_1", "object": "response", "created_at": _CREATED, "model": model, "status": "in_progress"}
    response |= {"output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    item = {"id": "msg_1", "type": "message", "role": "assistant", "status": "in_progress", "content": []}
    part = {"type": "output_text", "text": "", "annotations": []}
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    yield {"type": "response.content_part.added", **place, "part": part}
    yield from ({"type": "response.output_text.delta", **place, "delta": piece, "logprobs": []} for piece in pieces)
    if say.finish:
        status = "completed" if say.finish == "stop" else "incomplete"
        reason = {"length": "max_output_tokens"}.get(say.finish, say.finish)
        part = part | {"text": say.text}
        item = item | {"status": status, "content": [part]}
        counted = {
            "input_tokens": tokens[0],
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": tokens[1],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sum(tokens),
        }
        ending = {
            "status": status,
            "incomplete_details": None if say.finish == "stop" else {"reason": reason},
            "output": [item],
            "usage": counted if say.usage is None else say.usage,
        }
        yield {"type": "response.output_text.done", **place, "text": say.text, "logprobs": []}
        yield {"type": "response.content_part.done", **place, "part": part}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        yield {"type": f"response.{status}", "response": response | ending}


def _messages(say, model, pieces, tokens):
    usage = {"input_tokens": tokens[0], "output_tokens": 1} if say.usage is None else say.usage
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "model": model, "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "ping"}
    if say.reasoning:
        block = {"type": "thinking", "thinking": "", "signature": ""}
        yield from _block(0, block, [{"type": "thinking_delta", "thinking": say.reasoning}])
        yield {"type": "content_block_stop", "index": 0}
    index = 1 if say.reasoning else 0
    yield from _block(index, {"type": "text", "text": ""}, ({"type": "text_delta", "text": piece} for piece in pieces))
    if say.finish:
        reason = {"stop": "end_turn", "length": "max_tokens"}.get(say.finish, say.finish)
        yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": tokens[1]}}
        yield {"type": "message_stop"}


def _block(index, block, deltas):
    yield {"type": "content_block_start", "index": index, "content_block": block}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)


def _error_body(got, status, message, fields):
    if got.provider == "openrouter":
        return {"error": {"code": status, "message": message, **fields}}
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
    body = {"error": {"type": kind, "message": message, **fields}}
    return {"type": "error", **body} if got.wire == "messages" else body


def model_list(got, names):
    if "anthropic-version" in got.headers:
        usual = {"type": "model", "created_at": "2026-09-21T00:00:00Z", "lifecycle": "active"}
        first, last = (names[0], names[-1]) if names else (None, None)
        models = [{"id": name, "display_name": name, **usual} for name in names]
        return {"data": models, "has_more": False, "first_id": first, "last_id": last}
    if got.provider == "openrouter":
        return {"data": [*map(_on_openrouter, names)], "links": {"next": None}, "total_count": len(names)}
    usual = {"object": "model", "created": _CREATED, "owned_by": "tests"}
    if got.provider == "mistral":
        usual |= {"type": "base", "capabilities": {"completion_chat": True}, "max_context_length": 200_000}
    return {"object": "list", "data": [{"id": name, **usual} for name in names]}


def _on_openrouter(name):
    return {
        "id": name,
        "canonical_slug": name,
        "name": name,
        "created": _CREATED,
        "context_length": 200_000,
        "architecture": {"modality": None, "input_modalities": ["text", "image"], "output_modalities": ["text"]},
        "pricing": {"prompt": "0.000001", "completion": "0.000002"},
        "top_provider": {"is_moderated": False, "max_completion_tokens": 64_000},
        "endpoints": ["/api/v1/chat/completions"],
        "links": {"details": f"/api/v1/models/{name}/endpoints"},
        "supported_parameters": [],
        "default_parameters": None,
        "per_request_limits": None,
        "supported_voices": None,
    }


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.received = []
        self.listing = None
        self.listings = []  # the GET requests, which are not in `received`
        self.released = threading.Event()
        self._scripts = {}
        self._lock = threading.Condition()
        self._unread = set()  # the connections whose request is not yet in `received`
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def root_of(self, provider):
        """An address under which this server has that provider's own quirks. Any path may follow it."""
        return f"http://127.0.0.1:{self.server_port}/{provider}"

    def seats(self, *names, **settings):
        """Roster entries for seats on this server, each with a model of its own name."""
        return {name: {"base_url": self.url, "model": name, **settings} for name in names}

    def script(self, model, *replies):
        self._scripts[model, False] = list(replies)

    def readers(self, model, *replies):
        self._scripts[model, True] = list(replies)

    def list_scripted(self, got):
        got.respond(200, model_list(got, [model for model, _ in self._scripts]))

    def held(self, reply):
        """The reply, but not before `released` is set."""

        def wait(_):
            self.released.wait(120)
            return reply

        return wait

    def calls(self, model=None, *, readings=None):
        return [got for got in self.received if model in (None, got.model) and readings in (None, got.is_reading)]

    def forget(self):
        """Empty `received`, also of the calls that a process sent just before it was killed and that are yet unread."""
        with socket.create_connection(self.server_address) as last:  # connections are accepted in order
            last.shutdown(socket.SHUT_WR)
            last.recv(1)
        with self._lock:
            assert self._lock.wait_for(lambda: not self._unread, 30)
            self.received.clear()

    def process_request(self, request, client_address):
        self._unread.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self._was_read(request)
        super().shutdown_request(request)

    def _was_read(self, request):
        with self._lock:
            self._unread.discard(request)
            self._lock.notify_all()

    def next_reply(self, got):
        with self._lock:
            self.received.append(got)
            self._was_read(got.http.request)
            script = self._scripts.get((got.model, got.is_reading)) or [reading() if got.is_reading else answer()]
            return script.pop(0) if len(script) > 1 else script[0]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _received(self, body):
        return Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body, self)

    def do_GET(self):
        got = self._received({})
        self.server.listings.append(got)
        with suppress(ConnectionError):
            (self.server.listing or self.server.list_scripted)(got)

    def do_POST(self):
        got = self._received(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = self.server.next_reply(got)
        with suppress(ConnectionError):
            while callable(reply):
                reply = reply(got)
            if reply is not None:
                got.stream(*reply_events(got, Say(reply) if isinstance(reply, str) else reply))
