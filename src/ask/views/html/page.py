"""What the templates draw: the report's own Document, and beside it the grid, the graph and the whole answers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from ask.panel.packet import without_check_words
from ask.panel.round_state import SeatState, statement_id
from ask.records.quote import Quote
from ask.records.result import Result
from ask.records.synthesis import Claim, SeatResult
from ask.rundir import RunDir
from ask.views import document as d
from ask.views import phrases, preview, report
from ask.views.html import blocks, graph
from ask.views.html.prose import Statements, anchor, prose
from ask.views.workflow_view import Rows, WorkflowView

_COLOURS = 6
_GRAPH, _ANSWERS = "The graph", "Whole answers"


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    document: d.Document
    links: blocks.Links

    @property
    def html(self) -> Iterator[Markup]:
        return blocks.draw(self.document, self.links)


@dataclass(frozen=True)
class Answer:
    seat: SeatResult
    text: str
    statements: Statements
    is_position: bool  # free text, which the Document has whole

    @property
    def html(self) -> Iterator[Markup]:
        return prose(self.text, self.statements)


class Page:
    def __init__(
        self, run: RunDir, result: Result, tampering: str | None, view: WorkflowView, reword: Callable[[str], str] = str
    ) -> None:
        """`reword` is for the advice that a workflow adds to a preview."""
        result = report.as_edited(result) if tampering else result
        self.view, self.thread = view, result.thread
        self.run, self.result, self.synthesis, self.tampering = run, result, result.synthesis, tampering
        self.preview = None if result.synthesis else result.preview
        self.headline = "" if tampering else result.detail
        self._short: d.Document = []
        self._blocks: d.Document = []
        self._figures: Rows = []
        alone = result.model_copy(update={"thread": None})  # the page opens with its thread, as links
        if self.synthesis:
            self._short = report.with_entries(report.short(alone, report.WIDTH, view), self.synthesis, view)
            self._blocks = report.details(self.synthesis, result.run_id, view, self.thread)
        elif self.preview:
            whole = preview.preview(self.preview, result.run_id, view, full=True, reword=reword)
            self._blocks = [block for block in whole if not isinstance(block, d.Title | d.Paragraph)]
            figures = self._blocks.pop()
            self._figures = figures.rows if isinstance(figures, d.Rows) else []
        else:
            title, *self._blocks = report.short(alone, report.WIDTH, view)
            self.headline = title.text if isinstance(title, d.Title) else ""

    @property
    def status(self) -> str:
        """A bad verdict leads, since PASS says only that the run went well."""
        if self.synthesis and self.result.status == "PASS":
            return self.view.bad_verdict(self.synthesis) or "PASS"
        return self.result.status

    @property
    def short_report(self) -> Iterator[Markup]:
        """A seat's name opens its answer, except in a chain, where a name may stand for several links."""
        spoke = [self.run.dag.by_id[node].seats[0] for node in self.answers] if not self.run.dag.rounds else []
        links = {s.seat: place for s in self.columns if spoke.count(s.seat) < 2 and (place := self.place(s))}
        return blocks.draw(self._short, links)

    @cached_property
    def figures(self) -> dict[str, list[Markup]]:
        """A preview's size, calls, cost and warnings, by label."""
        return {label: [*map(blocks.line, lines)] for label, lines in blocks.grouped(self._figures)}

    @cached_property
    def votes(self) -> list[tuple[str, d.Line]]:
        return phrases.votes(self.synthesis) if self.synthesis and self.synthesis.finding else []

    @cached_property
    def camps(self) -> list[tuple[str, str, list[SeatResult]]]:
        return phrases.camps(self.synthesis) if self.synthesis and self.synthesis.final_agreement != "unknown" else []

    @cached_property
    def columns(self) -> list[SeatResult]:
        """Seats that voted alike stand together, so that a split shows as a shape."""
        seats = [seat for _, _, camp in self.camps for seat in camp]
        return [*seats, *(seat for seat in self.synthesis.seats if seat not in seats)] if self.synthesis else []

    @cached_property
    def claims(self) -> dict[str, list[Claim]]:
        kinds = phrases.claims_by_kind(self.synthesis) if self.synthesis else {}
        return {kind: claims for kind, claims in kinds.items() if claims}

    @cached_property
    def graph(self) -> list[list[list[graph.Placed]]]:
        return graph.rows(self.run, verdicts=not (self.result.preview or self.tampering))

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """Whatever each seat's node has written, by node."""
        found = {}
        for member in (SeatState.of(self.run, node) for node in self.run.dag.calls() if node.letter):
            if text := without_check_words(member.text):
                said = member.answer.statements if member.answer else []
                statements = tuple((statement_id(member.node.round, each.id), each.text) for each in said)
                found[member.node.id] = Answer(member.result(), text, statements, member.counted and not said)
        return found

    @cached_property
    def sections(self) -> list[Section]:
        """The Document under its headings. The graph and the whole answers come last, but for the record."""
        quotes = self.synthesis.quotes if self.synthesis else []
        links = {quote.statement: anchor(quote.statement) for quote in quotes if quote.statement}
        parts = _parts_of_preview(self._blocks) if self.preview else _parts_of_report(self._blocks)
        if seal := self.result.seal:
            parts[-1][1].append(d.Paragraph([d.faint("The run's seal: "), d.Span(seal, "code")]))
        end = len(parts) - 1 if self.synthesis else len(parts)
        parts[end:end] = [(_GRAPH, []), *([(_ANSWERS, [])] if self.answers else [])]
        sections: dict[str, Section] = {}
        for title, document in parts:
            name = "-".join(re.findall("[a-z0-9]+", title.lower()))
            name += f"-{len(sections)}" if name in sections else ""
            sections[name] = Section(name, title, document, links)
        return list(sections.values())

    def place(self, seat: SeatResult) -> str | None:
        """Where the answer is on which this seat's position rests."""
        rounds = self.synthesis.rounds if self.synthesis and seat.carried_from else []
        spoke = (s for each in rounds for s in each.seats if (s.letter, s.round) == (seat.letter, seat.carried_from))
        node = next(spoke, seat).node_id
        return f"answer-{node}" if node in self.answers else None

    def sides(self, claim: Claim, seat: SeatResult) -> dict[str, list[Quote]]:
        """What this seat said for the claim and against it. It may have done both."""
        both = {"for": claim.quotes_for, "against": claim.quotes_against}
        return {side: own for side, quotes in both.items() if (own := [q for q in quotes if q.seat == seat.seat])}

    def colour(self, vote: str | None) -> str:
        options = list(self.run.request.brief.choices)
        return f"c{options.index(vote) % _COLOURS}" if vote in options else "cx"


def _parts_of_preview(document: d.Document) -> list[tuple[str, d.Document]]:
    """Its chart is left out, since the page draws the graph."""
    kept: d.Document = [block for block in document if not isinstance(block, d.Verbatim)]
    return [("What is asked", kept[:1]), ("Who sits", kept[1:])]


def _parts_of_report(document: d.Document) -> list[tuple[str, d.Document]]:
    parts: list[tuple[str, d.Document]] = []
    for block in document:
        if isinstance(block, d.Heading) and block.level == 2:
            parts.append((block.text, []))
        elif parts:
            parts[-1][1].append(block)
        else:
            parts.append(("Why", [block]))
    return parts
