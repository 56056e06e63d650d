"""The processes that descend from one of the user's programs, as /proc shows them."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import stat
from dataclasses import dataclass
from pathlib import Path

# Launchers such as torchrun give workers their own sessions; this variable still finds them.
FAMILY_VARIABLE = "RESPOT_PROCESS_FAMILY"
# Tells a container's processes from the `docker run` that stands for them.
CONTAINER_VARIABLE = "RESPOT_IN_CONTAINER"
PROC = Path("/proc")
_EXITING = 0x4  # PF_EXITING, among the flags in /proc/PID/stat.


@dataclass(frozen=True)
class Relative:
    """One live process at one moment. A pipe is known by its inode."""

    pid: int
    parent: int
    program: str
    handles_sigterm: bool = False
    ignores_sigterm: bool = False
    in_background: bool = False
    in_container: bool = False
    local_rank: str | None = None  # As it was started with.
    reads: int | None = None
    writes: frozenset[int] = frozenset()


class Family:
    def __init__(self, name: str, session: int, proc: Path) -> None:
        self._mark = f"{FAMILY_VARIABLE}={name}".encode()
        self._session = session
        self._proc = proc
        # By id and start time, since an orphan may have neither the variable nor the session.
        self._seen: set[tuple[int, bytes]] = set()

    def is_visible(self) -> bool:
        return (self._proc / "self" / "stat").exists()

    def members(self) -> list[Relative]:
        children: dict[int, list[int]] = {}
        facts: dict[int, tuple[int, bytes]] = {}
        found: list[tuple[int, bool]] = []
        for folder in self._folders():
            # The program's name, in brackets, may hold spaces and brackets itself.
            fields = _read(folder / "stat").rpartition(b")")[2].split()
            # A zombie's other threads may still be at work.
            if not fields or (fields[0] in b"ZX" and int(fields[17]) <= 1):
                continue
            pid, parent, session, start = int(folder.name), fields[1], fields[3], fields[19]
            children.setdefault(int(parent), []).append(pid)
            facts[pid] = int(parent), start
            environ = _read(folder / "environ").split(b"\0")
            if self._mark in environ or int(session) == self._session or (pid, start) in self._seen:
                found.append((pid, f"{CONTAINER_VARIABLE}=1".encode() in environ))
        contained: dict[int, bool] = {}
        while found:
            pid, inside = found.pop()
            if pid not in contained or inside > contained[pid]:
                contained[pid] = inside
                found.extend((child, inside) for child in children.get(pid, []))
        self._seen.update((pid, facts[pid][1]) for pid in contained)
        return [self._describe(pid, facts[pid][0], contained[pid]) for pid in sorted(contained)]

    def is_ending(self, pid: int) -> bool:
        """True from the start of its exit, which is a while before its parent can learn of it."""
        fields = _read(self._proc / str(pid) / "stat").rpartition(b")")[2].split()
        return not fields or bool(int(fields[6]) & _EXITING)

    def _folders(self) -> list[Path]:
        names = os.listdir(self._proc) if self.is_visible() else []
        return [self._proc / name for name in names if name.isdigit()]

    def _describe(self, pid: int, parent: int, in_container: bool) -> Relative:
        folder = self._proc / str(pid)
        status = dict(line.partition(b":")[::2] for line in _read(folder / "status").splitlines())

        def has(mask: bytes, number: int) -> bool:
            return bool(int(status.get(mask, b"0"), 16) >> (number - 1) & 1)

        first_word = os.fsdecode(_read(folder / "cmdline").partition(b"\0")[0])
        rank = re.search(rb"(?:^|\0)LOCAL_RANK=(\d+)", _read(folder / "environ"))
        pipes = [_pipe(folder / "fd" / descriptor) for descriptor in "012"]
        return Relative(
            pid,
            parent,
            program=os.path.basename(first_word).lstrip("-"),
            # A program that blocks the signal takes it with sigwait, or later.
            handles_sigterm=has(b"SigCgt", signal.SIGTERM) or has(b"SigBlk", signal.SIGTERM),
            ignores_sigterm=has(b"SigIgn", signal.SIGTERM),
            # A script starts whatever it puts in the background with SIGQUIT ignored.
            in_background=has(b"SigIgn", signal.SIGQUIT),
            in_container=in_container,
            local_rank=rank[1].decode() if rank else None,
            reads=pipes[0],
            writes=frozenset(pipe for pipe in pipes[1:] if pipe is not None),
        )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _pipe(descriptor: Path) -> int | None:
    with contextlib.suppress(OSError):
        found = descriptor.stat()
        if stat.S_ISFIFO(found.st_mode):
            return found.st_ino
    return None
