"""A panel's short report: the answer and its strength, the reasons, the conditions, the dissent and what to check."""

import re
from dataclasses import replace
from typing import NamedTuple

from ask.panel import conditions
from ask.panel.choices import OTHER
from ask.records.quote import Quote
from ask.records.synthesis import Claim, Point, RoundResult, SeatResult, Synthesis
from ask.views import document as d
from ask.views import phrases, short_report
from ask.views.short_report import QUOTED_CHARS, Group, Weight, excerpt

Entry = list[d.Line]

_STANCE = re.compile(r"[*_]*(?:HOLD|REVISE)[*_]*:[*_]*\s*")
_REASONS = re.compile(r"\s*\n\s*(?:[-*•]|\d[.)])\s")  # a list below a position, which would run on in one line
_WHOLE_SENTENCE_CHARS = 80  # an opening that is longer says why as well as what
_OPTION_CHARS = 60
_MOST = 3  # entries of one kind; the rest are in the details


class _Side(NamedTuple):
    """Seats that hold the same course, by their votes or else by the reading."""

    course: str
    seats: list[SeatResult]
    option: str | None = None


def summary(synthesis: Synthesis, width: int, meaning: str) -> d.Document:
    sides = _sides(synthesis)
    leads = bool(sides) and 2 * len(sides[0].seats) > len(synthesis.standing)
    leads = leads and synthesis.final_agreement != "split"  # a reader's grouping makes no majority of votes
    claims = _Claims(synthesis)
    if leads:
        views = [
            _reasons(sides[0], claims),
            Group("Shared", claims.shared(2), Weight.USEFUL),
            _conditions(sides[0].seats),
            _dissent(sides[1:], claims),
        ]
    elif sides:
        camps = [_camp(side, claims) for side in sides]
        views = [
            Group("Camps", camps, Weight.VITAL, keep=len(sides), noun="camp", on_first_screen=True),
            Group("Shared", claims.shared(_MOST), keep=2, on_first_screen=True),
            replace(_conditions(synthesis.standing), weight=Weight.NEEDED, keep=2),  # no majority rests on them
        ]
    else:
        views = [_positions(synthesis), _conditions(synthesis.standing)]
    to_check = claims.to_check()[:2]
    groups = [
        Group.of("Strength", _strength(synthesis, sides, leads=leads), Weight.VITAL, None),
        *_rounds(synthesis),
        *short_report.context(synthesis, _notes(synthesis)),
        *views,
        Group.of(
            "Advice", _advice(synthesis), Weight.USEFUL if leads and not _differs(synthesis) else Weight.NEEDED, 4
        ),
        short_report.checks(synthesis),
        Group("Check", to_check),
        Group("Find out", _questions(synthesis), Weight.USEFUL if to_check else Weight.NEEDED),
        Group("Risks", _points(synthesis.risk_groups)[:2] or _quotes(synthesis.risks, sides), Weight.USEFUL),
        Group("One seat", claims.lone()[:2], Weight.EXTRA, 2),
        Group("Next step", _next_step(synthesis, sides), keep=2),
        Group.of("Meaning", [d.faint(meaning)], lines=2),
    ]
    return short_report.compose(synthesis, width, ("Answer", _answer(synthesis, sides, leads=leads)), groups)


def _sides(synthesis: Synthesis) -> list[_Side]:
    """The largest first."""
    standing = synthesis.standing
    if synthesis.final is None:
        return []
    if synthesis.final_agreement != "unknown":
        sides = [
            _Side(synthesis.options[option], [seat for seat in standing if seat.vote == option], option)
            for option in synthesis.final.votes
        ]
        return sorted([*sides, *_unlisted(synthesis)], key=lambda side: -len(side.seats))
    sides = [_Side(camp.stance, [seat for seat in standing if seat.seat in camp.seats]) for camp in synthesis.camps]
    # No reader saw a position that is carried from an earlier round.
    sides += [_Side(f"its view of round {seat.carried_from}", [seat]) for seat in standing if seat.carried_from]
    return sorted(sides, key=lambda side: -len(side.seats)) if synthesis.camps else []


