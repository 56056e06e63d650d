"""Lists the trainer's folder in the bucket whenever it changes, or comes to a quiet point."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Callable, NamedTuple

from . import appends, folder
from .folder import Version
from .held import HeldFiles
from .notes import FOREVER, Notes
from .restore import Restored
from .witness import Witness

MAX_ENTRIES = 100_000
MAX_NAME_BYTES = 960  # Cloud Storage allows 1,024, and a kept copy's name is longer.
_UNNAMEABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_WORD = re.compile(rb"[!-~]+\s*")


class Exit(NamedTuple):
    """How the command ended. `at_nanos` is by the clock that dates files."""

    code: int
    interrupted: bool
    at_nanos: int

    def may_have_cut_a_write(self) -> bool:
        """By an exception or a signal. The notice does not count: `note_signal` saw its effect."""
        return self.code == 1 or (self.code > 128 and not (self.interrupted and self.code == 143))


class Listed(NamedTuple):
    """One path. It has no `id` while it is only what the workdir or another member put there."""

    version: Version
    id: str | None
    is_log: bool
    tail: bytes | None


class States:
    """While one thread records, others may use `note_signal`, `scan`, `listed` and `witness`."""

    def __init__(
        self,
        notes: Notes,
        local_dir: Path,
        restored: Restored,
        quiet_nanos: int,
        log: Callable[[str], None],
    ) -> None:
        self._notes = notes
        self._dir = local_dir
        self._quiet_nanos = quiet_nanos
        self._log = log
        self._left_out = restored.left_out
        self._told: set[str] = set()
        self._open: set[str] = set()
        self._open_at_signal: set[str] = set()
        self._recent_at_signal: dict[str, Version] = {}
        self._last: dict[str, Any] | None = None
        self._at_nanos = self._since_nanos = 0
        # The agent's own reads come before the witness is set, and the scan that counts after.
        tails = {path: self._tail(path, version) for path, version in self.scan().items()}
        self.witness = Witness(local_dir, restored.chosen, restored.other_saves)
        self.listed: dict[str, Listed] = {}
        for path, version in self.scan().items():
            if path not in restored.rewritten:
                entry = restored.own.get(path, {})
                is_log = bool(entry.get("log"))
                self.listed[path] = Listed(version, entry.get("version"), is_log, tails.get(path))
        logs = {path for path, listed in self.listed.items() if listed.is_log}
        held = {path for path in logs if not appends.may_be_log(path, tails.get(path))}
        self._began_nanos = max((e.version.mtime_nanos for e in self.listed.values()), default=0)
        self._held = HeldFiles(held, {*restored.chosen, *restored.other_saves})

    def scan(self) -> dict[str, Version]:
        return {p: v for p, v in folder.scan(self._dir).items() if self._can_name(p)}

    def note_signal(self, now_nanos: int) -> None:
        """Call it just before the command is told to stop, which may end a save half way."""
        found = self.scan()
        self._open_at_signal = folder.open_for_writing(self._dir, found)
        self._recent_at_signal = {p: v for p, v in found.items() if self._is_recent(v, now_nanos)}

    def record(self, now_nanos: int, ended: Exit | None) -> None:
        """Looks at the folder, and writes its state if that is new."""
        found = self.scan()
        read = self.witness.look()  # Before the agent itself reads any file that has changed.
        changed = {p: v for p, v in found.items() if not self._is_listed(p, v)}
        listed = {p: self.listed[p] for p in found if p not in changed}
        listed.update({p: self._relist(p, v) for p, v in changed.items()})
        new = [path for path in changed if listed[path].id is None]
        # States are ordered by their last write, so that a gang's line up however late they look.
        written = max((min(now_nanos, found[path].mtime_nanos) for path in new), default=0)
        if self.listed.keys() - found.keys():  # A deletion has no date, but came after a look.
            written = max(written, min(now_nanos, self._since_nanos))
        at_nanos = max(self._at_nanos + 1, written if self._at_nanos else now_nanos)
        listed.update({p: listed[p]._replace(id=self._notes.version(at_nanos)) for p in new})
        left_out = self._still_left_out(new)
        busy = self._busy(listed, new, now_nanos, ended)
        listed.update({p: listed[p]._replace(is_log=True) for p in self._held.paths if p in listed})
        state = {
            "entries": [*left_out, *(_entry(p, e, p in busy) for p, e in listed.items() if e.id)],
            "read": read,
            "quietNanos": self._quiet_nanos,
            "succeeded": ended is not None and ended.code == 0 and not ended.interrupted,
        }
        self._write(state, at_nanos)
        self.listed, self._left_out = listed, left_out
        # Files are dated by a clock that lags a tick, so the last moments are not vouched for.
        self._since_nanos = FOREVER if ended else now_nanos - folder.SETTLE_NANOS
        if self._notes.in_gang:
            self._notes.write_until(self._since_nanos)

    def _write(self, state: dict[str, Any], at_nanos: int) -> None:
        state["entries"].sort(key=lambda entry: entry["path"])
        if len(state["entries"]) > MAX_ENTRIES:
            state["entries"] = None
            self._tell(
                f"{self._dir} holds over {MAX_ENTRIES:,} files, so its states are not recorded, and"
                " a save is judged by its files alone; keep data sets and caches outside it"
            )
        if state != self._last:
            # Even if the write fails: it may have arrived, and a state is never replaced.
            self._at_nanos, self._last = at_nanos, {}
            self._notes.write_state(at_nanos, self._since_nanos, state)
            self._last = state

    def _is_listed(self, path: str, version: Version) -> bool:
        return path in self.listed and self.listed[path].version == version

    def _relist(self, path: str, version: Version) -> Listed:
        """A log that has only grown keeps its id, so it makes no new state."""
        old, tail = self.listed.get(path), self._tail(path, version)
        if version.link is not None and os.path.isabs(version.link):
            self._tell(
                f"not uploading what {path!a} leads to, {version.link!a}: to keep those files,"
                f" write them inside {self._dir}"
            )
        if old is None:
            return Listed(version, None, appends.is_named_like_log(path), tail)
        if path in self._held.paths:
            return Listed(version, old.id, True, tail)
        grew = version.size > old.version.size and appends.is_appended(
            self._dir, path, old.version.size, old.tail
        )
        return Listed(version, old.id if grew and old.is_log else None, grew, tail)

    def _busy(
        self, listed: dict[str, Listed], new: list[str], now_nanos: int, ended: Exit | None
    ) -> set[str]:
        """The files that may be incomplete. A state with none of them is a quiet point."""
        versions = {path: each.version for path, each in listed.items() if not each.is_log}
        if ended is None:
            if new or self._open:
                self._open = folder.open_for_writing(self._dir, versions)
            busy = self._open | {p for p, v in versions.items() if self._is_recent(v, now_nanos)}
            written = {p: v for p, v in versions.items() if v.mtime_nanos > self._began_nanos}
            self._held.look(written, self._open, busy, now_nanos)
            return busy
        busy = {p for p, v in self._recent_at_signal.items() if versions.get(p) == v}
        busy |= self._open_at_signal
        if ended.code != 0:  # Closing a file writes its last bytes, and these have had none since.
            busy |= self._open - set(new)
        if ended.may_have_cut_a_write():
            busy |= {p for p, v in versions.items() if self._is_recent(v, ended.at_nanos)}
            busy |= self._open
        return busy

    def _still_left_out(self, new: list[str]) -> list[dict[str, Any]]:
        """A save that was not restored stays part of the folder until the trainer makes it anew."""
        touched = {path[: end.start()] for path in new for end in re.finditer(r"/|$", path)}
        remade = {e["save"] for e in self._left_out if {e["save"], e["path"]} & touched}
        return [entry for entry in self._left_out if entry["save"] not in remade]

    def _is_recent(self, version: Version, now_nanos: int) -> bool:
        return folder.is_recent(version, now_nanos, self._quiet_nanos)

    def _tail(self, path: str, version: Version) -> bytes | None:
        is_file = folder.has_bytes(path, version)
        return appends.tail(self._dir / path, version.size) if is_file else None

    def _can_name(self, path: str) -> bool:
        name = (self._notes.root + path).encode(errors="replace")
        if len(name) <= MAX_NAME_BYTES and not _UNNAMEABLE.search(path):
            return True
        self._tell(f"not uploading {path!a}: rename it to a shorter, printable UTF-8 name")
        return False

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._log(message)


def _entry(path: str, listed: Listed, busy: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {"path": path, "version": listed.id}
    if listed.is_log:
        return {**entry, "log": True}
    version = listed.version
    # A file of one word may name a save, and is then needed even if its upload is cut off.
    is_word = listed.tail and len(listed.tail) == version.size and _WORD.fullmatch(listed.tail)
    details = {
        "written": version.mtime_nanos,
        "size": version.size,
        "link": version.link,
        "text": listed.tail.decode() if listed.tail and is_word else None,
        "busy": busy,
    }
    return {**entry, **{key: value for key, value in details.items() if value}}
