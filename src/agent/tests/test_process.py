"""The notice, given to real shells and programs."""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from respot_agent.command.family import PROC
from respot_agent.command.process import Process

from .waiting import until

PROGRAMS = {
    # Its save is slow enough for a second signal, or the loss of its loader or pipe, to show.
    "train.py": """
import signal, subprocess, sys, time
signals = []
signal.signal(getattr(signal, (sys.argv + ["SIGTERM"])[1]), lambda *_: signals.append(1))
loader = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL)
open("armed", "w").close()
while not signals:
    time.sleep(0.01)
time.sleep(0.3)
print(f"saved after {len(signals)} signal, loader {loader.poll() or 'alive'}", flush=True)
loader.kill()
""",
    "wrapper.py": """
import subprocess, sys
subprocess.run(sys.argv[1:])
print("went on")
""",
    "launcher.py": """
import os, signal, subprocess, sys
def answer(*_):
    if "forwards" in sys.argv:
        worker.terminate()
    if "leaves" in sys.argv:
        os._exit(1)
signal.signal(signal.SIGTERM, answer)
worker = subprocess.Popen([sys.executable, "train.py"], start_new_session=True)
worker.wait()
""",
    "run.sh": "#!/bin/sh\npython3 train.py\necho went on\n",
}
SAVED = "saved after 1 signal, loader alive"


@unittest.skipUnless((PROC / "self").exists(), "without /proc the whole group is signalled")
class NoticeToProcessesTest(unittest.TestCase):
    def stop(self, script, proc=PROC):
        """Runs the script until it is armed, gives the notice, and returns all that it printed."""
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        for name, text in PROGRAMS.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        output = []
        env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        process = Process(["bash", "-c", script], folder, env, output.append, proc)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        until((folder / "armed").exists)
        process.terminate()
        until(lambda: output[-1:] == [b""])
        process.wait()
        until(lambda: not process.has_survivors())
        return b"".join(output).decode()

    def assert_each_saves(self, *scripts):
        for script in scripts:
            with self.subTest(script):
                output = self.stop(script)
                self.assertIn(SAVED, output)
                self.assertNotIn("went on", output)

    def test_the_trainer_alone_is_told_through_any_chain_of_shells(self):
        self.assert_each_saves(
            "exec python3 train.py",
            "python3 train.py; echo went on",
            "sh -c './run.sh; echo went on' || echo went on",
            "(python3 train.py; echo went on) & sleep 600 & wait; echo went on",
            'env -i PATH="$PATH" setsid ./run.sh; echo went on',
            "timeout 600 ./run.sh; echo went on",
            "while true; do python3 train.py; echo went on; done",
        )

    def test_its_pipes_outlast_its_save(self):
        self.assert_each_saves(
            "python3 train.py 2>&1 | tee log | cat; echo went on",
            './run.sh | while read -r line; do echo "$line"; done; echo went on',
            "yes | python3 train.py | tee log; echo went on",
            "exec > >(tee log) 2>&1; python3 train.py; echo went on",
            "python3 wrapper.py python3 train.py > >(tee log); echo went on",
        )

    def test_a_wrapper_that_does_not_pass_it_on_is_no_obstacle(self):
        self.assert_each_saves(
            "python3 wrapper.py python3 train.py",
            "python3 wrapper.py ./run.sh | cat; echo went on",
            "python3 launcher.py leaves | cat; echo went on",
        )

    def test_a_launcher_that_passes_it_on_is_left_to(self):
        self.assert_each_saves("python3 launcher.py forwards; echo went on")

    def test_a_shells_trap_runs_after_the_save(self):
        for script in (
            "trap 'echo trapped; exit' TERM; python3 train.py; echo went on",
            "trap 'echo trapped' EXIT; python3 train.py; echo went on",
            "trap 'kill $!; wait; echo trapped; exit' TERM; python3 train.py & wait; echo went on",
            "trap 'kill -USR1 $!; wait; echo trapped' TERM; python3 train.py SIGUSR1 & wait",
        ):
            with self.subTest(script):
                self.assertRegex(self.stop(script), f"(?s){SAVED}.*trapped\n$")

    def test_programs_that_do_not_handle_it_just_end(self):
        script = "python3 wrapper.py sh -c 'touch armed; sleep 600' | cat; echo went on"
        self.assertNotIn("went on", self.stop(script))

    def test_without_proc_the_whole_group_is_told(self):
        output = self.stop("python3 train.py; echo went on", proc=Path("/no/proc"))
        self.assertIn("saved after 1 signal", output)
        self.assertNotIn("went on", output)
