"""Hands files from one task to another: publishes this task's outputs, and fetches others'."""

from __future__ import annotations

import json
import os
import stat
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

from .download import Wanted, download
from .fault import Fault
from .parts import Parts, blocks_of
from .storage import Storage
from .streams import Streams

# A function lists them all in one manifest.
MAX_FILES = 10_000
_EXECUTABLE = "respot-executable"


class Outputs:
    """Raises Fault if one of `paths` is missing. `uri` is this attempt's own folder."""

    def __init__(self, storage: Storage, workdir: Path, paths: list[str], uri: str) -> None:
        self._storage = storage
        self._workdir = workdir
        self._uri = uri
        self._unsent: set[str] = set()
        for path in paths:
            found = False
            for name in _files(workdir, path):
                found = True
                self._unsent.add(name)
                if len(self._unsent) > MAX_FILES:
                    raise Fault(f"they hold over {MAX_FILES} files; pack them into an archive")
            if not found:
                what = "holds no file" if (workdir / path).is_dir() else "is missing"
                raise Fault(f"'{path}' {what}; have the command write it, or change outputs")

    def upload(self) -> None:
        """After a fault, a second call sends only what is left."""
        with Streams() as streams, Streams() as files:
            parts = Parts(self._storage, streams, f"{self._uri}parts/")
            files.each(partial(self._send, parts), sorted(self._unsent))

    def _send(self, parts: Parts, name: str) -> None:
        with (self._workdir / name).open("rb") as file:
            status = os.fstat(file.fileno())
            metadata = {_EXECUTABLE: "true"} if status.st_mode & stat.S_IXUSR else {}
            blocks = blocks_of(file, lambda: None)
            parts.upload(f"{self._uri}files/{name}", status.st_size, blocks, metadata, None)
        self._unsent.discard(name)


def _files(workdir: Path, path: str) -> Iterator[str]:
    """Links are followed, since what they lead to goes with this machine."""

    def fail(error: OSError) -> None:
        raise error

    if (workdir / path).is_file():
        yield path
    elif (workdir / path).is_dir():
        for folder, _, names in os.walk(workdir / path, onerror=fail, followlinks=True):
            for file in (Path(folder, name) for name in names):
                if file.is_file():
                    yield file.relative_to(workdir).as_posix()
                elif not file.exists():
                    raise Fault(f"'{file.relative_to(workdir)}' is a link that leads nowhere")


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
        if file.listed is not None and _EXECUTABLE in file.listed.metadata:
            file.path.chmod(0o755)


def _among(files: list[dict[str, Any]], source: dict[str, str], target: Path) -> list[Wanted]:
    """A file goes to the target itself, and a folder's files below it."""
    path = source["path"]
    folder = f"{path}/" if path else ""
    wanted = [
        Wanted(file["uri"], target / file["path"][len(folder) :], file["generation"])
        for file in files
        if file["path"] == path or file["path"].startswith(folder)
        if not {"", ".."} & set(file["path"].split("/"))
    ]
    if not wanted:
        raise Fault(f"task {source['task']} published nothing at '{path}'")
    return wanted
