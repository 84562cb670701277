"""Counts votes and voices. Only this may say that a panel agrees."""

import re
from collections.abc import Mapping

from ask.panel.choices import OTHER
from ask.records.seat import Seat
from ask.records.synthesis import Agreement

UNKNOWN_VENDOR = "unknown"

_VENDORS = {
    "OpenAI": r"gpt|o\d\b|codex|chatgpt|webgpt",
    "Anthropic": r"claude|webclaude|opus|sonnet|haiku|fable",
    "Google": r"gemini|gemma|webgemini",
    "xAI": r"grok|webgrok",
    "DeepSeek": r"deepseek|webdeepseek",
    "Moonshot": r"kimi|moonshot|webkimi",
    "Mistral": r"mi[sx]tral|ministral|magistral|codestral|devstral",
    "Meta": r"llama|meta-llama",
    "Alibaba": r"qwen|qwq",
    "IBM": r"granite",
    "Hugging Face": r"smollm",
    "Z.ai": r"glm",
    "Microsoft": r"phi\b",
}


def tally(votes: Mapping[str, str | None]) -> tuple[Agreement, dict[str, list[str]]]:
    """From every counted seat's vote: the agreement, and each option's seats, most first."""
    by_option: dict[str, list[str]] = {}
    for seat, vote in votes.items():
        if vote and vote != OTHER:  # two seats that want something else need not want the same thing
            by_option.setdefault(vote, []).append(seat)
    by_option = dict(sorted(by_option.items(), key=lambda item: (-len(item[1]), len(item[0]), item[0])))
    most = max(map(len, by_option.values()), default=0)
    if not any(votes.values()):
        return "unknown", by_option
    if most == len(votes):
        return "unanimous", by_option
    return "majority" if 2 * most > len(votes) else "split", by_option


def _model(seat: Seat, served: str | None) -> str:
    """The best name that there is for what answered, without a host's prefix."""
    model = (served or seat.model or "").rpartition("/")[2].lower()
    if seat.site:  # a picker's label, such as "Auto", names a model only on its own site
        return f"{seat.site.name or seat.site.url or seat.name} {model}".strip()
    return model or seat.program or " ".join(seat.command or ())


def same_voice(speakers: Mapping[str, tuple[Seat, str | None]]) -> list[list[str]]:
    """Groups of seats that were served one model or declare one lineage, from each seat's speaker and served model."""
    voices: list[set[object]] = []  # each has its seats' names, and the models and lineages that join them
    for name, (seat, served) in speakers.items():
        marks = (("model", _model(seat, served)), ("lineage", seat.lineage))
        voice: set[object] = {name, *((kind, value.lower()) for kind, value in marks if value)}
        joined = voice.union(*(each for each in voices if each & voice))
        voices = [*(each for each in voices if not each & voice), joined]
    place = {name: index for index, name in enumerate(speakers)}
    groups = sorted(([name for name in speakers if name in voice] for voice in voices), key=lambda g: place[g[0]])
    return [group for group in groups if len(group) > 1]


def vendors(speakers: Mapping[str, tuple[Seat, str | None]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, (seat, served) in speakers.items():
        clues = [_model(seat, served), _model(seat.model_copy(update={"model": None}), None), seat.lineage or ""]
        known = (vendor for clue in clues for vendor, names in _VENDORS.items() if re.match(names, clue.lower()))
        found.setdefault(next(known, seat.lineage or UNKNOWN_VENDOR), []).append(name)
    return found
