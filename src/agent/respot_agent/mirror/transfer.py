"""Puts one version of one file in the bucket, keeping what it replaces or adding to it."""

from __future__ import annotations

import os
from typing import BinaryIO, Callable, Iterator, NamedTuple

from respot_agent.base.fault import Fault
from respot_agent.cloud import crc32c
from respot_agent.cloud.parts import Parts, blocks_of
from respot_agent.cloud.storage import ABSENT, SMALL_BYTES, Storage, StoredObject
from respot_agent.mirror.folder import Version
from respot_agent.mirror.masking import Masking
from respot_agent.mirror.notes import Notes, stamp, version_of
from respot_agent.mirror.states import Listed

MAX_CLASHES_TOLD = 5
# A smaller object is cheaper to send again than to add to.
LEAST_APPENDED_BYTES = 64 << 10
_TRIES = 3


class Changed(Exception):
    """The file changed while it was read."""


class Watcher(NamedTuple):
    """`check` runs after each read, and can call the upload off by raising."""

    check: Callable[[], None]
    note_sent: Callable[[int], None]


def check_unchanged(file: BinaryIO, listed: Listed) -> None:
    """A log may have grown, since its first bytes are still those that were listed."""
    version = listed.version
    # Not by ctime, which also changes when the file is deleted.
    now = Version.of(os.fstat(file.fileno()))._replace(ctime_nanos=version.ctime_nanos)
    if now != version and not (listed.is_log and now.size > version.size):
        raise Changed


class Transfer:
    def __init__(
        self, storage: Storage, notes: Notes, masking: Masking, log: Callable[[str], None]
    ) -> None:
        self._storage = storage
        self._notes = notes
        self._masking = masking
        self._log = log
        self._clashes: set[str] = set()

    def send(
        self,
        path: str,
        file: BinaryIO,
        listed: Listed,
        sent: Listed | None,
        parts: Parts,
        watcher: Watcher,
    ) -> bool:
        """`sent` is what last arrived of this path. Returns whether only new bytes were sent."""
        version = listed.version
        blocks = self._masking.of_file(path, version.size, blocks_of(file, watcher.check))

        def counted(start: int, end: int) -> Iterator[bytes]:
            for block in blocks(start, end):
                yield block
                watcher.note_sent(len(block))

        def starts_with(old: StoredObject) -> bool:
            # Nothing that is written with O_APPEND changes, though a mask may reach back.
            is_certain = listed.appends and version_of(old) == listed.id
            return old.size <= version.size and (
                (is_certain and not self._masking.is_needed)
                or old.crc32c == crc32c.text(crc32c.of_blocks(blocks(0, old.size)))
            )

        uri = self._notes.root + path
        metadata = stamp(str(listed.id), version)
        # A small file with a new name is cheaper to send twice than to ask about.
        is_likely_new = version.size <= SMALL_BYTES and sent is None
        for tries in range(_TRIES + is_likely_new):
            old = None if is_likely_new and not tries else self._storage.stat(uri)
            if old and old.metadata == metadata and old.size == version.size:
                return False  # The last try arrived, and only its reply was lost.
            may_grow = sent and (sent.is_growing or listed.is_log)
            has_grown = (
                old and sent and may_grow and version_of(old) == sent.id and starts_with(old)
            )
            try:
                if old and version_of(old) != listed.id and not has_grown:
                    self._notes.keep(path, old)
                    if self._is_new_clash(path, old):
                        self._tell_of_clash(path, old.size == version.size and starts_with(old))
                if old and has_grown and self._can_append_to(old):
                    parts.append(old, version.size, counted, metadata)
                    return True
                parts.upload(
                    uri, version.size, counted, metadata, old.generation if old else ABSENT
                )
                return False
            except Fault as error:
                if not (error.status == 412 or (error.status == 404 and old)):  # It has changed.
                    raise
        raise Fault(f"{uri}: another machine keeps overwriting it", transient=True)

    def _can_append_to(self, old: StoredObject) -> bool:
        return old.size >= LEAST_APPENDED_BYTES and not self._storage.keeps_parts(old.uri)

    def _is_new_clash(self, path: str, old: StoredObject) -> bool:
        is_untold = path not in self._clashes and len(self._clashes) < MAX_CLASHES_TOLD
        return is_untold and self._notes.is_peers(old)

    def _tell_of_clash(self, path: str, is_alike: bool) -> None:
        if not is_alike:
            self._clashes.add(path)
            self._log(
                f"another worker has written a different {path!a}; each gets its own back, and"
                " respot download fetches all, but the bucket shows one: put $RESPOT_WORKER in the"
                " name"
            )
