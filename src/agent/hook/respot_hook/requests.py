"""Hears the agent ask for a save, on all ranks after the same step, and answers it."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from typing import Callable

from respot_hook.agent import NONE, STOP, Agent
from respot_hook.ranks import Ranks

# An exchange makes the CPU wait for the GPU, so fast loops make only one in this time.
EXCHANGE_MICROS = 1_000_000
MOST_STEPS_UNCHECKED = 50
# In a gang, for this machine's own agent to hear that another machine is going.
HOLD_SECONDS = 60
# Their handlers only stop the trainer, or save in the middle of a step.
_FRAMEWORKS = ("transformers", "lightning", "pytorch_lightning")


class Requests:
    def __init__(self, agent: Agent, ranks: Ranks) -> None:
        self._agent = agent
        self._ranks = ranks
        self._served = ""
        self._steps_left = self._stride = 1
        self._polled_at = self._exchanged_at = time.monotonic()
        self._longest_seconds = 0.5
        self.has_handler = False

    def poll(self, at_once: bool = False) -> int:
        """What is asked of any rank. Call it on every rank, between two steps."""
        now = time.monotonic()
        self._describe(now - self._polled_at)
        self._polled_at = now
        self._steps_left -= 1
        if self._steps_left > 0 and not at_once:
            return NONE
        level, word = self._agent.request()
        level = NONE if word == self._served else level
        if self._ranks.size > 1:
            micros = min(EXCHANGE_MICROS, int((now - self._exchanged_at) / self._stride * 1e6))
            level, micros = self._ranks.greatest([level, micros])
            # It grows by doubling, since the first steps say little of the later ones.
            most = min(2 * self._stride, MOST_STEPS_UNCHECKED)
            self._stride = 1 if level else min(most, EXCHANGE_MICROS // max(1, micros))
            self._exchanged_at = now
        self._steps_left = self._stride
        return level

    def answer(self, level: int, before_exit: Callable[[], None] = lambda: None) -> None:
        """Call it once every rank has saved. If the machine is going, it does not return."""
        if level == STOP:
            self._hold(before_exit)
        asked, word = self._agent.request()
        if asked <= level:  # A notice that came during a timer's save is still to be served.
            self._served = word
        self._agent.tell(served=self._served, isSaving=False, isHolding=False)
        self._polled_at = self._exchanged_at = time.monotonic()

    def _describe(self, step_seconds: float) -> None:
        self._agent.listen()
        if step_seconds > 1.25 * self._longest_seconds:
            self._longest_seconds = step_seconds
            self._agent.tell(longestStepSeconds=step_seconds)
        if self.has_handler != _has_own_handler():
            self.has_handler = not self.has_handler
            self._agent.tell(hasHandler=self.has_handler)

    def _hold(self, before_exit: Callable[[], None]) -> None:
        """Trains no further, so that no step is repeated and no half-trained model is exported."""
        signals: list[int] = []
        is_main = threading.current_thread() is threading.main_thread()
        if is_main:
            handler = signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
        self._agent.tell(isSaving=False, isHolding=True)
        give_up = time.monotonic() + HOLD_SECONDS
        while not signals and time.monotonic() < give_up:
            if self._agent.request()[0] == STOP:
                give_up = time.monotonic() + HOLD_SECONDS
            time.sleep(0.02)
        if signals and not self.has_handler:
            end_process(before_exit)
        if is_main:
            signal.signal(signal.SIGTERM, handler)
        if signals:  # A script with a handler of its own goes on as it would have.
            os.kill(os.getpid(), signal.SIGTERM)


def end_process(before_exit: Callable[[], None]) -> None:
    """With no exception, which a `finally` could take as its cue to export the model."""
    with contextlib.suppress(Exception):
        before_exit()
        sys.stdout.flush()
    with contextlib.suppress(Exception):
        # Or else the agent waits a while for the loader's workers, in case they are saving.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for child in multiprocessing.active_children():
            child.terminate()
    os._exit(128 + signal.SIGTERM)


def _has_own_handler() -> bool:
    handler = signal.getsignal(signal.SIGTERM)
    return any(
        callable(each) and str(getattr(each, "__module__", "")).split(".")[0] not in _FRAMEWORKS
        for each in getattr(handler, "signal_handlers", [handler])
    )
