import random
import unittest

from respot_agent.cloud import crc32c


def bit_by_bit(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


class Crc32cTest(unittest.TestCase):
    def setUp(self):
        chance = random.Random(1)
        sizes = [*range(40), 1000, 4099]
        self.samples = [bytes(chance.randrange(256) for _ in range(size)) for size in sizes]

    def test_gives_the_standard_check_value_as_cloud_storage_writes_it(self):
        self.assertEqual(crc32c.text(crc32c.of(b"123456789")), "4waSgw==")

    def test_both_ways_to_divide_agree_with_the_definition(self):
        for data in self.samples:
            in_python = crc32c.divide_in_python(0xFFFFFFFF, data, len(data)) ^ 0xFFFFFFFF
            self.assertEqual((crc32c.of(data), in_python), (bit_by_bit(data),) * 2)

    def test_parts_give_the_checksum_of_the_whole(self):
        whole = bit_by_bit(b"".join(self.samples))
        self.assertEqual(crc32c.joined((crc32c.of(p), len(p)) for p in self.samples), whole)
        self.assertEqual(crc32c.of_blocks(self.samples), whole)
