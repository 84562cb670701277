"""Reads the words after `CHOICE:`. They name exactly one option, or they are unclear: nothing is guessed."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ask.panel.markdown import UNSEEN

OTHER, ABSTAIN = "other", "abstain"

_TAGS = r"</?(?:b|i|em|strong|code)>"
_MARKS = rf"(?:{_TAGS}|[*_`\"'“”‘’«»「」\\{UNSEEN}])"
_LATEX = r"\$|\\(?:boxed|text(?:bf|tt)?|math(?:bf|rm))\{"
CHOOSES = r"I (?:now )?(?:choose|pick|select|recommend|prefer|vote(?: for)?|go with)"
_OPENING = re.compile(rf"(?>{_LATEX}|{_MARKS}|[\s✅☑✔]|[\[(<](?=\s?opt)|{CHOOSES} )*+", re.IGNORECASE)
_CLOSING = re.compile(rf"(?>{_MARKS}|[\])>}}$✅☑✔]|\s(?=[✅☑✔]))*+")
_ID = re.compile(
    r"(?<![^\W_])(?P<word>opt(?:ion)?)\\?(?P<joint>[-‐‑‒–−_ ]?#?)(?P<number>\d{1,4})(?![^\W_]|[.,]\d)", re.I
)
_SPECIAL = re.compile(r"(other|abstain)(?![^\W_])", re.IGNORECASE)
_VERDICT = re.compile(r"(pass|fail)(?![^\W_])", re.IGNORECASE)
_PLACE = re.compile(r"#?(\d{1,4})[.)]?(?!\d)")
_LINK = re.compile(rf"(?>{_MARKS}|[\s:=.,|—–(\[（：]|(?<!\s)(?<!\()-|-(?!\d))*+")  # between an id and the option's text
_SEPARATOR = re.compile(r"\s*+(?:[(\[（—–|：，；。]|[:;,.!](?=\W|$)|-++(?=\s|$)|<!--|<br)|\s*+$")
_TRIMMINGS = re.compile(r"[*_`.:;,!|—–：，；。-]*+(?>\s++[.:;,|—–-]++)*+\s*+")
_RANGE = re.compile(r"(?:,\s?|[–—])\d")
_UNIT = re.compile(r" [^\W\d]++(?=[)）.]|\s*+$)")
_REASON = (
    r"because|since|as (?:it|we|long as)|(?:but )?(?:only )?(?:if|after|once|when)|(?:but )?provided|assuming|unless"
    r"|until|due to|given|pending|subject to|on (?:the )?condition|(?-i:HOLD|REVISE|CONDITION)"
)
_GIVES_A_REASON = re.compile(rf"\b(?:{_REASON})\b", re.IGNORECASE)
_FOLLOWS = re.compile(rf"\s++[*_]*+(?:{_REASON}|with|for|but|as)\b", re.IGNORECASE)
# Beside a reason, these are the ways in which words after an id plainly stand by it.
_SUPPORTS = re.compile(
    r"(?:it|this|there|we|(?:but )?with|for now|(?:\w+ )?confidence|recommended|preferred|final|revised|unchanged"
    r"|(?:high|medium|moderate|low)(?=\W*+$)|\d+(?=%)"
    r"|(?:the )?(?:best|safe(?:r|st)|simple(?:r|st)|cheape(?:r|st)|faste(?:r|st)))\b",
    re.IGNORECASE,
)
_NEW_SENTENCE = re.compile(r"[.!]\s++[*_]*+[^\W\da-z]|。")
_AFTER_BOLD = re.compile(r"[\s—–:-]++[*_]*+[^\W\da-z]")
# Ahead of any reason, these weigh one option against another. Within a reason they may be about anything.
_WEIGHS = re.compile(
    r"\b(?:too|overkill|avoid|runner-up|fallback|last resort|tied?|second|third|(?:this|that|other) one"
    r"|but(?! with)|for \w+(?:[,;]| and) [\w ]{1,40} for)\b",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\b(?:actually|otherwise|make that|I meant?|abstain\w*+|placeholder|no (?:\w+ )?preference|undecided"
    r"|(?:not|n['’]t|unable)\b[\w ]{0,40}\b(?:decide|choose|judge))\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"[?？→⇒]|[-=]>|~~|^\W*+(?:or|and/or|vs|versus|maybe|perhaps|possibly)\b"
    r"|(?:\bnot|n['’]t|\bnever|\bno|\bnope|(?<!\w )\bwait)[*_]*+\s*+(?:[,.;:!)—–]|-\s|$)"
    r"|(?:\bnot|n['’]t|\bnever)\s++(?:\w++\s++)?(?:this|that|it|my|mine|choose|pick|recommend\w*+|viable|acceptable)\b"
    r"|\b(?:wrong|mistake|reject(?:ed)?|retract\w*+|withdraw\w*+|scratch that|ruled out|worst(?![- ]case)"
    r"|second thoughts?|changed my mind|planted|injected|disagree|ignored?)\b",
    re.IGNORECASE,
)
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COMMON_WORDS = "a an and as at be but by for from in into is it its no not of on or our the to use we with"
_COMMON = frozenset(_COMMON_WORDS.split())
_GLOSS_WORDS = 6
_LONGEST_TAIL = 2000  # a CHOICE line that runs on for longer is an essay, and is not searched for second thoughts


class Named(NamedTuple):
    vote: str | None  # None: it begins with an option, but is unclear
    length: int = 0  # how much of the words it takes; the rest is the seat's reasons


UNCLEAR = Named(None)


def named(words: str, options: Mapping[str, str]) -> Named | None:
    """None if the words do not begin with an option at all."""
    start = _end(_OPENING, words, 0)
    written = _written(words, start, options) or _written(words, 0, options)
    special, by_id = _SPECIAL.match(words, start), _ID.match(words, start)
    if by_id and _is_exact(by_id) and by_id[0].lower() in options:
        return _with_tail(by_id[0].lower(), words, by_id.end(), options, by_id=True)
    if written:
        vote, end = written
        place = by_id or _PLACE.fullmatch(words, start, end)
        # "3" may be the option that reads 3 or the third one, and "other" an option or none of them.
        rival = f"opt-{int(place[place.lastindex or 0])}" if place else vote
        if vote is None or (rival != vote and rival in options) or (special and special.end() == end):
            return UNCLEAR
        return _with_tail(vote, words, end, options, by_id=False)
    if special:
        return _special(special[1].lower(), words, special.end(), options)
    if place := by_id or _PLACE.match(words, start):
        vote = f"opt-{int(place[place.lastindex or 0])}"
        confirmed = (text := _written(words, _end(_LINK, words, place.end()), options)) and text[0] == vote
        rivals = (text for name, text in options.items() if name != vote)
        could_be_text = not (by_id and by_id["word"].lower() == "opt") and (
            not by_id or any(vote.removeprefix("opt-") in _words(text) for text in rivals)
        )
        if vote not in options or (could_be_text and not confirmed):
            return UNCLEAR
        if not by_id and words[_end(_LINK, words, place.end()) :][:1].isdigit():  # "3-5 replicas" is a range
            return UNCLEAR
        return _with_tail(vote, words, place.end(), options, by_id=bool(by_id))
    return None


def verdict(words: str) -> Named | None:
    """The same for a critique, whose options are PASS and FAIL. In its reasons, tests may well pass and fail."""
    if not (found := _VERDICT.match(words, _end(_OPENING, words, 0))):
        return None
    vote, tail = found[1].lower(), words[_end(_CLOSING, words, found.end()) :]
    rival = "FAIL" if vote == "pass" else "PASS"
    doubted = (
        rival in tail or re.search(rf"[,;] (?:\w+ )?{rival}\W*$", tail, re.I) or (vote == "pass" and is_hedged(tail))
    )
    return UNCLEAR if doubted or not (_SEPARATOR.match(tail) or _FOLLOWS.match(tail)) else Named(vote, len(words))


def ids_in(words: str) -> set[str]:
    return {f"opt-{int(found['number'])}" for found in _ID.finditer(words)}


def opening(words: str, options: Mapping[str, str]) -> str | None:
    """The option with which the words begin, whatever they go on to say of it."""
    start = _end(_OPENING, words, 0)
    if by_id := _ID.match(words, start):
        return f"opt-{int(by_id['number'])}"
    written = _written(words, start, options)
    return written[0] if written and re.match(r"\W*$|[^\w\s]| instead", words[written[1] :]) else None


def mentioned(words: str, options: Mapping[str, str]) -> set[str]:
    """The options that the words speak of: by id, by whole text, or by a word that only one option has."""
    said, texts = _words(words) - _COMMON, {name: _words(text) for name, text in options.items()}
    shared = Counter(word for text in texts.values() for word in text)
    return ids_in(words) | {
        name
        for name, text in texts.items()
        if _pattern(options[name]).search(words) or any(shared[word] == 1 for word in text & said)
    }


def is_hedged(words: str) -> bool:
    """Whether what follows a vote takes it back, or doubts it."""
    return len(words) > _LONGEST_TAIL or bool(_HEDGE.search(words))


def _is_exact(found: re.Match[str]) -> bool:
    return (found["word"].lower(), found["joint"]) == ("opt", "-")


def _end(pattern: re.Pattern[str], words: str, start: int) -> int:
    return found.end() if (found := pattern.match(words, start)) else start


@lru_cache(maxsize=256)
def _pattern(option: str) -> re.Pattern[str]:
    """An option's text in any case and formatting. Its symbols count, since C, C++ and C# are three options."""
    pieces = re.findall(r"[^\W_]+|\S", re.sub(_MARKS, " ", option).strip().rstrip(".。") or option)
    body = rf"(?>{_MARKS}|\s)*+".join("[-‐‑–—−]" if piece in "-‐‑–—−" else re.escape(piece) for piece in pieces)
    return re.compile(rf"(?<![^\W_]){body}(?![^\W_]|[+#]|[.,-]\d)", re.IGNORECASE)


