"""Gives the trainer its folder back, as the manifest lists it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Dict

from respot_agent.base.fault import Fault
from respot_agent.cloud.download import Wanted, download
from respot_agent.cloud.storage import Storage
from respot_agent.mirror import folder
from respot_agent.mirror.notes import is_upload_of

Entry = Dict[str, Any]


@dataclass
class Restored:
    """What a restore has done, for the states that follow it."""

    own: dict[str, Entry] = field(default_factory=dict)  # This member's to list, by path.
    left_out: list[Entry] = field(default_factory=list)
    rewritten: set[str] = field(default_factory=set)  # The bucket does not hold these bytes yet.
    chosen: list[str] = field(default_factory=list)  # Its large files, the largest first.
    other_saves: list[str] = field(default_factory=list)
    resumed_from: str | None = None
    given: set[str] = field(default_factory=set)  # What came with the workdir or from setup.


def prefetch(
    storage: Storage,
    manifest: dict[str, Any],
    staging: Path,
    check: Callable[[], None],
    *,
    member: int,
    members: int,
) -> None:
    """Fetches for `restore` while setup runs, which must not find the files in its folder.

    It leaves a third of the disk's room to setup, and what then does not fit to `restore`.
    """
    staging.mkdir(parents=True, exist_ok=True)
    room = shutil.disk_usage(staging).free * 2 // 3
    wanted = []
    for entry in _stored_files(_entries_for(manifest, member, members)):
        if entry.get("size", 0) <= room:
            room -= entry.get("size", 0)
            wanted.append(Wanted(entry["uri"], _staged(staging, entry), entry["generation"]))
    download(storage, wanted, check)


def restore(
    storage: Storage,
    manifest: dict[str, Any],
    local_dir: Path,
    log: Callable[[str], None],
    *,
    keep: set[str],
    is_excluded: folder.Excluded = lambda path: False,
    member: int = 0,
    members: int = 1,
    staging: Path | None = None,
    check: Callable[[], None] = lambda: None,
) -> Restored:
    """Call it before every attempt, even one that starts fresh.

    The paths in `keep` came with the workdir or from setup, and go only if the command has deleted
    them. What earlier attempts added is deleted, as it would be on a new machine.
    """

    def is_own(entry: Entry) -> bool:
        return _is_own(entry, member, members)

    entries = _entries_for(manifest, member, members)
    local_dir.mkdir(parents=True, exist_ok=True)
    found = folder.scan(local_dir, is_excluded)
    left_out = [entry for entry in _listed(manifest) if entry.get("role") == "LEFT_OUT"]
    notes = {entry["path"] for entry in left_out if entry["path"].startswith(folder.ERASED)}
    keep = {path for path in keep if folder.ERASED + path not in notes}
    _clear(storage, manifest, local_dir, log, keep, found, entries)
    for path in entries:
        _check_inside(local_dir, path.rstrip("/"))
    _fetch(storage, local_dir, _stored_files(entries), staging, check)
    _fill(local_dir, entries)
    moved = {path for path in entries if _relocate(local_dir, entries[path])}
    own = {path: entry for path, entry in entries.items() if is_own(entry)}
    _report(manifest, list(entries.values()), [e for e in left_out if e["path"] not in notes], log)
    return Restored(
        own,
        [{key: value for key, value in e.items() if key != "role"} for e in left_out if is_own(e)],
        {path for path, entry in own.items() if "text" in entry or path in moved},
        _telling_files(entries, "CHOSEN"),
        _telling_files(entries, "SAVE"),
        (manifest.get("resume") or {}).get("path"),
        keep,
    )


def _listed(manifest: dict[str, Any]) -> list[Entry]:
    return list(manifest.get("folder", manifest.get("restore", [])))


def _is_own(entry: Entry, member: int, members: int) -> bool:
    return bool(entry.get("member", 0) % members == member)


def _entries_for(manifest: dict[str, Any], member: int, members: int) -> dict[str, Entry]:
    """Where members wrote files of one name, each gets its own, or else the first one's."""
    wanted = [entry for entry in _listed(manifest) if entry.get("role") != "LEFT_OUT"]
    wanted.sort(key=lambda entry: (_is_own(entry, member, members), -entry.get("member", 0)))
    return {entry["path"]: entry for entry in wanted}


def _stored_files(entries: dict[str, Entry]) -> list[Entry]:
    """The chosen save comes first."""
    files = (entry for entry in entries.values() if "uri" in entry)
    return sorted(files, key=lambda entry: entry.get("role") != "CHOSEN")


def _staged(staging: Path, entry: Entry) -> Path:
    name = f"{entry['path']}\n{entry['uri']}\n{entry['generation']}"
    return staging / hashlib.sha256(name.encode(errors="replace")).hexdigest()


