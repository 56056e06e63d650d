"""When the trainer is asked to save, and how long its answer is waited for."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from typing import Callable, NamedTuple

from respot_agent.hooking.hook import SIGNALLED, STOP, Hook, Status
from respot_agent.protocol.orders import Orders
from respot_agent.protocol.reports import Reporter

# What a save is taken to cost until one has been measured, and the least time between two.
FIRST_SAVE_SECONDS, LEAST_INTERVAL_SECONDS = 5.0, 60.0
# A trainer that has not begun to save is signalled when this share of its time has passed. One with
# a handler of its own may be able to save in the middle of an evaluation, so it is left more.
SIGNAL_AT, SIGNAL_HANDLER_AT = 0.8, 0.3
# A timer's request that nobody answers is taken back after this long.
UNANSWERED_SECONDS = 600
LOOK_SECONDS = 0.02


class Uploads(NamedTuple):
    """The latest save as the mirror saw it: when, by the wall clock, and its time to upload."""

    saved_at: float = 0
    seconds: float = 0


def interval(save_seconds: float, upload_seconds: float, loss_seconds: float) -> float:
    """Young's formula. Only the pause counts as a save's cost, but its upload must keep up."""
    young = math.sqrt(2 * save_seconds * loss_seconds)
    return max(young, 2 * upload_seconds, LEAST_INTERVAL_SECONDS)


class Saving:
    """One thread calls `tick` while the command runs, and another may call `save_before_stop`."""

    def __init__(
        self,
        hook: Hook,
        orders: Orders,
        uploads: Callable[[], Uploads],
        say: Callable[[str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._hook = hook
        self._orders = orders
        self._uploads = uploads
        self._say = say
        self._clock = clock
        self._lock = threading.Lock()
        self._has_timer = orders.member == 0  # The ranks on the other machines follow.
        self._asked_at: float | None = None
        self._saved_at: float | None = None
        self._file_seconds = 0.0
        self._was_sure = False

    def is_heard(self) -> bool:
        return bool(self._hook.statuses()) or self._hook.is_file_watched()

    def report_to(self, reporter: Reporter) -> None:
        if any(each.get("hasResumed") for each in self._hook.statuses(only_listening=False)):
            reporter.update(readCheckpoint=True)
        # A planned move need not wait for a save if a stop would surely lose nothing.
        statuses = self._hook.statuses()
        need = _most(statuses, "longestStepSeconds") + _most(statuses, "saveSeconds")
        is_sure = (
            bool(statuses) and 2 * (need + self._uploads().seconds) < self._orders.stop_seconds
        )
        self._was_sure |= is_sure
        reporter.update(savesOnRequest=is_sure if self._was_sure else None)

    def tick(self) -> None:
        with self._lock:
            if not self._has_timer:
                return
            statuses, now = self._hook.statuses(), self._clock()
            if self._asked_at is not None:
                self._await_answer(statuses, self._asked_at, now)
            elif not statuses and not self._hook.is_file_watched():
                self._saved_at = None
            else:
                uploads, self._saved_at = self._uploads(), self._saved_at or now
                # The hook knows which files are saves, and the mirror only guesses.
                is_told = any(each.get("tellsOfSaves") for each in statuses)
                seen_at = 0 if is_told else uploads.saved_at
                last = max(self._saved_at, _most(statuses, "savedAt"), seen_at)
                if now - last >= self._interval(statuses, uploads):
                    self._asked_at = now
                    self._hook.ask(repr(now))

    def save_before_stop(self, time_used: Callable[[], float]) -> str | None:
        """Returns when the command may be signalled, and says how its last save went.

        `time_used` gives the share of the time for stopping that has passed.
        """
        with self._lock:
            self._has_timer = False
        try:
            self._hook.ask(STOP)
            return self._await_stop(time_used)
        except OSError:
            return None
        finally:
            with contextlib.suppress(OSError):
                self._hook.withdraw(SIGNALLED)

    def _await_stop(self, time_used: Callable[[], float]) -> str | None:
        while True:
            statuses = self._hook.statuses()
            if statuses:
                is_saved = all(each.get("isHolding") for each in statuses)
            else:
                is_saved = not self._hook.is_file_unanswered()
            if is_saved:
                return "SAVED" if statuses or self._hook.is_file_watched() else None
            if any(each.get("isSaving") for each in statuses):
                if time_used() >= 1:
                    return "STILL_SAVING"
            elif time_used() >= (SIGNAL_HANDLER_AT if _most(statuses, "hasHandler") else SIGNAL_AT):
                return "NO_ANSWER"
            time.sleep(LOOK_SECONDS)

    def _await_answer(self, statuses: list[Status], asked_at: float, now: float) -> None:
        if statuses:
            is_answered = all(each.get("served") == repr(asked_at) for each in statuses)
        else:
            is_answered = not self._hook.is_file_unanswered()
            self._file_seconds = now - asked_at
            if not is_answered and now - asked_at > UNANSWERED_SECONDS:
                is_answered, self._has_timer = True, False
                self._say("no more saves are timed, since the command left RESPOT_SAVE_FILE there")
        if is_answered:
            self._hook.withdraw()
            self._asked_at, self._saved_at = None, now

    def _interval(self, statuses: list[Status], uploads: Uploads) -> float:
        if self._orders.save_every_seconds is not None:
            return self._orders.save_every_seconds
        seconds = _most(statuses, "saveSeconds") or self._file_seconds or FIRST_SAVE_SECONDS
        return interval(seconds, uploads.seconds, self._orders.loss_seconds)


def _most(statuses: list[Status], name: str) -> float:
    return max((float(each.get(name, 0)) for each in statuses), default=0.0)
