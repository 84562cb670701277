"""The parts of a preview and a report that differ by workflow. This class has those of a workflow of plain answers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ask.records.result import Preview
from ask.records.synthesis import SeatResult, Synthesis
from ask.views import document as d
from ask.views import history, phrases

Rows = list[tuple[str, d.Line]]


@dataclass
class Group:
    """Lines of the first screen that share a label."""

    label: str
    lines: list[d.Line]
    most: int | None = 2  # screen lines for each; with None, they are never cut


class WorkflowView:
    thread_title = "The work, in order"
    answers_label: str | None = "Entry"  # of the first screen's rows that quote each answer; with None there are none
    is_advice = True  # so the report lists what is unproven
    repeats_question = True  # at the report's end
    shows_unreached_nodes = True  # on the board, while it runs
    runs_model_code = False
    result_lines = 4  # of the first screen, for each row of `result`
    formats: Mapping[str, Callable[[Synthesis, str], str]] = {}  # its own values of --format, given the run's id

    def short_report(self, synthesis: Synthesis, width: int) -> d.Document | None:
        """What a command prints in place of the whole report, which `show --full` still gives."""
        return None

    def meaning(self, synthesis: Synthesis) -> str:
        """One line that says how far the result can be relied on."""
        return "Separate answers. Nothing compares or combines them."

    def result(self, synthesis: Synthesis) -> Rows:
        """The workflow's own result, which stands on the first screen and in a decision record."""
        return []

    def sections(self, synthesis: Synthesis) -> Iterator[d.Block]:
        """What follows the first screen."""
        yield from self.record_sections(synthesis)
        yield from history.checks(synthesis)

    def record_sections(self, synthesis: Synthesis) -> Iterator[d.Block]:
        """What a decision record has too."""
        if synthesis.counted and not synthesis.thread:
            yield d.Heading("The answers")
            yield from map(phrases.position, synthesis.counted)

    def summary(self, synthesis: Synthesis, remarks: list[Group]) -> list[Group]:
        """The first screen below the question. `remarks` are the checks and notes, which it must place."""
        result = [Group(label, [line], self.result_lines) for label, line in self.result(synthesis)]
        seats = [seat for seat in synthesis.thread[::-1] or synthesis.seats if seat.counted and seat.position]
        seats.sort(key=lambda seat: seat.seat != synthesis.verdict)
        entries = [self._entry(synthesis, seat) for seat in seats]
        return [*result, *remarks, *([Group(self.answers_label, entries)] if self.answers_label else [])]

    def mark(self, synthesis: Synthesis, seat: SeatResult) -> str | None:
        """A few words to stand beside a seat's name on the first screen."""
        return seat.role

    def gist(self, synthesis: Synthesis) -> d.Line:
        """One line for a list of runs."""
        return [
            d.strong(synthesis.workflow),
            " · ",
            *next((line for _, line in self.result(synthesis)), [synthesis.headline]),
        ]

    def ruling(self, synthesis: Synthesis) -> str | None:
        """Words for a list, where the run's status could be taken for its result."""
        return None

    def terminal_hint(self, synthesis: Synthesis) -> d.Line:
        """For the board: a next step that only the command line can take."""
        return []

    def preview_rows(self, preview: Preview) -> Rows:
        """More rows for a preview, below its options."""
        return []

    def _entry(self, synthesis: Synthesis, seat: SeatResult) -> d.Line:
        mark = self.mark(synthesis, seat)
        return [d.strong(seat.seat), f" ({mark})" if mark else "", ": ", *d.quoted((seat.position or "")[:2000])]
