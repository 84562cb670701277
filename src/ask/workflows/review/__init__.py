"""A review: a roundtable on this repository's git diff. It writes its own brief, and is stored as a roundtable."""

from pathlib import Path

from ask.records.request import Brief
from ask.request.attachments import Attachments
from ask.request.options import RunOptions
from ask.request.subject import Subject
from ask.workflows.review import diff
from ask.workflows.roundtable import Roundtable

_GOAL = "Only a change that is correct, safe and maintainable is merged, and each objection names its file and line."
_OPTIONS = ("Merge", "Fix first", "Reject")


class Review(Roundtable):
    takes_brief = False

    def subject(self, given: str | Path | None, run_options: RunOptions) -> Subject:
        """`given` is a revision. With none, the change is all that is not yet committed."""
        change = diff.read(None if given is None else str(given))
        attachments = Attachments(0)
        attachments.add(change.name, change.text)
        for name, reason in change.left_out.items():
            attachments.skip(name, reason)
        shown = ", ".join(change.files[:3]) + (f" and {len(change.files) - 3} more" if len(change.files) > 3 else "")
        brief = Brief(
            objective=f"Review the change to {shown}: should it be merged?",
            immutable_goal=_GOAL,
            options=list(_OPTIONS),
            current_evidence=f"The output of `{change.name}` is attached. No test was run for this review.",
            proof_boundary="A reading of the diff. It proves nothing that a test would.",
        )
        return Subject(brief, attachments).with_files(run_options)
