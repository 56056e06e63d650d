"""Keeps secrets' values out of everything that is stored."""

from __future__ import annotations

import os
import re
from typing import Iterable

MASK = b"[secret]"
# A shorter line of a long secret, such as a lone brace, gives nothing away.
SHORTEST_LINE = 8


class Redactor:
    """Masks the values that it is told of, even when one is split across two reads."""

    def __init__(self) -> None:
        self.values: list[bytes] = []
        self._any_value = re.compile(b"(?!)")
        self._held = b""

    def add(self, value: str) -> None:
        whole = os.fsencode(value).strip()
        lines = [line.strip() for line in whole.splitlines() if len(line.strip()) >= SHORTEST_LINE]
        self.values = sorted({*self.values, whole, *lines} - {b""}, key=len, reverse=True)
        self._any_value = re.compile(b"|".join(map(re.escape, self.values)) or b"(?!)")

    def hide(self, data: bytes) -> bytes:
        return self._any_value.sub(MASK, data) if self.values else data

    def appear_in(self, blocks: Iterable[bytes]) -> bool:
        if not self.values:
            return False
        tail = b""
        for block in blocks:
            text = tail + block
            if any(value in text for value in self.values):
                return True
            tail = text[-len(self.values[0]) :]
        return False

    def hide_in_stream(self, data: bytes) -> bytes:
        """Holds back an ending that may begin a value. No data means the end of the stream."""
        text = self._held + data
        cut = len(text) - max((_overlap(text, value) for value in self.values if data), default=0)
        if cut < len(text):
            # One value may end with what begins another, and must not be cut in two.
            matches = self._any_value.finditer(text)
            cut = next((each.start() for each in matches if each.start() < cut < each.end()), cut)
        self._held = text[cut:]
        return self.hide(text[:cut])


def _overlap(text: bytes, value: bytes) -> int:
    """The length of the longest ending of the text that the value starts with."""
    start = text.find(value[:1], max(0, len(text) - len(value) + 1))
    while start >= 0 and not value.startswith(text[start:]):
        start = text.find(value[:1], start + 1)
    return 0 if start < 0 else len(text) - start
