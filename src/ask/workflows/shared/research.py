"""What a researcher is asked. Its reply becomes a bounded list of sources, since it goes into every packet."""

from contextlib import suppress

from pydantic import ValidationError

from ask.engine.tasks import Question, Verdict
from ask.panel import research
from ask.panel.non_answers import excuse_in_text
from ask.panel.reading import BadReading, json_in
from ask.panel.reasoning import without_reasoning
from ask.records.call import Reply
from ask.records.dag import Node
from ask.records.research import Source, Sources
from ask.records.seat import Seat
from ask.rundir import RunDir
from ask.views.document import plural
from ask.workflows.shared.questions import ONLY_REASONING, excused
from ask.workflows.templates import render

_SOURCES = 25
_EXCERPT_CHARS = 12_000  # for all of them together
_LINE_CHARS = 300


def takes_bare_queries(seat: Seat) -> bool:
    """A search engine or the user's own command, as against a model."""
    return seat.provider == "brave" or (seat.provider == "cli" and not seat.program)


class ResearchQuestion(Question):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.queries = research.queries(run, node)

    def needless(self) -> str | None:
        return None if self.queries else "the last reading has no load-bearing claim left to research"

    def prompt(self, seat: Seat) -> str:
        if takes_bare_queries(seat):
            return "".join(f"{query}\n" for query in self.queries)
        return render("workflows/shared", "research.md", queries=self.queries, access=seat.access, most=_SOURCES)

    def judge(self, reply: Reply) -> Verdict:
        if not (text := without_reasoning(reply.text)):
            return ONLY_REASONING
        found = None
        with suppress(BadReading, ValidationError):
            found = [each for each in Sources.model_validate(json_in(text)).sources if each.address or each.excerpt]
        if found is None and (verdict := excused(excuse_in_text(text), text)):
            return verdict
        found = [Source(excerpt=text)] if found is None else found
        room = _EXCERPT_CHARS // max(len(found[:_SOURCES]), 1)
        kept = [_clipped(source, room) for source in found[:_SOURCES]]
        warnings = () if kept == found else ("only part of what it found is sent on; response.raw.md has all of it",)
        detail = f"found {plural(len(kept), 'source')}"
        return Verdict("responded", detail, Sources(sources=kept).to_json(), warnings=warnings)


def _clipped(source: Source, room: int) -> Source:
    limits = {"address": 2 * _LINE_CHARS, "title": _LINE_CHARS, "excerpt": room, "query": _LINE_CHARS * 4}
    texts = {name: (getattr(source, name) or "", limit) for name, limit in limits.items()}
    return source.model_copy(update={name: f"{text[:n]}…" for name, (text, n) in texts.items() if len(text) > n})