def _written(words: str, start: int, options: Mapping[str, str]) -> tuple[str | None, int] | None:
    """The option whose whole text stands at `start`, and its end. The longest wins, and two as long are no option."""
    ends = {name: found.end() for name, text in options.items() if (found := _pattern(text).match(words, start))}
    longest = [name for name, end in ends.items() if end == max(ends.values())]
    return (longest[0] if len(longest) == 1 else None, ends[longest[0]]) if ends else None


def _with_tail(vote: str, words: str, end: int, options: Mapping[str, str], *, by_id: bool) -> Named:
    """The vote, if the rest of its line leaves no doubt."""
    if len(words) - end > _LONGEST_TAIL or _RANGE.match(words, end):
        return UNCLEAR
    after = _end(_LINK, words, _end(_CLOSING, words, end))
    if repeated := _written(words, after, options):
        if _end(_pattern(options[vote]), words, after) == repeated[1]:  # even if another option reads the same
            end = _end(_UNIT, words, repeated[1]) if options[vote].isdigit() else repeated[1]
        elif repeated[0] is not None:
            return UNCLEAR
    if not by_id and (found := _ID.match(words, _end(_LINK, words, _end(_CLOSING, words, end)))):
        if ids_in(found[0]) != {vote}:
            return UNCLEAR
        by_id, end = True, found.end()
    closed = _end(_CLOSING, words, end)
    tail, ends_bold = words[closed:], words[:closed].count("**") == 1 and words[:closed].endswith("**")
    if ids_in(tail) - {vote} or _speaks_of_another(tail, vote, options) or is_hedged(tail) or _UNDECIDED.search(tail):
        return UNCLEAR
    if not _stands_by(options[vote], tail, by_id=by_id, ends_bold=ends_bold):
        return UNCLEAR
    return Named(vote, _end(_TRIMMINGS, words, closed) if re.search(r"\w", _ID.sub("", tail)) else len(words))


