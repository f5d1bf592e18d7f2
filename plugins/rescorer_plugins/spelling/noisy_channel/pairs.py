"""Pairs of numbers, each packed into one key, so that numpy can sort and search them."""

from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import Any

import numpy as np

from rescorer.runtime.arrays import Array, concatenated_ranges


def packed(first: Any, second: Any) -> Any:
    """Make keys that sort by the first number, and then by the second."""
    return first << 32 | second


def unpacked(keys: Array) -> tuple[Array, Array]:
    return keys >> 32, keys & 0xFFFFFFFF


def pairs_within(sets: Iterable[Iterable[str]], numbers: Mapping[str, int]) -> Array:
    """Return the sorted keys of each ordered pair of known words that share a set."""
    known = ({numbers[word] for word in words if word in numbers} for words in sets)
    keys = [packed(*pair) for members in known for pair in permutations(members, 2)]
    return np.unique(np.array(keys, np.int64))


def are_among(keys: Array, sorted_keys: Array) -> Array:
    return np.searchsorted(sorted_keys, keys, "right") > np.searchsorted(sorted_keys, keys)


def partners(firsts: Array, sorted_keys: Array) -> tuple[Array, Array]:
    """Find every pair whose first number is among `firsts`.

    Return two parallel arrays: the index of that number in `firsts`, and the pair's second number.
    """
    starts = np.searchsorted(sorted_keys, packed(firsts, 0))
    sizes = np.searchsorted(sorted_keys, packed(firsts + 1, 0)) - starts
    _, seconds = unpacked(sorted_keys[concatenated_ranges(starts, sizes)])
    return np.repeat(np.arange(len(firsts)), sizes), seconds
