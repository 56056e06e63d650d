"""Saves a step and waits to be preempted. Given that step back, it saves the next and ends."""

import sys
import time
from pathlib import Path

resumed = sys.argv[1:]
step = int(Path(resumed[0], "weights").read_text()) + 1 if resumed else 1
folder = Path("out", f"step-{step}")
folder.mkdir(parents=True)
(folder / "weights").write_text(str(step))
(folder / "DONE").touch()
print(f"saved {folder}")
while not resumed:
    time.sleep(60)
