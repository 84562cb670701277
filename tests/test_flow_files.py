"""Workflow files as people write them, rightly and wrongly."""

import json

import pytest

import ask as api
from tests.support.user import QUEUE
from tests.support.workflows import FLOW

NODE = "{seat: alpha, prompt: Say.}"
BLOCKS = """# The same as FLOW, from last to first.
nodes:
  final:
    seats: alpha
    needs: draft, attack
    prompt: |
      Revise the plan.
  attack:
    seats:
      - Bravo
      - delta
    needs: draft
    prompt: "Find what breaks it."
  draft:
    seat: [alpha]
    needs:
    prompt: >
      Write the
      migration plan.
"""


def nodes(*lines):
    return "nodes:\n" + "".join(f"  {line}\n" for line in lines)


@pytest.fixture
def compiled(ask, five):
    def compile_file(content):
        where = {"roster": ask.env["ASK_ROSTER"], "run_output_root": ask.runs}
        return api.compile(QUEUE, dag_file=ask.write("flow.yaml", content), **where)

    return compile_file


COMMENTED = BLOCKS.replace('"Find what breaks it."', "Find what breaks it.  # 2 critics").replace("delta", "delta #new")


@pytest.mark.parametrize(
    "content",
    [BLOCKS, COMMENTED, "\ufeff" + BLOCKS.replace("\n", "\r\n"), f"---\n{FLOW}...\n", f"```yaml\n{FLOW}```\n"],
)
def test_a_file_means_the_same_however_it_is_laid_out(compiled, content):
    request = json.loads((compiled(content).run_dir / "request.json").read_bytes())
    assert request["handlers"] == ["alpha", "bravo", "delta"]
    assert request["flow"]["nodes"] == [
        {"name": "draft", "seats": [0], "needs": [], "prompt": "Write the migration plan."},
        {"name": "attack", "seats": [1, 2], "needs": ["draft"], "prompt": "Find what breaks it."},
        {"name": "final", "seats": [0], "needs": ["draft", "attack"], "prompt": "Revise the plan."},
    ]


