"""Runs trainers beside the real uploader, and prints each change to the bucket as a JSON line.

Every prefix of a run is what a power cut at that moment would leave, and CutOffUploadIT has
Java judge them all. A line with "owed" says that this step's save has been sent in full.
"""

import base64
import contextlib
import functools
import io
import json
import os
import random
import tempfile
import threading
import zipfile
from pathlib import Path

from respot_agent.base.fault import Fault

from .fake_storage import FakeStorage
from .watching import SUCCESS, watch

SECOND = 10**9
OPTIMIZER = "model.npz.optimizer.npz"
POINTS = 8


class Run:
    def __init__(self, name, fake, scratch):
        self.fake, self.scratch, self.now, self.printed = fake, Path(scratch), 10**18, {}
        fake.objects.clear()
        fake.after = self.print_changes
        print(json.dumps({"run": name}))

    def print_changes(self):
        for uri in self.printed.keys() - self.fake.objects.keys():
            print(json.dumps({"delete": uri, "generation": self.printed[uri].generation}))
        for uri, stored in self.fake.objects.items():
            if self.printed.get(uri) is not stored:
                data = base64.b64encode(stored.data).decode()
                print(json.dumps({"put": uri, **stored._replace(data=data)._asdict()}))
        self.printed = dict(self.fake.objects)

    def machine(self, attempt, member=0, members=1):
        folder = self.scratch / f"{attempt}-{member}"
        place = (attempt, member, members)
        return folder, watch(self.fake.client(), folder, lambda: self.now, place=place).uploader

    def write(self, path, data, rest=SECOND):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.now += 1000
        path.write_bytes(data)
        os.utime(path, ns=(self.now, self.now))
        self.now += rest

    def marian_save(self, folder, step, rest=SECOND):
        """Yields wherever the trainer could be killed. Every file says which save it is of."""
        for name in ("model.npz", "model.npz.yml", "model.npz.progress.yml", OPTIMIZER):
            text = f"batches: {step}\nsave-of: {step};\n".encode()
            data = npz(text) if name.endswith(".npz") else text
            # Marian renames an npz into place, but trainers like it do not.
            written = folder / (name + "$$" if name == OPTIMIZER else name)
            self.write(written, data[:5], rest)
            yield
            self.write(written, data, rest)
            written.replace(folder / name)
            yield

    def owe(self, step):
        print(json.dumps({"owed": step}))


def npz(text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("w.npy", text)
    return data.getvalue()


def killed_in_save(run, point, eager):
    """Save 2 is killed at that point, and the next attempt saves 3 over what it left."""
    folder, uploader = run.machine(1)
    run.write(folder / "vocab.spm", b"vocabulary")
    list(run.marian_save(folder, 1))
    uploader.sync()
    run.owe(1)
    for _ in zip(range(point), run.marian_save(folder, 2)):
        if eager:
            uploader.sync()
    uploader.sync(SUCCESS)
    run.owe(2 if point == POINTS else 1)
    folder, uploader = run.machine(2)
    for _ in run.marian_save(folder, 3):
        if eager:
            uploader.sync()
    uploader.sync()
    run.owe(3)


def overtaken(run):
    """Save 3 is overwriting the weights before any of save 2 has been sent."""
    folder, uploader = run.machine(1)
    list(run.marian_save(folder, 1))
    uploader.sync()
    list(run.marian_save(folder, 2))
    rest_of_save = run.marian_save(folder, 3, rest=0)
    next(rest_of_save)
    uploader.sync()
    list(rest_of_save)
    uploader.sync(SUCCESS)
    run.owe(3)


def racing(run, seed):
    """The trainer saves again and again between the uploader's requests, some of which fail."""
    chance = random.Random(seed)
    folder, uploader = run.machine(1)
    list(run.marian_save(folder, 1))
    uploader.sync()
    run.owe(1)
    rests = (0, SECOND)
    points = (_ for s in range(2, 11) for _ in run.marian_save(folder, s, chance.choice(rests)))
    done = threading.Event()
    lock = threading.Lock()

    def train(most):
        with lock:
            for _ in range(chance.randint(0, most)):
                if next(points, "end") == "end":
                    done.set()

    def meddle(method, url):
        if chance.random() < 0.15:
            train(POINTS)
        return 403 if chance.random() < 0.05 else None

    run.fake.before = meddle
    while not done.is_set():
        train(POINTS + 2)
        with contextlib.suppress(Fault):
            uploader.sync()
    run.fake.before = lambda method, url: None
    uploader.sync(SUCCESS)
    run.owe(10)


def gang(run):
    """Member 0 writes the marker and uploads first; member 2 never has a file."""
    machines = [run.machine(1, member, 3) for member in range(3)]
    for step in (1, 2):
        for path, member in (("rank1", 1), ("rank0", 0), ("DONE", 0)):
            run.write(machines[member][0] / f"step-{step}" / path, f"save-of: {step};".encode())
        for _, uploader in machines:
            uploader.sync()
        run.owe(step)


def main():
    runs = {"gang": gang, "overtaken": overtaken}
    for point in range(POINTS + 1):
        for eager in (False, True):
            name = f"killed at point {point}, uploading {'all along' if eager else 'afterwards'}"
            runs[name] = functools.partial(killed_in_save, point=point, eager=eager)
    for seed in range(int(os.environ.get("RESPOT_RACES", 4))):
        runs[f"racing with seed {seed}"] = functools.partial(racing, seed=seed)
    fake = FakeStorage()
    for name, play in runs.items():
        with tempfile.TemporaryDirectory() as scratch:
            play(Run(name, fake, scratch))
    fake.close()


if __name__ == "__main__":
    main()
