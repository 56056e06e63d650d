"""Runs a generated program beside the real agent, and cuts it at every write and every upload.

AnyTrainerTest starts this and is its judge: for each bucket printed here as a JSON line, it answers
with the manifest that a new attempt would get. Usage: cut_trainers SEED
"""

import base64
import gzip
import json
import os
import random
import sys
import tempfile
import traceback
from concurrent.futures import Future
from datetime import datetime, timezone
from pathlib import Path

from respot_agent.base.fault import Fault
from respot_agent.cloud import crc32c
from respot_agent.cloud.storage import StoredObject
from respot_agent.mirror import upload
from respot_agent.mirror.restore import restore
from respot_agent.mirror.states import Exit

from . import programs
from .trainers import SECOND, Trainer
from .watching import QUIET_NANOS, watch


class Clock:
    now = 18 * 10**17

    def pass_(self, nanos):
        self.now += nanos
        return self.now


class Bucket:
    """The agent's Storage, in memory. `changed` runs after each change."""

    def __init__(self, clock, changed):
        self.objects, self.data = {}, {}
        self.clock, self.changed = clock, changed
        self.seen_open = set()  # In the last state.

    def stat(self, uri, generation=None):
        assert generation in (None, self.objects.get(uri) and self.objects[uri].generation)
        return self.objects.get(uri)

    def write(self, uri, data, metadata):
        generation = self.clock.pass_(1000) // 1000
        created = datetime.fromtimestamp(generation / 1e6, timezone.utc).isoformat()
        checksum = crc32c.text(crc32c.of(data))
        stored = (len(data), generation, checksum, created[:-6] + "Z", metadata, False)
        self.objects[uri], self.data[uri] = StoredObject(uri, *stored), data
        if "/states/" in uri and data:
            entries = json.loads(gzip.decompress(data))["entries"]
            self.seen_open = {entry["path"] for entry in entries if entry.get("open")}
        self.changed()

    def upload(self, uri, size, blocks, metadata, if_generation):
        if if_generation != (self.objects[uri].generation if uri in self.objects else 0):
            raise Fault("it has changed", status=412)
        self.write(uri, b"".join(blocks(0, size)), metadata)

    def copy(self, source, uri, metadata):
        if self.objects.get(source.uri) != source:
            raise Fault("gone", status=404)
        self.write(uri, self.data[source.uri], metadata)

    def keeps_parts(self, uri):
        return True

    def delete(self, uri):
        self.objects.pop(uri, None)

    def read_slice(self, source, start, end, sink):
        sink(start, self.data[source.uri][start:end])

    def judged(self, prune, keep=None):
        objects = [
            {**vars(stored), "data": base64.b64encode(self.data[uri]).decode()}
            for uri, stored in self.objects.items()
        ]
        print(json.dumps({"objects": objects, "prune": prune, "keep": keep}), flush=True)
        answer = json.loads(read_line())
        for uri in answer["deleted"]:
            del self.objects[uri]
        return answer["manifest"]

    def describe(self):
        """A line for each object in order of arrival. A state gives its paths, starred if busy."""
        for uri, stored in sorted(self.objects.items(), key=lambda item: item[1].generation):
            is_state = "/states/" in uri and stored.size
            entries = json.loads(gzip.decompress(self.data[uri]))["entries"] if is_state else []
            yield " ".join([uri, *(e["path"] + "*" * e.get("busy", 0) for e in entries[-12:])])


class SeededPool:
    """Stands in for the uploader's threads, so that a seed fixes the order of arrivals."""

    def __init__(self, chance, size):
        self.chance, self.size, self.waiting = chance, size, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while self.waiting:
            self.finish_one()

    def submit(self, work, *args):
        future = Future()
        self.waiting.append((future, work, args))
        if len(self.waiting) == self.size:
            self.finish_one()
        return future

    def finish_one(self):
        future, work, args = self.waiting.pop(self.chance.randrange(len(self.waiting)))
        try:
            future.set_result(work(*args))
        except Exception as error:
            future.set_exception(error)


def read_line():
    """Unbuffered, since forked copies of this process share the pipe."""
    line = b""
    while not line.endswith(b"\n"):
        line += os.read(0, 1 << 20) or sys.exit("the judge has gone")
    return line


