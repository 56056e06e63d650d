import tempfile
import unittest
from pathlib import Path
from unittest import mock

from respot_agent.protocol import logs

from .fake_storage import FakeStorage

FOLDER = "gs://b/logs/"


@mock.patch.multiple(logs, CHUNK_BYTES=4, FIRST_CHUNKS=2, LAST_CHUNKS=3)
class LongLogTest(unittest.TestCase):
    def setUp(self):
        fake = FakeStorage()
        self.addCleanup(fake.close)
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.storage = fake.client()
        self.log = logs.Log(self.storage, FOLDER, Path(scratch.name, "log"))

    def stored(self):
        uris = sorted(each.uri for each in self.storage.list(FOLDER))
        return b"|".join(self.storage.read(uri) for uri in uris)

    def test_keeps_the_start_and_the_end_of_a_log_that_grows_slowly(self):
        for letter in b"abcdefghij":
            for _ in range(2):
                self.log.write(bytes([letter]) * 2)
                self.log.ship()
        self.assertEqual(self.stored(), b"aaaa|bbbb|hhhh|iiii|jjjj")

    def test_does_not_send_the_middle_of_a_flood(self):
        self.log.write(b"aaaabbbb" + b"x" * 400 + b"hhhhiiiijj")
        self.log.ship()
        self.assertEqual(self.stored(), b"aaaa|bbbb|hhhh|iiii|jj")
