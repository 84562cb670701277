"""The Dag as rows of stages, which a browser lays out by itself. Each verdict is read from that node's receipt."""

from dataclasses import dataclass
from itertools import groupby
from math import ceil

from ask.rundir import RunDir
from ask.views.chart import Box, box_of

_STAGES_IN_A_ROW = 6


@dataclass(frozen=True)
class Placed:
    box: Box
    after: list[str]  # what it needs, where that is not all of the stage before it


def rows(run: RunDir, *, verdicts: bool) -> list[list[list[Placed]]]:
    """Rows, each of stages, each of the nodes that run at once. A round opens a new row."""
    stages: list[list[Placed]] = []
    for layer in run.dag.layers():
        above = {each.box.node.id for each in stages[-1]} if stages else set()
        stages.append([Placed(box_of(run, n, verdicts), [] if above <= set(n.needs) else n.needs) for n in layer])
    found = []
    for _, of_round in groupby(stages, lambda stage: stage[0].box.node.round):
        left = list(of_round)
        size = ceil(len(left) / ceil(len(left) / _STAGES_IN_A_ROW))  # rows of about one length
        found += [left[start : start + size] for start in range(0, len(left), size)]
    return found
