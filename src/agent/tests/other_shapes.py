"""Folders of shapes that the generated trainers do not have. AnyTrainerTest is their judge."""

import os
import tempfile
import unittest
from pathlib import Path

from respot_agent.mirror.restore import restore
from respot_agent.mirror.states import Exit

from . import trainers
from .cut_trainers import Bucket, Clock
from .trainers import SECOND
from .watching import ROOT, watch


def torch_save(step):
    return trainers.torch_save({"step": step, "optimizer": {}})


def unknown(step, size=1000):
    return bytes([step]) * size


def counter(step):
    return b'{"step": %d}' % step


class OtherShapes(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir, self.clock = Path(scratch.name, "first"), Clock()
        self.bucket = Bucket(self.clock, lambda: None)
        self.agent = watch(self.bucket, self.dir, lambda: self.clock.now)

    def write(self, files):
        """Writes them together, and rests."""
        for name, data in files.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_bytes(data)
            os.utime(self.dir / name, ns=(self.clock.pass_(SECOND // 10),) * 2)
        self.clock.pass_(60 * SECOND)
        self.agent.uploader.sync()

    def crash(self, name=None, data=b""):
        """Perhaps with that file half written. Gives the choice and the restored files."""
        with open(self.dir / name if name else os.devnull, "wb", buffering=0) as file:
            file.write(data)
            if name:
                os.utime(self.dir / name, ns=(self.clock.pass_(SECOND),) * 2)
            self.clock.pass_(60 * SECOND)
            self.agent.uploader.sync()
        self.agent.uploader.sync(Exit(75, False, self.clock.now))
        manifest = self.bucket.judged(prune=True)
        files = {e["path"]: self.bucket.data[e["uri"]] for e in manifest["folder"] if "uri" in e}
        return (manifest.get("resume") or {}).get("path"), files

    def check_trainings_in_turn(self, first, second):
        for step in (1, 2, 3):
            self.write({first: torch_save(step)})
        for step in (1, 2):
            self.write({second: torch_save(step)})
        self.assertEqual(self.crash(), (second, {first: torch_save(3), second: torch_save(2)}))

    def test_a_finished_folds_best_model_stays(self):
        self.check_trainings_in_turn("fold0/best.pt", "fold1/best.pt")

    def test_folds_may_lie_side_by_side(self):
        self.check_trainings_in_turn("model_fold0.pt", "model_fold1.pt")

    def test_a_finished_stage_stays_whatever_it_is_called(self):
        self.check_trainings_in_turn("pretrain/last.pt", "finetune/last.pt")

    def test_a_sweeps_models_are_not_taken_for_parts_of_one_save(self):
        paths = ["small/model.pkl", "large/model.pkl"]
        for path in paths:
            self.write({path: unknown(1)})
            self.write({path: unknown(2)})
        self.assertEqual(self.crash(), (paths[1], dict.fromkeys(paths, unknown(2))))

    def test_a_save_that_rewrote_only_some_of_its_files_is_undone(self):
        for step in (1, 2):
            self.write({"weights.blob": unknown(step), "moments.blob": unknown(step)})
        self.write({"weights.blob": unknown(3)})
        self.assertEqual(self.crash()[1], {"weights.blob": unknown(2), "moments.blob": unknown(2)})

    def test_a_state_file_goes_with_the_series_below_it(self):
        for step in (1, 2):
            self.write({"progress.json": b"[%d]" % step, f"flax/checkpoint_{step}": unknown(step)})
        self.write({"progress.json": b"[3]"})
        chosen, files = self.crash("flax/checkpoint_3", unknown(3, 900))
        self.assertEqual((chosen, files["progress.json"]), ("flax/checkpoint_2", b"[2]"))
        self.assertNotIn("flax/checkpoint_3", files)

    def test_a_cut_rewrite_is_undone_though_the_file_is_not_named_like_a_save(self):
        self.write({"embeddings.npy": unknown(1)})
        self.assertEqual(self.crash("embeddings.npy", unknown(2, 900))[1]["embeddings.npy"][0], 1)

    def test_a_database_is_as_the_crash_left_it(self):
        self.write({"study.db": unknown(1), "study.db-wal": unknown(1)})
        _, files = self.crash("study.db-wal", unknown(2, 100))
        self.assertEqual(files, {"study.db": unknown(1), "study.db-wal": unknown(2, 100)})

    def check_beside_an_open_file(self, name, save, contents):
        with (self.dir / name).open("wb", buffering=0) as buffer:
            for step in (1, 2, 3):
                os.pwrite(buffer.fileno(), unknown(step, 5000), 0)
                os.utime(self.dir / name, ns=(self.clock.pass_(SECOND),) * 2)
                self.clock.pass_(30 * SECOND)
                self.write({save.format(step): contents(step)})
            chosen, files = self.crash()
        self.assertEqual((chosen, files.get(name)), (save.format(3), unknown(3, 5000)))

    def test_a_file_that_is_always_open_comes_back_beside_known_saves(self):
        self.check_beside_an_open_file("replay.dat", "ckpt_{}.pt", torch_save)

    def test_a_file_that_is_always_open_comes_back_beside_a_save_in_place(self):
        self.check_beside_an_open_file("replay.dat", "last.pt", torch_save)

    def test_a_file_that_is_always_open_does_not_hold_up_unknown_saves(self):
        self.check_beside_an_open_file("replay.mdb", "ckpt_{}.blob", unknown)

    def test_a_file_that_is_always_open_does_not_hold_up_an_unknown_save_in_place(self):
        self.check_beside_an_open_file("replay.mdb", "agent.pkl", unknown)

    def test_a_slow_save_is_not_taken_for_a_file_that_is_always_open(self):
        self.write({"agent.pkl": unknown(1)})
        with (self.dir / "agent.pkl").open("wb", buffering=0) as file:
            for step in (1, 2, 3):
                file.write(unknown(2, 300))
                os.utime(self.dir / "agent.pkl", ns=(self.clock.pass_(SECOND),) * 2)
                self.write({"status.txt": b"%d" % step * 500})
            self.assertEqual(self.crash()[1]["agent.pkl"], unknown(1))

    def test_a_save_that_the_trainer_deleted_is_only_in_the_bucket(self):
        self.write({"ckpt_1.pt": torch_save(1)})
        self.write({"ckpt_2.pt": torch_save(2)})
        (self.dir / "ckpt_1.pt").unlink()
        self.assertEqual(self.crash(), ("ckpt_2.pt", {"ckpt_2.pt": torch_save(2)}))
        self.assertIn("gs://b/run/ckpt_1.pt", self.bucket.objects)

    def test_pruning_catches_up_with_a_save_that_was_rewritten_very_often(self):
        for step in range(1, 201):
            self.write({"checkpoint.json": counter(step)})
        self.assertEqual(self.crash(), ("checkpoint.json", {"checkpoint.json": counter(200)}))
        self.assertLess(len(self.bucket.objects), 30)

    def check_keep(self, keep, save, files, first=1):
        """The trainer leaves its old saves on the disk, so its states name what was pruned."""
        for step in range(first, 13):
            path = save.format(step)
            self.write({path + name: contents(step) for name, contents in files.items()})
            manifest = self.bucket.judged(prune=True, keep=keep)
            if step > 1:
                chosen = (manifest.get("resume") or {}).get("path", "")
                self.assertTrue(chosen.startswith(path), f"step {step}: {manifest['rejected']}")
        self.assertEqual(len(self.stored()), keep * len(files), self.stored())

    def stored(self):
        return sorted(uri[len(ROOT) :] for uri in self.bucket.objects if "/.respot/" not in uri)

    def test_keep_prunes_folders_of_known_files(self):
        self.check_keep(1, "checkpoint-{}", {"/model.pt": torch_save, "/state.json": counter})

    def test_keep_prunes_loose_known_files(self):
        self.check_keep(1, "ckpt_{}", {".pt": torch_save})

    def check_keep_once_resumed_from(self, keep, save, files):
        """Nothing proves such saves to be checkpoints until the trainer has read one."""
        for step in (1, 2, 3):
            self.write({save.format(step) + name: data(step) for name, data in files.items()})
        manifest = self.bucket.judged(prune=True, keep=keep)
        self.assertEqual(len(self.stored()), 3 * len(files))
        self.dir = self.dir.with_name("second")
        restored = restore(self.bucket, manifest, self.dir, lambda line: None, keep=set())
        self.agent = watch(self.bucket, self.dir, lambda: self.clock.now, (2, 0, 1), restored)
        self.addCleanup(self.agent.states.reads.close)
        (self.dir / restored.chosen[0]).read_bytes()
        if self.agent.states.reads.look() is None:
            self.skipTest("this disk does not date reads")
        self.check_keep(keep, save, files, first=4)

    def test_keep_prunes_folders_of_unknown_files(self):
        files = {"/weights.bin": unknown, "/state.json": counter}
        self.check_keep_once_resumed_from(1, "checkpoint-{}", files)

    def test_keep_prunes_folders_of_one_small_file(self):
        self.check_keep_once_resumed_from(2, "step_{}", {"/state.json": counter})

    def test_keep_prunes_folders_below_a_numbered_one(self):
        files = {"/model.pkl": unknown, "/optim/state.pkl": unknown}
        self.check_keep_once_resumed_from(2, "version_0/saves/epoch_{}", files)

    def test_keep_prunes_loose_files(self):
        self.check_keep_once_resumed_from(2, "run_3/ckpt_{}", {".pkl": unknown})

    def test_keep_spares_what_only_lies_beside_the_saves(self):
        weights = trainers.torch_save({"w": 1})
        self.write({"resnet_50.pth": weights, "ckpt_0.pt": trainers.torch_save({"w": 0})})
        for step in (100, 200, 300):
            self.write({f"ckpt_{step}.pt": torch_save(step), f"export_{step}.pt": weights})
        self.bucket.judged(prune=True, keep=1)
        exports = [f"export_{step}.pt" for step in (100, 200, 300)]
        self.assertEqual(self.stored(), ["ckpt_0.pt", "ckpt_300.pt", *exports, "resnet_50.pth"])

    def test_of_what_the_trainer_deleted_only_its_two_newest_saves_stay(self):
        for step in range(1, 40):
            self.write({f"ckpt_{step}.pt": torch_save(step), f"scratch/{step}.txt": unknown(step)})
            for old in (f"ckpt_{step - 1}.pt", f"scratch/{step - 1}.txt"):
                (self.dir / old).unlink(missing_ok=True)
            if step % 13 == 0:
                self.write({})
                self.bucket.judged(prune=True)
        self.assertEqual(
            self.stored(), ["ckpt_37.pt", "ckpt_38.pt", "ckpt_39.pt", "scratch/39.txt"]
        )

    def test_a_trainer_that_never_rests_is_resumed_from_its_last_save(self):
        for step in range(1, 30):
            (self.dir / "agent.pkl").write_bytes(unknown(step))
            os.utime(self.dir / "agent.pkl", ns=(self.clock.pass_(SECOND),) * 2)
            self.clock.pass_(SECOND // 2)
            self.agent.uploader.sync()
        manifest = self.bucket.judged(prune=True)
        self.assertEqual(self.bucket.data[manifest["resume"]["uri"]], unknown(29))

    def test_the_last_of_many_results_is_kept_however_small_it_is(self):
        sizes = {"part_1.npy": 9000, "part_2.npy": 9000, "part_3.npy": 300}
        for name, size in sizes.items():
            self.write({name: unknown(1, size)})
        self.assertEqual({path: len(data) for path, data in self.crash()[1].items()}, sizes)


if __name__ == "__main__":
    unittest.main()
