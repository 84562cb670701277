"""What a report says of a workflow from a file: the final answer, then how it was reached."""

from collections.abc import Iterator

from ask.records.flow import NodeResult
from ask.records.synthesis import SeatResult, Synthesis
from ask.views import document as d
from ask.views import phrases, short_report, terminal
from ask.views.short_report import Group, Weight
from ask.views.workflow_view import Rows, WorkflowView

_MOST_QUOTED = 3  # final answers in the short report
_FEWEST_LINES = 3


class FlowView(WorkflowView):
    answers_label = None

    def short_report(self, synthesis: Synthesis, width: int) -> d.Document:
        """The final answer is the work that was asked for, so it keeps its lines and gets all the room that is left."""
        final = final_answers(synthesis)
        shown, rest = final[:_MOST_QUOTED], len(final) - _MOST_QUOTED
        groups = [
            Group.of("Also", [f"{d.plural(rest, 'more final answer')}, in the whole report."] if rest > 0 else []),
            Group("Not run", [[line] for line in _not_run(synthesis)], Weight.VITAL, 2, keep=2, noun="node"),
            Group("Gap", [[line] for line in _gaps(synthesis)], Weight.VITAL, 2, keep=2, noun="gap"),
            *short_report.context(synthesis),
            short_report.checks(synthesis),
            Group.of("Meaning", [d.faint(self.meaning(synthesis))], lines=2),
        ]
        # A node that was not run has a row of its own, and a seat may be missing from one node and not another.
        skipped = {node.name for node in _nodes(synthesis) if node.skipped}
        lost = [each.model_copy(update={"seat": _who(each)}) for each in synthesis.absent if each.role not in skipped]
        source = [f"from the workflow {synthesis.flow.file}"] if synthesis.flow and synthesis.status == "PASS" else []
        reserved = len(shown) * (_FEWEST_LINES + 2)
        title, rows, *ending = short_report.compose(
            synthesis.model_copy(update={"seats": lost}), width, ("Answer", [*source]), groups, reserved=reserved
        )
        room = (short_report.LINES - terminal.lines_in([title, rows, *ending], width)) // max(len(shown), 1)
        quoted = [_opening(each, width, max(room - 2, _FEWEST_LINES)) for each in shown]
        return [title, *quoted, rows, *ending]

    def meaning(self, synthesis: Synthesis) -> str:
        nodes = d.plural(len(_nodes(synthesis)), "node")
        return f"Model-written, in {nodes}. It is not a vote, and only a recorded check tests it."

    def result(self, synthesis: Synthesis) -> Rows:
        return [
            ("Answer", [f"{_who(each)}: ", *terminal.clipped(short_report.excerpt(each.position), 70, 2)])
            for each in final_answers(synthesis)
        ]

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        nodes = _nodes(synthesis)
        for title, is_final in (("The final answer", True), ("The work before it", False)):
            if some := [node for node in nodes if node.final == is_final]:
                yield d.Heading(title)
            for node in some:
                yield from _node(synthesis, node)
        if synthesis.flow:
            yield d.Heading("The workflow")
            yield d.Paragraph(["It was read from ", d.Span(synthesis.flow.file, "code"), "."])
            rows: list[list[d.Span | str]] = [
                [d.strong(node.name), ", ".join(each.seat for each in _calls(synthesis, node)), ", ".join(node.needs)]
                for node in nodes
            ]
            yield d.Table(["node", "seats", "needs"], rows)


def final_answers(synthesis: Synthesis) -> list[SeatResult]:
    return [each for node in _nodes(synthesis) if node.final for each in _calls(synthesis, node) if each.counted]


def _nodes(synthesis: Synthesis) -> list[NodeResult]:
    return synthesis.flow.nodes if synthesis.flow else []


def _calls(synthesis: Synthesis, node: NodeResult) -> list[SeatResult]:
    return [each for each in synthesis.seats if each.role == node.name]


def _who(call: SeatResult) -> str:
    return f"{call.answered_by or call.seat} in {call.role}"


def _opening(call: SeatResult, width: int, lines: int) -> d.Quotation:
    text = call.position or ""
    start = terminal.opening(text, width, lines)
    verb = "says" if start == text else "begins"
    return d.Quotation([d.strong(call.answered_by or call.seat), f" in {call.role} {verb}:"], start)


def _not_run(synthesis: Synthesis) -> Iterator[d.Line]:
    for node in _nodes(synthesis):
        if node.skipped:
            yield [d.Span(node.name, "bad"), f", since no answer came from {d.listed(node.needs)}."]


def _lacks(synthesis: Synthesis, node: NodeResult) -> str:
    return phrases.names([_who(each) for each in synthesis.seats if each.node_id in node.missing])


def _gaps(synthesis: Synthesis) -> Iterator[d.Line]:
    for node in sorted(_nodes(synthesis), key=lambda node: not node.final):
        if node.missing and any(each.counted for each in _calls(synthesis, node)):
            yield [d.Span(node.name, "warn"), f" was written without {_lacks(synthesis, node)}."]


def _node(synthesis: Synthesis, node: NodeResult) -> d.Blocks:
    yield d.Heading(node.name, 3)
    yield d.Quotation(
        [f"Its task, after {d.listed(node.needs)}:" if node.needs else "Its task:"], node.prompt, typed=True
    )
    if node.skipped:
        yield d.Paragraph([d.Span("Not run", "bad"), f", since no answer came from {d.listed(node.needs)}."])
        return
    if node.missing:
        yield d.Paragraph([d.Span("Missing from its packet", "warn"), f": {_lacks(synthesis, node)}."])
    yield from map(phrases.position_or_absence, _calls(synthesis, node))
