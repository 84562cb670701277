"""A Jupyter notebook as text: each cell, and what it printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ask.panel.markdown import fenced
from ask.request.documents.content import PICTURES_LEFT_OUT, Content, Unreadable, joined

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PICTURE = "[picture]"
_INLINE_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+")
_TEXT_TYPES = ("text/markdown", "text/plain", "text/html", "text/latex")


def read(source: str) -> Content:
    try:
        cells = enumerate(json.loads(source)["cells"], 1)
        text = joined(_INLINE_PICTURE.sub(_PICTURE, piece) for each in cells for piece in _cell(*each))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Unreadable("is damaged, or is not a notebook. Open it in Jupyter, and save it again.") from error
    losses = [PICTURES_LEFT_OUT] if _PICTURE in text else []
    return Content(text=text, sent_as="a notebook's cells and their output, without pictures", losses=losses)


def _cell(number: int, cell: dict[str, Any]) -> Iterator[str]:
    source = "".join(cell["source"])
    yield f"[Cell {number}, {cell['cell_type']}]\n{fenced(source) if cell['cell_type'] == 'code' else source}"
    for output in cell.get("outputs", ()):
        yield f"[Output of cell {number}]\n{fenced(_COLOUR.sub('', _output(output)))}"


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "stream":
        return "".join(output["text"])
    if output["output_type"] == "error":
        return "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"
    forms = output["data"]
    words = ["".join(forms[kind]) for kind in _TEXT_TYPES if kind in forms][:1]
    pictures = [_PICTURE for kind in forms if kind.startswith("image/")][:1]
    return "\n".join([*pictures, *words]) or "[not text]"
