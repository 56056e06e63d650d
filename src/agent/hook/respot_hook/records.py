"""What the hook keeps beside the saves, in a folder that comes back with them.

  .respot-hook/NAME.json            one trainer: its identity, and its saves, the newest last
  .respot-hook/NAME/STEP.RANK.json  a rank's place in the data at that step

The agent reads the first kind too, in hooking/records.py.
"""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import json
import os
import string
import time
from pathlib import Path, PurePosixPath
from typing import IO, Any, Dict

from respot_hook.agent import Agent, write_json
from respot_hook.identity import Identity, digest

FOLDER = ".respot-hook"
FORMAT_VERSION = 3
MOST_SAVES = 50
# A place in the data is kept for so many of the last saves.
MOST_POSITIONS = 3
# Letters, since respot reads the numbers in a save's name.
_LETTERS, _NAME_LENGTH = string.ascii_lowercase, 6

Record = Dict[str, Any]


class Records:
    def __init__(self, agent: Agent, kept: Path) -> None:
        self._agent = agent
        self._kept = kept
        self._folder = kept / FOLDER
        self._key = ""
        self._claim: IO[str] | None = None
        self.all: list[Record] = []
        for path in sorted(self._folder.glob("*.json")):
            with contextlib.suppress(OSError, ValueError):
                record = json.loads(path.read_text())
                if record["formatVersion"] == FORMAT_VERSION:
                    self.all.append(record)

    def claim(self, identity: Identity) -> int:
        """The number of this trainer's record, or else a new one. The first rank alone calls it.

        A trainer that is just like one that has finished, or is running, counts as the next such.
        """
        keys = (digest(identity, count) for count in itertools.count())
        self._key = next(key for key in keys if self._lock(key))
        own = [record for record in self.all if record["key"] == self._key]
        if not own and len(self.all) == 1:
            # A script with one trainer may name its folder by the time, or be given other flags.
            (only,) = self.all
            is_free = only["attempt"] != self._agent.attempt and not only["finished"]
            own = [only] if is_free and only["model"] == identity.model else []
        numbers = itertools.count(int(self._key, 16) % len(_LETTERS) ** _NAME_LENGTH)
        taken = {record["number"] for record in self.all}
        return int(own[0]["number"] if own else next(each for each in numbers if each not in taken))

    def release(self, has_finished: bool) -> None:
        if self._claim is not None:
            with contextlib.suppress(OSError), self._claim:
                self._claim.write("finished" * has_finished)
            self._claim = None

    def _lock(self, key: str) -> bool:
        claim = (self._agent.folder / "trainers" / key).open("a")
        try:
            fcntl.lockf(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._claim = None if os.fstat(claim.fileno()).st_size else claim
        except (BlockingIOError, PermissionError):
            self._claim = None
        if self._claim is None:
            claim.close()
        return self._claim is not None

    def open(self, number: int, identity: Identity, folder: str) -> Record:
        name = "".join(_LETTERS[number // 26**place % 26] for place in range(_NAME_LENGTH))
        old = next((record for record in self.all if record["number"] == number), {})
        return {
            "saves": [],
            "folder": folder,
            **old,
            "formatVersion": FORMAT_VERSION,
            "number": number,
            "name": name,
            "framework": identity.framework,
            "model": identity.model,
            "key": self._key,
            "attempt": self._agent.attempt,
            "finished": False,
            "startedAt": time.time(),
        }

    def save_for(self, record: Record) -> str | None:
        """Its last of the step that respot chose, if that is this trainer's, or else its newest."""
        chosen, attempt = self._agent.chosen, self._agent.attempt
        latest = sorted((s["at"], s["path"], r["number"]) for r in self.all for s in r["saves"])
        writers = {path: number for _, path, number in latest}
        saves = [
            save
            for save in record["saves"]
            if writers[save["path"]] == record["number"] and (self._kept / save["path"]).exists()
            # When a launcher restarts its ranks, the other machines lack this attempt's saves.
            if not (self._agent.is_gang and save["attempt"] == attempt)
        ]
        if chosen is not None and not any(save["attempt"] == attempt for save in saves):
            # A save may arrive just before the record that names it.
            folders = [r["folder"] for r in self.all if r["number"] != record["number"]]
            is_beside = record["folder"] == str(PurePosixPath(chosen).parent)
            is_own = is_beside and record["folder"] not in folders and chosen not in writers
            if is_own or writers.get(chosen) == record["number"]:
                steps = [save["step"] for save in saves if save["path"] == chosen]
                alike = [save["path"] for save in saves if save["step"] in steps] or [chosen]
                return str(alike[-1]) if (self._kept / alike[-1]).exists() else None
        return str(saves[-1]["path"]) if saves else None

    def write(self, record: Record) -> None:
        del record["saves"][:-MOST_SAVES]
        write_json(self._folder / f"{record['name']}.json", record)

    def position(self, record: Record, step: int, rank: int) -> dict[str, Any] | None:
        with contextlib.suppress(OSError, ValueError):
            path = self._folder / record["name"] / f"{step}.{rank}.json"
            return dict(json.loads(path.read_text()))
        return None

    def write_position(self, record: Record, step: int, rank: int, position: Any) -> None:
        folder = self._folder / record["name"]
        write_json(folder / f"{step}.{rank}.json", position)
        own = sorted(folder.glob(f"*.{rank}.json"), key=lambda path: path.stat().st_mtime_ns)
        for path in own[:-MOST_POSITIONS]:
            path.unlink()
