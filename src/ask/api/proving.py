"""Proves that a workflow works on the user's own seats: each must repeat a token that only this run's packet has."""

import secrets
from dataclasses import dataclass, replace

from ask import panel_compliance
from ask.api.compiling import compile_subject
from ask.panel.sitting import Sitting
from ask.panel_compliance import COMPETITION_MIN_ANSWERING, ROUNDTABLE_MIN_ANSWERING
from ask.request.compiler import NO_READER, Subject, Wanted
from ask.rundir import RunDir


@dataclass(frozen=True)
class Proof:
    run: RunDir
    token: str
    required: int

    def echoed(self) -> dict[str, bool]:
        """By the seat itself: a fallback's answer proves nothing about the seat that it stood in for."""
        members = Sitting(self.run, self.run.dag.rounds[0]).members
        return {m.seat.name: m.counted and m.speaker == m.seat and self.token in m.text for m in members}

    def holds(self) -> bool:
        return sum(self.echoed().values()) >= self.required and panel_compliance.audit(self.run).compliant


def compile_proof(name: str, wanted: Wanted, root: str | None) -> Proof:
    """`name` is a workflow, or one seat to prove alone."""
    token = f"proof-{secrets.token_hex(4)}"
    quorum = {"roundtable": ROUNDTABLE_MIN_ANSWERING, "compete": COMPETITION_MIN_ANSWERING}.get(name)
    alone = quorum is None
    wanted = replace(
        wanted,
        handlers=[name] if alone else wanted.handlers,
        panel=None if alone else wanted.panel,
        workflow="compete" if name == "compete" else "roundtable",
        synthesizers=[] if name == "compete" else [NO_READER],
        immutable_goal=f"Your position contains the token {token}, exactly as written.",
    )
    brief = f"This is a test of the connection. State as your position that you received the token {token}."
    run = compile_subject(Subject.of_brief(brief, wanted), wanted, root)
    return Proof(run, token, quorum or 1)
