"""Shows a bucket's folder, read-only, in the working directory, through Cloud Storage FUSE."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from urllib.parse import quote

from respot_agent.base.fault import Fault, MachineFault
from respot_agent.cloud.storage import split
from respot_agent.protocol.machine import Machine

INSTALL_SECONDS = 600
MOUNT_SECONDS = 120


def mount(machine: Machine, uri: str, path: str) -> None:
    folder = uri.rstrip("/") + "/"
    # gcsfuse would show a mistyped folder as an empty one.
    if not machine.storage.has_any(folder):
        raise Fault("there is no folder with files in it there")
    if shutil.which("gcsfuse") is None:
        installer = str(machine.home.parent / "install-gcsfuse")  # The startup script wrote it.
        _run("Cloud Storage FUSE could not be installed", ["bash", installer], INSTALL_SECONDS)
    target = machine.workdir / path
    target.mkdir(parents=True, exist_ok=True)
    mark = f"mount-{quote(path, safe='')}"  # The local cloud's stand-in leaves its copy there.
    if machine.marked(mark) is None and any(target.iterdir()):
        raise Fault("the workdir has files there, which it would hide; choose another path")
    machine.mark(mark)
    bucket, name = split(folder)
    only = [f"--only-dir={name[:-1]}"] if name else []
    # Most folders in a bucket are only implied by names, and a container may not run as root.
    options = ["--implicit-dirs", "-o", "ro,allow_other", *only]
    _run("gcsfuse failed", ["gcsfuse", *options, bucket, str(target)], MOUNT_SECONDS)


def _run(failure: str, argv: list[str], seconds: float) -> None:
    # Not a pipe, which the daemon that gcsfuse leaves behind could hold open.
    with tempfile.TemporaryFile() as output:
        try:
            code = subprocess.call(
                argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            raise MachineFault(f"{failure}: it took over {seconds} s", transient=False) from None
        if code != 0:
            output.seek(0)
            raise MachineFault(failure, output.read().decode(errors="replace").splitlines())
