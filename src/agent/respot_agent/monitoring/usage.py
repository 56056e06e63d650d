"""What a command makes of its machine: a summary for the reports, and a series for the charts."""

from __future__ import annotations

import contextlib
import json
import os
import resource
import shutil
import threading
import time
from pathlib import Path
from statistics import mean
from typing import Any, Callable, Iterable, NamedTuple

from respot_agent.monitoring import meters
from respot_agent.protocol.orders import FORMAT_VERSION

MAX_POINTS = 240
IDLE_GPU_PERCENT = 5
# Sampling slows down if it would take more than this share of one core.
CPU_BUDGET = 0.005


class Reading(NamedTuple):
    at: float
    host: meters.Host
    gpus: list[meters.Gpu]
    disk_bytes: int
    total_disk_bytes: int


class Point(NamedTuple):
    """The time from `start` to `end`, with the means of its percentages and peaks of its bytes."""

    start: float
    end: float
    cpu_percent: float
    memory_bytes: int
    disk_bytes: int
    gpu_percent: list[float | None]
    gpu_memory_bytes: list[int | None]


class Usage:
    """Keeps at most MAX_POINTS however long the command runs, by merging neighbours."""

    def __init__(self, cores: int, first: Reading) -> None:
        self._cores = cores
        self._first = self._last = first
        self._points: list[Point] = []
        self._stride = 0.0
        self._gpu_busy_at = first.at
        self._gpu_total_bytes: int | None = None

    def add(self, now: Reading) -> None:
        before, self._last = self._last, now
        cpu = (now.host.cpu_seconds - before.host.cpu_seconds) / (now.at - before.at) / self._cores
        point = Point(
            before.at,
            now.at,
            min(max(100 * cpu, 0), 100),
            now.host.memory_bytes,
            now.disk_bytes,
            [gpu.percent for gpu in now.gpus],
            [gpu.memory_bytes for gpu in now.gpus],
        )
        points = self._points
        if points and points[-1].end - points[-1].start < self._stride:
            points[-1] = _merged([points[-1], point])
        else:
            points.append(point)
        if len(points) > MAX_POINTS:
            self._points = [_merged(points[at : at + 2]) for at in range(0, len(points), 2)]
            self._stride = (now.at - self._first.at) / len(self._points)
        percents = point.gpu_percent
        if not percents or any(each is None or each >= IDLE_GPU_PERCENT for each in percents):
            self._gpu_busy_at = now.at
        totals = [self._gpu_total_bytes, *(gpu.total_memory_bytes for gpu in now.gpus)]
        self._gpu_total_bytes = max(_known(totals), default=None)

    def summary(self) -> dict[str, Any]:
        whole = _merged(self._points)
        busy = _known(whole.gpu_percent)
        summary = {
            "cpuPercent": round(whole.cpu_percent, 1),
            "peakMemoryBytes": whole.memory_bytes,
            "memoryBytes": self._last.host.total_memory_bytes,
            "peakDiskBytes": whole.disk_bytes,
            "diskBytes": self._last.total_disk_bytes,
            "gpuPercent": round(mean(busy), 1) if busy else None,
            "peakGpuMemoryBytes": max(_known(whole.gpu_memory_bytes), default=None),
            "gpuMemoryBytes": self._gpu_total_bytes,
            "gpuIdleSeconds": round(self._last.at - self._gpu_busy_at, 1),
        }
        return {name: value for name, value in summary.items() if value is not None}

    def series(self) -> bytes:
        points = [
            {
                "seconds": round(point.end - self._first.at, 1),
                "cpuPercent": round(point.cpu_percent, 1),
                "memoryBytes": point.memory_bytes,
                "diskBytes": point.disk_bytes,
                "gpuPercent": [each and round(each, 1) for each in point.gpu_percent],
                "gpuMemoryBytes": point.gpu_memory_bytes,
            }
            for point in self._points
        ]
        return json.dumps({"formatVersion": FORMAT_VERSION, "points": points}).encode()


def _merged(points: list[Point]) -> Point:
    def over_time(values: Iterable[float | None]) -> float | None:
        spans = [(v, p.end - p.start) for v, p in zip(values, points) if v is not None]
        return sum(v * span for v, span in spans) / sum(s for _, s in spans) if spans else None

    def of_gpu(index: int, lists: Iterable[list[Any]]) -> list[Any]:
        return [each[index] if index < len(each) else None for each in lists]

    gpus = range(max(len(point.gpu_percent) for point in points))
    return Point(
        points[0].start,
        points[-1].end,
        over_time(point.cpu_percent for point in points) or 0,
        max(point.memory_bytes for point in points),
        max(point.disk_bytes for point in points),
        [over_time(of_gpu(gpu, (point.gpu_percent for point in points))) for gpu in gpus],
        [
            max(_known(of_gpu(gpu, (point.gpu_memory_bytes for point in points))), default=None)
            for gpu in gpus
        ],
    )


def _known(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if value is not None]


class Sampler:
    """Samples in the background from now until `stop`, and hands each new summary to `tell`."""

    def __init__(
        self,
        host: Callable[[], meters.Host],
        workdir: Path,
        seconds: float,
        tell: Callable[[dict[str, Any]], None],
    ) -> None:
        self._host, self._workdir, self._tell = host, workdir, tell
        self._usage: Usage | None = None
        self._has_news = False
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        threading.Thread(target=self._repeat, args=(seconds,), daemon=True).start()

    def stop(self) -> None:
        """Returns at once, since a hung nvidia-smi must not hold up the last upload."""
        self._stopped.set()

    def ship(self, write: Callable[[bytes], object]) -> None:
        with self._lock:
            series = self._usage.series() if self._usage and self._has_news else None
            self._has_news = False
        if series is not None:
            write(series)

    def sample(self) -> None:
        disk = shutil.disk_usage(self._workdir)
        gpus = [] if self._usage is None else meters.gpus()
        reading = Reading(time.monotonic(), self._host(), gpus, disk.used, disk.total)
        with self._lock:
            if self._usage is None:
                self._usage = Usage(os.cpu_count() or 1, reading)
            elif not self._stopped.is_set():
                self._usage.add(reading)
                self._has_news = True
                self._tell(self._usage.summary())

    def _repeat(self, seconds: float) -> None:
        pause = 0.0
        while not self._stopped.wait(pause):
            before = cpu_seconds()
            with contextlib.suppress(OSError):  # There may be no /proc, as on macOS.
                self.sample()
            pause = min(max(seconds, (cpu_seconds() - before) / CPU_BUDGET), 30 * seconds)


def cpu_seconds() -> float:
    """Of this thread, and of the programs that have been waited for, such as nvidia-smi."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.thread_time() + children.ru_utime + children.ru_stime
