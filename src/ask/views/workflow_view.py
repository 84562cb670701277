"""The parts of a preview and a report that differ by workflow. This class has those of a workflow of plain answers."""

from collections.abc import Callable, Mapping
from typing import Any

from ask.records.result import Preview, Result
from ask.records.synthesis import SeatResult, Synthesis
from ask.views import document as d
from ask.views import history, phrases, short_report
from ask.views.short_report import Group, Weight

Rows = list[tuple[str, d.Line]]

_RESULT_LINES = 4  # of the short report, for each row of a result


class WorkflowView:
    thread_title = "The work, in order"
    answers_label: str | None = "Entry"  # of the short report's rows that quote each answer; with None there are none
    is_advice = True  # so the report lists what is unproven
    repeats_question = True  # at the report's end
    shows_unreached_nodes = True  # on the board, while it runs
    runs_model_code = False
    formats: Mapping[str, Callable[[Result], str]] = {}  # its own values of --format, each safe to print in a CI log

    def short_report(self, synthesis: Synthesis, width: int) -> d.Document:
        """What a command prints, and what every other form of the report opens with."""
        entries = [[[*each.by, " ", *d.quoted(each.text, line_ends=True)]] for each in self.entries(synthesis)]
        lines = max(3, short_report.LINES // max(len(entries), 1))
        answer, *result = self.result(synthesis) or [self._instead_of_result(synthesis)]
        labelled = {label: [[line] for each, line in result if each == label] for label, _ in result}
        groups = [
            *(Group(label, rows, Weight.VITAL, _RESULT_LINES, len(rows), "item") for label, rows in labelled.items()),
            *short_report.context(synthesis),
            short_report.checks(synthesis),
            short_report.stopped(synthesis),
            Group(self.answers_label or "", entries, lines=lines, keep=len(entries), noun="answer"),
            Group.of("Meaning", [d.faint(self.meaning(synthesis))], lines=2),
        ]
        return short_report.compose(synthesis, width, answer, groups, self.next_step(synthesis))

    def entries(self, synthesis: Synthesis) -> list[d.Quotation]:
        """The start of each answer that the short report quotes, the winner's first."""
        seats = [seat for seat in synthesis.thread[::-1] or synthesis.seats if seat.counted and seat.position]
        seats = sorted(seats, key=lambda seat: seat.seat != synthesis.verdict) if self.answers_label else []
        return [self._entry(synthesis, seat) for seat in seats]

    def next_step(self, synthesis: Synthesis) -> d.Document:
        """Paragraphs and commands of one line, for the end of the short report."""
        return []

    def meaning(self, synthesis: Synthesis) -> str:
        """One line that says how far the result can be relied on."""
        return "Separate answers. Nothing compares or combines them."

    def result(self, synthesis: Synthesis) -> Rows:
        """The workflow's own result, whose first row opens the short report."""
        return []

    def sections(self, synthesis: Synthesis) -> d.Blocks:
        """The details, which follow the short report in the whole one."""
        yield from self.record_sections(synthesis)
        yield from history.checks(synthesis)

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        """What a decision record has too."""
        if synthesis.counted and not synthesis.thread:
            yield d.Heading("The answers")
            yield from map(phrases.position, synthesis.counted)

    def findings(self, synthesis: Synthesis) -> list[dict[str, Any]]:
        """Things that a coding agent can fix one by one, as JSON."""
        return []

    def mark(self, synthesis: Synthesis, seat: SeatResult) -> str | None:
        """A few words to stand beside a seat's name in the short report."""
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

    def bad_verdict(self, synthesis: Synthesis) -> str | None:
        """One word for a result that is bad although the run went well. Pages and lists show it in place of PASS."""
        return None

    def terminal_hint(self, synthesis: Synthesis) -> d.Line:
        """For the board: a next step that only the command line can take."""
        return []

    def preview_rows(self, preview: Preview) -> Rows:
        """More rows for a preview, below its options."""
        return []

    def _instead_of_result(self, synthesis: Synthesis) -> tuple[str, d.Line]:
        seats = list(dict.fromkeys(seat.seat for seat in synthesis.counted))
        return "Answers", [f"from {phrases.names(seats)}"] if synthesis.status == "PASS" else []

    def _entry(self, synthesis: Synthesis, seat: SeatResult) -> d.Quotation:
        mark, text = self.mark(synthesis, seat), seat.position or ""
        start = text[: short_report.QUOTED_CHARS] + "…" * (len(text) > short_report.QUOTED_CHARS)
        return d.Quotation([d.strong(seat.seat), f" ({mark})" if mark else "", ":"], start)
