"""Fills the working directory: the snapshot taken at submit, and inputs from buckets."""

from __future__ import annotations

import hashlib
import tarfile
from pathlib import Path
from typing import Callable, Iterator

from respot_agent.base.fault import Fault
from respot_agent.cloud.download import Wanted, download
from respot_agent.protocol.machine import Machine


def fetch(machine: Machine, snapshot: dict[str, str], check: Callable[[], None]) -> None:
    archive = machine.home / "workdir.tar.gz"
    download(machine.storage, [Wanted(snapshot["uri"], archive)], check)
    if sha256_of(archive) != snapshot["sha256"]:
        raise Fault(f"{snapshot['uri']} is not the submitted workdir", transient=False)
    with tarfile.open(archive) as tar:
        # The archive is the user's own, as is the command that runs in it.
        tar.extraction_filter = lambda member, path: member
        tar.extractall(machine.workdir)
    archive.unlink()


def copy_input(machine: Machine, uri: str, path: str, check: Callable[[], None]) -> None:
    """Copies one object to the path, or everything in a folder to below it."""
    target = machine.workdir / path
    folder = uri.rstrip("/") + "/"
    first = next(
        machine.storage.list(uri), None
    )  # An object sorts before all that extend its name.
    found = 0

    def below() -> Iterator[Wanted]:
        nonlocal found
        for each in machine.storage.list(folder):
            name = each.uri[len(folder) :]
            if not {"", ".."} & set(name.split("/")):
                found += 1
                yield Wanted(each.uri, target / name, each.generation, each)

    if first is not None and first.uri == uri != folder:
        download(machine.storage, [Wanted(uri, target, listed=first)], check)
        return
    download(machine.storage, below(), check)
    if not found:
        raise Fault("there is nothing there", transient=False)


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()
