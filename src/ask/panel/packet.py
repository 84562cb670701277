"""Equal context: the same packet for every seat, then its addressing lines, and proof that the packet arrived."""

import re
from collections.abc import Sequence

from ask.panel.markdown import one_line
from ask.records.base import sha256
from ask.records.call import Delivery, Reply
from ask.records.dag import Dag, Node
from ask.records.seat import Seat

ADDRESSING_LABELS = ("Handler", "Model", "Seat", "node_id", "Browser model preference")

_WORDS = "amber birch cedar delta ember fjord grove heron indigo juniper kelp lotus maple nectar otter pebble".split()  # noqa: SIM905
_CHECK_WORD = re.compile(r"\AFirst check word: (\S+)\n")
_ONE = rf"(?:{'|'.join(_WORDS)})\d{{4}}"
_REPEATED = re.compile(rf"[*_`# -]*(?:CHECK\W*)?{_ONE}\W+(?:and\W+)?{_ONE}\W*\Z", re.IGNORECASE)
_LAST_CHECK_WORD = "\nLast check word: "


def check_words(seed: str) -> tuple[str, str]:
    """Two words that a seat can repeat only if both ends of the packet reached it."""
    first, last = (int(sha256(f"{seed} check word {end}"), 16) for end in ("first", "last"))
    return f"{_WORDS[first % 8]}{1000 + first // 8 % 9000}", f"{_WORDS[8 + last % 8]}{1000 + last // 8 % 9000}"


def without_check_words(reply: str) -> str:
    """Free text less the line that ends it by repeating the check words."""
    found = _REPEATED.search(reply, max(len(reply) - 100, 0))
    return reply[: found.start() if found else None].strip()


def letters(count: int, seed: str) -> list[str]:
    """A, B, … AA, AB, …, dealt in an order that tells a reader nothing about who sits where."""
    return sorted(map(_letter, range(count)), key=lambda letter: sha256(f"{seed} letter {letter}"))


def _letter(index: int) -> str:
    return (_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def by_letter(letter: str | None) -> tuple[int, str]:
    return len(letter or ""), letter or ""


def addressing(dag: Dag, node: Node, speaker: Seat) -> str:
    """What follows the packet. It comes last, so that all prompts share a prefix that providers can cache."""
    lens = dag.seats[node.seats[0]].lens  # a fallback takes over the chair, lens and all
    lines = {
        "Handler": speaker.name,
        "Model": None if speaker.site else speaker.model,
        "Seat": f"{node.letter} (lens: {one_line(lens)})" if lens else node.letter,
        "node_id": node.id,
        "Browser model preference": speaker.model if speaker.site else None,
    }
    return "\n" + "".join(f"{label}: {value}\n" for label, value in lines.items() if value)


def delivery(packet: str, reply: Reply) -> tuple[Delivery, str]:
    """Whether the packet arrived whole, and what to say about it."""
    if reply.delivery != "unconfirmed":
        return reply.delivery, "what was read back differs from the packet" if reply.delivery == "truncated" else ""
    said = reply.text.lower()
    missing = [end for end, word in zip(("first", "last"), _check_words_in(packet), strict=True) if word not in said]
    if not missing:
        return "confirmed", ""
    lacks = f"the {missing[0]} check word is missing" if len(missing) == 1 else "both check words are missing"
    if cut := cut_by_count(packet, reply):
        return "truncated", f"{lacks} and {cut}"
    return "unconfirmed", f"{lacks}, so part of the packet may not have arrived" if len(missing) == 1 else ""


def _check_words_in(packet: str) -> Sequence[str]:
    first = _CHECK_WORD.match(packet)
    return (first[1] if first else "\0", packet.rpartition(_LAST_CHECK_WORD)[2].strip() or "\0")


def cut_by_count(prompt: str, reply: Reply) -> str | None:
    """Why the reported token count shows a cut prompt. No tokenizer makes fewer tokens than there are words."""
    if not (tokens := reply.usage.input_tokens if reply.usage else None):
        return None
    words = count_words(prompt)
    at_a_context_size = reply.may_be_cut and any(abs(tokens - 2**power) <= 4 for power in range(11, 25))
    if tokens < words or at_a_context_size:
        return f"the server read {tokens:,} tokens of a prompt of {words:,} words; give it a larger context"
    return None


def count_words(text: str) -> int:
    return sum(len(line.split()) for line in text.split("\n"))
