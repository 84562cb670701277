"""What `ask` sends fits each provider's own SDK, and so does what the test server sends back.

No provider is called. The SDKs are the newest releases, so this fails when a provider changes its API. They describe an
API and not a model, so a value that only some models take is not caught here.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date
from string import Template
from urllib.parse import urlsplit

from filelock import FileLock

from ask.handlers.providers import PROVIDERS
from evals.sdks import spoiled
from evals.sdks.capture import KEY, ROUTES, base_url, capture
from evals.sdks.table import CHECKS, PACKAGES, Check
from tests.browser.installs import environment, run
from tests.support.server import ModelServer, Say, answer_text, error, model_list, reply_events
from tests.support.user import ROOT, User

TEXT, THOUGHT = answer_text(), "Let me think."
STATUSES = (400, 401, 402, 404, 429, 500)
PATHS = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
ENDINGS = {
    "chat": {"stop": "stop", "length": "length"},
    "responses": {"stop": "completed", "length": "max_output_tokens"},
    "messages": {"stop": "end_turn", "length": "max_tokens"},
}
REPLIES = {"whole": Say(TEXT), "cut": Say(TEXT, "length"), "thinking": Say(TEXT, reasoning=THOUGHT)}
REGION = {"AWS_REGION": "us-west-2"}
LISTED = ["alpha", "bravo"]


def newest_sdks():
    """The Python of an environment that has them. It is brought up to date once a day."""
    python = environment("sdks", *PACKAGES)
    stamp, today = python.parents[1] / "upgraded", str(date.today())
    with FileLock(f"{stamp}.lock"):
        if not stamp.exists() or stamp.read_text() != today:
            if uv := shutil.which("uv"):
                run(uv, "pip", "install", "--python", python, "--upgrade", *PACKAGES)
            else:
                run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", "--upgrade", *PACKAGES)
            stamp.write_text(today)
    return python


def script(server):
    for name, say in REPLIES.items():
        server.script(name, say)
    for status in STATUSES:
        server.script(f"status-{status}", error(status, "the provider's reason"))
    for name, spoil in spoiled.REPLIES.items():
        server.script(name, lambda got, spoil=spoil: spoil(got, list(reply_events(got, Say(TEXT)))))
    server.script("bare-error", lambda got: got.respond(401, {"error": {"message": "no"}}))

    def listing(got):
        listed = model_list(got, LISTED)
        got.respond(200, spoiled.listing(listed) if "spoiled" in str(got.headers) else listed)

    server.listing = listing


def reads(wanted):
    return lambda got: got["faults"] or ([] if got["read"] == wanted else [f"the SDK has {got['read']}, not {wanted}"])


def rejects(words):
    """The check must find the fault that was put there, and not merely some fault."""
    return lambda got: [] if words in " ".join(got["faults"]) else [f"nothing was said of {words!r}: {got}"]


def refuses(status):
    def judge(got):
        read = got["read"] or {}
        understood = read.get("status") == status and "the provider's reason" in read["said"].replace("\\", "")
        return got["faults"] or ([] if understood else [f"the SDK has {read}"])

    return judge


def jobs(server, provider, route, sent):
    """Each is what to count it as, a name for the case, the job for the SDK, and a function that judges the result."""
    base, wire = base_url(server, provider, route), route.wire
    url = base if route.sdk_path is None else server.root_of(provider) + route.sdk_path
    path = sent[0][1].path.removeprefix(f"/{provider}")
    at = {"key": KEY, "url": url, "raw_url": server.root_of(provider) + path}

    for case, got in sent:
        body = {name: value for name, value in got.body.items() if (name, value) not in route.extra_body.items()}
        yield "bodies", case, {"kind": "body", "sent": body}, lambda got: got["faults"]
    with_image = next(got.body for _, got in sent if len(got.parts) > 1)
    for case, body, words in spoiled.bodies(wire, with_image):
        yield "spoiled", case, {"kind": "body", "sent": body}, rejects(words)
    if route.knows_address:
        row = PROVIDERS[provider]
        host = urlsplit(row.base_url or Template(row.own_urls[0]).substitute(REGION)).netloc
        host = route.other_host.get(host, host)
        yield "addresses", "its address", {"kind": "address"}, reads(f"https://{host}{path}")

    for name, say in REPLIES.items():
        if say.reasoning and route.package == "openai":
            continue  # OpenAI streams no thinking, and `reasoning_content` is its imitators' own
        heard = {"text": TEXT, "thinking": say.reasoning, "finish": ENDINGS[wire][say.finish], "model": name}
        heard["tokens"] = [75, len(TEXT) // 4]
        yield "replies", f"a {name} reply", {"kind": "reply", "model": name, **at}, reads(heard)
    for name, words in spoiled.FAULTS_OF_REPLIES[wire].items():
        yield "spoiled", name, {"kind": "reply", "model": name, **at}, rejects(words)

    for status in STATUSES:
        yield "errors", f"HTTP {status}", {"kind": "error", "model": f"status-{status}", **at}, refuses(status)
    if route.package not in ("mistralai", "together"):  # which have no type for an error
        yield "spoiled", "a bare error", {"kind": "error", "model": "bare-error", **at}, rejects("is missing")

    if route.lists:
        job = {"kind": "listing", **at, "raw_url": at["raw_url"].replace(PATHS[wire], "/models")}
        headers = {"anthropic-version": "any"} if wire == "messages" else {}
        yield "lists", "the list of models", job | {"headers": headers}, reads(LISTED)
        yield "spoiled", "a list", job | {"headers": headers | {"x-list": "spoiled"}}, rejects(".id is missing")


def envelope_faults(server, provider, route, ours):
    """The SDK has called the test server too, so its path and its key's header can be set beside ours."""
    called = [got for got in server.calls("whole") if (got.provider, got.wire) == (provider, route.wire)]
    theirs = next((got for got in called if KEY in str(got.headers)), None)
    if not theirs:
        return ["the SDK sent no request"]
    found = [] if ours.path == theirs.path else [f"ask posts to {ours.path}, and the SDK to {theirs.path}"]
    our_key, their_key = ({pair for pair in got.headers.items() if KEY in pair[1]} for got in (ours, theirs))
    if not (our_key & their_key or (our_key and route.other_key_header)):
        found.append(f"ask sends the key as {our_key}, and the SDK as {their_key}")
    return found


