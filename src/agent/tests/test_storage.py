import os
import socket
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from respot_agent.base.fault import Fault
from respot_agent.cloud import endpoint, storage
from respot_agent.cloud.storage import ABSENT, SMALL_BYTES

from .fake_storage import DROP, LOSE_REPLY, FakeStorage

URI = "gs://b/run/a file+ü?.bin"
DATA = os.urandom(3 * SMALL_BYTES + 5)


class StorageTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        self.storage = self.fake.client()
        chunks = mock.patch.object(storage, "CHUNK_BYTES", SMALL_BYTES)
        chunks.start()
        self.addCleanup(chunks.stop)

    def fail_with(self, method, *faults):
        faults = list(faults)
        self.fake.before = lambda m, url: faults.pop(0) if faults and m == method else None

    def upload(self, blocks=lambda start, end: iter([DATA[start:end]])):
        self.storage.upload(URI, len(DATA), blocks, {}, ABSENT)

    def test_reads_what_it_wrote_and_none_for_what_is_absent(self):
        self.assertIsNone(self.storage.read(URI))
        self.storage.write(URI, b"\r\n--x\r\n", {"k": "v"})
        self.assertEqual(self.storage.read(URI), b"\r\n--x\r\n")
        self.assertEqual(self.storage.stat(URI).metadata, {"k": "v"})

    def test_lists_every_page(self):
        for number in range(8):
            self.fake.put(f"gs://b/run/{number}", b"x" * number)
        self.assertEqual([o.size for o in self.storage.list("gs://b/run/")], list(range(8)))

    def test_retries_transient_faults_and_then_gives_up(self):
        self.fake.put(URI, b"x")
        self.fail_with("GET", 503, DROP, 429)
        self.assertEqual(self.storage.read(URI), b"x")
        self.fail_with("GET", *[503] * 4)
        with self.assertRaises(Fault) as caught:
            self.storage.read(URI)
        self.assertTrue(caught.exception.transient)

    def fill_the_pool(self):
        """Returns the eight connections that a transfer leaves idle."""
        self.fake.put(URI, b"x")
        together = threading.Barrier(8)

        def await_the_others(method, url):
            together.wait()

        self.fake.before = await_the_others
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.storage.read, [URI] * 8))
        self.fake.before = lambda method, url: None
        return [connection for connection, _ in self.storage._endpoint._idle]

    def test_dead_connections_cost_one_try_between_them(self):
        for connection in self.fill_the_pool():
            connection.sock.shutdown(socket.SHUT_RDWR)
        self.assertEqual(self.storage.read(URI), b"x")

    def test_connections_that_were_idle_for_long_are_not_tried(self):
        old = self.fill_the_pool()
        with mock.patch.object(endpoint, "MAX_IDLE_SECONDS", -1):
            self.assertEqual(self.storage.read(URI), b"x")
        self.assertEqual([connection.sock for connection in old], [None] * 8)

    def test_a_refusal_is_neither_retried_nor_taken_for_absence(self):
        self.fail_with("GET", 403)
        with self.assertRaisesRegex(Fault, "HTTP 403") as caught:
            self.storage.read(URI)
        self.assertFalse(caught.exception.transient)

    def test_an_upload_goes_on_from_the_last_stored_byte(self):
        starts = []
        self.fail_with("PUT", None, LOSE_REPLY, None, DROP, None, None, LOSE_REPLY)
        self.upload(lambda start, end: starts.append(start // SMALL_BYTES) or [DATA[start:end]])
        self.assertEqual(self.fake.objects[URI].data, DATA)
        self.assertEqual(starts, [0, 1, 2, 2, 3])

    def test_an_upload_whose_bytes_changed_on_the_way_leaves_no_object(self):
        self.fake.on_the_way = lambda body: body.replace(DATA[:8], bytes(8))
        with self.assertRaisesRegex(Fault, "CRC32C"):
            self.upload()
        self.assertEqual(self.fake.objects, {})
