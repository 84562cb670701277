"""Renders prompts. Users' and models' text enters only as a value, so it is never read as a template."""

import json
import shlex
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ask import system
from ask.panel.markdown import fenced, one_line


def render(package: str, template: str, **values: Any) -> str:
    """`package` is the folder, inside `ask`, that holds the template in its `templates`."""
    return _environment().get_template(f"{package}/templates/{template}.j2").render(values)


def _blockquote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling templates costs more than using them. A cache that is damaged or cannot be written is done without."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        # Change the pattern with the settings above, which the cache does not notice.
        bytecode_cache=_Compiled(str(system.user_folder("cache") / "templates"), "1-%s"),
    )
    environment.filters |= {
        "fenced": fenced,
        "one_line": one_line,
        "shell": shlex.join,
        "blockquote": _blockquote,
        "quoted": lambda text: json.dumps(text, ensure_ascii=False),
    }
    return environment
