"""CRC32C, the one checksum that every object has, and that can be put together from parts'.

Python has none, so this calls that of e2fsprogs, which Google's Linux images need for their own
disks. Elsewhere, as on macOS, it divides with Python's integers, which is several times slower.

A value here is a polynomial over GF(2) whose lowest bit is its highest term.
"""

from __future__ import annotations

import base64
import ctypes
from functools import lru_cache
from typing import Callable, Iterable

_POLYNOMIAL = 0x82F63B78
_ONES = 0xFFFFFFFF


def of(data: bytes, before: int = 0) -> int:
    """The checksum of `data`, following bytes whose checksum is `before`."""
    return _divide(before ^ _ONES, data, len(data)) ^ _ONES


def of_blocks(blocks: Iterable[bytes]) -> int:
    crc = 0
    for block in blocks:
        crc = of(block, crc)
    return crc


def joined(parts: Iterable[tuple[int, int]]) -> int:
    """The checksum of consecutive parts, from each one's checksum and size."""
    whole = 0
    for crc, size in parts:
        whole = _times(whole, _power(8 * size)) ^ crc
    return whole


def text(crc: int) -> str:
    """As Cloud Storage writes it."""
    return base64.b64encode(crc.to_bytes(4, "big")).decode()


def from_text(stored: str) -> int:
    return int.from_bytes(base64.b64decode(stored), "big")


def divide_in_python(crc: int, data: bytes, size: int) -> int:
    """Folds the first half of the bits onto the second, until few are left."""
    value, bits = int.from_bytes(data, "little") ^ crc, 8 * size
    while bits > 128:
        cut = (bits - 32) // 2
        bits -= cut
        head, value, factor = value & ((1 << cut) - 1), value >> cut, _power(bits)
        for term in range(32):
            if factor >> term & 1:
                value ^= head << (bits - cut - 31 + term)
    for _ in range(bits):
        value = _times_x(value)
    return value


def _times_x(value: int) -> int:
    return value >> 1 ^ (_POLYNOMIAL if value & 1 else 0)


def _times(a: int, b: int) -> int:
    product = 0
    for bit in reversed(range(32)):
        if a >> bit & 1:
            product ^= b
        b = _times_x(b)
    return product


@lru_cache(maxsize=1024)
def _power(exponent: int) -> int:
    if exponent == 0:
        return 1 << 31
    half = _power(exponent // 2)
    return _times_x(_times(half, half)) if exponent & 1 else _times(half, half)


def _fastest() -> Callable[[int, bytes, int], int]:
    try:
        divide = ctypes.CDLL("libext2fs.so.2").ext2fs_crc32c_le
    except OSError:
        return divide_in_python
    divide.argtypes = (ctypes.c_uint32, ctypes.c_char_p, ctypes.c_size_t)
    divide.restype = ctypes.c_uint32
    return divide


_divide = _fastest()
