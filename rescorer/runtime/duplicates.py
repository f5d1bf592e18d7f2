"""Finds the lines of a text that repeat an earlier line of their group."""

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import load_uint64, tiered_kernel

_MULTIPLIER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def first_equals(data: Array, ends: Array, groups: Array) -> Array:
    """Return for each line the number of the first one that has the same bytes and group.

    Lines are compared by 64-bit hashes, of which two in a batch are equal by chance less than once
    in a billion batches.
    """
    hashes, firsts = np.empty(len(ends), np.uint64), np.empty(len(ends), np.int64)
    table = np.full(1 << (4 * len(ends)).bit_length(), -1, np.int32)
    _first_equals(data, ends, groups, table, hashes, firsts)
    return firsts


@tiered_kernel
def _first_equals(
    data: Array, ends: Array, groups: Array, table: Array, hashes: Array, firsts: Array
) -> None:
    start = 0
    for line in range(len(ends)):
        end = ends[line]
        hashed = (np.uint64(groups[line]) << _HALF) + np.uint64(end - start)
        for position in range(start, end, 8):
            # The shift drops the bytes past the line's end.
            unused = np.uint64(8 * max(position + 8 - end, 0))
            hashed = hashed * _MULTIPLIER
            hashed ^= (hashed >> _HALF) ^ (np.uint64(load_uint64(data, position)) << unused)
        slot = np.int64(hashed * _MULTIPLIER >> _HALF) & (len(table) - 1)
        while table[slot] >= 0 and hashes[table[slot]] != hashed:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = line
        hashes[line], firsts[line], start = hashed, table[slot], end + 1
