"""Uploads a large file as parallel parts, which Cloud Storage then joins into one plain object."""

from __future__ import annotations

import contextlib
import os
import uuid
from functools import partial
from typing import BinaryIO, Callable, Iterator, NamedTuple, Sequence

from . import crc32c
from .fault import Fault
from .storage import ABSENT, BLOCK_BYTES, Blocks, Storage, StoredObject
from .streams import Streams, pieces

SUFFIX = ".respot-part"  # A bucket's lifecycle rule can find stranded parts by this.
PARTS_PER_COMPOSE = 32


def blocks_of(file: BinaryIO, check: Callable[[], None]) -> Blocks:
    """`check` runs after each read, and can keep that block from leaving by raising."""

    def blocks(start: int, end: int) -> Iterator[bytes]:
        for offset in range(start, end, BLOCK_BYTES):
            block = os.pread(file.fileno(), min(BLOCK_BYTES, end - offset), offset)
            check()
            yield block

    return blocks


class _Part(NamedTuple):
    stored: StoredObject
    crc: int


class Parts:
    """Parts are named below `prefix`, which must be in the same bucket as the objects."""

    def __init__(self, storage: Storage, streams: Streams, prefix: str) -> None:
        self._storage = storage
        self._streams = streams
        self._prefix = prefix

    def upload(
        self,
        uri: str,
        size: int,
        blocks: Blocks,
        metadata: dict[str, str],
        if_generation: int | None,
    ) -> None:
        """As `Storage.upload`: nothing changes at `uri` until every byte is there and checked."""
        spans = pieces(size)
        if len(spans) == 1 or self._storage.keeps_parts(uri):
            self._storage.upload(uri, size, blocks, metadata, if_generation)
            return
        names: list[str] = []

        def new_name() -> str:
            name = f"{self._prefix}{uuid.uuid4().hex}{SUFFIX}"
            names.append(name)
            return name

        try:
            parts = self._streams.map(partial(self._send, new_name, blocks), spans)
            if len(parts) > PARTS_PER_COMPOSE:
                starts = range(0, len(parts), PARTS_PER_COMPOSE)
                groups = [parts[start : start + PARTS_PER_COMPOSE] for start in starts]
                with Streams() as joins:  # Not behind the parts of later files.
                    parts = joins.map(lambda some: self._join(new_name(), some, {}, ABSENT), groups)
            self._join(uri, parts, metadata, if_generation)
        except Exception:
            # Whatever this leaves, the function deletes once the attempt has ended.
            with contextlib.suppress(Fault), Streams() as deletes:
                deletes.each(self._storage.delete, names)
            raise

    def _send(self, new_name: Callable[[], str], blocks: Blocks, span: tuple[int, int]) -> _Part:
        first, end = span
        return _Part(
            *self._storage.write_part(
                new_name(), end - first, lambda start, stop: blocks(first + start, first + stop)
            )
        )

    def _join(
        self, uri: str, parts: Sequence[_Part], metadata: dict[str, str], if_generation: int | None
    ) -> _Part:
        crc = crc32c.joined((part.crc, part.stored.size) for part in parts)
        try:
            whole = self._storage.compose(uri, [p.stored for p in parts], metadata, if_generation)
        except Fault as error:
            # After a lost reply, the repeat finds the parts gone or the object already there.
            found = self._storage.stat(uri) if error.status in (404, 412) else None
            if found is None or (found.crc32c, found.metadata) != (crc32c.text(crc), metadata):
                raise
            whole = found
        if whole.crc32c != crc32c.text(crc):
            raise Fault(f"{uri}: its parts were joined into other bytes than were sent")
        return _Part(whole, crc)