def _clear(
    storage: Storage,
    manifest: dict[str, Any],
    local_dir: Path,
    log: Callable[[str], None],
    keep: set[str],
    found: dict[str, folder.Version],
    entries: dict[str, Entry],
) -> None:
    for path, version in sorted(found.items()):
        aside = local_dir / folder.BOOKKEEPING / "aside" / path
        if path.endswith("/"):
            continue
        if path not in keep or os.path.lexists(aside):
            if "uri" not in entries.get(path, {}) or (local_dir / path).is_symlink():
                (local_dir / path).unlink()
        elif path in entries or _is_refused(storage, path, version, manifest):
            aside.parent.mkdir(parents=True, exist_ok=True)
            os.replace(local_dir / path, aside)
            log(f"moved {path} to {aside}, since an earlier attempt has written it anew")
    # Frameworks pick by a folder's name, so even an empty checkpoint-900 does harm.
    folders = {path[: slash.end()] for path in found for slash in re.finditer("/", path)}
    for path in sorted(folders - keep, reverse=True):
        if not os.listdir(local_dir / path):
            os.rmdir(local_dir / path)


def _fetch(
    storage: Storage,
    local_dir: Path,
    files: list[Entry],
    staging: Path | None,
    check: Callable[[], None],
) -> None:
    missing = []
    for entry in files:
        target = local_dir / entry["path"]
        if staging and _staged(staging, entry).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(str(_staged(staging, entry)), target)  # Setup may have linked another disk.
        else:
            missing.append(Wanted(entry["uri"], target, entry["generation"]))
    download(storage, missing, check)


def _fill(local_dir: Path, entries: dict[str, Entry]) -> None:
    # Links come last, so that nothing is written through one.
    for path, entry in sorted(entries.items(), key=lambda item: "link" in item[1]):
        target = local_dir / path
        if "uri" not in entry:
            _check_inside(local_dir, path.rstrip("/"))
            (target if path.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
        if "text" in entry:
            target.write_text(entry["text"], encoding="utf-8")
        elif "link" in entry and not os.path.lexists(target):
            target.symlink_to(entry["link"])
        if entry.get("executable"):
            target.chmod(0o755)
        if entry.get("written"):  # Some trainers take the newest file for the last save.
            os.utime(target, ns=(entry["written"], entry["written"]), follow_symlinks=False)


def _relocate(local_dir: Path, entry: Entry) -> bool:
    """Mends a pointer file that names a save by its absolute path on the last machine."""
    target = local_dir / entry["path"]
    if entry.get("role") != "POINTER" or "link" in entry:
        return False
    text = target.read_text(encoding="utf-8", errors="replace")
    old = text.strip()
    if not old.startswith("/") or old.startswith(f"{local_dir}/"):
        return False
    for above in re.finditer(f"(?=/{re.escape(local_dir.name)}/)", old):
        new = f"{local_dir.parent}{old[above.start() :]}"
        if os.path.exists(new):
            target.write_text(text.replace(old, new), encoding="utf-8")
            return True
    return False


def _telling_files(entries: dict[str, Entry], role: str) -> list[str]:
    """A look at a save's small files, as for its step, does not show that it was loaded."""
    files = [e for e in entries.values() if e.get("role") == role and e.get("size") and "uri" in e]
    largest = max((entry["size"] for entry in files), default=0)
    telling = [entry for entry in files if entry["size"] * 100 >= largest]
    return [entry["path"] for entry in sorted(telling, key=lambda entry: -entry["size"])]


def _report(
    manifest: dict[str, Any],
    restored: list[Entry],
    left_out: list[Entry],
    log: Callable[[str], None],
) -> None:
    def size(entries: list[Entry]) -> str:
        return f"{sum(entry.get('size', 0) for entry in entries):,} bytes"

    files = [entry for entry in restored if not entry["path"].endswith("/")]
    if files:
        resume = manifest.get("resume")
        what = f"{resume['path']} and its folder" if resume else "the folder, with no checkpoint"
        log(f"restored {what} ({len(files):,} file{'s' * (len(files) > 1)}, {size(files)})")
    for is_unrestored, why in (
        (False, "they stay in the bucket, and checkpoints.restore: all would bring them"),
        (True, "this attempt starts from before they were written, and respot download has them"),
    ):
        some = [entry for entry in left_out if entry.get("unrestored", False) == is_unrestored]
        names = list(dict.fromkeys(entry["save"] for entry in some))
        if names:
            more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
            log(f"left out {', '.join(names[:3])}{more} ({size(some)}); {why}")


def _check_inside(local_dir: Path, path: str) -> None:
    plain = "\0" not in path and not {"", ".", ".."} & set(path.split("/"))
    root = local_dir.resolve()
    if not plain or root not in ((local_dir / path).parent.resolve() / "file").parents:
        raise Fault(f"refusing to restore {path!r}: it would land outside {local_dir}")


def _is_refused(
    storage: Storage, path: str, version: folder.Version, manifest: dict[str, Any]
) -> bool:
    """An earlier attempt on this machine overwrote the file with part of a refused save."""
    for rejection in manifest.get("rejected", ()):
        for end in re.finditer(r"[./]|$", path):
            if rejection["uri"].endswith("/" + path[: end.start()]):
                stored = storage.stat(rejection["uri"] + path[end.start() :])
                return stored is not None and is_upload_of(stored, version.mtime_nanos)
    return False
