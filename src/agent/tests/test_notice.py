"""What depends on time, or on a real container, with neither."""

import unittest
from dataclasses import replace
from signal import SIGCONT, SIGSTOP, SIGTERM

from respot_agent.command.family import Relative
from respot_agent.command.notice import GRACE_SECONDS, TRAP_SECONDS, Notice

INIT = Relative(1, 0, "docker-init", handles_sigterm=True)
LAUNCHER = Relative(2, 1, "python3", handles_sigterm=True)
TRAINER = Relative(3, 2, "python3", handles_sigterm=True)
ORPHAN = replace(TRAINER, parent=1)


class NoticeTest(unittest.TestCase):
    def setUp(self):
        self.notice = Notice()

    def at(self, now, *members):
        return self.notice.advance(list(members), now)

    def test_a_containers_init_is_held_until_the_last_orphan_has_ended(self):
        self.assertEqual(self.at(0, INIT, LAUNCHER, TRAINER), [(1, SIGSTOP)])
        self.assertEqual(self.at(0, INIT, LAUNCHER, TRAINER), [(2, SIGTERM)])
        self.assertEqual(self.at(1, INIT, ORPHAN), [])
        self.assertEqual(self.at(1 + GRACE_SECONDS, INIT, ORPHAN), [(3, SIGTERM)])
        self.assertEqual(self.at(20, INIT, ORPHAN), [])
        self.assertEqual(self.at(21, INIT), [(1, SIGTERM), (1, SIGCONT)])

    def test_a_live_launchers_workers_are_never_told(self):
        self.assertEqual(self.at(0, LAUNCHER, TRAINER), [(2, SIGTERM)])
        self.assertEqual(self.at(100, LAUNCHER, TRAINER), [])

    def test_a_launcher_of_ranks_is_passed_by_and_told_last(self):
        ranks = [replace(TRAINER, pid=3 + rank, local_rank=str(rank)) for rank in range(2)]
        loader = Relative(9, 3, "python3", handles_sigterm=True, local_rank="0")
        self.assertEqual(self.at(0, LAUNCHER, *ranks, loader), [(3, SIGTERM), (4, SIGTERM)])
        self.assertEqual(self.notice.ranks, {2: [3, 4]})
        self.assertEqual(self.at(100, LAUNCHER, ranks[0], loader), [])
        self.assertEqual(self.at(101, LAUNCHER), [(2, SIGTERM), (2, SIGCONT)])

    def test_a_first_rank_that_has_started_the_others_is_no_launcher(self):
        self.assertEqual(self.at(0, LAUNCHER, replace(TRAINER, local_rank="1")), [(2, SIGTERM)])

    def test_loaders_that_are_left_behind_end_at_once_but_a_new_writer_may_finish(self):
        loader, writer = Relative(4, 3, "python3"), Relative(5, 1, "python3")
        self.assertEqual(self.at(0, TRAINER, loader), [(3, SIGTERM)])
        self.assertEqual(self.at(1, replace(loader, parent=1), writer), [(4, SIGTERM)])
        self.assertEqual(self.at(100, writer), [])

    def test_a_trap_that_does_not_stop_its_job_is_not_waited_for_for_ever(self):
        shell = Relative(2, 1, "bash", handles_sigterm=True)
        job = Relative(3, 2, "python3", in_background=True)
        self.assertEqual(self.at(0, shell, job), [(2, SIGTERM)])
        self.assertEqual(self.at(0, shell, job), [])
        self.assertEqual(self.at(TRAP_SECONDS, shell, job), [(3, SIGTERM)])

    def test_a_wrapper_is_not_held_for_a_helper_that_ends_only_after_it(self):
        wrapper, tracker = Relative(2, 1, "python3"), Relative(4, 2, "python3", False, True)
        self.assertEqual(self.at(0, wrapper, TRAINER, tracker), [(2, SIGSTOP)])
        self.assertEqual(self.at(0, wrapper, TRAINER, tracker), [(3, SIGTERM), (4, SIGTERM)])
        self.assertEqual(self.at(1, wrapper, tracker), [(2, SIGTERM), (2, SIGCONT)])

    def test_a_later_stage_is_told_only_if_it_outlasts_the_first(self):
        first = Relative(2, 1, "python3", handles_sigterm=True, writes=frozenset({7}))
        second = Relative(3, 1, "node", handles_sigterm=True, reads=7)
        self.assertEqual(self.at(0, first, second), [(2, SIGTERM)])
        self.assertEqual(self.at(20, first, second), [])
        self.assertEqual(self.at(21, second), [])
        self.assertEqual(self.at(21 + GRACE_SECONDS, second), [(3, SIGTERM)])
