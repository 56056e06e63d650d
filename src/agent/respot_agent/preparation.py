"""Brings to the machine what an attempt needs: secrets, code, inputs, image and checkpoint."""

from __future__ import annotations

import hashlib
import json
from functools import partial
from pathlib import Path
from typing import Callable, TypeVar

from . import folder, health, secrets, workdir
from .container import Container, Host
from .fault import PERSIST_SECONDS, Fault, persist
from .logs import Log
from .machine import Machine
from .orders import Orders
from .restore import Restored, restore

# How long a driver or a registry is waited for, before another machine is worth a try.
PATIENCE_POLLS = 60

T = TypeVar("T")


class Preparation:
    """Each try of a step is first named to `begin`, which can call it off by raising."""

    def __init__(
        self, machine: Machine, orders: Orders, log: Log, begin: Callable[[str], None]
    ) -> None:
        self._machine = machine
        self._orders = orders
        self._log = log
        self._begin = begin
        self._patience_seconds = PATIENCE_POLLS * machine.boot.poll_seconds

    def check_boot(self) -> None:
        self._step("prepare the machine", partial(health.check_boot, self._machine.home.parent))

    def await_gpus(self) -> None:
        if self._orders.devices == "GPU":
            self._step("use the GPUs", health.check_gpus, self._patience_seconds)

    def fetch_secrets(self) -> dict[str, str]:
        """By the names of their variables."""
        names = self._orders.program["secrets"]
        return {variable: self._fetch_secret(name) for variable, name in names.items()}

    def fill_workdir(self) -> None:
        machine, snapshot = self._machine, self._orders.snapshot
        machine.workdir.mkdir(parents=True, exist_ok=True)
        if snapshot is not None:
            self._once("fetch the workdir", partial(workdir.fetch, machine, snapshot))
        for path, uri in self._orders.program["inputs"].items():
            self._once(f"copy {uri} to {path}", partial(workdir.copy_input, machine, uri, path))

    def ready_runner(self) -> Host | Container:
        """Pulls the task's image, if it has one."""
        image = self._orders.program.get("image")
        if image is None:
            return Host()
        container = Container(self._machine, self._orders, image)
        password = image.get("passwordSecret") and self._fetch_secret(image["passwordSecret"])
        pull = partial(container.pull, password)
        self._once(f"pull {image['name']}", pull, self._patience_seconds)
        return container

    def restore_folder(self, local_dir: Path) -> Restored:
        return self._step("restore the checkpoint", partial(self._restore, local_dir))

    def _restore(self, local_dir: Path) -> Restored:
        machine, orders, uri = self._machine, self._orders, self._orders.manifest_uri
        local_dir.mkdir(parents=True, exist_ok=True)
        if machine.marked("own-files") is None:
            machine.mark("own-files", json.dumps(list(folder.scan(local_dir))))
        manifest = machine.storage.read(uri, may_list=False) if uri else b"{}"
        if manifest is None:
            raise Fault(f"{uri} is missing, or may not be read", transient=True)
        return restore(
            machine.storage,
            json.loads(manifest),
            local_dir,
            self._log.say,
            keep=set(json.loads(machine.marked("own-files") or "[]")),
            member=orders.member,
            members=orders.members,
        )

    def _fetch_secret(self, name: str) -> str:
        fetch = partial(secrets.fetch, name, self._orders.project, self._machine.metadata.token)
        value = self._step(f"read the secret {name}", fetch)
        self._log.secrets.add(value)
        return value

    def _once(self, doing: str, work: Callable[[], None], seconds: float = PERSIST_SECONDS) -> None:
        """Does something once for each machine."""
        mark = hashlib.sha256(doing.encode()).hexdigest()
        if self._machine.marked(mark) is None:
            self._log.say(f"about to {doing}")
            self._step(doing, work, seconds)
            self._machine.mark(mark)

    def _step(self, doing: str, work: Callable[[], T], seconds: float = PERSIST_SECONDS) -> T:
        def one_try() -> T:
            self._begin(doing)
            return work()

        return persist(one_try, self._machine.boot.poll_seconds, seconds)
