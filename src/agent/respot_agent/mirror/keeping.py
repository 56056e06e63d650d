"""Keeps what one attempt's command writes: the mirrored folder, the outputs, and the rest."""

from __future__ import annotations

import contextlib
import itertools
import os
import time
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

from respot_agent.base.chores import Chore
from respot_agent.base.fault import Fault, StepFailed, persist, step
from respot_agent.mirror import folder
from respot_agent.mirror.exclusions import Exclusions
from respot_agent.mirror.masking import Masking
from respot_agent.mirror.notes import Notes
from respot_agent.mirror.outputs import Files
from respot_agent.mirror.restore import Restored
from respot_agent.mirror.states import Exit, States
from respot_agent.mirror.transfer import Transfer
from respot_agent.mirror.upload import Uploader
from respot_agent.protocol.logs import Log
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Orders
from respot_agent.protocol.reports import Reporter

# A folder is quiet once it has been still for this long, or for 1.5 polls if that is less.
QUIET_SECONDS = 2.0
# Something else in the folder may never rest.
QUIET_TRIES = 3
# After a preemption the next attempt waits for the rest, so only this much of it is uploaded.
HURRIED_BYTES, HURRIED_FILES = 256 << 20, 1000


class Keeping:
    """`folder` is the one that is mirrored, if any is. Make this once the secrets are known."""

    def __init__(self, machine: Machine, orders: Orders, log: Log) -> None:
        self._machine = machine
        self._orders = orders
        self._say = log.say
        self._poll_seconds = machine.boot.poll_seconds
        self._quiet_seconds = min(QUIET_SECONDS, 1.5 * self._poll_seconds)
        self._masking = Masking(log.secrets, log.say)
        is_mirrored = orders.local_dir is not None and orders.checkpoints_uri is not None
        self.folder = machine.workdir / str(orders.local_dir) if is_mirrored else None
        mounts = orders.program.get("mounts", {})
        exclusions = partial(Exclusions, machine.workdir, patterns=orders.exclude, mounts=mounts)
        self.is_excluded = exclusions(self.folder or machine.workdir)
        self._is_excluded_from_rest = exclusions(machine.workdir)
        self._states: States | None = None
        self._uploader: Uploader | None = None
        self._uploads: Chore | None = None
        self._began_nanos = 0

    def watch(self, restored: Restored, reported_saves: Callable[[], Any]) -> None:
        """Records the folder as it was restored, before the command changes it."""
        assert self.folder is not None
        storage, say = self._machine.storage, self._say
        notes = self._notes()
        quiet_nanos = int(self._quiet_seconds * 1e9)
        with step(f"record {self._name()}"):
            self._states = States(
                notes, self.folder, self.is_excluded, restored, self._masking, quiet_nanos, say
            )
            self._states.reported_saves = reported_saves
            transfer = Transfer(storage, notes, self._masking, say)
            scratch = self._machine.home / "copies"
            self._uploader = Uploader(storage, transfer, self._states, scratch, say)
            persist(self._uploader.sync, self._poll_seconds)

    @contextlib.contextmanager
    def uploading(self, is_running: Callable[[], bool]) -> Iterator[None]:
        """For as long as the command runs."""
        self._began_nanos = folder.next_tick(self._machine.home)
        uploader = self._uploader
        if uploader is None or self._states is None:
            yield
            return
        self._states.is_running = is_running
        self._uploads = Chore("upload", uploader.sync, self._poll_seconds, self._say)
        looks = Chore("look for saves", uploader.make_way, self._poll_seconds, self._say)
        try:
            yield
        finally:
            uploader.hurry(has_exited=True)
            self._uploads.stop()
            looks.stop()

    def finish(self, ended: Exit, is_losing_power: bool) -> None:
        """Uploads all that is left. If the outputs fail, it first keeps everything else."""
        orders = self._orders
        publishes = ended.code == 0 and not ended.interrupted and orders.outputs_uri is not None
        if not (publishes and orders.is_automatic and orders.members == 1):
            self._sync(ended)
        if not publishes:
            return self._upload_rest(is_losing_power)
        has_all = False
        try:
            has_all = orders.member > 0 or self._publish(str(orders.outputs_uri))
        finally:
            if not has_all:
                with contextlib.suppress(StepFailed):
                    self._sync(ended)
                    self._upload_rest()

    def await_quiet(self, has_time: Callable[[], bool]) -> None:
        """After a save that was asked for. Its upload goes on meanwhile."""
        self.hurry()
        give_up = time.monotonic() + QUIET_TRIES * self._quiet_seconds
        while self._states is not None and has_time() and time.monotonic() < give_up:
            if self._states.is_quiet(time.time_ns()):
                return
            time.sleep(self._quiet_seconds / 8)

    def last_save(self) -> tuple[float, float]:
        """When the latest save began to leave, and how many seconds that took."""
        uplink = self._uploader.uplink if self._uploader else None
        return (uplink.saved_nanos / 1e9, uplink.save_seconds or 0) if uplink else (0, 0)

    def note_signal(self) -> None:
        if self._states is not None:
            self._states.note_signal(time.time_ns())

    def hurry(self) -> None:
        if self._uploader is not None and self._uploads is not None:
            self._uploader.hurry()
            self._uploads.run_now()

    def lose_power_in(self, seconds: float) -> None:
        if self._uploader is not None:
            self._uploader.uplink.lose_power_in(seconds)

    def backlog(self) -> dict[str, Any]:
        backlog = self._uploader.backlog() if self._uploader else None
        return {"backlog": backlog} if backlog else {}

    def report_to(self, reporter: Reporter) -> None:
        if self._states is not None and self._states.reads.look() == "CHOSEN":
            reporter.update(readCheckpoint=True)
        if self._uploader is not None:
            reporter.note(saveSeconds=self._uploader.uplink.save_seconds)

    def close(self) -> None:
        if self._states is not None:
            self._states.reads.close()

    def _sync(self, ended: Exit) -> None:
        if self._uploader is not None:
            with step(f"upload {self._name()}"):
                persist(partial(self._uploader.sync, ended), self._poll_seconds)

    def _publish(self, uri: str) -> bool:
        """Whether every output holds a file. It sends all before it fails on a missing one."""
        self._say("publishing the outputs")
        with step("publish the outputs"):
            files = self._files(f"{uri}files/", f"{uri}parts/")
            empty = [path for path in self._orders.program["outputs"] if not files.add_output(path)]
            persist(files.upload, self._poll_seconds)
            for path in empty:
                if not os.path.lexists(self._machine.workdir / path):
                    raise Fault(
                        f"'{path}' is missing; have the command write it, or change outputs"
                    )
                self._say(f"the output '{path}' holds no file")
        return not empty

    def _upload_rest(self, is_hurried: bool = False) -> None:
        """What the command wrote in its working directory, and the mirror does not have."""
        orders, workdir = self._orders, self._machine.workdir
        if orders.rest_uri is None:
            return
        worker = f"respot-workers/{orders.member}/" if orders.member else ""
        files = self._files(orders.rest_uri + worker, self._notes().parts)
        root = self._notes().root
        sizes = {
            path: version.size
            for path, version in folder.scan(workdir, self._is_excluded_from_rest).items()
            if version.ctime_nanos >= self._began_nanos and folder.has_bytes(path, version)
            if not self._is_mirrored(workdir / path, root)
        }
        files.unsent.update(_smallest(sizes) if is_hurried else sizes)
        lost = sorted(sizes.keys() - files.unsent)
        if lost:
            self._say(
                f"there is no time to upload {len(lost):,} of the files outside localDir, such as"
                f" {lost[0]!a}; to keep them through a preemption, set checkpoints.localDir: ."
            )
        if files.unsent:
            self._say(f"uploading {len(files.unsent):,} more of the files that the command wrote")
            with step("upload the rest of the working directory"):
                persist(files.upload, self._poll_seconds)

    def _is_mirrored(self, file: Path, root: str) -> bool:
        if self.folder is None or self.folder not in file.parents:
            return False
        return folder.can_name(root + file.relative_to(self.folder).as_posix())

    def _files(self, uri: str, parts_uri: str) -> Files:
        machine = self._machine
        return Files(machine.storage, machine.workdir, self._masking, self._say, uri, parts_uri)

    def _notes(self) -> Notes:
        machine, orders = self._machine, self._orders
        place = (machine.boot.uid, orders.attempt, orders.member, orders.members)
        return Notes(machine.storage, str(orders.checkpoints_uri), *place)

    def _name(self) -> str:
        local_dir = str(self._orders.local_dir)
        return "the working directory" if local_dir == "." else local_dir


def _smallest(sizes: dict[str, int]) -> list[str]:
    paths = sorted(sizes, key=sizes.__getitem__)[:HURRIED_FILES]
    totals = itertools.accumulate(sizes[path] for path in paths)
    return [path for path, total in zip(paths, totals) if total <= HURRIED_BYTES]
