"""The Brave Search handler against a loopback server. Parameters and headers are those of Brave's API reference."""

import asyncio
import json
import socket
import tracemalloc
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import pytest

from ask.handlers.registry import Handlers
from ask.records.call import Call, Failure
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from tests.agents.seats import Heard
from tests.support.server import ModelServer, Received
from tests.test_streams import bomb

KEY = "dummy-brave-key"


def found(*results, headers=None):
    web = {"web": {"type": "search", "results": list(results)}} if results else {}
    return lambda got: got.respond(200, {"type": "search", "query": {"original": got.body["q"]}, **web}, headers)


def hit(name):
    return {"type": "search_result", "url": f"https://example.org/{name}", "title": name, "description": f"On {name}."}


def refused(status, code, detail="No."):
    error = {"id": "1", "status": status, "code": code, "detail": detail, "meta": {}}
    return lambda got: got.respond(status, {"type": "ErrorResponse", "error": error, "time": 1})


def route(**settings):
    return Handlers(Settings()).route(Seat(name="s", provider="brave", **settings))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(got := Received(url.path, headers, dict(parse_qsl(url.query)), self))
        replies = self.server.replies
        with suppress(ConnectionError):
            (replies.pop(0) if len(replies) > 1 else replies[0])(got)


class Brave(ModelServer):
    """Gives `replies` in order, and repeats the last."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass, self.replies, self.heard = _Handler, [found(hit("one"))], Heard()

    @property
    def queries(self):
        return [got.body["q"] for got in self.received]

    def search(self, prompt="queues", key=KEY, base_url=None):
        seat = Seat(name="s", provider="brave", base_url=base_url or self.url, key_env="BRAVE_API_KEY")
        return asyncio.run(Handlers(Settings()).of(seat)(Call(seat, prompt, 0, key), self.heard))

    def failure(self, *args, **options):
        with pytest.raises(Failure) as caught:
            self.search(*args, **options)
        return caught.value


@pytest.fixture
def brave():
    with Brave() as running:
        yield running


def test_each_line_is_one_request_and_each_source_names_its_query(brave):
    brave.replies = [found(hit("a"), hit("b")), found(), found(hit("c"))]

    reply = brave.search("SKIP LOCKED & C++ #1\n\n  no   hits \r\n“café” 迁移\n")

    assert brave.queries == ["SKIP LOCKED & C++ #1", "no hits", "“café” 迁移"]
    first = brave.received[0]
    assert first.path == "/v1/web/search"
    fixed = {"count": "5", "result_filter": "web", "text_decorations": "false", "spellcheck": "false"}
    assert first.body == {"q": brave.queries[0], **fixed}
    assert (first.headers["x-subscription-token"], first.headers["accept"]) == (KEY, "application/json")
    assert json.loads(reply.text) == {
        "sources": [
            {"address": f"https://example.org/{name}", "title": name, "excerpt": f"On {name}.", "query": query}
            for name, query in [("a", brave.queries[0]), ("b", brave.queries[0]), ("c", brave.queries[2])]
        ]
    }
    assert (brave.heard.said, reply.warnings, reply.cost_usd) == (reply.text, [], None)


def test_an_excerpt_is_plain_text_and_may_be_absent(brave):
    marked = hit("a") | {"title": "Q &amp; A", "description": "Use <strong>Vec</strong><T>,\n it&#x27;s &lt;b&gt;"}
    brave.replies = [found(marked, {"url": "https://example.org/b", "title": "b"})]
    sources = json.loads(brave.search().text)["sources"]
    assert [(each["title"], each["excerpt"]) for each in sources] == [("Q & A", "Use Vec<T>, it's <b>"), ("b", "")]


def test_what_is_past_a_limit_is_left_out_with_a_warning(brave):
    brave.replies = [found(*map(hit, "abcdefg"))]

    reply = brave.search("\n".join(["word " * 51, "x" * 401, "word " * 50, "x" * 400, "fifth", "sixth"]))

    assert brave.queries == [" ".join(["word"] * 50), "x" * 400] * 2 + ["fifth"]
    assert [warning.partition(" to ")[0] for warning in reply.warnings] == [
        "query 1 was cut",
        "query 2 was cut",
        "only the first 5 of 6 queries were sent",
    ]
    assert len(json.loads(reply.text)["sources"]) == 25


def test_it_waits_only_when_the_plans_second_is_spent(brave, monkeypatch):
    def limits(remaining, reset):
        return found(headers={"X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": reset})

    brave.replies = [limits("0, 900", "1, 1419704"), limits("19, 0", "1, 9"), limits("0", "9999"), limits("?", "")]
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append((len(brave.received), seconds)) or sleep(0))

    brave.search("a\nb\nc\nd\ne")

    assert [(after, seconds) for after, seconds in pauses if seconds] == [(1, 1), (3, 5)]


@pytest.mark.parametrize(
    ("reply", "outcome", "lasting", "retry_after", "words"),
    [
        (refused(422, "SUBSCRIPTION_TOKEN_INVALID"), "blocked", True, None, "check the key from BRAVE_API_KEY"),
        (refused(400, "OPTION_NOT_IN_PLAN"), "blocked", True, None, "and its plan"),
        (refused(422, "VALIDATION", "Unable to validate."), "failed", False, None, "Unable to validate (VALIDATION)"),
        (refused(429, "RATE_LIMITED"), "rate_limited", False, 0, "retry later"),
        (refused(429, "QUOTA_LIMITED"), "rate_limited", True, None, "raise the plan's limit"),
        (refused(402, "USAGE_LIMIT_EXCEEDED"), "rate_limited", True, None, "raise the plan's limit"),
        (lambda got: got.respond(404, b"<html>"), "failed", False, None, "the part before /web/search"),
        (lambda got: got.respond(502, b"Bad gateway"), "failed", False, 0, "Bad gateway"),
        (lambda got: got.respond(307, b"", {"Location": "/elsewhere"}), "failed", False, None, "not followed"),
    ],
)
def test_a_refusal_is_unbilled_and_says_what_to_change(brave, reply, outcome, lasting, retry_after, words):
    brave.replies = [reply]
    failure = brave.failure("one\ntwo")
    assert (failure.outcome, failure.lasting, failure.retry_after) == (outcome, lasting, retry_after)
    assert words in failure.detail
    assert (failure.unbilled, brave.queries) == (True, ["one"])


@pytest.mark.parametrize(
    "body",
    [b"<html>", b"[" * 100_000, [], {"type": "news"}, {"type": "search", "web": {"results": [{"url": 7}]}}],
    ids=["html", "deep", "list", "another kind", "no address"],
)
def test_a_200_that_is_no_list_of_results_is_a_failure(brave, body):
    brave.replies = [lambda got: got.respond(200, body)]
    assert "not a list of Brave's search results" in brave.failure().detail


def test_an_endless_reply_is_given_up(brave):
    brave.replies = [lambda got: got.respond(200, b" " * 5 * 2**20)]
    assert "over 4 MiB" in brave.failure().detail


def test_a_compressed_reply_is_given_up_before_it_fills_memory(brave):
    brave.search()  # so that the handler is loaded
    packed = bomb()
    brave.replies = [lambda got: got.respond(200, packed, {"Content-Encoding": "gzip"})]
    tracemalloc.start()
    try:
        assert "over 4 MiB" in brave.failure().detail
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


def test_sources_that_were_paid_for_are_kept_when_a_later_query_fails(brave):
    brave.replies = [found(hit("a")), refused(429, "RATE_LIMITED")]
    reply = brave.search("one\ntwo\nthree")
    assert [source["query"] for source in json.loads(reply.text)["sources"]] == ["one"]
    assert reply.warnings[0].startswith("only 1 of 3 queries were searched: HTTP 429")


def test_a_failure_after_a_search_with_no_hits_is_billed(brave):
    brave.replies = [found(), refused(429, "RATE_LIMITED")]
    assert not brave.failure("one\ntwo").unbilled


def test_a_connection_that_fails_or_breaks_may_be_retried(brave):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        down = brave.failure(base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}")
    brave.replies = [lambda got: got.begin(200, {"Content-Length": 100})]
    broken = brave.failure()
    assert (down.retry_after, down.unbilled, "cannot reach" in down.detail) == (0, True, True)
    assert (broken.retry_after, broken.unbilled, "broke" in broken.detail) == (0, False, True)


def test_nothing_is_sent_without_a_query_or_a_key(brave):
    assert "nothing to search for" in brave.failure(" \n").detail
    assert brave.failure(key=None).outcome == "blocked"
    assert brave.received == []


def test_the_preview_names_the_address_and_where_the_key_comes_from(monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    shown = route(key_env="MINE")
    assert shown.destination == "queries to Brave Search at api.search.brave.com, key from $MINE"
    assert (shown.dispatch["url"], shown.problem) == ("https://api.search.brave.com/res/v1/web/search", None)
    assert KEY not in shown.model_dump_json()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "needs a key"),
        ({"key_env": "MINE", "access": "repo"}, "cannot read a repository"),
    ],
)
def test_settings_that_can_never_work_are_refused(settings, words):
    with pytest.raises(BadInput, match=words):
        route(**settings)
