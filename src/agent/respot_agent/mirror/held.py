"""Finds the open files that are of use as a crash leaves them: logs, trajectories and databases.

Such a file is part of no save, and comes back as it was last seen. Any other open file is
unfinished. How a file is used decides this, and its name does not.
"""

from __future__ import annotations

import re
from typing import Iterable

from respot_agent.mirror.folder import Version, shape

# A heartbeat or a pointer is smaller, and may be written while a save is under way.
_LEAST_SAVE_BYTES = 128
_DATABASE = b"SQLite format 3\0"
_OF_A_DATABASE = re.compile(r"-(wal|shm|journal)$")
# Zip, Parquet, pickle and safetensors files cannot be read until they are closed.
_NEEDS_CLOSING = re.compile(rb'PK\x03\x04|PAR1|\x80[\x02-\x05]|.{4}\0{4}\{"', re.DOTALL)


def needs_closing(head: bytes) -> bool:
    return bool(_NEEDS_CLOSING.match(head))


class HeldFiles:
    def __init__(self, saves: Iterable[str]) -> None:
        """Takes the files of earlier attempts' saves."""
        self._closed_shapes = {shape(path) for path in saves}
        self._closed: set[str] = set()
        self._open_since: dict[str, int] = {}
        self._ever_held: set[str] = set()
        self._last_save_nanos = 0

    def note_closed(self, paths: Iterable[str]) -> None:
        """The program closes these when they are done, and so will it those named like them."""
        for path in paths:
            self._closed.add(path)
            if path not in self._ever_held:
                self._closed_shapes.add(shape(path))

    def note_finished(self, versions: Iterable[Version]) -> None:
        times = (each.mtime_nanos for each in versions if each.size >= _LEAST_SAVE_BYTES)
        self._last_save_nanos = max([self._last_save_nanos, *times])

    def among(self, opened: dict[str, bool], heads: dict[str, bytes], now_nanos: int) -> set[str]:
        """Takes the open files, each with whether it was opened to append, and its first bytes."""
        self._open_since = {path: self._open_since.get(path, now_nanos) for path in opened}
        held = {
            path
            for path, appends in opened.items()
            if heads[path].startswith(_DATABASE)
            or _OF_A_DATABASE.search(path)
            or (not needs_closing(heads[path]) and (appends or self._outlasts_a_save(path)))
        }
        self._ever_held |= held
        return held

    def _outlasts_a_save(self, path: str) -> bool:
        is_of_a_kind_that_closes = path in self._closed or shape(path) in self._closed_shapes
        return self._open_since[path] < self._last_save_nanos and not is_of_a_kind_that_closes
