import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from respot_agent.base.fault import Fault
from respot_agent.base.redactor import Redactor
from respot_agent.mirror import outputs
from respot_agent.mirror.masking import Masking

from .fake_storage import FakeStorage

URI = "gs://machines/outputs/maker/abc123/1/"
LISTING = "gs://machines/manifests/maker/abc123/succeeded.json"


class OutputsTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.maker, self.user = Path(folder.name, "maker"), Path(folder.name, "user")
        for name in ("model/a", "model/deep/b", "model-old/a", "score"):
            (self.maker / name).parent.mkdir(parents=True, exist_ok=True)
            (self.maker / name).write_text(name)

    def publish(self, *paths):
        self.logged = []
        masking = Masking(Redactor(), self.logged.append)
        place = (URI + "files/", URI + "parts/")
        sent = outputs.Files(self.fake.client(), self.maker, masking, self.logged.append, *place)
        for path in paths:
            sent.add_output(path)
        sent.upload()
        files = [
            {"uri": uri, "path": uri[len(URI + "files/") :], "generation": stored.generation}
            for uri, stored in self.fake.objects.items()
        ]
        self.fake.put(LISTING, json.dumps({"outputs": files}).encode())

    def fetch(self, path):
        inputs = {"in": {"task": "maker", "path": path}}
        outputs.fetch(self.fake.client(), self.user, inputs, {"maker": LISTING}, lambda: None)
        files = [file for file in self.user.rglob("*") if file.is_file()]
        return {file.relative_to(self.user).as_posix(): file.read_text() for file in files}

    def test_a_folder_comes_below_the_target_without_its_namesakes(self):
        self.publish("model", "model-old")
        self.assertEqual(self.fetch("model"), {"in/a": "model/a", "in/deep/b": "model/deep/b"})

    def test_a_file_is_the_target_itself_and_stays_executable(self):
        (self.maker / "score").chmod(0o755)
        self.publish("score", "model")
        self.assertEqual(self.fetch("score"), {"in": "score"})
        self.assertTrue(os.access(self.user / "in", os.X_OK))

    def test_a_link_is_published_as_what_it_leads_to(self):
        (self.maker / "best").symlink_to("model/deep")
        self.publish("best")
        self.assertEqual(self.fetch(""), {"in/best/b": "model/deep/b"})

    def test_no_dangling_link_loop_empty_folder_or_odd_name_costs_the_others(self):
        (self.maker / "model/empty").mkdir()
        (self.maker / "model/link").symlink_to("nowhere")
        (self.maker / "model/deep/up").symlink_to("..")
        for name in ("two\nlines", os.fsdecode(b"caf\xe9"), "/".join(["n" * 250] * 4)):
            (self.maker / "model" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.maker / "model" / name).write_text("odd")
        self.publish("model")
        fetched = self.fetch("model")
        self.assertLessEqual({"in/a", "in/deep/b", "in/two%0Alines", "in/caf%E9"}, set(fetched))
        self.assertEqual(len(fetched), 5)
        self.assertIn("leaving out 'model/link', which is a link that leads nowhere", self.logged)

    def test_too_many_files_are_refused(self):
        with mock.patch.object(outputs, "MAX_FILES", 2), self.assertRaisesRegex(Fault, "archive"):
            self.publish("model", "score")

    def test_a_file_that_was_replaced_after_it_was_published_is_not_taken(self):
        self.publish("score")
        self.fake.put(URI + "files/score", b"forged")
        with self.assertRaises(Fault):
            self.fetch("score")

    def test_a_path_that_was_not_published_is_named(self):
        self.publish("model")
        with self.assertRaisesRegex(Fault, "published nothing at 'model/c'"):
            self.fetch("model/c")
