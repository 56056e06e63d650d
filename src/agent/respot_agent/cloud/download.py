"""Fetches objects to files: many at once, and a large one in slices of one generation."""

from __future__ import annotations

import gzip
import os
import shutil
import uuid
import zlib
from functools import partial
from pathlib import Path
from typing import Callable, Iterable, NamedTuple

from respot_agent.base.fault import Fault
from respot_agent.cloud import crc32c
from respot_agent.cloud.storage import BLOCK_BYTES, Storage, StoredObject
from respot_agent.cloud.streams import Streams, pieces

# Unlike parts, slices need no joining, so more of them cost nothing.
SLICES = 64


class Wanted(NamedTuple):
    """`listed` saves a request, if a listing has already described the object."""

    uri: str
    path: Path
    generation: int | None = None
    listed: StoredObject | None = None


def download(
    storage: Storage, files: Iterable[Wanted], check: Callable[[], None] = lambda: None
) -> None:
    """A file appears only once it is whole, and one that already matches is left alone.

    The first files come first. `check` runs all along, and can call everything off by raising.
    """
    with Streams(SLICES) as slices, Streams() as whole_files:
        whole_files.each(partial(_download, storage, slices, check), files)


def _download(storage: Storage, slices: Streams, check: Callable[[], None], file: Wanted) -> None:
    check()
    source, path = file.listed, file.path
    if source is None or source.crc32c is None:
        source = storage.stat(file.uri, file.generation)
    if source is None:
        raise Fault(f"{file.uri} is gone, or was overwritten", status=404)
    if path.is_file() and path.stat().st_size == source.size and _sum_of(path) == source.crc32c:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".respot-{uuid.uuid4().hex}.tmp")
    try:
        with unfinished.open("wb", buffering=0) as target:
            spans = [(0, source.size)] if source.gzipped else pieces(source.size, SLICES)
            # Scattered writes would fragment the file.
            if len(spans) > 1 and hasattr(os, "posix_fallocate"):
                os.posix_fallocate(target.fileno(), 0, source.size)
            sums = slices.map(partial(_fetch, storage, source, target.fileno(), check), spans)
        if crc32c.text(crc32c.joined(sums)) != source.crc32c:
            raise Fault(f"{source.uri}: the download fails its checksum", transient=True)
        if source.gzipped:
            _gunzip(source.uri, unfinished)
        os.replace(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)


def _fetch(
    storage: Storage,
    source: StoredObject,
    descriptor: int,
    check: Callable[[], None],
    span: tuple[int, int],
) -> tuple[int, int]:
    """Returns the slice's checksum and size."""
    crc = 0

    def write(offset: int, block: bytes) -> None:
        nonlocal crc
        check()
        crc = crc32c.of(block, crc)
        written = 0
        while written < len(block):  # A disk that runs full takes part of a block in silence.
            written += os.pwrite(descriptor, block[written:], offset + written)

    storage.read_slice(source, *span, write)
    return crc, span[1] - span[0]


def _sum_of(path: Path) -> str:
    with path.open("rb") as file:
        return crc32c.text(crc32c.of_blocks(iter(lambda: file.read(BLOCK_BYTES), b"")))


def _gunzip(uri: str, path: Path) -> None:
    with path.open("rb") as packed:
        path.unlink()
        try:
            with gzip.open(packed) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target, BLOCK_BYTES)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            fix = "upload it again, or clear its Content-Encoding"
            raise Fault(f"{uri} is marked as gzip, and is not; {fix}") from error
