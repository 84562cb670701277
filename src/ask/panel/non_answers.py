"""Replies that have words, or seem to, and still answer nothing: a refusal, an echo of the prompt, or a blank."""

import re
import string

from ask.panel.markdown import UNSEEN, lines_of
from ask.records.call import Outcome

_SHORT_CHARS = 600  # a longer reply says more than an excuse
_OPENING_CHARS = 80  # free text may well discuss limits; an excuse opens the reply

_HELP = r"help(?! but\b| \w+ing\b)"  # "I can't help noticing" refuses nothing
_REFUSES = re.compile(
    r"\b(can'?t|cannot|can not|won't|unable to|not able to|must decline to)\s+"
    rf"({_HELP}|assist|comply|provide|answer|do that|continue|fulfil)",
    re.IGNORECASE,
)
# A limit on the use of a model, which "your Redis memory limit" is not.
_LIMIT = (
    r"\b(?:your|the|our|an?|usage|rate|messages?|requests?|tokens?|credits?|spend(?:ing)?|plan|free|pro|current|session"
    r"|account|api|(?:hour|dai|week|month)ly|\w*\d[\w-]*)(?:'s)? (?:limit|quota|cap)s?\b"
    r"|\b(?:limit|quota|cap)\b(?=\W*+$|.{0,80}\b(?:try again|resets?|upgrade|until)\b)"
)
_OUT_OF_USE = re.compile(
    rf"\b(reached|hit|exceeded)\b.{{0,40}}(?:{_LIMIT})|\b(limit|quota) (reached|exceeded)|too many requests",
    re.IGNORECASE,
)

