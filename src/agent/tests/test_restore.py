import contextlib
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from respot_agent.base.fault import Fault
from respot_agent.mirror.restore import restore

from .fake_storage import FakeStorage


class RestoreTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        self.dir = Path(tempfile.mkdtemp()) / "out"
        self.addCleanup(shutil.rmtree, self.dir.parent)

    def write(self, path, data=b"local"):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_bytes(data)

    def manifest(self, attempt, *paths, rejected=()):
        manifest = {"task": "t", "attempt": attempt, "restore": []}
        manifest["rejected"] = [{"uri": f"gs://b/{path}", "why": "torn"} for path in rejected]
        for path in paths:
            generation = self.fake.put(f"gs://b/{path}", b"stored").generation
            artifact = {"path": path, "uri": f"gs://b/{path}", "size": 6, "generation": generation}
            manifest["restore"].append(artifact)
            manifest["resume"] = {"path": path.split("/")[0]}
        return manifest

    def restore(self, manifest, *keep, **place):
        self.logged = []
        client = self.fake.client()
        return restore(client, manifest, self.dir, self.logged.append, keep=set(keep), **place)

    def stored(self, path, data=b"stored", **more):
        uri = f"gs://b/{len(self.fake.objects)}"
        generation = self.fake.put(uri, data).generation
        return {"path": path, "uri": uri, "size": len(data), "generation": generation, **more}

    def top(self):
        return sorted(path.name for path in self.dir.iterdir())

    def test_a_reused_machine_loses_what_earlier_attempts_left_and_keeps_the_workdirs(self):
        self.write("vocab.txt")
        (self.dir / "made-by-setup").mkdir()
        for path in ("step-1/model", "step-1/stale", "step-2/model"):
            self.write(path)
        (self.dir / "step-3").mkdir()
        self.restore(self.manifest(2, "step-1/model"), "vocab.txt", "made-by-setup/")
        self.assertEqual(self.top(), ["made-by-setup", "step-1", "vocab.txt"])
        self.assertEqual([p.read_bytes() for p in (self.dir / "step-1").iterdir()], [b"stored"])

    def test_a_file_that_came_with_the_workdir_is_moved_aside_only_for_its_new_version(self):
        self.write("step-1/model")
        self.write("step-900/model")
        self.restore(self.manifest(2, "step-1/model"), "step-1/model", "step-900/model")
        self.assertEqual(self.top(), [".respot", "step-1", "step-900"])
        self.assertEqual((self.dir / ".respot/aside/step-1/model").read_bytes(), b"local")

    def test_what_is_excluded_stays_on_a_reused_machine(self):
        self.write("cache/a")
        self.write("result")
        self.restore({}, is_excluded=lambda path: path == "cache/")
        self.assertEqual(self.top(), ["cache"])

    def test_an_original_is_moved_aside_only_where_a_torn_save_overwrote_it(self):
        self.write("model.npz")
        mtime = (self.dir / "model.npz").stat().st_mtime_ns
        for uploaded, left in ((mtime + 1, "model.npz"), (mtime, ".respot")):
            self.fake.put("gs://b/model.npz", b"torn", {"respot-mtime": str(uploaded)})
            self.restore(self.manifest(2, rejected=["model.npz"]), "model.npz")
            self.assertEqual(self.top(), [left])

    def test_refuses_paths_that_leave_the_folder(self):
        self.dir.mkdir()
        (self.dir / "link").symlink_to(self.dir.parent)
        for path in ("../x", f"{self.dir.parent}/x", "a/../../x", "link/x"):
            with self.assertRaisesRegex(Fault, "outside"):
                self.restore(self.manifest(2, path), "link")
        self.assertFalse((self.dir.parent / "x").exists())

    def test_never_restores_another_generation(self):
        manifest = self.manifest(2, "last.ckpt")
        self.fake.put("gs://b/last.ckpt", b"other")
        with self.assertRaisesRegex(Fault, "overwritten"):
            self.restore(manifest)

    def test_the_folder_comes_back_with_its_times_links_pointers_and_empty_folders(self):
        entries = [
            self.stored("step-2/w", role="CHOSEN", written=5 * 10**9, executable=True),
            self.stored("step-2/DONE", b"", role="CHOSEN"),
            {"path": "latest", "role": "POINTER", "link": "step-2"},
            {"path": "last_checkpoint", "role": "POINTER", "text": "/old/machine/out/step-2\n"},
            {"path": "samples/", "role": "OTHER"},
            {"path": "step-1/w", "role": "LEFT_OUT", "save": "step-1", "size": 7, "version": "v"},
        ]
        restored = self.restore({"resume": {"path": "step-2"}, "folder": entries})
        self.assertEqual(self.top(), ["last_checkpoint", "latest", "samples", "step-2"])
        self.assertEqual((self.dir / "latest/w").stat().st_mtime, 5)
        self.assertTrue(os.access(self.dir / "latest/w", os.X_OK))
        self.assertEqual((self.dir / "last_checkpoint").read_text(), f"{self.dir}/step-2\n")
        self.assertEqual((restored.chosen, restored.rewritten), (["step-2/w"], {"last_checkpoint"}))
        self.assertRegex(self.logged[-1], r"left out step-1 \(7 bytes\).*restore: all")

    def test_each_member_gets_its_own_file_of_a_name_and_everyone_elses_others(self):
        entries = [self.stored("rng", b"%d" % member, member=member) for member in (0, 1)]
        entries.append(self.stored("shard-1", member=1))
        for member, rng, own in ((0, b"0", ["rng"]), (1, b"1", ["rng", "shard-1"]), (2, b"0", [])):
            restored = self.restore({"folder": entries}, member=member, members=3)
            self.assertEqual((self.top(), sorted(restored.own)), (["rng", "shard-1"], own))
            self.assertEqual((self.dir / "rng").read_bytes(), rng)

    def test_nothing_is_written_through_a_restored_link(self):
        out = {"path": "a", "link": str(self.dir.parent)}
        for through in ({"path": "a/x", "link": "y"}, {"path": "a/x", "text": "y"}):
            with contextlib.suppress(Fault):
                self.restore({"folder": [out, through]})
            self.assertFalse(os.path.lexists(self.dir.parent / "x"))
