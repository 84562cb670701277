"""Errors that a user is meant to read: each names the cause and the way out."""

from collections.abc import Iterable


class BadInput(Exception):
    """Something that the user gave cannot be used. Nothing was called."""


class NeedsInterview(BadInput):
    """The brief lacks a field that only the person can supply."""

    def __init__(self, message: str, field: str, question: str) -> None:
        super().__init__(message)
        self.field = field
        self.question = question
        self.run_dir: str | None = None

    def bundle(self) -> dict[str, object]:
        return {
            "schema": "ask.tau_dag_interview.v1",
            "status": "NEEDS_INTERVIEW",
            "run_dir": self.run_dir,
            "missing_fields": [self.field],
            "questions": [{"field": self.field, "question": self.question}],
        }


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error about a misspelt name, or nothing."""
    import difflib

    close = difflib.get_close_matches(word[:200], list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