def unchecked():
    """The providers and wires that have neither a check nor a reason for having none."""
    for name, row in PROVIDERS.items():
        check = CHECKS.get(name, Check(()))
        wires = {row.wire, *(quirk.get("wire", row.wire) for quirk in row.models.values())}
        if check.routes or not check.why:
            yield from (f"{name} {wire}" for wire in wires - {route.wire for route in check.routes})


def main():
    gaps = sorted(unchecked())
    assert not gaps, f"evals/sdks/table.py has neither a check nor a reason for having none for: {', '.join(gaps)}"
    examine = [newest_sdks(), "-Wignore:Pydantic serializer", "-m", "evals.sdks.examine", *PACKAGES]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer() as server,
        # Started now, it imports the SDKs while ask runs.
        subprocess.Popen(examine, cwd=ROOT, env={"HOME": folder, **REGION}, **pipes) as examiner,
    ):
        sent = capture(User(folder), server)
        script(server)
        work = [
            (provider, route, *job)
            for provider, route in ROUTES
            for job in jobs(server, provider, route, sent[provider, route.wire])
        ]
        said, _ = examiner.communicate(json.dumps([job | {"client": route.client} for _, route, _, _, job, _ in work]))
        assert examiner.returncode == 0, "the SDKs could not be examined, for the reason above"
        found = json.loads(said)
        counts, faults = {(provider, route.wire): Counter() for provider, route in ROUTES}, {}
        for (provider, route, kind, case, _, judge), result in zip(work, found["results"], strict=True):
            counts[provider, route.wire][kind] += 1
            for fault in judge(result):
                faults.setdefault(f"{provider} {route.wire}: {fault}", []).append(case)
        for provider, route in ROUTES:
            for fault in envelope_faults(server, provider, route, sent[provider, route.wire][0][1]):
                faults[f"{provider} {route.wire}: {fault}"] = ["the request's path and headers"]

    show(found["versions"], counts)
    lines = [f"{fault} ({cases[0]}; cases: {len(cases)})" for fault, cases in faults.items()]
    assert not lines, "\n  ".join(["these do not fit:", *lines])


def show(versions, counts):
    kinds = ("bodies", "addresses", "replies", "errors", "lists", "spoiled")
    print(f"{'':22}{'SDK':20}", *(f"{kind:>9}" for kind in kinds))
    for provider, route in ROUTES:
        name, sdk = f"{provider} {route.wire}", f"{route.package} {versions[route.package]}"
        print(f"{name:22}{sdk:20}", *(f"{counts[provider, route.wire][kind] or '-':>9}" for kind in kinds))
    print("Spoiled bodies, replies, errors and lists are wrong on purpose, and each must be rejected.")
    for provider, check in CHECKS.items():
        notes = [check.why, *(route.other_key_header for route in check.routes)]
        if said := "; ".join(filter(None, notes)):
            print(f"{provider}{'' if check.routes else ' is not checked'}: {said}.")
