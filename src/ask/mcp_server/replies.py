"""What the tools return: where a run stands and what to do next, in pages that fit any client."""

import json
import os
import shlex
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Required

from typing_extensions import TypedDict

from ask import key_gate
from ask.api import agent_policy, daily_cap, details, integrity, reports, results
from ask.records.errors import BadInput
from ask.records.result import Result, Status
from ask.records.user_questions import UserQuestions
from ask.rundir import RunDir
from ask.views import chart
from ask.views import details as views
from ask.views import document as d
from ask.views.markdown import to_markdown
from ask.views.thread import newer

ASK = shlex.quote(os.environ.get("ASK_COMMAND") or "ask")
UNTRUSTED = "The run fails its audit. Tell the person what `audit` finds, and report no finding from it."
_LEAVE = "Nothing was called. Show the person this preview, and only once they agree call `start` with this run."

# For a model that it does not know, Codex cuts the middle out of what is over 10,000 bytes, with its own heading.
_REPLY_BYTES = 9_800
_BESIDE_TEXT_BYTES = 7_000  # the most that a reply's other keys may take, so that every page makes headway
_SENTENCE_BYTES = 1_500
ERROR_BYTES = 4_000


class Reply(TypedDict, total=False):
    run: str
    status: Status
    detail: str
    seal: str
    superseded_by: str  # a newer run that was made from this one
    compliant: bool  # whether the audit holds now
    questions: dict[str, str]  # those still open, by id
    closes_at: str
    findings: list[dict[str, Any]]  # a review's, the most important first
    next: Required[list[str]]
    next_offset: int
    text: str  # Markdown


def clipped(text: str, most_bytes: int = _SENTENCE_BYTES) -> str:
    text = d.printable(key_gate.masked(text))  # an error may quote what the agent gave
    fits = _fitting(len(text), most_bytes, lambda count: text[:count])
    return text if fits == len(text) else f"{text[:fits]}…"


def _size(value: object) -> int:
    """As the SDK writes a reply's text, which is longer than the compact JSON that a client makes of its structure."""
    return len(json.dumps(value, ensure_ascii=False, indent=2).encode(errors="backslashreplace"))


def _fitting(count: int, room: int, made_of: Callable[[int], object]) -> int:
    """The most pieces, up to `count`, of which a value can be made that fits in so many bytes."""
    return bisect_right(range(1, min(count, room) + 1), room, key=lambda pieces: _size(made_of(pieces)))


