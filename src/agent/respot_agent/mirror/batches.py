"""In which order the changes to the trainer's folder should leave the machine."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

from respot_agent.mirror.folder import SETTLE_NANOS, Version, is_recent

# A file that is still open is likely to change again, so it must have rested for longer.
OPEN_SETTLE_NANOS = 1_000_000_000
# A file of this size does not hold up the saves that lie beside it.
BULK_BYTES = 128 << 20
# Names decide only what is sent first. The likeliest to be a save's come last.
_LIKE_A_SAVE = (
    re.compile(r"(?i)model|weights|params|state|\.(pth?|safetensors|npz|h5|keras)$"),
    re.compile(r"(?i)ckpt|checkpoint|snapshot|restart|optim|last|(step|epoch|iter)[-_=]?\d|\.cpt$"),
)
# A smaller batch with such a name only points to a save.
_POINTER_BYTES = 1024


class Batch(NamedTuple):
    """Changed files that leave together: one save's, as far as their names show."""

    key: str
    ready: dict[str, Version]  # Oldest first.
    busy: dict[str, Version]
    rank: int = 0  # How much it is named like a save.


def batch_key(path: str) -> str:
    """The first numbered folder, else the first folder, else a file's name up to its number."""
    above = re.match(r"(.*/)?checkpoints/|", path)
    start = above.end() if above else 0
    for pattern in (r".*?\d[^/]*/", r"[^/]*/", r"\D*\d+"):
        match = re.match(pattern, path[start:], re.DOTALL)
        if match:
            return path[: start + match.end()]
    return path[:start]


def plan(changed: dict[str, Version], opened: set[str], now_nanos: int | None) -> list[Batch]:
    """Batches, the newest settled save first. Without a time, every file counts as settled."""
    groups: dict[str, dict[str, Version]] = {}
    for path, version in sorted(changed.items(), key=lambda item: item[1].mtime_nanos):
        key = batch_key(path)
        is_bulk = not key and version.size >= BULK_BYTES and not _rank(path)
        groups.setdefault(path if is_bulk else key, {})[path] = version
    batches = [_split(key, files, opened, now_nanos) for key, files in groups.items()]
    largest: dict[int, int] = {}
    for batch in batches:
        largest[batch.rank] = max(largest.get(batch.rank, 0), _bytes(batch.ready.values()))

    def urgency(batch: Batch) -> tuple[int, bool, bool, int]:
        save_sized = 2 * _bytes(batch.ready.values()) >= largest[batch.rank]
        newest = max((version.mtime_nanos for version in batch.ready.values()), default=0)
        return batch.rank, save_sized, not batch.busy, newest

    return sorted(batches, key=urgency, reverse=True)


def _split(key: str, files: dict[str, Version], opened: set[str], now_nanos: int | None) -> Batch:
    def is_busy(path: str) -> bool:
        rest_nanos = OPEN_SETTLE_NANOS if path in opened else SETTLE_NANOS
        return now_nanos is not None and is_recent(files[path], now_nanos, rest_nanos)

    # Nothing overtakes a busy file, so a marker never leaves before the data that it vouches for.
    held = [version.mtime_nanos for path, version in files.items() if is_busy(path)]
    busy = {p: v for p, v in files.items() if held and v.mtime_nanos >= held[0]}
    ready = {path: version for path, version in files.items() if path not in busy}
    rank = max(map(_rank, ready)) if _bytes(ready.values()) > _POINTER_BYTES else 0
    return Batch(key, ready, busy, rank)


def _rank(path: str) -> int:
    return max((rank for rank, like in enumerate(_LIKE_A_SAVE, 1) if like.search(path)), default=0)


def _bytes(versions: Iterable[Version]) -> int:
    return sum(version.size for version in versions)
