"""Merges the seats' questions for the person, and sets the answers beside them."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta

from ask.panel.answer import QUESTIONS
from ask.panel.markdown import one_line
from ask.panel.round_state import SeatState
from ask.records.synthesis import Point
from ask.records.user_questions import Asked, Message, Note, UserQuestions


def merged(members: Iterable[SeatState], groups: Sequence[Point], earlier: Sequence[UserQuestions]) -> list[Asked]:
    """One list, the most asked first, less what has been answered.

    `groups` are the reader's. Apart from those, only questions with the same words are folded together: two that differ
    in one word may ask opposite things.
    """
    before = [asked for hearing in earlier for asked in hearing.questions]
    answered = {_words(asked.text) for asked in before if asked.answer is not None}
    reworded = {(quote.seat, quote.quote): point.text for point in groups for quote in point.quotes}
    found: dict[str, tuple[str, dict[str, None]]] = {}
    for member in members:
        for statement in member.answer.under(QUESTIONS) if member.answer else []:
            text = reworded.get((member.seat.name, statement.text), statement.text)
            if answered.isdisjoint([words := _words(text), _words(statement.text)]):
                found.setdefault(words, (one_line(text), {}))[1][member.seat.name] = None
    ranked = sorted(found.values(), key=lambda question: -len(question[1]))
    return [Asked(id=f"q{n}", text=text, seats=list(seats)) for n, (text, seats) in enumerate(ranked, len(before) + 1)]


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|[<>=+#%]", text.casefold()))


def unsent_notes(inbox: Iterable[Message], earlier: Sequence[UserQuestions]) -> list[Note]:
    sent = [note for hearing in earlier for note in hearing.notes]
    notes = (Note(at=message.at, text=message.note, by=message.by) for message in inbox if message.note)
    return [note for note in notes if note not in sent]


def heard(opened: UserQuestions, inbox: Sequence[Message], earlier: Sequence[UserQuestions]) -> UserQuestions:
    """The hearing as it was opened, with all that has come in for it."""
    mine = [message for message in inbox if message.hearing == opened.node_id]
    given = {name: {"answer": text, "by": each.by} for each in mine for name, text in each.answers.items()}
    questions = [asked.model_copy(update=given.get(asked.id)) for asked in opened.questions]
    return opened.model_copy(
        update={
            "questions": questions,
            "notes": unsent_notes(inbox, earlier),
            "closes_at": opened.closes_at + timedelta(seconds=sum(message.extend_s for message in mine)),
            "open": any(asked.answer is None for asked in questions) and not any(message.done for message in mine),
        }
    )
