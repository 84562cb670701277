"""A seat's own words, as every result cites them."""

from ask.records.base import Record


class Quote(Record):
    """An exact span of the seat's response.md."""

    seat: str
    quote: str
    statement: str | None = None  # such as B3, or r2.B3 in a later round
    section: str | None = None
    claim: str | None = None  # the claim that a reader tied it to
    reader: str | None = None  # set where it is listed on a reader's word, not by the votes
