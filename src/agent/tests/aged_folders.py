"""Builds old and large folders with the real agent, for Java's tests and benchmarks to scan."""

import os
import sys
import tempfile
from pathlib import Path

from respot_agent.mirror.restore import restore
from respot_agent.mirror.states import Exit

from .cut_trainers import Bucket, Clock
from .trainers import SECOND, torch_save
from .watching import watch


class Folder:
    def __init__(self, scratch):
        self.scratch, self.clock = Path(scratch), Clock()
        self.bucket = Bucket(self.clock, lambda: None)
        self.attempts = 0
        self.start({})

    def start(self, manifest):
        self.attempts += 1
        self.dir = self.scratch / str(self.attempts)
        restored = restore(self.bucket, manifest, self.dir, lambda line: None, keep=set())
        place = (self.attempts, 0, 1)
        self.agent = watch(self.bucket, self.dir, lambda: self.clock.now, place, restored)

    def write(self, path, data):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_bytes(data)
        os.utime(self.dir / path, ns=(self.clock.pass_(1000),) * 2)

    def poll(self):
        self.clock.pass_(5 * SECOND)
        self.agent.uploader.sync()

    def save(self, path, step):
        self.write(path, torch_save({"global_step": step, "optimizer_states": {}}))
        self.poll()

    def preempt(self):
        self.agent.uploader.sync(Exit(143, True, self.clock.now))
        self.agent.states.reads.close()


def attempts(folder, count):
    """Lightning makes a folder for each."""
    for number in range(count):
        if number:
            folder.preempt()
            folder.start(folder.bucket.judged(prune=True, keep=2))
        folder.write(f"lightning_logs/version_{number}/hparams.yaml", b"rate: 1\n")
        folder.save(
            f"lightning_logs/version_{number}/checkpoints/step={number + 1}.ckpt", number + 1
        )


def overtaken(folder, count):
    """Lightning starts over after so many steps, keeps only its newest save, and gets further."""
    name = "lightning_logs/version_{}/checkpoints/step={}.ckpt".format
    folder.save(name(0, count), count)
    folder.preempt()
    folder.start(folder.bucket.judged(prune=True))
    for step in range(1, count + 2):
        folder.save(name(1, step), step)
        (folder.dir / name(1, step - 1)).unlink(missing_ok=True)


def saves(folder, count):
    """None is ever deleted."""
    for step in range(1, count + 1):
        folder.write(f"step_{step}/config.json", b'{"rate": 1}')
        folder.save(f"step_{step}/model.pt", step)
        if step % 100 == 50:
            folder.bucket.judged(prune=True)


def files(folder, count):
    """With one more at each poll for five minutes, which is from one scan to the next."""
    for number in range(count):
        folder.write(f"results/{number // 1000}/item_{number}.json", b'{"n": %d}' % number)
    for poll in range(60):
        folder.write(f"results/late/item_{poll}.json", b'{"n": %d}' % poll)
        if poll % 20 == 19:
            folder.save(f"ckpt_{poll}.pt", poll)
        folder.poll()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        built = Folder(scratch)
        builders = {each.__name__: each for each in (attempts, overtaken, saves, files)}
        builders[sys.argv[1]](built, int(sys.argv[2]))
        built.preempt()
        built.bucket.judged(prune=False)
