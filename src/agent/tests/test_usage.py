import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from respot_agent.monitoring import meters, usage
from respot_agent.monitoring.meters import Gpu, Host

MIB = 1 << 20
H200 = "0, NVIDIA H200, 99, 1231, 143771, 666.20, 58, [N/A]\n"


def reading(at, cpu_seconds=0, memory=1, gpus=()):
    return usage.Reading(at, Host(cpu_seconds, memory, 100), list(gpus), 5, 10)


def gpus(*percents):
    return [Gpu(percent, 7, 80) for percent in percents]


class MetersTest(unittest.TestCase):
    def test_it_reads_a_real_gpus_line_and_passes_over_what_is_no_figure(self):
        text = H200 + "WARNING: infoROM is corrupted\n1, NVIDIA A100, [N/A], [N/A], 40960\n"
        self.assertEqual(
            meters.parse_gpus(text),
            [Gpu(99, 1231 * MIB, 143771 * MIB), Gpu(None, None, 40960 * MIB)],
        )

    def test_without_nvidia_smi_there_are_no_gpus(self):
        with mock.patch.dict(os.environ, PATH=""):
            self.assertEqual(meters.gpus(), [])

    def test_the_host_counts_neither_idle_time_nor_the_page_cache(self):
        with tempfile.TemporaryDirectory() as proc:
            Path(proc, "stat").write_text("cpu  100 10 50 9000 700 20 20 5 0 0\ncpu0 1\n")
            Path(proc, "meminfo").write_text("MemTotal: 8 kB\nMemFree: 1 kB\nMemAvailable: 6 kB\n")
            host = meters.whole_host(Path(proc))
        self.assertEqual(host, Host(200 / os.sysconf("SC_CLK_TCK"), 2048, 8192))


class UsageTest(unittest.TestCase):
    def test_percentages_are_means_over_time_and_gpus_and_bytes_are_peaks(self):
        used = usage.Usage(4, reading(0))
        used.add(reading(10, 40, memory=60, gpus=gpus(100, 0)))
        used.add(reading(40, 40, memory=20, gpus=gpus(20, 0)))
        summary = used.summary()
        self.assertEqual(summary["cpuPercent"], 25)
        self.assertEqual(summary["gpuPercent"], 20)
        self.assertEqual((summary["peakMemoryBytes"], summary["peakGpuMemoryBytes"]), (60, 7))

    def test_gpus_are_idle_only_while_every_one_is_seen_to_be(self):
        used = usage.Usage(1, reading(0))
        idle = []
        for at, each in enumerate([(0, 2), (0, 0), (0, 90), (0, 0), (), (0, None), (1, 1)], 1):
            used.add(reading(at, gpus=gpus(*each)))
            idle.append(used.summary()["gpuIdleSeconds"])
        self.assertEqual(idle, [1, 2, 0, 1, 0, 0, 1])

    def test_a_machine_without_gpus_has_no_figure_for_them(self):
        used = usage.Usage(1, reading(0))
        used.add(reading(1))
        self.assertNotIn("gpuPercent", used.summary())

    def test_a_long_series_stays_bounded_and_even_and_keeps_its_peak(self):
        used = usage.Usage(1, reading(0))
        for at in range(1, 5001):
            used.add(reading(at, at / 2, memory=99 if at == 777 else 1, gpus=gpus(50)))
        points = json.loads(used.series())["points"]
        self.assertTrue(usage.MAX_POINTS / 2 <= len(points) <= usage.MAX_POINTS)
        self.assertAlmostEqual(points[len(points) // 2]["seconds"], 2500, delta=150)
        self.assertEqual(sum(point["memoryBytes"] == 99 for point in points), 1)
        self.assertEqual({point["cpuPercent"] for point in points}, {50})
