"""Adds to a sealed run: a check that the user ran, or the person's decision."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Literal

from ask import key_gate, process, rundir
from ask.api.results import sealed
from ask.panel.round_state import last_round
from ask.records.addendum import Action, Addendum, CheckRun, Decision
from ask.records.base import now
from ask.records.errors import BadInput
from ask.records.limits import MAX_MESSAGE_BYTES
from ask.records.synthesis import Synthesis
from ask.request import text as texts
from ask.rundir import RunDir
from ask.workflows import registry

_OUTPUT_CHARS = 8000  # every seat of the next round reads it
_KEPT_BYTES = 8 * _OUTPUT_CHARS
_NOT_RUN = (126, 127)  # a shell's exit when it cannot find or start a program


async def check(
    run: RunDir,
    claim: str | None,
    command: Sequence[str],
    timeout_s: float,
    echo: Callable[[bytes], object],
    *,
    expect_fail: bool = False,
) -> CheckRun:
    """Run the command here, with the user's own environment, and record what came of it."""
    synthesis = sealed(run)
    claim_id, claim_text = _claim(synthesis, claim) if claim else (None, None)
    began = time.monotonic()
    try:
        with closing(key_gate.Relay(echo)) as relay:
            code, output = await process.printed(command, timeout_s, _KEPT_BYTES, relay)
    except OSError as error:
        shell = "For a pipeline or a shell's own command, write: -- sh -c '…'"
        raise BadInput(f"Cannot run {command[0]!r}: {error.strerror}. Nothing was recorded. {shell}") from error
    cleaned = partial(key_gate.masked, origin=key_gate.Origin.PROGRAM)
    text = cleaned(output.decode(errors="replace"), cut=code is None)
    ruling: Literal["held", "refuted"] = "held" if bool(code) == expect_fail else "refuted"
    record = CheckRun(
        at=now(),
        after_round=last_round(run),
        claim=claim_id,
        claim_text=claim_text,
        command=[cleaned(texts.name_of(word) if word != texts.STDIN else word) for word in command],
        exit_code=code,
        expect_fail=expect_fail,
        result="unfinished" if code is None or code in _NOT_RUN else ruling,
        seconds=round(time.monotonic() - began, 3),
        output=text[-_OUTPUT_CHARS:],
        output_cut=len(text) > _OUTPUT_CHARS,
    )
    _append(run, check=record)
    return record


def _claim(synthesis: Synthesis, name: str) -> tuple[str, str]:
    claims, wanted = registry.behind(synthesis).claims(synthesis), name.strip().lower()
    if found := claims.get(wanted) or claims.get(f"claim-{wanted}"):
        return found
    has = f"Its claims are {', '.join(claims)}; `show` lists them." if claims else "It has none; leave out --claim."
    raise BadInput(f"The run has no claim {name!r}. {has}")


def on_offer(synthesis: Synthesis) -> tuple[str | None, str] | None:
    """What accepting would accept: an option, if there is one, and the words for it."""
    return registry.behind(synthesis).offer(synthesis)


def decision(
    run: RunDir,
    action: Action,
    confirmed: Literal["terminal", "flag", "board"],
    choice: str | None = None,
    reason: str | None = None,
    *,
    own_words: bool = False,
) -> Decision:
    """The decision as it would be recorded. Raises BadInput if it cannot be.

    With `own_words`, the person has said that the choice is not one of the options, so it cannot be a mistyped id.
    """
    synthesis = sealed(run)
    choice, reason = (key_gate.masked(texts.argument(text or "", "The decision").strip()) for text in (choice, reason))
    if len((choice + reason).encode()) > MAX_MESSAGE_BYTES:
        raise BadInput("That is past the limit of 64 KiB for a decision. Say it more briefly.")
    option, text = None, None
    if action == "accepted":
        if not (offer := on_offer(synthesis)):
            raise BadInput("The run recommends nothing to accept. Choose with --choose and --reason, or --close.")
        option, text = offer
    elif action == "overrode":
        if not (choice and reason):
            raise BadInput("Choosing otherwise needs both the choice and a reason: --choose TEXT --reason TEXT.")
        known = (name for name, words in synthesis.options.items() if choice.casefold() in (name, words.casefold()))
        option = next(known, None)
        is_like_an_id = re.fullmatch(r"opt-\d+", choice.lower()) or f"opt-{choice}" in synthesis.options
        if is_like_an_id and not (option or own_words):
            ids = ", ".join(synthesis.options) or "none"
            raise BadInput(f"There is no option {choice!r}. The run's are: {ids}. Or give your choice in words.")
        text = synthesis.options[option] if option else choice
    return Decision(at=now(), action=action, option=option, text=text, reason=reason or None, confirmed=confirmed)


def decide(run: RunDir, made: Decision) -> None:
    _append(run, decision=made)


def _append(run: RunDir, check: CheckRun | None = None, decision: Decision | None = None) -> None:
    with run.posting():
        count = len(run.addenda())
        previous = run.hash(rundir.addendum_file(count)) if count else run.seal()
        addendum = Addendum(previous=previous or "", check=check, decision=decision)
        run.write(rundir.addendum_file(count + 1), addendum.model_copy(update={"sha256": addendum.digest()}).to_json())
