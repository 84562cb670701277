"""Getting a local model, against a hub on loopback."""

import asyncio
import hashlib
import json
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from ask.handlers.local import LocalHandler
from ask.handlers.local.models import model_named
from ask.records.call import Call, Failure
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from tests.support.models import GRANITE
from tests.support.user import missing, wait_until

QWEN, QWEN_FILE = "unsloth/Qwen3-4B-Instruct-2507-GGUF", "Qwen3-4B-Instruct-2507-Q4_K_M.gguf"


def weights(label):
    """A GGUF header with a context length, which is all that is read before a model is loaded."""
    return b"GGUF llama.context_length\x04\0\0\0\0\x10\0\0" + label.encode() * 1000


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubRequest)
        self.repos = {}  # a name to its files, or to the status and error code that it is refused with
        self.sent = []
        self.flowing = threading.Event()  # while it is clear, a download stops half way
        self.flowing.set()


class HubRequest(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path = self.path.partition("?")[0].removeprefix("/api/models")
        _, org, name, action, _, *file = f"{path}/////".split("/")
        files, file = self.server.repos.get(f"{org}/{name}", (401, "RepoNotFound")), "/".join(file).rstrip("/")
        if isinstance(files, tuple):
            self.reply(files[0], b"", {"X-Error-Code": files[1]})
        elif action == "tree":
            listed = [{"type": "file", "path": path, "size": len(data), "oid": "0"} for path, data in files.items()]
            self.reply(200, json.dumps(listed).encode())
        elif file not in files:
            self.reply(404, b"", {"X-Error-Code": "EntryNotFound"})
        else:
            self.reply(200, files[file], {"ETag": hashlib.sha256(files[file]).hexdigest()}, file)

    do_HEAD = do_GET

    def reply(self, status, body, headers=None, file=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": "a" * 40, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):
                self.wfile.write(body[: len(body) // 2])
                if file:
                    self.server.sent.append(file)
                    self.server.flowing.wait(120)
                self.wfile.write(body[len(body) // 2 :])


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    if not find_spec("xllamacpp"):
        missing("the local extra")
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE", "HF_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("ASK_MODEL_CACHE", str(tmp_path / "models"))
        server.repos[QWEN] = {QWEN_FILE: weights("qwen")}
        yield server
        server.flowing.set()
        server.shutdown()


class Silent:
    def status(self, words):
        pass


def seat(model, **settings):
    return Seat(name="one", provider="local", model=model, **settings)


def route(model, **settings):
    return LocalHandler(Settings()).route(seat(model, **settings))


def prepare(*models):
    reports = []
    asyncio.run(LocalHandler(Settings()).prepare([*map(seat, models)], lambda *report: reports.append(report)))
    return reports


def refusal(model, *, beside=()):
    async def run():
        handler = LocalHandler(Settings())
        try:
            await handler.prepare([*map(seat, (model, *beside))], lambda *_: None)
            await handler(Call(seat(model), "Hello", 0), Silent())
        finally:
            await handler.close()

    with pytest.raises(Failure) as caught:
        asyncio.run(run())
    assert caught.value.outcome == "blocked"
    return caught.value.detail


def kept(tmp_path):
    return [path.name for path in (tmp_path / "models").glob("*/*/*") if path.suffix != ".lock"]


def preparing(model, *, stdout=None):
    """Another program that is getting this model."""
    code = (
        "import asyncio, sys; from ask.handlers.local.cache import download;"
        "from ask.handlers.local.models import model_named;"
        "sys.exit(asyncio.run(download(model_named(sys.argv[1]), lambda what, *_: print(what, flush=True))))"
    )
    return subprocess.Popen([sys.executable, "-c", code, model], stdout=stdout, text=True)


def test_a_model_is_downloaded_once_with_progress_and_in_silence(hub, tmp_path, capfd):
    assert route(QWEN).destination == f"{QWEN} on this machine, after one download of 2,500 MB"
    size = len(weights("qwen"))
    assert prepare(QWEN, QWEN)[-1] == (f"downloading {QWEN}", size, size)
    assert capfd.readouterr() == ("", "")
    assert kept(tmp_path) == [QWEN_FILE]

    found = route(QWEN)
    assert (found.destination, found.billing, found.problem) == (f"{QWEN} on this machine", "local", None)
    assert prepare(QWEN, f"{QWEN}:{QWEN_FILE}") == []
    assert hub.sent == [QWEN_FILE]


@pytest.mark.parametrize(
    ("model", "file"),
    [
        ("some/many", "m-Q4_K_M.gguf"),
        ("some/many:q8_0", "m-Q8_0.gguf"),
        ("some/many:big/m-F16.gguf", "big/m-F16.gguf"),
        ("some/single", "only.gguf"),
    ],
)
def test_the_expected_file_of_a_repository_is_chosen(hub, model, file):
    names = ["README.md", "mmproj-Q4_K_M.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf", "big/m-F16.gguf"]
    hub.repos["some/many"] = {name: weights(name) for name in names}
    hub.repos["some/single"] = {"only.gguf": weights("only.gguf")}
    prepare(model)
    assert model_named(model).path.read_bytes() == weights(file)


@pytest.mark.parametrize(
    ("model", "repo", "said"),
    [
        ("some/model", (401, "RepoNotFound"), "no such repository"),
        ("some/model:m.gguf", (403, "GatedRepo"), "accept its terms"),
        ("some/model:m.gguf", {}, "no such file"),
        ("some/model", {"model.safetensors": b""}, "has no GGUF file"),
        ("some/model", {"m-Q2_K.gguf": b"", "m-F16.gguf": b""}, "m-Q2_K.gguf"),
        ("some/model", {"m-Q4_K_M-00001-of-00002.gguf": b""}, "split model"),
        ("some/model", {"m.gguf": b"<html>"}, "not a language model in GGUF format"),
        (GRANITE, dict.fromkeys(model_named(GRANITE).recipe.sources, b"{}"), "not as expected"),
    ],
)
def test_a_model_that_cannot_be_had_is_blocked_with_the_cause(hub, tmp_path, model, repo, said):
    hub.repos[model.partition(":")[0]] = repo
    detail = refusal(model)
    assert said in detail
    assert str(tmp_path) not in detail


def test_one_failed_download_leaves_the_other_models_ready(hub, tmp_path):
    hub.repos[GRANITE] = (403, "Forbidden")
    assert f"cannot get {GRANITE}: the hub answered HTTP 403" in refusal(GRANITE, beside=[QWEN])
    assert kept(tmp_path) == [QWEN_FILE]


def test_offline_with_an_empty_cache_says_so(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in refusal(QWEN)


def test_a_cache_that_cannot_be_written_says_so(tmp_path):
    (tmp_path / "models").write_text("a file where the folder should be")
    assert "set ASK_MODEL_CACHE" in refusal(QWEN)


def test_a_cancelled_download_leaves_nothing_and_the_next_one_works(hub, tmp_path):
    async def interrupt():
        handler = LocalHandler(Settings())
        task = asyncio.create_task(handler.prepare([seat(QWEN)], lambda *_: None))
        await asyncio.to_thread(wait_until, lambda: hub.sent, "the download")
        task.cancel()
        await handler.close()

    hub.flowing.clear()
    asyncio.run(interrupt())
    assert kept(tmp_path) == []
    hub.flowing.set()
    prepare(QWEN)
    assert model_named(QWEN).path.read_bytes() == weights("qwen")


def test_what_a_killed_download_leaves_is_not_used_and_is_cleared_by_the_next(hub, tmp_path):
    hub.flowing.clear()
    with preparing(QWEN) as parent:
        wait_until(lambda: hub.sent, "the download")
        parent.kill()
    assert "after one download" in route(QWEN).destination
    hub.flowing.set()
    prepare(QWEN)
    assert kept(tmp_path) == [QWEN_FILE]
    assert model_named(QWEN).path.read_bytes() == weights("qwen")


def test_two_processes_share_one_download(hub):
    hub.flowing.clear()
    with preparing(QWEN) as first:
        wait_until(lambda: hub.sent, "the download")
        with preparing(QWEN, stdout=subprocess.PIPE) as second:
            assert any("waiting for another download" in line for line in second.stdout)
            hub.flowing.set()
            assert (first.wait(), second.wait()) == (0, 0)
    assert hub.sent == [QWEN_FILE]


@pytest.mark.parametrize("model", [None, "qwen", "a/b/c", "../up", "some/model:../../out.gguf:x", "some/model:../x"])
def test_a_name_that_is_no_model_is_bad_input(model):
    with pytest.raises(BadInput, match="local:ORG/REPO"):
        route(model)


def test_extra_body_cannot_replace_the_prompt():
    with pytest.raises(BadInput, match="same packet"):
        route(QWEN, extra_body={"messages": []})


def test_a_file_of_the_users_own_is_checked_in_the_preview(tmp_path):
    path = tmp_path / "mine.gguf"
    assert "mine.gguf cannot be read" in route(str(path)).problem
    path.write_text("not weights")
    assert "not a language model" in route(str(path)).problem
    path.write_bytes(weights("mine"))
    assert route(str(path)).problem is None
    assert str(tmp_path) not in route(str(path)).to_json()
    assert "llama.cpp could not load mine.gguf" in refusal(str(path))


def test_without_the_extra_the_preview_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert "'ask-roundtable[local]'" in route(GRANITE).problem


def test_the_preview_loads_no_heavy_library():
    code = (
        "import sys; from ask.handlers.local import LocalHandler, Seat, Settings;"
        f"LocalHandler(Settings()).route(Seat(name='one', provider='local', model='{GRANITE}')); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ask.handlers.local" in loaded
    assert not {"numpy", "gguf", "huggingface_hub", "xllamacpp"} & set(loaded)
