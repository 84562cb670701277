"""Sets the readings beside the answers: who is for each claim, who is against it, and what was passed over."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

from ask.panel.answer import POSITION, SLICES
from ask.panel.reading import placed_differently
from ask.panel.round_state import Reader, RoundState
from ask.records.quote import Quote
from ask.records.reading import ReadClaim, ReadGroup
from ask.records.synthesis import Camp, Claim, Point, ReaderResult, Recommendation, Remark


class ClaimTally:
    def __init__(self, round_state: RoundState, majority: str | None, first_claim: int) -> None:
        """Claims are numbered through the whole run, so that an id names one claim."""
        self.round_state, self.majority = round_state, majority
        self.name_of = {member.letter: member.seat.name for member in round_state.counted}
        self.quotes = {
            each.id: member.quote(each)
            for member in round_state.in_letter_order
            if member.answer
            for each in member.answer.statements
        }
        self.readings = [(r.receipt.handler, r.reading) for r in round_state.readers if r.receipt and r.reading]
        self.readers = [self._reader(reader) for reader in round_state.readers]
        claims = [(name, claim) for name, reading in self.readings for claim in reading.claims]
        self.claims = [self._claim(f"claim-{n}", name, claim) for n, (name, claim) in enumerate(claims, first_claim)]

    def fields(self) -> dict[str, Any]:
        """This round's readings, as fields of the synthesis."""
        if not self.readings:
            return {"readers": self.readers}
        counted = len(self.name_of)
        unopposed = [claim for claim in self.claims if claim.for_ and not claim.against]
        few = max(1, round(counted / 3))
        leading = next(reader for reader in self.readers if reader.reader)
        chosen = (self.quotes[r.next_slice] for _, r in self.readings if r.next_slice)
        return {
            "readers": self.readers,
            "reader_disagreements": self._disagreements(),
            "camps": leading.camps,
            "common_ground": [q for claim in unopposed if not claim.silent for q in claim.quotes_for],
            "lone_findings": [q for claim in unopposed if len(claim.for_) <= few for q in claim.quotes_for],
            "not_weighed": self._not_weighed(),
            "risk_groups": self._points(self.readings[0][1].risk_groups),
            "question_groups": self.question_groups(),
            "recommendation": next((reader.recommendation for reader in self.readers if reader.recommendation), None),
            "kill_criteria": [Remark(reader=name, text=t) for name, r in self.readings for t in r.kill_criteria],
            "open_questions": [Remark(reader=name, text=t) for name, r in self.readings for t in r.open_questions],
            "next_slice": next((quote for quote in chosen if quote.section == SLICES), "NEEDS_ATTENTION"),
            "proof": next((Remark(reader=name, text=r.proof) for name, r in self.readings if r.proof), None),
        }

    def question_groups(self) -> list[Point]:
        return self._points(self.readings[0][1].question_groups) if self.readings else []

    def _points(self, groups: list[ReadGroup]) -> list[Point]:
        """The first reader's groups, the most raised first. A statement stays in the first group that names it."""
        points, reader, taken = [], self.readings[0][0], set[str]()
        for group in groups:
            if group.text.strip() and (quotes := self._cited(name for name in group.statements if name not in taken)):
                taken.update(group.statements)
                seats = [seat for seat in self.name_of.values() if any(quote.seat == seat for quote in quotes)]
                points.append(Point(text=group.text, reader=reader, seats=seats, quotes=quotes))
        return sorted(points, key=lambda point: -len(point.seats))

    def _reader(self, reader: Reader) -> ReaderResult:
        receipt, reading = reader.receipt, reader.reading
        lost = [f"{name}: {why}" for name, why in receipt.passed_over.items()] if receipt else []
        if receipt is None or reading is None:
            lost.append(f"{receipt.handler}: {receipt.detail}" if receipt else "it has not run")
            return ReaderResult(node_id=reader.node.id, reader=None, detail="; ".join(lost))
        name = receipt.handler
        sat = next((member for member in self.round_state.counted if member.speaker.name == name), None)
        recommendation = None
        if advice := reading.recommendation:
            recommendation = Recommendation(
                reader=name,
                reader_vote=sat.vote if sat else None,
                option=advice.option,
                text=advice.text,
                because=self._cited(advice.because),
                against_majority=bool(self.majority and advice.option and advice.option != self.majority),
            )
        return ReaderResult(
            node_id=reader.node.id,
            reader=name,
            sat_as=sat.letter if sat else None,
            detail="; ".join(lost),
            camps=[
                Camp(stance=camp.stance, seats=[self.name_of[each] for each in dict.fromkeys(camp.seats)], reader=name)
                for camp in reading.camps
                if camp.seats
            ],
            recommendation=recommendation,
        )

    def _claim(self, name: str, reader: str, claim: ReadClaim) -> Claim:
        for_, against = (self._cited(side, claim=name, reader=reader) for side in (claim.for_, claim.against))
        seats, pro, con = self.name_of.values(), {q.seat for q in for_}, {q.seat for q in against}
        return Claim(
            id=name,
            text=claim.text,
            reader=reader,
            load_bearing=claim.load_bearing,
            favours=claim.favours if claim.favours in self.round_state.options else None,
            round=self.round_state.number,
            for_=[seat for seat in seats if seat in pro],
            against=[seat for seat in seats if seat in con],
            silent=[seat for seat in seats if seat not in pro and seat not in con],
            quotes_for=for_,
            quotes_against=against,
        )

    def _cited(self, names: Iterable[str], **marks: str) -> list[Quote]:
        return [self.quotes[name].model_copy(update=marks) for name in dict.fromkeys(names)]

    def _not_weighed(self) -> list[Quote]:
        used = {name for _, reading in self.readings for name in reading.cited}
        return [quote for name, quote in self.quotes.items() if name not in used]

    def _disagreements(self) -> list[str]:
        found = []
        for (one, first), (other, second) in combinations(self.readings, 2):
            for letter in placed_differently(first, second):
                here, there = (next(c.stance for c in r.camps if letter in c.seats) for r in (first, second))
                found.append(
                    f"{one} and {other} place {self.name_of[letter]} differently: with “{here}”, and with “{there}”."
                )
            options = [r.recommendation.option if r.recommendation else None for r in (first, second)]
            if options[0] != options[1]:
                found.append(f"{one} recommends {options[0] or 'no option'}, and {other} {options[1] or 'no option'}.")
        return found

    def outside_largest_camp(self) -> dict[str, str]:
        """With no votes to go by: the seats that the first reading sets apart, and that reader's name."""
        camps = next((reader.camps for reader in self.readers if reader.reader), [])
        largest = [camp for camp in camps if 2 * len(camp.seats) > len(self.name_of)]
        return {seat: camp.reader for camp in camps if camp not in largest for seat in camp.seats}


def position_quote(seat: str, position: str, reader: str | None = None) -> Quote:
    return Quote(seat=seat, quote=position, section=POSITION, reader=reader)
