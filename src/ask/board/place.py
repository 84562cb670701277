"""Where a board finds its runs and its seats."""

from dataclasses import dataclass

from ask.request.seats import Seating


@dataclass(frozen=True)
class Place:
    root: str | None
    roster: str | None
    gateway: str | None

    def seating(self) -> Seating:
        """Read each time, so that an edit to the roster needs no restart."""
        return Seating.load(self.roster, self.gateway)
