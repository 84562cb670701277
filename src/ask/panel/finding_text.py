"""Takes one finding apart: its severity, its place, its words and the code that it quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ask.panel.markdown import cells, lines_of, with_fences
from ask.records.review import Severity

_LEVELS: dict[Severity, str] = {
    "critical": "critical|blocker|p0|严重",
    "high": "high|major|severe|p1|高",
    "medium": "medium|med|moderate|warning|p2|中",
    "low": "low|minor|nit|nitpick|trivial|info|p3|低",
}
_LEVEL = "|".join(_LEVELS.values())
_KIND = r"(?:[ -](?:severity|priority|risk|issues?|findings?))?"
_LABEL = r"[*_]{0,2}\s?[:：=][*_`\s]*"
_SEVERITY = re.compile(
    rf"(?:severity|priority){_LABEL}[\[(]?({_LEVEL})\b[\])]?"
    rf"|[`\\]?[\[(【](?:severity: ?)?[*_]*({_LEVEL})(?:[/–-](?:{_LEVEL}))?{_KIND}[*_]*"
    rf"(?:\s?[,;|/][\w .:%-]{{1,30}})?\\?[\])】]`?|`({_LEVEL})`(?! [a-z]+ )"
    # A bare word is a severity only before a mark or a place, since "High load drops jobs" is a sentence.
    rf"|({_LEVEL}){_KIND}(?=[*_:：,|]|\.\s|\s[—–|·(\[`-]|—|\s*$|\s\S+(?::\d|\.\w+,? (?:lines? |L)\d))"
    rf"|((?-i:CRITICAL|HIGH|MEDIUM|LOW|P[0-3]))(?=\s)",
    re.IGNORECASE,
)
_SUFFIXES = (
    "py|pyi|js|jsx|ts|tsx|mjs|go|rs|rb|java|kt|swift|c|h|cc|cpp|hpp|cs|php|sh|sql|html|css|scss|vue|md|txt|json|ya?ml"
    "|toml|ini|cfg|xml|tf|j2|erb|lock|cjs|svelte|dart|scala|kts|gradle|exs?|erl|lua|pl|hs|zig|mm?|proto|ps1"
)
_PART = r"(?>[\w.@+$~-]|\[[\w.]{1,40}\](?=[/.])|\([\w-]{1,40}\)(?=/)){1,200}+"
_PATH = rf"/?{_PART}(?>[/\\]{_PART}){{0,40}}+"
_NO_WORD_NEXT = r"(?=\d++(?! [a-z]))"  # in "42 - 404 errors are lost", the second number is no line
_RANGE = rf"~?(?P<line>\d{{1,7}})(?:(?:[-–—]|\s?[-–—]\s?(?:(?=L)|{_NO_WORD_NEXT})|\.\.| to )L?(?P<end>\d{{1,7}}))?"
_RANGE += rf"(?::\d+)?(?:, ?{_NO_WORD_NEXT}\d+(?:[-–]\d+)?(?=[\s`*:,)]))*"  # of several lines, the first is taken
_LINES = rf"(?:(?:at |on |around |near )?(?i:lines?):? |L){_RANGE}"
_NAMED = rf"(?:`(?P<spaced>[^`\n:]{{1,200}})(?=[`:])|`?(?P<path>{_PATH}))"
_PLACE = re.compile(
    rf"(?<![\w/.:@-]){_NAMED}[`*]{{0,3}}"
    rf"(?:[:：]L?|: {_NO_WORD_NEXT}|#L|[,:]? (?P<open>\()?(?:(?:at |on )?(?i:lines?):? |L)){_RANGE}"
    r"(?![A-Za-z\d_]|\.\d)(?(open)\)?)`?"
)
_LINE_FIRST = re.compile(rf"{_LINES}(?!\w)(?: (?:of|in) `?(?P<path>{_PATH})`?)?")
_LINE_FIELD = re.compile(rf"lines?{_LABEL}{_RANGE}`?", re.IGNORECASE)
_FILE = re.compile(rf"`?(?P<path>{_PATH})`?(?=[*_]*(?:[:：]\s|\s[—–|-]\s|\s[A-Z]|[:\])]?\s*$))", re.MULTILINE)
_IS_FILE = re.compile(rf".*\.(?:{_SUFFIXES})|.*/.*\.\w{{1,8}}|(?:.*/)?(?:\.\w+|[A-Z]\w*file)")
_PLACE_LABEL = re.compile(rf"(?:(?:file|location|place|path|where){_LABEL}|(?:in|at) )?[\[(]?", re.IGNORECASE)
_LINK_END = re.compile(r"\](?:\([^)\s]*\))?|\)")
_TEXT_LABEL = re.compile(rf"(?:issue|problem|description|finding|bug|details?|summary|text){_LABEL}", re.IGNORECASE)
_BEFORE_PROSE = re.compile(rf"\s*(?:[-*]\s+)?(?:[*_]*{_TEXT_LABEL.pattern})?", re.IGNORECASE)
_MARK_NAMES = "severity|priority|file|location|place|path|where|lines?|code|quote"
_FIELD = re.compile(rf"[*_]*(?:{_MARK_NAMES}){_LABEL}", re.IGNORECASE)
_ANY_FIELD = re.compile(
    rf"[*_]*({_MARK_NAMES}|issue|problem|description|trigger|impact|why|fix|suggestion|evidence|risk){_LABEL}", re.I
)
_FIX = re.compile(r"[*_]*(?:(?:suggested|proposed|possible) )?(?:fix|suggestion|should be)[*_]*:", re.IGNORECASE)
_TAG = re.compile(r"\[[\w /-]{1,30}\]\s*")  # as in "[security]", or a box to tick
_NUMBER = re.compile(r"(?:(?:finding|issue|bug) #?\d{1,3}\b|F?\d{1,3}(?=[.):]\W))[.):]?", re.IGNORECASE)
_GAP = re.compile(r"(?>[\s:：,|·—–\u2190-\u2bff\U0001f000-\U0001faff\ufe0f]|[.#*-]+(?=\s|$)|\*\*|\*(?=[\[(A-Z]))*+")
_VERB = r"(confirm|agree|withdraw|doubt|reject|refute|disagree)(?:e?d|n|s)?\b"
_STANCE = re.compile(
    rf"[\W_]*(?:{_VERB}[\W_]+(?:(?:with|{_LEVEL})[\W_]+)?finding[- ](\d{{1,5}})"
    # "Finding 1: Withdraw skips a check" is about a function of that name.
    rf"|finding(?! \d+\W+\w+ \w)[- ](\d{{1,5}})(?: \([^()]{{1,80}}\))?[\W_]+{_VERB})[\])`*_]*",
    re.IGNORECASE,
)
# More ids under the same stance, unless they open a sentence, as in "[withdraw] finding-2, finding-3 is the real one".
_MORE_IDS = re.compile(
    r"(?:(?:, and |, ?| and | & )[`*_]*(?i:finding)[- ]\d{1,5}[`*_]*){1,20}(?=[\]).:]|\s*$|\s+[A-Z—–-])[\])`*_]*"
)
_CODE_LINE = re.compile(
    r"\s*+(?:[-*>]\s+)?(?:[*_]*(?i:code|quote)[*_]*:[*_]*\s*)?(`++)"
    r"((?:(?!\1).)+|[^`]*[\s(=]`.*(?=`))\1\s*"  # the second has backticks of its own, as JavaScript may
)
_CODE_AT_END = re.compile(r"(?<=[.!?。])\s+(`+)([^`\n]+)\1\Z")
_IN_BRACKETS_AT_END = re.compile(r"\s[(\[]([^()\[\]\n]{1,200})[)\]]\.?\Z")
_READ_CHARS, _OPENING_CHARS, _MOST_CODE_LINES, _SHORT_CHARS = 20_000, 500, 40, 25


@dataclass
class Raised:
    """A finding as one seat wrote it."""

    whole: str
    text: str = ""  # an exact span of `whole`
    prose: str = ""  # all its words, with any title
    severity: Severity | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    code: list[str] = field(default_factory=list)
    stance: tuple[Literal["confirm", "withdraw"], str] | None = None  # on an earlier round's finding, with its id
    more_ids: list[str] = field(default_factory=list)  # of findings on which it takes the same stance
    statement: str = ""

    @property
    def is_marked(self) -> bool:
        return bool(self.severity or self.line or self.stance)

    @property
    def is_bare(self) -> bool:
        """It has only a severity or a place."""
        return not self.prose


def opening(line: str) -> Raised:
    """Only what opens a line: a stance, a severity or a place. Its `prose` is the rest of the line."""
    raised, line = Raised(line), line[:_OPENING_CHARS]
    raised.prose = line[_take_marks(raised, line, _take_stance(raised, line)) :]
    return raised


def field_name(line: str) -> str | None:
    """The label of a line that is one part of a finding, as "Severity: high" is. Quoted code needs none."""
    if found := _ANY_FIELD.match(line):
        return found[1].lower()
    return "code" if _CODE_LINE.fullmatch(line[:_OPENING_CHARS]) and not opening(line).is_marked else None


def read(whole: str, above: Raised | None) -> Raised:
    """`above` is the title of its group, which may give the severity or the file."""
    raised, head = Raised(whole), whole[:_READ_CHARS]
    runs = list(_row(raised, head) if cells(head) else _runs(raised, head, _take_stance(raised, head)))
    raised.prose = " ".join(run for run, _ in runs)
    bodies = [run for run, is_title in runs if not is_title] or [run for run, _ in runs] or [whole]
    raised.text = next((run for run in bodies if len(run) >= _SHORT_CHARS), bodies[0])
    if raised.line is None and (found := next(filter(_is_place, _PLACE.finditer(raised.prose)), None)):
        _take_place(raised, found)
    if above:
        raised.severity, raised.path = raised.severity or above.severity, raised.path or above.path
    return raised


def _take_stance(raised: Raised, text: str) -> int:
    """Gives where the rest begins."""
    if not (stance := _STANCE.match(text)):
        return 0
    confirms = (stance[1] or stance[4]).lower() in ("confirm", "agree")
    raised.stance = ("confirm" if confirms else "withdraw", f"finding-{int(stance[2] or stance[3])}")
    more = _MORE_IDS.match(text, stance.end()) if stance[1] else None
    raised.more_ids = [f"finding-{int(number)}" for number in re.findall(r"\d+", more[0])] if more else []
    return (more or stance).end()


def _row(raised: Raised, row: str) -> Iterator[tuple[str, bool]]:
    said = []
    for cell in cells(row) or []:
        if not (lines := re.fullmatch(f"`?L?{_RANGE}`?", cell)):
            said.append(cell[_take_marks(raised, cell, _take_stance(raised, cell)) :])
        elif raised.path:  # before the file, a number only counts the rows
            _take_place(raised, lines)
    for cell in sorted(filter(None, said), key=len, reverse=True):
        if code := _CODE_LINE.fullmatch(cell):
            raised.code.append(code[2])
        elif (written := cell.replace("|", "\\|")) in row:
            yield written, False


def _runs(raised: Raised, text: str, start: int) -> Iterator[tuple[str, bool]]:
    """Each stretch of prose, and whether it is a title. What stands between them goes into `raised`."""
    begun: int | None = None
    at = end = 0
    is_fix = False  # code that is only proposed says nothing of the place

    def close() -> Iterator[tuple[str, bool]]:
        nonlocal begun
        if begun is not None and (run := _trimmed(raised, text[begun:end])):
            yield run, False
        begun = None

    for line, in_code in with_fences(lines_of(text)):
        words = line.strip().removeprefix("- ").removeprefix("* ")
        is_head = at == 0 or _FIELD.match(words) or (begun is None and raised.line is None and _is_marks(words))
        code = None if is_head and _is_marks(words) else _CODE_LINE.fullmatch(line)
        is_fix = is_fix or bool(_FIX.match(words))
        if in_code or code or not words:
            yield from close()
            is_fence = in_code and words.startswith(("```", "~~~"))
            raised.code += [code[2] if code else line] * bool(words and not is_fence and not is_fix)
        elif is_head:
            yield from close()
            skip = _take_marks(raised, line, start if at == 0 else 0)
            title, skip = _title(line, skip)
            yield from [(title, True)] if (title := title and _trimmed(raised, title)) else []
            begun = at + skip if line[skip:].strip() else None
        elif begun is None:
            begun = at + _past(_BEFORE_PROSE, line, 0)
        at, end = at + len(line) + 1, at + len(line)
    yield from close()
    del raised.code[_MOST_CODE_LINES:]


def _title(line: str, start: int) -> tuple[str, int]:
    """The rest of a heading, or of bold text that is still open at `start`; and where the line goes on."""
    if line.startswith("#"):
        return line[start:].strip("*# "), len(line)
    if line[:start].count("**") % 2 and (end := line.find("**", start)) >= 0:
        after = line[end + 2 :]
        if re.match(r"\s+[a-z]|[\w,'’]", after) and not line[:end].endswith((".", ":")):  # it only stresses a word
            return "", start - 2 * line[:start].endswith("**")
        return line[start:end], _past(_GAP, line, end + 2)
    return "", start


def _is_marks(line: str) -> bool:
    return _take_marks(Raised(line), line, 0) == len(line)


def _take_marks(raised: Raised, line: str, at: int) -> int:
    """Read the number, the severity and the place that open a line, in any order. Gives where its words begin."""
    at = _past(_NUMBER, line, _past(_GAP, line, at))
    has_level = has_place = False  # a second is a word of the sentence, as in "[high] a.py:1 `info` is unset"
    for _ in range(4):
        at = _past(_GAP, line, at)
        starts = (at, _past(_TAG, line, at))
        places = (_place_at(line, each) for start in starts for each in (_past(_PLACE_LABEL, line, start), start))
        if not has_level and (level := _SEVERITY.match(line, starts[0]) or _SEVERITY.match(line, starts[1])):
            word = next(filter(None, level.groups())).lower()
            raised.severity = raised.severity or next(name for name in _LEVELS if word in _LEVELS[name].split("|"))
            at, has_level = level.end(), True
        elif (place := next(filter(None, places), None)) and (not has_place or place.re is _PLACE):
            _take_place(raised, place)
            at, has_place = _past(_LINK_END, line, place.end()), bool(raised.path and raised.line)
        elif found := _LINE_FIELD.match(line, at):
            _take_place(raised, found)
            at = found.end()
        else:
            break
    return _past(_TEXT_LABEL, line, _past(_GAP, line, at))


def _place_at(line: str, at: int) -> re.Match[str] | None:
    if (found := _PLACE.match(line, at)) and (_is_place(found) or found["path"]) and not _LINE_FIRST.match(line, at):
        return found if _is_place(found) or line[found.end("path")] == ":" else None
    if (found := _LINE_FIRST.match(line, at)) and not re.match(r" [a-z]", line[found.end() :]):
        return found
    return found if (found := _FILE.match(line, at)) and _IS_FILE.fullmatch(found["path"]) else None


def _is_place(found: re.Match[str]) -> bool:
    """As `src/pay.py:42` is, and `localhost:8080` and `ratio 1:2` are not."""
    return bool(_IS_FILE.fullmatch(found["spaced"] or found["path"]))


def _take_place(raised: Raised, found: re.Match[str]) -> None:
    named = found.groupdict()
    path = named.get("spaced") or named.get("path")
    raised.path = raised.path or path
    if raised.line is None:
        raised.path = path or raised.path
        raised.line, raised.end_line = (int(named[name]) if named.get(name) else None for name in ("line", "end"))


def _trimmed(raised: Raised, run: str) -> str:
    """Less the quoted code, the severity or the place that ends it."""
    run = run.strip()
    if code := _CODE_AT_END.search(run):
        raised.code.append(code[2])
        run = run[: code.start()]
    if (last := _IN_BRACKETS_AT_END.search(run)) and _is_marks(last[1]) and not last[1].isdecimal():
        _take_marks(raised, last[1], 0)
        run = run[: last.start()]
    return run if re.search(r"\w", run) else ""


def _past(pattern: re.Pattern[str], line: str, at: int) -> int:
    return found.end() if (found := pattern.match(line, at)) else at
