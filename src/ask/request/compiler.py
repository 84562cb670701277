"""Puts a Request together. Flags win over the brief's text, and the text wins over the roster."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ask.handlers.keys import seat_whose_key_is_in
from ask.handlers.providers import PROVIDERS
from ask.panel.markdown import one_line
from ask.records.base import now, sha256
from ask.records.errors import BadInput, NeedsInterview
from ask.records.request import Brief, Request, Settings
from ask.records.seat import Seat
from ask.request import brief as briefs
from ask.request import diff as diffs
from ask.request import text as texts
from ask.request import words
from ask.request.attachments import Attachments, project_root
from ask.request.roster import Panel
from ask.request.seats import SUBSCRIPTIONS, Seating

NO_READER = "none"

_FILE_NAME = re.compile(r"(?<![\w:/.-])(?:\.{0,2}/)?[\w.-]+(?:/[\w.-]+)*(?:/|\.[A-Za-z]\w{0,7})(?![\w/])")


@dataclass(frozen=True)
class Wanted:
    """What the user asked for, apart from the brief."""

    handlers: Sequence[str] = ()
    panel: str | None = None
    roster: str | Path | None = None
    immutable_goal: str | None = None
    options: Sequence[str] = ()
    attach_files: Sequence[str | Path] = ()
    synthesizers: Sequence[str] = ()
    repo: str | None = None
    target: str | None = None
    scillm_base_url: str | None = None
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class Subject:
    """A brief that has been read. Standard input can be read only once, and a missing goal needs a second try."""

    brief: Brief
    attachments: Attachments

    @classmethod
    def of_brief(cls, given: str | Path, wanted: Wanted) -> "Subject":
        if given == texts.STDIN and texts.STDIN in wanted.attach_files:
            raise BadInput("Standard input cannot be both the brief and an attachment. Put one of them in a file.")
        text, name = briefs.source(given)
        seating = Seating.load(wanted.roster, wanted.scillm_base_url)
        named, rest = words.leading_seats(text, seating.recognises)
        brief = briefs.parse(rest, name)
        attachments = Attachments(len(text.encode()))
        attachments.add_all(wanted.attach_files)
        return cls(brief.model_copy(update={"handlers": ", ".join(named)}) if named else brief, attachments)

    @classmethod
    def of_diff(cls, revision: str | None, wanted: Wanted) -> "Subject":
        diff = diffs.read(revision)
        attachments = Attachments(0)
        attachments.add(diff.name, diff.text)
        attachments.add_all(wanted.attach_files)
        for name in diff.withheld:
            attachments.skip(name, "may hold keys")
        for name in diff.untracked:
            attachments.skip(name, "not in the diff until you `git add` it")
        shown = ", ".join(diff.files[:3]) + (f" and {len(diff.files) - 3} more" if len(diff.files) > 3 else "")
        brief = Brief(
            objective=f"Review the change to {shown}: should it be merged?",
            immutable_goal=diffs.GOAL,
            options=list(diffs.OPTIONS),
            current_evidence=f"The output of `{diff.name}` is attached. No test was run for this review.",
            proof_boundary="A reading of the diff. It proves nothing that a test would.",
        )
        return cls(brief, attachments)


def build(subject: Subject, wanted: Wanted) -> Request:
    seating = Seating.load(wanted.roster, wanted.scillm_base_url)
    seats, panel, advice = _panel(seating, wanted, subject.brief)
    readers = choose_readers(seating, wanted.synthesizers or panel.synthesizer)
    brief = _complete(subject.brief, wanted)
    files = list(subject.attachments.files.values())
    content = brief.model_dump_json() + "".join(file.sha256 for file in files)
    project = project_root(Path.cwd())
    request = Request(
        created_at=now(),
        project=texts.name_of(project),
        repo=texts.argument(wanted.repo or project.name or "local", "--repo"),
        target=texts.argument(wanted.target, "--target") if wanted.target else brief.title,
        brief=brief,
        attachments=files,
        skipped=list(subject.attachments.skipped.values()),
        seats=seats,
        readers=readers,
        seed=sha256(content)[:16],  # so that the same brief makes the same packet
        settings=Settings(token_caps=seating.roster.token_caps).overlaid(wanted.settings),
        notice=panel.notice,
        warnings=[*advice, *subject.attachments.warnings, *_unattached(brief, [file.path for file in files])],
    )
    request = seated(request, seating)
    everyone = [*request.seats, *(request.readers or []), *request.fallbacks]
    for name, text in [("The brief", content), *((file.path, file.text) for file in files)]:
        if seat := seat_whose_key_is_in(text, everyone):
            raise BadInput(f"{name} holds the API key of seat {seat.name}, which every seat would see. Remove it.")
    return request


def choose_readers(seating: Seating, specs: Sequence[str]) -> list[Seat] | None:
    if not any(spec.strip().lower() == NO_READER for spec in specs):
        return list({seat.name: seat for seat in map(seating.seat, specs)}.values()) or None
    if len(specs) > 1:
        raise BadInput("--synthesizer none cannot stand beside a reader. Give one or the other.")
    return []


def seated(request: Request, seating: Seating, known: Sequence[Seat] = ()) -> Request:
    """The request with its fallbacks resolved. `known` seats have been through this before."""
    old = {seat.name: seat for seat in known}
    fresh = [seat for seat in (*request.seats, *(request.readers or [])) if old.get(seat.name) != seat]
    everyone = old | seating.with_fallbacks(fresh)
    everyone |= {seat.name: seat for seat in request.seats if seat not in fresh}
    seats = [everyone[seat.name] for seat in request.seats]
    readers = request.readers and [everyone[seat.name] for seat in request.readers]
    named = {seat.fallback for seat in everyone.values()} - {seat.name for seat in seats}
    fallbacks = [seat for name, seat in everyone.items() if name in named]
    return request.model_copy(update={"seats": seats, "readers": readers, "fallbacks": fallbacks})


def _complete(brief: Brief, wanted: Wanted) -> Brief:
    if goal := texts.argument(wanted.immutable_goal or "", "--immutable-goal").strip():
        brief = brief.model_copy(update={"immutable_goal": goal})
    if wanted.options:
        brief = brief.model_copy(
            update={"options": [one_line(texts.argument(each, "--option")) for each in wanted.options]}
        )
    if not brief.objective:
        raise NeedsInterview(
            "The brief has no objective. Open it with the question to decide, or with `Objective:`.",
            "objective",
            "What is to be decided?",
        )
    if not brief.immutable_goal:
        raise NeedsInterview(
            "The brief has no goal to judge answers by. Add a line `Immutable goal: …`, or pass --immutable-goal.",
            "immutable_goal",
            "What must be true of any acceptable answer?",
        )
    seen: set[str] = set()
    for option in brief.options:
        if not option or option.casefold() in seen:
            raise BadInput(f"The option {option!r} is {'given twice' if option else 'empty'}. Remove it.")
        seen.add(option.casefold())
    return brief


def _panel(seating: Seating, wanted: Wanted, brief: Brief) -> tuple[list[Seat], Panel, list[str]]:
    """The seats, the panel that they come from, and any advice on a better one."""
    roster, none = seating.roster, Panel(seats=[])
    if wanted.panel:
        seats, panel = seating.panel(wanted.panel)
        return seating.seats(wanted.handlers, beside=seats), panel, []
    if wanted.handlers:
        return seating.seats(wanted.handlers), none, []
    if named := words.split_names(brief.handlers):
        try:
            return seating.seats(named), none, []
        except BadInput as error:
            raise BadInput(
                f"In the seats that the brief names: {error} --handler and --panel override them."
            ) from error
    if any(name.lower() == "default" for name in roster.panels):
        return *seating.panel("default"), []
    if roster.seats or roster.panels:
        ways = f"--panel {next(iter(roster.panels), 'starter')}"
        raise BadInput(
            f"No seats are named, and {roster.path} has no `default` panel. Add one, or pass --handler or {ways}."
        )
    return *seating.panel("starter"), [_better_panels()]


def _better_panels() -> str:
    from ask.handlers.agents import installed_programs

    found = ["--panel openrouter (OPENROUTER_API_KEY is set)"] if os.environ.get("OPENROUTER_API_KEY") else []
    if programs := installed_programs():
        found.append(f"--panel {SUBSCRIPTIONS} (found {', '.join(programs)})")
    keys = [
        name
        for name, row in PROVIDERS.items()
        if row.hosted and name != "openrouter" and os.environ.get(row.key_envs[0])
    ]
    if keys:
        found.append(f"`init`, which writes a roster for your keys to {', '.join(keys)}")
    return f"For real advice use {' or '.join(found or ['--panel openrouter with a key', '--panel local'])}."


def _unattached(brief: Brief, attached: list[str]) -> list[str]:
    named = [name.removeprefix("./") for name in _FILE_NAME.findall(brief.target_files[:20_000]) if len(name) > 3]
    absent = [name for name in dict.fromkeys(named) if not any(f"/{name}" in f"/{path}" for path in attached)]
    if not absent:
        return []
    return [f"Named as targets but not attached, so no seat can see them: {', '.join(absent[:10])}. Use --attach-file."]
