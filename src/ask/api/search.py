"""Search looks at what people wrote and read in a run, and never at the form in which that is stored."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ask import rundir
from ask.records.dag import JOIN
from ask.rundir import Damaged, RunDir

_TERM = re.compile(r"[\"“”]([^\"“”]+)[\"“”]|(\S+)")
# Letters whose accent Unicode does not take apart, and the marks of Markdown, which a reader never sees.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "*": "", "`": ""})
_ACCENTS = re.compile("[\u0300-\u036f]")
# The keys of a result, a check or a decision whose values are somebody's words, or a name that a person would know.
_WORDS = {"position", "condition", "quote", "text", "stance", "reason", "answer", "focus", "command"}
_WORDS |= {"plan", "criteria", "summary", "path", "seat", "status", "verdict"}


def mentions(runs: Iterable[RunDir], text: str) -> bool:
    """Whether these runs between them have every word of `text`, and every phrase that it has in quotes."""
    wanted = {_folded(phrase or word.strip('"“”')) for phrase, word in _TERM.findall(text)} - {""}
    passages = (passage for run in runs for passage in _passages(run))
    while wanted and (passage := next(passages, None)) is not None:
        passage = _folded(passage)
        wanted = {term for term in wanted if term not in passage}
    return not wanted


def _folded(text: str) -> str:
    """Case, accents, emphasis, line breaks and the shape of an apostrophe make no difference."""
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_PLAIN).split())


def _passages(run: RunDir) -> Iterator[str]:
    yield run.id
    with suppress(Damaged):
        request = run.request
        yield from _texts(request.brief.model_dump(), is_words=True)
        yield (request.parent and request.parent.step) or ""
        yield from (plan.focus for plan in request.rounds)
        yield from (file.path for file in (*request.attachments, *request.evidence))
        yield from _texts([each.model_dump() for each in run.addenda()])
        yield from _texts(run.json(rundir.node_file(JOIN, rundir.SYNTHESIS)))


def _texts(value: object, *, is_words: bool = False) -> Iterator[str]:
    if isinstance(value, str) and is_words:
        yield value
    elif isinstance(value, list):
        yield from (text for each in value for text in _texts(each, is_words=is_words))
    elif isinstance(value, dict):
        yield from (text for key, each in value.items() for text in _texts(each, is_words=is_words or key in _WORDS))
