"""A run's rounds in order: where each seat stands after each, who moved, and whether another could help."""

from dataclasses import dataclass
from functools import cached_property

from ask.panel import forms, tally
from ask.panel.choices import OTHER
from ask.panel.claims import ClaimTally
from ask.panel.round_state import RoundState, SeatState
from ask.records.seat import Seat
from ask.records.synthesis import Agreement, Move, RoundResult, SeatResult, majority_of
from ask.rundir import RunDir


@dataclass
class HeldRound:
    round_state: RoundState
    previous: "HeldRound | None"

    @cached_property
    def standing(self) -> dict[str, SeatState]:
        """Each letter's last counted answer. A seat that is lost keeps its vote, so that losing it makes no accord."""
        before = self.previous.standing if self.previous else {}
        latest = before | {member.letter: member for member in self.round_state.counted}
        return {each.letter: latest[each.letter] for each in self.round_state.members if each.letter in latest}

    @property
    def speakers(self) -> dict[str, tuple[Seat, str | None]]:
        """For each seat that stands: who answered for it, and the model that was served."""
        return {m.seat.name: (m.speaker, m.receipt.served_model) for m in self.standing.values() if m.receipt}

    @cached_property
    def tally(self) -> tuple[Agreement, dict[str, list[str]]]:
        return tally.tally({member.seat.name: member.vote for member in self.standing.values()})

    @cached_property
    def claim_tally(self) -> ClaimTally:
        earlier = sum(len(each.claim_tally.claims) for each in self.earlier())
        return ClaimTally(self.round_state, majority_of(*self.tally), first_claim=earlier + 1)

    def earlier(self) -> list["HeldRound"]:
        return [*self.previous.earlier(), self.previous] if self.previous else []

    @cached_property
    def moves(self) -> list[Move]:
        before = self.previous.standing if self.previous else {}
        return [
            Move(seat=member.seat.name, from_=was.vote, to=member.vote)
            for member in self.round_state.counted
            if (was := before.get(member.letter)) and _moved(was, member)
        ]

    def settled(self) -> str | None:
        """Why another round would add nothing, if that is so."""
        number, (agreement, votes) = self.round_state.number, self.tally
        if agreement == "unanimous":
            conditional = sum(bool(member.condition) for member in self.standing.values())
            caveat = f", {conditional} of them on a condition" if conditional else ""
            return f"every vote after round {number} was for {next(iter(votes))}{caveat}"
        if self.previous and not self.moves and self.standing.keys() == self.previous.standing.keys():
            return f"no one moved in round {number}"
        return None

    def result(self, *, tallied: bool) -> RoundResult:
        number = self.round_state.number
        facts = {"agreement": self.tally[0], "votes": self.tally[1], "moves": self.moves} if tallied else {}
        seats = [self._seat(member, carry=tallied) for member in self.round_state.members]
        focus = self.round_state.run.request.rounds[number - 1].focus
        return RoundResult.model_validate({"round": number, "tallied": tallied, "focus": focus, "seats": seats} | facts)

    def _seat(self, member: SeatState, *, carry: bool) -> SeatResult:
        last = self.standing.get(member.letter)
        if not carry or last is None or last is member:
            return member.result()
        carried: dict[str, object] = {"vote": last.vote, "position": last.position, "restated": last.restated}
        carried |= {"condition": last.condition, "carried_from": last.node.round, "stance": None}
        return member.result().model_copy(update=carried)


def _moved(was: SeatState, now: SeatState) -> bool:
    """Votes decide. Only where they name no option does a seat's own REVISE."""
    if was.vote != now.vote:
        return True
    return now.vote in (None, OTHER) and now.answer is not None and forms.stance(now.answer) == "REVISE"


def held(run: RunDir, *, before: int | None = None) -> list[HeldRound]:
    """The first round, and each later one whose packet was written."""
    found: list[HeldRound] = []
    for round_ in run.dag.rounds[: before - 1 if before else None]:
        if found and (not run.is_done(round_.packet) or run.halts(round_.packet)):
            break
        found.append(HeldRound(RoundState(run, round_), found[-1] if found else None))
    return found
