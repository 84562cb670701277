"""Reads the condition on a vote: a CONDITION line in the position, or words such as "only if" on the CHOICE line."""

import re
from collections.abc import Mapping

from ask.panel.markdown import LIST_MARKER, UNSEEN, lines_of

_MARKS = rf"(?></?(?:b|i|em|strong)>|[*_`{UNSEEN}])*+"
_LEAD = rf" {{0,3}}(?:\|\s*+|(?:[-*+•]|\d[.)])\s++|#{{1,6}}\s*+)?{_MARKS}"
_GLOSS = r"(?: #?\d| ?\([\w -]{1,20}\)| (?i:for (?:merging|approval|(?:my|this) vote)))?"
_JOINT = rf"{_GLOSS}{_MARKS}(?:\s?[:：|=]|\s[—–-]\s|\s*+$)(?:[*_]++(?=\s|$))?\s*+"
_NAME = r"(?i:(?:my |only |one |two )*+(?:pre-?)?condition(?:s|al(?: on)?(?=\W*:))?)"
# In the middle of a line, only capitals make the word a label.
_LABEL = re.compile(
    rf"^{_LEAD}(?:{_NAME}{_JOINT}|CONDITION{_MARKS} (?=[a-z]))|(?<=[\s(])(?<!\w\s)[*_]*+CONDITIONS?{_JOINT}"
)
_CHOICE = re.compile(rf"{_LEAD}(?:\w+ )?CHOICE\b", re.IGNORECASE)
_PROVIDED = (
    r"only (?:if|after|once|when|with)|provid(?:ed|ing) that|(?:as|so) long as|not (?:before|until)"
    r"|(?:on|with|under) (?:the |these |a |one |two )?(?:conditions?|proviso|caveat)"
    r"|(?<!not )(?:condition(?:al|ed)|contingent|dependent) (?:up)?on"
)
_ALWAYS = rf"{_PROVIDED}|(?<!\w\s)condition(?:s?(?=\W*:)|al(?:ly)?(?! \w))|but [^.;]{{1,200}} first"
# These set a condition only where they open a clause, since a reason may use them too: "it fails if Redis restarts".
_OPENING = r"if|unless|once|after|when|until|provided|providing|assuming|pending|subject to"
# A sentence that is only a condition. With a comma it has a point of its own: "Assuming 40 jobs a second, it fits."
_FRAGMENT = rf"(?i:{_PROVIDED}|provided|assuming|subject to|unless|(?<=\()if)\b(?=[^,.]{{0,400}}+(?:\.|$))"
_WORDS = re.compile(
    rf"\b(?i:{_ALWAYS})\b|(?:^|(?<=[,;(—–-]))[\s*_]*+(?:but )?(?P<opening>{_OPENING}|{_OPENING.upper()})\b"
    rf"|(?<!\w\s)(?<!\w)(?=[A-Z]){_FRAGMENT}"
)
_BELOW_VOTE = re.compile(rf"[\s*_(-]*+(?i:but )?(?={_FRAGMENT})")
_STILL_SETS_ONE = re.compile(rf"\w+, (?:but )?(?:{_PROVIDED}|provided)\b", re.IGNORECASE)  # "None, provided it passes"
_REASON = re.compile(r"\b(?:because|since)\b|[.!]\s", re.IGNORECASE)
_NONE = re.compile(
    r"[\W_]*+(?:(?:none|n/?a|no|nothing|unconditional|(?:i (?:have|set) )?no conditions?|not applicable"
    r"|keine|aucune|ninguna|nenhuma|nessuna|нет|无|無|なし|없음)"
    r"(?: needed| required)?[*_]*+(?:\s?[.,;:(—–].*|\s-\s.*)?)?[\W_]*+",
    re.IGNORECASE | re.DOTALL,
)
_QUOTES_A_SOURCE = re.compile(r"\b(?:says?|said|reads?|wrote|contains?|holds this line)[*_]*+[:：]\W*+$", re.IGNORECASE)
_MOST = 20  # conditions of one seat; a model that writes more is stuck in a loop


