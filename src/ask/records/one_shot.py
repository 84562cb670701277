"""What a one-shot stores."""

from ask.records.base import Record


class OneShotInputs(Record):
    min_answered: int = 1
