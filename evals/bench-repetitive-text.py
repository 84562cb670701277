"""The key gate and the reader of votes take time in proportion to a text, however it repeats itself."""

import time
import timeit

from ask.key_gate import masked
from ask.panel.answer import Parser
from evals.timing import MIB, hold

BEGIN, END = (f"-----{side} RSA " + "PRIVATE KEY-----" for side in ("BEGIN", "END"))
MOST_GROWTH = 25  # for ten times the text; a search that starts again at each place would take 100 times as long
# Each text is a start, and a piece that is repeated after it.
FOR_THE_GATE = {
    "opening lines": ("", f"{BEGIN}\n"),
    "closing lines": ("", f"{END}\n"),
    "keys of one line": ("", f"{BEGIN}\nweb-1 | {'aB3x' * 16}\n"),
    "one long opening line": ("-----BEGIN ", "PRIVATE KEY"),
    "escaped line breaks": ("", BEGIN + r"\\n" * 20),
    "starts of web tokens": ("", "[0meyJ-"),
    "vendors' prefixes": ("", "sk-ant-"),
    "names of secrets": ("", "secret_access_key "),
    "dashes": ("", "-"),
}
FOR_THE_READER = {
    "a heading of spaces": ("#", " "),
    "an item of spaces": ("1.", " "),
    "a rule": ("", "- "),
    "picks": ("CHOICE: opt-1\n", "I pick "),
    "final answers": ("CHOICE: opt-1\n", "Final answer. "),
    "commas": ("After ", ", "),
}


def read_vote(text):
    return Parser.parse(f"POSITION\n{text}", "A", {"opt-1": "Keep Redis", "opt-2": "Use PostgreSQL"})


def seconds(work, start, piece, size):
    text = f"{start}{piece * (size // len(piece))}y"
    return min(timeit.repeat(lambda: work(text), timer=time.process_time, repeat=2, number=1))


def main() -> None:
    hold(
        {
            f"growth of CPU time for {name}": (seconds(work, *text, MIB) / seconds(work, *text, MIB // 10), MOST_GROWTH)
            for work, texts in ((masked, FOR_THE_GATE), (read_vote, FOR_THE_READER))
            for name, text in texts.items()
        }
    )
