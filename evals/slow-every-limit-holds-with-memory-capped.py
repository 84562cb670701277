"""Each stated limit, just under and far over, in a process that may map only 1 GiB. A refusal names its limit."""

import json
import os
import resource
import tempfile
import time
import zipfile
from itertools import repeat

from ask.records import limits as most
from ask.records.limits import MIB
from tests.support import builders
from tests.support.files import DOCUMENTS
from tests.support.server import ModelServer, answer_text, delta
from tests.support.user import QUEUE, User
from tests.test_workflows import handlers

MEMORY = 1024 * MIB
HUGE = 16 * MEMORY
LINE = "The queue holds every job until a worker has finished it.\n"
GOAL = "Which queue?\nImmutable goal: no job is lost.\n"


def prose(ask, name, size, head="", line=LINE):
    """Past 16 MiB the rest is a hole, which takes no disk."""
    path = ask.write(name, head + line * (min(size, 16 * MIB) // len(LINE)))
    if size > 16 * MIB:
        os.truncate(path, size)
    return name


def roster(ask, _, size):
    path = ask.write("big.yaml", (ask.home / "roster.yaml").read_text() + "\n" + f"# {LINE}" * (min(size, MIB) // 61))
    if size > MIB:
        os.truncate(path, size)
    return ["tau-dag", QUEUE, "--roster", path]


def nested(ask, _, depth):
    return ["tau-dag", ask.write("b.yaml", f"objective: Why?\nimmutable_goal: x\nmore: {'[' * depth}x{']' * depth}")]


def aliased(ask, _, levels):
    lines = (f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(levels))
    return ["tau-dag", ask.write("b.yaml", "objective: Why?\nimmutable_goal: x\nk0: &k0 word\n" + "".join(lines))]


def replying(_, server, size):
    def stream(got):
        got.begin()
        for text in [answer_text(), *repeat(LINE * 100, size // len(LINE * 100))]:
            got.event(delta(text))
        got.event({"choices": [{"delta": {}, "finish_reason": "stop"}]})

    server.script("alpha", stream)
    return ["roundtable", QUEUE, "--yes"]


def reasoned(ask, _, size):
    return ["decide", ask.roundtable().run_dir, "--close", "--yes", "--reason", "x" * size]


def registration(ask, _, count):
    builders.repository(ask)
    fields = dict.fromkeys(("hypothesis", "expected_result", "method", "data", "command"), "true")
    fields |= {"success_criteria": [f"m{n} > 1" for n in range(count - 1)], "failure_criteria": ["m < 0"]}
    return ["experiment", "preregister", ask.write("e.json", json.dumps(fields | {"n_trials": 1}))]


def checklist(ask, server, count):
    ask.install("git")
    marks = [{"item": f"K{number + 1}", "mark": "not applicable", "reason": "It is a test."} for number in range(count)]
    server.script("alpha", builders.proposal())
    server.script("bravo", builders.critique(checklist=marks))
    items = ask.write("list.md", "".join(f"- Item {number} holds.\n" for number in range(count)))
    return ["critique", QUEUE, *handlers("alpha", "bravo"), "--checklist", items, "--yes"]


def folder_of(ask, server, files, size=0):
    ask.install("git")
    builders.team(ask, server)
    for number in range(files):
        os.truncate(ask.write(f"plain/{number // 500}/{number}", ""), size)
    return ["build", builders.BRIEF, "--repo", "plain", "--plan-only", "--yes"]


def batch(ask, _, size, *flags):
    with (ask.cwd / prose(ask, "b.csv", size, 'objective,immutable_goal\n"', LINE.replace("\n", " "))).open(
        "a"
    ) as file:
        file.write('",No job is lost.\n')
    return ["batch", "b.csv", "--yes", "--out", "out.csv", *flags]


def document(ask, _, size):
    """A Word file that is made large by a part with no text."""
    path = ask.write("big.docx", (DOCUMENTS / "report.docx").read_bytes())
    with zipfile.ZipFile(path, "a") as parts:
        parts.writestr("word/media/large.bin", os.urandom(min(size, most.MAX_DOCUMENT_BYTES)))
    os.truncate(path, max(size, path.stat().st_size))
    return ["tau-dag", QUEUE, "--attach-file", path]


def workflow_file(ask, nodes, seats):
    names = ", ".join(f"ollama:m{number}" for number in range(seats))
    lines = (
        f"  n{n}: {{seats: [{names}], needs: [{f'n{n - 1}' if n else ''}], prompt: Go on.}}\n" for n in range(nodes)
    )
    return ["tau-dag", QUEUE, "--dag-file", ask.write("flow.yaml", "nodes:\n" + "".join(lines))]


def plain(command):
    return lambda ask, _, amount: command(ask, amount)


NEARLY = most.MAX_INPUT_BYTES * 97 // 100  # JSON spends two bytes on each line's end
# The command for an amount, the amounts just under and far over, and what the refusal says.
LIMITS = {
    "a brief": (
        plain(lambda ask, n: ["tau-dag", prose(ask, "b.md", n, GOAL + "\n# Context\n")]),
        NEARLY,
        HUGE,
        "8 MiB",
    ),
    "attachments": (
        plain(lambda ask, n: ["tau-dag", QUEUE, "--attach-file", prose(ask, "a", n)]),
        NEARLY,
        HUGE,
        "8 MiB",
    ),
    "a row of a batch": (batch, NEARLY, 2 * MEMORY, "8 MiB"),
    "a roster": (roster, MIB - 4096, HUGE, "1 MiB"),
    "nesting": (nested, most.MAX_YAML_DEPTH - 2, 100_000, "32 levels"),
    "aliases": (aliased, 5, 25, "1 MiB"),
    "seats": (plain(lambda _, n: ["roundtable", QUEUE, "--yes", *handlers(*["alpha"] * n)]), 200, 20_000, "200"),
    "nodes of a workflow file": (plain(lambda ask, n: workflow_file(ask, n, 1)), most.MAX_FLOW_NODES, 10_000, "50"),
    "calls of a workflow file": (plain(lambda ask, n: workflow_file(ask, 50, n)), 200 // 50, 1000, "200"),
    "a document": (document, most.MAX_DOCUMENT_BYTES * 97 // 100, HUGE, "64 MiB"),
    "rounds": (plain(lambda _, n: ["tau-dag", QUEUE, "--rounds", n]), most.MAX_ROUNDS, 10**12, "3"),
    "turns": (plain(lambda _, n: ["discuss", "--new", QUEUE, "--yes", "--turns", n]), 200 // 4, 10**12, "200"),
    "the wait": (plain(lambda _, n: ["tau-dag", QUEUE, "--rounds", 2, "--answer-timeout", n]), 86_400, 10**12, "86"),
    "calls at once": (lambda ask, server, n: batch(ask, server, 99, "--parallel", n), 200, 10**12, "200"),
    "a reply": (replying, MIB - 4096, 2 * MEMORY, "1 MiB"),
    "a reason": (reasoned, most.MAX_MESSAGE_BYTES - 8, 2 * most.MAX_MESSAGE_BYTES - 8, "64 KiB"),
    "criteria": (registration, most.MAX_CHECKLIST_ITEMS, 50_000, "100"),
    "a checklist": (checklist, most.MAX_CHECKLIST_ITEMS, 40_000, "100"),
    "files of a folder": (folder_of, most.MAX_COPIED_FILES, 2 * most.MAX_COPIED_FILES, "50,000"),
    "bytes of a folder": (lambda ask, server, n: folder_of(ask, server, n, 32 * MIB), 31, 3200, "1024 MiB"),
}


def tried(command, amount):
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        ask = User(folder)
        ask.roster(server.seats("alpha", "bravo", "charlie", "delta"))
        args, began = command(ask, server, amount), time.monotonic()
        done = ask.finish(ask.start(*args, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))))
        said = done.out + done.err + "".join(path.read_text() for path in ask.cwd.glob("out.csv"))
        return done.code, " ".join(said.split()), time.monotonic() - began


def main():
    wrong = []
    for name, (command, under, over, words) in LIMITS.items():
        (code, said, seconds), (refused, reason, waited) = tried(command, under), tried(command, over)
        print(f"{name}: {under:,} exits {code} in {seconds:.1f} s; {over:,} exits {refused} in {waited:.1f} s")
        wrong += [f"{name}, under: {said[-500:]}"] if code else []
        wrong += [f"{name}, over: {reason[-500:]}"] if refused not in (2, 4) or words not in reason else []
    assert not wrong, "\n".join(wrong)
