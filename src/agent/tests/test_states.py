import gzip
import json
import mmap
import os
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from respot_agent.mirror import states
from respot_agent.mirror.restore import Restored
from respot_agent.mirror.states import Exit

from .fake_storage import FakeStorage
from .watching import QUIET_NANOS, SUCCESS, watch


class StatesTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)
        self.now = 10**18
        self.logged = []
        self.start()

    def start(self, restored=None):
        self.fake.objects.clear()
        client = self.fake.client()
        self.agent = watch(
            client, self.dir, lambda: self.now, (1, 0, 1), restored, self.logged.append
        )
        self.addCleanup(self.agent.states.reads.close)

    def write(self, path, data=b"data", mode="wb"):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.dir / path).open(mode) as file:
            file.write(data)
        self.now += 1
        os.utime(self.dir / path, ns=((self.dir / path).stat().st_atime_ns, self.now))

    def look(self, rest=QUIET_NANOS, ended=None):
        """The last state, after a pass."""
        self.now += rest
        self.agent.uploader.sync(ended)
        return json.loads(gzip.decompress(self.notes()[-1].data))

    def notes(self):
        found = [stored for uri, stored in self.fake.objects.items() if "/states/" in uri]
        return sorted(found, key=lambda stored: stored.generation)

    def flagged(self, flag, state):
        return [entry["path"] for entry in state["entries"] if entry.get(flag)]

    def test_a_file_is_busy_until_it_has_been_still_for_a_moment(self):
        self.write("state.dat")
        self.assertEqual(self.flagged("busy", self.look(rest=1)), ["state.dat"])
        self.assertEqual(self.flagged("busy", self.look()), [])

    @unittest.skipUnless(os.path.isdir("/proc/self"), "only Linux shows who has a file open")
    def test_and_for_as_long_as_it_is_open_for_writing(self):
        self.write("state.dat")
        self.write("read.dat")
        with (self.dir / "state.dat").open("r+b"), (self.dir / "read.dat").open("rb"):
            self.assertEqual(self.flagged("busy", self.look()), ["state.dat"])
            self.assertEqual(self.flagged("busy", self.look()), ["state.dat"])
        self.assertEqual(self.flagged("busy", self.look()), [])

    def test_a_last_write_counts_unless_the_commands_end_may_have_cut_it(self):
        cases = [(0, False, []), (75, False, []), (1, False, ["w"]), (137, False, ["w"])]
        cases += [(0, True, []), (143, True, []), (1, True, ["w"]), (137, True, ["w"])]
        for code, interrupted, busy in cases:
            self.start()
            self.write("w")
            state = self.look(ended=Exit(code, interrupted, self.now + 1))
            self.assertEqual(self.flagged("busy", state), busy, (code, interrupted))

    def test_a_save_that_the_notice_met_half_way_is_busy_unless_it_is_made_again(self):
        self.write("weights")
        self.write("optimizer")
        self.agent.states.note_signal(self.now)
        self.write("weights", b"saved at the signal")
        self.assertEqual(self.flagged("busy", self.look(ended=Exit(0, True, 0))), ["optimizer"])

    def test_a_file_that_is_appended_to_is_a_log_and_makes_no_new_states(self):
        for row in range(3):
            for path in ("model.txt", "events", "state.csv"):
                self.write(path, b"row %d\0" % row, "wb" if path == "state.csv" else "ab")
            state = self.look()
        self.assertEqual(self.flagged("log", state), ["events", "model.txt"])
        before = len(self.notes())
        self.write("events", b"more", "ab")
        self.look()
        self.assertEqual(len(self.notes()), before)
        self.assertTrue(self.fake.objects["gs://b/run/events"].data.endswith(b"2\0more"))

    def hold(self, path, data=b"data", mode="wb"):
        self.write(path, data)
        file = (self.dir / path).open("r+b" if mode == "wb" else mode)
        self.addCleanup(file.close)
        return file

    @unittest.skipUnless(os.path.isdir("/proc/self"), "only Linux shows who has a file open")
    def test_how_an_open_file_is_used_makes_it_a_log_and_its_name_does_not(self):
        self.write("part-0.jsonl")
        self.hold("part-1.jsonl")
        self.hold("model-frames")
        self.hold("archive", b"PK\3\4")
        self.hold("rows", mode="ab")
        self.hold("study", b"SQLite format 3\0")
        self.assertEqual(self.flagged("log", self.look()), ["rows", "study"])
        self.write("restart", bytes(200))
        state = self.look()
        self.assertEqual(self.flagged("log", state), ["model-frames", "rows", "study"])
        self.assertEqual(self.flagged("open", state), ["archive", "part-1.jsonl"])

    @unittest.skipUnless(os.path.isdir("/proc/self"), "only Linux shows who has a file open")
    def test_a_held_file_is_an_ordinary_one_once_it_is_closed(self):
        file = self.hold("rows", mode="ab")
        self.look()
        file.close()
        (entry,) = self.look()["entries"]
        self.assertEqual((entry.get("log"), entry["size"]), (None, 4))
        stored = self.fake.objects["gs://b/run/rows"]
        self.assertEqual(stored.metadata["respot-version"], entry["version"])

    @unittest.skipUnless(os.path.isdir("/proc/self"), "only Linux shows who has a file open")
    def test_a_file_that_was_open_at_the_signal_stays_unfinished(self):
        file = self.hold("part-0")
        self.agent.states.note_signal(self.now)
        file.close()
        self.look()
        self.assertEqual(self.flagged("open", self.look(ended=Exit(143, True, 0))), ["part-0"])

    @unittest.skipUnless(os.path.isdir("/proc/self"), "only Linux shows who has a file open")
    def test_and_so_does_one_that_only_the_commands_death_has_closed(self):
        file = self.hold("part-0")
        self.look()
        file.close()
        self.agent.states.is_running = lambda: False
        self.look()
        self.assertEqual(self.flagged("open", self.look(ended=Exit(137, False, 0))), ["part-0"])

    @mock.patch("respot_agent.mirror.notes.LEAST_FOR_CHANGES", 10)
    def test_a_long_listing_gives_only_what_has_changed_since_the_last_whole_one(self):
        for number in range(20):
            self.write(f"file{number}")
        self.assertEqual(len(self.look()["entries"]), 20)
        self.write("new")
        (self.dir / "file0").unlink()
        state = self.look()
        self.assertEqual((self.flagged("path", state), state["removed"]), (["new"], ["file0"]))
        self.assertIn("respot-base", self.notes()[-1].metadata)
        self.write("newer")
        self.assertEqual(len(self.look()["entries"]), 21)

    def test_a_state_holds_links_empty_folders_and_the_text_of_pointers(self):
        self.write("step-1/w", b"two words")
        self.write("last_checkpoint", b"step-1\n")
        (self.dir / "latest").symlink_to(self.dir / "step-1")
        (self.dir / "samples").mkdir()
        entries = {e["path"]: e.get("link", e.get("text")) for e in self.look()["entries"]}
        expected = {"last_checkpoint": "step-1\n", "latest": "step-1"}
        self.assertEqual(entries, {**expected, "samples/": None, "step-1/w": None})

    def test_a_save_that_was_left_out_is_listed_until_the_trainer_makes_it_anew(self):
        left_out = [{"path": f"step-{n}/w", "save": f"step-{n}", "version": "v"} for n in (1, 2)]
        self.start(Restored(left_out=left_out))
        self.write("step-2/other")
        self.assertEqual(self.flagged("path", self.look()), ["step-1/w", "step-2/other"])

    def test_a_folder_with_too_many_files_is_still_uploaded_and_the_log_says_what_is_lost(self):
        self.write("a")
        self.write("b")
        with mock.patch.object(states, "MAX_ENTRIES", 1):
            self.assertIsNone(self.look(ended=SUCCESS)["entries"])
        self.assertIn("gs://b/run/b", self.fake.objects)
        self.assertRegex(self.logged[0], "written over 1 files")

    def restored(self):
        for path in ("chosen", "older"):
            self.write(path)
        self.start(Restored(chosen=["chosen"], other_saves=["older"]))
        if self.look()["read"] is None:
            self.skipTest("this disk does not date reads")

    def test_the_witness_tells_which_save_was_read(self):
        self.restored()
        self.assertEqual(self.look()["read"], "NOTHING")
        (self.dir / "older").read_bytes()
        self.assertEqual(self.look()["read"], "ANOTHER")
        with (self.dir / "chosen").open("rb") as file:
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ).close()
        self.assertEqual(self.look()["read"], "CHOSEN")

    def test_a_read_counts_even_if_the_file_is_deleted_before_the_next_look(self):
        self.restored()
        (self.dir / "chosen").read_bytes()
        (self.dir / "chosen").unlink()
        self.assertEqual(self.look()["read"], "CHOSEN")

    def test_neither_overwriting_a_save_nor_the_agents_upload_of_that_is_a_read(self):
        self.restored()
        self.write("chosen", b"from zero")
        self.look()
        self.assertEqual(self.fake.objects["gs://b/run/chosen"].data, b"from zero")
        self.assertEqual(self.look()["read"], "NOTHING")
