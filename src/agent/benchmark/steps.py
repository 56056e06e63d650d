"""Counts the steps that preemptions cost a real script. docs/performance.md has the method.

Run it with a Python that has the frameworks: python -m benchmark.steps [steps] [overhead]
"""

from __future__ import annotations

import contextlib
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from datetime import datetime
from pathlib import Path
from typing import Any, Iterator

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "huggingface"
STEPS, SAVE_STEPS, PREEMPTIONS = 3000, 100, 10
TRAIN = (
    f"python train.py --output_dir=out --max_steps={STEPS} --save_steps={SAVE_STEPS}"
    " --logging_steps=1 --disable_tqdm=true --per_device_train_batch_size=16"
)
STAMPED = f'{TRAIN} "$@" | while read -r line; do echo "$EPOCHREALTIME $line"; done'
STEPS_PER_EPOCH = 512 / 16
STEP_LINE = re.compile(r"(?m)^(?:([\d.]+) )?\{'loss'.*'epoch': '?([\d.]+)")
# The same for every arm: each preemption comes when training first reaches one of these steps.
SCHEDULE = [
    250 * index + random.Random(index).randrange(150) for index in range(1, PREEMPTIONS + 1)
]
RECIPE = {
    "hooks": False,
    "checkpoints": {"localDir": "out"},
    "resume": {"args": ["--resume_from_checkpoint", "{checkpoint}"]},
}


class Cloud:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
        self.env["RESPOT_LOCAL"] = str(folder / "cloud")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        argv = [str(ROOT / "respot"), "local", "--notice", "150s"]
        with subprocess.Popen(argv, env=self.env, stderr=subprocess.DEVNULL) as process:
            try:
                while not (self.folder / "cloud" / "ready").exists() and process.poll() is None:
                    time.sleep(0.1)
                yield
            finally:
                process.terminate()

    def respot(self, *words: str, text: str = "") -> str:
        argv = [str(ROOT / "respot"), *words]
        done = subprocess.run(argv, env=self.env, input=text, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"respot {' '.join(words)}: {done.stdout}{done.stderr}")
        return done.stdout

    def submit(self, name: str, workdir: Path, command: str, **keys: Any) -> None:
        task = {"name": name, "workdir": str(workdir), "command": command, "gpus": "L4", **keys}
        self.respot("submit", "-", text=json.dumps({**task, "policy": {"capacity": "spot"}}))

    def preempt(self, attempt: int) -> None:
        """Asks Compute itself, since hundreds of steps would pass while `respot preempt` starts."""
        ready = json.loads((self.folder / "cloud" / "ready").read_text())
        project = f"{ready['endpoint']}/compute/v1/projects/{ready['project']}"
        login = {"Authorization": f"Bearer {ready['ownerToken']}"}

        def call(method: str, path: str) -> Any:
            request = urllib.request.Request(f"{project}/{path}", headers=login, method=method)
            with urllib.request.urlopen(request) as answer:
                return json.load(answer)

        for zone, found in call("GET", "aggregated/instances")["items"].items():
            for name in (machine["name"] for machine in found.get("instances", ())):
                if name.endswith(f"-{attempt}"):
                    call("POST", f"{zone}/instances/{name}/simulateMaintenanceEvent")

    def reached(self, attempt: int) -> int:
        """From the machine's own log, which is ahead of the bucket's."""
        for log in self.folder.glob(f"cloud/machines/*/*/logs/attempt-{attempt}.log"):
            with contextlib.suppress(OSError):
                return last_step(log.read_text(errors="replace")[-2000:])
        return 0


def last_step(text: str) -> int:
    return max((round(float(e) * STEPS_PER_EPOCH) for _, e in STEP_LINE.findall(text)), default=0)


