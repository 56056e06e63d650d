"""In which order the changes to the trainer's folder should leave the machine."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

from .folder import SETTLE_NANOS, Version, is_recent

LARGE_SETTLE_NANOS = 1_000_000_000
LARGE_BYTES = 16 << 20


class Batch(NamedTuple):
    """Changed files that leave together: one save's, as far as their names show."""

    key: str
    ready: dict[str, Version]  # Oldest first.
    busy: dict[str, Version]


def batch_key(path: str) -> str:
    """The first numbered folder, else the first folder, else a file's name up to its number."""
    above = re.match(r"(.*/)?checkpoints/|", path)
    start = above.end() if above else 0
    for pattern in (r".*?\d[^/]*/", r"[^/]*/", r"\D*\d+"):
        match = re.match(pattern, path[start:], re.DOTALL)
        if match:
            return path[: start + match.end()]
    return path[:start]


def plan(changed: dict[str, Version], logs: set[str], now_nanos: int | None) -> list[Batch]:
    """Batches, the newest settled save first. Without a time, every file counts as settled."""
    groups: dict[str, dict[str, Version]] = {}
    for path, version in sorted(changed.items(), key=lambda item: item[1].mtime_nanos):
        groups.setdefault(batch_key(path), {})[path] = version
    batches = [_split(key, files, logs, now_nanos) for key, files in groups.items()]
    largest = max((_bytes(batch.ready.values()) for batch in batches), default=0)

    def urgency(batch: Batch) -> tuple[bool, bool, int]:
        save_sized = 2 * _bytes(batch.ready.values()) >= largest
        newest = max((v.mtime_nanos for p, v in batch.ready.items() if p not in logs), default=0)
        return save_sized, not batch.busy, newest

    return sorted(batches, key=urgency, reverse=True)


def _split(key: str, files: dict[str, Version], logs: set[str], now_nanos: int | None) -> Batch:
    # Nothing overtakes a busy file, so a marker never leaves before the data that it vouches for.
    others = {path: version for path, version in files.items() if path not in logs}
    held = [v.mtime_nanos for v in others.values() if now_nanos and _is_busy(v, now_nanos)]
    busy = {p: v for p, v in others.items() if held and v.mtime_nanos >= held[0]}
    return Batch(key, {p: v for p, v in files.items() if p not in busy}, busy)


def _is_busy(version: Version, now_nanos: int) -> bool:
    rest = LARGE_SETTLE_NANOS if version.size >= LARGE_BYTES else SETTLE_NANOS
    return is_recent(version, now_nanos, rest)


def _bytes(versions: Iterable[Version]) -> int:
    return sum(version.size for version in versions)
