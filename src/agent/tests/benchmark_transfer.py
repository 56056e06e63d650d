"""Measures the agent's peak memory while it uploads and restores one large file.

From src/agent: python3 -m tests.benchmark_transfer [GIGABYTES]
The fake bucket runs in the parent process, and needs twice the file's size in memory.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from respot_agent.restore import restore
from respot_agent.storage import Storage, md5_of_file

from .fake_storage import FakeStorage
from .watching import SUCCESS, watch

LIMIT_MEGABYTES = 100
URI = "gs://b/run/model.bin"


def transfer(endpoint, gigabytes, scratch):
    storage = Storage(endpoint, lambda: "token")
    source, target = scratch / "source", scratch / "target"
    source.mkdir()
    uploader = watch(storage, source, time.time_ns).uploader
    with (source / "model.bin").open("wb") as file:
        for _ in range(gigabytes * 1024):
            file.write(os.urandom(1 << 20))
    started = time.monotonic()
    uploader.sync(SUCCESS)
    uploaded = time.monotonic()
    stored = storage.stat(URI)
    file = {"path": "model.bin", "uri": URI, "size": stored.size, "generation": stored.generation}
    restore(storage, {"resume": file, "restore": [file]}, target, print, keep=set())
    restored = time.monotonic()
    assert md5_of_file(target / "model.bin") == md5_of_file(source / "model.bin")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"up {uploaded - started:.1f} s, down {restored - uploaded:.1f} s, peak {peak:.0f} MiB")
    return 0 if peak < LIMIT_MEGABYTES else 1


def main(gigabytes="2", endpoint=None):
    if endpoint:
        with tempfile.TemporaryDirectory() as scratch:
            return transfer(endpoint, int(gigabytes), Path(scratch))
    fake = FakeStorage()
    return subprocess.call([sys.executable, "-B", "-m", __spec__.name, gigabytes, fake.endpoint])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
