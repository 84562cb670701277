"""A rule of the audit, and how a list of them is applied to a run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ask.audits.evidence import Audited
from ask.records.result import Audit, Check
from ask.rundir import Damaged


@dataclass(frozen=True)
class Rule:
    name: str
    check: Callable[[Audited], Iterator[str]]  # yields the problems, each naming a file or a seat
    promise: str
    needs_hashes: bool = False
    needs_join: bool = False
    needs_panel: bool = False


def apply(rules: Sequence[Rule], audited: Audited, mode: str, *, in_sequence: bool) -> Audit:
    """`mode` names the workflow whose rules these are. Seats that spoke `in_sequence` were no panel."""
    whole = audited.only is None
    checks = [_checked(rule, audited, in_sequence) for rule in rules if whole or not rule.needs_join]
    violations = [check.rule for check in checks if not check.compliant]
    return Audit(
        run_dir=str(audited.run.path) if whole else ".",
        mode=mode,
        compliant=not violations,
        violations=violations,
        checks=checks,
        seal=audited.run.seal() if audited.ours and whole and not violations else None,
    )


def _checked(rule: Rule, audited: Audited, in_sequence: bool) -> Check:
    verdict = partial(Check, rule=rule.name, source=rule.promise)
    if rule.needs_hashes and not audited.ours:
        return verdict(compliant=True, checked=False, detail="not checked: the older tool records no hashes")
    if rule.needs_panel and in_sequence:
        return verdict(compliant=True, checked=False, detail="not checked: this run is a chain, not a panel")
    problems: dict[str, None] = {}
    try:
        for problem in rule.check(audited):
            problems[problem] = None
    except Damaged as damage:
        problems[damage.problem] = None
    return verdict(compliant=not problems, problems=list(problems), detail="; ".join(problems) or rule.promise)
