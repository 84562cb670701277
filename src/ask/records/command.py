"""A command that a run executes, and the files that it is executed on."""

from ask.records.base import Record

START = "start"  # the node that finds the commit


class Source(Record):
    """The user's files. Only checkouts of them are ever worked in."""

    folder: str | None = None  # None: there are none yet
    commit: str | None = None  # None: the folder is no repository, so the run keeps a copy in one of its own
    inside: str = ""  # where in the repository commands run
    bytes: int = 0


class Start(Record):
    """The commit that the work starts from."""

    commit: str
    paths: list[str]  # less those that may hold keys


class CommandRun(Record):
    node_id: str
    commit: str | None = None
    exit_code: int | None  # None: it did not end by itself
    ending: str
    seconds: float | None = None
    output: str = ""  # only its end; the node's output.txt has more
