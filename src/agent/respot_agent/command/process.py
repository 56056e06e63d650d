"""One of the user's programs, with everything that it starts."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import threading
import time
import uuid
from pathlib import Path
from typing import Callable

from respot_agent.command.family import FAMILY_VARIABLE, PROC, Family
from respot_agent.command.notice import Notice

DRAIN_SECONDS = 2
LOOK_SECONDS = 0.05
RANK_LOOK_SECONDS = 0.002


class Process:
    def __init__(
        self,
        argv: list[str],
        cwd: Path,
        env: dict[str, str],
        output: Callable[[bytes], None],
        proc: Path = PROC,
    ) -> None:
        name = uuid.uuid4().hex
        self._child = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**env, FAMILY_VARIABLE: name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._family = Family(name, self._child.pid, proc)
        self._killed = threading.Event()
        self._pump = threading.Thread(target=self._copy, args=(output,), daemon=True)
        self._pump.start()

    def wait(self) -> int:
        """The exit code as a shell would give it."""
        code = self._child.wait()
        return code if code >= 0 else 128 - code

    def drain(self) -> None:
        self._pump.join(DRAIN_SECONDS)

    def terminate(self) -> None:
        """Gives the notice, and returns at once."""
        if self._family.is_visible():
            threading.Thread(target=self._give_notice, daemon=True).start()
        else:
            self._signal_group(signal.SIGTERM)

    def pids(self) -> list[int]:
        return [each.pid for each in self._family.members()]

    def has_survivors(self) -> bool:
        return bool(self._family.members()) if self._family.is_visible() else self._signal_group(0)

    def kill(self) -> None:
        self._killed.set()
        members = self._family.members()  # Some can be found only while their parents live.
        self._signal_group(signal.SIGKILL)
        for each in {*members, *self._family.members()}:
            _signal(each.pid, signal.SIGKILL)

    def _give_notice(self) -> None:
        notice, members = Notice(), self._family.members()
        # Docker's client would have everything in the container signalled at once.
        in_container = any(each.in_container for each in members)
        while members:
            addressed = [each for each in members if each.in_container == in_container]
            signals = notice.advance(addressed, time.monotonic())
            for pid, number in signals:
                _signal(pid, number)
            if self._pause(0 if signals else LOOK_SECONDS, notice.ranks):
                return
            members = self._family.members()

    def _pause(self, seconds: float, ranks: dict[int, list[int]]) -> bool:
        """Whether it was killed meanwhile. Holds each launcher before it sees a rank's end."""
        until = time.monotonic() + seconds
        while ranks:
            for launcher, pids in list(ranks.items()):
                if any(map(self._family.is_ending, pids)):
                    _signal(launcher, signal.SIGSTOP)
                    del ranks[launcher]
            if time.monotonic() >= until:
                break
            time.sleep(RANK_LOOK_SECONDS)
        return self._killed.wait(max(0, until - time.monotonic()))

    def _signal_group(self, number: int) -> bool:
        """Whether anything was there to be signalled."""
        try:
            os.killpg(self._child.pid, number)
        except OSError:
            return False
        return True

    def _copy(self, output: Callable[[bytes], None]) -> None:
        assert self._child.stdout is not None
        with self._child.stdout as pipe:
            for data in iter(lambda: os.read(pipe.fileno(), 1 << 16), b""):
                output(data)
        output(b"")


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, number)