def _unlisted(synthesis: Synthesis) -> list[_Side]:
    """Two seats that want something unlisted need not want the same thing, so only a reader can put them together."""
    sides: dict[str, _Side] = {}
    for seat in (seat for seat in synthesis.standing if seat.vote == OTHER):
        camp = next((camp for camp in synthesis.camps if seat.seat in camp.seats), None)
        course = "something not listed" + (f", which {camp.reader} reads as: {camp.stance}" if camp else "")
        sides.setdefault(course if camp else seat.seat, _Side(course, [])).seats.append(seat)
    return list(sides.values())


def _answer(synthesis: Synthesis, sides: list[_Side], *, leads: bool) -> d.Line:
    if synthesis.final_agreement != "unknown":
        return phrases.answer(synthesis)
    if sides:
        return d.words(sides[0].course) if leads else ["No course has a majority"]
    if len(synthesis.seats) == len(synthesis.counted) == 1:
        seat = synthesis.counted[0]
        chosen = synthesis.options.get(seat.vote or "")
        return [*d.words(chosen), phrases.ON_CONDITIONS * bool(seat.condition)] if chosen else ["One seat's opinion"]
    return ["Nothing has compared the seats' views"] if synthesis.finding else []


def _strength(synthesis: Synthesis, sides: list[_Side], *, leads: bool) -> d.Line:
    if synthesis.final_agreement != "unknown":
        return phrases.strength(synthesis)
    if not synthesis.finding:
        return []
    no_vote = "No seat cast a vote." if synthesis.options else "There was no vote."
    no_vote += phrases.unvoted(synthesis, synthesis.standing)
    if not sides:
        return [f"{d.plural(len(synthesis.standing), 'seat')} answered. {no_vote}"]
    sizes = [len(side.seats) for side in sides]
    count = phrases.share(synthesis, sides[0].seats) if leads else phrases.division(synthesis, sizes)
    return [d.strong(count), f", as {synthesis.camps[0].reader} grouped them. {no_vote}", phrases.one_voice(synthesis)]


def _rounds(synthesis: Synthesis) -> list[Group]:
    """Only the first round is blind, so a later tally is shown with the one that it came from."""
    tallied = [each for each in synthesis.rounds if each.tallied]
    groups = [] if synthesis.final_agreement == "unanimous" else [short_report.stopped(synthesis)]
    if len(tallied) < 2:
        return groups
    blind, moved = tallied[0], list(dict.fromkeys(move.seat for each in tallied for move in each.moves))
    since = f"By persuasion, {phrases.names(moved)} moved." if moved else "No one has moved since."
    if not blind.votes:
        return [Group.of("Round 1", [since], Weight.VITAL, None), *groups]
    return [Group.of("Blind vote", [*_blind_vote(synthesis, blind), f" {since}"], Weight.VITAL, None), *groups]


def _blind_vote(synthesis: Synthesis, blind: RoundResult) -> d.Line:
    outcome: d.Line = ["No option had a majority"]
    if blind.majority:
        option = synthesis.options[blind.majority]
        chosen = excerpt(option if len(option) <= _OPTION_CHARS else f"{option[:_OPTION_CHARS]}…")
        outcome = [f"{len(blind.votes[blind.majority])} of {len(blind.standing)} chose ", *chosen]
    conditional = sum(bool(seat.condition) for seat in blind.standing)
    caveat = f", with {d.plural(conditional, 'condition')}" if conditional else ""
    return [*outcome, f"{caveat}.{phrases.unvoted(synthesis, blind.standing)}"]


def _notes(synthesis: Synthesis) -> list[str]:
    differ = ["The readers differ, and the whole report says where."] if synthesis.reader_disagreements else []
    return [*filter(None, [phrases.overclaim(synthesis)]), *differ]


