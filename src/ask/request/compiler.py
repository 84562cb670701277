"""Puts a Request together. Flags win over the brief's text, and the text wins over the roster."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ask.handlers.providers import PROVIDERS
from ask.panel.markdown import one_line
from ask.records.base import now, sha256
from ask.records.errors import BadInput, NeedsInterview
from ask.records.limits import INPUT_TOO_LONG, MAX_INPUT_BYTES
from ask.records.request import Attachment, Brief, Request, Settings, Workflow
from ask.records.seat import Seat
from ask.request import brief as briefs
from ask.request import building, masking, shape, source, words
from ask.request import diff as diffs
from ask.request import text as texts
from ask.request.attachments import Attachments, project_root
from ask.request.building import WantedBuild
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
    workflow: Workflow = "roundtable"
    rounds: int = 1
    turns: int = 0
    evidence: Sequence[str | Path] = ()
    researcher: str | None = None
    research_query: str | None = None
    criteria: Sequence[str] = ()
    reviewers: Sequence[tuple[str, str]] = ()
    min_answered: int = 1
    dag_template: str | None = None
    ask_id: str | None = None
    build: WantedBuild | None = None
    seats: Sequence[Seat] = ()  # picked one by one; they sit in place of the panel's own


@dataclass(frozen=True)
class Subject:
    """A brief that has been read. Standard input can be read only once, and a missing goal needs a second try."""

    brief: Brief
    attachments: Attachments
    evidence: list[str] = field(default_factory=list)  # those of the attachments that are evidence

    def with_files(self, wanted: Wanted) -> "Subject":
        self.attachments.add_all(wanted.attach_files)
        before = len(self.attachments.files)
        self.attachments.add_all(wanted.evidence, "--evidence")
        self.evidence.extend(list(self.attachments.files)[before:])
        return self

    @classmethod
    def of_brief(cls, given: str | Path, wanted: Wanted) -> "Subject":
        if [given, *set(wanted.attach_files), *set(wanted.evidence)].count(texts.STDIN) > 1:
            raise BadInput("Standard input cannot be both the brief and an attachment. Put one of them in a file.")
        text, name = briefs.source(given)
        seating = Seating.load(wanted.roster, wanted.scillm_base_url)
        named, rest = words.leading_seats(text, seating.recognises)
        brief = briefs.parse(rest, name)
        brief = brief.model_copy(update={"handlers": ", ".join(named)}) if named else brief
        return cls(brief, Attachments(len(text.encode()))).with_files(wanted)

    @classmethod
    def of_diff(cls, revision: str | None, wanted: Wanted) -> "Subject":
        diff = diffs.read(revision)
        attachments = Attachments(0)
        attachments.add(diff.name, diff.text)
        for name, reason in diff.left_out.items():
            attachments.skip(name, reason)
        shown = ", ".join(diff.files[:3]) + (f" and {len(diff.files) - 3} more" if len(diff.files) > 3 else "")
        brief = Brief(
            objective=f"Review the change to {shown}: should it be merged?",
            immutable_goal=diffs.GOAL,
            options=list(diffs.OPTIONS),
            current_evidence=f"The output of `{diff.name}` is attached. No test was run for this review.",
            proof_boundary="A reading of the diff. It proves nothing that a test would.",
        )
        return cls(brief, attachments).with_files(wanted)


def build(subject: Subject, wanted: Wanted, after: Request | None = None) -> Request:
    """`after` is the request of a run that this one follows, whose goal and seats it takes unless it has its own."""
    seating = Seating.load(wanted.roster, wanted.scillm_base_url)
    inherits = (
        after if after and after.seats and not (wanted.handlers or wanted.panel or subject.brief.handlers) else None
    )
    named = {role: seating.seat(spec) for role, spec in wanted.build.roles.items()} if wanted.build else {}
    advice: list[str] = []
    if wanted.build and wanted.build.names_every_role:
        seats, panel = list(named.values()), Panel(seats=[])
    elif inherits:
        seats, panel = inherits.seats, Panel(seats=[], notice=inherits.notice)
    else:
        seats, panel, advice = choose_panel(seating, wanted, subject.brief)
    extra: dict[str, Any] = {}
    if wanted.build:
        roles = building.dealt(seats) | named
        files_at, doubts = source.find(wanted.build.folder, wanted.build.test_command)
        extra = {"build": building.plan(wanted.build, roles), "source": files_at}
        seats, advice = list({seat.name: seat for seat in roles.values()}.values()), [*advice, *doubts]
    workflow = "roundtable" if wanted.workflow == "chain" and len(seats) == 1 else wanted.workflow
    if workflow == "critique" and not (wanted.handlers or subject.brief.handlers):
        seats = ends_of(seats)
    readers = choose_readers(seating, wanted.synthesizers or (panel.synthesizer if workflow == "roundtable" else ()))
    reviewers = [(seating.seat(spec), criterion) for spec, criterion in wanted.reviewers]
    researcher = [seating.researcher(wanted.researcher)] if wanted.researcher else []
    names = None if readers is None else [seat.name for seat in readers]
    rounds = shape.plan_rounds(wanted.rounds, wanted.turns, names, next((seat.name for seat in researcher), None))
    if inherits:
        kept = inherits.rounds[-1].model_dump(
            include={"stand_ins"} if wanted.synthesizers else {"stand_ins", "readers"}
        )
        rounds = [plan.model_copy(update=kept) for plan in rounds]

    brief = _complete(subject.brief, wanted, after)
    files, evidence = _sourced(subject.attachments, subject.evidence)
    criteria = [one_line(texts.argument(each, "--criterion")) for each in wanted.criteria] + [c for _, c in reviewers]
    project = project_root(Path.cwd())
    request = Request(
        created_at=now(),
        project=texts.name_of(project),
        repo=texts.argument(wanted.repo or project.name or "local", "--repo"),
        target=texts.argument(wanted.target, "--target") if wanted.target else brief.title,
        workflow_mode=workflow,
        dag_template=wanted.dag_template,
        brief=brief,
        attachments=files,
        skipped=list(subject.attachments.skipped.values()),
        roster=inherits.roster if inherits else seating.origin,
        roster_key_variables=seating.roster.key_variables,
        seats=seats,
        others=list(inherits.everyone.values()) if inherits else [],
        rounds=rounds,
        evidence=evidence,
        research_query=one_line(texts.argument(wanted.research_query or "", "--research-query")) or None,
        criteria=[*dict.fromkeys(filter(None, criteria))] or [one_line(brief.immutable_goal)] * (workflow == "compete"),
        reviewers=[(seat.name, criterion) for seat, criterion in reviewers],
        min_answered=wanted.min_answered,
        # The same brief makes the same packet, and a follow-up keeps the seats' letters.
        seed=inherits.seed if inherits else _seed(brief, files),
        settings=seating.roster.capped(wanted.settings),
        notice=panel.notice,
        **extra,
        warnings=[*advice, *subject.attachments.warnings, *_unattached(brief, [file.path for file in files])],
    )
    newcomers = [
        *(seat for seat in seats if not (inherits and seat in inherits.seats)),
        *(readers or []),
        *researcher,
        *(seat for seat, _ in reviewers),
    ]
    request = seated(
        request, seating, newcomers, fixed=[seat.name for seat in seats if inherits and seat in inherits.seats]
    )
    flags = {
        "--rounds": wanted.rounds > 1,
        "--synthesizer": readers,
        "--criterion": wanted.criteria,
        "--reviewer": reviewers,
    }
    shape.require_fit(request, [flag for flag, given in flags.items() if given])
    return request


def with_brief(request: Request, brief: Brief, wanted: Wanted) -> Request:
    """The same seats, files and settings, for another brief."""
    brief = _complete(brief, wanted, None)
    files = (*request.attachments, *request.evidence)
    if len(brief.model_dump_json().encode()) + sum(file.bytes for file in files) > MAX_INPUT_BYTES:
        raise BadInput(INPUT_TOO_LONG)
    update = {
        "created_at": now(),
        "brief": brief,
        "target": request.target if wanted.target else brief.title,
        "seed": _seed(brief, request.attachments),
        "warnings": [*request.warnings, *_unattached(brief, [file.path for file in request.attachments])],
    }
    return masking.masked(request.model_copy(update=update))


def _seed(brief: Brief, files: Sequence[Attachment]) -> str:
    return sha256(brief.model_dump_json() + "".join(file.sha256 for file in files))[:16]


def more_evidence(request: Request, paths: Sequence[str | Path]) -> dict[str, Any]:
    """The fields of the request that change when these files are added as evidence, or read again."""
    added = Attachments(sum(file.bytes for file in (*request.attachments, *request.evidence)))
    added.add_all(paths, "--evidence")
    return {
        "evidence": [*(file for file in request.evidence if file.path not in added.files), *_sourced(added, ())[0]],
        "skipped": [*(file for file in request.skipped if file.path not in added.files), *added.skipped.values()],
        "warnings": [*request.warnings, *added.warnings],
    }


def _sourced(read: Attachments, evidence: Collection[str]) -> tuple[list[Attachment], list[Attachment]]:
    """The attachments and the evidence, each with the place where `export --check` will look for it."""
    files = []
    for file in read.files.values():
        on_disk = os.path.isfile(file.path)  # noqa: PTH113 (it never raises)
        files.append(file.model_copy(update={"source": texts.name_of(Path(file.path).resolve()) if on_disk else None}))
    return [file for file in files if file.path not in evidence], [file for file in files if file.path in evidence]


def choose_readers(seating: Seating, specs: Sequence[str]) -> list[Seat] | None:
    if not any(spec.strip().lower() == NO_READER for spec in specs):
        return list({seat.name: seat for seat in map(seating.seat, specs)}.values()) or None
    if len(specs) > 1:
        raise BadInput("--synthesizer none cannot stand beside a reader. Give one or the other.")
    return []


def seated(request: Request, seating: Seating, newcomers: Sequence[Seat], fixed: Collection[str]) -> Request:
    """The request with these seats and all that they fall back to. Those named in `fixed` stay as they are."""
    everyone = request.everyone
    everyone |= {name: seat for name, seat in seating.with_fallbacks(newcomers).items() if name not in fixed}
    seats = [everyone.pop(seat.name) for seat in request.seats]
    return masking.masked(request.model_copy(update={"seats": seats, "others": list(everyone.values())}))


def _complete(brief: Brief, wanted: Wanted, after: Request | None) -> Brief:
    goal = texts.argument(wanted.immutable_goal or "", "--immutable-goal").strip() or brief.immutable_goal
    brief = brief.model_copy(update={"immutable_goal": goal or (after.brief.immutable_goal if after else "")})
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
    if not brief.immutable_goal and wanted.workflow != "one-shot":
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


def choose_panel(seating: Seating, wanted: Wanted, brief: Brief) -> tuple[list[Seat], Panel, list[str]]:
    """The seats, the panel that they come from, and any advice on a better one."""
    roster, none = seating.roster, Panel(seats=[])
    if wanted.panel or wanted.handlers or wanted.seats:
        seats, panel = seating.panel(wanted.panel) if wanted.panel else ([], none)
        return seating.seats(wanted.handlers, beside=wanted.seats or seats), panel, []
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
    empty = [f"The roster {texts.name_of(roster.path)} has no seats, so the starter panel sits."] if roster.path else []
    return *seating.panel("starter"), [*empty, _better_panels()]


def ends_of(panel: Sequence[Seat]) -> list[Seat]:
    """Its first seat and its last, which are the likeliest to differ."""
    return [panel[0], *panel[1:][-1:]]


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