MISTAKES = [
    ("", "flow.yaml is empty"),
    ("# to do\n", "flow.yaml is empty"),
    ("- draft\n", "flow.yaml is not a workflow"),
    ("nodes:\n", "line 1: `nodes` needs each node under its name"),
    (nodes(f"- draft: {NODE}"), "line 1: `nodes` needs each node under its name, with no dash"),
    (FLOW.replace("nodes", "node"), "line 1: there is no key 'node'. Did you mean 'nodes'?"),
    (FLOW + "seats: {x: {command: [id]}}\n", "line 5: there is no key 'seats'."),
    (FLOW.replace("needs: [draft],", "need: [draft],"), "line 3: a node has no key 'need'. Did you mean 'needs'?"),
    (nodes("a: {seat: alpha, prompt: Say it, and why.}"), "put a prompt that has a comma in quotes"),
    (nodes("a: {seat: alpha, command: id, prompt: Say.}"), "line 2: a node has no key 'command'"),
    (FLOW.replace("draft, attack", "draft, atack"), "line 4: there is no node 'atack'. Did you mean 'attack'?"),
    (BLOCKS.replace("delta", "detla"), "line 11: There is no seat 'detla'. Did you mean 'delta'?"),
    (FLOW.replace("draft, attack", "draft, draft"), "line 4: the node final needs draft twice"),
    (FLOW + f"  draft: {NODE}\n", "line 5: the key 'draft' is already on line 2"),
    (FLOW + f"  Draft: {NODE}\n", "line 5: 'Draft' differs only by case from 'draft' on line 2"),
    (
        nodes(f"z: {NODE}", *(f"{a}: {{seat: alpha, needs: [z, {b}], prompt: Say.}}" for a, b in ("ab", "bc", "ca"))),
        "line 3: the nodes form a circle: a needs b, which needs c, which needs a.",
    ),
    (nodes("a: {seat: alpha, needs: [a], prompt: Say.}"), "line 2: the nodes form a circle: a needs a."),
    (nodes("a: {seat: alpha, seats: [bravo], prompt: Say.}"), "line 2: the node a has both `seat` and `seats`"),
    (nodes("a: {seat: [alpha, bravo], prompt: Say.}"), "line 2: `seat` takes one name"),
    (nodes("a: {seats: [], prompt: Say.}"), "line 2: the node a has no seat"),
    (nodes("a: Say."), "line 2: the node a needs a seat and a prompt"),
    (
        BLOCKS.replace('"Find what breaks it."', "Refund order #42 first"),
        "line 13: YAML would drop the text from '#42'",
    ),
    (BLOCKS.replace('"Find what breaks it."', "Write a post\n      for #general"), "line 14: YAML would drop"),
    (nodes("a: {seat: alpha}"), "line 2: the node a needs a `prompt`"),
    (nodes("a: {seat: alpha, prompt: [Say.]}"), "line 2: the node a needs a `prompt` that is text"),
    (nodes(f"a: {{seat: alpha, prompt: Use ghp_{'aB3x' * 9}}}"), "line 2: the prompt of a holds what looks like a key"),
    *((nodes(f"{name}: {NODE}"), "line 2: YAML reads") for name in ("yes", "No", "off", "true")),
    *((nodes(f"{name}: {NODE}"), "cannot name a node") for name in ("1", "1.0", "0x1F", "../up", "a--b", "a" * 31)),
    *((nodes(f"{name}: {NODE}"), f"line 2: the name '{name}' is taken") for name in ("join", "Human", "audit", "aux")),
    (nodes(f"null: {NODE}"), "line 2: a key is not text"),
    (nodes("a: {seat: {command: [id]}, prompt: Say.}"), "line 2: `seat` takes only names"),
    (nodes("a: {seats: [{base_url: 'http://127.0.0.1:1'}], prompt: Say.}"), "The file cannot define a seat"),
    (nodes("a: {seat: 'command:id', prompt: Say.}"), "line 2: command:id: there is no provider 'command'"),
    (nodes("a: {seat: 'cli:id', prompt: Say.}"), "line 2: Seat cli:id: ask does not know the program"),
    (nodes("a: {seat: 'cli:claude:--yolo', prompt: Say.}"), "looks like a flag"),
    (nodes("a: {seat: 'browser:http://127.0.0.1:1', prompt: Say.}"), "line 2: Seat browser:"),
    (nodes("a: {seat: 'acp:id', prompt: Say.}"), "cannot bring in a seat of the provider acp"),
    (nodes("a: {seat: 'local:./mine.gguf', prompt: Say.}"), "cannot bring in a seat of the provider local"),
    (nodes("a: {seat: !!python/object/apply:os.system [id], prompt: Say.}"), "There is no seat 'id'"),
    (nodes(*(f"n{number}: {NODE}" for number in range(51))), "51 nodes are past the limit of 50"),
    (nodes(f"a: {{seats: [{'alpha, ' * 201}], prompt: Say.}}"), "201 calls, which is past the limit of 200"),
    (FLOW + "#" * 2**20, "past the limit of 1 MiB"),
    (FLOW.encode("utf-16"), "is not UTF-8 text"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_is_named_with_its_file_and_no_run_is_made(ask, compiled, content, message):
    with pytest.raises(api.BadInput) as refusal:
        compiled(content)
    assert message in str(refusal.value)
    assert "flow.yaml" in str(refusal.value)
    assert not ask.runs.exists()


@pytest.mark.parametrize(
    "flags",
    [
        ("--handler", "alpha"),
        ("--panel", "default"),
        ("--topology", "concurrent"),
        ("--dag-template", "compete"),
        ("--synthesizer", "alpha"),
        ("--judge-handler", "alpha"),
        ("--criterion", "cheap"),
        ("--solver-model", "alpha"),
        ("--rounds", "2"),
        ("--grace", "5"),
    ],
)
def test_a_flag_that_the_file_overrules_is_refused(ask, five, flags):
    done = ask("tau-dag", QUEUE, "--dag-file", ask.write("flow.yaml", FLOW), *flags)
    assert done.code == 2
    assert f"{flags[0]} cannot go with --dag-file" in done.err


def test_the_largest_file_runs(ask, server, five):
    def node(number):
        before = f"n{number - 1}" if number else ""
        return f"n{number}: {{seats: [alpha, bravo, charlie, delta], needs: [{before}], prompt: Go.}}"

    done = ask("tau-dag", QUEUE, "--dag-file", ask.write("flow.yaml", nodes(*map(node, range(50)))), "--execute")
    assert (done.code, len(server.received)) == (0, 200)
    assert len(done.out.splitlines()) <= 34
