"""Proves that a workflow works on the user's own seats: each must repeat a token that only this run's packet has."""

import secrets
from dataclasses import dataclass, replace

from ask.api import integrity
from ask.api.compilation import compile_subject
from ask.panel.round_state import RoundState
from ask.request.compiler import NO_READER
from ask.request.options import RunOptions
from ask.request.subject import Subject
from ask.rundir import RunDir
from ask.workflows import registry


@dataclass(frozen=True)
class Proof:
    run: RunDir
    token: str
    required: int

    def echoed(self) -> dict[str, bool]:
        """By the seat itself: a fallback's answer proves nothing about the seat that it stood in for."""
        members = RoundState(self.run, self.run.dag.rounds[0]).members
        return {m.seat.name: m.counted and m.speaker == m.seat and self.token in m.text for m in members}

    def holds(self) -> bool:
        return sum(self.echoed().values()) >= self.required and integrity.audit(self.run.path).compliant


def compile_proof(name: str, run_options: RunOptions, root: str | None) -> Proof:
    """`name` is a workflow, or one seat to prove alone."""
    token = f"proof-{secrets.token_hex(4)}"
    alone = name not in integrity.MODES
    workflow = registry.named(registry.DEFAULT if alone else name)
    run_options = replace(
        run_options,
        handlers=[name] if alone else run_options.handlers,
        panel=None if alone else run_options.panel,
        synthesizers=[NO_READER] if workflow.is_panel else [],
        immutable_goal=f"Your position contains the token {token}, exactly as written.",
    )
    brief = f"This is a test of the connection. State as your position that you received the token {token}."
    run = compile_subject(Subject.of_brief(brief, run_options), run_options, root, workflow)
    return Proof(run, token, 1 if alone else workflow.min_answering)
