"""Checks a reader's reply against the answers that it read."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import pyjson5
from pydantic import ValidationError

from ask.panel.answer import Answer
from ask.panel.choices import OTHER
from ask.panel.markdown import fenced_blocks
from ask.panel.schemas import TEXT, many, maybe, one_of, record
from ask.records.base import Record
from ask.records.call import well_formed
from ask.records.reading import Reading

R = TypeVar("R", bound=Record)

_MOST_PROBLEMS = 8


class BadReading(Exception):
    """Its message lists what is wrong, in words that the reader can act on."""


def accept(reply: str, answers: Mapping[str, Answer], options: Mapping[str, str]) -> Reading:
    """The reading in a reply, given each counted seat's answer by letter. Raises BadReading."""
    return checked(reply, Reading, lambda reading: _problems(reading, answers, options))


def checked(reply: str, model: type[R], faults: Callable[[R], Iterator[str]]) -> R:
    """The record in a reply, if it has no faults. Raises BadReading."""
    try:
        found = model.model_validate(json_in(reply))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
    else:
        problems = list(dict.fromkeys(faults(found)))
    if problems:
        raise BadReading("; ".join(problem[:200] for problem in problems[:_MOST_PROBLEMS]))
    return found


def each_once(what: str, owed: Sequence[str], given: Sequence[str]) -> Iterator[str]:
    counts = Counter(given)
    yield from (f"it has no {what} {name}" for name in owed if not counts[name])
    yield from (f"it has more than one {what} {name}" for name, count in counts.items() if count > 1)
    yield from (f"it has a {what} {name}, which nobody asked for" for name in counts if name not in owed)


def json_in(reply: str) -> Any:
    """The object in the reply, whatever stands around it. It may have comments, as JSON5 allows."""
    blocks = [block for block in fenced_blocks(reply) if block.lstrip().startswith("{")]
    # With two fenced objects, either could be the one that is meant.
    for text in (reply, *blocks) if len(blocks) == 1 else (reply,):
        for load in (partial(json.loads, strict=False), pyjson5.loads):
            with suppress(ValueError, RecursionError, pyjson5.Json5Exception):
                found = load(text[text.index("{") : text.rindex("}") + 1])
                return json.loads(well_formed(json.dumps(found, ensure_ascii=False)))
    raise BadReading("the reply is not one JSON object")


def _problems(reading: Reading, answers: Mapping[str, Answer], options: Mapping[str, str]) -> Iterator[str]:
    known = {statement.id for answer in answers.values() for statement in answer.statements}
    yield from (f"there is no statement {name}" for name in reading.cited if name not in known)

    placed = Counter(letter for camp in reading.camps for letter in set(camp.seats))
    yield from (f"there is no seat {letter}" for letter in placed if letter not in answers)
    yield from (f"seat {letter} is in no camp" for letter in answers if not placed[letter])
    yield from (f"seat {letter} is in more than one camp" for letter in answers if placed[letter] > 1)
    for camp in reading.camps:
        voters = {vote: letter for letter in camp.seats if letter in answers and (vote := answers[letter].vote)}
        if len(voters) > 1:
            apart = " and ".join(f"{letter} for {vote}" for vote, letter in sorted(voters.items()))
            yield f"one camp joins seats that voted differently ({apart})"

    if reading.recommendation and reading.recommendation.option not in (None, OTHER, *options):
        yield f"there is no option {reading.recommendation.option}; give an option's id or null"


def schema(answers: Mapping[str, Answer], options: Mapping[str, str], *, with_doubts: bool = False) -> dict[str, Any]:
    """The reading's JSON Schema, with only ids that exist."""
    statement = one_of([statement.id for answer in answers.values() for statement in answer.statements])
    sides = {"for": many(statement), "against": many(statement)}
    option = maybe(one_of(list(options))) if options else {"type": "null"}
    groups = many(record(text=TEXT, statements=many(statement)))
    # A reader of findings may doubt one. Any other says what a claim favours, and groups the risks and questions.
    marks = {"doubt": maybe(TEXT)} if with_doubts else {"favours": option}
    return record(
        camps=many(record(stance=TEXT, seats=many(one_of(list(answers))))),
        claims=many(record(text=TEXT, **sides, **marks, load_bearing={"type": "boolean"})),
        **({} if with_doubts else {"risk_groups": groups, "question_groups": groups}),
        recommendation=record(option=option, text=TEXT, because=many(statement)),
        kill_criteria=many(TEXT),
        open_questions=many(TEXT),
        next_slice=maybe(statement),
        proof=maybe(TEXT),
    )


def placed_differently(first: Reading, second: Reading) -> list[str]:
    """The letters of the seats that must change camp to turn one reading into the other."""
    import networkx as nx

    overlaps: nx.Graph[tuple[int, int]] = nx.Graph()
    for i, one in enumerate(first.camps):
        for j, other in enumerate(second.camps):
            if shared := set(one.seats) & set(other.seats):
                overlaps.add_edge((1, i), (2, j), weight=len(shared), shared=shared)
    stay = {letter for pair in nx.max_weight_matching(overlaps) for letter in overlaps.edges[pair]["shared"]}
    return list(dict.fromkeys(letter for camp in first.camps for letter in camp.seats if letter not in stay))