def under_respot(cloud: Cloud, name: str, **keys: Any) -> list[str]:
    """The log of each attempt."""
    cloud.submit(name, EXAMPLE, STAMPED, **keys)
    for attempt, step in enumerate(SCHEDULE, 1):
        while cloud.reached(attempt) < step:
            time.sleep(0.01)
        cloud.preempt(attempt)
    cloud.respot("wait", name)
    return [cloud.respot("logs", name, f"--attempt={n + 1}") for n in range(PREEMPTIONS + 1)]


def plain_restarts(cloud: Cloud, preempted_at: list[int]) -> int:
    """The folder outlives each kill, as a mounted bucket at its best would."""
    work, made = Path(shutil.copytree(EXAMPLE, cloud.folder / "plain")), 0
    for step in [*preempted_at, STEPS + 1]:
        saves = sorted(work.glob("out/*/trainer_state.json"), key=lambda file: file.stat().st_mtime)
        argv = [*TRAIN.split(), *(f"--resume_from_checkpoint={s.parent}" for s in saves[-1:])]
        env = {**cloud.env, "PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(
            argv, cwd=work, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            for line in process.stdout or ():
                made += bool(STEP_LINE.match(line))
                if last_step(line) >= step:
                    process.kill()
                    break
    return made


def print_recovery(cloud: Cloud, name: str, logs: list[str]) -> None:
    attempts = json.loads(cloud.respot("status", name, "--json"))["attempts"]
    parts: dict[str, list[float]] = {}
    for old, new, log in zip(attempts, attempts[1:], logs[1:]):
        notice, started = (
            datetime.fromisoformat(moment.replace("Z", "+00:00")).timestamp()
            for moment in (old["endedAt"], new["startedAt"])
        )
        saved, stopped = old["lastSave"]["seconds"], old["timeline"]["stoppingSeconds"]
        first_step = float(STEP_LINE.findall(log)[0][0])
        for part, seconds in {
            "the step ends, and the trainer saves": saved,
            "the save rests and is uploaded, and the command ends": stopped - saved,
            "the scan, the orders and the restore": started - notice - stopped,
            "Python imports the framework, loads the save and makes a step": first_step - started,
            "in all": first_step - notice,
        }.items():
            parts.setdefault(part, []).append(seconds)
    for part, times in parts.items():
        print(f"| {part} | {statistics.median(times):.2f} s |")


def steps(cloud: Cloud) -> None:
    def row(arm: str, made: int) -> None:
        print(f"| {arm} | {made:,} | {(made - STEPS) / PREEMPTIONS:.1f} | {STEPS / made:.1%} |")

    hooked, recipe = under_respot(cloud, "hooked"), under_respot(cloud, "recipe", **RECIPE)
    for arm, logs in (("respot", hooked), ("the recipe of release 0.2.0", recipe)):
        row(arm, sum(len(STEP_LINE.findall(log)) for log in logs))
    stops = [last_step(log) for log in recipe[:-1]]
    row("periodic saves and a plain restart", plain_restarts(cloud, stops))
    print_recovery(cloud, "hooked", hooked)


def overhead(cloud: Cloud) -> None:
    times: dict[str, dict[bool, list[float]]] = {}
    for turn, has_hook in enumerate([True, False] * 3):
        name = f"overhead-{turn}"
        cloud.submit(
            name, Path(__file__).parent / "empty_steps", "python measure.py", hooks=has_hook
        )
        cloud.respot("wait", name)
        for what, seconds in re.findall(r"(?m)^took (.*) ([\d.e-]+)$", cloud.respot("logs", name)):
            times.setdefault(what, {}).setdefault(has_hook, []).append(float(seconds))
    for what, both in times.items():
        hooked, bare = (1000 * statistics.median(both[has_hook]) for has_hook in (True, False))
        print(f"| {what} | {bare:.2f} ms | {hooked - bare:+.2f} ms |")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cloud = Cloud(Path(folder))
        with cloud.running():
            for row in (steps, overhead):
                if row.__name__ in sys.argv or len(sys.argv) == 1:
                    row(cloud)


if __name__ == "__main__":
    main()
