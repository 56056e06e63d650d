"""Masks secrets' values in the text files that leave the machine. A file keeps its size."""

from __future__ import annotations

import json
import os
import re
from typing import Callable, Iterator

from respot_agent.base.redactor import MASK, SHORTEST_LINE, Redactor
from respot_agent.cloud.storage import Blocks

# A file is text unless it has zero bytes so near its start. A list may have one after each item.
SNIFFED_BYTES = 8000
_BINARY = re.compile(rb"\0\0|[\x01-\x06]")
# Anything shorter occurs in most files by chance, and masking it would spoil results.
SHORTEST_VALUE = 4
MAX_FILES_TOLD = 20


class Masking:
    def __init__(self, secrets: Redactor, log: Callable[[str], None]) -> None:
        plain = [value for value in secrets.values if len(value) >= SHORTEST_VALUE]
        escaped = [json.dumps(os.fsdecode(value))[1:-1].encode() for value in plain]
        values = sorted({*plain, *escaped}, key=len, reverse=True)
        self._any_value = re.compile(b"|".join(map(_pattern, values))) if values else None
        self._overlap = len(values[0]) + 1 if values else 0
        self._log = log
        self._told: set[str] = set()

    @property
    def is_needed(self) -> bool:
        return self._any_value is not None

    def mask(self, data: bytes) -> bytes:
        return self._any_value.sub(_as_long_as, data) if self._any_value else data

    def of_file(self, path: str, size: int, blocks: Blocks) -> Blocks:
        """Any range of the result is the same however it is cut into blocks."""
        if not self.is_needed or _is_binary(b"".join(blocks(0, min(size, SNIFFED_BYTES)))):
            return blocks

        def masked(start: int, end: int) -> Iterator[bytes]:
            for block in blocks(start, end):
                stop = start + len(block)
                before = b"".join(blocks(max(0, start - self._overlap), start))
                after = b"".join(blocks(stop, min(size, stop + self._overlap)))
                hidden = self.mask(before + block + after)[len(before) :][: len(block)]
                if hidden != block:
                    self._tell(path)
                yield hidden
                start = stop

        return masked

    def _tell(self, path: str) -> None:
        if path not in self._told and len(self._told) < MAX_FILES_TOLD:
            self._told.add(path)
            self._log(f"{path!a} holds a secret's value, which is masked in the bucket's copy")


def _is_binary(start: bytes) -> bool:
    return b"\0" in start and bool(_BINARY.search(start))


def _pattern(value: bytes) -> bytes:
    """A short value counts only as a word of its own, and so not as the digits of a number."""
    pattern = re.escape(value)
    return pattern if len(value) >= SHORTEST_LINE else rb"(?<![\w.])" + pattern + rb"(?!\w)"


def _as_long_as(value: re.Match[bytes]) -> bytes:
    return (MASK if len(value[0]) >= len(MASK) else b"").ljust(len(value[0]), b"*")
