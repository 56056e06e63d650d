import json
import shutil
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

from respot_agent.attempt import Attempt
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Boot, Seat

from .fake_storage import FakeStorage
from .test_orders import ORDERS

BOOT = Boot("task", "uid", "vm-2", "gs://m/orders", "gs://m/reports/", "key", poll_seconds=0.01)
PROGRAM = {"command": ["cat", "words"], "env": {}, "secrets": {}, "inputs": {"words": "gs://b/in"}}


class AttemptTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        home = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, home)
        orders = {**ORDERS, "program": PROGRAM, "resume": None}
        self.fake.put(BOOT.orders_uri, json.dumps(orders).encode())
        self.fake.put("gs://b/in", b"the input")
        metadata = SimpleNamespace(is_preempted=lambda: False)
        machine = Machine(BOOT, Seat("vm-2", "22"), home, metadata, self.fake.client())
        self.attempt = Attempt(machine, machine.current_orders())

    def run_with_faults(self, count, at_each=lambda: None):
        """Returns the last report, and how many of the input's faults were never met."""
        faults = [503] * count

        def before(method, url):
            if "/b/b/" in url and faults:
                at_each()
                return faults.pop()
            return None

        self.fake.before = before
        self.attempt.run(self.attempt.orders)
        report = json.loads(self.fake.objects["gs://m/reports/0.json"].metadata["respot"])
        return report, len(faults)

    def test_a_passing_fault_in_preparing_is_outlasted(self):
        report, _ = self.run_with_faults(10)
        self.assertEqual((report["phase"], report["exitCode"]), ("ENDED", 0))
        self.assertIn(b"the input", self.fake.objects["gs://m/logs/0/00000.log"].data)

    def test_an_attempt_that_is_told_to_stop_does_not_wait_for_a_fault_to_pass(self):
        report, unmet = self.run_with_faults(10, lambda: self.attempt.interrupt("REVOKED"))
        self.assertEqual((report["phase"], report["interruption"]), ("ENDED", "REVOKED"))
        self.assertNotIn("exitCode", report)
        self.assertGreater(unmet, 0)
