"""What a local seat's `model` names, and where its weights are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ask import system
from ask.records.errors import BadInput


@dataclass(frozen=True)
class Recipe:
    """How to make a GGUF file from a repository that has only safetensors."""

    architecture: str
    pre_tokenizer: str
    quantization: str = "Q8_0"
    template_file: str | None = None  # None: the chat template is in tokenizer_config.json

    @property
    def sources(self) -> list[str]:
        template = [self.template_file] if self.template_file else []
        return ["config.json", "tokenizer_config.json", "tokenizer.json", *template, "model.safetensors"]


@dataclass(frozen=True)
class Model:
    repo: str | None  # None for a file of the user's own
    file: str = "Q4_K_M"  # a file's name or a quantization; with no repository, a path
    download_mb: int | None = None
    recipe: Recipe | None = None
    tiny: bool = False  # it cannot keep the answer's format without a grammar
    context_window: int | None = None  # for a small one, so that it is known before the download

    @property
    def name(self) -> str:
        """What receipts and messages call it. It is never a path."""
        return self.repo or Path(self.file).name

    @property
    def path(self) -> Path:
        if self.repo is None:
            return Path(self.file)
        folder = Path(os.environ.get("ASK_MODEL_CACHE") or system.user_folder("cache") / "models")
        return folder.expanduser() / self.repo / f"{self.file.removesuffix('.gguf')}.gguf"

    @property
    def is_here(self) -> bool:
        return os.path.isfile(self.path)  # noqa: PTH113 - Path.is_file raises for a folder that may not be read


def _converted(repo: str, download_mb: int, recipe: Recipe) -> Model:
    return Model(
        repo, recipe.quantization, download_mb, recipe, tiny=True, context_window=8192 if "SmolLM2" in repo else None
    )


KNOWN = {
    model.name.lower(): model
    for model in (
        _converted("ibm-granite/granite-4.0-350m", 712, Recipe("granite", "dbrx", template_file="chat_template.jinja")),
        _converted("HuggingFaceTB/SmolLM2-360M-Instruct", 726, Recipe("llama", "smollm")),
        _converted("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3425, Recipe("llama", "smollm", "Q4_0")),
        Model("unsloth/Qwen3-4B-Instruct-2507-GGUF", "Qwen3-4B-Instruct-2507-Q4_K_M.gguf", 2500),
        Model("ibm-granite/granite-4.0-micro-GGUF", "granite-4.0-micro-Q4_K_M.gguf", 2100),
        Model("mistralai/Ministral-3-3B-Instruct-2512-GGUF", "Ministral-3-3B-Instruct-2512-Q4_K_M.gguf", 2150),
    )
}

_PART = r"\w[\w.+-]*"  # never "..", so no name leads out of the cache
_ON_HUB = re.compile(rf"({_PART}/{_PART})(?::({_PART}(?:/{_PART})*))?", re.ASCII)


def model_named(text: str | None) -> Model:
    text = text or ""
    match = _ON_HUB.fullmatch(text)
    if match and match[2]:
        known = KNOWN.get(match[1].lower())
        return known if known and known.file == match[2] else Model(match[1], match[2])
    if text.lower().endswith(".gguf"):
        return Model(None, os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    if match:
        return KNOWN.get(text.lower()) or Model(text)
    raise BadInput(
        f"{text!r} is not a local model. Write local:ORG/REPO for a GGUF repository on huggingface.co, "
        "local:ORG/REPO:FILE.gguf for one of its files, or local:PATH.gguf for a file on this machine."
    )


def context_length(model: Model) -> int:
    """The tokens that the model was trained to read, from its file's header. Raises ValueError for a bad file."""
    try:
        with model.path.open("rb") as file:
            header = file.read(1 << 16)
            # The gguf package's reader takes seconds over the vocabulary, which a few files put first.
            found = _CONTEXT.search(header) or _CONTEXT.search(header + file.read(1 << 25))
    except OSError as error:
        raise ValueError(f"cannot be read ({error.strerror})") from error
    if not (header.startswith(b"GGUF") and found):
        raise ValueError("is not a language model in GGUF format")
    return int.from_bytes(found[1], "little")


_CONTEXT = re.compile(rb"\.context_length\x04\0\0\0(.{4})", re.DOTALL)  # a key, the code of uint32, its value
