"""Generated trainers: how each one saves, and what it would make of a folder at its start."""

import io
import os
import pickle
import re
import shutil
import zipfile
from dataclasses import dataclass
from functools import lru_cache

SECOND = 10**9
MAX_STEPS = 320
PARTS = ("weights", "optimizer", "extras")


def torch_save(state):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo("archive/data.pkl"), pickle.dumps(state, 2))
    return data.getvalue()


def write(path, data, clock, renames):
    """Yields wherever it could be killed, with the file that is then open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    written = path.with_name(path.name + ".tmp") if renames else path
    with written.open("wb", buffering=0) as file:
        for piece in (data[: len(data) // 2], data[len(data) // 2 :]):
            file.write(piece)
            os.utime(written, ns=(clock.pass_(SECOND // 10),) * 2)
            clock.pass_(SECOND // 10)
            yield written
    written.replace(path)
    yield None


@dataclass(frozen=True)
class Trainer:
    numbered: bool
    in_folder: bool
    parts: int
    known: bool  # Its files are torch.save's, and not bytes of its own.
    renames: bool
    pointer: str  # none, file or link
    rotation: str  # none, after (it keeps two) or before (it makes room first)
    members: int
    ranked: bool  # In a gang, members put their number in their files' names.
    slow: bool  # Once its habits can be known, it rests between the files of a save.
    may_repeat = 0

    @staticmethod
    def generate(chance):
        numbered = chance.random() < 0.6
        return Trainer(
            numbered,
            chance.random() < 0.5,
            chance.randint(1, 3),
            chance.random() < 0.5,
            chance.random() < 0.3,
            chance.choice(("none", "file", "link")) if numbered else "none",
            chance.choice(("none", "after", "before")) if numbered else "none",
            chance.choice((1, 1, 2)),
            chance.random() < 0.6,
            chance.random() < 0.5,
        )

    def paths(self, step, member):
        rank = f"_rank{member}" if self.members > 1 and self.ranked else ""
        suffix = ".pt" if self.known else ".dat"
        names = PARTS[: self.parts] if self.parts > 1 else ("ckpt",)
        if self.in_folder:
            folder = f"step_{step}" if self.numbered else "latest"
            return [f"{folder}/{name}{rank}{suffix}" for name in names]
        number = f"_{step}" if self.numbered else ""
        return [f"{name}{number}{rank}{suffix}" for name in names]

    @lru_cache(maxsize=None)  # noqa: B019
    def contents(self, step, member):
        """By path."""
        return {
            path: self._bytes(step, member, self.parts == 1 or "optimizer" in path, index)
            for index, path in enumerate(self.paths(step, member))
        }

    def _bytes(self, step, member, has_optimizer, index):
        if not self.known:
            return f"\x01save {step} of member {member}, part {index};".encode().ljust(400, b"\x02")
        state = {"step": step, "member": member, "optimizer" if has_optimizer else "w": index}
        return torch_save(state)

    def may_lack(self, path, step):
        """Whether it is of a save before that step's, which `keep` or a slow link may take."""
        number = re.search(r"(?:step|weights|optimizer|extras|ckpt)_(\d+)", path)
        return bool(number) and int(number[1]) < step

    def _target(self, step):
        return self.paths(step, 0)[0].split("/")[0]

    def save(self, step, folders, clock, may_rest):
        """Yields wherever it could be killed. `clock.pass_(nanos)` gives the new time."""
        if self.rotation == "before":
            yield from self._delete(step - 1, folders)
        for index in range(self.parts):
            for member, folder in enumerate(folders):
                path, data = list(self.contents(step, member).items())[index]
                yield from write(folder / path, data, clock, self.renames)
                if self.slow and may_rest:
                    clock.pass_(5 * SECOND)
                    yield
        if self.pointer == "file":
            yield from write(
                folders[0] / "last_checkpoint", self._target(step).encode(), clock, self.renames
            )
        elif self.pointer == "link":
            link = folders[0] / "latest"
            link.unlink(missing_ok=True)
            yield
            link.symlink_to(self._target(step))
            os.utime(link, ns=(clock.pass_(1000),) * 2, follow_symlinks=False)
            yield
        if self.rotation == "after":
            yield from self._delete(step - 2, folders)

    def _delete(self, step, folders):
        for member, folder in enumerate(folders):
            for path in self.paths(step, member):
                if (folder / path).exists():
                    (folder / path).unlink()
                    yield
            if self.in_folder:
                shutil.rmtree(folder / f"step_{step}", ignore_errors=True)

    def resume(self, folders):
        """The step that it goes on from, given each member's {path: bytes, or a link's target}."""
        pointer = folders[0].get("latest" if self.pointer == "link" else "last_checkpoint")
        named = [p for p in folders[0] if re.search(r"weights|optimizer|extras|ckpt", p)]
        if self.numbered:
            steps = {int(re.search(r"\d+", path)[0]) for path in named}
        else:
            mine = [self.contents(step, 0) for step in range(1, MAX_STEPS)]
            steps = {s + 1 for s, files in enumerate(mine) if files.items() & folders[0].items()}
            assert len(steps) == bool(named), f"its files are of the saves {steps}"
        # A trainer that deletes its old saves leaves part of one when it is killed.
        remnants = {step for step in steps if step < max(steps) and self.rotation != "none"}
        for step in steps - remnants:
            for member, files in enumerate(folders):
                torn = [
                    p for p, data in self.contents(step, member).items() if files.get(p) != data
                ]
                assert not torn, f"save {step} of member {member} is torn: {torn}"
        if self.pointer == "none" or not (steps or pointer):
            return max(steps, default=0)
        if pointer is None:
            return 0
        text = pointer if isinstance(pointer, str) else pointer.decode()
        assert text in map(self._target, steps), f"the pointer names {text!r}, and it has {steps}"
        return int(re.search(r"\d+", text)[0])
