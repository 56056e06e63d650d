"""From src/agent: python3 -m benchmark [ROW...]. RESPOT_GCLOUD names gcloud, to compare with it."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple

from .bucket import Blob, Bucket
from .clients import Agent, gcloud_cp, one_stream

MIB, GIB = 1 << 20, 1 << 30
CAP_BYTES_PER_SECOND = 25 * MIB
DELAY_SECONDS = 0.02
NOTICE_SECONDS = 30
RELEASE = "483dee7"
RUNS = 5
CURRENT = Path(__file__).parent.parent
NOISE = random.Random(1).getrandbits(16 * MIB).to_bytes(2 * MIB, "big")


class Move(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


class Files:
    """The same files in a folder of the bucket and in one on disk."""

    def __init__(self, bucket: Bucket, folder: Path, sizes: dict[str, int]) -> None:
        self.bucket, self.folder = bucket, folder
        self.names = [f"{folder.name}/{path}" for path in sizes]
        self.paths = [folder / path for path in sizes]
        chance = random.Random(folder.name)
        for name, path, size in zip(self.names, self.paths, sizes.values()):
            starts = [chance.randrange(MIB) for _ in range(0, size, MIB)]
            blob = Blob().add(NOISE[at : at + min(MIB, size)] for at in starts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(blob.blocks)
            bucket.put(name, blob, with_md5=True)
        os.sync()

    def up(self, source: Path) -> Move:
        link = ["cp", "--link", "--recursive", f"{self.folder}/.", "out"]
        with Agent(source, self.bucket, {"command": link}) as agent:
            move = Move(
                agent.seconds_until(agent.has_ended), agent.cpu_seconds(), agent.peak_bytes()
            )
        self.check_and_drop(f"{agent.name}/run")
        return move

    def down(self, source: Path) -> Move:
        with Agent(source, self.bucket, {"command": ["true"]}, self.names) as agent:
            move = Move(
                agent.seconds_until(agent.has_ended), agent.cpu_seconds(), agent.peak_bytes()
            )
            subprocess.run(["diff", "-rq", self.folder, agent.workdir / "out"], check=True)
        return move

    def gcloud_up(self, gcloud: str, **settings: object) -> float:
        seconds = gcloud_cp(gcloud, self.bucket, f"{self.folder}/*", "gs://b/gcloud/", **settings)
        self.check_and_drop("gcloud")
        return seconds

    def gcloud_down(self, gcloud: str, **settings: object) -> float:
        with tempfile.TemporaryDirectory() as target:
            source = f"gs://b/{self.folder.name}/*"
            seconds = gcloud_cp(gcloud, self.bucket, source, target, **settings)
            subprocess.run(["diff", "-rq", self.folder, target], check=True)
        return seconds

    def check_and_drop(self, folder: str) -> None:
        objects = self.bucket.objects
        for name in self.names:
            if objects.pop(f"{folder}/{name.partition('/')[2]}").crc != objects[name].crc:
                raise RuntimeError(f"{name} arrived damaged")


def median(measure: Callable[[], Move]) -> Move:
    moves = [measure() for _ in range(RUNS)]
    seconds, cpu_seconds, peaks = zip(*moves)
    return Move(statistics.median(seconds), statistics.median(cpu_seconds), max(peaks))


def best_of_gcloud(copy: Callable[..., float]) -> str:
    """The fastest single run over a grid of processes and connections, after one for the MD5s."""
    times = {}
    for processes, connections in [(1, 32), *itertools.product((1, 2, 4, 8), (32, 64, 128))]:
        times[processes, connections] = copy(
            os.environ["RESPOT_GCLOUD"],
            process_count=processes,
            thread_count=connections // processes,
            parallel_composite_upload_enabled=True,
            parallel_composite_upload_compatibility_check=False,
            parallel_composite_upload_component_size="64M",
            sliced_object_download_max_components=connections,
            sliced_object_download_component_size="5M",
        )
    (processes, connections), seconds = min(times.items(), key=lambda item: item[1])
    return f"{seconds:.1f} s ({processes} processes, {connections} connections)"


def transfer(sizes: dict[str, int], scratch: Path, released: Path) -> None:
    bucket = Bucket(CAP_BYTES_PER_SECOND, DELAY_SECONDS)
    files = Files(bucket, scratch / "files", sizes)
    with ThreadPoolExecutor() as pool:  # These mostly wait, so they can share the time.
        bare_up = pool.submit(one_stream, bucket, files.names, files.paths)
        bare_down = pool.submit(one_stream, bucket, files.names)
        old_up, old_down = pool.submit(files.up, released), pool.submit(files.down, released)
    for way, ours, bare, old, gcloud in (
        ("up", files.up, bare_up, old_up, files.gcloud_up),
        ("down", files.down, bare_down, old_down, files.gcloud_down),
    ):
        move = median(partial(ours, CURRENT))
        print(
            f"  {way}: {move.seconds:.1f} s, peak {move.peak_bytes / 1e6:.0f} MB;"
            f" one stream {bare.result():.1f} s ({bare.result() / move.seconds:.1f} times);"
            f" released {old.result().seconds:.1f} s;"
            f" gcloud {best_of_gcloud(gcloud) if 'RESPOT_GCLOUD' in os.environ else 'not run'}"
        )


def cpu(scratch: Path, released: Path) -> None:
    files = Files(Bucket(math.inf, 0), scratch / "files", {"step-1/model": 2 * GIB})
    block, md5, began = NOISE[:MIB], hashlib.md5(), time.thread_time()
    for _ in range(GIB // MIB):
        md5.update(block)
    md5_seconds = time.thread_time() - began
    print(f"  one MD5 pass: {md5_seconds:.2f} s a GiB")
    for way, move in (("up", files.up), ("down", files.down)):
        ours, old = (median(partial(move, each)).cpu_seconds / 2 for each in (CURRENT, released))
        print(f"  {way}: {ours:.2f} s a GiB ({ours / md5_seconds:.2f} times); released {old:.2f}")


def start(scratch: Path, released: Path) -> None:
    bucket = Bucket(CAP_BYTES_PER_SECOND, DELAY_SECONDS)
    save = Files(bucket, scratch / "save", {"step-1/model": 512 * MIB, "step-1/optimizer": GIB})
    Files(bucket, scratch / "data", {f"shard-{index}": 256 * MIB for index in range(4)})
    Files(bucket, scratch / "env", {f"{index}.py": 128 << 10 for index in range(2000)})
    job = {
        "setup": f"sleep 10; cp -r {scratch}/env env",
        "inputs": {"data": "gs://b/data"},
        "command": ["touch", "first-step"],
    }

    peaks: list[int] = []

    def first_step(source: Path, **more: Any) -> float:
        with Agent(source, bucket, {**job, **more}, save.names) as agent:
            seconds = agent.seconds_until((agent.workdir / "first-step").exists)
            agent.seconds_until(agent.has_ended)
            peaks.append(agent.peak_bytes())
        return seconds

    cache = {"paths": ["env"], "key": []}
    old, plain = first_step(released), first_step(CURRENT)
    filling, cached = first_step(CURRENT, setupCache=cache), first_step(CURRENT, setupCache=cache)
    print(f"  {plain:.1f} s ({plain / old:.2f} of the released {old:.1f} s)")
    print(f"  peak {max(peaks[1:]) / 1e6:.0f} MB")
    print(
        f"  with setupCache {cached:.1f} s ({cached / old:.2f}); its first machine {filling:.1f} s"
    )


def seconds_to_save(source: Path, megabytes: int) -> float:
    """From the notice until the whole save is in the bucket; infinite if the power goes first."""
    bucket = Bucket(CAP_BYTES_PER_SECOND, DELAY_SECONDS)
    bucket.keeps_bytes = False
    write = f"mkdir out/step-1; dd if=/dev/zero of=out/step-1/model bs=1M count={megabytes}; exit"
    trainer = f"trap '{write}' TERM; touch training; sleep 600 & wait"
    os.sync()
    with Agent(source, bucket, {"command": ["bash", "-c", trainer]}) as agent:
        noticed = agent.seconds_until((agent.workdir / "training").exists)
        bucket.preempted.set()
        agent.process.send_signal(signal.SIGTERM)

        def has_arrived() -> bool:
            blob = bucket.objects.get(f"{agent.name}/run/step-1/model")
            return blob is not None and blob.size == megabytes * MIB

        deadline = agent.began + noticed + NOTICE_SECONDS
        seconds = agent.seconds_until(lambda: has_arrived() or time.time() > deadline) - noticed
        return seconds if has_arrived() else math.inf


def largest_save(source: Path) -> tuple[int, int]:
    """The largest size in MiB that arrived and the smallest that did not, a tenth apart at most."""
    arrived, lost, size = 0, math.inf, 256
    while lost > 1.1 * arrived:
        seconds = seconds_to_save(source, size)
        if seconds == math.inf:
            lost, guess = size, math.inf
        else:
            arrived, guess = size, size * max(1.05, 0.97 * NOTICE_SECONDS / seconds)
        size = int(min(guess, (arrived + lost) / 2))
    return arrived, int(lost)


def notice(scratch: Path, released: Path) -> None:
    (old, old_lost), (ours, lost) = largest_save(released), largest_save(CURRENT)
    print(f"  {ours:,} MiB arrived and {lost:,} did not; released: {old:,} and {old_lost:,}")
    print(f"  at least {ours / old_lost:.1f} times")


ROWS: dict[str, Callable[[Path, Path], None]] = {
    "large": partial(transfer, {"step-1/model": 2 * GIB}),
    "small": partial(transfer, {f"sample_{index}.png": 32 << 10 for index in range(2000)}),
    "cpu": cpu,
    "start": start,
    "notice": notice,
}


def main(rows: list[str]) -> None:
    if not ROWS.keys() >= set(rows):
        sys.exit(f"the rows are {', '.join(ROWS)}")
    print(
        f"{CAP_BYTES_PER_SECOND // MIB} MiB/s a connection, {DELAY_SECONDS * 1000:.0f} ms a request"
    )
    with tempfile.TemporaryDirectory() as released:
        git = ["git", "archive", f"{RELEASE}:src/agent"]
        archive = subprocess.check_output(git, cwd=CURRENT.parent.parent)
        subprocess.run(["tar", "-x", "-C", released], input=archive, check=True)
        for row in rows or ROWS:
            print(row, flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                ROWS[row](Path(scratch), Path(released))


main(sys.argv[1:])
