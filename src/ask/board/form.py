"""A form as it was sent, read into plain values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from starlette.requests import Request

from ask.records.errors import BadInput
from ask.records.limits import MAX_INPUT_BYTES
from ask.request import text as texts


class BadField(BadInput):
    """A problem that is shown at one control of the form."""

    def __init__(self, control: str, message: str) -> None:
        super().__init__(message)
        self.control = control


@contextmanager
def shown_at(control: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadField(control, str(error)) from error


@dataclass
class Form:
    values: dict[str, list[str]] = field(default_factory=dict)
    files: list[tuple[str, bytes]] = field(default_factory=list)

    @classmethod
    async def of(cls, request: Request) -> "Form":
        form = cls()
        async with request.form(max_part_size=MAX_INPUT_BYTES) as sent:
            for name, value in sent.multi_items():
                if isinstance(value, str):  # a browser ends lines with CRLF
                    form.values.setdefault(name, []).append(texts.decode(value.encode(), "The form").strip())
                elif value.filename:
                    form.files.append((value.filename, await value.read()))
        return form

    def text(self, name: str) -> str:
        return self.values.get(name, [""])[0]

    def number(self, name: str) -> float | None:
        try:
            return float(self.text(name)) if self.text(name) else None
        except ValueError as error:
            raise BadField(
                name, f"{self.text(name)[:40]!r} is not a number. Write digits, or leave it empty."
            ) from error
