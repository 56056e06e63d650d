"""Generated programs that are no trainers. Each has the methods of `trainers.Trainer`."""

import hashlib
import json
from dataclasses import dataclass

from .trainers import SECOND, torch_save, write

RESULTS = (
    *("part-{n:05}.parquet", "shard_{n}.jsonl", "out_{n}.npy", "features_{n}.pt", "batch_{n}.pkl"),
    *("results/{digest}.json", "item_{n}/answer.txt", "embed-{n:05}-of-00900.npz", "seed{n}.dat"),
)


def filler(step, text=False):
    """Sizes vary as results' do, and unlike a trainer's saves."""
    return (b"row %d\n" % step if text else b"\1%d\0" % step) * (30 + 170 * (step * 7 % 3))


class Program:
    members = 1
    may_repeat = 1  # Steps, since a guess may take its files for an unfinished save.

    def may_lack(self, path, step):
        return False

    def resume(self, folders):
        """The last step that is whole, with all before it. Nothing may be cut short."""
        (files,), step = folders, 0
        while all(path in files for path in self.contents(step + 1, 0)):
            step += 1
        for each in range(1, step + 3):
            for path, data in self.contents(each, 0).items():
                assert files.get(path, data) == data, f"{path} is cut short"
        return step

    def save(self, step, folders, clock, may_rest):
        for path, data in self.contents(step, 0).items():
            yield from write(folders[0] / path, data, clock, self.renames)


@dataclass(frozen=True)
class Batch(Program):
    """It skips each result whose file exists."""

    name: str
    renames: bool
    counts: bool  # It notes its last result in a file.

    @property
    def may_repeat(self):
        return self.name.startswith("batch_")  # Trainers count their saves so too.

    def contents(self, step, member):
        path = self.name.format(n=step, digest=hashlib.sha1(b"%d" % step).hexdigest())
        if path.endswith((".pt", ".npz")):
            return {path: torch_save({"values": list(range(step % 3 * 200))})}
        return {path: json.dumps([step] * 99).encode() if path.endswith("json") else filler(step)}

    def save(self, step, folders, clock, may_rest):
        yield from super().save(step, folders, clock, may_rest)
        if self.counts:
            yield from write(folders[0] / "last_done", b"%d" % step, clock, self.renames)


@dataclass(frozen=True)
class Simulation(Program):
    """Two frames for each restart file, which is numbered or takes two names in turn."""

    restart: str
    renames: bool
    frame: str

    def contents(self, step, member):
        frames = {self.frame.format(n): filler(n, text=True) for n in (2 * step - 1, 2 * step)}
        restart = self.restart.format(n=step * 1000, turn=step % 2 + 1, letter="ab"[step % 2])
        return {**frames, restart: b"\0restart %d;" % step + bytes(2000)}

    def may_lack(self, path, step):
        return "{n}" in self.restart and path.startswith(self.restart[:5]) and "dump" not in path

    def resume(self, folders):
        (files,) = folders
        restarts = [data for data in files.values() if data.startswith(b"\0restart")]
        assert all(data.endswith(bytes(2000)) for data in restarts), "a restart file is cut short"
        step = max((int(data[9:].split(b";")[0]) for data in restarts), default=0)
        for n in range(1, 2 * step + 1):
            assert files.get(self.frame.format(n)) == filler(n, text=True), f"frame {n} is lost"
        return step


@dataclass(frozen=True)
class Study(Program):
    """A folder for each trial, and one file that lists those that have ended."""

    trial: str
    renames: bool
    model: str

    def contents(self, step, member):
        folder = self.trial.format(step)
        model = torch_save({"w": step}) if self.model.endswith(".pt") else filler(step)
        return {f"{folder}/{self.model}": model, f"{folder}/trial.json": b'{"id": %d}' % step}

    def save(self, step, folders, clock, may_rest):
        for path, data in self.contents(step, 0).items():
            yield from write(folders[0] / path, data, clock, self.renames)
            clock.pass_(5 * SECOND)
        ended = json.dumps({"ended": step}).encode()
        yield from write(folders[0] / "oracle.json", ended, clock, self.renames)

    def resume(self, folders):
        step = json.loads(folders[0].get("oracle.json", '{"ended": 0}'))["ended"]
        assert step <= super().resume(folders), "a trial that the search lists is lost"
        return step


def generate(chance):
    renames = chance.random() < 0.3
    restarts = ("melt.restart.{n}", "melt.restart{turn}", "restart.{letter}", "state_{n}.bin")
    return chance.choice(
        (
            Batch(chance.choice(RESULTS), renames, chance.random() < 0.4),
            Simulation(chance.choice(restarts), renames, chance.choice(("dump.{}", "f/{}.xyz"))),
            Study(
                chance.choice(("trial_{:02}", "runs/{}", "lr_0.{}")),
                renames,
                chance.choice(("model.pt", "checkpoint.weights.dat", "scores.npy")),
            ),
        )
    )
