"""Cuts large files into pieces, and moves the pieces side by side."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Callable, Iterable, Sequence, TypeVar

# One connection carries about 200 MiB/s, so this many fill most machines' link.
STREAMS = 32
MIN_PIECE_BYTES = 4 << 20
# A part that breaks off is sent again whole, and the slowest piece holds up its file.
USUAL_MAX_PIECE_BYTES = 256 << 20
MAX_PIECES = 32 * 32  # What two rounds of compose can join.

T = TypeVar("T")
R = TypeVar("R")


def pieces(size: int, streams: int = STREAMS) -> list[tuple[int, int]]:
    """Each one's start and end. There is always one, and they are alike in size."""
    count = max(min(streams, size // MIN_PIECE_BYTES), -(-size // USUAL_MAX_PIECE_BYTES), 1)
    count = min(count if count <= streams else -(-count // streams) * streams, MAX_PIECES)
    return [(size * index // count, size * (index + 1) // count) for index in range(count)]


class Streams:
    """Threads that take work in the order in which it came, so that earlier files finish first."""

    def __init__(self, count: int = STREAMS) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(count)

    def __enter__(self) -> Streams:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def each(self, work: Callable[[T], object], items: Iterable[T]) -> None:
        """After a failure it starts no more, and raises once the rest have ended.

        An item is taken only when a thread is free, so there may be millions.
        """
        remaining, taking = iter(items), threading.Lock()
        errors: list[Exception] = []

        def drain() -> None:
            try:
                while not errors:
                    with taking:
                        item = next(remaining, None)
                    if item is None:
                        return
                    work(item)
            except Exception as error:
                errors.append(error)

        wait([self._pool.submit(drain) for _ in range(self._count)])
        if errors:
            raise errors[0]

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if len(items) == 1:
            return [work(items[0])]
        results: dict[int, R] = {}
        self.each(lambda index: results.update({index: work(items[index])}), range(len(items)))
        return [results[index] for index in range(len(items))]
