"""An image in the form in which every seat is sent it."""

from base64 import b64encode
from functools import cached_property
from typing import Literal

from pydantic import ConfigDict, Field

from ask.records.base import Record, sha256

MediaType = Literal["image/png", "image/jpeg", "image/webp"]


class Image(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    media_type: MediaType
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    data: bytes = Field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return sha256(self.data)

    @cached_property
    def base64(self) -> bytes:
        """The seats of a round share this one copy."""
        return b64encode(self.data)
