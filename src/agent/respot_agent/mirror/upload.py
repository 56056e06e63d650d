"""Mirrors the trainer's folder to the bucket, so that any cut leaves the last save readable."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import BinaryIO, Callable, Iterator

from respot_agent.base.fault import Fault
from respot_agent.cloud.parts import Arrived, Parts, Postponed
from respot_agent.cloud.storage import SMALL_BYTES, Storage
from respot_agent.cloud.streams import STREAMS, Streams
from respot_agent.mirror import batches, folder, schedule
from respot_agent.mirror.batches import Batch
from respot_agent.mirror.folder import Version
from respot_agent.mirror.growth import Due
from respot_agent.mirror.schedule import Round, Uplink
from respot_agent.mirror.states import Exit, Listed, States
from respot_agent.mirror.transfer import Changed, Transfer, Watcher, check_unchanged

# A pass that has taken this long looks at the folder again before it sends more.
LOOK_AGAIN_NANOS = 10 * 10**9
_TRIES = 3


class Uploader:
    """Whatever `states` lists at the start counts as sent. Copies of saves go in `scratch`."""

    def __init__(
        self,
        storage: Storage,
        transfer: Transfer,
        states: States,
        scratch: Path,
        log: Callable[[str], None],
        clock: Callable[[], int] = time.time_ns,
    ) -> None:
        self.uplink = Uplink(clock)
        self._storage = storage
        self._transfer = transfer
        self._states = states
        self._dir = states.local_dir
        self._scratch = scratch
        self._log = log
        self._clock = clock
        self._sent = dict(states.listed)
        self._due: dict[str, Due] = {}
        self._parts: Arrived = {}
        self._sending: Round | None = None
        self._overtaken = threading.Event()
        self._has_exited = self._copies_first = False
        self._looked_nanos = self._caught_up_nanos = clock()

    def sync(self, ended: Exit | None = None) -> None:
        """One pass. After the command's end, it waits for nothing and sends all or raises."""
        for _ in range(_TRIES):
            if self._pass(ended):
                return
        if ended:
            raise Fault(f"files in {self._dir} are still changing", transient=True)

    def hurry(self, has_exited: bool = False) -> None:
        """Drops the upload under way, if only that lets a newer save arrive before the deadline.

        Any thread may call it. Once the command has exited, all else is left to the last pass.
        """
        self._has_exited |= has_exited
        self._give_way(partial(schedule.should_drop, uplink=self.uplink))

    def make_way(self) -> None:
        """Puts off a long upload of other files once a save is waiting. Any thread may call it."""
        if self._clock() - self._looked_nanos >= LOOK_AGAIN_NANOS:
            self._give_way(lambda *_: False)

    def backlog(self) -> dict[str, int] | None:
        """What the last look found that has yet to arrive, and how long the bucket has lagged."""
        unsent = sum(e.version.size for e in self._unsent(self._states.listed).values())
        seconds = (self._clock() - self._caught_up_nanos) // 10**9
        return {"bytes": unsent, "seconds": seconds} if unsent else None

    def _give_way(self, is_urgent: Callable[[Round, list[Batch]], bool]) -> None:
        sending = self._sending
        if sending is None:
            return
        listed = self._states.listed
        changed = {
            path: version
            for path, version in self._states.scan().items()
            if folder.has_bytes(path, version)
            and not (path in listed and listed[path].is_log)
            and not (path in self._sent and self._sent[path].version == version)
        }
        waiting = self._plan(changed, None if self._has_exited else self._clock())
        should_yield = schedule.is_outranked(sending, waiting) or is_urgent(sending, waiting)
        if should_yield and self._sending is sending:
            self._overtaken.set()

    def _pass(self, ended: Exit | None) -> bool:
        """False if the pass should start again at once."""
        self._overtaken.clear()
        now = self._looked_nanos = self._clock()
        self._states.record(now, ended, self._unsent)
        listed = self._states.listed
        self._sent = {path: sent for path, sent in self._sent.items() if path in listed}
        is_all_sent, failure = True, None
        for index, round_ in enumerate(self._rounds(None if ended else now)):
            if not ended and self._has_exited:
                return True
            if not ended and index > 1 and self._clock() - now >= LOOK_AGAIN_NANOS:
                return False
            try:
                is_all_sent &= self._send(round_, may_copy=not ended)
            except Fault as error:
                if error.transient:
                    raise
                failure = error  # Other saves may still get through.
            if self._overtaken.is_set():
                return False
        if failure:
            raise failure
        if not self._unsent(listed):
            self._caught_up_nanos = self._clock()
        return is_all_sent or not (ended or self._copies_first)

    def _changed(self, listed: dict[str, Listed]) -> Iterator[tuple[str, Listed]]:
        for path, each in listed.items():
            sent = self._sent.get(path)
            is_sent = sent is each or (sent and (sent.version, sent.id) == (each.version, each.id))
            if not is_sent and folder.has_bytes(path, each.version):
                yield path, each

    def _unsent(self, listed: dict[str, Listed]) -> dict[str, Listed]:
        """The finished files that are on their way."""
        return {
            path: each
            for path, each in self._changed(listed)
            if not each.is_growing and not folder.is_scratch(path)
        }

    def _plan(self, changed: dict[str, Version], now_nanos: int | None) -> list[Batch]:
        listed = self._states.listed
        ready = {p: v for p, v in changed.items() if now_nanos is None or not folder.is_scratch(p)}
        return batches.plan(
            ready, {p for p in ready if p in listed and listed[p].is_open}, now_nanos
        )

    def _rounds(self, now_nanos: int | None) -> list[Round]:
        changed = dict(self._changed(self._states.listed))
        if now_nanos is not None:
            has_others = not all(each.is_growing for each in changed.values())
            changed = {p: e for p, e in changed.items() if self._is_due(p, has_others, now_nanos)}
        files = {path: each.version for path, each in changed.items() if not each.is_log}
        logs = {path: each.version for path, each in changed.items() if each.is_log}
        growth = {path: version.size - self._appendable(path) for path, version in logs.items()}
        rounds = schedule.rounds(self._plan(files, now_nanos), self.uplink)
        return schedule.with_logs(rounds, logs, growth)

    def _is_due(self, path: str, has_others: bool, now_nanos: int) -> bool:
        listed, due = self._states.listed[path], self._due.get(path, Due())
        # In a transaction, a database and its journal are of use only as they stood together.
        journal = self._states.listed.get(path if path.endswith("-journal") else f"{path}-journal")
        if listed.is_log and journal and journal.version.size:
            return False
        return not listed.is_growing or due.has_come(now_nanos, has_others)

    def _appendable(self, path: str) -> int:
        """How many of a log's bytes are likely not to be sent again."""
        sent = self._sent.get(path)
        return sent.version.size if sent and self._due.get(path, Due()).was_appended else 0

    def _send(self, round_: Round, may_copy: bool) -> bool:
        """Whether all of it arrived."""
        files = {path: self._states.listed[path] for path in schedule.files(round_)}
        self.uplink.begin(sum(e.version.size for e in files.values() if not e.is_log))
        self._sending = round_
        with self._copies(files if may_copy and self._copies_first else {}) as copies:
            outcomes = self._send_side_by_side(round_, copies)
        self._sending = None
        arrived = [path for path, error in outcomes.items() if error is None]
        self.uplink.end(len(arrived) == len(files), any(batch.rank for batch in round_))
        self._note_dropped([files[p] for p, e in outcomes.items() if isinstance(e, Changed)], files)
        for path, error in outcomes.items():
            if isinstance(error, OSError):
                raise Fault(f"cannot read {self._dir / path}: {error.strerror}") from error
            if error and not isinstance(error, (Changed, Postponed)):
                raise error
        return len(arrived) == len(files)

    def _note_dropped(self, dropped: list[Listed], files: dict[str, Listed]) -> None:
        is_large = sum(each.version.size for each in files.values()) > SMALL_BYTES
        if is_large and not self._copies_first and not all(each.is_growing for each in dropped):
            self._copies_first = True
            self._log(
                "a save was replaced before it had been uploaded, so from now on each is copied"
                " aside first, and those made in the meantime may be skipped"
            )

    @contextlib.contextmanager
    def _copies(self, files: dict[str, Listed]) -> Iterator[dict[str, Path]]:
        """Copies that the trainer cannot change, as far as the disk has room for them."""
        copies: dict[str, Path] = {}
        finished = {path: each for path, each in files.items() if not each.is_growing}
        if not finished:
            yield copies
            return
        self._scratch.mkdir(parents=True, exist_ok=True)
        size = sum(each.version.size for each in finished.values())
        # The trainer needs room for its next saves.
        has_room = 3 * size <= shutil.disk_usage(self._scratch).free
        with tempfile.TemporaryDirectory(dir=self._scratch) as aside:
            for index, (path, listed) in enumerate(finished.items() if has_room else ()):
                with contextlib.suppress(Changed, OSError), (self._dir / path).open("rb") as file:
                    copy = Path(aside, str(index))
                    with copy.open("wb") as target:
                        shutil.copyfileobj(file, target, SMALL_BYTES)
                    check_unchanged(file, listed)
                    copies[path] = copy
            yield copies

    def _send_side_by_side(
        self, round_: Round, copies: dict[str, Path]
    ) -> dict[str, Exception | None]:
        """Starts each batch's files oldest first, and none after one that is gone or has failed."""
        outcomes: dict[str, Exception | None] = {}
        slots = threading.Semaphore(STREAMS)
        stopped: set[str] = set()
        outage = threading.Event()

        def send(key: str, path: str, file: BinaryIO) -> None:
            try:
                with file:
                    self._send_file(path, file, path in copies, parts)
                self._sent[path] = self._states.listed[path]
                outcomes[path] = None
            except Exception as error:
                outcomes[path] = error
                if not isinstance(error, (Changed, Postponed)):
                    stopped.add(key)
                if isinstance(error, Fault) and error.transient:
                    outage.set()
            finally:
                slots.release()

        with Streams() as streams, ThreadPoolExecutor(STREAMS) as pool:
            parts = Parts(self._storage, streams, self._states.notes.parts, self._parts)
            for key, path in ((batch.key, path) for batch in round_ for path in batch.ready):
                slots.acquire()
                try:
                    if key in stopped or outage.is_set() or self._overtaken.is_set():
                        raise Postponed
                    # Once open, a file can be read to its end even if the trainer rotates it out.
                    pool.submit(send, key, path, copies.get(path, self._dir / path).open("rb"))
                except (Postponed, OSError) as error:
                    stopped.add(key)
                    slots.release()
                    outcomes[path] = Changed() if isinstance(error, FileNotFoundError) else error
        return outcomes

    def _send_file(self, path: str, file: BinaryIO, is_copy: bool, parts: Parts) -> None:
        listed = self._states.listed[path]

        def check() -> None:
            if self._overtaken.is_set():
                raise Postponed
            if not is_copy:
                check_unchanged(file, listed)

        watcher = Watcher(check, self.uplink.note_sent)
        was_appended = False
        try:
            was_appended = self._transfer.send(
                path, file, listed, self._sent.get(path), parts, watcher
            )
        finally:
            if listed.is_growing:
                size = listed.version.size
                is_cheap = was_appended or path not in self._sent or size <= SMALL_BYTES
                self._due[path] = Due(self._clock(), size, is_cheap)
