"""Reads a file's two ends, which tell whether it has only been appended to."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

END_BYTES = 256


class Ends(NamedTuple):
    head: bytes
    tail: bytes


def ends(file: Path, size: int) -> Ends | None:
    """Of the file's first `size` bytes. None if it is gone."""
    try:
        with file.open("rb", buffering=0) as opened:
            count = min(size, END_BYTES)
            return Ends(*(os.pread(opened.fileno(), count, at) for at in (0, size - count)))
    except OSError:
        return None


def is_appended(file: Path, old_size: int, old_ends: Ends | None) -> bool:
    """For a file that has grown: whether it still holds what it held."""
    return old_size > 0 and old_ends is not None and ends(file, old_size) == old_ends
