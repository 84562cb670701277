"""Azure, Bedrock and Vertex at their real addresses, behind a company's proxy and certificates."""

import asyncio
import base64
import json
import socket
import threading

import pytest

from ask.handlers import keys
from ask.records.seat import Seat
from tests.support.user import QUEUE

KEY = "dummy-key-0123456789"
AZURE = {"AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": "https://ours.openai.azure.com/"}
BEDROCK = {"AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_DEFAULT_REGION": "eu-west-1"}
VERTEX = {"CLOUDSDK_AUTH_ACCESS_TOKEN": KEY, "GOOGLE_CLOUD_PROJECT": "ours"}
MANTLE, VERTEX_PATH = "bedrock-mantle.eu-west-1.api.aws", "/v1/projects/ours/locations/global/endpoints/openapi"


def alone(ask, spec, **env):
    return ask.roundtable("--handler", spec, env={"OPENAI_API_KEY": KEY} | env)


def detail(done):
    return done.synthesis["seats"][0]["detail"]


@pytest.mark.parametrize(
    ("spec", "env", "url", "header", "cap"),
    [
        ("azure:gpt-6.1-sol", AZURE, "ours.openai.azure.com/openai/v1/chat/completions", "authorization", "C"),
        ("azure:claude-opus-5-5", AZURE, "ours.services.ai.azure.com/anthropic/v1/messages", "x-api-key", "M"),
        ("bedrock:amazon.nova-pro-v1:0", BEDROCK, f"{MANTLE}/openai/v1/chat/completions", "authorization", "C"),
        ("bedrock:openai.gpt-6.1-sol", BEDROCK, f"{MANTLE}/openai/v1/chat/completions", "authorization", "C"),
        ("bedrock:anthropic.claude-opus-5-5", BEDROCK, f"{MANTLE}/anthropic/v1/messages", "authorization", "M"),
        (
            "vertex:gemini-4-carbon",
            VERTEX,
            f"aiplatform.googleapis.com{VERTEX_PATH}/chat/completions",
            "authorization",
            "M",
        ),
    ],
)
def test_each_cloud_is_reached_from_its_usual_variables_and_is_priced(ask, server, proxy, spec, env, url, header, cap):
    done = ask.roundtable("--handler", spec, "--max-spend", 5, env=env)
    (got,) = server.received
    assert done.synthesis["seats"][0]["counted"]
    assert got.headers["host"] + got.path == url
    assert {name: got.headers[name] for name in ("authorization", "x-api-key") if name in got.headers} == {
        header: KEY if header == "x-api-key" else f"Bearer {KEY}"
    }
    assert [name for name in got.body if "max_" in name] == [{"C": "max_completion_tokens", "M": "max_tokens"}[cap]]
    assert done.synthesis["spending"][0]["cost_usd"] > 0


@pytest.mark.parametrize(
    "path",
    [
        "",
        "/",
        "/openai/v1/",
        "/openai",
        "/anthropic/",
        "/anthropic/v1/messages",
        "/api/projects/p",
        "/openai/responses?api-version=2025-04-01",
        "/openai/deployments/x/chat/completions?api-version=2025-01-01",
    ],
)
def test_one_azure_address_in_any_usual_form_serves_both_vendors(ask, server, proxy, path):
    seats = {
        "a": "azure:team-pro",
        "b": "azure:claude-opus-5-5",
        "c": {"provider": "azure", "model": "c", "wire": "messages"},
    }
    ask.roster(seats, providers={"azure": {"base_url": f"https://ours.services.ai.azure.com{path}"}})
    done = ask.roundtable("--synthesizer", "none", env={"AZURE_OPENAI_API_KEY": KEY})
    assert ("its address names x, but" in " ".join(done.err.split())) is ("deployments" in path)
    assert {got.model: got.path for got in server.received} == {
        "team-pro": "/openai/v1/chat/completions",
        "claude-opus-5-5": "/anthropic/v1/messages",
        "c": "/anthropic/v1/messages",
    }


@pytest.mark.parametrize(
    ("spec", "env", "words"),
    [
        ("azure:ours", {}, "Set AZURE_OPENAI_ENDPOINT"),
        ("bedrock:openai.gpt-6.1-sol", {"AWS_REGION": "a b"}, "Set AWS_REGION"),
        ("vertex:gemini-4-carbon", {}, "Set GOOGLE_CLOUD_PROJECT"),
        ("vertex:claude-opus-5-5", VERTEX, "an API that ask does not speak"),
    ],
)
def test_a_cloud_seat_that_cannot_work_says_what_to_change(ask, spec, env, words):
    done = ask("roundtable", QUEUE, "--handler", spec, "--dry-run", env=env)
    assert done.code == 2
    assert words in " ".join(done.err.split())


def test_a_run_goes_to_the_address_that_was_previewed(ask, server, proxy):
    run = ask("tau-dag", QUEUE, "--handler", "bedrock:openai.gpt-6.1-sol", "--json", env=BEDROCK).run_dir
    ask("run", run, "--yes", env=BEDROCK | {"AWS_REGION": "us-east-1"})
    assert proxy.hosts == [MANTLE]


