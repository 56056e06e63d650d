"""Python runs this at every start, since the agent puts its folder first in PYTHONPATH.

It imports nothing, and only waits for the script to import a framework. Any version of Python must
be able to read it, so its types are comments.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

# The module whose import completes each framework's trainer, and the hook's file for it.
FRAMEWORKS = {
    "transformers.trainer": "huggingface",
    "lightning.pytorch.trainer.trainer": "lightning",
    "pytorch_lightning.trainer.trainer": "lightning",
    "keras": "keras",
}


class FrameworkFinder:
    """Leaves the finding to the others, and attaches the hook once the module has run."""

    def find_spec(self, name, path=None, target=None):
        # type: (str, object, object) -> object
        if name not in FRAMEWORKS:
            return None
        for finder in sys.meta_path:
            find = (
                None if isinstance(finder, FrameworkFinder) else getattr(finder, "find_spec", None)
            )
            spec = find(name, path, target) if find else None
            if spec is not None:
                if hasattr(spec.loader, "get_source") and not isinstance(spec.loader, type):
                    spec.loader.exec_module = _attaching(spec.loader.exec_module, name)
                return spec
        return None


def _attaching(execute, name):
    # type: (Any, str) -> Any
    def exec_module(module):
        # type: (Any) -> None
        execute(module)
        if module.__name__ == name:  # A zip file's loader serves all of its modules.
            from respot_hook import attach

            attach(FRAMEWORKS[name], module)

    return exec_module


def _run_the_one_that_this_hides():
    # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    own = sys.modules.pop("sitecustomize")
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)
        # The hook's folder goes last, so that it hides none of the script's own modules.
        sys.path.append(here)


if sys.version_info >= (3, 8) and "RESPOT_HOOK" in os.environ:  # noqa: UP036
    sys.meta_path.insert(0, FrameworkFinder())  # type: ignore[arg-type]
_run_the_one_that_this_hides()
