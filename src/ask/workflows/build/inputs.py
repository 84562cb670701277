"""A build's own inputs: its folder and test command, who takes each role, and the checklist."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ask import key_gate
from ask.records.build import ROLES, BuildPlan, Checklist
from ask.records.errors import BadInput
from ask.records.limits import MAX_CHECKLIST_ITEMS, MAX_YAML_BYTES
from ask.records.seat import Seat
from ask.request import source
from ask.request import text as texts

_BUILT_IN = {"trading": ["execution_model", "trials", "benchmark", "sample_split"]}  # with what a proposer must state
_MARKER = re.compile(r"(?:[-*+•–]|\d+[.)])?\s*(?:\[[ xX]?\]\s*)?")
_NO_ITEM = re.compile(r"#|```|~~~|---+$|[^-*+•–].*:$")  # a heading, a fence, a rule, or a line that introduces a list


@dataclass(frozen=True)
class BuildOptions:
    folder: str | None = None
    test_command: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    test_timeout_s: float = 900
    passes: int = 2
    attempts: int = 3
    checklist: str | None = None

    def __post_init__(self) -> None:
        if problem := source.unknown_program(self.test_command):
            raise BadInput(f"--test-command: {problem}")

    @property
    def names_every_role(self) -> bool:
        return all(role in self.roles for role in (ROLES if self.test_command else ROLES[:2]))


def dealt(panel: Sequence[Seat]) -> dict[str, Seat]:
    """The roles in a panel's order. With two seats or more, none judges its own work."""
    places = [0, 1, 2, 3 if len(panel) > 3 else 1]
    return {role: panel[place % len(panel)] for role, place in zip(ROLES, places, strict=True)}


def plan(options: BuildOptions, roles: Mapping[str, Seat]) -> BuildPlan:
    return BuildPlan(
        roles={role: seat.name for role, seat in roles.items()},
        test_command=options.test_command and texts.argument(options.test_command, "--test-command"),
        test_timeout_s=options.test_timeout_s,
        passes=options.passes,
        attempts=options.attempts,
        checklist=None if options.checklist is None else key_gate.masked_within(checklist(options.checklist)),
    )


def checklist(given: str) -> Checklist:
    """A built-in one, or a file with one item a line, as plain text, a Markdown list or a YAML list."""
    if (name := given.strip().lower()) in _BUILT_IN:
        path = Path(__file__).with_name("checklists") / f"{name}.md"
    elif not (path := Path(given).expanduser()).exists():
        raise BadInput(f"There is no checklist or file {given!r}. The built-in one is {', '.join(_BUILT_IN)}.")
    items: list[str] = []
    for raw in texts.decode(texts.read_bytes(path, MAX_YAML_BYTES, "a checklist"), given).splitlines():
        if (line := " ".join(raw.split())) and not _NO_ITEM.match(line):
            text = _MARKER.sub("", line, count=1)
            if items and raw[0].isspace() and text == line:  # the rest of a wrapped item
                items[-1] += f" {text}"
            elif text:
                items.append(text)
        if len(items) > MAX_CHECKLIST_ITEMS:
            raise BadInput(f"{given} is past the limit of {MAX_CHECKLIST_ITEMS} checklist items. Keep fewer.")
    if not items:
        raise BadInput(f"{given} has no items. Write one on each line.")
    return Checklist(name=texts.name_of(path.stem), items=[*dict.fromkeys(items)], must_state=_BUILT_IN.get(name, []))
