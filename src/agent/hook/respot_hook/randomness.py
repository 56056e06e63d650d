"""The random generators that decide a run's batches and dropout, to note and to put back."""

from __future__ import annotations

import base64
import functools
import random
import struct
import sys
import weakref
from typing import Any, Dict, Iterable, Iterator

State = Dict[str, Any]

# Starting a loader's workers draws a number, and one that keeps them starts them only once. So
# which loaders have started is part of the state.
_started: weakref.WeakSet[Any] = weakref.WeakSet()
_started_before_resume: list[str] = []


def capture(loaders: Iterable[Any] = (), with_gpu: bool = False) -> State:
    """Cheap enough to call for every batch, without the GPU."""
    state: State = {"python": random.getstate()}
    if "numpy.random" in sys.modules:
        state["numpy"] = sys.modules["numpy.random"].get_state()
    for name, generator in _generators(loaders, with_gpu):
        state[name] = generator.get_state()
    state["started"] = [*map(_name_of, _started), *_started_before_resume]
    return state


def restore(state: State, loaders: Iterable[Any] = ()) -> None:
    random.setstate(state["python"])
    if "numpy" in state:
        __import__("numpy.random").random.set_state(state["numpy"])
    for name, generator in _generators(loaders, "torch gpu" in state):
        if name in state:
            generator.set_state(state[name])
    _started_before_resume[:] = state["started"]
    for name in map(_name_of, _started):
        if name in _started_before_resume:
            _started_before_resume.remove(name)


def to_json(state: State) -> State:
    version, words, gauss = state["python"]
    stored = {"python": [version, _pack(words), gauss], "started": state["started"]}
    if "numpy" in state:
        kind, words, *rest = state["numpy"]
        stored["numpy"] = [kind, _pack(words.tolist()), *rest]
    tensors = {name: value for name, value in state.items() if name.startswith("torch")}
    return {**stored, **{name: _text(bytes(value.tolist())) for name, value in tensors.items()}}


def from_json(stored: State) -> State:
    version, words, gauss = stored["python"]
    state = {"python": (version, _unpack(words), gauss), "started": stored["started"]}
    if "numpy" in stored:
        kind, words, *rest = stored["numpy"]
        state["numpy"] = (kind, _unpack(words), *rest)
    for name in stored:
        if name.startswith("torch") and "torch" in sys.modules:
            torch, data = sys.modules["torch"], list(base64.b64decode(stored[name]))
            state[name] = torch.tensor(data, dtype=torch.uint8, device="cpu")
    return state


def stop_workers() -> None:
    """Then each loader starts them anew, or not, as the state that is restored next says."""
    for loader in _started:
        loader._iterator = None
    _started.clear()


@functools.lru_cache(maxsize=None)
def watch_loaders() -> None:
    loader_class = sys.modules["torch.utils.data"].DataLoader
    iterate = loader_class.__iter__

    @functools.wraps(iterate)
    def __iter__(loader: Any) -> Any:
        if loader.persistent_workers and loader.num_workers > 0 and loader._iterator is None:
            if _name_of(loader) in _started_before_resume:
                state = capture([loader])
                loader._iterator = loader._get_iterator()
                _started.add(loader)
                restore(state, [loader])
            _started.add(loader)
        return iterate(loader)

    loader_class.__iter__ = __iter__


def _name_of(loader: Any) -> str:
    return f"{type(loader.dataset).__name__} {type(loader.sampler).__name__} {loader.batch_size}"


def _generators(loaders: Iterable[Any], with_gpu: bool) -> Iterator[tuple[str, Any]]:
    torch = sys.modules.get("torch")
    if torch is None:
        return
    yield "torch", torch.default_generator
    if with_gpu and torch.cuda.is_initialized():
        yield "torch gpu", torch.cuda.default_generators[torch.cuda.current_device()]
    parts = [(f"torch loader {index}", loader) for index, loader in enumerate(loaders)]
    for name, part in parts:
        if isinstance(getattr(part, "generator", None), torch.Generator):
            yield name, part.generator
        for inner in ("sampler", "batch_sampler"):
            if getattr(part, inner, None) is not None and name.count(".") < 4:
                parts.append((f"{name}.{inner}", getattr(part, inner)))


def _pack(words: list[int]) -> str:
    return _text(struct.pack(f"<{len(words)}I", *words))


def _unpack(text: str) -> tuple[int, ...]:
    data = base64.b64decode(text)
    return struct.unpack(f"<{len(data) // 4}I", data)


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
