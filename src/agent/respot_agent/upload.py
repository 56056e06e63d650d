"""Mirrors the trainer's folder to the bucket, so that any cut leaves the last save readable."""

from __future__ import annotations

import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, Callable, Iterator

from . import folder
from .fault import Fault
from .folder import Batch, Version
from .notes import Notes, stamp, version_of
from .states import Exit, States
from .storage import ABSENT, BLOCK_BYTES, Storage, StoredObject, md5_of

PARALLEL_FILES = 8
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
        self._storage = storage
        self._dir = local_dir
        self._notes = notes
        self._states = states
        self._log = log
        self._clock = clock
        self._sent = {path: listed.version for path, listed in states.listed.items()}
        self._clashes: set[str] = set()
        self._sending: str | None = None
        self._overtaken = threading.Event()

    def sync(self, ended: Exit | None = None) -> None:
        """One pass. After the command's end, it waits for nothing and sends all or raises."""
        for _ in range(_TRIES):
            if self._pass(ended):
                return
        if ended:
            raise Fault(f"files in {self._dir} are still changing", transient=True)

    def hurry(self) -> None:
        """Drops the upload under way if a newer save is waiting. Any thread may call it."""
        sending = self._sending
        batches = self._plan(self._states.scan(), self._clock())
        if sending is not None and batches and batches[0].ready:
            current = [batch for batch in batches if batch.key == sending]
            if current and _newest(batches[0]) > _newest(current[0]) and self._sending == sending:
                self._overtaken.set()

    def _pass(self, ended: Exit | None) -> bool:
        """False if the pass should start again at once."""
        self._overtaken.clear()
        now = self._clock()
        self._states.record(now, ended)
        found = {path: listed.version for path, listed in self._states.listed.items()}
        self._sent = {path: sent for path, sent in self._sent.items() if path in found}
        is_all_sent, failure = True, None
        for batch in self._plan(found, None if ended else now):
            try:
                is_all_sent &= self._send(batch)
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
        return folder.plan(changed, logs, now_nanos)

    def _send(self, batch: Batch) -> bool:
        """Whether all of it arrived."""
        self._sending = batch.key
        errors = {path: transfer.exception() for path, transfer in self._transfer(batch).items()}
        self._sending = None
        arrived = {path for path, error in errors.items() if error is None}
        self._sent.update({path: batch.ready[path] for path in arrived})
        for path, error in errors.items():
            if isinstance(error, OSError):
                raise Fault(f"cannot read {self._dir / path}: {error.strerror}") from error
            if error and not isinstance(error, _Interrupted):
                raise error
        return len(arrived) == len(batch.ready)

    def _transfer(self, batch: Batch) -> dict[str, Future[None]]:
        """Starts files oldest first, and none after one that is gone or has failed."""
        transfers: dict[str, Future[None]] = {}
        slots = threading.Semaphore(PARALLEL_FILES)
        failed = threading.Event()

        def send(path: str, file: BinaryIO) -> None:
            try:
                with file:
                    self._send_file(path, file)
            except Exception as error:
                if not isinstance(error, _Interrupted):
                    failed.set()
                raise
            finally:
                slots.release()

        with ThreadPoolExecutor(PARALLEL_FILES) as pool:
            for path in batch.ready:
                slots.acquire()
                if failed.is_set() or self._overtaken.is_set():
                    break
                try:
                    # Once open, a file can be read to its end even if the trainer rotates it out.
                    transfers[path] = pool.submit(send, path, (self._dir / path).open("rb"))
                except FileNotFoundError:
                    break
                except OSError as error:
                    transfers[path] = Future()
                    transfers[path].set_exception(error)
                    slots.release()
        return transfers

    def _send_file(self, path: str, file: BinaryIO) -> None:
        listed = self._states.listed[path]
        version = listed.version

        def check() -> None:
            # Not by ctime, which also changes when the file is deleted.
            now = Version.of(os.fstat(file.fileno()))._replace(ctime_nanos=version.ctime_nanos)
            grew = listed.is_log and now.size > version.size
            if self._overtaken.is_set() or not (now == version or grew):
                raise _Interrupted

        def blocks(start: int, end: int) -> Iterator[bytes]:
            for offset in range(start, end, BLOCK_BYTES):
                block = os.pread(file.fileno(), min(BLOCK_BYTES, end - offset), offset)
                check()
                yield block

        uri = self._notes.root + path
        metadata = stamp(str(listed.id), version.mtime_nanos)
        for _ in range(_TRIES):
            old = self._storage.stat(uri)
            if old and old.metadata == metadata and old.size == version.size:
                return  # The last try arrived, and only its reply was lost.
            try:
                if old and version_of(old) != listed.id:  # Or else it is a log that has grown.
                    self._notes.keep(path, old)
                    if self._is_new_clash(path, old) and old.md5 != md5_of(blocks(0, version.size)):
                        self._tell_of_clash(path)
                generation = old.generation if old else ABSENT
                self._storage.upload(uri, version.size, blocks, metadata, generation)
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


def _newest(batch: Batch) -> int:
    return max((version.mtime_nanos for version in batch.ready.values()), default=0)
