"""Brings the caches of torch.compile, Triton and JAX to the task's next machines."""

from __future__ import annotations

import platform
import shutil
from typing import Container

from respot_agent.base.fault import Fault
from respot_agent.mirror import folder
from respot_agent.protocol.logs import Log
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Orders
from respot_agent.setup.signed_archive import SignedArchive

MAX_BYTES = 2 << 30
_JAX, _XLA = "JAX_COMPILATION_CACHE_DIR", "JAX_PERSISTENT_CACHE_ENABLE_XLA_CACHES"
_FOLDERS = {"TORCHINDUCTOR_CACHE_DIR": "inductor", "TRITON_CACHE_DIR": "triton", _JAX: "jax"}


class CompiledCode:
    """The first worker's caches serve all. Whatever goes wrong here costs only time."""

    def __init__(self, machine: Machine, orders: Orders, log: Log) -> None:
        self.folder = machine.compiled
        self._orders = orders
        self._log = log
        key, file = f"compiled {platform.machine()}", machine.home / "compiled.tar"
        self._archive = SignedArchive(machine, str(orders.caches_uri), key, file, lambda: None)
        self._seen: dict[str, int] = {}
        self._stored: dict[str, int] = {}

    def variables(self, taken: Container[str]) -> dict[str, str]:
        # JAX's processes tune GPU code together, and hang if only the first finds it in a cache.
        lacks_jax = self._orders.members > 1 and self._orders.devices == "GPU"
        variables = {
            name: str(self.folder / below)
            for name, below in _FOLDERS.items()
            if name not in taken and not (name == _JAX and lacks_jax)
        }
        if _JAX in variables and _XLA not in taken:
            variables[_XLA] = "none"  # Or else the folder's path is part of every key.
        return variables

    def fetch(self) -> None:
        orders = self._orders
        may_exist = orders.caches_uri and orders.attempt > 1 and not self.folder.exists()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o777)  # A container may run as any user.
            fetched = self._archive.fetch() if may_exist else None
            if fetched is not None:
                self._archive.tar("-x", self.folder)
                self._log.say(f"unpacked the compiled code ({fetched.size:,} bytes)")
        except (Fault, OSError, ValueError) as error:
            self._log.say(f"could not bring back the compiled code: {error}")
            for below in _FOLDERS.values():
                shutil.rmtree(self.folder / below, ignore_errors=True)
        finally:
            self._archive.file.unlink(missing_ok=True)
        self._seen = self._stored = self._sizes()

    def store(self, has_exited: bool = False) -> None:
        """Uploads it if it has changed, once it has been still since the last call."""
        before, self._seen = self._seen, self._sizes()
        if self._seen == self._stored or not (has_exited or self._seen == before):
            return
        try:
            if sum(self._seen.values()) > MAX_BYTES:
                raise Fault(f"it is over {MAX_BYTES >> 30} GiB")
            self._archive.tar("-c", self.folder, ".")
            size = self._archive.upload(self._log.secrets)
            self._log.say(f"cached the compiled code ({size:,} bytes) for later machines")
        except Fault as fault:
            if fault.transient:
                raise
            self._log.say(f"could not cache the compiled code: {fault}")
        finally:
            self._archive.file.unlink(missing_ok=True)
        self._stored = self._seen

    def _sizes(self) -> dict[str, int]:
        found = folder.scan(self.folder) if self._orders.member == 0 else {}
        return {path: version.size for path, version in found.items() if version.size}
