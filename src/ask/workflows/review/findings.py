"""The findings of a review, round by round: merged by code, regrouped or doubted by a reader, and ranked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, zip_longest

from ask.panel import tally
from ask.panel.finding_text import Raised
from ask.panel.findings import FINDINGS
from ask.panel.round_state import RoundState, statement_id
from ask.panel.rounds import HeldRound
from ask.records.quote import Quote
from ask.records.reading import ReadClaim
from ask.records.review import SEVERITIES, Doubt, Finding, Severity
from ask.workflows.review import merging, standing
from ask.workflows.review.merging import Likeness, Said
from ask.workflows.review.places import Code, Place

_UNSTATED: Severity = "medium"


@dataclass(eq=False)
class Item:
    """One seat's finding, or its word on an earlier one."""

    seat: str
    round: int
    raised: Raised
    quote: Quote
    place: Place


@dataclass(eq=False)
class Group:
    items: list[Item]
    id: str = ""  # given at the end of the round in which it is first raised, and never changed
    lead: Item | None = None
    withdrawn: dict[str, Doubt] = field(default_factory=dict)  # by seat
    doubts: list[Doubt] = field(default_factory=list)  # from the last reading


class Ledger:
    """With `last_read` false, the last round is left as code has grouped it, which is what its reader is shown."""

    def __init__(self, code: Code, rounds: Sequence[HeldRound], *, last_read: bool = True) -> None:
        self.code = code
        self.groups: list[Group] = []
        self.other_claims: dict[tuple[int, int], str] = {}  # a round and a claim's place in its readings, to its id
        self._numbers = count(1)
        self._order = {m.seat.name: n for held in rounds for n, m in enumerate(held.round_state.members)}
        speakers = rounds[-1].speakers
        self._voice_of = {seat: group[0] for group in tally.same_voice(speakers) for seat in group}
        self.voices = self._voices(speakers)
        for held in rounds:
            homes = self._add(held.round_state)
            claims = [(name, claim) for name, reading in held.claim_tally.readings for claim in reading.claims]
            others = self._read(held, claims, homes) if claims and (last_read or held is not rounds[-1]) else []
            self._name_new_groups()
            self.other_claims |= {(held.round_state.number, n): f"claim-{next(self._numbers)}" for n in others}

    def findings(self) -> list[Finding]:
        return standing.ranked([self.finding(group) for group in self.groups], self.voices, [])

    def _voices(self, seats: Iterable[str]) -> int:
        return len({self._voice_of.get(seat, seat) for seat in seats})

    def _voices_for(self, group: Group) -> int:
        return self._voices(item.seat for item in group.items if item.seat not in group.withdrawn)

    def _add(self, state: RoundState) -> dict[str, Group]:
        """Merge a round's findings in. Gives the group of each of its statements that has one."""
        by_seat = [
            [self._item(state, member.seat.name, raised) for raised in member.answer.findings]
            for member in state.counted
            if member.answer
        ]
        named, homes, loose = {group.id: group for group in self.groups}, {}, []
        # Each seat's first finding, then each one's second, so that no seat can crowd the others out of the comparison.
        for item in filter(None, (item for row in zip_longest(*by_seat) for item in row)):
            kind, name = item.raised.stance or ("", "")
            meant = [named[each] for each in dict.fromkeys([name, *item.raised.more_ids]) if each in named]
            if not meant:
                if kind != "withdraw":  # with no such id, what a seat confirms is a finding of its own
                    loose.append(replace(item, raised=replace(item.raised, stance=None)))
                continue
            homes[item.raised.statement] = meant[0]
            for group in meant:
                if kind == "confirm":
                    group.items.append(item)
                else:
                    group.withdrawn[item.seat] = Doubt(
                        by=item.seat, reason=item.raised.text, statement=item.quote.statement
                    )
        items = [*(item for group in self.groups for item in group.items if not item.raised.stance), *loose]
        places = {item: index for index, item in enumerate(items)}
        settled = [[places[item] for item in group.items if item in places] for group in self.groups]
        merged = merging.groups(_likeness(items), settled, [places[item] for item in loose])
        self.groups += [Group([]) for _ in merged[len(self.groups) :]]
        for group, members in zip(self.groups, merged, strict=True):
            group.items += [items[index] for index in sorted(members) if items[index].round == state.number]
            for item in (item for item in group.items if item.round == state.number):
                homes[item.raised.statement] = group
                group.withdrawn.pop(item.seat, None)
        return homes

    def _item(self, state: RoundState, seat: str, raised: Raised) -> Item:
        name = statement_id(state.number, raised.statement)
        quote = Quote(seat=seat, quote=raised.whole, statement=name, section=FINDINGS)
        return Item(seat, state.number, raised, quote, self.code.locate(raised))

    def _read(self, held: HeldRound, claims: list[tuple[str, ReadClaim]], homes: dict[str, Group]) -> list[int]:
        """Apply the readings. Only the first regroups. Gives the places of the claims that are about no finding."""
        self._regroup([claim for name, claim in claims if name == claims[0][0]], homes)
        for group in dict.fromkeys(homes.values()):
            group.doubts = []
        for reader, claim in claims:
            against = [held.claim_tally.quotes[name] for name in claim.against]
            for group in dict.fromkeys(homes[name] for name in claim.for_ if name in homes):
                said = {item.quote.statement for item in group.items} | {d.statement for d in group.withdrawn.values()}
                group.doubts += [
                    Doubt(by=q.seat, reason=q.quote, statement=q.statement) for q in against if q.statement not in said
                ]
                group.doubts += [Doubt(by=reader, reason=claim.doubt)] if claim.doubt else []
        return [n for n, (_, claim) in enumerate(claims) if not homes.keys() & claim.for_]

    def _regroup(self, claims: list[ReadClaim], homes: dict[str, Group]) -> None:
        """A group that has its id, or that most voices raised, may gain findings and loses none."""
        fixed = [g for g in self.groups if g.id or self._voices_for(g) > max(self.voices / 2, 1)]
        cited = {name for claim in claims for name in claim.for_}
        moved: set[Item] = set()
        for claim in claims:
            sources = list(dict.fromkeys(homes[name] for name in claim.for_ if name in homes))
            if not (target := next((group for group in sources if group in fixed), None)):
                self.groups.append(target := Group([]))
            for source in (group for group in sources if group not in fixed):
                # What the reader did not mention stays with the findings that code put it with.
                going = [i for i in source.items if i.raised.statement in claim.for_ or i.raised.statement not in cited]
                going = [item for item in going if item not in moved]
                # Two findings of one seat are never made one, or the reader could take either off the page.
                if {(i.seat, i.round) for i in going}.isdisjoint((i.seat, i.round) for i in target.items):
                    source.items = [item for item in source.items if item not in going]
                    target.items += going
                    moved.update(going)
                    homes |= {item.raised.statement: target for item in going}
        self.groups = [group for group in self.groups if group.items]

    def _name_new_groups(self) -> None:
        items = [item for group in self.groups for item in group.items]
        likeness, places = _likeness(items), {item: index for index, item in enumerate(items)}
        new = [group for group in self.groups if not group.id]
        for group in new:
            placed = [item for item in group.items if item.place.located or not item.place.path]
            group.lead = items[likeness.most_central([places[item] for item in placed or group.items])]
        for group in sorted(
            new, key=lambda group: standing.rank(standing.judged(self.finding(group), self.voices, []))
        ):
            group.id = f"finding-{next(self._numbers)}"

    def finding(self, group: Group) -> Finding:
        assert group.lead
        items = sorted(group.items, key=lambda item: (item.round, self._order[item.seat]))
        located = Counter(item.place for item in (group.lead, *group.items) if item.place.located and item.place.line)
        lead = group.lead.place
        place = lead if lead in located else next(iter(dict(located.most_common(1))), lead)
        return Finding(
            id=group.id,
            text=group.lead.raised.text,
            seat=group.lead.seat,
            seats=list(dict.fromkeys(item.seat for item in items)),
            voices=self._voices_for(group),
            severity=self._severity(group),
            **place._asdict(),
            in_diff=self.code.in_diff(place),
            standing="lone",  # until it is judged
            words=[item.quote for item in items],
            doubts=[*group.withdrawn.values(), *group.doubts],
            code=self.code.around(place),
        )

    def _severity(self, group: Group) -> Severity:
        """The worst that two voices give it, so that one alone cannot raise it."""
        rated = [item for item in group.items if item.raised.severity or not item.raised.stance]
        worst: dict[str, int] = {}
        for item in rated:
            voice, level = self._voice_of.get(item.seat, item.seat), SEVERITIES.index(item.raised.severity or _UNSTATED)
            worst[voice] = min(level, worst.get(voice, level))
        return SEVERITIES[max(sorted(worst.values())[:2])]


def _likeness(items: Sequence[Item]) -> Likeness:
    return Likeness(
        [Said((item.seat, item.round), item.raised.prose or item.raised.whole, item.place) for item in items]
    )
