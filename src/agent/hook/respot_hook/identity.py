"""Tells a script's trainers apart, so that each is given only a save that it wrote."""

from __future__ import annotations

import dis
import hashlib
import linecache
import re
import sys
import traceback
from types import FrameType
from typing import Any, Iterator, Mapping, NamedTuple

from respot_hook import Unsupported
from respot_hook.agent import agent

# These draw new settings after a preemption, or keep each trial's saves themselves.
_SEARCHES = re.compile(r"(optuna|ray|hyperopt|keras_tuner|wandb\.agents)\b|.*lightning.*\.tuner\.")
# A run that is made longer is still the same run.
_LENGTHS = re.compile(r"epochs|max_steps|total_steps|training_steps|workers|rank")
_NUMBER_OR_TEXT = (int, float, str)


class Identity(NamedTuple):
    """
    `model` covers what must be the same for a save to fit: the layers and the numeric settings.
    `place` covers what tells folds and stages apart, and may also change for no good reason.
    """

    framework: str
    model: str
    place: str


def identify(framework: str, layers: str, settings: Mapping[str, Any], *place: Any) -> Identity:
    """Call it from the script's own call of the trainer."""
    frames = [frame for frame, _ in traceback.walk_stack(None)]
    if any(_SEARCHES.match(frame.f_globals.get("__name__", "")) for frame in frames):
        raise Unsupported("this trainer is a trial of a search")
    numbers = sorted(
        (str(name), value)
        for name, value in settings.items()
        if type(value) in (int, float) and not _LENGTHS.search(str(name))
    )
    calls = [
        (linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip(), *_loop_values(frame))
        for frame in frames
        if not re.search(r"-packages/|/lib/python|/respot_hook/", frame.f_code.co_filename)
    ]
    words = [
        word
        for word in sys.argv
        if word not in agent().resume_words and not re.match(r"--(local|node)[-_]rank", word)
    ]
    return Identity(framework, digest(layers, numbers), digest(place, calls, words))


def digest(*parts: Any) -> str:
    """Without addresses in memory, or the working directory, which another machine may move."""
    text = re.sub(r" at 0x\w+", "", repr(parts).replace(str(agent().workdir), ""))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _loop_values(frame: FrameType) -> Iterator[Any]:
    """Of the `for` loops that the call is in. Other variables may hold times and the like."""
    loop_end, is_target = 0, False
    for each in dis.get_instructions(frame.f_code):
        if each.opname == "FOR_ITER":
            loop_end, is_target = each.argval, each.offset < frame.f_lasti
        elif is_target and each.opname.startswith("STORE_") and frame.f_lasti < loop_end:
            names = each.argval if isinstance(each.argval, tuple) else [each.argval]
            values = (frame.f_locals.get(name) for name in names)
            yield from (value for value in values if isinstance(value, _NUMBER_OR_TEXT))
        elif not each.opname.startswith(("UNPACK_", "EXTENDED_ARG")):
            is_target = False
