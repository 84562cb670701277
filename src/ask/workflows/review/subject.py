"""A change as the subject of a run: its brief, its diff, and as much context as the seats and the caps allow."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ask import key_gate
from ask.records.base import sha256
from ask.records.errors import BadInput
from ask.records.limits import MAX_INPUT_BYTES
from ask.records.request import Attachment, Brief, Request, Skipped
from ask.records.review import EarlierFinding, Excerpt, ReviewedChange
from ask.request import masking
from ask.request import text as texts
from ask.request.attachments import Attachments
from ask.request.subject import Room, Subject
from ask.views.document import listed
from ask.workflows.review import from_git, from_patch, github, left_out
from ask.workflows.review.change import Change, Target
from ask.workflows.review.context import BUDGET_BYTES

REJECT = "Reject"

_GOAL = "Only a change that is correct, safe and maintainable is merged, and each objection names its file and line."
_OPTIONS = ("Merge", "Fix first", REJECT)
_HALVINGS = 5  # in the search for the largest budget that fits
_BYTES_IN_A_TOKEN = 2  # a low figure, so that the files which a refusal names are enough


@dataclass(frozen=True, kw_only=True)
class ChangeSubject(Subject):
    change: Change
    earlier: list[EarlierFinding] | None = None

    @classmethod
    def of(cls, revision: str | None, target: Target) -> "ChangeSubject":
        change = _without_long_keys(_read(revision, target))
        attachments = Attachments(0)
        attachments.add(change.name, "".join(file.text() for file in change.files))
        for each in change.not_reviewed:
            attachments.skip(each.path, each.why)
        paths = sorted({path for file in change.files for path in file.paths})
        shown = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
        brief = Brief(
            objective=f"Review the change to {shown}: should it be merged?",
            immutable_goal=_GOAL,
            options=list(_OPTIONS),
            current_evidence="The change is attached. No test was run for this review.",
            proof_boundary="A reading of the code. It proves nothing that a test would.",
        )
        return cls(brief, attachments, change=change)

    def fitted(self, request: Request, room_for: Callable[[Request], Room]) -> Request:
        """Raises BadInput if too few seats can hold even the diff."""
        most = min(
            BUDGET_BYTES, MAX_INPUT_BYTES - sum(file.bytes for file in (*request.attachments, *request.evidence))
        )
        room = room_for(whole := self._with_context(request, most))
        if not (room.too_small or room.over_cap):
            return whole
        least = room_for(best := self._with_context(request, 0))
        warnings = self._cannot_fit(request, least)
        low, high = 0, most
        for _ in range(0 if least.over_cap else _HALVINGS):
            room = room_for(tried := self._with_context(request, middle := (low + high) // 2))
            if room.over_cap or room.too_small.keys() - least.too_small.keys():
                high = middle
            else:
                best, low = tried, middle
        return best.model_copy(update={"warnings": [*best.warnings, *warnings]})

    def _cannot_fit(self, request: Request, room: Room) -> list[str]:
        sizes = {file.path: len(file.text().encode()) for file in self.change.files}
        over_cap = [f"The diff alone is past the cap. {left_out.advice(sizes)}"] if room.over_cap else []
        if not room.too_small:
            return over_cap
        seats = listed([f"{name} ({window:,} tokens)" for name, window in room.too_small.items()])
        over = sum(sizes.values()) - min(room.too_small.values()) * _BYTES_IN_A_TOKEN
        problem = f"The diff is too long for the context window of {seats}. {left_out.advice(sizes, over)}"
        if len(request.seats) - len(room.too_small) < room.quorum:
            raise BadInput(problem)
        return [problem, *over_cap]

    def _with_context(self, request: Request, budget: int) -> Request:
        change, chosen = self.change, self.change.context.within(budget)
        diff, *given = request.attachments
        added = [
            Attachment(path=name, sha256=sha256(text), bytes=len(text.encode()), text=text)
            for name, text in chosen.texts.items()
        ]
        stored = ReviewedChange(
            diff=diff.path,
            line_counts={path: count for path, count in change.line_counts.items() if not key_gate.finds_key(path)},
            excerpts=[Excerpt(attachment=name, path=path) for name, path in chosen.excerpts.items()],
            not_reviewed=change.not_reviewed,
            named_as_left_out=list(map(texts.name_of, change.named_as_left_out)),
            pull_request=change.pull_request,
            earlier=self.earlier,
        )
        update = {
            "review": key_gate.masked_within(stored),
            "attachments": [diff, *added, *given],
            "skipped": [
                *request.skipped,
                *(Skipped(path=what, reason="context that is left out") for what in dict.fromkeys(chosen.left)),
            ],
            "warnings": [*request.warnings, *filter(None, [change.context.unavailable])],
        }
        return masking.masked(request.model_copy(update=update))


def _read(revision: str | None, target: Target) -> Change:
    named = {"--patch": target.patch, "--pr": target.pull_request, "--staged": target.staged, "REV": revision}
    given = [name for name, value in named.items() if value]
    if len(given) > 1 and given != ["--staged", "REV"]:
        raise BadInput(f"{listed(given)} each say what to review. Give one of them.")
    if target.patch:
        name = (
            "the diff on standard input"
            if target.patch == texts.STDIN
            else f"the diff in {texts.name_of(Path(target.patch).name)}"
        )
        return from_patch.read(name, texts.read_bytes(target.patch), target)
    return github.read(target.pull_request, target) if target.pull_request else from_git.read(revision, target)


def _without_long_keys(change: Change) -> Change:
    """Masking a key of several lines would put every line number after it wrong."""
    for file in list(change.files):
        if key_gate.masked(text := file.text()).count("\n") != text.count("\n"):
            change.files.remove(file)
            change.not_reviewed.append(left_out.entry(file.path, left_out.KEYS))
            change.context.wants = [want for want in change.context.wants if want.path != file.path]
    if not change.files:
        raise BadInput(f"{change.name} is empty but for key files, so there is nothing to review.")
    return change
