"""Tells a script's trainers apart, so that each is given only a save that it wrote."""

from __future__ import annotations

import dataclasses
import dis
import hashlib
import itertools
import linecache
import os
import re
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, Iterator, Mapping, NamedTuple

from respot_hook import Unsupported
from respot_hook.agent import agent

# These draw new settings after a preemption, or keep each trial's saves themselves.
_SEARCHES = re.compile(r"(optuna|ray|hyperopt|keras_tuner|wandb\.agents)\b|.*lightning.*\.tuner\.")
# A run that is made longer is still the same run.
_LENGTHS = re.compile(r"epochs|max_steps|total_steps|training_steps|workers|rank")
# What a launcher or a shell sets, and may set otherwise on the next machine.
_PASSING_VARIABLES = re.compile(r"RANK|WORLD|PORT|ADDR|HOST|_ID|PID|PWD|SHLVL|^(_$|TORCH|RESPOT_)")
# A script that calls `fit` more often than this uses it as one step of a loop of its own.
MOST_TRAINERS = 50
_MOST_ITEMS, _MOST_DEPTH = 100, 4

_trainers = itertools.count(1)


class Identity(NamedTuple):
    """
    `model` covers what must be the same for a save to be this trainer's: the layers, the numeric
    settings, and the values of the loops around it. `place` covers what else tells trainers apart,
    and may also change for no good reason, as a folder that is named by the time does.
    """

    framework: str
    model: str
    place: str


def identify(framework: str, layers: str, settings: Mapping[str, Any], *place: Any) -> Identity:
    """Call it from the script's own call of the trainer."""
    frames = [frame for frame, _ in traceback.walk_stack(None)]
    if any(_SEARCHES.match(frame.f_globals.get("__name__", "")) for frame in frames):
        raise Unsupported("this trainer is a trial of a search")
    if next(_trainers) > MOST_TRAINERS:
        raise Unsupported(f"the script has run {MOST_TRAINERS} trainers already")
    numbers = sorted(
        (str(name), value)
        for name, value in settings.items()
        if type(value) in (int, float) and not _LENGTHS.search(str(name))
    )
    own = [
        frame
        for frame in frames
        if not re.search(r"-packages/|/lib/python|/respot_hook/|^<frozen", frame.f_code.co_filename)
    ]
    loops = [loop for frame in own for loop in _loop_values(frame)]
    if not all(any(value is not None for value in loop) for loop in loops):
        raise Unsupported("nothing that it can read tells the rounds of the script's loop apart")
    words = [
        word
        for word in sys.argv
        if word not in agent().resume_words and not re.match(r"--(local|node)[-_]rank", word)
    ]
    calls = [_call_in(frame) for frame in own]
    return Identity(
        framework, digest(layers, numbers, loops), digest(place, calls, words, _own_variables())
    )


def digest(*parts: Any) -> str:
    """Without addresses in memory, or the agent's folder, which another machine may move."""
    text = re.sub(r" at 0x\w+", "", repr(parts).replace(str(agent().workdir.parent), ""))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _call_in(frame: FrameType) -> Any:
    """By its text and not its line, so that the script may be edited elsewhere."""
    code = frame.f_code
    lines = [line.strip() for line in linecache.getlines(code.co_filename)[: frame.f_lineno]]
    given = [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]
    plain = [str(value) for value in given if isinstance(value, (int, float, str, os.PathLike))]
    return lines[-1:], lines and lines.count(lines[-1]), plain


def _own_variables() -> list[str]:
    """Those that the task's command has set, as in `SEED=1 python train.py`."""
    started_with = Path("/proc/self/environ")
    words = os.fsdecode(started_with.read_bytes()).split("\0") if started_with.exists() else []
    return sorted(
        word
        for word in words
        if word.partition("=")[0] not in agent().inherited_variables
        and not _PASSING_VARIABLES.search(word.partition("=")[0])
    )


def _loop_values(frame: FrameType) -> list[list[Any]]:
    """Of each `for` loop that the call is in. Other variables may hold times and the like."""
    loops: list[list[Any]] = []
    is_target = False
    for each in dis.get_instructions(frame.f_code):
        if each.opname == "FOR_ITER":
            is_target = each.offset < frame.f_lasti < each.argval
            loops += [[]] * is_target
        elif is_target and each.opname.startswith("STORE_"):
            names = each.argval if isinstance(each.argval, tuple) else [each.argval]
            loops[-1].extend(_readable(frame.f_locals.get(name)) for name in names)
        elif not each.opname.startswith(("UNPACK_", "EXTENDED_ARG")):
            is_target = False
    return loops


def _readable(value: Any, depth: int = 0) -> Any:
    """None for an object of which nothing is sure to be the same in the next process."""
    if isinstance(value, (int, float, str, bytes, os.PathLike, type)):
        return str(value)
    if hasattr(value, "tolist"):
        return digest(value.tolist())
    parts = [_readable(part, depth + 1) for part in _parts_of(value) if depth < _MOST_DEPTH]
    return parts if any(part is not None for part in parts) else None


def _parts_of(value: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(value) or type(value).__name__.endswith("Namespace"):
        value = getattr(value, "__dict__", None)
    if isinstance(value, Mapping):
        value = list(value.values())
    return itertools.islice(value if isinstance(value, (list, tuple)) else (), _MOST_ITEMS)
