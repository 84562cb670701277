"""Reads a brief. Whatever belongs to no field is kept, so that every line reaches every seat."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from ask.panel.markdown import LIST_MARKER, cells, is_table_rule, one_line, with_fences, wrapped
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import INPUT_TOO_LONG, MAX_INPUT_BYTES
from ask.records.request import FIELDS, Brief
from ask.request import text as texts

_GOAL_LABELS = ("immutable goal or acceptance bar", "immutable goal", "acceptance bar", "stop condition")
_PLAIN_GOAL_LABELS = ("goal", "goals", "success criteria")  # everyday words, which count only if no other goal is given
_ALIASES = {
    "immutable_goal": _GOAL_LABELS,
    "target_files": ("target files", "target artifacts", "target files or artifacts"),
    "known_failures": ("known failures",),
    "expected_response_format": ("expected format",),
}
_STRUCTURED = (".yaml", ".yml", ".json")
_SUFFIXES = (".md", ".markdown", ".txt", ".rst", *_STRUCTURED)


def _key(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", label.lower()))


_LABELS = {_key(label): name for name, title in FIELDS.items() for label in (name, title, *_ALIASES.get(name, ()))}
_WITH_PLAIN_GOALS = _LABELS | dict.fromkeys(_PLAIN_GOAL_LABELS, "immutable_goal")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(?:\d+[.)]\s+)?(.*)")
_LABEL = re.compile(
    r" {0,3}(?P<bold>\*\*|__)?(?P<label>[^\W\d_][\w /-]{1,40}?)"
    r"(?:(?P=bold)\s?[:：]|\s?[:：](?(bold)(?P=bold)?)|(?P=bold)\s*$)\s*"
)
_GOAL_MID_LINE = re.compile(
    rf"(`[^`]*`)|(?<=\S)\s+(?=(?:\*\*)?(?:{'|'.join(_GOAL_LABELS)})(?:\*\*)?:)"
    rf"|(?P<plain>(?<=[.?!])\s+(?=(?:\*\*)?(?:{'|'.join(_PLAIN_GOAL_LABELS)})(?:\*\*)?:))",
    re.IGNORECASE,
)
_OPTION_MARKER = re.compile(
    rf"{LIST_MARKER.pattern}(?:\[[ x]\]\s+)?|\(?[A-Za-z][.)]\s+|#{{1,6}}\s+|opt(?:ion)?[ -]\w{{1,2}}(?:[:.)]| [—–-])\s+"
    r"|(?=\*\*(?:opt(?:ion)?[ -]\w{1,2}\b|\w[.)]))",
    re.IGNORECASE,
)
_RULE = re.compile(r" {0,3}(?:---+|\*\*\*+)\s*$")
_BRACKETED = r"\([^()]*\)|`[^`]*`"
_SPEAKS_JSON = re.compile(r"\s*\{\s*\"")
_SPEAKS_YAML = re.compile(r"^immutable_goal:", re.MULTILINE)


def source(given: str | Path) -> tuple[str, str | None]:
    """The brief's text and, unless it was given as text, the name of its file."""
    if isinstance(given, Path) or given == texts.STDIN or _is_file(given):
        return texts.decode(texts.read_bytes(given), texts.name_of(given)), texts.name_of(given)
    typed = texts.argument(given, "The brief")
    if len(typed) > MAX_INPUT_BYTES:
        raise BadInput(INPUT_TOO_LONG)
    if _is_meant_as_a_path(typed.strip()):
        folder = Path(typed).parent
        near = did_you_mean(typed, (str(path) for path in folder.iterdir())) if os.path.isdir(folder) else ""  # noqa: PTH112
        raise BadInput(f"There is no file {typed!r}.{near} If that is the question itself, write it as a sentence.")
    return typed, None


def _is_file(given: str) -> bool:
    return len(given) < 4096 and "\0" not in given and os.path.exists(given)  # noqa: PTH110 (it never raises)


def _is_meant_as_a_path(typed: str) -> bool:
    if "\n" in typed or len(typed) > 300:
        return False
    if typed.lower().endswith(_SUFFIXES):
        # "Review README.md" is a sentence, and "my breif.md" is not.
        return not any(map(_is_file, typed.split()[1:])) and (
            len(typed.split()) <= 3 or bool(re.match(r"[./~]", typed))
        )
    return bool(re.fullmatch(r"[\w~./\\:-]*[\w/\\]", typed, re.ASCII))


