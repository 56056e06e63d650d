"""What the trainer's folder holds."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import stat
from pathlib import Path
from typing import Iterable, NamedTuple

BOOKKEEPING = ".respot"

# A file must have rested this long. Resting saves wasted uploads; safety does not depend on it,
# beyond outlasting one tick of the file system's clock.
SETTLE_NANOS = 50_000_000

# Names that frameworks use only during a save. Sent early, they would outlive it in the bucket.
_SCRATCH = re.compile(
    r"\.orbax-checkpoint-tmp|(^|/)\.tmp\w{6}$|\.tmp[0-9a-f]*(/|$)|\$\$$|\d_temp(_\w+)?/"
    r"|(^|/)checkpoint-is-incomplete\.txt$|(^|/)\.?tmp[-_][^/]*\d[^/]*/|\.part(ial)?$"
)


class Version(NamedTuple):
    """Differs once a file has been written to or replaced, even under its old size and date."""

    mtime_nanos: int
    size: int
    inode: int
    ctime_nanos: int = 0
    link: str | None = None  # Where it leads, if it is kept as a link and not as bytes.

    @staticmethod
    def of(status: os.stat_result) -> Version:
        return Version(status.st_mtime_ns, status.st_size, status.st_ino, status.st_ctime_ns)


def scan(root: Path) -> dict[str, Version]:
    """Every file, link and empty folder by its relative path. A folder's ends in a slash."""
    found = {}
    for folder, folders, names in os.walk(root):
        prefix = "" if folder == str(root) else os.path.relpath(folder, root) + "/"
        if BOOKKEEPING in folders:
            folders.remove(BOOKKEEPING)
        if prefix and not folders and not names:
            found[prefix] = Version(0, 0, 0)
        for name in folders + names:
            path = os.path.join(folder, name)
            with contextlib.suppress(OSError):  # Deleted just now.
                status = os.lstat(path)
                if stat.S_ISLNK(status.st_mode):
                    found[prefix + name] = _link(root, path, status)
                elif stat.S_ISREG(status.st_mode):
                    found[prefix + name] = Version.of(status)
    return found


def _link(root: Path, path: str, status: os.stat_result) -> Version:
    """Only a link to a file elsewhere is followed. A folder may loop, or be a data set."""
    target, inside = os.path.realpath(path), os.path.realpath(root)
    if os.path.commonpath([target, inside]) == inside:
        # Relative, since the next machine may have the folder in another place.
        written = os.readlink(path)
        here = os.path.realpath(os.path.dirname(path))
        target = os.path.relpath(target, here) if os.path.isabs(written) else written
    elif os.path.isfile(target):
        return Version.of(os.stat(target))
    return Version(status.st_mtime_ns, 0, status.st_ino, link=target)


def has_bytes(path: str, version: Version) -> bool:
    return version.link is None and not path.endswith("/")


def open_for_writing(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of the paths that some process, in a container or not, is writing. None but Linux."""
    inside = os.path.realpath(root) + "/"
    found = set()
    for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):  # Closed just now, or another user's.
            target = os.readlink(descriptor)
            # The link's own mode shows how the file was opened.
            if target.startswith(inside) and os.lstat(descriptor).st_mode & stat.S_IWUSR:
                found.add(target[len(inside) :])
    return found.intersection(paths)


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))


def is_recent(version: Version, now_nanos: int, rest_nanos: int) -> bool:
    # A date far ahead came from an archive or a wrong clock, not from a write during the scan.
    return -600 * 10**9 < now_nanos - version.mtime_nanos < rest_nanos
