import json
import shutil
import tempfile
import threading
import unittest
from pathlib import Path
from types import SimpleNamespace

from respot_agent.main import Agent
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Seat

from .fake_storage import FakeStorage
from .test_attempt import BOOT
from .test_orders import ORDERS
from .waiting import until


class EarlyOrdersTest(unittest.TestCase):
    def begin(self, setup):
        """Gives early orders, and returns once setup has started."""
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        home = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, home)
        metadata = SimpleNamespace(is_preempted=lambda: False)
        machine = Machine(BOOT, Seat("vm-2", "22"), home, metadata, self.fake.client())
        self.agent, self.setups = Agent(machine), machine.workdir / "setups"
        program = {"command": ["true"], "env": {}, "secrets": {}, "inputs": {}}
        program["setup"] = f"echo $RESPOT_ATTEMPT >>setups; {setup}"
        self.orders = {**ORDERS, "program": program, "resume": None}
        self.give({**ORDERS, "attempt": 1, "revoked": True, "seats": [], "next": self.orders})
        thread = threading.Thread(target=self.agent.run)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(self.agent.shut_down, False)
        until(lambda: self.setups.exists() and self.setups.read_text())

    def give(self, orders):
        self.fake.put(BOOT.orders_uri, json.dumps(orders).encode())

    def last_report(self, **changes):
        def report():
            stored = self.fake.objects.get("gs://m/reports/0.json")
            return json.loads(stored.metadata["respot"]) if stored else {}

        self.give({**self.orders, **changes})
        until(lambda: report().get("phase") == "ENDED")
        return report()

    def test_setup_runs_once_and_nothing_is_reported_before_the_real_orders(self):
        self.begin("true")
        self.assertEqual(set(self.fake.objects), {BOOT.orders_uri, "gs://m/reports/up/vm-2"})
        self.assertEqual(self.last_report()["exitCode"], 0)
        self.assertEqual(self.setups.read_text(), "2\n")

    def test_a_setup_that_failed_early_is_reported_under_the_real_orders(self):
        self.begin("echo broken; exit 3")
        report = self.last_report()
        self.assertEqual((report["step"], report["exitCode"]), ("setup", 3))
        self.assertEqual(report["lastLines"], ["broken"])

    def test_orders_for_another_attempt_end_the_early_setup_and_start_anew(self):
        self.begin("[ $RESPOT_ATTEMPT = 3 ] || { trap '' TERM; sleep 600; }")
        self.assertEqual(self.last_report(attempt=3)["exitCode"], 0)
        self.assertEqual(self.setups.read_text(), "2\n3\n")

    def test_orders_that_come_already_revoked_end_the_early_setup(self):
        self.begin("sleep 600")
        self.assertEqual(self.last_report(revoked=True)["interruption"], "REVOKED")
