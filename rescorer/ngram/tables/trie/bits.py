"""Numbers of any width up to 57 bits, packed without gaps with the lowest bit first."""

from typing import Any

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel, load_uint64

MAX_BITS = 57  # One 64-bit load holds this many bits, wherever in a byte they start.


@helper
def read_bits(data: Array, bit: Any, width: Any) -> Any:
    """Read the number of this width that starts at a bit. Eight bytes must follow its start."""
    return np.int64(load_uint64(data, bit >> 3) >> np.uint64(bit & 7) & np.uint64((1 << width) - 1))


@kernel
def unpack(data: Array, bit: int, stride: int, width: int, count: int) -> Array:
    """Read `count` numbers, which start at a bit and lie `stride` bits apart."""
    numbers = np.empty(count, np.int64)
    for n in range(count):
        numbers[n] = read_bits(data, bit + n * stride, width)
    return numbers


def pack(data: Array, bit: int, stride: int, numbers: Array) -> None:
    """Write numbers into bits that are still 0, so that `unpack` reads them back."""
    _pack(numbers.astype(np.uint64), data.view(np.uint64), int(bit), int(stride))


@kernel
def _pack(numbers: Array, words: Array, first_bit: int, stride: int) -> None:
    for n in range(len(numbers)):
        bit = first_bit + n * stride
        shift = np.uint64(bit & 63)
        words[bit >> 6] |= numbers[n] << shift
        # This is a shift by 64 - shift, in two steps, because a shift by 64 is undefined.
        overflow = numbers[n] >> np.uint64(1) >> (np.uint64(63) - shift)
        if overflow:
            words[(bit >> 6) + 1] |= overflow
