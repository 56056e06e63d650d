"""What the trainer's folder holds."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import re
import stat
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

BOOKKEEPING = ".respot"
# Listed before the path of a file that came with the workdir or from setup, and was deleted.
ERASED = f"{BOOKKEEPING}/erased/"

# A file must have rested this long. Resting saves wasted uploads; safety does not depend on it,
# beyond outlasting one tick of the file system's clock.
SETTLE_NANOS = 50_000_000

# Names that frameworks use only during a save. Sent early, they would outlive it in the bucket.
_SCRATCH = re.compile(
    r"\.orbax-checkpoint-tmp|(^|/)\.tmp\w{6}$|\.tmp[0-9a-f]*(/|$)|\$\$$|\d_temp(_\w+)?/"
    r"|(^|/)checkpoint-is-incomplete\.txt$|(^|/)\.?tmp[-_][^/]*\d[^/]*/|\.part(ial)?$"
)
_UNNAMEABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
MAX_NAME_BYTES = 960  # Cloud Storage allows 1,024, and a kept copy's name is longer.

Excluded = Callable[[str], bool]


class Version(NamedTuple):
    """Differs once a file has been written to or replaced, even under its old size and date."""

    mtime_nanos: int
    size: int
    inode: int
    ctime_nanos: int = 0
    link: str | None = None  # Where it leads, if it is kept as a link and not as bytes.
    executable: bool = False

    @staticmethod
    def of(status: os.stat_result) -> Version:
        executable = bool(status.st_mode & stat.S_IXUSR)
        return Version(
            status.st_mtime_ns, status.st_size, status.st_ino, status.st_ctime_ns, None, executable
        )


def scan(root: Path, is_excluded: Excluded = lambda path: False) -> dict[str, Version]:
    """Every file, link and empty folder by its relative path. A folder's ends in a slash."""
    found = {}
    folders = [""]
    for prefix in folders:
        try:
            with os.scandir(os.path.join(root, prefix)) as listing:
                children = [child for child in listing if child.name != BOOKKEEPING]
        except OSError:  # Deleted just now.
            continue
        if prefix and not children:
            found[prefix] = Version(0, 0, 0)
        for child in children:
            with contextlib.suppress(OSError):
                path = prefix + child.name + "/" * child.is_dir(follow_symlinks=False)
                if is_excluded(path):
                    continue
                if path.endswith("/"):
                    folders.append(path)
                elif child.is_symlink():
                    found[path] = _link(root, child.path, child.stat(follow_symlinks=False))
                elif child.is_file():
                    found[path] = Version.of(child.stat())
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


def next_tick(scratch: Path) -> int:
    """Waits for the coarse clock that dates files. Only later changes have this time or more."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        first = now = os.fstat(file.fileno()).st_ctime_ns
        while now == first:
            time.sleep(0.001)
            os.utime(file.fileno())
            now = os.fstat(file.fileno()).st_ctime_ns
    return now


def has_bytes(path: str, version: Version) -> bool:
    return version.link is None and not path.endswith("/")


def can_name(uri: str) -> bool:
    return len(uri.encode(errors="replace")) <= MAX_NAME_BYTES and not _UNNAMEABLE.search(uri)


def object_name(prefix: str, path: str) -> str:
    """The path itself if an object can have that name, or else one with %XX for odd bytes."""
    name = _UNNAMEABLE.sub(lambda odd: "%{:02X}".format(*os.fsencode(odd[0])), path)
    if can_name(prefix + name):
        return name
    digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    return f"{name.partition('/')[0][:50]}/{digest}/{name.rpartition('/')[2][-50:]}"


def open_for_writing(root: Path) -> dict[str, bool]:
    """The files that some process is writing, and whether it only appends to each.

    That covers processes in a container too. Only Linux shows any.
    """
    inside = os.path.realpath(root) + "/"
    found: dict[str, bool] = {}
    for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):  # Closed just now, or another user's.
            target = os.readlink(descriptor)
            path = target[len(inside) :]
            if target.startswith(inside):
                details = Path(descriptor.replace("/fd/", "/fdinfo/")).read_text().split()
                flags = int(details[details.index("flags:") + 1], 8)
                if flags & (os.O_WRONLY | os.O_RDWR):
                    found[path] = found.get(path, True) and bool(flags & os.O_APPEND)
    return found


def shape(path: str) -> str:
    """The same for paths that differ only in their numbers."""
    return re.sub(r"\d+", "0", path)


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))


def is_recent(version: Version, now_nanos: int, rest_nanos: int) -> bool:
    # A date far ahead came from an archive or a wrong clock, not from a write during the scan.
    return -600 * 10**9 < now_nanos - version.mtime_nanos < rest_nanos
