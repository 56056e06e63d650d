"""Which of the files that a command writes are not worth keeping."""

from __future__ import annotations

import os
import re
from fnmatch import translate
from pathlib import Path
from typing import Iterable

_CACHE = re.compile(
    r"(^|/)(__pycache__|node_modules|\.(cache|ipynb_checkpoints|locks|npm|nv|triton)"
    r"|torchinductor_[^/]*)/$"
)
_HUB_CACHE = re.compile(r"(^|/)(models|datasets)--[^/]+/$")
# A cache, a virtual environment and a conda environment each mark their folder with one of these.
_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")


class Exclusions:
    """Called with a path below `root`. A folder's ends in a slash, and stands for all in it."""

    def __init__(
        self, workdir: Path, root: Path, patterns: Iterable[str], mounts: Iterable[str] = ()
    ) -> None:
        self._root = root
        self._prefix = "" if root == workdir else f"{root.relative_to(workdir).as_posix()}/"
        self._mounts = {f"{path}/" for path in mounts}
        self._patterns = [_compiled(pattern) for pattern in patterns]

    def __call__(self, path: str) -> bool:
        # A pattern may start from the working directory, or from localDir.
        if any(each.match(path) or each.match(self._prefix + path) for each in self._patterns):
            return True
        return not self._prefix and path.endswith("/") and self._holds_no_results(path)

    def _holds_no_results(self, folder: str) -> bool:
        """Only asked of the working directory: a person who names a folder wants all of it."""
        full = os.path.join(self._root, folder)
        return (
            folder in self._mounts
            or bool(_CACHE.search(folder))
            or bool(_HUB_CACHE.search(folder) and os.path.isdir(full + "snapshots"))
            or os.path.ismount(full)
            or any(os.path.exists(full + mark) for mark in _MARKS)
        )


def _compiled(pattern: str) -> re.Pattern[str]:
    """As in .gitignore, one with no slash before its end matches a name at any depth."""
    name = re.sub(r"^(\./|/|\*\*/)", "", pattern.rstrip("/"))
    is_anywhere = pattern.startswith("**/") or "/" not in pattern.rstrip("/")
    forms = [f"{name}/"] if pattern.endswith("/") else [name, f"{name}/"]
    forms += [f"*/{form}" for form in forms if is_anywhere]
    return re.compile("|".join(translate(form) for form in forms))
