"""What a training loop can ask of respot. Outside respot, it does nothing."""

import os
import sys


def should_save() -> bool:
    """Whether to save now, because the machine is about to go or the last save is getting old.

    Call it on every rank after each optimizer step, and finish the save before the next call. All
    ranks get the same answer. If the machine is going, that next call does not return.
    """
    if "RESPOT_HOOK" not in os.environ:
        return False
    folder = os.path.join(os.environ["RESPOT_HOOK"], "python")
    if folder not in sys.path:  # This copy was installed, and the script has replaced PYTHONPATH.
        sys.path.append(folder)
    from respot_hook import loop

    return loop.should_save()
