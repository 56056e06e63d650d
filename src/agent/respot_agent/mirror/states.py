"""Lists the trainer's folder in the bucket whenever it changes, or comes to a quiet point."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Callable, Dict, NamedTuple

from respot_agent.mirror import appends, folder
from respot_agent.mirror.appends import Ends
from respot_agent.mirror.checkpoint_reads import CheckpointReads
from respot_agent.mirror.folder import Excluded, Version
from respot_agent.mirror.held import HeldFiles, needs_closing
from respot_agent.mirror.masking import Masking
from respot_agent.mirror.notes import FOREVER, Notes, listed_at
from respot_agent.mirror.restore import Restored

MAX_ENTRIES = 100_000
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
    ends: Ends | None = None
    is_open: bool = False  # These bytes were written, and the file has not been closed since.
    is_held: bool = False  # The same, for a file that is of use as a crash leaves it.
    has_grown: bool = False  # It was closed, and has been appended to since.
    grew_once: bool = False  # The same, but that does not yet show it to be a log.
    appends: bool = False  # It is open with O_APPEND.

    @property
    def is_log(self) -> bool:
        return self.is_held or self.has_grown

    @property
    def is_growing(self) -> bool:
        return self.is_log or self.is_open


Listing = Dict[str, Listed]


class States:
    """While one thread records, others may use `note_signal`, `scan`, `listed` and `reads`."""

    def __init__(
        self,
        notes: Notes,
        local_dir: Path,
        is_excluded: Excluded,
        restored: Restored,
        masking: Masking,
        quiet_nanos: int,
        log: Callable[[str], None],
    ) -> None:
        self.notes = notes
        self.local_dir = local_dir
        self.is_running: Callable[[], bool] = lambda: True  # Whether the command is.
        self.reported_saves: Callable[[], dict[str, Any] | None] = lambda: None
        self._is_excluded = is_excluded
        self._masking = masking
        self._quiet_nanos = quiet_nanos
        self._log = log
        self._left_out = restored.left_out
        self._resumed_from = restored.resumed_from
        self._given = {path for path in restored.given if not path.endswith("/")}
        self._told: set[str] = set()
        self._open: dict[str, bool] = {}
        self._open_at_signal: dict[str, bool] = {}
        self._closed_before_signal: set[str] = set()
        self._recent_at_signal: dict[str, Version] = {}
        self._last: dict[str, Any] | None = None
        self._at_nanos = self._since_nanos = 0
        self._held = HeldFiles([*restored.chosen, *restored.other_saves])
        # The agent's own reads come before the watch begins, and the scan that counts after.
        self.listed: Listing = {}
        ends = {p: self._ends(p, v) for p, v in self.scan().items() if p in restored.own}
        self.reads = CheckpointReads(local_dir, restored.chosen, restored.other_saves)
        for path, version in self.scan().items():
            if path not in restored.rewritten:
                entry = restored.own.get(path, {})
                listed = Listed(version, entry.get("version"), ends.get(path))
                self.listed[path] = listed._replace(has_grown=bool(entry.get("log")))

    def scan(self) -> dict[str, Version]:
        found = folder.scan(self.local_dir, self._is_excluded)
        return {p: v for p, v in found.items() if p in self.listed or self._can_name(p)}

    def is_quiet(self, now_nanos: int) -> bool:
        """Whether all but the logs have rested, so that a signal now casts no doubt on a save."""
        listed = self.listed
        return not any(
            self._is_recent(version, now_nanos) and not (path in listed and listed[path].is_log)
            for path, version in self.scan().items()
        )

    def note_signal(self, now_nanos: int) -> None:
        """Call it just before the command is told to stop or killed, which may cut a save short."""
        found = self.scan()
        recent = {p: v for p, v in found.items() if self._is_recent(v, now_nanos)}
        self._recent_at_signal = {**self._recent_at_signal, **recent}
        was_open, opened = set(self._open), folder.open_for_writing(self.local_dir)
        self._open_at_signal = {**self._open_at_signal, **opened}
        if self.is_running():  # Or else it was its death that closed them.
            self._closed_before_signal = was_open - opened.keys()

    def record(
        self, now_nanos: int, ended: Exit | None, unsent: Callable[[Listing], Listing]
    ) -> None:
        """Looks at the folder, and writes its state if that is new.

        `unsent` picks the files that are on their way.
        """
        found = self.scan()
        read = self.reads.look()  # Before the agent itself reads any file that has changed.
        resumed_from = self._resumed_from if self.reads.has_read_only_the_newest() else None
        changed = {
            p for p, v in found.items() if p not in self.listed or self.listed[p].version != v
        }
        opened = self._opened(changed, ended)
        listed = {path: self.listed[path] for path in found if path not in changed}
        # A file that has not changed may still have been closed.
        again = changed | (self._open.keys() & found.keys())
        listed.update({path: self._relist(path, found[path], opened, ended) for path in again})
        writing = {p: opened.get(p, False) for p in again if p in opened or listed[p].is_open}
        new = [path for path in again if listed[path].id is None]
        # States are ordered by their last write, so that a gang's line up however late they look.
        written = max((min(now_nanos, found[path].mtime_nanos) for path in new), default=0)
        if self.listed.keys() - found.keys():  # A deletion has no date, but came after a look.
            written = max(written, min(now_nanos, self._since_nanos))
        at_nanos = max(self._at_nanos + 1, written if self._at_nanos else now_nanos)
        listed.update({p: listed[p]._replace(id=self.notes.version(at_nanos)) for p in new})
        own = {path: each for path, each in listed.items() if each.id}
        busy = self._recent(own, now_nanos, ended)
        for path in self._find_held(own, again, writing, busy, now_nanos):
            own[path] = listed[path] = listed[path]._replace(is_open=False, is_held=True)
        erased = self._erased(found)
        left_out = [*self._still_left_out(new), *(self._note_of(p, at_nanos) for p in erased)]
        state = {
            "entries": [*left_out, *(self._entry(p, e, p in busy) for p, e in own.items())],
            "read": read,
            "resumedFrom": resumed_from,
            "hook": self.reported_saves(),
            "quietNanos": self._quiet_nanos,
            "succeeded": ended is not None and ended.code == 0 and not ended.interrupted,
            "crashed": ended is not None and ended.may_have_cut_a_write(),
        }
        waiting = (listed_at(str(each.id)) for each in unsent(own).values())
        self._write(state, at_nanos, min(waiting, default=at_nanos))
        self.listed, self._left_out, self._open = listed, left_out, writing
        self._given -= erased
        # Files are dated by a clock that lags a tick, so the last moments are not vouched for.
        self._since_nanos = FOREVER if ended else now_nanos - folder.SETTLE_NANOS
        if self.notes.in_gang:
            self.notes.write_until(self._since_nanos)

    def _write(self, state: dict[str, Any], at_nanos: int, unsent_nanos: int) -> None:
        state["entries"].sort(key=lambda entry: entry["path"])
        if len(state["entries"]) > MAX_ENTRIES:
            state["entries"] = None
            self._tell(
                f"the command has written over {MAX_ENTRIES:,} files in {self.local_dir}, so a save"
                " is judged by its files alone; name data sets and caches in checkpoints.exclude"
            )
        if state != self._last:
            # Even if the write fails: it may have arrived, and a state is never replaced.
            self._at_nanos, self._last = at_nanos, {}
            self.notes.write_state(at_nanos, self._since_nanos, unsent_nanos, state)
            self._last = state

    def _opened(self, changed: set[str], ended: Exit | None) -> dict[str, bool]:
        """The files that are open, or were when the command ended, and whether to append."""
        if ended is None:
            opened = folder.open_for_writing(self.local_dir) if changed or self._open else {}
            # What the command's death has closed is left for its end to settle.
            has_died = self._open.keys() - opened.keys() and not self.is_running()
            return {**(self._open if has_died else {}), **self._open_at_signal, **opened}
        # Closing a file writes its last bytes, so one that has had none since was never closed.
        cut = self._open.keys() - changed if ended.code != 0 else set()
        last_seen = {
            path: is_appending
            for path, is_appending in self._open.items()
            if self.listed[path].is_log
            or (
                path not in self._closed_before_signal
                and (path in cut or ended.may_have_cut_a_write())
            )
        }
        return {**last_seen, **self._open_at_signal}

    def _relist(
        self, path: str, version: Version, opened: dict[str, bool], ended: Exit | None
    ) -> Listed:
        """A log keeps its id while it stays open or only grows, so it makes no new state."""
        old = self.listed.get(path, Listed(Version(-1, 0, 0), None))
        is_open, is_appending = path in opened, opened.get(path, False)
        if version == old.version and (is_open or not old.is_held):
            return old._replace(is_open=old.is_open and is_open)
        if version.link is not None and os.path.isabs(version.link):
            self._tell(
                f"only the link {path!a} comes back after a preemption, and not what it leads to,"
                f" {version.link!a}; to have those files back, write them inside {self.local_dir}"
            )
        new = Listed(version, None, self._ends(path, version), appends=is_appending)
        is_longer = version.size > old.version.size and version.inode == old.version.inode
        if old.is_held and is_open and version.inode == old.version.inode:
            # While a file that is open to append keeps its id, its start is known to be the same.
            is_same = not is_appending or (
                old.appends and is_longer and self._is_appended(path, old)
            )
            return new._replace(id=old.id if is_same else None, is_held=True)
        was_closed = not (old.is_open or old.is_held) and (
            is_appending or old.is_log or not is_open
        )
        if was_closed and is_longer and self._is_appended(path, old):
            # A save may be written in two goes, and would then be no whole lines after the first.
            head, tail = old.ends or (b"", b"")
            if not needs_closing(head) and (old.has_grown or old.grew_once or tail.endswith(b"\n")):
                return new._replace(id=old.id if old.has_grown else None, has_grown=True)
            new = new._replace(grew_once=True)
        # One that has changed since the scan was open then, whatever it is now.
        return new._replace(is_open=is_open or (ended is None and self._has_changed(path, version)))

    def _is_appended(self, path: str, old: Listed) -> bool:
        return appends.is_appended(self.local_dir / path, old.version.size, old.ends)

    def _has_changed(self, path: str, version: Version) -> bool:
        try:
            return folder.has_bytes(path, version) and version != Version.of(
                os.stat(self.local_dir / path)
            )
        except OSError:
            return False

    def _recent(self, listed: Listing, now_nanos: int, ended: Exit | None) -> set[str]:
        """The files that the trainer may not be done with. A state with none is a quiet point."""
        if ended is None:
            return {p for p, e in listed.items() if self._is_recent(e.version, now_nanos)}
        return {
            path
            for path, each in listed.items()
            if self._recent_at_signal.get(path) == each.version
            or (ended.may_have_cut_a_write() and self._is_recent(each.version, ended.at_nanos))
        }

    def _find_held(
        self,
        listed: Listing,
        relisted: set[str],
        writing: dict[str, bool],
        recent: set[str],
        now_nanos: int,
    ) -> set[str]:
        self._held.note_closed(path for path in relisted if not listed[path].is_growing)
        opened = {path: appending for path, appending in writing.items() if listed[path].is_open}
        if opened:
            self._held.note_finished(
                each.version for p, each in listed.items() if not (each.is_growing or p in recent)
            )
        heads = {path: (listed[path].ends or Ends(b"", b"")).head for path in opened}
        return self._held.among(opened, heads, now_nanos)

    def _still_left_out(self, new: list[str]) -> list[dict[str, Any]]:
        """What was not restored stays part of the folder until the trainer makes it anew."""
        if not self._left_out:
            return []
        touched = {path[: end.start()] for path in new for end in re.finditer(r"/|$", path)}
        remade = {e["save"] for e in self._left_out if {e["save"], e["path"]} & touched}
        return [entry for entry in self._left_out if entry["save"] not in remade]

    def _erased(self, found: dict[str, Version]) -> set[str]:
        """A new machine has these from the workdir or from setup again, unless it is told."""
        gone = (self.listed.keys() - found.keys()) & self._given
        return {path for path in gone if not os.path.lexists(self.local_dir / path)}

    def _note_of(self, erased: str, at_nanos: int) -> dict[str, Any]:
        path, version = folder.ERASED + erased, self.notes.version(at_nanos)
        return {"path": path, "version": version, "save": path, "unrestored": True}

    def _is_recent(self, version: Version, now_nanos: int) -> bool:
        return folder.is_recent(version, now_nanos, self._quiet_nanos)

    def _ends(self, path: str, version: Version) -> Ends | None:
        is_file = folder.has_bytes(path, version)
        return appends.ends(self.local_dir / path, version.size) if is_file else None

    def _can_name(self, path: str) -> bool:
        if folder.can_name(self.notes.root + path):
            return True
        self._tell(
            f"{path!a} cannot be an object's name, so it would not come back after a preemption;"
            " give it a shorter, printable UTF-8 name"
        )
        return False

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._log(message)

    def _entry(self, path: str, listed: Listed, is_recent: bool) -> dict[str, Any]:
        entry: dict[str, Any] = {"path": path, "version": listed.id}
        if listed.is_log:
            return {**entry, "log": True}
        version, text = listed.version, listed.ends.tail if listed.ends else b""
        # A file of one word may name a save, and is then needed even if its upload is cut off.
        is_word = len(text) == version.size and _WORD.fullmatch(text)
        details = {
            "written": version.mtime_nanos,
            "size": version.size,
            "link": version.link and os.fsdecode(self._masking.mask(os.fsencode(version.link))),
            "text": self._masking.mask(text).decode() if is_word else None,
            "busy": is_recent or listed.is_open,
            "open": listed.is_open,
        }
        return {**entry, **{key: value for key, value in details.items() if value}}