def parse(text: str, name: str | None, *, has_goal: bool = False) -> Brief:
    """`has_goal` says that a goal comes from elsewhere, so that a part labelled `Goal` stays ordinary text."""
    brief = _parse(text, name, _LABELS)
    return brief if has_goal or brief.immutable_goal else _parse(text, name, _WITH_PLAIN_GOALS)


def _parse(text: str, name: str | None, labels: Mapping[str, str]) -> Brief:
    text = texts.as_typed(text)
    suffix = Path(name or "").suffix.lower()
    inside = wrapped(text)
    if inside and inside[0] in ("yaml", "yml", "json") and text.count("```") == 2:
        return _from_mapping(text, name or "The brief", labels)
    speaks = _SPEAKS_JSON.match(text) or (_SPEAKS_YAML.search(text) and "```" not in text)
    if suffix in _STRUCTURED or (speaks and not suffix):
        return _from_mapping(text, name or "The brief", labels)
    # A brief may also be only a piece of code, so a fence with no language wraps one only if it holds a field.
    fields = (_label(line, labels)[0] for line in text.split("\n"))
    bare = inside and not inside[0] and text.count("```") == 2 and any(fields)
    if inside and (bare or inside[0] in ("md", "markdown")):
        text = text[inside[1] : inside[2]]
    return _from_lines(_goal_on_its_own_line(text, labels) if name is None else text, labels)


def _goal_on_its_own_line(text: str, labels: Mapping[str, str]) -> str:
    def broken(line: str) -> str:
        found = (m for m in _GOAL_MID_LINE.finditer(line) if not m[1] and (not m["plain"] or "goal" in labels))
        match = None if _label(line, labels)[0] == "immutable_goal" else next(found, None)
        return f"{line[: match.start()]}\n{line[match.end() :]}" if match else line

    return "\n".join(line if in_code else broken(line) for line, in_code in with_fences(text.split("\n")))


def _label(line: str, labels: Mapping[str, str]) -> tuple[str | None, str, int | None]:
    """The field that this line opens, the rest of the line, and its depth as a heading (0: a plain label)."""
    heading = _HEADING.match(line)
    words = heading[2] if heading else line
    depth = len(heading[1]) if heading else 0
    if heading and len(words) < 80 and (field := labels.get(_key(words))):
        return field, "", depth
    if label := _LABEL.match(words):
        return labels.get(_key(label["label"])), words[label.end() :], depth
    return None, line, depth if heading else None


def _from_lines(text: str, labels: Mapping[str, str]) -> Brief:
    fields: dict[str, list[str]] = {"top": [], "other": []}
    field, field_depth, after_gap, has_text = "top", 0, True, False
    for line, in_code in with_fences(text.split("\n")):
        opened, rest, depth = (None, line, None) if in_code else _label(line, labels)
        if opened:
            field, field_depth, has_text = opened, depth or 0, False
            line = rest
        elif field in ("immutable_goal", "options") and has_text and not in_code and _RULE.match(line):
            field = "other"
        elif depth is not None and field != "top":
            # A heading or label that we do not know starts a section of its own, unless it is part of this field.
            is_option = field == "options" and _OPTION_MARKER.match(line) and (depth == 0 or not field_depth)
            sibling = depth <= field_depth if depth and field_depth else has_text and (depth > 0 or after_gap)
            if sibling and not is_option:
                field = "other"
        fields.setdefault(field, []).append(line)
        after_gap, has_text = not line.strip(), has_text or bool(line.strip())

    top = fields.pop("top")
    if "".join(fields.get("objective", [])).strip():
        fields["other"][:0] = [*top, ""]
    else:
        fields["objective"] = top
    options, about = split_options(fields.pop("options", []))
    values = {name: _trimmed(lines) for name, lines in fields.items()}
    values["other"] = "\n\n".join(filter(None, [values["other"], about and f"About the options:\n{about}"]))
    return Brief(options=options, **values)


def _trimmed(lines: list[str]) -> str:
    return re.sub(r"\A\s*\n", "", "\n".join(lines)).rstrip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def are_signs(items: list[str]) -> bool:
    """Whether a list's marks are plus and minus, as in "+ 10% budget". Bullets are all alike, and seldom a plus."""
    marks = {item[:1].replace("–", "-") for item in items}  # a word processor makes a dash of a minus
    return marks == {"+", "-"} or all(re.match(r"\+\s+[\d$€£]", item) for item in items)


