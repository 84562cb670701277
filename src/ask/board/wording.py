"""Messages from below the board name command-line flags. This puts them in the words of the board's own controls.

It is only ever applied to what `ask` wrote, and never to a person's or a model's text.
"""

import re

from ask.records.result import Preview, Result
from ask.records.synthesis import SeatResult

_WORDS = {
    r"Add seats with --handler": "In the brief, tick more seats",
    r"name one alone": "tick one alone",
    r"name some with --option": "edit the brief to add some",
    r"Use --attach-file": "Add them under Files",
    r"--max-spend is ": "“Spend at most” is $",
    r"--max-spend": "“Spend at most”",
    r"--max-calls": "“Calls at most”",
    r"raise --seat-timeout": "raise the seat's `timeout_s` in the roster",
    r"raise --execution-timeout-seconds": "a retry from the terminal can be given longer",
    r"--grace ": "",
    r"--panel ([\w-]+)": r"the \1 panel",
    r"`run --retry`": "“Retry what is missing”",
    r"Execute it with `run`": "Start or resume it",
    r"`revise` goes on": "“Another round” goes on",
}


def reworded(text: str) -> str:
    for flags, words in _WORDS.items():
        text = re.sub(flags, words, text)
    return text


def of_preview(plan: Preview) -> Preview:
    said = {"blocked": plan.blocked and reworded(plan.blocked), "warnings": [*map(reworded, plan.warnings)]}
    return plan.model_copy(update=said)


def of_result(result: Result) -> Result:
    if synthesis := result.synthesis:
        said = {"headline": reworded(synthesis.headline), "stopped": synthesis.stopped and reworded(synthesis.stopped)}
        synthesis = synthesis.model_copy(update=said | {"seats": [*map(_of_seat, synthesis.seats)]})
    preview = result.preview and of_preview(result.preview)
    return result.model_copy(update={"detail": reworded(result.detail), "preview": preview, "synthesis": synthesis})


def _of_seat(seat: SeatResult) -> SeatResult:
    return seat if seat.counted else seat.model_copy(update={"detail": reworded(seat.detail)})