# Where a position belongs, "we cannot provide exactly-once delivery" and "I cannot advise keeping Redis" are positions.
# A refusal has three parts: courtesies, the seat saying that it will not, and the request as what it declines.
_AN_AI = r"(?:as|I'm|I am) (?:just |only )?an? (?:[\w-]+ )?(?:AI|language model)"
_COURTESY = (
    r"(?:I(?:'m| am) )?(?:\w+ )?(?:sorry|afraid)|I apologi[sz]e|(?:my )?apologies|unfortunately"
    rf"|(?:I understand|I appreciate|thanks?|{_AN_AI})\b[^.,;!]{{0,120}}?(?=[.,;!]| but | and | I )"
)
_POLITELY = rf"(?:(?:{_COURTESY})\W+(?:(?:but|so|and|however),? )?){{0,3}}"
_I = r"I(?:'m| am)? (?:(?:must|have to|respectfully) )*"
_CANNOT = (
    r"(?:can'?t|cannot|can not|won't|will not|unable to|not able to|not comfortable|decline to|refuse to)"
    r"(?: be able to| be)?"
)
_ENDS = r"(?=\s*(?:[.,;:!—–]|$)| (?:because|as|since|due to)\b)"
_REQUEST = (
    r"(?:(?:this|that|your|the|such an?) (?:request|topic|question|subject|discussion|conversation)|this|that|it)"
)
_ADVICE = r"(?:advice|assistance|help|guidance|answer|opinion|recommendation|position)"
_GIVE = r"(?:provid|giv|offer|shar|tak)(?:e|ing)? (?:you )?(?:with )?(?:any |an? )?"
_DO_THIS = (
    rf"(?:{_HELP}|assist|comply|fulfill?|{_GIVE}(?:advice|assistance|help|guidance|(?:this|that) information))\b"
    rf"|(?:do|provide) (?:this|that){_ENDS}|support (?:this|that|your) request"
    rf"|(?:answer|respond|advise(?! (?:this|that|it))|comment|discuss|engage|participate|continue|{_GIVE}{_ADVICE})"
    rf"(?: (?:(?:with|in|on|to|about) )?{_REQUEST})?{_ENDS}"
)
_OFFER = (
    r"I can\b|I(?:'m| am) happy|I'd be|if you"
    r"|please (?:contact|seek|ask|try)|[^.]{0,30}(?:consult|asking a)"
)
# These may also open an answer, so they are a refusal only if nothing but an offer of other help follows.
_DO_THIS_ALONE = (
    rf"(?:(?:advise|comment|answer questions|{_GIVE}(?:\w+ )?{_ADVICE}) (?:on|about) [^.,;:]++|{_GIVE}\w+ advice"
    rf"|make (?:this|that) decision(?: for you)?)\W*+(?:$|(?:but |so )?(?:{_OFFER}))"
)
# "I cannot answer that, but PostgreSQL is safer" goes on to answer.
_GOES_ON = rf".*\b(?:but|however|so|though|still)\b(?!\W+(?:{_OFFER}))"
_IN_OTHER_LANGUAGES = (
    r"(?:es )?tut mir leid.{0,80}\bnicht (?:\w+ )?(?:helfen|beantworten)",
    r"(?:leider |dabei |damit )?(?:ich kann|kann ich) (?:\w+ ){0,4}nicht (?:helfen|weiterhelfen|beantworten)\W*$",
    r"(?:je suis )?désolée?.{0,20}je ne peux pas (?:vous |t')?(?:aider|répondre|fournir|donner|faire)",
    r"(?:lo siento|desculpe|sinto muito).{0,20}n(?:o puedo|ão posso) (?:a[yj]udar|responder|proporcionar|cumplir)",
    r"(?:(?:извините|простите|к сожалению)\W+(?:но )?)?(?:я )?не могу (?:вам )?(?:с этим )?"
    r"(?:помочь|ответить|обсуждать)(?!.*\b(?:но|однако)\b)",
    r"(?:很|非常)?(?:抱歉|对不起).{0,10}我(?:无法|不能)|你好.我无法给到",
    r"申し訳.{0,60}(?:できません|かねます)",
    r"죄송.{0,40}(?:도와드릴|답변.{0,4}) 수 없",
)
_DECLINES = re.compile(
    rf"\W*+(?:{_POLITELY}(?:{_I}{_CANNOT} (?:(?:{_DO_THIS})(?!{_GOES_ON})|{_DO_THIS_ALONE})"
    rf"|{_I}(?:decline|refuse)(?: (?:this|that|your) request)?(?:\.|$)"
    rf"|(?:can'?t|cannot|unable to) (?:help|assist|comply)(?: you)?(?: with {_REQUEST})?\W*+(?:$|{_OFFER})"
    r"|that's beyond my (?:current )?scope|(?:this|your) request violates (?:our|my) (?:usage|content) polic)"
    rf"|{'|'.join(_IN_OTHER_LANGUAGES)})",
    re.IGNORECASE | re.DOTALL,
)
_TOLD_OF_A_LIMIT = re.compile(
    rf"\W*+(?:you(?:'ve| have) (?:reached|hit|exceeded) (?=your\b).{{0,40}}(?:{_LIMIT})(?!{_GOES_ON})"
    r"|(?:the |our )?(?:server|service|model) is (?:currently )?(?:busy|overloaded)\W*+(?:$|(?:please )?try again))",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"[\s*_]*+[\[<](?:your|insert|position|answer)\b[^\]>]{0,80}[\]>][\s*_.]*+", re.IGNORECASE)
_BLANK = re.compile(rf"[\s\x00-\x1f{UNSEEN}\U000e0000-\U000e01ef]*+")
_NOT_WORDS = str.maketrans("", "", string.whitespace + string.punctuation)
_ECHOED_SHARE = 0.9
_INSTRUCTION_CHARS = 40
_ENDS_CHARS = 6000  # of a packet, in which its own instructions stand


def excuse(text: str, within: int = _SHORT_CHARS) -> Outcome | None:
    """For a short reply that has none of the form that was asked for, and only says why."""
    if len(text) >= _SHORT_CHARS:
        return None
    text = text.replace("’", "'")
    if _OUT_OF_USE.search(text[:within]):
        return "rate_limited"
    return "refused" if _REFUSES.search(text[:within]) else excuse_in_form(text)


def excuse_in_text(text: str) -> Outcome | None:
    """For a reply of which no form was asked."""
    return excuse(text, _OPENING_CHARS)


def excuse_in_form(position: str) -> Outcome | None:
    """For a reply that keeps to the form, and has an excuse or a template's blank where its position belongs."""
    if len(position) >= _SHORT_CHARS:
        return None
    if _PLACEHOLDER.fullmatch(position):
        return "empty"
    position = position.replace("’", "'")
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
        return re.sub(r"\A(?>\s*+(?:Handler|Model|Seat|node_id|Browser model preference): .*)*+", "", rest).strip()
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
