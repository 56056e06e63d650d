"""Work that repeats in the background for as long as an attempt lasts."""

from __future__ import annotations

import threading
import time
from typing import Callable

from respot_agent.base.fault import Fault

# A chore waits longer if it would take more than this share of one core.
CPU_BUDGET = 0.1


class Chore:
    """A failure is told once, and the work is tried again in the next round."""

    def __init__(
        self, name: str, work: Callable[[], None], seconds: float, say: Callable[[str], None]
    ) -> None:
        self._name = name
        self._work = work
        self._seconds = seconds
        self._say = say
        self._due = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    def run_now(self) -> None:
        self._due.set()

    def stop(self) -> None:
        """Returns once no round is running."""
        self._stopped = True
        self._due.set()
        self._thread.join()

    def _repeat(self) -> None:
        told, cpu_seconds = "", 0.0
        while True:
            self._due.wait(min(max(self._seconds, cpu_seconds / CPU_BUDGET), 12 * self._seconds))
            self._due.clear()
            if self._stopped:
                return
            before = time.thread_time()
            try:
                self._work()
                told = ""
            except (Fault, OSError, ValueError) as error:
                if str(error) != told:
                    told = str(error)
                    self._say(f"could not {self._name}, and will try again: {error}")
            cpu_seconds = time.thread_time() - before