class Conditions:
    """Takes the lines of a seat's own position in turn."""

    def __init__(self, text: str, options: Mapping[str, str]) -> None:
        self._text, self._options = text, options
        self._spans: list[tuple[int, int]] = []
        self._above = ""
        self._above_end = -1  # where the line above ends
        self._vote_end: int | None = None  # where the line that has the vote ends

    def take(self, start: int, line: str, vote_end: int | None) -> None:
        """`vote_end` is where a clear vote that begins on this line ends, which may be on a line below."""
        if not line.strip() or len(self._spans) > _MOST or line.lstrip().startswith((">", "<!--")):
            return
        end = start + len(line)
        if vote_end is not None:
            self._on_vote_line(vote_end, vote_end + len(next(lines_of(self._text[vote_end : vote_end + 2000]))))
        elif _QUOTES_A_SOURCE.search(self._above[-100:]):
            pass
        elif label := _CHOICE.match(line):  # the seat will restate its vote, and its condition must not be lost
            self._on_vote_line(start + label.end(), end)
        elif label := _LABEL.search(line):
            self._spans.append((start + label.end(), end))
        elif self._goes_on(start, line):
            self._spans[-1] = (self._spans[-1][0], end)
        elif self._above_end == self._vote_end and (lead := _BELOW_VOTE.match(line)):
            self._spans.append((start + lead.end(), end))
        self._above, self._above_end = line, end

    def result(self) -> str | None:
        """The seat's exact words. Several conditions stand on a line each."""
        said = (_trimmed(self._text[start:end]) for start, end in self._spans)
        real = (words for words in said if _STILL_SETS_ONE.match(words) or not _NONE.fullmatch(words))
        return "\n".join(dict.fromkeys(real)) or None

    def _on_vote_line(self, start: int, end: int) -> None:
        tail, self._vote_end = self._text[start:end], end
        if label := _LABEL.search(f"({tail}"):
            self._spans.append((start + label.end() - 1, end))
            return
        for found in _WORDS.finditer(tail):
            at = found.start("opening") if found["opening"] else found.start()
            in_a_reason = found["opening"] and _REASON.search(tail, 0, at)
            phrase = tail[at : at + 20].casefold().rstrip(" .)*")
            if not (in_a_reason or any(phrase in option.casefold() for option in self._options.values())):
                self._spans.append((start + at, end))
                return

    def _goes_on(self, start: int, line: str) -> bool:
        """Whether this line belongs to the condition above it: as its value, an item of it, or the rest of it."""
        if not self._spans or self._spans[-1][1] != self._above_end:
            return False
        begun = self._spans[-1][0]
        if begun == self._above_end or self._above.rstrip("*_").endswith((":", "：")):
            return True
        is_list = LIST_MARKER.match(self._above.lstrip()) and begun < self._above_end - len(self._above)
        if LIST_MARKER.match(line.lstrip()):
            return bool(is_list)
        return start - self._above_end < 4 and line.lstrip()[0].islower() and not self._above.endswith(".")


def _trimmed(words: str) -> str:
    """Without the marks that close what was opened ahead of the words."""
    words = words.strip().rstrip("| ")
    for opening, closing in (("**", "**"), ("`", "`"), ("(", ")")):
        unpaired = words.count(closing) % 2 if opening == closing else words.count(closing) > words.count(opening)
        if unpaired and words.rstrip(".").endswith(closing):
            words = words.rstrip(".").removesuffix(closing)
    return words


def without(position: str, condition: str) -> str:
    """A position less its condition, to stand beside that condition. If that is all it says, it is left whole."""
    own = [line.strip() for line in condition.split("\n") if line.strip()]
    kept = []
    for line in lines_of(position):
        if label := _LABEL.search(line):
            kept.append(line[: label.start()])
        elif not any(words in line and len(line.strip()) - len(words) < 10 for words in own):
            kept.append(line)
    return "\n".join(kept).strip() or position