def _stands_by(option: str, tail: str, *, by_id: bool, ends_bold: bool) -> bool:
    """Whether the words after a vote are of a kind that leaves it standing. Any other kind makes it unclear.

    An option's text may only be the subject of a remark, as in "Postgres — overkill here", so nothing but a reason may
    follow it. An id may also be followed by a new sentence, by support, or by some of the option's own words.
    """
    new_sentence = _NEW_SENTENCE.match(tail) or (ends_bold and _AFTER_BOLD.match(tail))
    if not (new_sentence or _SEPARATOR.match(tail) or _FOLLOWS.match(tail)):
        return False
    remark = _GIVES_A_REASON.split(re.sub(r"<br ?/?>|<!--|-->", " ", tail), maxsplit=1)[0]
    if not re.search(r"[\w❌✖✗✘🚫⛔👎]", remark):
        return True
    if not by_id or _WEIGHS.search(remark):
        return False
    remark = remark[_end(_LINK, remark, 0) :]
    gloss = _words(re.split(r"\bwith\b|\.\s", remark)[0]) - (_COMMON - {"no", "not"})
    return bool(new_sentence or _SUPPORTS.match(remark) or (gloss and gloss <= _words(option)))


def _special(vote: str, words: str, end: int, options: Mapping[str, str]) -> Named:
    """A seat that chooses none of the options may well go on to speak of them."""
    tail = words[(end := _end(_CLOSING, words, end)) :]
    if vote == ABSTAIN and not options:
        return Named(vote, _end(_TRIMMINGS, words, end))
    if not options or not (_SEPARATOR.match(tail) or _FOLLOWS.match(tail)):
        return UNCLEAR
    if ids_in(tail) and (is_hedged(tail) or len(_words(_ID.sub("", tail))) < 2):
        return UNCLEAR
    return Named(vote, _end(_TRIMMINGS, words, end))


def _speaks_of_another(tail: str, vote: str, options: Mapping[str, str]) -> bool:
    """Whether it has another option's whole text, or opens with a few words that fit only another."""
    own, rivals = _words(options[vote]), [text for name, text in options.items() if name != vote]
    rest = _pattern(options[vote]).sub(" ", tail)
    if any(_pattern(text).search(rest) for text in rivals if _words(text) - _COMMON):
        return True
    theirs = set().union(*map(_words, rivals))
    gloss = _words(re.split(r"[,;:)]|\.\s", tail[_end(_LINK, tail, 0) :])[0])
    return (
        len(gloss) <= _GLOSS_WORDS and bool(gloss & (theirs - own - _COMMON)) and not gloss & (own - theirs - _COMMON)
    )


def _words(text: str) -> set[str]:
    return {str(_NUMBERS.index(word)) if word in _NUMBERS else word for word in re.findall(r"[^\W_]+", text.casefold())}
