"""The form for a new brief, and the run that it compiles to. Nothing is called until that run is started."""

from contextlib import suppress

from pydantic import ValidationError

from ask.api import compilation, doctor, history
from ask.board import pages
from ask.board.form import BadField, Form, shown_at
from ask.board.place import Place
from ask.panel.markdown import LIST_MARKER, one_line
from ask.records.errors import BadInput, NeedsInterview
from ask.records.limits import MAX_ROUNDS
from ask.records.request import FIELDS, Brief, Settings
from ask.records.seat import Seat
from ask.request import brief as briefs
from ask.request.attachments import Attachments
from ask.request.options import RunOptions, settings_of
from ask.request.seats import SUBSCRIPTIONS, Seating
from ask.request.subject import Subject
from ask.rundir import RunDir
from ask.workflows.shared.packets import LENSES, MOODS

_FIELDS = {name: title for name, title in FIELDS.items() if name not in ("options", "handlers")}
_FIELDS["other"] = "Anything else"


def _panels(seating: Seating) -> dict[str, list[Seat]]:
    panels = {name: seating.panel(name)[0] for name in (*seating.roster.panels, *seating.builtin.panels)}
    with suppress(BadInput):  # no agent CLI is installed
        panels[SUBSCRIPTIONS] = seating.panel(SUBSCRIPTIONS)[0]
    return panels


def _offered(seating: Seating, panels: dict[str, list[Seat]]) -> dict[str, Seat]:
    own = {seat.name: seat for seat in map(seating.seat, seating.roster.seats)}
    return own | {seat.name: seat for seats in panels.values() for seat in seats if seat.name not in own}


def draw(place: Place, source: RunDir | None) -> str:
    """The form, empty or with the brief and seats of an earlier run."""
    seating = place.seating()
    panels, roster, earlier = _panels(seating), seating.roster, source and source.request
    seats = _offered(seating, panels)
    usual = next((name for name in roster.panels if name.lower() == "default"), next(iter(roster.panels), None))
    ticked = earlier.seats if earlier else panels[usual or "starter"] if usual or not roster.seats else []
    names = [seat.name for seat in ticked] or list(roster.seats)
    seats |= {seat.name: seat for seat in ticked if seat.name in seats}
    fits = (name for name in (usual, *panels) if name and set(names) <= {seat.name for seat in panels[name]})
    return pages.render(
        "new",
        brief=earlier.brief if earlier else Brief(),
        source=source,
        fields=_FIELDS,
        panels={name: ([seat.name for seat in each], seating.panel(name)[1].notice) for name, each in panels.items()},
        panel=next(fits, None),
        seats=list(zip(seats.values(), doctor.examine(list(seats.values()), Settings()), strict=True)),
        ticked=names,
        others=[name for name in names if name not in seats],
        roster=roster,
        lenses=LENSES,
        moods=MOODS,
        most_rounds=MAX_ROUNDS,
    )


def compile_form(place: Place, form: Form) -> RunDir:
    seating = place.seating()
    panels = _panels(seating)
    offered = _offered(seating, panels)
    seats = [_cast(offered.get(name) or seating.seat(name), form) for name in form.values.get("seat", [])]
    others = [spec for spec in form.text("others").split(",") if spec.strip()]
    if not (seats or others):
        raise BadField(
            "others", "No seat is chosen. Tick some: three make a panel, and five leave room for two to fail."
        )
    with shown_at("others"):
        seating.seats(others, beside=seats)
    # A panel's reader and its caveat go with its seats.
    seated = {seat.name for seat in seats} & {seat.name for seat in panels.get(form.text("panel"), [])}
    run_options = RunOptions(
        handlers=others,
        seats=seats,
        panel=form.text("panel") if seated else None,
        roster=place.roster,
        scillm_base_url=place.gateway,
        rounds=next((count for count in range(1, MAX_ROUNDS + 1) if count == form.number("rounds")), 1),
        settings=settings_of(max_spend=form.number("max_spend"), answer_timeout=form.number("answer_timeout")),
    )
    try:
        return compilation.compile_subject(_subject(place, form), run_options, place.root)
    except NeedsInterview as gap:
        raise BadField(
            gap.field, f"The brief lacks its {'goal' if 'goal' in gap.field else 'question'}. {gap.question}"
        ) from gap


def _cast(seat: Seat, form: Form) -> Seat:
    role = {key: one_line(form.text(f"{key}:{seat.name}")) or None for key in ("lens", "mood")}
    try:
        return Seat.model_validate(dict(seat) | role)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"The {first['loc'][0]} of {seat.name}: {first['msg']}. Shorten it.") from error


def typed_options(typed: str) -> list[str]:
    """One a line. Marks are taken off only if they make a list, since an option may begin with a sign or a number."""
    lines = [one_line(line).strip() for line in typed.split("\n") if line.strip()]
    marks = [found[0].strip() for line in lines if (found := LIST_MARKER.match(line))]
    is_numbered = [mark.strip("(.)") for mark in marks] == [str(number + 1) for number in range(len(lines))]
    is_bulleted = len(marks) == len(lines) and len(set(marks)) == 1 and len(marks[0]) == 1
    if briefs.are_signs(lines) or not (is_numbered or is_bulleted):
        return lines
    return [line.removeprefix(mark).strip() for line, mark in zip(lines, marks, strict=True)]


def _pasted(question: str, *, has_goal: bool) -> Brief:
    """The question may be a whole brief. With a goal beside it, it is taken for one only if it lists options."""
    if not has_goal:
        with shown_at("objective"):
            return briefs.parse(question, None)
    with suppress(BadInput):
        if (pasted := briefs.parse(question, None, has_goal=True)).options:
            return pasted
    return Brief(objective=question)


def _brief(form: Form) -> Brief:
    """What the other fields say is added to a pasted brief."""
    typed = {name: form.text(name) for name in _FIELDS if form.text(name)}
    pasted = _pasted(typed.pop("objective", ""), has_goal="immutable_goal" in typed)
    texts = {name: "\n\n".join(filter(None, [getattr(pasted, name), text])) for name, text in typed.items()}
    options: dict[str, str] = {}
    for option in (*pasted.options, *typed_options(form.text("options"))):
        options.setdefault(option.casefold(), option)
    return pasted.model_copy(update={**texts, "options": list(options.values())})


def _subject(place: Place, form: Form) -> Subject:
    """No text here is ever taken as a path: files come only from the browser, which the person chose them in."""
    attachments = Attachments(len((brief := _brief(form)).model_dump_json().encode()))
    if earlier := history.with_id(form.text("from"), place.root):
        for file in (*earlier.request.attachments, *earlier.request.evidence):
            if file.path in form.values.get("keep", []):
                attachments.keep(file.model_copy(update={"key_file": False, "from_round": 1}))
    if brief.handlers:
        attachments.warnings.append("The seats that you ticked take the place of those that the pasted brief names.")
    with shown_at("files"):
        for name, data in form.files:
            attachments.add_named(one_line(name), data, may_repeat=True)
    return Subject(brief, attachments)
