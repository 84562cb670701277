"""Decides from a server's finish reasons whether a reply is whole."""

import re
from collections.abc import Collection

from ask.records.call import Failure, Reply, Usage

_FINISHED = {"stop", "eos", "completed", "end_turn", "stop_sequence"}
_DECLINED = re.compile(
    r"content.?filter|refus|safety|recitation|prohibited|block|spii|sensitive|guardrail|moderat|toxic", re.IGNORECASE
)
_OUT_OF_ROOM = re.compile(r"length|max.*token|token.*limit|context.?window|^limit$", re.IGNORECASE)
_FAILED = re.compile(
    r"error|fail|abort|cancel|time.?out|timed.?out|overload|interrupt|insufficient_system_resource", re.IGNORECASE
)
_UNFINISHED = re.compile(r"incomplete|truncat|pause|tool.?(use|call)|function.?call", re.IGNORECASE)

_TAIL_CHARS = 200
_CHECK_LINE = re.compile(r"[a-z]+\d{4}\W+(and\W+)?[a-z]+\d{4}\W*\Z", re.IGNORECASE)
_SENTENCE_END = re.compile(r"""([.!?。！？؟।][)\]"'”’»」）*_`]*|```)\Z""")
_LIST_NUMBER = re.compile(r"\n\s*\d+\.\Z")
_JSON_OPENING = re.compile(r"(```\w*\s*)?\{")
_JSON_STRING = re.compile(r'"(?>[^"\\]|\\.)*+"?', re.DOTALL)


class Ending:
    """What a server has said of how its reply ended. A bad ending is never replaced by a later one."""

    def __init__(self) -> None:
        self.reason = ""
        self._is_bad = False
        self._native = ""
        self._went_on = False

    @property
    def is_final(self) -> bool:
        """Whether no more text is to be expected. A few servers put `stop` on every chunk, so theirs says nothing."""
        return self._is_bad or bool(self.reason and not self._went_on)

    def hear(self, reason: object, native: object = None) -> None:
        """A gateway gives its own reason and the vendor's `native` one, and may say `stop` whatever the vendor said."""
        if self._is_bad:
            return
        self._native = str(native or self._native)
        if reason and str(reason) not in _FINISHED:
            self.reason, self._is_bad = f"{reason}: {native}" if native and native != reason else str(reason), True
        elif any(kind.search(self._native) for kind in (_DECLINED, _OUT_OF_ROOM, _FAILED, _UNFINISHED)):
            self.reason, self._is_bad = self._native, True
        elif reason:
            self.reason = str(reason)

    def go_on(self) -> None:
        """More text has come, so a good ending that came before it was not the end."""
        if self.reason and not self._is_bad:
            self.reason, self._went_on = "", True

    def judge(self, reply: Reply, caps: Collection[int], *, reasoned: bool, wants_json: bool) -> Reply:
        """The reply if it is whole, or else raises Failure. `caps` are those that its request carried."""
        if _DECLINED.search(self.reason):
            raise Failure("refused", f"the provider declined to answer ({self.reason})", reply=reply)
        if _OUT_OF_ROOM.search(self.reason):
            raise _out_of_room(reply, self.reason)
        if _FAILED.search(self.reason):
            detail = f"the provider gave up on the reply ({self.reason}); retry later"
            raise Failure("failed", detail, reply=reply, retry_after=0)
        if self._is_bad:
            raise Failure("cut_off", f"the reply stopped at {self.reason!r}", reply=reply)
        if not self.reason:
            how = "text came after the finish reason" if self._went_on else "the stream closed with no finish reason"
            raise Failure("cut_off", how, reply=reply)
        if cap := _cap_reached(reply.usage or Usage(), caps):
            if _stops_short(_answer_in(reply.text), wants_json):
                raise _out_of_room(reply, f"it stops short at exactly {cap:,} tokens, though it says {self.reason}")
            warning = f"the reply ended exactly at its token cap of {cap:,}, so its end may be missing"
            return reply.model_copy(update={"warnings": [*reply.warnings, warning]})
        if not reply.text.strip():
            detail = "only reasoning came back" if reasoned else "the reply was empty"
            unusual = self._native and self._native.lower() not in _FINISHED
            raise Failure("empty", f"{detail} ({self._native})" if unusual else detail, reply=reply)
        return reply


def _out_of_room(reply: Reply, sign: str) -> Failure:
    if not _answer_in(reply.text):
        detail = f"the token cap was spent on reasoning before any answer ({sign}); raise max_tokens or lower effort"
        return Failure("empty", detail, reply=reply)
    return Failure("cut_off", f"the reply hit its token cap ({sign}); raise max_tokens", reply=reply)


def _cap_reached(usage: Usage, caps: Collection[int]) -> int | None:
    """Servers differ on whether reasoning counts towards the cap."""
    written = usage.output_tokens or 0
    return next((cap for cap in caps if cap in (written, written - (usage.reasoning_tokens or 0))), None)


def _answer_in(text: str) -> str:
    if text.lstrip().startswith("<think"):
        text = text.partition("</think")[2].partition(">")[2]
    return text.strip()


def _stops_short(text: str, wants_json: bool) -> bool:
    """Whether the text ends anywhere but at the end of its JSON, its check line or a sentence."""
    tail = text[-_TAIL_CHARS:]
    if _CHECK_LINE.search(tail):
        return False
    if "{" in text and (wants_json or _JSON_OPENING.match(text)):
        structure = _JSON_STRING.sub("", text[text.index("{") :])
        return structure.count("{") > structure.count("}")
    return text.count("```") % 2 == 1 or not _SENTENCE_END.search(tail) or bool(_LIST_NUMBER.search(tail))
