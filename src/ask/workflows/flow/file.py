"""Reads a workflow file. Each error names the file and the line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask import key_gate
from ask.records.dag import HUMAN, JOIN
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import MAX_FLOW_CALLS, MAX_FLOW_NODES, MAX_YAML_BYTES
from ask.request import structured
from ask.request import text as texts
from ask.request.structured import Map, Seq

BRIEF = "brief"  # the node with which every graph begins

_KEYS = ("seat", "seats", "needs", "prompt")
_NAME_CHARS = 30
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_OWN_NAMES = (BRIEF, "research", "packet", "audit", JOIN, HUMAN)
_YAML_VALUES = ("true", "false", "yes", "no", "on", "off", "null")
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # no folder can have such a name on Windows
_EXAMPLE = "`draft: {seat: claude, prompt: Write the plan.}`"


@dataclass(frozen=True)
class Word:
    """A name in the file, and where it stands."""

    text: str
    source: str
    line: int

    def error(self, problem: str) -> BadInput:
        return BadInput(f"{self.source}, line {self.line}: {problem}")


@dataclass(frozen=True)
class WrittenNode:
    name: Word
    seats: list[Word]
    needs: list[Word]
    prompt: str


def read(path: Path) -> list[WrittenNode]:
    """The file's nodes, each after those that it needs."""
    source = texts.name_of(path)
    data = structured.load(texts.decode(texts.read_bytes(path, MAX_YAML_BYTES, "YAML"), source), source)
    if not data or not isinstance(data, Map):
        problem = "is not a workflow" if data else "is empty"
        raise BadInput(f"{source} {problem}. Begin it with `nodes:`, and put nodes such as {_EXAMPLE} under that.")
    for key in _keys(data, Word("", source, 1)):
        if key.text != "nodes":
            advice = "The file has only `nodes`, with each node indented under it. Seats are defined in the roster."
            raise key.error(f"there is no key {key.text[:80]!r}.{did_you_mean(key.text, ['nodes'])} {advice}")
    top, entries = Word("nodes", source, data.lines.get("nodes", 1)), data["nodes"]
    if not entries or not isinstance(entries, Map):
        raise top.error(f"`nodes` needs each node under its name, with no dash before it, such as {_EXAMPLE}.")
    if len(entries) > MAX_FLOW_NODES:
        raise top.error(f"{len(entries):,} nodes are past the limit of {MAX_FLOW_NODES}. Use fewer.")
    names = _keys(entries, top)
    _check_names(names)
    nodes = {name.text: _node(name, entries[name.text]) for name in names}
    if (calls := sum(len(node.seats) for node in nodes.values())) > MAX_FLOW_CALLS:
        raise top.error(f"its nodes make {calls:,} calls, which is past the limit of {MAX_FLOW_CALLS}. Seat fewer.")
    return _in_order(nodes)


def _keys(mapping: Map, owner: Word) -> list[Word]:
    """A key that `<<` merged in has no line of its own."""
    return [Word(key, owner.source, mapping.lines.get(key, owner.line)) for key in mapping]


def _check_names(names: list[Word]) -> None:
    seen: dict[str, Word] = {}
    for name in names:
        folded = name.text.lower()
        if not _NAME.fullmatch(name.text) or len(name.text) > _NAME_CHARS:
            raise name.error(
                f"{name.text[:80]!r} cannot name a node. Begin with a letter, and use up to {_NAME_CHARS} ASCII "
                "letters and digits, with a single - or _ between words, such as step-1."
            )
        if folded in _YAML_VALUES:
            raise name.error(f"YAML reads {name.text} as a value, not as a name. Give the node another name.")
        if folded in _OWN_NAMES or _DEVICE.fullmatch(folded):
            owner = f"ask's own nodes are {', '.join(_OWN_NAMES)}" if folded in _OWN_NAMES else "Windows keeps it"
            raise name.error(f"the name {name.text!r} is taken, since {owner}. Give the node another name.")
        if (earlier := seen.setdefault(folded, name)) is not name:
            raise name.error(
                f"{name.text!r} differs only by case from {earlier.text!r} on line {earlier.line}. Rename one."
            )


def _node(name: Word, entry: Any) -> WrittenNode:
    if not isinstance(entry, Map):
        raise name.error(f"the node {name.text} needs a seat and a prompt, as in {_EXAMPLE}.")
    keys = {key.text: key for key in _keys(entry, name)}
    if unknown := next((key for key in keys.values() if key.text not in _KEYS), None):
        comma = " Between braces, put a prompt that has a comma in quotes." if entry[unknown.text] is None else ""
        raise unknown.error(
            f"a node has no key {unknown.text[:80]!r}.{did_you_mean(unknown.text.lower(), _KEYS)} "
            f"Its keys are {', '.join(_KEYS)}.{comma}"
        )
    if "seat" in keys and "seats" in keys:
        raise keys["seats"].error(f"the node {name.text} has both `seat` and `seats`. Keep one.")
    listed = {key: _names(keys[key], entry[key]) for key in keys if key != "prompt"}
    if not (seats := listed.get("seat") or listed.get("seats")):
        raise name.error(f"the node {name.text} has no seat. Give it `seat: NAME` or `seats: [NAME, NAME]`.")
    if "seat" in keys and seats[1:]:
        raise keys["seat"].error("`seat` takes one name. For several, write `seats`.")
    prompt, place = entry.get("prompt"), keys.get("prompt", name)
    if not (isinstance(prompt, str) and prompt.strip()):
        advice = "Put text that begins with a bracket or a dash in quotes." if prompt else "Say what its seats must do."
        raise place.error(f"the node {name.text} needs a `prompt` that is text. {advice}")
    structured.refuse_cut_text(prompt, name.source, r"#\w")
    if key_gate.finds_key(prompt):
        raise place.error(f"the prompt of {name.text} holds what looks like a key, which would be sent. Remove it.")
    return WrittenNode(name, seats, listed.get("needs", []), str(prompt).strip())


def _names(key: Word, value: Any) -> list[Word]:
    """A list of names, with or without its brackets."""
    if value is None:
        return []
    if isinstance(value, str):
        return [Word(each.strip(), key.source, key.line) for each in value.split(",") if each.strip()]
    if not (isinstance(value, Seq) and all(isinstance(each, str) for each in value)):
        advice = "" if key.text == "needs" else " The file cannot define a seat: do that in your roster."
        raise key.error(f"`{key.text}` takes only names, such as [first, second].{advice}")
    return [Word(each.strip(), key.source, line) for each, line in zip(value, value.lines, strict=True)]


def _in_order(nodes: dict[str, WrittenNode]) -> list[WrittenNode]:
    import networkx as nx  # it is slow to import, and a stored run does not need it

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(nodes)
    for name, node in nodes.items():
        for need in node.needs:
            if need.text not in nodes:
                hint = did_you_mean(need.text.lower(), nodes.keys() - {name})
                raise need.error(f"there is no node {need.text[:80]!r}.{hint} The nodes are {', '.join(nodes)}.")
            if graph.has_edge(name, need.text):
                raise need.error(f"the node {name} needs {need.text} twice. Name it once.")
            graph.add_edge(name, need.text)
    if not nx.is_directed_acyclic_graph(graph):
        circle = [edge[0] for edge in nx.find_cycle(graph)]
        told = f"{circle[0]} needs " + ", which needs ".join([*circle[1:], circle[0]])
        raise nodes[circle[0]].name.error(f"the nodes form a circle: {told}. Remove one of these needs.")
    return [nodes[name] for name in nx.lexicographical_topological_sort(graph.reverse(), key=list(nodes).index)]
