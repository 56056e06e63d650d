"""Checks that the machine itself can do the work, so that its trouble is not taken for a bug."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from respot_agent.base.fault import MachineFault

# The local cloud sets this, since its machines have GPUs in name only.
PRETEND_VARIABLE = "RESPOT_PRETEND_GPUS"
NVIDIA_SMI_SECONDS = 60
# With less left than this, a save of any real size fails.
FULL_BYTES = 32 << 20
_NO_SPACE = re.compile(r"no space left on device|ENOSPC", re.IGNORECASE)


def check_boot(home: Path) -> None:
    """The startup script leaves a note when it could not install something."""
    note = home / "boot-fault"
    if note.exists():
        raise MachineFault(note.read_text().strip(), transient=False)


def has_gpu_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def check_gpus() -> None:
    """Or else a trainer may run on the CPU at a GPU's price. A driver can take minutes to load."""
    if not has_gpu_driver():
        if PRETEND_VARIABLE in os.environ:
            return
        raise MachineFault("there is no nvidia-smi; use a bootImage or nodes with NVIDIA's driver")
    try:
        done = subprocess.run(
            ["nvidia-smi", "-L"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=NVIDIA_SMI_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise MachineFault("nvidia-smi hangs", transient=False) from None
    lines = done.stdout.strip().splitlines()
    if done.returncode != 0 or not any(line.startswith("GPU ") for line in lines):
        raise MachineFault("nvidia-smi finds no working GPU", lines)


def full_disk(workdir: Path, last_lines: list[str]) -> str | None:
    """Words for a failure that a full disk explains. A writer may have cleaned up after itself."""
    usage = shutil.disk_usage(workdir if workdir.exists() else "/")
    advice = "raise diskGb, or keep fewer files on the machine"
    if usage.free < FULL_BYTES:
        return f"the machine's disk of {usage.total / 2**30:.0f} GB is full; {advice}"
    if any(_NO_SPACE.search(line) for line in last_lines):
        return f"a disk ran full; {advice}"
    return None
