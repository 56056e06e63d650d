import shutil
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

from respot_agent.base.redactor import Redactor
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Boot
from respot_agent.setup.compiled_code import CompiledCode

from .fake_storage import FakeStorage


class CompiledCodeTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)
        self.said = []
        self.log = SimpleNamespace(say=self.said.append, secrets=Redactor())

    def machine(self, attempt, key="key", members=1):
        home = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, home)
        boot = Boot("task", "uid", "vm", "", "", key, poll_seconds=0.01)
        orders = SimpleNamespace(
            attempt=attempt, member=0, members=members, devices="GPU", caches_uri="gs://m/caches/"
        )
        code = CompiledCode(Machine(boot, None, home, None, self.fake.client()), orders, self.log)
        code.fetch()
        return code

    def compile(self, text="code"):
        first = self.machine(1)
        (first.folder / "kernel").write_text(text)
        first.store()
        self.assertFalse(self.fake.objects, "it may still be compiling")
        first.store()

    def test_it_comes_to_the_next_machine_of_this_task_alone(self):
        self.compile()
        self.assertEqual((self.machine(2).folder / "kernel").read_text(), "code")
        self.assertFalse(list(self.machine(2, key="another task's").folder.iterdir()))

    def test_an_archive_that_was_changed_is_not_unpacked(self):
        self.compile()
        ((uri, stored),) = self.fake.objects.items()
        self.fake.client().write(uri, stored.data.replace(b"code", b"evil"), stored.metadata)
        self.assertFalse(list(self.machine(2).folder.iterdir()))
        self.assertIn("is not this task's own", self.said[-1])

    def test_one_with_a_secret_stays_on_the_machine(self):
        self.log.secrets.add("a long secret")
        self.compile("it has a long secret")
        self.assertFalse(self.fake.objects)

    def test_a_folder_that_the_task_names_is_left_to_it_as_is_jax_on_a_gang_of_gpus(self):
        variables = self.machine(1, members=2).variables({"TRITON_CACHE_DIR"})
        self.assertEqual(list(variables), ["TORCHINDUCTOR_CACHE_DIR"])
