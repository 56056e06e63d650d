"""Whole attempts, for what each kind of task leaves in the buckets."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

from respot_agent.attempt import Attempt
from respot_agent.mirror import folder
from respot_agent.mirror.keeping import HURRIED_BYTES
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Seat

from .fake_storage import FakeStorage
from .test_attempt import BOOT
from .test_orders import ORDERS

WRITES = "mkdir -p out result .cache; for f in out/a result/b .cache/c d; do echo $f >$f; done"
AUTOMATIC = {"localDir": ".", "automatic": True}


class KeepingTest(unittest.TestCase):
    def kept(self, script, outputs=None, is_preempted=False, **orders):
        """The names in the buckets, less the agent's notes. The error is left in `self.error`."""
        fake, home = FakeStorage(), Path(tempfile.mkdtemp())
        self.addCleanup(fake.close)
        self.addCleanup(shutil.rmtree, home)
        script = f"touch {home}/ran; {script}"
        program = {"command": ["bash", "-c", script], "env": {}, "secrets": {}, "inputs": {}}
        program.update(setup="echo >from-setup", outputs=outputs)
        places = {"checkpoints": "gs://b/mirror/", "rest": "gs://b/rest/"}
        places["outputs"] = outputs and "gs://b/outputs/"
        orders = {**ORDERS, "program": program, "resume": None, **places, **orders}
        fake.put(BOOT.orders_uri, json.dumps(orders).encode())
        metadata = SimpleNamespace(is_preempted=lambda: is_preempted and (home / "ran").exists())
        machine = Machine(BOOT, Seat("vm-2", "22"), home, metadata, fake.client())
        attempt = Attempt(machine, machine.current_orders())
        attempt.run(attempt.orders)
        self.error = json.loads(fake.objects["gs://m/reports/0.json"].metadata["respot"]).get(
            "error"
        )
        names = (uri[len("gs://b/") :] for uri in fake.objects if uri.startswith("gs://b/"))
        return sorted(name for name in names if ".respot/" not in name)

    def test_by_default_all_that_the_command_wrote_is_mirrored_after_a_failure_too(self):
        for ending in ("", "; exit 3"):
            kept = self.kept(WRITES + ending, **AUTOMATIC)
            self.assertEqual(kept, ["mirror/d", "mirror/out/a", "mirror/result/b"])

    def test_with_a_folder_named_the_rest_is_uploaded_at_the_end(self):
        kept = self.kept(WRITES + "; touch $'out/odd\\nname'", localDir="out", exclude=["d"])
        self.assertEqual(kept, ["mirror/a", "rest/out/odd%0Aname", "rest/result/b"])

    def test_a_file_from_just_before_the_command_is_told_from_its_first(self):
        home = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, home)
        for _ in range(20):
            (home / "code").touch()
            began = folder.next_tick(home)
            (home / "result").touch()
            written = [path for path, it in folder.scan(home).items() if it.ctime_nanos >= began]
            self.assertEqual(written, ["result"])

    def test_a_preemption_has_time_for_the_smallest_of_the_rest(self):
        script = f"echo >small; truncate -s {HURRIED_BYTES} large"
        self.assertEqual(self.kept(script, is_preempted=True, localDir="out"), ["rest/small"])

    def test_a_success_with_outputs_keeps_only_those_and_its_folder(self):
        kept = self.kept(WRITES, ["result"], localDir="out")
        self.assertEqual(kept, ["mirror/a", "outputs/files/result/b"])

    def test_a_missing_output_is_named_and_costs_no_other_file(self):
        kept = self.kept(WRITES, ["absent", "result"], localDir="out")
        self.assertEqual(kept, ["mirror/a", "outputs/files/result/b", "rest/d", "rest/result/b"])
        self.assertRegex(self.error, "'absent' is missing")

    def test_an_empty_output_fails_nothing_and_the_other_files_are_kept(self):
        self.assertEqual(self.kept("mkdir result; echo >d", ["result"], **AUTOMATIC), ["mirror/d"])
        self.assertIsNone(self.error)
