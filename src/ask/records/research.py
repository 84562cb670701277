"""What a researcher found. All of it is as reported: nothing here opens an address."""

from ask.records.base import Record
from ask.records.call import Text


class Source(Record):
    address: Text | None = None
    title: Text | None = None
    excerpt: Text | None = None
    query: Text | None = None


class Sources(Record):
    sources: list[Source]


class Research(Record):
    """One researcher's call, as the report shows it."""

    node_id: str
    round: int  # the round that it was gathered for
    researcher: str
    queries: list[str]
    sources: list[Source]
    problem: str | None = None
