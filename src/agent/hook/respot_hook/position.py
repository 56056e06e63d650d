"""A trainer's place in its data, and the way back to it.

No sampler or loader is asked for its state. The epoch is begun again under the random state that it
first had, and the batches that were trained on are drawn and dropped.
"""

from __future__ import annotations

import contextlib
import sys
import time
import zlib
from typing import Any, Callable, Iterator, Mapping

from respot_hook import randomness, say

# If drawing them would take longer than this, a loader that has an index skips by that.
REPLAY_SECONDS = 60
# The time from which that is foreseen.
TRIAL_SECONDS = 2


class Position:
    """`notes` gives whatever else a rank needs, and the framework's save lacks."""

    def __init__(self, loaders: Callable[[], list[Any]], notes: Callable[[], Any] = dict) -> None:
        self._notes = notes
        self.epoch = self.batches = 0
        self._loaders = loaders
        self._states: dict[str, randomness.State] = {}
        self._last_batch: Any = None

    def begin_epoch(self, epoch: int) -> None:
        """Call it just before the epoch's iterator is made."""
        self.epoch, self.batches, self._last_batch = epoch, 0, None
        self._states = {"iterator": randomness.capture(self._loaders())}

    def fetch(self, draw: Callable[[], Any]) -> Any:
        # A sampler shuffles at the first draw, and each draw may prepare the next batch.
        state = randomness.capture(self._loaders())
        self._last_batch = draw()
        self._states.setdefault("first", state)
        self._states.update(beforeLast=self._states.get("last", state), last=state)
        self.batches += 1
        return self._last_batch

    def to_json(self) -> dict[str, Any]:
        states = {**self._states, "now": randomness.capture(self._loaders(), with_gpu=True)}
        return {
            "epoch": self.epoch,
            "batches": self.batches,
            "notes": self._notes(),
            "lastBatch": _checksum(self._last_batch),
            "random": {name: randomness.to_json(state) for name, state in states.items()},
        }

    def restore(self, saved: dict[str, Any] | None, moment: str = "now") -> None:
        if saved is not None and moment in saved["random"]:
            randomness.restore(randomness.from_json(saved["random"][moment]), self._loaders())

    def replay(
        self,
        saved: dict[str, Any] | None,
        epoch: int,
        batches: int,
        start: Callable[[], Callable[[], Any]],
    ) -> Callable[[], Any]:
        """`start` makes the epoch's iterator, and gives what draws from it, as this does."""
        same = saved if saved is not None and saved["epoch"] == epoch else None
        is_exact = same is not None and same["batches"] == batches
        randomness.stop_workers()
        self.restore(saved, "iterator" if same else "now")
        self.begin_epoch(epoch)
        with _noting_iterators() as iterators, contextlib.suppress(StopIteration):
            draw = start()
            began = time.monotonic()
            while self.batches < batches:
                if self.batches == 0:
                    self.restore(same, "first")
                if self.batches >= batches - 2 and is_exact:
                    self.restore(same, "last" if self.batches == batches - 1 else "beforeLast")
                self.fetch(draw)
                seconds = time.monotonic() - began
                if self.batches == 1:
                    began = time.monotonic()  # The workers have started.
                elif seconds > TRIAL_SECONDS and seconds / self.batches * batches > REPLAY_SECONDS:
                    self.batches += _skip_by_index(iterators, self.batches, batches)
        self.restore(same)
        if batches and not (same and is_exact and same["lastBatch"] == _checksum(self._last_batch)):
            say(
                f"the first {batches:,} batches of epoch {epoch} were passed over, but did not come"
                " again exactly as before. If only their random augmentation differs, nothing is"
                " lost. If their order does, up to that many are repeated in this epoch, and as"
                " many are left out of it"
            )
        return draw


class Batches:
    """An iterator whose batches the position counts."""

    def __init__(self, position: Position, draw: Callable[[], Any]) -> None:
        self._position, self._draw = position, draw

    def __iter__(self) -> Batches:
        return self

    def __next__(self) -> Any:
        return self._position.fetch(self._draw)


@contextlib.contextmanager
def _noting_iterators() -> Iterator[list[Any]]:
    """The iterators of torch's loaders that are begun meanwhile, however they are wrapped."""
    iterators: list[Any] = []
    if "torch.utils.data" not in sys.modules:
        yield iterators
        return
    loader_class = sys.modules["torch.utils.data"].DataLoader
    iterate = loader_class.__iter__

    def noting(loader: Any) -> Any:
        iterators.append(iterate(loader))
        return iterators[-1]

    loader_class.__iter__ = noting
    try:
        yield iterators
    finally:
        loader_class.__iter__ = iterate


def _skip_by_index(iterators: list[Any], drawn: int, wanted: int) -> int:
    """How many batches it skipped. Those that are already being loaded are left to be drawn."""
    if len(iterators) != 1 or getattr(iterators[0], "_dataset_kind", None) != 0:
        return 0
    iterator = iterators.pop()
    asked = max(getattr(iterator, "_send_idx", 0), iterator._num_yielded)
    count = wanted - asked - 1 if iterator._num_yielded <= drawn + 1 else 0
    return sum(1 for _ in zip(range(count), iterator._sampler_iter))


def _checksum(batch: Any) -> int:
    """Of the numbers and the text in it. Whatever else it holds counts as zero."""
    with contextlib.suppress(TypeError, ValueError, RuntimeError):
        if isinstance(batch, Mapping):
            batch = list(batch.values())
        if isinstance(batch, (list, tuple)):
            batch = str([_checksum(part) for part in batch])
        if isinstance(batch, (str, bytes, int, float)):
            return zlib.crc32(repr(batch).encode())
        if hasattr(batch, "detach"):
            batch = batch.detach().cpu().double()
        if hasattr(batch, "__array__"):
            return zlib.crc32(sys.modules["numpy"].asarray(batch).astype("float64").tobytes())
    return 0