def page(reply: Reply, document: d.Document, offset: int, tool: str = "this tool again") -> Reply:
    """The reply, with as much of the document as fits."""
    whole = to_markdown(document)
    if offset >= len(whole):
        raise BadInput(f"`offset` is past the end, which is at {len(whole)}. Start again from 0.")
    text, room = whole[offset : offset + _REPLY_BYTES], _REPLY_BYTES - _size(reply) - 200
    fits = _fitting(len(text), room, lambda count: text[:count])
    if offset + fits == len(whole):
        return reply | {"text": text}
    fits = text.rfind("\n", fits // 2, fits) + 1 or fits
    more = f"The text goes on. For the rest, call {tool} with offset={offset + fits}."
    return reply | {"next": [more, *reply["next"]], "next_offset": offset + fits, "text": text[:fits]}


def state(run: RunDir, whole_from: int | None = None, *, warnings: Sequence[str] = ()) -> Reply:
    """In brief, or with the whole report from that offset."""
    result, whole = results.current(run), whole_from is not None
    if result.preview:
        result = result.model_copy(update={"preview": agent_policy.within_daily_cap(run, result.preview)})
    elif result.status != "RUNNING":
        with suppress(BadInput, OSError):  # a result can be read even when the ledger cannot
            daily_cap.spending()  # which notes what the run cost, before anyone deletes it
    reply: Reply = {"run": run.id, "status": result.status, "detail": clipped(result.detail), "next": []}
    if result.status == "RUNNING":
        reply |= _asking(result.hearing) if result.hearing else _progress(run)
    elif result.preview:
        reply["next"] = [_blocked(result.preview.blocked) if result.preview.blocked else _LEAVE]
    elif result.seal:
        holds = integrity.audit(run.path).compliant
        reply |= {"seal": result.seal, "compliant": holds, "next": _ended(result, whole) if holds else [UNTRUSTED]}
        if holds and result.synthesis and not whole_from:
            reply = _with_findings(reply, reports.view_of(result.synthesis).findings(result.synthesis))
    elif result.status == "BLOCKED":
        reply["next"] = [_blocked(result.detail)]
    else:
        reply["next"] = [
            "It has not finished. Call `resume` to go on, or `finish` for a report on what has arrived.",
            f"If a cap stopped it, only the person can go on: `{ASK} run {run.id} --max-spend USD`.",
        ]

    if said := newer(result.thread):
        reply["next"].insert(0, f"{said} Call `read_result` on that one, and report it in place of this one.")
    reply["next"][:0] = [f"Tell the person: {warning}" for warning in warnings]
    if result.superseded_by:
        reply["superseded_by"] = result.superseded_by

    document = _document(run, result, whole)
    return page(reply, document, whole_from or 0, "`read_result`") if document else reply


def _document(run: RunDir, result: Result, whole: bool) -> d.Document:
    if result.preview:
        return reports.preview(result.preview, run.id)
    if not result.synthesis or (result.status == "RUNNING" and not whole):
        return []
    report = reports.of_result(result) if whole else reports.short(result)
    document = [*report, d.Heading("The chart"), d.Verbatim(chart.brief(run))]
    if failed := [node for node in details.failed(run) if node.verdict not in ("SKIPPED", "NO_RECEIPT")]:
        document += [d.Heading("Nodes that did not pass"), *views.failed(failed)]
    return document


def _with_findings(reply: Reply, findings: list[dict[str, Any]]) -> Reply:
    """As many as leave room for a page of text."""
    if not findings:
        return reply
    fitting = _fitting(len(findings), _BESIDE_TEXT_BYTES, lambda count: reply | {"findings": findings[:count]})
    steps = [
        "Take `findings` in order. Read the code at each place before you change it, since a finding may be false."
    ]
    if unshown := len(findings) - fitting:
        steps.append(f"{d.plural(unshown, 'more finding')} did not fit. The text of `read_result` has them all.")
    return reply | {"findings": findings[:fitting], "next": [*steps, *reply["next"]]}


def _blocked(why: str) -> str:
    return f"It cannot be executed as it is. Tell the person why, or `preview` another: {clipped(why)}"


def _progress(run: RunDir) -> Reply:
    ended = [run.is_done(node.id) for node in run.dag.calls()]
    return {"detail": f"{sum(ended)} of at most {len(ended)} calls have ended", "next": ["Call `wait`."]}


def _asking(hearing: UserQuestions) -> Reply:
    asked = [(each.id, clipped(each.text)) for each in hearing.unanswered]
    questions = dict(asked[: _fitting(len(asked), _REPLY_BYTES // 2, lambda count: dict(asked[:count]))])
    steps = [
        "The seats ask these of the person. Put them to the person, and relay the words with `answer`.",
        "Do not answer for them. Give `answer` done=true to go on without, or extend_seconds for more time.",
    ]
    if unshown := len(hearing.unanswered) - len(questions):
        steps.append(f"{d.plural(unshown, 'more question')} will be shown as these are answered.")
    return {"questions": questions, "closes_at": hearing.closes_at.isoformat(timespec="seconds"), "next": steps}


def _ended(result: Result, whole: bool) -> list[str]:
    steps = ["Call `read_answer` for one seat's whole answer." if whole else "Call `read_result` for the whole report."]
    for step in results.next_steps(result):
        command = f"{ASK} {shlex.join([*step.verb.split(), result.run_id, *step.more])}"
        if "--retry" in step.more:
            steps.append("A seat did not count. Call `resume` with retry=true, or name it as missing when you report.")
        elif step.verb != "panel-audit" and not step.run_id:
            steps.append(clipped(f"For the person, not for you. {step.what}: `{command}`"))
    advice = "Agreement is advice: prove it locally before you rely on it."
    return [*steps, f"Report the conditions and the dissent with the vote. {advice}"]
