"""The agent's notes under .respot/, from which respot tells what the trainer's folder held.

  states/WRITER@AT-BEFORE-T  a listing of the folder, written before any file that is new in it
                             leaves the machine; the listing at BEFORE was still true at T
  states/WRITER@until-AT-T   in a gang: the listing at AT was still true at T
  kept/PATH@GENERATION       what PATH held before it was overwritten
  parts/WRITER/...           pieces of a large file, until they are joined
  rest/UID/PATH              what the command wrote outside the folder; see outputs.py

A WRITER is UID.ATTEMPT.MEMBER.MEMBERS, and times are nanoseconds since 1970. Each uploaded object
names its version, WRITER@AT of the first listing that had it. docs/internals/mirror.md says more.
"""

from __future__ import annotations

import gzip
import json
from typing import Any

from respot_agent.cloud.storage import Storage, StoredObject
from respot_agent.mirror.folder import BOOKKEEPING, Version
from respot_agent.protocol.orders import FORMAT_VERSION

FOREVER = 2**63 - 1
EXECUTABLE = "respot-executable"
# A listing of more entries than this gives only what has changed since the last whole one.
LEAST_FOR_CHANGES = 1000
_FORMAT = {"formatVersion": str(FORMAT_VERSION)}


def stamp(version_id: str, version: Version) -> dict[str, str]:
    """The metadata of an uploaded file."""
    metadata = {"respot-version": version_id, "respot-mtime": str(version.mtime_nanos)}
    return {**_FORMAT, **metadata, **({EXECUTABLE: "true"} if version.executable else {})}


def listed_at(version_id: str) -> int:
    return int(version_id.rpartition("@")[2])


def version_of(stored: StoredObject) -> str:
    return stored.metadata.get("respot-version", "")


def is_upload_of(stored: StoredObject, mtime_nanos: int) -> bool:
    return stored.metadata.get("respot-mtime") == str(mtime_nanos)


class Notes:
    def __init__(
        self, storage: Storage, root: str, uid: str, attempt: int, member: int, members: int
    ) -> None:
        self.root = root.rstrip("/") + "/"
        self.in_gang = members > 1
        self._storage = storage
        self._folder = f"{self.root}{BOOKKEEPING}/"
        self._attempt = f"{uid}.{attempt}."
        self._writer = f"{self._attempt}{member}.{members}"
        self.parts = f"{self._folder}parts/{self._writer}/"
        self._last_nanos = 0
        self._until: str | None = None
        self._whole: dict[str, Any] = {}  # The entries of the last whole listing, by path.
        self._whole_nanos = 0

    def version(self, at_nanos: int) -> str:
        return f"{self._writer}@{at_nanos}"

    def is_peers(self, stored: StoredObject) -> bool:
        """Whether another member of this attempt wrote the object."""
        writer = version_of(stored).partition("@")[0]
        return writer.startswith(self._attempt) and writer != self._writer

    def write_state(
        self, at_nanos: int, since_nanos: int, unsent_nanos: int, state: dict[str, Any]
    ) -> None:
        """No finished file that was first listed before `unsent_nanos` is still on its way."""
        metadata = {**_FORMAT, "respot-unsent": str(unsent_nanos)}
        entries = {entry["path"]: entry for entry in state["entries"] or ()}
        changed = [entry for path, entry in entries.items() if self._whole.get(path) != entry]
        removed = sorted(self._whole.keys() - entries.keys())
        is_whole = len(entries) < max(LEAST_FOR_CHANGES, 8 * (len(changed) + len(removed)))
        if is_whole:
            self._whole = {}  # A write that fails may still arrive, and outdate the last.
        else:
            state = {**state, "entries": changed, "removed": removed}
            metadata["respot-base"] = str(self._whole_nanos)
        text = json.dumps({"formatVersion": FORMAT_VERSION, **state}, separators=(",", ":"))
        uri = f"{self._folder}states/{self.version(at_nanos)}-{self._last_nanos}-{since_nanos}"
        self._storage.write(uri, gzip.compress(text.encode(), 1), metadata)
        self._last_nanos = at_nanos
        if is_whole:
            self._whole, self._whole_nanos = entries, at_nanos

    def write_until(self, nanos: int) -> None:
        # A new name each time, since one object takes only one write a second.
        uri = f"{self._folder}states/{self._writer}@until-{self._last_nanos}-{nanos}"
        if uri != self._until:
            self._storage.write(uri, b"", _FORMAT)
            previous, self._until = self._until, uri
            if previous:
                self._storage.delete(previous)

    def keep(self, path: str, stored: StoredObject) -> None:
        metadata = {**_FORMAT, "respot-created": stored.created, **stored.metadata}
        self._storage.copy(stored, f"{self._folder}kept/{path}@{stored.generation}", metadata)
