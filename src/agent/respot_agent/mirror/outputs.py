"""Uploads files once their command has ended, and fetches those that other tasks published."""

from __future__ import annotations

import json
import os
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

from respot_agent.base.fault import Fault
from respot_agent.cloud.download import Wanted, download
from respot_agent.cloud.parts import Arrived, Parts, blocks_of
from respot_agent.cloud.storage import Storage
from respot_agent.cloud.streams import Streams
from respot_agent.mirror import folder
from respot_agent.mirror.folder import Version
from respot_agent.mirror.masking import Masking
from respot_agent.mirror.notes import EXECUTABLE

# A function lists them all in one manifest.
MAX_FILES = 10_000
MAX_TOLD = 20


class Files:
    """Files of the working directory, for below `uri`. One that is bad holds up no other."""

    def __init__(
        self,
        storage: Storage,
        workdir: Path,
        masking: Masking,
        log: Callable[[str], None],
        uri: str,
        parts_uri: str,
    ) -> None:
        self._storage = storage
        self._workdir = workdir
        self._masking = masking
        self._log = log
        self._uri = uri
        self._parts_uri = parts_uri
        self._arrived: Arrived = {}
        self._told = 0
        self.unsent: set[str] = set()

    def add_output(self, path: str) -> bool:
        """Whether there is any file there. Links are followed, since they go with this machine."""
        found = False
        for name in self._below(path, ()):
            found = True
            self.unsent.add(name)
            if len(self.unsent) > MAX_FILES:
                raise Fault(f"they hold over {MAX_FILES} files; pack them into an archive")
        return found

    def upload(self) -> None:
        """After a fault, a second call sends only what is left."""
        with Streams() as streams, Streams() as files:
            parts = Parts(self._storage, streams, self._parts_uri, self._arrived)
            files.each(partial(self._send, parts), sorted(self.unsent))

    def _below(self, path: str, above: Iterable[str]) -> Iterator[str]:
        full = self._workdir / path
        try:
            if full.is_dir():
                real = os.path.realpath(full)
                for name in os.listdir(full) if real not in above else ():  # Or it is a loop.
                    yield from self._below(f"{path}/{name}", (*above, real))
            elif full.is_file():
                yield path
            elif full.is_symlink():
                self._tell(f"leaving out {path!a}, which is a link that leads nowhere")
        except OSError as error:
            self._tell(f"leaving out {path!a}: {error.strerror}")

    def _send(self, parts: Parts, path: str) -> None:
        name = folder.object_name(self._uri, path)
        if name != path:
            self._tell(f"{path!a} cannot be an object's name, so it is kept as {name!a}")
        try:
            with (self._workdir / path).open("rb") as file:
                version = Version.of(os.fstat(file.fileno()))
                metadata = {EXECUTABLE: "true"} if version.executable else {}
                blocks = self._masking.of_file(path, version.size, blocks_of(file, lambda: None))
                parts.upload(self._uri + name, version.size, blocks, metadata, None)
        except (FileNotFoundError, PermissionError) as error:
            self._tell(f"leaving out {path!a}: {error.strerror}")
        self.unsent.discard(path)

    def _tell(self, message: str) -> None:
        self._told += 1
        if self._told <= MAX_TOLD:
            self._log(message)


def fetch(
    storage: Storage,
    workdir: Path,
    inputs: dict[str, dict[str, str]],
    producers: dict[str, str],
    check: Callable[[], None],
) -> None:
    """Copies the very generations that each producer published when it succeeded."""

    def published(task: str) -> list[dict[str, Any]]:
        check()
        listing = storage.read(producers[task], may_list=False)
        if listing is None:
            raise Fault(f"{producers[task]} is gone; run {task} again")
        files: list[dict[str, Any]] = json.loads(listing)["outputs"]
        return files

    def described(file: Wanted) -> Wanted:
        check()
        return file._replace(listed=storage.stat(file.uri, file.generation))

    tasks = sorted({source["task"] for source in inputs.values()})
    with Streams() as streams:
        lists = dict(zip(tasks, streams.map(published, tasks)))
        wanted = [
            file
            for place, source in inputs.items()
            for file in _among(lists[source["task"]], source, workdir / place)
        ]
        wanted = streams.map(described, wanted)
    download(storage, wanted, check)
    for file in wanted:
        if file.listed is not None and EXECUTABLE in file.listed.metadata:
            file.path.chmod(0o755)


def _among(files: list[dict[str, Any]], source: dict[str, str], target: Path) -> list[Wanted]:
    """A file goes to the target itself, and a folder's files below it."""
    path = source["path"]
    prefix = f"{path}/" if path else ""
    wanted = [
        Wanted(file["uri"], target / file["path"][len(prefix) :], file["generation"])
        for file in files
        if file["path"] == path or file["path"].startswith(prefix)
        if not {"", ".."} & set(file["path"].split("/"))
    ]
    if not wanted:
        raise Fault(f"task {source['task']} published nothing at '{path}'")
    return wanted
