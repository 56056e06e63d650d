"""Tells logs, which only grow, from files that are written anew. A log is part of no save."""

from __future__ import annotations

import os
import re
from pathlib import Path

TAIL_BYTES = 256
_LOG = re.compile(r"\.(log|jsonl|csv|tsv|out|err|wandb)(\.\d+)?$|\.tfevents\.")
# Text that is saved under such a name grows too, while it is being written.
_SAVE = re.compile(r"(?i)(ckpt|checkpoint|state|model|weights|snapshot)(?!.*(log|history))[^/]*$")


def is_named_like_log(path: str) -> bool:
    return bool(_LOG.search(path))


def may_be_log(path: str, last_bytes: bytes | None) -> bool:
    is_lines = last_bytes is not None and last_bytes.endswith(b"\n") and b"\0" not in last_bytes
    return is_named_like_log(path) or (is_lines and not _SAVE.search(path))


def tail(file: Path, size: int) -> bytes | None:
    """The last bytes of the file's first `size`. None if it is gone."""
    try:
        with file.open("rb") as opened:
            return os.pread(opened.fileno(), min(size, TAIL_BYTES), max(0, size - TAIL_BYTES))
    except OSError:
        return None


def is_appended(root: Path, path: str, old_size: int, old_tail: bytes | None) -> bool:
    """For a file that has grown: whether it is a log, and still holds what it held."""
    is_known = old_tail is not None and may_be_log(path, old_tail)
    return is_known and tail(root / path, old_size) == old_tail
