"""At SIGTERM the second rank fails at once, and the first takes 35 seconds to save."""

import os
import signal
import sys
import time

import torch

told = []
signal.signal(signal.SIGTERM, lambda *_: told.append(True))
batches = iter(torch.utils.data.DataLoader(range(10**6), num_workers=1))
torch.distributed.init_process_group("gloo")
torch.distributed.barrier()
print("training")
while os.environ["RESPOT_ATTEMPT"] == "1" and not told:
    time.sleep(0.05)
if told and os.environ["RANK"] != "0":
    sys.exit(143)
if told:
    time.sleep(35)
    print("saved, with its loader alive" if sum(next(batches) for _ in range(10)) == 45 else "")
