"""A failed call to Cloud Storage, Secret Manager or Docker, and how to outlast one."""

from __future__ import annotations

import time
from typing import Callable, Sequence, TypeVar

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
