"""How a family's processes stand to one another at one moment: by descent, and by pipes."""

from __future__ import annotations

from respot_agent.command.family import Relative

SHELLS = frozenset({"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"})
# These handle SIGTERM only to pass it on, and may pass it to a whole process group.
RELAYS = frozenset({"docker-init", "tini", "tini-static", "dumb-init", "timeout"})


def only_runs_others(process: Relative) -> bool:
    return process.program in SHELLS or process.program in RELAYS


def acts_on_sigterm(process: Relative) -> bool:
    return process.handles_sigterm and not only_runs_others(process)


class Tree:
    def __init__(self, members: list[Relative]) -> None:
        pids = {each.pid for each in members}
        self.roots = [each for each in members if each.parent not in pids]
        self._children: dict[int, list[Relative]] = {}
        for each in members:
            self._children.setdefault(each.parent, []).append(each)

    def children(self, process: Relative) -> list[Relative]:
        return self._children.get(process.pid, [])

    def branch(self, process: Relative) -> list[Relative]:
        """The process, and then all that descend from it."""
        branch = [process]
        for each in branch:
            branch.extend(self.children(each))
        return branch

    def ranks_of(self, process: Relative) -> list[Relative]:
        """Of a launcher such as torchrun. A first rank that starts the others is no launcher."""
        ranks = [each for each in self.children(process) if each.local_rank is not None]
        is_launcher = process.local_rank is None and any(each.local_rank == "0" for each in ranks)
        return ranks if is_launcher and acts_on_sigterm(process) else []

    def may_save(self, process: Relative) -> bool:
        """Whether a program in its branch would act on SIGTERM, and not merely die of it."""
        return any(acts_on_sigterm(each) for each in self.branch(process))

    def serves_a_pipeline(self, process: Relative, siblings: list[Relative]) -> bool:
        """A pipeline's trainer is its first stage that may save, or else its very first."""
        before = self._upstream(process, siblings)
        if self.may_save(process):
            return any(self.may_save(stage) for stage in before)
        return bool(before) or any(
            self.may_save(stage) and process in self._upstream(stage, siblings)
            for stage in siblings
        )

    def _upstream(self, process: Relative, siblings: list[Relative]) -> list[Relative]:
        stages = [process]
        for stage in stages:
            if stage.reads is not None:
                stages.extend(
                    other
                    for other in siblings
                    if other not in stages
                    and any(stage.reads in each.writes for each in self.branch(other))
                )
        return stages[1:]
