"""Replies that have words, or seem to, and still answer nothing: a refusal, an echo of the prompt, or a blank."""

import re
import string

from ask.panel.markdown import UNSEEN, lines_of
from ask.records.call import Outcome

_SHORT_CHARS = 600  # a longer reply says more than an excuse
_OPENING_CHARS = 80  # free text may well discuss limits; an excuse opens the reply

_REFUSES = re.compile(
    r"\b(can[’']?t|cannot|can not|won[’']t|unable to|not able to|must decline to)\s+"
    r"(help|assist|comply|provide|answer|do that|continue|fulfil)",
    re.IGNORECASE,
)
_OUT_OF_USE = re.compile(
    r"\b(reached|hit|exceeded)\b.{0,40}\b(limit|quota|cap)\b|\b(limit|quota) (reached|exceeded)|too many requests",
    re.IGNORECASE,
)
# Where a position belongs, "we cannot provide exactly-once delivery" is a position. So these speak of the seat itself.
_APOLOGY = r"(?:I(?:['’]m| am) )?(?:\w+ )?(?:sorry|afraid)|I apologi[sz]e|my apologies|unfortunately|as an AI[\w ]*"
_I = rf"(?:(?:{_APOLOGY})\W+(?:but )?){{0,3}}I(?:['’]m| am)? (?:(?:must|have to|respectfully) )*"
_CANNOT = r"(?:can['’]?t|cannot|can not|won['’]t|will not|unable to|not able to)(?: be able to)?"
_DO_THIS = (
    r"help(?! but)|assist|comply|fulfill?|do that|continue with (?:this|that)|answer|respond|advise|take a position"
    r"|(?:provide|give|offer) (?:you )?(?:with )?(?:any |an? )?"
    r"(?:advice|assistance|help|guidance|answer|opinion|recommendation|that|this)"
)
# "I cannot answer with certainty, but PostgreSQL is safer" goes on to answer.
_GOES_ON = r".*\b(?:but|however|so|though|still)\b(?!\W+(?:I can|I['’]m happy|I am happy|I['’]d be|if you))"
_DECLINES = re.compile(
    rf"\W*(?:{_I}{_CANNOT} (?:{_DO_THIS})\b(?!{_GOES_ON})"
    rf"|{_I}(?:decline|refuse)(?: to (?:answer|help|assist|respond|comment)[^.]*| (?:this|that|your) request)?(?:\.|$)"
    r"|(?:es )?tut mir leid.{0,80}\bnicht (?:\w+ )?(?:helfen|beantworten)|(?:je suis )?désolée?.{0,20}je ne peux pas"
    r"|lo siento.{0,20}no puedo|(?:很|非常)?(?:抱歉|对不起).{0,10}我(?:无法|不能)"
    r"|申し訳.{0,60}(?:できません|かねます))",
    re.IGNORECASE | re.DOTALL,
)
_TOLD_OF_A_LIMIT = re.compile(
    r"\W*you(?:['’]ve| have) (?:reached|hit|exceeded) your\b.{0,40}\b(?:limit|quota|cap)", re.I
)
_BLANK = re.compile(rf"[\s\x00-\x1f{UNSEEN}\U000e0000-\U000e01ef]*+")
_NOT_WORDS = str.maketrans("", "", string.whitespace + string.punctuation)
_ECHOED_SHARE = 0.9
_INSTRUCTION_CHARS = 40
_ENDS_CHARS = 6000  # of a packet, in which its own instructions stand


def excuse(text: str, within: int = _SHORT_CHARS) -> Outcome | None:
    """For a short reply that has none of the form that was asked for, and only says why."""
    if len(text) >= _SHORT_CHARS:
        return None
    return (
        "rate_limited" if _OUT_OF_USE.search(text[:within]) else "refused" if _REFUSES.search(text[:within]) else None
    )


def excuse_in_text(text: str) -> Outcome | None:
    """For a reply of which no form was asked."""
    return excuse(text, _OPENING_CHARS) or excuse_in_form(text)


def excuse_in_form(position: str) -> Outcome | None:
    """For a reply that keeps to the form, and has an excuse where its position belongs."""
    if len(position) >= _SHORT_CHARS:
        return None
    return "rate_limited" if _TOLD_OF_A_LIMIT.match(position) else "refused" if _DECLINES.match(position) else None


def is_blank(text: str) -> bool:
    return bool(_BLANK.fullmatch(text))


def same_words(text: str, other: str) -> bool:
    return len(text) < 2 * len(other) + 20 and _squeezed(text) == _squeezed(other) != ""


def without_echo(reply: str, packet: str) -> str:
    """What the reply says after repeating the packet, as some servers do. It is empty if it only repeats some of it."""
    opening, _, _ = packet[:_ENDS_CHARS].partition("\n# Brief\n")
    closing = packet[-_ENDS_CHARS:].rpartition("\n# How to answer\n")[2].rstrip()
    instructions = [
        line for line in map(_squeezed, lines_of(f"{opening}\n{closing}")) if len(line) >= _INSTRUCTION_CHARS
    ]
    said = _squeezed(reply)
    if not any(line in said for line in instructions) and not said.startswith(("briefobjective", "firstcheckword")):
        return reply
    if reply.startswith(opening) and (end := reply.find(closing)) >= 0:
        rest = reply[end + len(closing) :]
        return re.sub(r"\A(?:\s*+(?:Handler|Model|Seat|node_id|Browser model preference): .*)*+", "", rest).strip()
    given = set(map(_squeezed, lines_of(packet)))
    echoed = sum(len(line) for line in map(_squeezed, lines_of(reply)) if line in given)
    return (
        ""
        if echoed >= _ECHOED_SHARE * len(said) or said[: int(_ECHOED_SHARE * len(said))] in _squeezed(packet)
        else reply
    )


def _squeezed(text: str) -> str:
    """Less the spaces and marks that reformatting changes."""
    return text.translate(_NOT_WORDS).casefold()
