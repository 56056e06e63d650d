"""A failed call to Cloud Storage, Secret Manager or Docker, and how to outlast one."""

from __future__ import annotations

import tarfile
import time
from contextlib import contextmanager
from typing import Callable, Iterator, Sequence, TypeVar

PERSIST_SECONDS = 600

T = TypeVar("T")


class Fault(Exception):
    """A transient one may pass; `status` is that of the HTTP reply, or 0 without one."""

    def __init__(self, message: str, transient: bool = False, status: int = 0) -> None:
        super().__init__(message)
        self.transient = transient
        self.status = status


class MachineFault(Fault):
    """Another machine may well not have it. A transient one may also pass on this one."""

    def __init__(self, message: str, lines: Sequence[str] = (), transient: bool = True) -> None:
        super().__init__(message, transient)
        self.lines = list(lines)


class Interrupted(Exception):
    """The attempt was told to stop before its command started."""


class StepFailed(Exception):
    """Several steps run at once, so a failure has to carry what was being done."""

    def __init__(self, doing: str, error: Exception) -> None:
        super().__init__(f"could not {doing}: {error}")
        self.error = error


@contextmanager
def step(doing: str) -> Iterator[None]:
    try:
        yield
    except (Fault, OSError, tarfile.TarError, ValueError) as error:
        raise StepFailed(doing, error) from error


def persist(work: Callable[[], T], pause_seconds: float, seconds: float = PERSIST_SECONDS) -> T:
    """Outlasts a passing fault, which is cheaper than losing the machine to it."""
    give_up = time.monotonic() + seconds
    while True:
        try:
            return work()
        except Fault as fault:
            if not fault.transient or time.monotonic() > give_up:
                raise
            time.sleep(pause_seconds)
