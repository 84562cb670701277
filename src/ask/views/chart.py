"""The Dag as text, DOT, Mermaid or SVG. Each verdict is read from that node's receipt."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from ask.panel.markdown import one_line
from ask.records.dag import HUMAN, JOIN, Node
from ask.records.errors import BadInput
from ask.records.receipt import CallReceipt
from ask.rundir import Damaged, RunDir
from ask.views.document import plural, printable

_WIDTH = 80
_NAMED_IN_OUTLINE = 2
_FILLS = {"PASS": "#d3f2d9", "NEEDS_ATTENTION": "#ffeeba", "FAIL": "#fad2d2", "BLOCKED": "#fad2d2"}


@dataclass(frozen=True)
class Box:
    node: Node
    note: str
    verdict: str  # empty before the run is executed


def text(run: RunDir, *, verdicts: bool) -> str:
    """One line for each node, from top to bottom in the order of execution. Nodes that run at once branch off."""
    rows, after_a_gap = [], set()
    layers = run.dag.layers()
    for above, layer in pairwise([[], *layers]):
        if len(above) > 1 and len(layer) > 1:  # or the two would seem to run at once
            after_a_gap.add(layer[0].id)
        for node in layer:
            stem, box = "├─● " if len(layer) > 1 else "● ", box_of(run, node, verdicts)
            if not verdicts and not {each.id for each in above} <= set(node.needs):  # it would seem to wait for all
                box = replace(box, note=f"{box.note}, after {', '.join(node.needs)}")
            rows.append((stem + node.id, box))
    left = max(len(name) for name, _ in rows)
    room = max(_WIDTH - left - 4 - max(len(box.verdict) for _, box in rows), 24)
    middle = min(room, max(len(box.note) for _, box in rows))
    lines = []
    for name, box in rows:
        lines += ["│"] if box.node.id in after_a_gap else []
        lines.append(f"{name:<{left}}  {_cut(box.note, room):<{middle}}  {box.verdict}".rstrip())
    return "\n".join(lines) + "\n"


def outline(run: RunDir, *, verdicts: bool) -> str | None:
    """The chart in one line, if the graph is no more than a single round."""
    dag = run.dag
    if len(dag.rounds) != 1 or dag.links() or any(node.command for node in dag.nodes):
        return None
    steps = []
    for layer in dag.layers():
        if layer[0].letter:
            steps.append(f"{plural(len(layer), 'seat')}{' at once' if len(layer) > 1 else ''}")
        elif layer[0].id != dag.rounds[0].packet:
            name = "report" if layer[0].id == JOIN else re.sub(r"-\d+$", "", layer[0].id)
            steps.append(name if len(layer) == 1 else plural(len(layer), name))
    if not verdicts:
        return " → ".join(steps)
    unpassed = [box for node in dag.nodes if (box := box_of(run, node, verdicts)).verdict != "PASS"]
    unpassed = [box for box in unpassed if box.node.id != JOIN] or unpassed  # the join only repeats what it lacked
    named = ", ".join(f"{box.node.id} {box.verdict}" for box in unpassed[:_NAMED_IN_OUTLINE])
    more = f" and {len(unpassed) - _NAMED_IN_OUTLINE} more" if len(unpassed) > _NAMED_IN_OUTLINE else ""
    return f"{' → '.join(steps)}: {named + more or 'every step passed'}"


def brief(run: RunDir) -> str:
    """The chart with its verdicts, in one line where that is enough."""
    return outline(run, verdicts=True) or text(run, verdicts=True)


def dot(run: RunDir, *, verdicts: bool) -> str:
    import graphviz

    graph = graphviz.Digraph("ask", graph_attr={"rankdir": "LR"}, edge_attr={"color": "#777777"})
    graph.attr("node", shape="box", style="rounded,filled", fontname="Helvetica", fontsize="11")
    for node in run.dag.nodes:
        box = box_of(run, node, verdicts)
        label = "\\n".join(graphviz.escape(line.replace("&", "&amp;")) for line in _lines(box))
        graph.node(node.id, graphviz.nohtml(label), fillcolor=_FILLS.get(box.verdict, "#f2f2f2"))
    graph.node(HUMAN, "human\\ndecides", shape="ellipse", fillcolor="white")
    graph.edges([*run.dag.edges, (JOIN, HUMAN)])
    return str(graph.source)


def svg(run: RunDir, *, verdicts: bool) -> str:
    import graphviz

    try:
        return str(graphviz.Source(dot(run, verdicts=verdicts)).pipe(format="svg", encoding="utf-8"))
    except graphviz.ExecutableNotFound as error:
        raise BadInput(
            "SVG needs Graphviz's `dot` on PATH. Install graphviz, or use --format dot or mermaid."
        ) from error


def mermaid(run: RunDir, *, verdicts: bool) -> str:
    names = {name: f"n{index}" for index, name in enumerate([*run.dag.by_id, HUMAN])}
    lines = ["flowchart LR"]
    for node in run.dag.nodes:
        box = box_of(run, node, verdicts)
        label = "<br/>".join(re.sub(r"[^\w .,:/-]", lambda mark: f"#{ord(mark[0])};", line) for line in _lines(box))
        lines.append(f'    {names[node.id]}["{label}"]')
        if box.verdict in _FILLS:
            lines.append(f"    style {names[node.id]} fill:{_FILLS[box.verdict]},color:#000000")
    lines.append(f'    {names[HUMAN]}(["human decides"])')
    lines += [f"    {names[source]} --> {names[sink]}" for source, sink in [*run.dag.edges, (JOIN, HUMAN)]]
    return "\n".join(lines) + "\n"


FORMATS = {"text": text, "dot": dot, "mermaid": mermaid, "svg": svg}


def box_of(run: RunDir, node: Node, verdicts: bool) -> Box:
    note = node.label or (f"runs {node.command}" if node.command else " or ".join(node.seats))
    if node.letter:
        seat, *others = run.dag.candidates(node)
        role = f", {node.label}" if node.label else ""
        note = f"seat {node.letter}{role}: {seat.model or seat.name}" + "".join(f", or {each.name}" for each in others)
    try:
        receipt = run.receipt(node.id) if verdicts else None
    except Damaged:
        receipt = None
    if receipt is None:
        return Box(node, one_line(printable(note)), "NO_RECEIPT" if verdicts else "")
    note = receipt.detail
    if isinstance(receipt, CallReceipt) and receipt.status != "SKIPPED":
        who = "" if node.letter and not node.label and receipt.handler == node.seats[0] else f"{receipt.handler} "
        note = who + (note if receipt.counted else f"{receipt.outcome.replace('_', ' ')}: {note}")
    if receipt.status == "DEGRADED":  # a chart has no such verdict, and this node did not pass
        return Box(node, one_line(printable(f"degraded: {note}")), "NEEDS_ATTENTION")
    return Box(node, one_line(printable(note)), receipt.status)


def _lines(box: Box) -> list[str]:
    return [line for line in (box.node.id, _cut(box.note, 44), box.verdict) if line]


def _cut(note: str, room: int) -> str:
    return note if len(note) <= room else note[: room - 1].rstrip() + "…"
