"""The change that is to be reviewed, however it was named."""

from dataclasses import dataclass, field

from ask.records.review import NotReviewed, PullRequest
from ask.workflows.review.context import Context
from ask.workflows.review.diff import FileDiff


@dataclass(frozen=True)
class Target:
    """What the user asked to have reviewed, beside a revision."""

    paths: tuple[str, ...] = ()  # git pathspecs
    staged: bool = False
    patch: str | None = None
    pull_request: int | None = None
    with_context: bool = True


@dataclass
class Change:
    name: str
    files: list[FileDiff]  # those that are sent
    not_reviewed: list[NotReviewed] = field(default_factory=list)
    named_as_left_out: list[str] = field(default_factory=list)
    context: Context = field(default_factory=Context)
    line_counts: dict[str, int] = field(default_factory=dict)
    pull_request: PullRequest | None = None
