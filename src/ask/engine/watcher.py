"""What the engine tells whoever is watching a run."""

from ask.records.receipt import Receipt
from ask.records.user_questions import UserQuestions


class Watcher:
    """Hears of progress. This one ignores it."""

    patience_s = 0.0  # how long questions wait for whoever is watching, if the run's settings do not say

    def preparing(self, what: str, done: int, total: int | None) -> None: ...

    def working(self, node: str, words: str, chars: int = 0) -> None: ...

    def asking(self, hearing: UserQuestions) -> None: ...

    def finished(self, receipt: Receipt) -> None: ...
