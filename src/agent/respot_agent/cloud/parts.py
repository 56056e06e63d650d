"""Uploads a large file as parallel parts, which Cloud Storage then joins into one plain object."""

from __future__ import annotations

import contextlib
import os
import uuid
from typing import BinaryIO, Callable, Dict, Iterator, NamedTuple, Sequence, Tuple

from respot_agent.base.fault import Fault
from respot_agent.cloud import crc32c
from respot_agent.cloud.storage import ABSENT, BLOCK_BYTES, Blocks, Storage, StoredObject
from respot_agent.cloud.streams import STREAMS, Streams, pieces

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


class Postponed(Exception):
    """Something else is more urgent. The upload can go on later from where it was."""


# By uri: the metadata of an upload that broke off, and its parts that arrived, by their spans.
Arrived = Dict[str, Tuple[Dict[str, str], Dict[Tuple[int, int], _Part]]]


class Parts:
    """Parts are named below `prefix`, which must be in the same bucket as the objects.

    A later upload that is given the same `arrived` and metadata sends only the missing parts.
    Whatever is left over, the function deletes once the attempt has ended.
    """

    def __init__(
        self, storage: Storage, streams: Streams, prefix: str, arrived: Arrived | None = None
    ) -> None:
        self._storage = storage
        self._streams = streams
        self._prefix = prefix
        self._arrived = {} if arrived is None else arrived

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
        with self._sent(uri, spans, blocks, metadata, PARTS_PER_COMPOSE) as parts:
            self._join(uri, parts, metadata, if_generation)

    def append(
        self, start: StoredObject, size: int, blocks: Blocks, metadata: dict[str, str]
    ) -> None:
        """Sends only what follows the bytes that `start` holds, and adds it to them."""
        spans = [(start.size + a, start.size + b) for a, b in pieces(size - start.size) if a < b]
        first = _Part(start, crc32c.from_text(str(start.crc32c)))
        with self._sent(start.uri, spans, blocks, metadata, PARTS_PER_COMPOSE - 1) as parts:
            self._join(start.uri, [first, *parts], metadata, start.generation)
        self._delete([part.stored.uri for part in parts])

    @contextlib.contextmanager
    def _sent(
        self,
        uri: str,
        spans: list[tuple[int, int]],
        blocks: Blocks,
        metadata: dict[str, str],
        most: int,
    ) -> Iterator[list[_Part]]:
        """The spans as no more than `most` parts, which are deleted or kept if anything fails."""
        earlier_metadata, arrived = self._arrived.pop(uri, (metadata, {}))
        if earlier_metadata != metadata:
            self._delete([part.stored.uri for part in arrived.values()])
            arrived = {}
        names = [part.stored.uri for part in arrived.values()]

        def new_name() -> str:
            name = f"{self._prefix}{uuid.uuid4().hex}{SUFFIX}"
            names.append(name)
            return name

        def send(span: tuple[int, int]) -> _Part:
            if span not in arrived:
                arrived[span] = self._send(new_name(), blocks, span)
            return arrived[span]

        try:
            parts = self._streams.map(send, spans)
            while len(parts) > most:
                arrived.clear()  # Joining deletes them.
                starts = range(0, len(parts), PARTS_PER_COMPOSE)
                groups = [parts[start : start + PARTS_PER_COMPOSE] for start in starts]
                with Streams() as joins:  # Not behind the parts of later files.
                    parts = joins.map(lambda some: self._join(new_name(), some, {}, ABSENT), groups)
            yield parts
        except Exception as error:
            if arrived and (isinstance(error, Postponed) or getattr(error, "transient", False)):
                self._arrived[uri] = (metadata, arrived)
            else:
                self._delete(names)
            raise

    def _delete(self, uris: list[str]) -> None:
        with contextlib.suppress(Fault), Streams(max(1, min(len(uris), STREAMS))) as deletes:
            deletes.each(self._storage.delete, uris)

    def _send(self, name: str, blocks: Blocks, span: tuple[int, int]) -> _Part:
        first, end = span
        return _Part(
            *self._storage.write_part(
                name, end - first, lambda start, stop: blocks(first + start, first + stop)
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
