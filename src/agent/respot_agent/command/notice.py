"""Decides which of a command's processes get SIGTERM, and when, so that the trainer can save.

The notice goes down from the top, and ends at the first program on each path that handles it: a
trainer's data loaders are that program's own business. The shells and wrappers on the way are held
with SIGSTOP, and get theirs when nothing is left below them. So none goes on to its next command,
passes on a second signal, or takes a container down with it.

A launcher of ranks is passed by too, since it would signal their loaders, and kill them after 30
seconds. It runs on while they all live, because they may need the store that it serves.
"""

from __future__ import annotations

from signal import SIGCONT, SIGSTOP, SIGTERM, Signals

from respot_agent.command.family import Relative
from respot_agent.command.tree import SHELLS, Tree, acts_on_sigterm, only_runs_others

# For a pipe to drain, or an orphan to show by ending that it has had the signal.
GRACE_SECONDS = 2
# For a shell's trap to stop, in its own way, a job that SIGTERM would only kill.
TRAP_SECONDS = 10


class Notice:
    def __init__(self) -> None:
        # By launcher. It must be held as soon as one of them ends, or it would stop the others.
        self.ranks: dict[int, list[int]] = {}
        # What a process starts after it was told is part of its answer, and is left alone.
        self._addressed: set[int] = set()
        self._held: set[int] = set()
        self._newly_held: set[int] = set()
        self._told: set[int] = set()
        self._deaf: set[int] = set()
        self._perhaps_told: set[int] = set()
        self._trapping: set[int] = set()
        self._serving: dict[int, bool] = {}
        self._waiting_since: dict[int, float] = {}
        self._signals: list[tuple[int, Signals]] = []
        self._now = 0.0
        self._is_saving = False

    def advance(self, members: list[Relative], now: float) -> list[tuple[int, Signals]]:
        """The signals to send, in order, given the family as it is after the previous ones."""
        tree = Tree(members)
        self._signals, self._now = [], now
        if not self._addressed:
            self._addressed = {each.pid for each in members}
        for each in members:
            if each.pid in self._newly_held:  # It may have forked just before it stopped.
                self._addressed.update(below.pid for below in tree.branch(each))
        self._newly_held = set()
        self._is_saving = any(
            each.pid in self._perhaps_told and acts_on_sigterm(each) for each in members
        )
        self._reach(tree, tree.roots, None)
        return self._signals

    def _reach(self, tree: Tree, siblings: list[Relative], parent: Relative | None) -> None:
        for each in siblings:
            if each.pid not in self._serving:
                serves = _drains(each, parent) or tree.serves_a_pipeline(each, siblings)
                self._serving[each.pid] = serves
        # A trainer that was orphaned is no sibling any more, and still writes to its pipe.
        is_busy = self._is_saving or not all(self._serving[each.pid] for each in siblings)
        for each in siblings:
            if each.pid in self._held:
                self._look_below(tree, each)
            elif each.pid in self._told:
                if each.pid in self._trapping and self._has_waited(each, TRAP_SECONDS):
                    self._reach(tree, tree.children(each), each)
            elif not _drains(each, parent) and self._is_due(tree, each, is_busy):
                self._meet(tree, each)

    def _is_due(self, tree: Tree, process: Relative, pipe_is_busy: bool) -> bool:
        if process.pid not in self._addressed:
            return False
        if self._serving[process.pid]:
            return not pipe_is_busy and self._has_waited(process, GRACE_SECONDS)
        if process.pid in self._perhaps_told and tree.may_save(process):
            return self._has_waited(process, GRACE_SECONDS)
        return True

    def _meet(self, tree: Tree, process: Relative) -> None:
        self._waiting_since.pop(process.pid, None)
        if _is_left_to_its_trap(tree, process):
            self._trapping.add(process.pid)
            self._tell(tree, process)
        elif tree.ranks_of(process):
            self.ranks[process.pid] = [rank.pid for rank in tree.ranks_of(process)]
            self._held.add(process.pid)
            self._look_below(tree, process)
        elif only_runs_others(process) or (not process.handles_sigterm and tree.may_save(process)):
            self._held.add(process.pid)
            self._newly_held.add(process.pid)
            # One grace is enough for the whole branch.
            self._perhaps_told.difference_update(each.pid for each in tree.branch(process))
            self._signals.append((process.pid, SIGSTOP))
        else:
            self._tell(tree, process)

    def _look_below(self, tree: Tree, process: Relative) -> None:
        children = tree.children(process)
        self._reach(tree, children, process)
        # A program's deaf helper, like multiprocessing's resource tracker, ends only after it.
        outlast_it = set() if only_runs_others(process) else self._deaf
        if all(_drains(each, process) or each.pid in outlast_it for each in children):
            self._held.remove(process.pid)
            self.ranks.pop(process.pid, None)
            self._tell(tree, process)
            self._signals.append((process.pid, SIGCONT))

    def _tell(self, tree: Tree, process: Relative) -> None:
        self._told.add(process.pid)
        self._signals.append((process.pid, SIGTERM))
        if process.ignores_sigterm:
            self._deaf.add(process.pid)
        elif process.handles_sigterm:
            self._perhaps_told.update(each.pid for each in tree.branch(process))

    def _has_waited(self, process: Relative, seconds: float) -> bool:
        return self._now - self._waiting_since.setdefault(process.pid, self._now) >= seconds


def _drains(process: Relative, parent: Relative | None) -> bool:
    """As after `exec > >(tee log)`: it ends only once its parent has."""
    return parent is not None and process.reads in parent.writes


def _is_left_to_its_trap(tree: Tree, process: Relative) -> bool:
    """A shell in `wait` runs its trap at once, which may know another way to ask for a save."""
    jobs = [each for each in tree.children(process) if not _drains(each, process)]
    is_waiting = bool(jobs) and all(job.in_background for job in jobs)
    has_trap = process.program in SHELLS and process.handles_sigterm
    return has_trap and is_waiting and not tree.may_save(process)
