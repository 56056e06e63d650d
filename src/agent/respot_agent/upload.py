"""Mirrors the trainer's folder to the bucket, so that any cut leaves the last save readable."""

from __future__ import annotations

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, Callable, Iterator

from . import crc32c, folder, schedule
from .batches import Batch, plan
from .fault import Fault
from .folder import Version
from .notes import Notes, stamp, version_of
from .parts import Parts, blocks_of
from .schedule import Round, Uplink
from .states import Exit, States
from .storage import ABSENT, SMALL_BYTES, Storage, StoredObject
from .streams import STREAMS, Streams

MAX_CLASHES_TOLD = 5
_TRIES = 3


class _Interrupted(Exception):
    """The file changed while it was read, or a newer save is more urgent."""


class Uploader:
    """Whatever `states` lists at the start counts as sent."""

    def __init__(
        self,
        storage: Storage,
        local_dir: Path,
        notes: Notes,
        states: States,
        log: Callable[[str], None],
        clock: Callable[[], int] = time.time_ns,
    ) -> None:
        self.uplink = Uplink(clock)
        self._storage = storage
        self._dir = local_dir
        self._notes = notes
        self._states = states
        self._log = log
        self._clock = clock
        self._sent = {path: listed.version for path, listed in states.listed.items()}
        self._clashes: set[str] = set()
        self._sending: Round | None = None
        self._overtaken = threading.Event()
        self._has_exited = False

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
        sending = self._sending
        if sending is None:
            return
        batches = self._plan(self._states.scan(), None if self._has_exited else self._clock())
        if schedule.should_drop(sending, batches, self.uplink) and self._sending is sending:
            self._overtaken.set()

    def _pass(self, ended: Exit | None) -> bool:
        """False if the pass should start again at once."""
        self._overtaken.clear()
        now = self._clock()
        self._states.record(now, ended)
        found = {path: listed.version for path, listed in self._states.listed.items()}
        self._sent = {path: sent for path, sent in self._sent.items() if path in found}
        is_all_sent, failure = True, None
        for round_ in schedule.rounds(self._plan(found, None if ended else now), self.uplink):
            if self._has_exited and not ended:
                break
            try:
                is_all_sent &= self._send(round_)
            except Fault as error:
                if error.transient:
                    raise
                failure = error  # Other saves may still get through.
            if self._overtaken.is_set():
                return False
        if failure:
            raise failure
        return is_all_sent or not ended

    def _plan(self, found: dict[str, Version], now_nanos: int | None) -> list[Batch]:
        changed = {
            path: version
            for path, version in found.items()
            if version != self._sent.get(path)
            and folder.has_bytes(path, version)
            and (now_nanos is None or not folder.is_scratch(path))
        }
        logs = {path for path, listed in self._states.listed.items() if listed.is_log}
        return plan(changed, logs, now_nanos)

    def _send(self, round_: Round) -> bool:
        """Whether all of it arrived."""
        files = schedule.files(round_)
        self.uplink.begin(schedule.size(round_))
        self._sending = round_
        outcomes = self._transfer(round_)
        self._sending = None
        arrived = {path: files[path] for path, error in outcomes.items() if error is None}
        self.uplink.end(is_whole=len(arrived) == len(files))
        self._sent.update(arrived)
        for path, error in outcomes.items():
            if isinstance(error, OSError):
                raise Fault(f"cannot read {self._dir / path}: {error.strerror}") from error
            if error and not isinstance(error, _Interrupted):
                raise error
        return len(arrived) == len(files)

    def _transfer(self, round_: Round) -> dict[str, Exception | None]:
        """Starts each batch's files oldest first, and none after one that is gone or has failed."""
        outcomes: dict[str, Exception | None] = {}
        slots = threading.Semaphore(STREAMS)
        stopped: set[str] = set()
        outage = threading.Event()

        def send(key: str, path: str, file: BinaryIO) -> None:
            try:
                with file:
                    self._send_file(path, file, parts)
                outcomes[path] = None
            except Exception as error:
                outcomes[path] = error
                if not isinstance(error, _Interrupted):
                    stopped.add(key)
                if isinstance(error, Fault) and error.transient:
                    outage.set()
            finally:
                slots.release()

        with Streams() as streams, ThreadPoolExecutor(STREAMS) as pool:
            parts = Parts(self._storage, streams, self._notes.parts)
            for key, path in ((batch.key, path) for batch in round_ for path in batch.ready):
                slots.acquire()
                try:
                    if key in stopped or outage.is_set() or self._overtaken.is_set():
                        raise _Interrupted
                    # Once open, a file can be read to its end even if the trainer rotates it out.
                    pool.submit(send, key, path, (self._dir / path).open("rb"))
                except (_Interrupted, OSError) as error:
                    stopped.add(key)
                    slots.release()
                    if not isinstance(error, (_Interrupted, FileNotFoundError)):
                        outcomes[path] = error
        return outcomes

    def _send_file(self, path: str, file: BinaryIO, parts: Parts) -> None:
        listed = self._states.listed[path]
        version = listed.version

        def check() -> None:
            # Not by ctime, which also changes when the file is deleted.
            now = Version.of(os.fstat(file.fileno()))._replace(ctime_nanos=version.ctime_nanos)
            grew = listed.is_log and now.size > version.size
            if self._overtaken.is_set() or not (now == version or grew):
                raise _Interrupted

        blocks = blocks_of(file, check)

        def counted(start: int, end: int) -> Iterator[bytes]:
            for block in blocks(start, end):
                yield block
                self.uplink.note_sent(len(block))

        def checksum() -> str:
            return crc32c.text(crc32c.of_blocks(blocks(0, version.size)))

        uri = self._notes.root + path
        metadata = stamp(str(listed.id), version.mtime_nanos)
        # A small file with a new name is cheaper to send twice than to ask about.
        is_likely_new = version.size <= SMALL_BYTES and path not in self._sent
        for tries in range(_TRIES + is_likely_new):
            old = None if is_likely_new and not tries else self._storage.stat(uri)
            if old and old.metadata == metadata and old.size == version.size:
                return  # The last try arrived, and only its reply was lost.
            try:
                if old and version_of(old) != listed.id:  # Or else it is a log that has grown.
                    self._notes.keep(path, old)
                    if self._is_new_clash(path, old) and old.crc32c != checksum():
                        self._tell_of_clash(path)
                generation = old.generation if old else ABSENT
                parts.upload(uri, version.size, counted, metadata, generation)
                return
            except Fault as error:
                if not (error.status == 412 or (error.status == 404 and old)):  # It has changed.
                    raise
        raise Fault(f"{uri}: another machine keeps overwriting it", transient=True)

    def _is_new_clash(self, path: str, old: StoredObject) -> bool:
        is_untold = path not in self._clashes and len(self._clashes) < MAX_CLASHES_TOLD
        return is_untold and self._notes.is_peers(old)

    def _tell_of_clash(self, path: str) -> None:
        self._clashes.add(path)
        self._log(
            f"another worker has written a different {path!a}; each gets its own back, and respot"
            " download fetches all, but the bucket shows one: put $RESPOT_WORKER in the name"
        )
