"""Archives what setup built, so that the task's later machines can unpack it and skip setup.

An archive is code, and every task's machines use the same grant. So its name and its signature both
need the task's report key: no other task can find it, or pass off one of its own (rule 8).
"""

from __future__ import annotations

import hmac
import json
import os
import platform
import subprocess
from pathlib import Path
from typing import Callable

from respot_agent.base.fault import Fault, Interrupted
from respot_agent.cloud.download import Wanted, download
from respot_agent.cloud.parts import Parts, blocks_of
from respot_agent.cloud.streams import Streams
from respot_agent.command.container import Container, Host
from respot_agent.protocol.logs import Log
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import FORMAT_VERSION, Orders
from respot_agent.setup.workdir import sha256_of

MAX_SCRIPT_BYTES = 64 << 10


class SetupCache:
    """Whatever goes wrong here is told in the log, and costs only time."""

    def __init__(
        self,
        machine: Machine,
        orders: Orders,
        runner: Host | Container,
        log: Log,
        check: Callable[[], None],
    ) -> None:
        self._machine = machine
        self._orders = orders
        self._runner = runner
        self._log = log
        self._check = check
        self._paths: list[str] = orders.program["setupCache"]["paths"]
        self._archive = machine.home / "setup.tar"
        self._uri: str | None = None

    def unpack(self) -> bool:
        """False if setup has to run. Call it first, while the key files are as they came."""
        try:
            self._uri = f"{self._orders.caches_uri}{self._sign(self._key())}.tar"
            stored = self._machine.storage.stat(self._uri, may_list=False)
            if stored is None:
                self._log.say("setup has no archive yet for this script, image and key")
                return False
            wanted = Wanted(self._uri, self._archive, listed=stored)
            download(self._machine.storage, [wanted], self._check)
            built_in = stored.metadata.get("workdir", "")
            claimed = stored.metadata.get("signature", "").encode(errors="replace")
            if not hmac.compare_digest(claimed, self._signature(built_in).encode()):
                raise Fault("it is damaged, or is not this task's own")
            self._extract(built_in)
        except (Fault, OSError, ValueError) as error:
            self._log.say(f"could not use setup's archive, so setup runs: {error}")
            return False
        finally:
            self._archive.unlink(missing_ok=True)
        names = ", ".join(self._paths)
        self._log.say(f"unpacked {names} ({stored.size:,} bytes) from the cache; setup is skipped")
        return True

    def pack(self) -> bool:
        """Whether there is now an archive to upload."""
        try:
            for path in self._paths:
                if not os.path.lexists(self._machine.workdir / path):
                    raise Fault(f"setup did not make {path}; correct setupCache.paths")
            if self._uri is not None:
                self._tar("-c", *(f"./{path}" for path in self._paths))
        except (Fault, OSError) as error:
            self._log.say(f"could not cache setup: {error}")
            self._archive.unlink(missing_ok=True)
        return self._archive.exists()

    def upload(self) -> None:
        assert self._uri is not None
        try:
            with self._archive.open("rb") as file, Streams() as streams:
                blocks = blocks_of(file, self._check)
                size = self._archive.stat().st_size
                if self._log.secrets.appear_in(blocks(0, size)):
                    raise Fault("a secret's value is in its files; keep it out of setupCache.paths")
                workdir = str(self._machine.workdir)
                metadata = {"workdir": workdir, "signature": self._signature(workdir)}
                parts = Parts(self._machine.storage, streams, f"{self._orders.caches_uri}parts/")
                metadata = {"formatVersion": str(FORMAT_VERSION), **metadata}
                parts.upload(self._uri, size, blocks, metadata, None)
            self._log.say(f"cached {', '.join(self._paths)} ({size:,} bytes) for later machines")
        except (Fault, OSError) as error:
            self._log.say(f"could not cache setup: {error}")
        except Interrupted:
            pass
        finally:
            self._archive.unlink(missing_ok=True)

    def _key(self) -> str:
        """All that may change what setup builds. A worker's number may too, so each has its own."""
        orders, machine = self._orders, self._machine
        names = orders.program["setupCache"]["key"]
        files = {name: self._digests(name) for name in names} if names else orders.snapshot
        # Or else the archive would bring back the old copies of files that came with the workdir.
        given = [self._digests(path) for path in self._paths if (machine.workdir / path).exists()]
        image = self._runner.image_id()
        system = [platform.machine(), machine.metadata.get("instance/image"), image]
        settings = [orders.program[key] for key in ("setup", "env", "secrets", "inputs")]
        if "taskInputs" in orders.program:
            settings += [orders.program["taskInputs"], orders.producers]
        return json.dumps(
            [settings, self._paths, files, given, system, orders.member], sort_keys=True
        )

    def _digests(self, name: str) -> dict[str, str]:
        """Of a file, of all in a folder, or of all that match a pattern."""
        workdir = self._machine.workdir
        tops = [workdir / name] if (workdir / name).exists() else list(workdir.glob(name))
        if not tops:
            raise Fault(f"there is no {name} in the working directory; correct setupCache.key")
        files = (file for top in tops for file in (top, *top.rglob("*")) if file.is_file())
        return {str(file.relative_to(workdir)): sha256_of(file) for file in files}

    def _signature(self, workdir: str) -> str:
        return self._sign(f"{self._uri}\n{workdir}\n{sha256_of(self._archive)}")

    def _sign(self, text: str) -> str:
        return self._machine.boot.sign("cache", text)

    def _extract(self, built_in: str) -> None:
        workdir = self._machine.workdir
        new = [workdir / path for path in self._paths if not os.path.lexists(workdir / path)]
        try:
            self._tar("-x")
        except Fault:
            # Setup could take half of a folder for the whole.
            subprocess.call(["rm", "-rf", *map(str, new)])
            raise
        if built_in != str(workdir):
            for path in self._paths:
                _relocate(workdir / path, os.fsencode(built_in), os.fsencode(workdir))

    def _tar(self, action: str, *paths: str) -> None:
        argv = ["tar", action, "-f", str(self._archive), "-C", str(self._machine.workdir), *paths]
        done = subprocess.run(argv, capture_output=True, errors="replace")
        if done.returncode != 0:
            raise Fault(done.stderr.strip().partition("\n")[0])


def _relocate(folder: Path, old: bytes, new: bytes) -> None:
    """A virtual environment's scripts name its folder, which differs on the local cloud."""
    for file in (*folder.glob("**/bin/*"), *folder.glob("**/*.pth")):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_SCRIPT_BYTES:
            text = file.read_bytes()
            if old in text and b"\0" not in text:
                file.write_bytes(text.replace(old, new))
