import tempfile
import unittest
from pathlib import Path

from respot_agent.mirror import folder
from respot_agent.mirror.exclusions import Exclusions

MINE = "out/models--mine/score"
FILES = (
    *("a.tmp", "data/x", "out/data/y", "out/b.tmp", "out/.cache/z", "out/model", "big/mounted"),
    *("env/pyvenv.cfg", "env/lib/m.py", "__pycache__/m.pyc", "hub/models--a--b/snapshots/1"),
    MINE,
)


class ExclusionsTest(unittest.TestCase):
    def kept(self, local_dir, *patterns):
        with tempfile.TemporaryDirectory() as scratch:
            workdir = Path(scratch)
            for path in FILES:
                (workdir / path).parent.mkdir(parents=True, exist_ok=True)
                (workdir / path).touch()
            root = workdir / local_dir
            return sorted(folder.scan(root, Exclusions(workdir, root, patterns, ["big"])))

    def test_caches_environments_and_mounts_are_no_part_of_the_working_directory(self):
        self.assertEqual(
            self.kept("."), ["a.tmp", "data/x", "out/b.tmp", "out/data/y", "out/model", MINE]
        )

    def test_a_folder_that_the_task_names_is_kept_whole(self):
        self.assertEqual(self.kept("out"), [".cache/z", "b.tmp", "data/y", "model", MINE[4:]])

    def test_a_name_matches_at_any_depth_and_a_path_from_the_top(self):
        self.assertEqual(self.kept(".", "*.tmp", "data/"), ["out/model", MINE])
        self.assertEqual(self.kept(".", "**/*.tmp", "./data"), ["out/data/y", "out/model", MINE])
        self.assertEqual(self.kept("out", "out/data", "/b.tmp"), [".cache/z", "model", MINE[4:]])
