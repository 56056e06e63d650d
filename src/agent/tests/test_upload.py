import gzip
import json
import os
import shutil
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

from respot_agent.base.fault import Fault
from respot_agent.cloud.storage import BLOCK_BYTES, SMALL_BYTES
from respot_agent.cloud.streams import STREAMS
from respot_agent.mirror import batches, folder, schedule
from respot_agent.mirror.notes import FOREVER

from .fake_storage import LOSE_REPLY, FakeStorage
from .watching import ROOT, SUCCESS, watch


class UploadTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)
        self.now = 10**18
        self.logged = []
        self.write("came-with-workdir")
        self.uploader = self.start(members=1)

    def start(self, members, member=0):
        place = (1, member, members)
        client = self.fake.client()
        return watch(client, self.dir, lambda: self.now, place, log=self.logged.append).uploader

    def write(self, path, data=b"data", settled=True):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_bytes(data)
        os.utime(self.dir / path, ns=(self.now, self.now))
        self.now += 10**10 if settled else 1

    def names(self, below=""):
        """In the order of arrival."""
        uris = sorted(self.fake.objects, key=lambda uri: self.fake.objects[uri].generation)
        names = [uri[len(ROOT + below) :] for uri in uris if uri.startswith(ROOT + below)]
        return [name for name in names if not name.startswith(".respot/")]

    def unarrived(self):
        """The paths that the last state lists, and whose version is not in the bucket."""
        state = self.fake.objects[f"{ROOT}.respot/states/{self.names('.respot/states/')[-1]}"]
        stored = {(u, o.metadata.get("respot-version")) for u, o in self.fake.objects.items()}
        entries = json.loads(gzip.decompress(state.data))["entries"]
        return [e["path"] for e in entries if (ROOT + e["path"], e["version"]) not in stored]

    def once(self, method, text, action):
        # Other requests wait for the action, or on a busy machine they would all pass it.
        lock, actions = threading.Lock(), [action]

        def before(actual, url):
            with lock:
                return actions.pop()() if actions and actual == method and text in url else None

        self.fake.before = before

    def test_a_link_to_a_folder_elsewhere_is_named_in_the_log_once(self):
        outside = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, outside)
        Path(outside, "model").write_text("weights")
        self.write("step-1/model")
        (self.dir / "final").symlink_to(outside)
        (self.dir / "latest").symlink_to("step-1")
        self.uploader.sync()
        self.uploader.sync()
        self.assertEqual(self.names(), ["step-1/model"])
        (told,) = self.logged
        self.assertRegex(told, "only the link 'final' comes back .* write them inside")

    def test_notes_in_a_subfolder_stay_behind_or_it_would_look_like_another_tasks(self):
        self.write("copied/.respot/sent/head")
        self.write("copied/model")
        self.uploader.sync()
        self.assertEqual(self.names(), ["copied/model"])

    @mock.patch.object(schedule, "ROUND_BYTES", 0)
    def test_sends_only_what_changed_with_the_newest_save_first(self):
        for step in (9, 10, 11):
            self.write(f"step-{step}/model")
        self.uploader.sync()
        self.assertEqual(self.names(), ["step-11/model", "step-10/model", "step-9/model"])
        self.fake.requests.clear()
        self.uploader.sync()
        self.assertEqual(self.fake.requests, [])

    def test_busy_and_scratch_files_wait_for_the_final_pass(self):
        self.write("step-1/checkpoint-is-incomplete.txt")
        self.write("step-1/model", settled=False)
        self.uploader.sync()
        self.assertEqual(self.names(), [])
        self.uploader.sync(SUCCESS)
        self.assertEqual(len(self.names()), 2)

    def test_a_marker_does_not_overtake_an_open_file_that_is_still_settling(self):
        changed = {"step-1/model": folder.Version(0, 9, 1), "step-1/DONE": folder.Version(1, 0, 2)}
        (batch,) = batches.plan(changed, {"step-1/model"}, 2 * folder.SETTLE_NANOS)
        self.assertEqual(batch.ready, {})

    def test_no_save_is_split_between_batches(self):
        for paths in (
            ("checkpoint-5/config.json", "checkpoint-5/global_step5/mp_rank_00.pt"),
            ("v2/checkpoints/7/commit_success.txt", "v2/checkpoints/7/items/process_0/d/1f"),
            ("ckpt-5.index", "ckpt-5.data-00000-of-00001"),
            ("last.ckpt/meta.pt", "last.ckpt/__0_0.distcp"),
            ("model.npz", "model.npz.progress.yml"),
        ):
            self.assertEqual(batches.batch_key(paths[0]), batches.batch_key(paths[1]))

    def test_keeps_a_copy_before_overwriting_but_not_of_a_log_that_grew(self):
        for data in (b"one\n", b"one\ntwo"):
            self.write("last.ckpt", data[::-1])
            self.write("train.log", data)
            self.uploader.sync()
        (kept,) = self.names(".respot/kept/")
        self.assertTrue(kept.startswith("last.ckpt@"))
        self.assertEqual(self.fake.objects[f"{ROOT}.respot/kept/{kept}"].data, b"\neno")
        self.assertEqual(self.fake.objects[ROOT + "last.ckpt"].data, b"owt\neno")

    def test_a_small_file_that_changes_on_the_way_is_missed_and_goes_next_time(self):
        self.write("model")
        self.once("POST", "states", lambda: self.write("model", b"newer"))
        self.uploader.sync()
        self.assertEqual((self.names(), self.unarrived()), ([], ["model"]))
        self.assertEqual(self.uploader.backlog(), {"bytes": 4, "seconds": 20})
        self.uploader.sync()
        self.assertEqual(self.fake.objects[ROOT + "model"].data, b"newer")
        self.assertIsNone(self.uploader.backlog())

    def test_a_save_that_is_overwritten_during_every_upload_still_arrives_whole(self):
        steps = iter(range(1, 99))

        def save(method="PUT", url="resumable"):
            if "resumable" in url:
                self.write("model", bytes([next(steps)]) * 2 * SMALL_BYTES)

        save()
        self.fake.before = save
        self.uploader.sync()
        self.assertEqual(self.fake.objects[ROOT + "model"].data, b"\2" * 2 * SMALL_BYTES)
        self.assertEqual(self.unarrived(), [])
        self.assertRegex(self.logged[0], "a save was replaced before it had been uploaded")

    def test_so_does_one_of_many_files_that_is_rotated_out_during_every_upload(self):
        steps = iter(range(1, 99))

        def save(method="POST", url="shard0"):
            if url.endswith(("shard0", "shard0&ifGenerationMatch=0")):
                step = next(steps)
                shutil.rmtree(self.dir / f"step-{step - 1}", ignore_errors=True)
                for shard in range(4 * STREAMS):
                    self.write(f"step-{step}/shard{shard}", bytes(16 << 10))

        save()
        self.fake.before = save
        self.uploader.sync()
        self.assertEqual(sum(name.startswith("step-2/") for name in self.names()), 4 * STREAMS)

    def grow(self, file, data, rest_seconds):
        """Gives how many bytes the next pass sends."""
        sent = []
        self.fake.on_the_way = lambda body: sent.append(len(body)) or body
        file.write(data)
        os.utime(file.name, ns=(self.now, self.now))
        self.now += rest_seconds * 10**9
        self.uploader.sync()
        return sum(sent)

    def test_a_growing_file_costs_about_what_it_grew_by_however_it_is_opened(self):
        for mode in ("ab", "wb"):
            expected = os.urandom(4 * SMALL_BYTES)
            with (self.dir / mode).open(mode, buffering=0) as file:
                self.grow(file, expected, 60)
                for row in (b"one\n", b"two\n"):
                    self.assertLess(self.grow(file, row, 60), 2000)
                    expected += row
                    self.assertEqual(self.fake.objects[ROOT + mode].data, expected)
        self.uploader.sync(SUCCESS)
        self.assertEqual(self.names(".respot/parts/") + self.names(".respot/kept/"), [])
        self.assertEqual(self.unarrived(), [])

    def test_a_large_log_waits_for_longer_but_goes_before_a_save_that_may_count_on_it(self):
        with (self.dir / "frames").open("ab", buffering=0) as file:
            self.grow(file, bytes(4 * SMALL_BYTES), 1)
            self.assertEqual(self.grow(file, b"more", 5), 0)
            self.write("restart", b"at four more bytes", settled=False)
            self.grow(file, b"", 1)
        self.assertEqual(self.names(), ["frames", "restart"])
        self.assertTrue(self.fake.objects[ROOT + "frames"].data.endswith(b"more"))

    def test_a_growing_file_whose_middle_is_rewritten_is_sent_whole(self):
        with (self.dir / "frames").open("wb", buffering=0) as file:
            self.grow(file, bytes(SMALL_BYTES), 60)
            os.pwrite(file.fileno(), b"count", 5000)
            self.grow(file, b"more", 60)
        self.assertEqual(self.fake.objects[ROOT + "frames"].data, Path(file.name).read_bytes())

    @mock.patch.object(schedule, "ROUND_BYTES", SMALL_BYTES)
    def test_a_save_goes_before_larger_files_and_even_those_that_are_under_way(self):
        for shard in range(3 * STREAMS):
            self.write(f"data/shard{shard}.tar", bytes(32 << 10))

        def save():
            self.write("ckpt_1.pt", bytes(2000))
            self.uploader.make_way()

        self.once("POST", "shard", save)
        self.uploader.sync()
        self.assertLessEqual(self.names().index("ckpt_1.pt"), 2 * STREAMS)
        self.assertEqual(len(self.names()), 3 * STREAMS + 1)

    def test_small_files_that_a_save_follows_go_before_it(self):
        for path in ("config.yaml", "step-1/model", "step-2/model", "samples/after.png"):
            self.write(path, bytes(2000))
        self.uploader.sync()
        self.assertEqual(self.names()[:2], ["config.yaml", "step-2/model"])

    def test_a_secret_is_masked_in_text_and_the_log_says_so(self):
        secret, client = 'hf_"long"_token', self.fake.client()
        agent = watch(client, self.dir, lambda: self.now, log=self.logged.append, secret=secret)
        before = b"x" * (BLOCK_BYTES - 5)
        self.write("train.log", before + secret.encode() + b"\n")
        self.write("config.json", json.dumps({"token": secret}).encode())
        self.write("token", secret.encode())
        self.write("environ", b"A=1\0T=" + secret.encode() + b"\0")
        (self.dir / "link").symlink_to(secret)
        self.write("weights", b"\0\0" + secret.encode())
        agent.uploader.sync()
        stored = {uri[len(ROOT) :]: each.data for uri, each in self.fake.objects.items()}
        self.assertEqual(stored["train.log"], before + b"[secret]*******\n")
        self.assertEqual(json.loads(stored["config.json"]), {"token": "[secret]*********"})
        self.assertEqual(stored["weights"], b"\0\0" + secret.encode())
        states = [gzip.decompress(data) for path, data in stored.items() if "/states/" in path]
        self.assertNotIn(b"hf_", b"".join([stored["token"], stored["environ"], *states]))
        self.assertIn("'train.log' holds a secret's value", "".join(self.logged))

    def test_a_lost_reply_does_not_send_the_file_twice(self):
        self.write("model")
        self.once("POST", "name=run%2Fmodel", lambda: LOSE_REPLY)
        self.uploader.sync()
        self.assertEqual((self.names(), self.names(".respot/kept/")), (["model"], []))

    def test_a_refused_file_is_reported_and_does_not_hold_up_other_saves(self):
        self.write("step-1/model")
        self.write("step-2/model")
        self.once("POST", "step-2", lambda: 403)
        with self.assertRaisesRegex(Fault, "step-2/model: HTTP 403"):
            self.uploader.sync()
        self.assertEqual((self.names(), self.unarrived()), (["step-1/model"], ["step-2/model"]))

    def test_the_marker_of_a_save_that_is_rotated_out_midway_never_arrives(self):
        for shard in range(4 * STREAMS):
            self.write(f"step-1/shard{shard}")
        self.write("step-1/DONE")
        self.once(
            "POST", "shard", lambda: (self.dir / "step-1").rename(self.dir / "x.tmp") and None
        )
        self.uploader.sync()
        self.assertNotIn("step-1/DONE", self.names())
        self.assertIn("step-1/DONE", self.unarrived())

    def test_loose_numbered_files_go_side_by_side(self):
        for number in range(STREAMS + 1):
            self.write(f"sample_{number}.png")
        together = threading.Barrier(STREAMS, timeout=30)

        def await_the_others(method, url):
            if "sample_" in url and f"sample_{STREAMS}." not in url:
                together.wait()

        self.fake.before = await_the_others
        self.uploader.sync()
        self.assertEqual((len(self.names()), together.broken), (STREAMS + 1, False))

    def save_at_the_notice(self, path, megabytes, seconds_left, chunks_sent=0):
        """At 1 MiB/s, with an 8 MiB step-1 under way. Returns what the last pass leaves."""
        uplink, puts = self.uploader.uplink, []
        uplink.begin(SMALL_BYTES)
        uplink.note_sent(SMALL_BYTES)
        self.now += 10**9
        uplink.end(is_whole=True)
        self.write("step-1/model", bytes(8 * SMALL_BYTES))

        def before(method, url):
            if method == "PUT" or "resumable" in url:
                puts.append(url)
                if len(puts) == chunks_sent + 1:
                    self.now += chunks_sent * 10**9
                    self.write("new.part", bytes(int(megabytes * SMALL_BYTES)), settled=False)
                    (self.dir / path).parent.mkdir(exist_ok=True)
                    (self.dir / "new.part").replace(self.dir / path)
                    uplink.lose_power_in(seconds_left)
                    self.uploader.hurry(has_exited=True)

        self.fake.before = before
        one_stream = mock.patch("respot_agent.cloud.streams.MIN_PIECE_BYTES", 1 << 30)
        with one_stream, mock.patch("respot_agent.cloud.storage.CHUNK_BYTES", SMALL_BYTES):
            self.uploader.sync()
            self.uploader.sync(SUCCESS)
        return self.names()

    def test_the_notice_drops_an_older_upload_if_only_then_the_newest_save_arrives(self):
        names = self.save_at_the_notice("step-2/model", 8, seconds_left=12)
        self.assertEqual(names, ["step-2/model", "step-1/model"])

    def test_the_notice_drops_an_upload_for_a_save_that_has_taken_its_name(self):
        names = self.save_at_the_notice("step-1/model", 8, seconds_left=12)
        self.assertEqual((names, self.names(".respot/kept/")), (["step-1/model"], []))
        self.assertEqual(self.unarrived(), [])

    def test_the_notice_keeps_an_upload_when_the_newest_save_cannot_arrive(self):
        names = self.save_at_the_notice("step-2/model", 8, seconds_left=9)
        self.assertEqual(names, ["step-1/model", "step-2/model"])

    def test_the_notice_keeps_an_upload_when_both_can_arrive(self):
        names = self.save_at_the_notice("step-2/model", 8, seconds_left=17)
        self.assertEqual(names, ["step-1/model", "step-2/model"])

    def test_the_notice_keeps_an_upload_that_is_nearly_done(self):
        names = self.save_at_the_notice("step-2/model", 8, seconds_left=10.5, chunks_sent=7)
        self.assertEqual(names, ["step-1/model", "step-2/model"])

    def test_the_notice_does_not_drop_a_save_for_a_small_file(self):
        names = self.save_at_the_notice("notes.txt", 0.01, seconds_left=1)
        self.assertEqual(names, ["step-1/model", "notes.txt"])

    def test_a_member_with_nothing_to_send_says_how_far_it_has_looked(self):
        uploader = self.start(members=2)
        uploader.sync()
        uploader.sync(SUCCESS)
        (head,) = [name for name in self.names(".respot/states/") if "@until" in name]
        self.assertTrue(head.endswith(f"-{FOREVER}"))

    def test_a_name_that_no_object_can_have_is_reported_once(self):
        self.write("two\nlines")
        self.uploader.sync()
        self.uploader.sync(SUCCESS)
        self.assertEqual((self.names(), len(self.logged)), ([], 1))

    def test_unusual_spaces_and_new_bytes_under_the_old_size_and_date_go_up(self):
        self.write("a\u00a0b.txt", b"old")
        self.uploader.sync()
        before = (self.dir / "a\u00a0b.txt").stat()
        while (self.dir / "a\u00a0b.txt").stat().st_ctime_ns == before.st_ctime_ns:
            (self.dir / "a\u00a0b.txt").write_bytes(b"new")
            os.utime(self.dir / "a\u00a0b.txt", ns=(0, before.st_mtime_ns))
        self.uploader.sync()
        self.assertEqual(self.fake.objects[ROOT + "a\u00a0b.txt"].data, b"new")

    def test_members_that_write_different_files_of_one_name_are_told_and_both_are_kept(self):
        for member, path in ((0, "same"), (1, "same"), (0, "preds"), (1, "preds")):
            (self.dir / path).unlink(missing_ok=True)
            uploader = self.start(members=2, member=member)
            self.write(path, b"alike" if path == "same" else b"rank %d" % member)
            uploader.sync()
        (told,) = self.logged
        self.assertIn("another worker has written a different 'preds'", told)
        self.assertEqual(len(self.names(".respot/kept/preds")), 1)
