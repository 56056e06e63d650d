import os
import unittest
from unittest import mock

from respot_agent.base.fault import Fault
from respot_agent.cloud import streams
from respot_agent.cloud.parts import Parts
from respot_agent.cloud.storage import ABSENT
from respot_agent.cloud.streams import Streams, pieces

from .fake_storage import DROP, LOSE_REPLY, FakeStorage

URI = "gs://b/run/model"
DATA = os.urandom(4005)


class PiecesTest(unittest.TestCase):
    def test_they_cover_any_size_and_two_rounds_of_compose_can_join_them(self):
        for size, count in ((0, 1), (7 << 20, 1), (14 << 20, 3), (2 << 30, 32), (80 * 10**9, 320)):
            self.assertEqual(len(pieces(size)), count)
        spans = pieces(5 << 40)  # The largest object.
        self.assertEqual((len(spans), spans[0][0], spans[-1][1]), (1024, 0, 5 << 40))
        self.assertEqual([end for _, end in spans[:-1]], [start for start, _ in spans[1:]])


class PartsTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        self.storage, self.arrived = self.fake.client(), {}
        small = mock.patch.object(streams, "MIN_PIECE_BYTES", 1000)
        small.start()
        self.addCleanup(small.stop)

    def upload(self, if_generation=ABSENT, blocks=lambda start, end: iter([DATA[start:end]])):
        with Streams() as shared:
            parts = Parts(self.storage, shared, "gs://b/run/.respot/parts/w/", self.arrived)
            parts.upload(URI, len(DATA), blocks, {"k": "v"}, if_generation)

    def bucket(self):
        return {uri: stored.data for uri, stored in self.fake.objects.items()}

    def count(self, text):
        return sum(text in url for _, url in self.fake.requests)

    def fail_once(self, text, fault):
        faults = [fault]
        self.fake.before = lambda method, url: faults.pop() if faults and text in url else None

    def test_the_parts_become_one_plain_object_and_are_read_once(self):
        read = []
        self.upload(blocks=lambda start, end: read.append(end - start) or iter([DATA[start:end]]))
        self.assertEqual(
            (self.bucket(), self.fake.objects[URI].metadata), ({URI: DATA}, {"k": "v"})
        )
        self.assertEqual((self.count("uploadType=media"), sum(read)), (4, len(DATA)))

    def test_over_32_parts_are_joined_in_two_rounds(self):
        with mock.patch.object(streams, "USUAL_MAX_PIECE_BYTES", 100):
            self.upload()
        self.assertEqual((self.bucket(), self.count("compose")), ({URI: DATA}, 3))

    def test_no_fault_or_lost_reply_loses_the_file_or_leaves_a_part(self):
        for text in ("uploadType=media", "compose"):
            for fault in (503, DROP, LOSE_REPLY):
                self.fake.objects.clear()
                self.fail_once(text, fault)
                self.upload()
                self.assertEqual(self.bucket(), {URI: DATA}, (text, fault))

    def test_a_part_that_is_damaged_on_the_way_is_sent_again(self):
        once = [DATA[:8]]
        self.fake.on_the_way = lambda body: (
            body.replace(once.pop(), bytes(8)) if body[:8] in once else body
        )
        self.upload()
        self.assertEqual((self.bucket(), self.count("uploadType=media")), ({URI: DATA}, 5))

    def test_the_old_object_stays_whole_until_the_new_one_is(self):
        old, seen = self.fake.put(URI, b"old"), set()
        self.fake.after = lambda: seen.add(self.fake.objects[URI].data)
        self.upload(old.generation)
        self.assertEqual(seen, {b"old", DATA})

    def test_an_upload_that_fails_or_loses_a_race_removes_its_parts(self):
        self.fake.put(URI, b"theirs")
        with self.assertRaisesRegex(Fault, "412"):
            self.upload()
        self.fail_once("uploadType=media", 403)
        with self.assertRaisesRegex(Fault, "403"):
            self.upload()
        self.assertEqual(self.bucket(), {URI: b"theirs"})

    def throttle_one_part(self, times):
        refusals, first = [429] * times, []

        def before(method, url):
            if "uploadType=media" in url and self.count("uploadType=media") >= 4:
                first.append(url)
                return refusals.pop() if refusals and url == first[0] else None
            return None

        self.fake.before = before

    def test_a_throttled_part_is_tried_for_longer(self):
        self.throttle_one_part(7)
        self.upload()
        self.assertEqual((self.bucket(), self.count("uploadType=media")), ({URI: DATA}, 4 + 7))

    def test_the_parts_that_arrived_are_not_sent_again_after_a_long_outage(self):
        self.throttle_one_part(8)
        with self.assertRaisesRegex(Fault, "429"):
            self.upload()
        self.upload()
        self.assertEqual((self.bucket(), self.count("uploadType=media")), ({URI: DATA}, 4 + 8))

    def test_a_bucket_that_would_keep_or_bill_parts_gets_none(self):
        for properties in (
            {"storageClass": "COLDLINE"},
            {"retentionExpirationTime": "2030-01-01T00:00:00Z"},
            {"eventBasedHold": True},
        ):
            self.fake.properties = properties
            self.storage.write(URI, b"")
            self.upload(None)
            self.assertEqual((self.bucket(), self.count("uploadType=media")), ({URI: DATA}, 0))
