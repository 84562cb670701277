"""The Dag as rows of stages, which a browser lays out by itself. Each verdict is read from that node's receipt."""

from dataclasses import dataclass

from ask.rundir import RunDir
from ask.views.chart import Box, box_of

_STAGES_IN_A_ROW = 6


@dataclass(frozen=True)
class Placed:
    box: Box
    after: list[str]  # what it needs, where that is not all of the stage before it


def rows(run: RunDir, *, verdicts: bool) -> list[list[list[Placed]]]:
    """Rows, each of stages, each of the nodes that run at once. A round opens a new row."""
    packets = {each.packet for each in run.dag.rounds[1:]}
    found: list[list[list[Placed]]] = [[]]
    above: set[str] = set()
    for layer in run.dag.layers():
        if len(found[-1]) == _STAGES_IN_A_ROW or layer[0].id in packets:
            found.append([])
        found[-1].append([Placed(box_of(run, n, verdicts), [] if above <= set(n.needs) else n.needs) for n in layer])
        above = {node.id for node in layer}
    return found