def test_vertex_takes_its_token_from_gcloud_and_stores_none(ask, server, proxy):
    (ask.bin / "gcloud").write_text(f'#!/bin/sh\n[ "$*" = "auth print-access-token" ] && echo {KEY}\n')
    (ask.bin / "gcloud").chmod(0o755)
    done = alone(ask, "vertex:gemini-4-carbon", GOOGLE_CLOUD_PROJECT="ours")
    (got,) = server.received
    assert (got.headers["authorization"], got.model) == (f"Bearer {KEY}", "google/gemini-4-carbon")
    assert not any(KEY in path.read_text() for path in done.run_dir.rglob("*") if path.is_file())


def test_a_long_batch_gets_a_new_vertex_token_and_keeps_the_old_if_that_fails(monkeypatch, tmp_path):
    token, clock = tmp_path / "token", [0]
    monkeypatch.setattr(keys.time, "time", lambda: clock[0])
    seat, ring = Seat(name="a", provider="vertex", key_command=["cat", str(token)]), keys.Keyring()
    seen = []
    for clock[0], text in [(0, "token-one"), (60, "token-two"), (600, "token-two"), (1200, "")]:
        token.write_text(text)
        asyncio.run(ring.renew(seat))
        seen.append(ring.read(seat))
    assert seen == ["token-one", "token-one", "token-two", "token-two"]


def test_a_key_that_spans_workspaces_can_name_one(ask, server, proxy):
    headers = {"anthropic-workspace-id": "wrkspc_01JwQvzr7rXLA5AGx3HKfFUJ"}
    ask.roster({"a": {"provider": "anthropic", "model": "claude-opus-5-5", "headers": headers}})
    ask.roundtable(env={"ANTHROPIC_API_KEY": KEY})
    assert headers.items() <= server.received[0].headers.items()


@pytest.mark.parametrize("variable", ["ALL_PROXY", "https_proxy"])
@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "http"])
def test_a_socks_or_http_proxy_carries_the_call(ask, proxy, variable, scheme):
    del ask.env["HTTPS_PROXY"]
    assert alone(ask, "openai:m", **{variable: f"{scheme}://{proxy.place}"}).synthesis["seats"][0]["counted"]
    assert proxy.hosts == ["api.openai.com"]


def test_a_proxys_password_is_sent_and_never_shown(ask, proxy):
    proxy.login = base64.b64encode(b"me:right-password").decode()
    assert alone(ask, "openai:m", HTTPS_PROXY=f"http://me:right-password@{proxy.place}").synthesis["seats"][0][
        "counted"
    ]
    ask.roster({"a": {"provider": "openai", "model": "m", "retries": 0}})
    for scheme, words in [("http", "407 Proxy Authentication Required); check the proxy"), ("socks", "is not valid")]:
        done = alone(ask, "a", HTTPS_PROXY=f"{scheme}://me:wrong-password@{proxy.place}")
        assert words in detail(done)
        assert "wrong-password" not in done.out + done.err


def test_a_socks_proxy_that_is_none_is_named_and_crashes_nothing(ask):
    with socket.create_server(("127.0.0.1", 0)) as web:
        threading.Thread(
            target=lambda: web.accept()[0].sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n"), daemon=True
        ).start()
        env = {"OPENAI_API_KEY": KEY, "HTTPS_PROXY": f"socks5://127.0.0.1:{web.getsockname()[1]}"}
        assert "check the proxy" in ask("doctor", "--handler", "openai:m", "--json", env=env).json["seats"][0]["detail"]


def test_a_certificate_that_nobody_trusts_stops_the_call_and_says_what_to_do(ask, server, proxy):
    del ask.env["SSL_CERT_FILE"]
    assert "add its root to the system's store or set SSL_CERT_FILE" in detail(alone(ask, "openai:m"))
    assert "the certificates cannot be read" in detail(alone(ask, "openai:m", SSL_CERT_FILE="/no/such.pem"))
    assert not server.received
    assert len(proxy.hosts) == 1


@pytest.mark.parametrize("is_linux", [True, False])
def test_seats_searches_and_downloads_trust_the_systems_certificates(ask, server, proxy, is_linux):
    """The company's root is put where OpenSSL loads the system's store, which a test may not change."""
    del ask.env["SSL_CERT_FILE"]
    prelude = f"import ssl; ssl.SSLContext.set_default_verify_paths = lambda c: c.load_verify_locations('{proxy.root}')"
    prelude += f"; from ask import system; system.LINUX = {is_linux}"
    found = {"type": "search", "web": {"results": [{"url": "https://example.com/a", "title": "Found by Brave"}]}}
    server.listing = lambda got: got.respond(200, found if "search" in got.path else b"The wiki's own words.")
    flags = ["--researcher", "brave", "--research-query", "queues", "--attach-file", "https://127.0.0.1:1/queues.txt"]
    env = {"OPENAI_API_KEY": KEY, "BRAVE_API_KEY": KEY, "SSL_CERT_FILE": ""}
    words = ["roundtable", QUEUE, "--yes", "--json", "--handler", "openai:m", *flags]
    done = ask.finish(ask.start(*words, env=env, prelude=prelude))
    assert "Found by Brave" in server.received[0].prompt
    assert "The wiki's own words." in server.received[0].prompt
    assert "storage rights" in json.dumps(ask(*words, "--dry-run", "--attach-file", QUEUE, env=env | proxy.env).json)
    assert done.code == 0
