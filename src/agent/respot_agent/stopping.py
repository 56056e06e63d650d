"""Ends an attempt's process early: lets it save, signals it, and kills it when its time is up."""

from __future__ import annotations

import threading
import time
from typing import Callable

from respot_agent.base.fault import Interrupted
from respot_agent.command.deadline import Deadline
from respot_agent.command.process import Process
from respot_agent.hooking.saving import Saving
from respot_agent.mirror.keeping import Keeping
from respot_agent.protocol.reports import Reporter

LOOK_SECONDS = 0.1


class Stopping:
    """The attempt sets `keeping` and `saving` once it has them. Any thread may interrupt."""

    def __init__(self, seconds: float, reporter: Reporter, say: Callable[[str], None]) -> None:
        self.deadline = Deadline(seconds)
        self.interruption: str | None = None
        self.keeping: Keeping | None = None
        self.saving: Saving | None = None
        self._reporter = reporter
        self._say = say
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._is_settled = False

    def start(self, process: Callable[[], Process]) -> Process:
        """No process starts after an interruption, since nothing would stop it."""
        with self._lock:
            if self.interruption is not None:
                raise Interrupted
            self._process = process()
            return self._process

    def forget_process(self) -> None:
        with self._lock:
            self._process = None

    def settle(self) -> None:
        """The attempt's outcome is known, and no later interruption changes it."""
        with self._lock:
            self._is_settled = True

    def is_undecided(self) -> bool:
        return self.interruption is None and not self._is_settled

    def is_running(self) -> bool:
        process = self._process
        return process is not None and process.has_survivors()

    def interrupt(self, interruption: str, may_save: bool = False) -> None:
        """Asks the command to stop. From here on its exit code says nothing."""
        with self._lock:
            first = self.is_undecided()
            process, saving = self._process, self.saving
            saves = may_save and process is not None and saving is not None and saving.is_heard()
            if first:
                self.interruption = interruption
                self.deadline.begin()
                if saves:
                    threading.Thread(
                        target=self._save_and_stop, args=(saving,), daemon=True
                    ).start()
                else:
                    self._signal()
        if first:
            why = "respot has ended this attempt" if interruption == "REVOKED" else "shutting down"
            self._say(f"{why}: asking the command to {'save, and then ' * saves}stop")
        if self.keeping is not None:
            self.keeping.hurry()

    def lose_power_in(self, seconds: float) -> None:
        self.deadline.lose_power_in(seconds)
        if self.keeping is not None:
            self.keeping.lose_power_in(seconds)

    def kill(self) -> None:
        process = self._process
        if process is not None:
            self._note_signal()
            process.kill()

    def await_survivors(self) -> None:
        """A shell dies of SIGTERM at once, while the trainer below it is still saving."""
        while self.interruption and not self.deadline.is_overdue() and self.is_running():
            time.sleep(LOOK_SECONDS)
        if self.deadline.is_overdue():
            self._note_last_save("KILLED")

    def _save_and_stop(self, saving: Saving) -> None:
        def share_used() -> float:
            return self.deadline.share_used() if self._process is not None else 1

        outcome = saving.save_before_stop(share_used)
        if outcome == "SAVED" or self._process is not None:
            self._note_last_save(outcome)
        if outcome == "SAVED" and self.keeping is not None:
            self.keeping.await_quiet(lambda: share_used() < 1)
        with self._lock:
            self._signal()

    def _note_last_save(self, outcome: str | None) -> None:
        if outcome is not None:
            seconds = round(self.deadline.waited(), 1)
            self._reporter.note_last_save({"outcome": outcome, "seconds": seconds})

    def _signal(self) -> None:
        if self._process is not None:
            self._note_signal()
            self._process.terminate()

    def _note_signal(self) -> None:
        if self.keeping is not None:
            self.keeping.note_signal()