def _said(seat: SeatResult, mark: str = "") -> d.Line:
    position = conditions.without((seat.position or "")[:QUOTED_CHARS], (seat.condition or "")[:QUOTED_CHARS])
    position = position[stance.end() :] if (stance := _STANCE.match(position)) else position
    opening = _REASONS.split(position, maxsplit=1)[0]
    position = f"{opening} …" if _WHOLE_SENTENCE_CHARS < len(opening) < len(position) else position
    marks = [mark, f"carried from round {seat.carried_from}" if seat.carried_from else ""]
    marked = ", ".join(filter(None, marks))
    return [d.strong(seat.seat), f" ({marked})" if marked else "", ": ", *excerpt(position)]


def _positions(synthesis: Synthesis) -> Group:
    """With no grouping, every seat speaks for itself."""
    seats = synthesis.standing
    marks = synthesis.options if len(seats) > 1 else {}  # a single seat's choice is the title
    entries = [[_said(seat, marks.get(seat.vote or "", "")[:_OPTION_CHARS])] for seat in seats]
    lines = max(3, short_report.FIRST_SCREEN // max(len(seats), 1))
    return Group("Positions", entries, Weight.VITAL, lines, keep=len(seats), noun="position")


def _reasons(side: _Side, claims: "_Claims") -> Group:
    """The reader's claims for the option. If it names none, the seats give their reasons themselves."""
    reasons = claims.favouring(side.option, _MOST)
    return Group("Why", reasons or [[_said(seat)] for seat in side.seats[:2]], keep=2 if reasons else 1)


def _conditions(seats: list[SeatResult]) -> Group:
    entries = [[line] for line in phrases.conditions(seats)]
    return Group("Conditions", entries, Weight.VITAL, keep=len(entries), noun="condition")


def _dissent(sides: list[_Side], claims: "_Claims") -> Group:
    entries: list[Entry] = []
    for side in sides:
        reason = _their_reason(side, claims)
        voices = side.seats[: 2 if len(sides) == 1 and not reason else 1]
        who = d.strong(phrases.names([seat.seat for seat in side.seats]))
        said = (_said(seat, "on a condition" if seat.condition else "") for seat in voices)
        entries.append([[who, " would choose: ", *d.words(side.course)], *said, *reason])
    return Group("Dissent", entries, Weight.VITAL, keep=_MOST, noun="view", on_first_screen=True)


def _camp(side: _Side, claims: "_Claims") -> Entry:
    who = d.faint(f" ({phrases.names([seat.seat for seat in side.seats])})" if len(side.seats) > 1 else "")
    size = d.strong(d.plural(len(side.seats), "seat"))
    return [[size, who, ": ", *d.words(side.course)], _said(side.seats[0]), *_their_reason(side, claims)]


def _their_reason(side: _Side, claims: "_Claims") -> list[d.Line]:
    """A position that is cut short may not reach its reasons, so the reader's best one for the option follows it."""
    reasons = (d.spans(line) for (line,) in claims.favouring(side.option, 1))
    return [["A point for it, made by ", d.strong(count.text.lower()), *words] for count, *words in reasons]


class _Claims:
    """The first reading's claims, those that most seats made first. Each is handed out once."""

    def __init__(self, synthesis: Synthesis) -> None:
        self._synthesis = synthesis
        claims = [claim for claim in synthesis.final_claims if claim.for_ and claim.checked != "refuted"]
        self._left = sorted((c for c in claims if c.reader == claims[0].reader), key=lambda claim: -len(claim.for_))

    def favouring(self, option: str | None, most: int) -> list[Entry]:
        return self._take([claim for claim in self._left if option and claim.favours == option][:most])

    def shared(self, most: int) -> list[Entry]:
        counted = len(self._synthesis.counted)
        risks = {quote.statement for point in self._synthesis.risk_groups for quote in point.quotes}
        others = (claim for claim in self._left if not risks.issuperset(q.statement for q in claim.quotes_for))
        return self._take([claim for claim in others if 2 * len(claim.for_) > counted and not claim.against][:most])

    def to_check(self) -> list[Entry]:
        """What the decision turns on, and whatever else a seat disputes. An objection is in the seat's own words."""
        disputed = (claim for claim in self._synthesis.final_claims if claim.against and not claim.checked)
        entries = []
        for claim in {each.id: each for each in (*self._synthesis.claims_to_check, *disputed)}.values():
            objection = [[d.strong(q.seat), " objects: ", *excerpt(q.quote)] for q in claim.quotes_against[:1]]
            stated: Entry = [["Untested: ", *d.words(claim.text)]] if claim in self._left else []
            if stated:
                self._left.remove(claim)
            entries += [[*stated, *objection]] if stated or objection else []
        return entries or [[["Untested: ", *d.words(claim.text)]] for claim in self._synthesis.claims_to_check[:1]]

    def lone(self) -> list[Entry]:
        alone = (claim.quotes_for[0] for claim in self._left if len(claim.for_) == 1 and not claim.against)
        return [[_cited(quote)] for quote in alone]

    def _take(self, claims: list[Claim]) -> list[Entry]:
        self._left = [claim for claim in self._left if claim not in claims]
        return [[[d.strong(self._count(claim)), ": ", *d.words(claim.text)]] for claim in claims]

    def _count(self, claim: Claim) -> str:
        everyone = len(claim.for_) == len(self._synthesis.standing)
        count = f"All {len(claim.for_)} seats" if everyone else d.plural(len(claim.for_), "seat")
        return count + (f", {len(claim.against)} against" if claim.against else "")


def _differs(synthesis: Synthesis) -> bool:
    """Whether the reader's advice, or the lack of any, is something that the answer does not already say."""
    return synthesis.recommendation is None or synthesis.recommendation.against_majority


def _advice(synthesis: Synthesis) -> d.Line:
    if given := synthesis.recommendation:
        against = d.Span(", against the majority" * given.against_majority, "warn")
        option = synthesis.options.get(given.option or "")
        is_news = option and given.option != (synthesis.final and synthesis.final.majority)
        chosen = [", picks ", *excerpt(option)] if is_news else []
        return [d.strong(given.reader), ", summing up", *chosen, against, ": ", *excerpt(given.text)]
    failed = [reader.detail for reader in synthesis.readers if reader.reader is None]
    if failed and len(failed) == len(synthesis.readers):
        return [d.Span("No reading", "warn"), f": {failed[0]}"]
    return []


def _points(points: list[Point]) -> list[Entry]:
    return [[[d.strong(d.plural(len(each.seats), "seat")), ": ", *d.words(each.text)]] for each in points]


def _questions(synthesis: Synthesis) -> list[Entry]:
    unknown: list[Entry] = [[d.words(each.text)] for each in synthesis.open_questions]
    return (_points(synthesis.question_groups) or unknown)[:2]


def _cited(quote: Quote) -> d.Line:
    return [d.strong(quote.seat), ": ", *excerpt(quote.quote)]


def _quotes(quotes: list[Quote], sides: list[_Side]) -> list[Entry]:
    """Where no reader chose among them, the first one from the largest side stands for the rest."""
    largest = {seat.seat for side in sides[:1] for seat in side.seats}
    return [[_cited(quote)] for quote in quotes if quote.seat in largest][:1]


def _next_step(synthesis: Synthesis, sides: list[_Side]) -> list[Entry]:
    chosen = synthesis.next_slice
    steps = [[_cited(chosen)]] if isinstance(chosen, Quote) else _quotes(synthesis.slices, sides)
    if synthesis.can_vote_on_camps and not synthesis.decisions:
        steps.insert(0, [["Put the camps to a blind vote: ", d.Span("ask revise RUN --vote", "code")]])
    return steps
