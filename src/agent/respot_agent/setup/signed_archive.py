"""A tar file that one of a task's machines leaves for the later ones.

It is code, and every task's machines use the same grant. So its name and its signature both need
the task's report key: no other task can find it, or pass off one of its own (rule 8).
"""

from __future__ import annotations

import hmac
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple

from respot_agent.base.fault import Fault
from respot_agent.base.redactor import Redactor
from respot_agent.cloud.download import Wanted, download
from respot_agent.cloud.parts import Parts, blocks_of
from respot_agent.cloud.streams import Streams
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import FORMAT_VERSION
from respot_agent.setup.workdir import sha256_of


class Fetched(NamedTuple):
    size: int
    built_in: str  # The working directory of the machine that made it.


class SignedArchive:
    """`key` says what it holds, and `file` is its place on this machine."""

    def __init__(
        self, machine: Machine, folder_uri: str, key: str, file: Path, check: Callable[[], None]
    ) -> None:
        self.file = file
        self._machine = machine
        self._folder_uri = folder_uri
        self._check = check
        self._uri = f"{folder_uri}{self._sign(key)}.tar"

    def fetch(self) -> Fetched | None:
        stored = self._machine.storage.stat(self._uri, may_list=False)
        if stored is None:
            return None
        download(self._machine.storage, [Wanted(self._uri, self.file, listed=stored)], self._check)
        built_in = stored.metadata.get("workdir", "")
        claimed = stored.metadata.get("signature", "").encode(errors="replace")
        if not hmac.compare_digest(claimed, self._signature(built_in).encode()):
            raise Fault("it is damaged, or is not this task's own")
        return Fetched(stored.size, built_in)

    def upload(self, secrets: Redactor, advice: str = "") -> int:
        with self.file.open("rb") as file, Streams() as streams:
            blocks, size = blocks_of(file, self._check), self.file.stat().st_size
            if secrets.appear_in(blocks(0, size)):
                raise Fault(f"a secret's value is in its files{advice}")
            workdir = str(self._machine.workdir)
            metadata = {"workdir": workdir, "signature": self._signature(workdir)}
            metadata = {"formatVersion": str(FORMAT_VERSION), **metadata}
            parts = Parts(self._machine.storage, streams, f"{self._folder_uri}parts/")
            parts.upload(self._uri, size, blocks, metadata, None)
        return size

    def tar(self, action: str, folder: Path, *paths: str) -> None:
        argv = ["tar", action, "-f", str(self.file), "-C", str(folder), *paths]
        done = subprocess.run(argv, capture_output=True, errors="replace")
        if done.returncode != 0:
            raise Fault(done.stderr.strip().partition("\n")[0])

    def _signature(self, workdir: str) -> str:
        return self._sign(f"{self._uri}\n{workdir}\n{sha256_of(self.file)}")

    def _sign(self, text: str) -> str:
        return self._machine.boot.sign("cache", text)