def split_options(lines: list[str]) -> tuple[list[str], str]:
    """The options, and any other text that stood among them."""
    marked = [(line, None if code else _OPTION_MARKER.match(line.lstrip())) for line, code in with_fences(lines)]
    items = [line for line, marker in marked if marker]
    rule = next((index for index, line in enumerate(lines) if is_table_rule(line)), None)
    if rule and not items and (rows := list(takewhile(cells, lines[rule + 1 :]))):
        about = [*lines[:rule], *lines[rule + 1 + len(rows) :]]  # the head says what the cells are
        return [one_line(" | ".join(cells(row) or [])) for row in rows], _trimmed(about)
    if not items:
        first, _, rest = _trimmed(lines).partition("\n\n")
        plain = [one_line(line) for line in first.split("\n") if line.strip()]
        return (_split_inline(plain[0]) if len(plain) == 1 else plain), rest
    signed = are_signs([line.lstrip() for line in items if _indent(line) <= _indent(items[0]) + 1])
    headed = items[0].lstrip().startswith("#")
    indent = _indent(items[0])
    options: list[list[str]] = []
    about = []
    continues = False
    for line, marker in marked:
        depth = _indent(line)
        if marker and depth <= indent + 1 and (not headed or line.lstrip().startswith("#")):
            options.append([line.lstrip()[0 if signed else marker.end() :]])
            continues = True
        elif not line.strip():
            continues = False
        elif signed and continues and depth <= indent:  # such as "no change"
            options.append([line])
        elif options and (headed or continues or depth > indent):
            options[-1].append(line)
        else:
            about.append(line)
    return list(filter(None, (one_line(" ".join(option)) for option in options))), _trimmed(about)


def _split_inline(line: str) -> list[str]:
    if _key(line) in ("none", "n a", "not stated"):
        return []
    inside = line.strip("[]").rstrip(".。")
    for separator in (r"\s*[;|；]\s*(?:or\s+)?", r",\s+(?:or\s+)?|\s+(?:or|vs\.?)\s+|[，、]", r"\s+/\s+"):
        # A comma between brackets is part of one option.
        marked = re.sub(rf"({_BRACKETED})|{separator}", lambda found: found[1] or "\n", inside)
        if len(parts := list(filter(None, marked.split("\n")))) > 1:
            return parts
    return [line]


def _from_mapping(text: str, name: str, labels: Mapping[str, str]) -> Brief:
    from ask.request import structured

    data = structured.load(text, name)
    if not isinstance(data, dict):
        raise BadInput(f"{name} must hold keys such as `objective` and `immutable_goal`. Save prose as .md or .txt.")
    structured.refuse_cut_text(data, name, r"#\d")  # a # before a letter stays a comment, as it was released
    return _of_fields(data, labels)


def field_named(key: str) -> str | None:
    return _LABELS.get(_key(key))


def is_plain_goal(key: str) -> bool:
    return _key(key) in _PLAIN_GOAL_LABELS


def of_fields(data: Mapping[str, Any], *, has_goal: bool = False) -> Brief:
    """Its values are text, or lists and mappings of text. `has_goal` is as for `parse`."""
    brief = _of_fields(data, _LABELS)
    return brief if has_goal or brief.immutable_goal else _of_fields(data, _WITH_PLAIN_GOALS)


def _of_fields(data: Mapping[str, Any], labels: Mapping[str, str]) -> Brief:
    values: dict[str, list[str]] = {"other": []}
    options: list[str] = []
    for key, value in data.items():
        field, lines = labels.get(_key(key)), list(_as_lines(value))
        if field == "options" and not isinstance(value, str):
            entries = [{label: item} for label, item in value.items()] if isinstance(value, dict) else value or []
            options += filter(None, (one_line(" ".join(_as_lines(entry))) for entry in entries))
        elif field == "options":
            found, about = split_options(lines)
            options += found
            values["other"] += [f"About the options:\n{about}"] if about else []
        else:
            values.setdefault(field or "other", []).extend(lines if field else [f"{key}:", *lines, ""])
    return Brief(options=options, **{field: _trimmed(lines) for field, lines in values.items()})


def _as_lines(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (value.rstrip() if "\n" in value else value.strip()).split("\n")
    elif value:
        entries = (
            [(f"{key}: ", item) for key, item in value.items()]
            if isinstance(value, dict)
            else [("- ", item) for item in value]
        )
        for lead, item in entries:
            first, *rest = [*_as_lines(item)] or [""]
            nested = isinstance(item, dict | list) and lead != "- "
            yield from [lead.rstrip(), f"  {first}"] if nested else [(lead + first).rstrip()]
            yield from (f"  {line}" for line in rest)
