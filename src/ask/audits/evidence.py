"""What the audit reads: each seat's own files, from one of our runs or one of the older tool's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from ask import rundir
from ask.panel.packet import ADDRESSING_LABELS, addressing
from ask.records.base import sha256
from ask.records.dag import JOIN, Node, Round
from ask.records.receipt import CallReceipt
from ask.rundir import Damaged, RunDir, node_file

_SEAT_PREFIX = "handler-"
_ADDRESSING = re.compile(rf"\s*({'|'.join(ADDRESSING_LABELS)}):(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Lane:
    """One seat in one round."""

    node: str
    name: str
    status: str | None  # from its receipt
    answer: str  # empty unless it answered
    packet_sha256: str | None  # of its prompt less the addressing; None if it has no prompt
    addressed_rightly: bool = True
    receipt: CallReceipt | None = None

    def file(self, name: str) -> str:
        return node_file(self.node, name)


class Audited:
    """`only` is an audit node of a run that has no join yet, and limits it to what that node follows."""

    def __init__(self, run: RunDir, only: Node | None = None) -> None:
        self.run, self.only = run, only
        self.hash = cache(run.hash)

    @cached_property
    def ours(self) -> bool:
        return self.run.is_ours

    @cached_property
    def declared(self) -> list[Round]:
        """The rounds of one of our runs, less those that were ruled unnecessary."""
        return [each for each in self.run.dag.rounds if self._was_held(each.packet)]

    @cached_property
    def nodes(self) -> list[str]:
        return [node.id for node in (self.run.dag.before(self.only.id) if self.only else self.run.dag.nodes)]

    @cached_property
    def links(self) -> list[Lane]:
        """The turns and links of one of our runs, which are in no round."""
        return (
            [self._our_lane(node.id) for node in self.run.dag.links() if self._was_held(node.id)] if self.ours else []
        )

    def _was_held(self, node: str) -> bool:
        return node in self.nodes and self.json(node_file(node, rundir.RECEIPT)).get("status") != "SKIPPED"

    @property
    def workflow(self) -> str:
        if self.ours:
            return self.run.dag.workflow_mode
        request = self.json(rundir.REQUEST)
        if request.get("topology") == "sequential":
            return "chain"
        return "compete" if request.get("workflow_mode") == "compete" else "roundtable"

    @cached_property
    def rounds(self) -> list[list[Lane]]:
        if self.ours:
            return [[self._our_lane(node) for node in each.seats] for each in self.declared]
        nodes = self.json(rundir.DAG).get("nodes")
        planned = [str(node.get("id")) for node in nodes if isinstance(node, dict)] if isinstance(nodes, list) else []
        names = {name for name in (*self.run.names_in(rundir.NODES), *planned) if name.startswith(_SEAT_PREFIX)}
        return [[self._older_lane(node) for node in sorted(names)]]

    @property
    def lanes(self) -> list[Lane]:
        return [lane for lanes in (*self.rounds, self.links) for lane in lanes]

    def json(self, name: str) -> dict[str, Any]:
        with suppress(Damaged):
            return self.run.json(name)
        return {}

    def text(self, name: str) -> str:
        with suppress(Damaged):
            return self.run.text(name)
        return ""

    def join_lines(self) -> Iterator[str]:
        """Every line of text in the join's Markdown and JSON files."""
        for name in self.run.names_in(f"{rundir.NODES}/{JOIN}"):
            path = node_file(JOIN, name)
            pending: list[Any] = [self.json(path)] if name.endswith(".json") else []
            pending += [self.text(path)] if name.endswith(".md") else []
            while pending:
                value = pending.pop()
                if isinstance(value, str):
                    yield from value.splitlines()
                elif isinstance(value, dict | list):
                    pending += [*value, *value.values()] if isinstance(value, dict) else value

    def _our_lane(self, name: str) -> Lane:
        dag, receipt = self.run.dag, None
        node = dag.by_id[name]
        with suppress(Damaged):
            receipt = self.run.call_receipt(name)
        packet, rightly = None, True
        with suppress(Damaged):
            prompt = self.run.data(node_file(name, rundir.PROMPT))
            speaker = receipt.handler if receipt and receipt.handler in node.seats else node.seats[0]
            asked = dag.seats[speaker].asked_as(receipt.requested_model if receipt else None)
            block = addressing(dag, node, asked).encode()
            packet, rightly = self.run.hash_of(prompt.removesuffix(block)), prompt.endswith(block)
        answer = self.text(node_file(name, rundir.RESPONSE)) if receipt and receipt.counted else ""
        status = receipt.status if receipt else None
        return Lane(name, node.seats[0], status, answer if answer.strip() else "", packet, rightly, receipt)

    def _older_lane(self, node: str) -> Lane:
        status = self.json(node_file(node, rundir.RECEIPT)).get("status")
        # What a failed seat left behind is no answer, unless it was recovered afterwards.
        files = [rundir.RESPONSE, rundir.RAW_RESPONSE] if status in (None, "PASS") else []
        replies = (self.text(node_file(node, name)).strip() for name in (*files, rundir.RECOVERED_RESPONSE))
        body = _older_body(self.text(node_file(node, rundir.PROMPT)), node)
        name = node.removeprefix(_SEAT_PREFIX)
        answer = next(filter(None, replies), "")
        return Lane(node, name, str(status) if status else None, answer, sha256(body) if body else None)


def _older_body(prompt: str, node: str) -> str:
    """The older tool put addressing lines anywhere. Each is dropped once, and only if its value is just a name."""
    lines, kept, seen, index = [line.rstrip() for line in prompt.splitlines()], [], set(), 0
    while index < len(lines):
        match, span = _ADDRESSING.match(lines[index]), 1
        value = match[2] if match else ""
        if match and not value.strip():  # the value follows, up to a blank line
            while index + span < len(lines) and lines[index + span] and span < 4:
                value, span = f"{value} {lines[index + span]}", span + 1
            span += 1
        if match and match[1].lower() not in seen and _is_a_name(value, node):
            seen.add(match[1].lower())
            index += span
        else:
            kept.append(lines[index])
            index += 1
    return "\n".join(kept).strip()


def _is_a_name(value: str, node: str) -> bool:
    words = value.split()
    if len(words) > 4 or len(value) > 100:
        return False
    of_this_seat = "-".join(re.findall(r"[a-z0-9]+", value.lower())) in node
    return len(words) <= 1 or of_this_seat or not any(word.isalpha() and word.islower() for word in words)
