"""Reads what the hook has recorded of its trainers. The hook's records.py gives the format."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from pathlib import Path
from typing import Any, Iterable

FOLDER = ".respot-hook"


def reported(kept: Path) -> dict[str, Any] | None:
    """The hook's word for respot's scan: where its trainers save, and their saves in order."""
    with contextlib.suppress(LookupError, TypeError):
        records = sorted(_read(kept).values(), key=lambda record: record["startedAt"])
        is_training = bool(records) and not records[-1]["finished"]
        saving = [record for record in records if record["saves"]] or records
        records = [record for record in records if record["framework"] == saving[-1]["framework"]]
        saves = sorted(
            ((save, record["name"]) for record in records for save in record["saves"]),
            key=lambda each: each[0]["at"],
        )
        if saves:
            return {
                "isTraining": is_training,
                "folders": sorted({record["folder"] for record in records}),
                "saves": [
                    {"path": save["path"], "trainer": name, "extra": save["extra"]}
                    for save, name in saves
                ],
            }
    return None


def forget(kept: Path) -> None:
    """Without a checkpoint they are of no use, and a script may want its folder empty."""
    shutil.rmtree(kept / FOLDER, ignore_errors=True)


def close(kept: Path, has_succeeded: bool, more_saves: Iterable[dict[str, Any]]) -> None:
    """After a command's own exit, a later run is meant to go on past where its trainers ended."""
    saves = list(more_saves)
    for path, record in _read(kept).items():
        saves += record.get("saves", ())
        changes = {"stoppedAt": None, **({"finished": False} if has_succeeded else {})}
        if any(record.get(name) for name in changes):
            path.write_text(json.dumps({**record, **changes}))
    for save in (save for save in saves if has_succeeded and save["extra"]):
        path = Path(os.path.normpath(kept / save["path"]))
        files = [file for file in (path, *path.rglob("*")) if file.is_file()]
        # One that the script has written into since, as for its final model, is the script's.
        if kept in path.parents and all(f.stat().st_mtime_ns <= save["written"] for f in files):
            shutil.rmtree(path, ignore_errors=True)
            path.unlink(missing_ok=True)


def _read(kept: Path) -> dict[Path, dict[str, Any]]:
    records = {}
    for path in (kept / FOLDER).glob("*.json"):
        with contextlib.suppress(OSError, ValueError):
            records[path] = json.loads(path.read_text())
    return records
