"""Which changed files leave together, and which save is worth the time that is left."""

from __future__ import annotations

import math
import re
import threading
from typing import Callable, List

from respot_agent.mirror.batches import Batch
from respot_agent.mirror.folder import Version, shape

# Up to this, lesser batches share the streams: one after another, they would leave most idle.
ROUND_BYTES = 128 << 20
# So many small files, of so many bytes each, can go before a save without delaying it.
SMALL_FILES, SMALL_BYTES = 64, 256 << 10
# A save is counted on to arrive only if this many times its size would.
MARGIN = 1.25
# Less than this shows the delay of a request, or the room in a socket, and not a rate.
TELLING_BYTES = 1 << 20
TELLING_NANOS = 10**9

Round = List[Batch]


class Uplink:
    """Measures the rate of uploads, and knows when the power goes. Any thread may use it."""

    def __init__(self, clock: Callable[[], int]) -> None:
        self.save_seconds: float | None = None  # How long the latest save took to upload.
        self.saved_nanos = 0  # When its upload began.
        self._clock = clock
        self._lock = threading.Lock()
        self._deadline_nanos = math.inf
        self._best_rate = 0.0
        self._largest = self._size = self._sent = self._began_nanos = 0

    def lose_power_in(self, seconds: float) -> None:
        self._deadline_nanos = min(self._deadline_nanos, self._clock() + seconds * 1e9)

    def begin(self, size: int) -> None:
        self._size, self._sent, self._began_nanos = size, 0, self._clock()

    def note_sent(self, count: int) -> None:
        with self._lock:
            self._sent += count

    def end(self, is_whole: bool, is_like_a_save: bool = True) -> None:
        nanos = max(1, self._clock() - self._began_nanos)
        if is_whole and self._sent >= TELLING_BYTES:
            self._best_rate = max(self._best_rate, self._sent / nanos)
        if is_whole and 2 * self._size > self._largest:
            self._largest, self.save_seconds = max(self._largest, self._size), nanos / 1e9
            self.saved_nanos = self._began_nanos if is_like_a_save else self.saved_nanos
        self._size = self._sent = 0

    def bytes_unsent(self) -> int:
        """Of the round that is under way."""
        return max(0, self._size - self._sent)

    def bytes_possible(self) -> float:
        """Before the power goes. There is no limit until both that and the rate are known."""
        now = self._clock()
        nanos = now - self._began_nanos
        # The upload under way knows best, since the link may have slowed.
        rate = self._sent / nanos if self._size and nanos >= TELLING_NANOS else self._best_rate
        return max(0, self._deadline_nanos - now) * rate if rate else math.inf


def rounds(batches: list[Batch], uplink: Uplink) -> list[Round]:
    """Takes the most urgent batch first. Its save goes alone, unless only an earlier can arrive."""
    saves = _saves(batches)
    if not saves:
        return []
    alike = (save for save in saves if _shapes(save) & _shapes(saves[0]))
    first = next((save for save in alike if _can_arrive(save, uplink)), saves[0])
    planned, last_size = [first], math.inf
    for save in saves:
        if save is first:
            continue
        if last_size + size(save) <= ROUND_BYTES:
            planned[-1].extend(save)
            last_size += size(save)
        else:
            planned.append(list(save))
            last_size = math.inf if save is saves[0] else size(save)
    return planned


def with_logs(
    planned: list[Round], logs: dict[str, Version], growth: dict[str, int]
) -> list[Round]:
    """A save may count on what was written before it, so as much of that as is cheap goes first.

    `growth` gives how many bytes of each log would be sent.
    """
    room = ROUND_BYTES
    ahead: Round = []
    behind: Round = []
    for path in sorted(logs, key=growth.__getitem__):
        room -= max(0, growth[path])
        (ahead if room >= 0 else behind).append(Batch(path, {path: logs[path]}, {}))
    if planned:
        began = min(version.mtime_nanos for version in files(planned[0]).values())
        small = [
            batch
            for round_ in planned[1:]
            for batch in round_
            if all(v.size <= SMALL_BYTES and v.mtime_nanos < began for v in batch.ready.values())
            and not _shapes([batch]) & _shapes(planned[0])
        ]
        if len(files(small)) <= SMALL_FILES:
            ahead += small
            planned = [[batch for batch in each if batch not in small] for each in planned]
    return [round_ for round_ in (ahead, *planned, behind) if round_]


def is_outranked(sending: Round, batches: list[Batch]) -> bool:
    """Whether a save is waiting for a long upload of files that are named less like one."""
    rank = max(batch.rank for batch in sending)
    return size(sending) > ROUND_BYTES and any(batch.rank > rank for batch in batches)


def should_drop(sending: Round, batches: list[Batch], uplink: Uplink) -> bool:
    """Whether the most urgent save can arrive, but not after what is under way.

    With the margin, that is never so for one of the same size that is three quarters sent.
    """
    urgent = next(iter(_saves(batches)), [])
    # By version, since a new save may have the old one's names.
    new = files(urgent).items() - files(sending).items()
    return (
        2 * sum(version.size for _, version in new) > size(urgent)
        and _newest(urgent) > _newest(sending)
        and _can_arrive(urgent, uplink)
        and size(urgent) + uplink.bytes_unsent() > uplink.bytes_possible()
    )


def files(round_: Round) -> dict[str, Version]:
    return {path: version for batch in round_ for path, version in batch.ready.items()}


def size(round_: Round) -> int:
    return sum(version.size for version in files(round_).values())


def _saves(batches: list[Batch]) -> list[Round]:
    """Batches of one number, such as model_5.pt and optim_5.pt, are of no use apart."""
    saves: dict[str, Round] = {}
    for batch in batches:
        if batch.ready:
            saves.setdefault("-".join(re.findall(r"\d+", batch.key)) or batch.key, []).append(batch)
    return list(saves.values())


def _shapes(save: Round) -> set[str]:
    return {shape(batch.key) for batch in save}


def _can_arrive(save: Round, uplink: Uplink) -> bool:
    return MARGIN * size(save) <= uplink.bytes_possible()


def _newest(round_: Round) -> int:
    return max((version.mtime_nanos for version in files(round_).values()), default=0)
