import tempfile
import unittest
from pathlib import Path

from respot_agent.command import pod


class PodTest(unittest.TestCase):
    def test_the_driver_is_looked_for_last_and_only_where_there_is_one(self):
        with tempfile.TemporaryDirectory() as folder:
            driver = Path(folder)
            self.assertEqual({}, pod.driver_paths({"PATH": "/bin"}, driver))
            (driver / "bin").mkdir()
            (driver / "lib64").mkdir()
            self.assertEqual(
                {"PATH": f"/bin:{driver}/bin", "LD_LIBRARY_PATH": f"{driver}/lib64"},
                pod.driver_paths({"PATH": "/bin"}, driver),
            )
