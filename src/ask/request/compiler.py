"""Puts a Request together. Flags win over the brief's text, and the text wins over the roster."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask.handlers.providers import PROVIDERS
from ask.handlers.seat_defaults import variable_with_key
from ask.panel.markdown import one_line
from ask.records.base import now, sha256
from ask.records.errors import BadInput, NeedsInterview
from ask.records.limits import INPUT_TOO_LONG, MAX_IMAGES, MAX_INPUT_BYTES, MAX_ROUNDS, MAX_TURNS
from ask.records.request import Attachment, Brief, Request, RoundPlan
from ask.records.seat import Seat
from ask.request import masking, words
from ask.request import text as texts
from ask.request.attachments import Attachments, project_root
from ask.request.options import RunOptions
from ask.request.roster import Panel
from ask.request.seats import SUBSCRIPTIONS, Seating
from ask.request.subject import Subject

NO_READER = "none"

_FILE_NAME = re.compile(r"(?<![\w:/.-])(?:\.{0,2}/)?[\w.-]+(?:/[\w.-]+)*(?:/|\.[A-Za-z]\w{0,7})(?![\w/])")


@dataclass(frozen=True)
class Draft:
    """A request to which its workflow has yet to add its own inputs."""

    request: Request
    seating: Seating
    helpers: list[Seat]  # its readers and its researcher
    inherited: Request | None  # the earlier run whose seats it takes

    def finished(self, request: Request) -> Request:
        """The request as the workflow has completed it, with every fallback seated and every key masked."""
        kept = self.inherited.seats if self.inherited else []
        brought = [seat for seat in request.others if seat not in self.request.others]
        newcomers = [*(seat for seat in request.seats if seat not in kept), *self.helpers, *brought]
        return seated(request, self.seating, newcomers, fixed=[seat.name for seat in request.seats if seat in kept])


def draft(
    subject: Subject,
    run_options: RunOptions,
    after: Request | None,
    *,
    needs_goal: bool,
    needs_panel: bool,
    with_reader: bool,
) -> Draft:
    """`after` is the request of a run that this one follows, whose goal and seats it takes unless it has its own.

    `with_reader` says whether the reader that a panel names is seated with it.
    """
    seating = Seating.load(run_options.roster, run_options.scillm_base_url)
    inherits = after if after and after.seats and not names_seats(run_options, subject.brief) else None
    seats, panel, advice = list[Seat](), Panel(seats=[]), list[str]()
    if needs_panel and inherits:
        seats, panel = inherits.seats, Panel(seats=[], notice=inherits.notice)
    elif needs_panel:
        seats, panel, advice = choose_panel(seating, run_options, subject.brief)
    readers = choose_readers(seating, run_options.synthesizers or (panel.synthesizer if with_reader else ()))
    researcher = [seating.researcher(run_options.researcher)] if run_options.researcher else []
    rounds = _plan_rounds(run_options, readers, researcher)
    if inherits:
        fields = {"stand_ins"} if run_options.synthesizers else {"stand_ins", "readers"}
        rounds = [plan.model_copy(update=inherits.rounds[-1].model_dump(include=fields)) for plan in rounds]

    brief = _complete(subject.brief, run_options, after, needs_goal=needs_goal)
    files, evidence = _sourced(subject.attachments, subject.evidence)
    project = project_root(Path.cwd())
    request = Request(
        created_at=now(),
        project=texts.name_of(project),
        repo=texts.argument(run_options.repo or project.name or "local", "--repo"),
        target=texts.argument(run_options.target, "--target") if run_options.target else brief.title,
        dag_template=run_options.dag_template,
        brief=brief,
        attachments=files,
        skipped=list(subject.attachments.skipped.values()),
        roster=inherits.roster if inherits else seating.origin,
        roster_key_variables=seating.roster.key_variables,
        seats=seats,
        others=list(inherits.everyone.values()) if inherits else [],
        rounds=rounds,
        evidence=evidence,
        research_query=one_line(texts.argument(run_options.research_query or "", "--research-query")) or None,
        # The same brief makes the same packet, and a follow-up keeps the seats' letters.
        seed=inherits.seed if inherits else _seed(brief, files),
        settings=seating.roster.capped(run_options.settings),
        notice=panel.notice,
        no_transcript=run_options.private_root is not None,
        warnings=[*advice, *subject.attachments.warnings, *_unattached(brief, [file.path for file in files])],
    )
    return Draft(request, seating, [*(readers or []), *researcher], inherits)


def names_seats(run_options: RunOptions, brief: Brief) -> bool:
    return bool(run_options.handlers or run_options.panel or brief.handlers)


def _plan_rounds(run_options: RunOptions, readers: list[Seat] | None, researcher: list[Seat]) -> list[RoundPlan]:
    """A discussion always has its round. Any other later round may be ruled unnecessary."""
    if not 1 <= run_options.rounds <= MAX_ROUNDS:
        raise BadInput(f"--rounds {run_options.rounds}: a run has from 1 to {MAX_ROUNDS} rounds.")
    names = None if readers is None else [seat.name for seat in readers]
    first = RoundPlan(readers=names, researcher=next((seat.name for seat in researcher), None))
    later = first.model_copy(update={"turns": run_options.turns, "optional": not run_options.turns})
    return [first, *[later] * (run_options.rounds - 1)]


def require_usable(request: Request) -> None:
    """The checks on a request that hold for every workflow."""
    seats = len(request.seats)
    if seats == 1 and len(request.rounds) > 1:
        raise BadInput("One seat has no others to hear, so it has no further round. Add seats with --handler.")
    if (turns := seats * sum(plan.turns for plan in request.rounds)) > MAX_TURNS:
        raise BadInput(f"{turns:,} turns are past the limit of {MAX_TURNS}. Lower --turns, or seat fewer.")
    if len(request.images) > MAX_IMAGES:
        raise BadInput(f"{len(request.images)} images are past the limit of {MAX_IMAGES}. Attach fewer.")
    if request.research_query and not request.rounds[0].researcher:
        raise BadInput("--research-query needs someone to ask. Add --researcher.")
    speakers = [*request.seats, *(request.everyone[n] for plan in request.rounds for n in plan.stand_ins.values())]
    if seat := next((seat for seat in speakers if seat.access or seat.provider == "brave"), None):
        raise BadInput(f"{seat.name} would see more than the packet, so it cannot sit. Pass it as --researcher.")


def with_brief(request: Request, brief: Brief, run_options: RunOptions, *, needs_goal: bool) -> Request:
    """The same seats, files and settings, for another brief."""
    brief = _complete(brief, run_options, None, needs_goal=needs_goal)
    files = (*request.attachments, *request.evidence)
    if len(brief.model_dump_json().encode()) + sum(file.bytes for file in files) > MAX_INPUT_BYTES:
        raise BadInput(INPUT_TOO_LONG)
    update = {
        "created_at": now(),
        "brief": brief,
        "target": request.target if run_options.target else brief.title,
        "seed": _seed(brief, request.attachments),
        "warnings": [*request.warnings, *_unattached(brief, [file.path for file in request.attachments])],
    }
    return masking.masked(request.model_copy(update=update))


def _seed(brief: Brief, files: Sequence[Attachment]) -> str:
    return sha256(brief.model_dump_json() + "".join(file.sha256 for file in files))[:16]


def more_files(
    request: Request, attach_files: Sequence[str | Path], evidence: Sequence[str | Path], round_: int
) -> dict[str, Any]:
    """The fields of the request that change when these files are added for a later round, or read again."""
    added = Attachments(sum(file.bytes for file in (*request.attachments, *request.evidence)))
    subject = Subject(request.brief, added).with_files(RunOptions(attach_files=attach_files, evidence=evidence))
    sent = {(file.path, file.sha256): file.from_round for file in (*request.attachments, *request.evidence)}

    def merged(old: list[Attachment], new: list[Attachment]) -> list[Attachment]:
        # A run that starts again from its first round has every file from there.
        return [
            file.model_copy(update={"from_round": min(sent.get((file.path, file.sha256), round_), round_)})
            for file in (*(file for file in old if file.path not in added.files), *new)
        ]

    new_attachments, new_evidence = _sourced(added, subject.evidence)
    return {
        "attachments": merged(request.attachments, new_attachments),
        "evidence": merged(request.evidence, new_evidence),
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


def _complete(brief: Brief, run_options: RunOptions, after: Request | None, *, needs_goal: bool) -> Brief:
    goal = texts.argument(run_options.immutable_goal or "", "--immutable-goal").strip() or brief.immutable_goal
    brief = brief.model_copy(update={"immutable_goal": goal or (after.brief.immutable_goal if after else "")})
    if run_options.options:
        brief = brief.model_copy(
            update={"options": [one_line(texts.argument(each, "--option")) for each in run_options.options]}
        )
    if not brief.objective:
        raise NeedsInterview(
            "The brief has no objective. Open it with the question to decide, or with `Objective:`.",
            "objective",
            "What is to be decided?",
        )
    if not brief.immutable_goal and needs_goal:
        raise NeedsInterview(
            "The brief has no goal to judge answers by. Add a line `Goal: …`, or pass --immutable-goal.",
            "immutable_goal",
            "What must be true of any acceptable answer?",
        )
    seen: set[str] = set()
    for option in brief.options:
        if not option or option.casefold() in seen:
            raise BadInput(f"The option {option!r} is {'given twice' if option else 'empty'}. Remove it.")
        seen.add(option.casefold())
    return brief


def choose_panel(seating: Seating, run_options: RunOptions, brief: Brief) -> tuple[list[Seat], Panel, list[str]]:
    """The seats, the panel that they come from, and any advice on a better one."""
    roster, none = seating.roster, Panel(seats=[])
    if run_options.panel or run_options.handlers or run_options.seats:
        seats, panel = seating.panel(run_options.panel) if run_options.panel else ([], none)
        return seating.seats(run_options.handlers, beside=run_options.seats or seats), panel, []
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
    return *seating.panel("starter"), [*empty, _better_panels(seating)]


def ends_of(panel: Sequence[Seat]) -> list[Seat]:
    """Its first seat and its last, which are the likeliest to differ."""
    return [panel[0], panel[-1]] if len(panel) > 1 else [panel[0]]


def panels_at_hand(seating: Seating) -> dict[str, str]:
    """The built-in panels that this machine's keys and programs allow, each with what was found for it."""
    from ask.handlers.agents import installed_programs  # a run that names its seats may need no agent CLI

    found = {}
    for name in seating.builtin.panels:
        if name in PROVIDERS and (variable := variable_with_key(PROVIDERS[name])):
            found[name] = f"{variable} is set"
    if programs := installed_programs():
        found[SUBSCRIPTIONS] = f"found {', '.join(programs)}"
    return found


def _better_panels(seating: Seating) -> str:
    found = [f"--panel {name} ({why})" for name, why in panels_at_hand(seating).items()]
    keys = [
        name
        for name, row in PROVIDERS.items()
        if row.hosted and name not in seating.builtin.panels and variable_with_key(row)
    ]
    if keys:
        found.append(f"`init`, which writes a roster for your keys to {', '.join(keys)}")
    otherwise = ["--panel openrouter, openai, anthropic or gemini with a key", "--panel local"]
    return f"For real advice use {' or '.join(found or otherwise)}."


def _unattached(brief: Brief, attached: list[str]) -> list[str]:
    named = [name.removeprefix("./") for name in _FILE_NAME.findall(brief.target_files[:20_000]) if len(name) > 3]
    absent = [name for name in dict.fromkeys(named) if not any(f"/{name}" in f"/{path}" for path in attached)]
    if not absent:
        return []
    return [f"Named as targets but not attached, so no seat can see them: {', '.join(absent[:10])}. Use --attach-file."]
