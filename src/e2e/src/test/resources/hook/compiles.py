"""Compiles a function with torch and one with JAX, and says how many each found in its cache."""

import os
import time

import jax
import torch
from torch._dynamo.utils import counters

hits = []
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.monitoring.register_event_listener(lambda event, **_: hits.append(event.endswith("cache_hits")))
jax.jit(lambda number: number * number + 1)(2.0)
torch.compile(lambda numbers: numbers.sin() + 1)(torch.ones(4))
print(f"torch found {counters['inductor']['fxgraph_cache_hit']} and JAX found {sum(hits)}")
time.sleep(600 if os.environ["RESPOT_ATTEMPT"] == "1" else 0)
