import gzip
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from respot_agent.base.fault import Fault, Interrupted
from respot_agent.cloud import streams
from respot_agent.cloud.download import Wanted, download

from .fake_storage import DROP, FakeStorage

URI = "gs://b/run/a file+ü?.bin"
DATA = os.urandom(4005)


class DownloadTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "file"
        slices = mock.patch.object(streams, "MIN_PIECE_BYTES", 1000)
        slices.start()
        self.addCleanup(slices.stop)

    def download(self, check=lambda: None):
        download(self.fake.client(), [Wanted(URI, self.path)], check)

    def slices(self):
        return [url for _, url in self.fake.requests if "alt=media" in url]

    def test_a_large_file_comes_in_slices_of_one_generation(self):
        generation = self.fake.put(URI, DATA).generation
        self.download()
        self.assertEqual(self.path.read_bytes(), DATA)
        self.assertEqual([url[-12:] for url in self.slices()], [f"generation={generation}"] * 4)

    def test_an_object_that_is_overwritten_midway_gives_no_mixture(self):
        self.fake.put(URI, DATA)
        self.fake.before = lambda method, url: (
            self.fake.put(URI, bytes(len(DATA))) and None if len(self.slices()) >= 3 else None
        )
        with self.assertRaisesRegex(Fault, "404"):
            self.download()
        self.assertEqual(os.listdir(self.path.parent), [])

    def test_it_survives_faults_and_is_not_repeated(self):
        self.fake.put(URI, DATA)
        faults = [None, None, DROP, None, 503]
        self.fake.before = lambda method, url: faults.pop(0) if faults else None
        self.download()
        self.assertEqual(self.path.read_bytes(), DATA)
        self.fake.requests.clear()
        self.download()
        self.assertEqual(len(self.fake.requests), 1)

    def test_one_wrong_byte_in_any_slice_leaves_no_file(self):
        for at in (0, 2000, len(DATA) - 1):
            wrong = DATA[:at] + bytes([DATA[at] ^ 1]) + DATA[at + 1 :]
            self.fake.objects[URI] = self.fake.put(URI, DATA)._replace(data=wrong)
            with self.assertRaisesRegex(Fault, "checksum"):
                self.download()
            self.assertEqual(os.listdir(self.path.parent), [])

    def test_it_can_be_called_off_between_blocks(self):
        def check():
            if self.slices():
                raise Interrupted

        self.fake.put(URI, DATA)
        with self.assertRaises(Interrupted):
            self.download(check)
        self.assertEqual(os.listdir(self.path.parent), [])

    def test_an_empty_object_is_an_empty_file(self):
        self.fake.put(URI, b"")
        self.download()
        self.assertEqual(self.path.read_bytes(), b"")

    def test_an_object_that_is_stored_gzipped_arrives_unpacked(self):
        self.fake.put(URI, gzip.compress(DATA, 1))
        self.fake.gzipped.add(URI)
        self.download()
        self.assertEqual((self.path.read_bytes(), len(self.slices())), (DATA, 1))

    def test_an_object_that_only_claims_to_be_gzipped_is_refused_for_good(self):
        self.fake.put(URI, b"plain")
        self.fake.gzipped.add(URI)
        with self.assertRaisesRegex(Fault, "clear its Content-Encoding") as caught:
            self.download()
        self.assertFalse(caught.exception.transient)
        self.assertEqual(os.listdir(self.path.parent), [])
