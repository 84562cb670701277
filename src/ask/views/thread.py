"""What is said of a thread: that a newer run exists, what was decided on another step, and the whole story."""

from ask.records.addendum import Decision
from ask.records.thread import Step, Thread
from ask.views import document as d
from ask.views import history, phrases
from ask.views.terminal import clipped

_UNFINISHED = {"ready": "not started", "interrupted": "stopped"}


def label(step: Step) -> str:
    return _UNFINISHED.get(step.label, step.label)


def newer(thread: Thread | None) -> str | None:
    """The sentence that comes before anything is read from a stale run, or done with it."""
    if not (thread and (step := thread.newer)):
        return None
    return f"A newer run exists: {step.run_id} ({d.plain([step.name])}, {label(step)})."


def notice(thread: Thread | None) -> d.Document:
    return [d.Paragraph([d.Span(said, "warn")])] if (said := newer(thread)) else []


def other_decision(thread: Thread | None) -> d.Line:
    """The decision that stands, if it was made on another step than this one."""
    if not (thread and thread.decided) or thread.decided[0] is thread.here:
        return []
    step, made = thread.decided
    return [d.Span(f"Decided {when(thread.here, step, made)}: ", "warn"), *phrases.decision(made, step.options)]


def decided_elsewhere(thread: Thread | None, width: int) -> d.Document:
    return [d.Paragraph(clipped(line, width, 3))] if (line := other_decision(thread)) else []


def when(here: Step, step: Step, made: Decision) -> str:
    """How a decision that was made on `step` stands to this run."""
    if here.created_at and made.at <= here.created_at:
        return "before this run"
    if here.run_id in step.earlier:
        return "on a later run"
    return "on an earlier run" if step.run_id in here.earlier else "on another run of this thread"


def origin(thread: Thread | None) -> list[tuple[str, d.Line]]:
    """The row of a preview that says what kind of step it is, and from which run."""
    if not (thread and thread.here.earlier):
        return []
    source = thread.source_of(thread.here)
    made_from: d.Line = [", from run ", d.Span(source.run_id, "code"), f" ({source.name})"] if source else []
    return [("This step", [d.strong(thread.here.name), *made_from])]


def names(thread: Thread) -> str:
    """Such as "first run → retried echo → round 2: what about cost?"."""
    return " → ".join(step.name + ("" if step.executed else " (not started)") for step in thread.steps)


def result(thread: Thread) -> str:
    """The latest result, for a list. A step that is running or was stopped has none."""
    step = next((each for each in reversed(thread.steps) if each.outcome), thread.latest)
    return step.outcome + ("" if step is thread.latest else f" (from: {step.name})")


def choice(thread: Thread) -> d.Line:
    """The decision that stands, for a list."""
    if not thread.decided:
        return []
    (step, made), latest = thread.decided, thread.latest
    said = phrases.choice(made, step.options)
    return [*clipped(said, 100, 1), "" if step is latest else f" (decided on: {step.name})"]


def _contents(steps: list[Step]) -> str:
    counts = {"check": sum(len(each.checks) for each in steps), "decision": sum(len(each.decisions) for each in steps)}
    held = d.listed([d.plural(count, noun) for noun, count in counts.items() if count])
    return f", with {held}" if held else ""


def loss(thread: Thread) -> str:
    """The end of a sentence about deleting this run: what goes with it, and what stays."""
    here, others = thread.here, [step.name for step in thread.steps if step is not thread.here]
    if not others:
        return f"{_contents([here])}."
    rest = d.listed([f"“{name}”" for name in others])
    return f" ({here.name}){_contents([here])}. The rest of its thread stays: {rest}."


def whole_loss(thread: Thread) -> str:
    """The same for deleting every run of the thread."""
    runs = f"all {len(thread.steps)} runs of it ({names(thread)})" if thread.steps[1:] else "its one run"
    return f"{runs}{_contents(thread.steps)}"


def story(thread: Thread | None) -> d.Blocks:
    """Every step in order, with its result and with what the person checked and decided on it."""
    if not (thread and thread.steps[1:]):
        return
    yield d.Heading("The thread, step by step")
    for number, step in enumerate(thread.steps, 1):
        yield d.Heading(f"{number}. {step.name}{' (this run)' * (step is thread.here)}", 3)
        source, made = thread.source_of(step), f", {phrases.moment(step.created_at)}" if step.created_at else ""
        rows: list[tuple[str, d.Line]] = [("Run", [d.Span(step.run_id, "code"), made])]
        if source and source is not thread.steps[number - 2]:
            rows.append(("Made from", [f"step {thread.steps.index(source) + 1}"]))
        rows.append(("Result", [label(step), f": {step.outcome}" if step.outcome else ""]))
        rows += [("Checked", phrases.check(each)) for each in step.checks]
        rows += [("Seal", [d.Span(step.seal, "code")])] if step.seal else []
        yield d.Rows(rows)
        yield from (block for each in step.decisions for block in history.decision(each))
