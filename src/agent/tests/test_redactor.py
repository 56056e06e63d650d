import random
import unittest

from respot_agent.base.redactor import Redactor

KEY = '{\n  "private_key": "MIIEvQIBADANBg",\n  "id": 7\n}\n'


def redactor(*values):
    made = Redactor()
    for value in values:
        made.add(value)
    return made


def stream(values, reads):
    hiding = redactor(*values)
    return b"".join(hiding.hide_in_stream(data) for data in [*filter(None, reads), b""])


class RedactorTest(unittest.TestCase):
    def test_every_copy_of_a_value_is_masked(self):
        hidden = redactor("hf_a.c\n").hide(b"hf_a.c, hf_abc and 'hf_a.c'")
        self.assertEqual(hidden, b"[secret], hf_abc and '[secret]'")

    def test_an_empty_value_masks_nothing(self):
        self.assertEqual(stream(["", " \n"], [b"a b\n"]), b"a b\n")

    def test_a_long_line_of_a_value_is_masked_on_its_own(self):
        self.assertEqual(redactor(KEY).hide(b'{ "private_key": "MIIEvQIBADANBg",'), b"{ [secret]")

    def test_a_mask_is_not_masked_again(self):
        self.assertEqual(redactor("password", "secret").hide(b"password"), b"[secret]")

    def test_a_value_that_begins_with_another_is_masked_whole_across_reads(self):
        self.assertEqual(stream(["user", "user:pass"], [b"a user", b":pass"]), b"a [secret]")

    def test_only_what_may_begin_a_value_is_held_back(self):
        hiding = redactor("hf_token")
        self.assertEqual(hiding.hide_in_stream(b"loss 1\n"), b"loss 1\n")
        self.assertEqual(hiding.hide_in_stream(b"using hf_"), b"using ")
        self.assertEqual(hiding.hide_in_stream(b""), b"hf_")

    def test_how_the_output_is_split_makes_no_difference(self):
        dice = random.Random(1)
        for _ in range(3000):
            values = ["".join(dice.choices("abc", k=dice.randint(1, 5))) for _ in range(2)]
            reads = [bytes(dice.choices(b"abc", k=dice.randint(1, 4))) for _ in range(6)]
            whole = redactor(*values).hide(b"".join(reads))
            self.assertEqual(stream(values, reads), whole, (values, reads))
