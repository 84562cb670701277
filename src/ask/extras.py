"""The optional parts, and how to add one to this very install."""

import shlex
import sys
from importlib.util import find_spec

DISTRIBUTION = "ask-roundtable"

_MODULES = {
    "acp": ("acp",),
    "board": ("starlette", "uvicorn", "python_multipart"),
    "local": ("xllamacpp", "gguf", "huggingface_hub", "numpy"),
    "mcp": ("mcp",),
    "temporal": ("temporalio",),
}


def missing(extra: str) -> str | None:
    """What to tell the user, if it is not installed. The command adds its libraries, and leaves ask as it is."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    with_pip, with_uv = [sys.executable, "-m", "pip", "install"], ["uv", "pip", "install", "--python", sys.executable]
    command = shlex.join([*(with_pip if find_spec("pip") else with_uv), f"{DISTRIBUTION}[{extra}]"])
    return f"the {extra} extra is not installed; add it with `{command}`"
