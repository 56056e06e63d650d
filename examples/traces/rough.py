"""Writes rough markets, where Spot comes and goes every hour or two. They are invented, and the
same on every run.

    python3 rough.py FOLDER tuning|held-out [MARKETS_OF_EACH_FAMILY]

Each market is a folder for `respot backtest --traces`. Tune the policy on the tuning set only. The
held-out set has other seeds, and five more families.
"""

from __future__ import annotations

import argparse
import json
import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

TICK_SECONDS = 600
TICKS_AN_HOUR = 3600 // TICK_SECONDS
# Twenty of the benchmark's deadlines, end to end.
TICKS = 20 * 311
REGIONS = ("us-central1", "europe-west4", "us-east4", "asia-northeast1")
LOWEST_USD = 10.0

# Draws the length of a spell in ticks, given the mean.
Spell = Callable[[random.Random, float], int]


def memoryless(rng: random.Random, mean: float) -> int:
    return 1 + int(math.log(1 - rng.random()) / math.log(1 - 1 / mean))


def lognormal(rng: random.Random, mean: float) -> int:
    sigma = 1.1
    return max(1, round(rng.lognormvariate(math.log(mean) - sigma**2 / 2, sigma)))


def pareto(rng: random.Random, mean: float) -> int:
    shape = 2.5
    return 1 + round((rng.paretovariate(shape) - 1) * (shape - 1) * (mean - 1))


def regular(rng: random.Random, mean: float) -> int:
    return max(1, round(rng.uniform(0.5, 1.5) * mean))


@dataclass(frozen=True)
class Family:
    zones: int
    spell: Spell = memoryless
    # The dearest Spot price can be this many times the lowest.
    spread: float = 1.2
    # A zone's mean outage is from one to two times this.
    out_hours: float = 1
    # So many zones, at random, keep their capacity for 8 to 24 hours at a time.
    calm_zones: int = 0
    # The share of the time for which a zone follows the spells of the whole market.
    together: float = 0
    # Every zone has calm days between its rough ones.
    calm_days: bool = False


TUNING = {
    "two-zones": Family(2),
    "four-zones": Family(4),
    "far-prices": Family(6, spread=2),
    "long-tails": Family(4, lognormal, spread=1.5),
    "one-calm-zone": Family(4, spread=1.8, calm_zones=1),
    "correlated": Family(4, spread=1.5, together=0.7),
    "short-outages": Family(2, spread=1.5, out_hours=0.3),
}
HELD_OUT = TUNING | {
    "one-zone": Family(1),
    "eight-zones": Family(8, pareto, spread=1.5, together=0.4),
    "regular": Family(3, regular, spread=2),
    "two-calm-zones": Family(5, lognormal, spread=2, calm_zones=2),
    "calm-days": Family(3, pareto, spread=1.5, calm_days=True),
}
SETS = {"tuning": TUNING, "held-out": HELD_OUT}


def spells(rng: random.Random, spell: Spell, zero_hours: float, one_hours: float) -> list[int]:
    """Spells of 0 and of 1 in turn, with these mean lengths."""
    data: list[int] = []
    while len(data) < TICKS:
        for flag, hours in ((0, zero_hours), (1, one_hours)):
            data += [flag] * spell(rng, hours * TICKS_AN_HOUR)
    return data[:TICKS]


def outages(rng: random.Random, family: Family, calm: bool = False) -> list[int]:
    """A 0 for each tick with Spot capacity, and a 1 for each without."""
    up_hours = rng.uniform(8, 24) if calm else rng.uniform(1, 2)
    return spells(rng, family.spell, up_hours, family.out_hours * rng.uniform(1, 2))


def splice(switch: list[int], at_zero: list[int], at_one: list[int]) -> list[int]:
    return [one if flag else zero for flag, zero, one in zip(switch, at_zero, at_one)]


def write_market(folder: Path, family: Family, rng: random.Random) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    on_demand = LOWEST_USD * rng.uniform(max(2, 1.25 * family.spread), 5)
    calm = rng.sample(range(family.zones), family.calm_zones)
    shared = outages(rng, family)
    days = spells(rng, memoryless, 24, 24)
    for index in range(family.zones):
        data = outages(rng, family, index in calm)
        if family.together:
            follows = spells(rng, memoryless, 24 * (1 - family.together), 24 * family.together)
            data = splice(follows, data, shared)
        if family.calm_days:
            data = splice(days, data, outages(rng, family, calm=True))
        prices = {
            "price": round(LOWEST_USD * rng.uniform(1, family.spread), 2),
            "on_demand_price": round(on_demand * rng.uniform(1, 1.1), 2),
        }
        trace = {"metadata": {"gap_seconds": TICK_SECONDS, "price_info": prices}, "data": data}
        zone = f"{REGIONS[index // 2]}-{'ab'[index % 2]}"
        (folder / f"{zone}.json").write_text(json.dumps(trace, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes rough markets for respot backtest.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("markets", type=int, nargs="?", default=1, help="of each family")
    args = parser.parse_args()
    for name, family in SETS[args.set].items():
        for number in range(1, args.markets + 1):
            market = f"{name}-{number}"
            write_market(args.folder / market, family, random.Random(f"{args.set} {market}"))


if __name__ == "__main__":
    main()
