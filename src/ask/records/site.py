"""A chat site: where it is, and the selectors that find its parts."""

from typing import Any

from pydantic import model_validator

from ask.records.base import Strict


class Site(Strict):
    name: str | None = None  # the built-in row that the other fields override
    url: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value
