import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from respot_agent import outputs
from respot_agent.fault import Fault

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

    def outputs(self, *paths):
        return outputs.Outputs(self.fake.client(), self.maker, list(paths), URI)

    def publish(self, *paths):
        self.outputs(*paths).upload()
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

    def test_what_is_missing_empty_or_dangling_is_named_before_anything_is_sent(self):
        (self.maker / "empty").mkdir()
        (self.maker / "model/link").symlink_to("nowhere")
        for path, words in {
            "absent": "'absent' is missing",
            "empty": "'empty' holds no file",
            "model": "'model/link' is a link that leads nowhere",
        }.items():
            with self.assertRaisesRegex(Fault, words):
                self.outputs("score", path)
        self.assertEqual(self.fake.requests, [])

    def test_too_many_files_are_refused(self):
        with mock.patch.object(outputs, "MAX_FILES", 2), self.assertRaisesRegex(Fault, "archive"):
            self.outputs("model", "score")

    def test_a_file_that_was_replaced_after_it_was_published_is_not_taken(self):
        self.publish("score")
        self.fake.put(URI + "files/score", b"forged")
        with self.assertRaises(Fault):
            self.fetch("score")

    def test_a_path_that_was_not_published_is_named(self):
        self.publish("model")
        with self.assertRaisesRegex(Fault, "published nothing at 'model/c'"):
            self.fetch("model/c")
