"""Turns a table of votes into a file of briefs, and into seats that vote as the table says.

A row has `expected` and a letter under each seat's name. An empty cell is a seat that abstains.
"""

import re

from tests.support.server import Say, answer

COLUMN = "right_answer"
COMMAND = ("batch", "cases.csv", "--expected", COLUMN, "--synthesizer", "none", "--yes")
# Every call costs exactly one cent.
PRICE, USAGE = {"input": 0, "output": 100}, {"prompt_tokens": 5000, "completion_tokens": 100}


def _text(letter):
    return letter and f"Answer {letter}"


def write(user, rows, seats):
    letters = sorted({"A", "B"} | {row[name] for row in rows for name in ("expected", *seats)} - {""})
    options = "; ".join(map(_text, letters))
    lines = (
        f"Which answer to case {number} is right?,Be right.,{options},{_text(row['expected'])}\n"
        for number, row in enumerate(rows)
    )
    user.write("cases.csv", f"objective,immutable_goal,options,{COLUMN}\n{''.join(lines)}")


def voting(rows):
    def reply(got):
        letter = rows[int(re.search(r"answer to case (\d+)", got.prompt)[1])][got.model]
        return Say(answer(_text(letter) or "abstain", "I worked it through.")(got), usage=USAGE)

    return reply


def seat(user, server, rows, seats):
    write(user, rows, seats)
    user.roster(server.seats(*seats, price=PRICE))
    for name in seats:
        server.script(name, voting(rows))
