"""Notes whether the command has read the checkpoint that was restored for it."""

from __future__ import annotations

import contextlib
import os
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from respot_agent.mirror.folder import shape

MAX_WATCHED = 128
# Linux dates any read of a file that was last read before it was written, even under relatime.
# That holds for mmap too, and for a process in a container.
LONG_AGO_NANOS = 10**9


class _Watched(NamedTuple):
    descriptor: int  # Held open, so that a file can still be asked after it has been replaced.
    mtime_nanos: int
    is_chosen: bool
    is_older: bool  # It is named as a file of the chosen save is, but for its numbers.


class CheckpointReads:
    """Any thread may ask it."""

    def __init__(self, local_dir: Path, chosen: list[str], other_saves: list[str]) -> None:
        """Takes the files of the chosen save and those of the others, the most telling first."""
        self._lock = threading.Lock()
        self._watched: list[_Watched] = []
        self._read = "NOTHING" if chosen and _dates_reads(local_dir) else None
        shapes = {shape(path) for path in chosen}
        for paths in (chosen, other_saves) if self._read else ():
            for path in paths[:MAX_WATCHED]:
                is_older = paths is not chosen and shape(path) in shapes
                self._watched.append(_watch(local_dir / path, paths is chosen, is_older))
        self._spares_older = any(file.is_older for file in self._watched)
        if self._read and len(chosen) > MAX_WATCHED:
            self._read = None  # It may read only those that are not watched.

    def look(self) -> str | None:
        """CHOSEN, ANOTHER (save) or NOTHING has been read so far. None if that cannot be known."""
        with self._lock:
            for file in list(self._watched):
                status = os.fstat(file.descriptor)
                was_read = status.st_atime_ns != LONG_AGO_NANOS
                if was_read and self._read != "CHOSEN":
                    self._read = "CHOSEN" if file.is_chosen else "ANOTHER"
                self._spares_older &= not (was_read and file.is_older)
                # The agent will read a file that has changed, and a deleted one must free its disk.
                is_stale = status.st_mtime_ns != file.mtime_nanos or status.st_nlink == 0
                if was_read or is_stale or (self._read == "CHOSEN" and not file.is_older):
                    self._watched.remove(file)
                    os.close(file.descriptor)
            return self._read

    def has_read_only_the_newest(self) -> bool:
        """That proves a series to be checkpoints. A job reads all of its results, or none."""
        return self.look() == "CHOSEN" and self._spares_older

    def close(self) -> None:
        with self._lock:
            while self._watched:
                os.close(self._watched.pop().descriptor)


def _watch(path: Path, is_chosen: bool, is_older: bool) -> _Watched:
    descriptor = os.open(path, os.O_RDONLY)
    mtime_nanos = os.fstat(descriptor).st_mtime_ns
    os.utime(descriptor, ns=(LONG_AGO_NANOS, mtime_nanos))
    return _Watched(descriptor, mtime_nanos, is_chosen, is_older)


def _dates_reads(folder: Path) -> bool:
    """A disk that is mounted with noatime does not."""
    with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(dir=folder) as file:
        os.write(file.fileno(), b"x")
        os.utime(file.name, ns=(LONG_AGO_NANOS, os.stat(file.name).st_mtime_ns))
        Path(file.name).read_bytes()
        return os.stat(file.name).st_atime_ns != LONG_AGO_NANOS
    return False
