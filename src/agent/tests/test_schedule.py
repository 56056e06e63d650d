import unittest

from respot_agent.mirror import batches, folder, schedule
from respot_agent.mirror.schedule import Uplink

MIB = 1 << 20


class ScheduleTest(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.uplink = Uplink(lambda: self.now)

    def send(self, megabytes, seconds):
        self.uplink.begin(int(megabytes * MIB))
        self.uplink.note_sent(int(megabytes * MIB))
        self.now += seconds * 10**9
        self.uplink.end(is_whole=True)

    def rounds(self, **megabytes):
        """The files are given oldest first."""
        changed = {
            path: folder.Version(age, size * MIB, age)
            for age, (path, size) in enumerate(megabytes.items())
        }
        planned = schedule.rounds(batches.plan(changed, set(), None), self.uplink)
        return [sorted(schedule.files(round_)) for round_ in planned]

    def test_the_newest_save_goes_alone_and_whole_and_lesser_files_go_together(self):
        self.assertEqual(
            self.rounds(model_1=900, a_7=1, a_8=1, model_2=900, optim_2=900),
            [["model_2", "optim_2"], ["model_1"], ["a_7", "a_8"]],
        )

    def test_the_rest_of_an_earlier_save_goes_first_if_only_that_can_arrive(self):
        self.send(100, seconds=1)
        self.assertEqual(self.rounds(model_1=200, model_2=900)[0], ["model_2"])
        self.uplink.lose_power_in(5)
        self.assertEqual(self.rounds(model_1=200, model_2=900)[0], ["model_1"])

    def test_other_files_never_go_before_a_save_that_looks_too_large(self):
        self.send(100, seconds=1)
        self.uplink.lose_power_in(5)
        self.assertEqual(self.rounds(samples_1=200, model_2=900)[0], ["model_2"])

    def test_a_link_that_has_slowed_is_taken_at_its_present_rate(self):
        self.send(100, seconds=1)
        self.uplink.begin(900 * MIB)
        self.uplink.note_sent(20 * MIB)
        self.now += 2 * 10**9
        self.uplink.lose_power_in(30)
        self.assertAlmostEqual(self.uplink.bytes_possible() / MIB, 300)

    def test_small_files_say_nothing_of_the_rate_or_of_a_saves_time(self):
        self.send(100, seconds=4)
        self.send(0.01, seconds=9)
        self.uplink.lose_power_in(30)
        self.uplink.lose_power_in(150)
        self.assertAlmostEqual(self.uplink.bytes_possible() / MIB, 750)
        self.assertEqual(self.uplink.save_seconds, 4)
