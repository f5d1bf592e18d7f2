"""Counts kinds of bytes in all the texts of a batch at once, with comparisons that vectorise."""

import numpy as np

from rescorer.plugin_api import Array
from rescorer.runtime.kernels import tiered_kernel
from rescorer.text.joined_lines import JoinedLines


def between(data: Array, first: str, last: str) -> Array:
    """Say which bytes are in a range of ASCII. A lower byte wraps around to a high number."""
    return data - np.uint8(ord(first)) <= ord(last) - ord(first)


def is_alphanumeric(data: Array) -> Array:
    return between(data | np.uint8(0x20), "a", "z") | between(data, "0", "9")


def count_by_line(lines: JoinedLines, is_counted: Array) -> Array:
    """Given a flag for each byte of the lines' data, return how many are set in each line."""
    counts = np.zeros(len(lines), np.int64)
    _count(is_counted.view(np.uint8), lines.ends, counts)
    return counts


@tiered_kernel
def _count(flags: Array, ends: Array, counts: Array) -> None:
    start = 0
    for line in range(len(ends)):
        own, count = flags[start : ends[line]], np.uint32(0)
        for n in range(len(own)):
            count = np.uint32(count + own[n])
        counts[line], start = count, ends[line] + 1
