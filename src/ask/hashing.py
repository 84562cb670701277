"""Hashes long texts that begin alike, as the prompts of a round do, without hashing their shared start again."""

import hashlib
from typing import Any

_BLOCK_BYTES = 64 * 1024


class PrefixHasher:
    """It keeps the last long text in blocks, each with the state of the hash after it.

    A state is reused only where the new text has the very same bytes, so the result is always the text's true SHA-256.
    """

    def __init__(self) -> None:
        self._blocks: list[tuple[bytes, Any]] = []

    def sha256(self, data: bytes) -> str:
        blocks: list[tuple[bytes, Any]] = []
        for block, state in self._blocks:
            if not data.startswith(block, len(blocks) * _BLOCK_BYTES):
                break
            blocks.append((block, state))
        digest = blocks[-1][1].copy() if blocks else hashlib.sha256()
        while (start := len(blocks) * _BLOCK_BYTES) + _BLOCK_BYTES <= len(data):
            digest.update(block := data[start : start + _BLOCK_BYTES])
            blocks.append((block, digest.copy()))
        digest.update(data[start:])
        self._blocks = blocks or self._blocks
        return digest.hexdigest()
