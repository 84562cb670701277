"""What would be sent where, shown before any call."""

from collections.abc import Callable, Sequence

from ask.records.request import FIELDS, REST_OF_BRIEF
from ask.records.result import FilePreview, Preview, SeatPreview
from ask.views import document as d
from ask.views import quota
from ask.views import thread as threads
from ask.views.terminal import clipped
from ask.views.workflow_view import WorkflowView

_FILES_SHOWN = 40
_OWN_ROWS = 3  # with more files than this, a short preview runs their names together
_NAMES_SHOWN = 12
_TEXT_CHARS = 1000  # more than a row has room for
_SHORT_TITLES = {
    FIELDS["target_files"]: "Targets",
    FIELDS["current_evidence"]: "Evidence",
    FIELDS["known_failures"]: "Doubts",
    FIELDS["questions"]: "Questions",
    FIELDS["expected_response_format"]: "Format",
    FIELDS["proof_boundary"]: "Proof",
    REST_OF_BRIEF: "Also",
}
_RUNS_CODE = (
    "This runs code that a model wrote on your machine, with your permissions and no sandbox. The seats see the "
    "names of the repository's files, and the text of those that they need."
)


def preview(
    plan: Preview,
    run_id: str,
    view: WorkflowView,
    above: Sequence[tuple[str, d.Line]] = (),
    *,
    full: bool = False,
    reword: Callable[[str], str] = str,
) -> d.Document:
    """With `full`, it has the whole chart, the brief's other texts, the packet's hash and a row for each file."""
    lines, listing = (4, _under) if full else (2, _together)
    outline = None if full else plan.outline
    rows: list[tuple[str, d.Line]] = [
        *above,
        *threads.origin(plan.thread),
        ("Question", clipped(d.words(plan.question), 70, lines)),
    ]
    rows += [
        (label, clipped(d.words(text), 70, lines))
        for label, text in [("Goal", plan.goal or "none was stated"), ("Focus", plan.focus)]
        if text
    ]
    rows += _under("Criteria", [d.words(criterion) for criterion in plan.criteria])
    rows += _under("Options", [[d.strong(name), " ", *d.words(text)] for name, text in plan.options.items()])
    rows += [(label, [reword(p) if isinstance(p, str) else p for p in line]) for label, line in view.preview_rows(plan)]
    rows += [
        (_SHORT_TITLES.get(title, title), clipped(d.words(text[:_TEXT_CHARS], line_ends=True), 70, 6))
        for title, text in plan.background.items()
        if full
    ]

    facts: list[tuple[str, d.Line]] = [
        (
            "Sends",
            [
                f"{_size(plan.packet_bytes)}, {d.plural(plan.packet_words, 'word')}",
                f", about {_rounded(plan.packet_tokens):,} tokens",
                d.faint(f" (sha256 {plan.packet_sha256[:12]})" if full else ""),
                ", and what the researcher finds" if plan.research else "",
            ],
        )
    ]
    facts += listing("Files", list(map(_file, plan.files)))
    facts += listing("Evidence", list(map(_file, plan.evidence)))
    facts += _under("Research", [d.words(asked) for asked in plan.research])
    facts += listing("Skipped", [[file.path, d.faint(f" ({file.reason})")] for file in plan.skipped])
    worst = f"{plan.calls_worst_case} if every repair and fallback is needed"
    facts += [("Steps", [outline])] if outline else []
    facts += [("Calls", [f"{plan.calls_planned} planned; {worst}"]), ("Cost", [cost(plan)])]
    facts += quota.rows(plan.seats)
    facts += [("Caps", [", ".join(plan.caps)])] if plan.caps else []
    facts += _under("Runs", [[d.Span(unmasked(command), "code")] for command in plan.commands])
    facts += [("Warning", [d.Span("! ", "warn"), _RUNS_CODE])] if plan.commands and view.runs_model_code else []
    facts += [("Warning", [d.Span("! ", "warn"), *d.words(warning)]) for warning in plan.warnings]
    facts += [("Blocked", [d.Span("! ", "bad"), *d.words(plan.blocked)])] if plan.blocked else []
    return [
        *threads.notice(plan.thread),
        d.Title("Preview", f"{plan.variant or plan.workflow} {run_id}"),
        *threads.decided_elsewhere(plan.thread, 80),
        d.Rows(rows),
        *([] if outline else [d.Verbatim(plan.chart)]),
        d.Table(["", "seat", "goes to", "state"], [_seat(seat) for seat in plan.seats]),
        d.Rows(facts),
    ]


def _file(file: FilePreview) -> d.Line:
    return [file.path, d.faint(f" ({_size(file.bytes)}{f'; {file.sent_as}' if file.sent_as else ''})")]


def _seat(seat: SeatPreview) -> list[d.Span | str]:
    role = ", ".join(filter(None, [seat.lens, seat.mood]))
    paid = "" if seat.billing == "metered" else f" ({seat.billing})"
    state = d.Span("ready", "good") if seat.ready else d.Span("not ready", "bad")
    return [seat.role, seat.seat + (f" ({role[:40]})" if role else ""), seat.destination + paid, state]


def unmasked(command: str) -> str:
    """No control code may hide a part of what is approved."""
    return command if command.isprintable() else ascii(command)


def cost(plan: Preview) -> str:
    likely = f"likely {d.dollars(plan.cost_likely_usd)}, " if plan.cost_likely_usd else ""
    worst = d.dollars(plan.cost_worst_case_usd or 0)
    worst = f"worst case {worst}, which {d.listed(plan.no_ceiling)} can pass" if plan.no_ceiling else f"at most {worst}"
    parts = [likely + worst] if plan.cost_worst_case_usd else []
    parts += [f"unknown for {d.listed(plan.unpriced)}"] if plan.unpriced else []
    return ", and ".join(parts) or "nothing is charged by the token"


def _under(label: str, lines: list[d.Line]) -> list[tuple[str, d.Line]]:
    if len(lines) > _FILES_SHOWN:
        lines = [*lines[:_FILES_SHOWN], [f"and {len(lines) - _FILES_SHOWN:,} more, which --json lists"]]
    return [(label, line) for line in lines]


def _together(label: str, lines: list[d.Line]) -> list[tuple[str, d.Line]]:
    if len(lines) <= _OWN_ROWS:
        return _under(label, lines)
    more = len(lines) - _NAMES_SHOWN
    parts = [part for line in lines[:_NAMES_SHOWN] for part in (", ", *line)]
    return [(label, [*parts[1:], f", and {more:,} more, which --json lists" if more > 0 else ""])]


def _rounded(estimate: int) -> int:
    """To two figures."""
    return round(estimate, 2 - len(str(estimate)))


def _size(size: int) -> str:
    if size < 1024:
        return f"{size} B"
    return f"{size / 1024:.1f} KiB" if size < 1024**2 else f"{size / 1024**2:.1f} MiB"