class Run:
    def __init__(self, seed, scratch):
        self.chance, self.scratch, self.clock = random.Random(seed), Path(scratch), Clock()
        is_trainer = seed % 3 != 2
        self.trainer = (Trainer.generate if is_trainer else programs.generate)(self.chance)
        self.keep = random.Random(-seed).choice((None, None, 1, 2, 5))
        self.earlier_saves = 200 if seed % 20 == 19 else 0
        self.moments = [{}]  # What the first member's folder has held, less what was open.
        self.finished = set()  # The paths that the program had when a last upload ended.
        self.bucket = Bucket(self.clock, self.after_upload)
        self.still = set()  # The saves after which every member has seen its folder still.
        self.owed = 0
        self.racing = None
        self.is_warming_up = False

    def check(self, prune=False):
        """What a power cut at this moment would leave."""
        manifest = self.bucket.judged(prune, self.keep)
        try:
            folders = [self.folder_of(manifest, m) for m in range(self.trainer.members)]
            step = self.trainer.resume(folders)
            self.owed = max([self.owed, *filter(self.is_uploaded, self.still)])
            least = self.owed - self.trainer.may_repeat
            assert step >= least, f"it resumes from {step}, though {self.owed} was uploaded"
            if self.trainer.members == 1:
                self.check_really_had(folders[0], step)
            chosen = manifest.get("resume") or {}
            assert not chosen.get("uri", "").endswith("last_checkpoint"), "a pointer is no save"
            rows = folders[0].get("rows.txt", b"").split()
            assert len(rows) >= self.owed - 1, "its log has lost rows"
            assert not self.owed or self.owed == 1 or not step or "run_id" in folders[0], (
                "its run id is lost"
            )
        except AssertionError as error:
            folder = [f"{e['path']}:{e['role']}" for e in manifest.get("folder", ())][-25:]
            whys = [f"{each['uri']}: {each['why']}" for each in manifest["rejected"]]
            report = [
                f"{error}; restored {folder}; refused {whys}",
                *list(self.bucket.describe())[-30:],
            ]
            raise AssertionError("\n".join(report)) from None
        return manifest

    def check_really_had(self, restored, step):
        # It comes back as it was last seen closed, and the agent may have missed a version.
        rewritten = {"last_done", "oracle.json"} & self.bucket.seen_open

        def telling(files):
            return {
                path: data
                for path, data in files.items()
                if path not in ("rows.txt", *rewritten) and not path.endswith(".tmp")
                if not self.trainer.may_lack(path, step)
                # A pointer to a save that keep has deleted is made to name the chosen one.
                if not (self.keep and path in ("latest", "last_checkpoint"))
            }

        def mended(moment):
            """So is one that was being replaced, or whose save the trainer had deleted."""
            for name in {"latest", "last_checkpoint"} & restored.keys():
                target = os.fsdecode(moment.get(name, ""))
                if not any(path.split("/")[0] == target for path in moment):
                    return {**moment, name: restored[name]}
            return moment

        wanted = telling(restored)
        if not any(telling(mended(moment)) == wanted for moment in reversed(self.moments)):
            apart = (set(telling(moment).items()) ^ set(wanted.items()) for moment in self.moments)
            paths = sorted({path for path, _ in min(apart, key=len)})
            raise AssertionError(f"the program never had this folder; it differs in {paths}")

    def check_download(self, manifest, folders):
        """After a last upload: all that is on the disk, and any finished file that is not."""
        got = {file["path"]: self.bucket.data[file["uri"]] for file in manifest["artifacts"]}
        step = self.trainer.resume([self.folder_of(manifest, m) for m in range(len(folders))])
        on_disk = {p: d for p, d in read_folder(folders[0]).items() if isinstance(d, bytes)}
        on_disk = {path: data for path, data in on_disk.items() if "_rank1" not in path}
        if not isinstance(self.trainer, Trainer):
            self.finished |= {path for path in self.moments[-1] if not path.endswith(".tmp")}
        for path in sorted({*on_disk, *self.finished}):
            if not (self.keep and self.trainer.may_lack(path, step)):
                assert path in got, f"{path} is missing from the download"
                assert got[path] == on_disk.get(path, got[path]), f"{path} is not as it was left"

    def note_moment(self, folder, open_file=None):
        files = read_folder(folder)
        if open_file is not None and folder in open_file.parents:
            path = str(open_file.relative_to(folder))
            whole = dict(files)
            del files[path]
            files.update({p: data for p, data in self.moments[-1].items() if p == path})
            # A format may show a file whole before it is closed. `resume` fails on a cut one.
            self.moments.append(whole)
        self.moments.append(files)

    def folder_of(self, manifest, member):
        entries = sorted(manifest.get("folder", ()), key=lambda e: e.get("member", 0) == member)
        return {
            e["path"]: self.bucket.data[e["uri"]]
            if "uri" in e
            else e.get("link", e.get("text", "").encode())
            for e in entries
            if not e["path"].endswith("/") and e["role"] != "LEFT_OUT"
        }

    def is_uploaded(self, step):
        stored = {self.bucket.data[uri] for uri in self.bucket.objects}
        members = range(self.trainer.members)
        files = [data for m in members for data in self.trainer.contents(step, m).values()]
        return stored.issuperset(files)

    def after_upload(self):
        if self.is_warming_up:
            return
        self.check(prune=self.chance.random() < 0.2)
        # The trainer does not wait for the agent, which does get one look at its first save.
        if self.racing and self.still and self.chance.random() < 0.1:
            next(self.racing, None)

    def attempt(self, number, saves, is_last):
        members = self.trainer.members
        manifest = self.check()
        machines = []
        for member in range(members):
            folder = self.scratch / f"{number}-{member}"
            place = {"member": member, "members": members}
            restored = restore(self.bucket, manifest, folder, lambda _: None, keep=set(), **place)
            place = (number, member, members)
            machines.append(watch(self.bucket, folder, lambda: self.clock.now, place, restored))
        folders = [machine.folder for machine in machines]
        if number == 1:
            self.warm_up(folders, machines)
        self.note_moment(folders[0])
        start = self.trainer.resume([read_folder(folder) for folder in folders])
        self.still = {step for step in self.still if step <= start}
        points = self.train(folders, start, saves, machines)
        stop = None if is_last else self.chance.randrange(10, 12 * saves)
        for count, _ in enumerate(points):
            if os.fork() == 0:
                os._exit(status_of(lambda: self.preempt(machines)))
            assert os.wait()[1] == 0, "after a preemption"
            if count == stop:
                break
            if self.chance.random() < 0.3:
                self.racing = points
                self.chance.choice(machines).uploader.sync()
                self.racing = None
        if is_last or self.chance.random() < 0.5:
            self.preempt(machines)
        points.close()

    def warm_up(self, folders, machines):
        """Makes the earlier saves, which are not cut."""
        self.is_warming_up = True
        for count, _ in enumerate(self.train(folders, 0, self.earlier_saves, machines), 1):
            if count % 400 == 0:
                self.bucket.judged(True, self.keep)
        for machine in machines:
            machine.uploader.sync()
        self.is_warming_up = False

    def train(self, folders, start, saves, machines):
        if saves and not (folders[0] / "run_id").exists():
            self.append(folders[0] / "run_id", "a1b2")
            self.note_moment(folders[0])
        for step in range(start + 1, start + saves + 1):
            # Nothing can show that a trainer's first save goes on after a rest.
            for open_file in self.trainer.save(step, folders, self.clock, bool(self.still)):
                if not self.is_warming_up or step >= saves - 1:
                    self.note_moment(folders[0], open_file)
                yield
            self.append(folders[0] / "rows.txt", f"{step}\n")
            self.clock.pass_(2 * QUIET_NANOS)
            if self.racing is None and (not self.still or self.chance.random() < 0.7):
                for machine in machines:
                    machine.uploader.sync()
                self.still = {*sorted(self.still)[-8:], step}
                if not self.is_warming_up:
                    self.check()
            self.clock.pass_(60 * SECOND)
            yield

    def append(self, path, text):
        with path.open("a") as file:
            file.write(text)
        os.utime(path, ns=(self.clock.pass_(1000),) * 2)

    def preempt(self, machines):
        self.racing = None
        for machine in machines:
            machine.states.note_signal(self.clock.now)
        for machine in machines:
            machine.uploader.sync(Exit(143, True, self.clock.now))
        self.check_download(self.check(prune=True), [machine.folder for machine in machines])


def read_folder(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def status_of(work):
    try:
        work()
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def play(seed):
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(seed, scratch)
        upload.ThreadPoolExecutor = lambda size: SeededPool(run.chance, size)
        try:
            run.attempt(1, saves=4, is_last=False)
            run.attempt(2, saves=2, is_last=True)
            assert run.owed > 0, "no save was ever owed"
        except BaseException:
            print(f"seed {seed}: keep {run.keep}, {run.trainer}", file=sys.stderr)
            raise


if __name__ == "__main__":
    play(int(sys.argv[1]))
