"""What sampling costs a machine. In src/agent, run: python3 -m benchmark.sampling [SECONDS]"""

from __future__ import annotations

import resource
import sys
import time
from pathlib import Path
from typing import Any

from respot_agent.monitoring import meters
from respot_agent.monitoring.usage import Sampler

# As on Google Cloud.
SAMPLE_SECONDS, HEARTBEAT_SECONDS = 10, 30


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main() -> None:
    beats = max(1, int(sys.argv[1] if len(sys.argv) > 1 else 120) // HEARTBEAT_SECONDS)
    summaries: list[dict[str, Any]] = []
    before = cpu_seconds()
    sampler = Sampler(meters.whole_host, Path.cwd(), SAMPLE_SECONDS, summaries.append)
    for _ in range(beats):
        time.sleep(HEARTBEAT_SECONDS)
        sampler.ship(len)
    sampler.stop()
    share = (cpu_seconds() - before) / (beats * HEARTBEAT_SECONDS)
    print(f"{len(summaries)} samples took {share:.3%} of a core. The last: {summaries[-1]}")


if __name__ == "__main__":
    main()
