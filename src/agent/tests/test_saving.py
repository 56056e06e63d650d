"""When the agent asks for a save, by a clock and a hook that the tests move."""

import unittest
from types import SimpleNamespace

from respot_agent.hooking.saving import UNANSWERED_SECONDS, Saving, Uploads, interval


class FakeHook:
    def __init__(self, *statuses, is_watched=False):
        self.told, self.is_watched, self.request = list(statuses), is_watched, None

    def statuses(self):
        return self.told

    def is_file_watched(self):
        return self.is_watched

    def is_file_unanswered(self):
        return self.is_watched and self.request not in (None, "signalled")

    def ask(self, word):
        self.request = word

    def withdraw(self, word=None):
        self.request = word


class SavingTest(unittest.TestCase):
    def saving(self, hook, every=None, member=0):
        self.now, self.said, self.uploads = 1000, [], Uploads()
        orders = SimpleNamespace(member=member, save_every_seconds=every, loss_seconds=20_000)
        return Saving(hook, orders, lambda: self.uploads, self.said.append, lambda: self.now)

    def asks_after(self, saving, hook, seconds):
        self.now += seconds
        saving.tick()
        return hook.request is not None

    def stop(self, hook):
        """The outcome, and the share of the time that it took."""
        shares = [0]

        def share_used():
            shares.append(shares[-1] + 0.25)
            return shares[-1]

        return self.saving(hook).save_before_stop(share_used), shares[-1]

    def test_the_interval_is_youngs_within_what_the_uplink_can_do(self):
        self.assertEqual(interval(25, 0, 20_000), 1000)
        self.assertEqual(interval(25, 900, 20_000), 1800)
        self.assertEqual(interval(0.001, 0, 20_000), 60)

    def test_the_timer_counts_from_the_last_save_whoever_asked_for_it(self):
        hook = FakeHook({"saveSeconds": 25, "tellsOfSaves": True})
        saving = self.saving(hook)
        for _ in range(5):
            self.assertFalse(self.asks_after(saving, hook, 999))
            hook.told[0]["savedAt"] = self.now
        self.assertTrue(self.asks_after(saving, hook, 1000))
        hook.told[0]["served"] = hook.request
        self.assertFalse(self.asks_after(saving, hook, 1))

    def test_a_loops_own_saves_are_seen_by_the_mirror(self):
        hook = FakeHook({})
        saving = self.saving(hook, every=100)
        for _ in range(5):
            self.assertFalse(self.asks_after(saving, hook, 99))
            self.uploads = Uploads(self.now)
        self.assertTrue(self.asks_after(saving, hook, 100))

    def test_neither_a_deaf_command_nor_a_later_machine_is_timed(self):
        for hook, member in ((FakeHook(), 0), (FakeHook({}), 1)):
            saving = self.saving(hook, every=1, member=member)
            self.assertFalse(any(self.asks_after(saving, hook, 10) for _ in range(3)))

    def test_a_file_that_is_left_there_is_taken_back_for_good(self):
        hook = FakeHook(is_watched=True)
        saving = self.saving(hook, every=1)
        steps = (0, 1, UNANSWERED_SECONDS + 1, 100)
        asked = [self.asks_after(saving, hook, seconds) for seconds in steps]
        self.assertEqual(asked, [False, True, False, False])
        self.assertIn("RESPOT_SAVE_FILE", self.said[0])

    def test_the_signal_waits_for_every_rank_or_for_as_long_as_may_help(self):
        holds, saves = {"isHolding": True}, {"isSaving": True}
        self.assertEqual(self.stop(FakeHook(holds, holds)), ("SAVED", 0))
        self.assertEqual(self.stop(FakeHook(holds, saves)), ("STILL_SAVING", 1))
        self.assertEqual(self.stop(FakeHook({})), ("NO_ANSWER", 1))
        self.assertEqual(self.stop(FakeHook({"hasHandler": True})), ("NO_ANSWER", 0.5))
        self.assertEqual(self.stop(FakeHook()), (None, 0))
