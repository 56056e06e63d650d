"""Finds files that the trainer holds open from save to save, such as a mapped replay buffer.

They never come to a quiet point, so like logs they are part of no save and hold up none.
"""

from __future__ import annotations

import re

from .folder import Version

# A save may also be open for long, while its other parts are finished.
_OF_A_SAVE = re.compile(
    r"(?i)ckpt|checkpoint|snapshot|state|model|weights|optim|(step|epoch|iter|rank|shard)\W?_?\d"
)
# A heartbeat or a pointer is smaller, and may be written while a save is under way.
_LEAST_SAVE_BYTES = 128


class HeldFiles:
    def __init__(self, held: set[str], finished: set[str]) -> None:
        """Takes what earlier attempts showed: the held files, and the files of their saves."""
        self.paths = held
        self._finished = finished
        self._open_since: dict[str, int] = {}

    def look(
        self, versions: dict[str, Version], opened: set[str], busy: set[str], now_nanos: int
    ) -> None:
        """A file is held once a later one is finished, unless it has ever been closed itself."""
        self._finished |= versions.keys() - opened
        self._open_since = {path: self._open_since.get(path, now_nanos) for path in opened}
        last_save = max(
            (
                version.mtime_nanos
                for path, version in versions.items()
                if path not in busy and version.size >= _LEAST_SAVE_BYTES
            ),
            default=0,
        )
        self.paths |= {
            path
            for path, since in self._open_since.items()
            if since < last_save and path not in self._finished and not _OF_A_SAVE.search(path)
        }
