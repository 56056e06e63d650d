"""Gets an attempt's checkpoint to its folder: downloaded beside setup, and put there after it."""

from __future__ import annotations

import contextlib
import json
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any, Callable

from respot_agent.base.fault import Fault, Interrupted
from respot_agent.mirror import folder
from respot_agent.mirror.restore import Restored, prefetch, restore
from respot_agent.protocol.logs import Log
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Orders

_OWN_FILES = "own-files"


class Recovery:
    """`check` can call a download off by raising."""

    def __init__(
        self, machine: Machine, orders: Orders, log: Log, check: Callable[[], None]
    ) -> None:
        self._machine = machine
        self._orders = orders
        self._log = log
        self._check = check
        self._staging = machine.home / "staging"
        self._place = {"member": orders.member, "members": orders.members}

    def prefetch(self) -> None:
        """Only saves time, so whatever goes wrong is left for `restore` to meet."""
        # A machine that has run the command before has nothing to overlap, and may have the files.
        if self._orders.local_dir is not None and self._machine.marked(_OWN_FILES) is None:
            with contextlib.suppress(Fault, OSError, ValueError, Interrupted):
                storage = self._machine.storage
                prefetch(storage, self._manifest, self._staging, self._check, **self._place)

    def restore(self, local_dir: Path, is_excluded: folder.Excluded) -> Restored:
        machine = self._machine
        local_dir.mkdir(parents=True, exist_ok=True)
        if machine.marked(_OWN_FILES) is None:
            machine.mark(_OWN_FILES, json.dumps(list(folder.scan(local_dir, is_excluded))))
        return restore(
            machine.storage,
            self._manifest,
            local_dir,
            self._log.say,
            keep=set(json.loads(machine.marked(_OWN_FILES) or "[]")),
            is_excluded=is_excluded,
            staging=self._staging,
            check=self._check,
            **self._place,
        )

    def close(self) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)

    @cached_property
    def _manifest(self) -> Any:
        uri = self._orders.manifest_uri
        manifest = self._machine.storage.read(uri, may_list=False) if uri else b"{}"
        if manifest is None:
            raise Fault(f"{uri} is missing, or may not be read", transient=True)
        return json.loads(manifest)
