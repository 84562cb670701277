"""A decision record, to be committed beside the code that it concerns, and the index of a folder of them."""

from collections.abc import Mapping
from urllib.parse import quote

from ask.records.base import Record
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.records.thread import Thread
from ask.views import document as d
from ask.views import history, phrases, report
from ask.views import thread as threads
from ask.views.markdown import to_markdown
from ask.views.workflow_view import Rows, WorkflowView

_UNDECIDED = "Not yet decided."


class Entry(Record):
    """A row of the index."""

    date: str
    title: str
    status: str
    decision: str


def entry(synthesis: Synthesis, request: Request, thread: Thread, view: WorkflowView) -> Entry:
    made = thread.decided[1] if thread.decided else None
    said = d.plain(phrases.choice(made)) if made else _UNDECIDED
    status = view.ruling(synthesis) or view.bad_verdict(synthesis) or synthesis.status
    return Entry(date=_date(request, thread), title=request.brief.title, status=status, decision=said[:200])


def record(synthesis: Synthesis, request: Request, thread: Thread, view: WorkflowView) -> d.Document:
    short = view.short_report(synthesis.model_copy(update={"decisions": []}), report.WIDTH)
    short = report.with_entries(short, synthesis, view)
    outcome = [*report.outcome(synthesis, view), *(("Missing", phrases.absence(seat)) for seat in synthesis.absent)]
    if advice := synthesis.recommendation:
        outcome.append(("Advice", [*phrases.advice(synthesis, advice), ": ", *d.quoted(advice.text)]))
    kills = [d.Item([*d.words(each.text), d.faint(f" ({each.reader})")]) for each in synthesis.kill_criteria]
    files = [
        d.Item([d.Span(f.path, "code"), f" (sha256 {(f.original_sha256 or f.sha256)[:12]})"])
        for f in request.attachments
    ]
    return [
        d.Title("Decision", request.brief.title),
        *threads.notice(thread),
        d.Rows(_particulars(synthesis, request, thread)),
        *(d.Heading(f"{each.status}: {each.text}") if isinstance(each, d.Title) else each for each in short),
        d.Heading("The question"),
        d.Quotation(["Objective:"], synthesis.question),
        *([d.Quotation(["Goal:"], synthesis.goal)] if synthesis.goal else []),
        *d.section("Options", [d.Item([d.strong(name), " ", *d.words(t)]) for name, t in synthesis.options.items()]),
        *([d.Heading("What the seats were told", 3), *given] if (given := history.background(synthesis)) else []),
        *d.section("Attached files", files),
        *threads.story(thread),
        d.Heading("The result in full"),
        d.Rows(outcome),
        *d.section("Objections to a claim", [d.Item(phrases.cited(q)) for q in synthesis.dissent if q.claim]),
        *view.record_sections(synthesis),
        *history.rounds(synthesis),
        *history.thread(synthesis, view.thread_title),
        *history.hearings(synthesis),
        *history.evidence(synthesis),
        *d.section("Kill criteria", kills, 2),
        *history.checks(synthesis),
        *history.slices(synthesis),
        *(report.unproven(synthesis) if view.is_advice else ()),
        *history.decisions(synthesis),
        d.Heading("The seal"),
        d.Paragraph(["With the run at hand, this shows that it is the one recorded here:"]),
        d.Verbatim(f"ask panel-audit {thread.run_id} --seal {thread.here.seal}"),
    ]


def _date(request: Request, thread: Thread) -> str:
    return phrases.moment(thread.decided[1].at if thread.decided else request.created_at)


def _particulars(synthesis: Synthesis, request: Request, thread: Thread) -> Rows:
    """What was decided, when, and on which run."""
    step, made = thread.decided or (thread.here, None)
    rows: Rows = [("Decision", phrases.decision(made) if made else [_UNDECIDED])]
    if made and step is not thread.here:
        rows.append(("Made", [threads.when(thread.here, step, made), f", on: {step.name}"]))
    rows += [("Date", [_date(request, thread)]), ("Run", [synthesis.variant or synthesis.workflow])]
    if len(thread.steps) > 1:
        rows.append(("Steps", [threads.names(thread)]))
    return rows


def index(entries: Mapping[str, Entry]) -> str:
    """From each record's file name and its entry."""
    lines = ["# Decisions", "", "`ask export` writes this page.", ""]
    for name, row in sorted(entries.items(), key=lambda item: (item[1].date, item[0]), reverse=True):
        text = to_markdown([d.Paragraph([d.strong(row.title), f" {row.decision} ({row.date}, {row.status})"])])
        lines.append(f"- [Record]({quote(name)}): {text.strip()}")
    return "\n".join(lines) + "\n"
