"""Tells a seat's answer from what stands around it: its reasoning, its comments and what it quotes."""

import re
from collections.abc import Iterator

from ask.panel.markdown import lines_of, with_fences

_NAMES = "(?:seed:)?think|thinking|thoughts?|reasoning|scratchpad|analysis"
_OPENS = (
    rf"<(?:{_NAMES})(?: [^<>\n]{{0,80}})?>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
    r"|<\|START_THINKING\|>|<\|channel>thought"
)
# "Thinking..." opens nothing, since some sites print it above an answer and never close it. Its end is enough.
_CLOSES = (
    rf"</(?:{_NAMES}) ?>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    r"|<\|END_THINKING\|>|<channel\|>|\[BEGIN FINAL RESPONSE\]|\.(?<![^\n]\.)\.\.done thinking\."
)
_AROUND_THE_ANSWER = re.compile(
    r"\A<\|START_RESPONSE\|>|(?:<\|END_RESPONSE\|>|\[END FINAL RESPONSE\](?:\s*+<\|end\|>)?)\Z"
)
_OPENING_BLOCK = re.compile(rf"[\s\ufeff\u200b]*+(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(rf"`[^`\n]*+`|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})", re.IGNORECASE)
_ANSWER_BEGINS = re.compile(r"[\s#*_`]*+(?:POSITION|CHOICE|VERDICT|\{)")
_QUOTING = "blockquote|details|pre|q|del|s|quote|reflection"
_ASIDE = re.compile(
    rf"`[^`\n]*+`|(?P<opens><!--|{_OPENS}|<(?:{_QUOTING})>|^ *+/\*(?=\s|$))"
    rf"|(?P<closes>-->|{_CLOSES}|</(?:{_QUOTING})>|\*/)",
    re.IGNORECASE,
)


def without_reasoning(reply: str, prompt: str = "") -> str:
    """The reply less the reasoning that opens it. Some servers leave out the opening tag, so a closing one is enough.

    That does not hold for a tag that is in the `prompt`, since the seat may only be repeating it.
    """
    start = 0
    while block := _OPENING_BLOCK.match(reply, start):
        start = block.end()
    text = reply[start:].replace("\r\n", "\n")
    ends = dict(unopened_tags(text))
    text = text[max((end for tag, end in ends.items() if tag not in prompt), default=0) :].strip("\ufeff").strip()
    return _AROUND_THE_ANSWER.sub("", text).strip()


def unopened_tags(text: str) -> Iterator[tuple[str, int]]:
    """Each tag that closes reasoning which no tag opened, and where it ends. One in code or a sentence is a word."""
    if not re.search(_CLOSES, text, re.IGNORECASE):
        return
    start, is_open = 0, False
    for line, in_code in with_fences(lines_of(text)):
        for tag in () if in_code or line.lstrip().startswith(">") else _TAG.finditer(line):
            if tag["closes"] and not is_open:
                in_a_sentence = tag.start() > 0 and line[tag.start() - 1] in " \t\"'“‘(「"
                if not in_a_sentence or _ANSWER_BEGINS.match(text, start + tag.end()):
                    yield tag[0], start + tag.end()
            is_open = bool(tag["opens"]) or (is_open and not tag["closes"])
        start += len(line) + 1


def with_asides(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it begins inside code, a comment, a block of reasoning or a quoting tag."""
    closers = (mark.start() for mark in _ASIDE.finditer(text) if mark["closes"])
    start, depth, last_closer = 0, 0, max(closers, default=-1)
    for line, in_code in with_fences(lines_of(text)):
        aside, indent = in_code or depth > 0, len(line) - len(line.lstrip())
        for mark in () if in_code else _ASIDE.finditer(line):
            if mark["closes"]:
                depth = max(depth - 1, 0)
            elif mark["opens"] and mark.start() <= indent:
                depth += 1
                aside = aside or not _ASIDE.search(line, mark.end())
            elif mark["opens"] and start + mark.end() <= last_closer:  # with no end it is a word of its sentence
                depth += 1
        yield line, aside
        start += len(line) + 1
