"""Finds the words near a word by symmetric deletion, as SymSpell does.

Two words within d edits become equal after at most d deletions from each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.kernels import helper, kernel

_PREFIX = 8  # Only this much of a word is indexed, which bounds its deletions.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Spelled(NamedTuple):
    """Word i is the code points `codes[starts[i]:starts[i + 1]]`."""

    codes: Array
    starts: Array

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spelled":
        codes = np.frombuffer("".join(words).encode("utf-32-le", "replace"), np.uint32)
        return cls(codes.copy(), starts_of([*map(len, words)]))


class DeletionIndex(NamedTuple):
    """A hash table of word numbers. It holds no keys, so what it finds must be checked."""

    buckets: Array
    words: Array

    @classmethod
    def of(cls, spelled: Spelled, depth: int) -> "DeletionIndex":
        owners, hashes = _deletions(*spelled, depth)
        places = (hashes % np.uint64(size := len(hashes) + 1)).astype(np.int64)
        buckets = starts_of(np.bincount(places, minlength=size)).astype(np.int32)
        return cls(buckets, owners[np.argsort(places)])

    def near(self, queries: Spelled, depth: int) -> tuple[Array, Array]:
        """Pairs of a query's number and a word's, a few of them more than once."""
        return _gather(*_deletions(*queries, depth), self.buckets, self.words)


@helper
def _hash(codes: Array, start: Any, length: Any, first: Any, second: Any) -> np.uint64:
    hashed = np.uint64(1)
    for i in range(length):
        if i != first and i != second:
            hashed = (hashed ^ np.uint64(codes[start + i])) * _MULTIPLIER
    return hashed >> np.uint64(20)


@kernel
def _deletions(codes: Array, starts: Array, depth: int) -> tuple[Array, Array]:
    """Each word's hashes with up to `depth` letters left out, where that is 0, 1 or 2."""
    size = (len(starts) - 1) * (1 + _PREFIX * (_PREFIX + 1) // 2 if depth > 1 else 1 + _PREFIX)
    owners, hashes, count = np.empty(size, np.int32), np.empty(size, np.uint64), 0
    for word in range(len(starts) - 1):
        length = min(starts[word + 1] - starts[word], _PREFIX)
        for first in range(-1, length if depth and length > 1 else 0):
            for second in range(-1, max(first, 0) if depth > 1 and length > 2 else 0):
                owners[count], hashes[count] = (
                    word,
                    _hash(codes, starts[word], length, first, second),
                )
                count += 1
    return owners[:count], hashes[:count]


@kernel
def _gather(owners: Array, hashes: Array, buckets: Array, words: Array) -> tuple[Array, Array]:
    places = (hashes % np.uint64(len(buckets) - 1)).astype(np.int64)
    firsts, lasts = buckets[places], buckets[places + 1]
    pairs = np.empty((2, (lasts - firsts).sum()), np.int64)
    # Remembers the last pair with each of some hashes, which catches most repeats.
    count, recent = 0, np.full(4096, -1, np.int64)
    for i in range(len(owners)):
        for word in words[firsts[i] : lasts[i]]:
            pair = np.int64(owners[i]) * 2**32 + word
            if recent[word % 4096] != pair:
                recent[word % 4096], pairs[0, count], pairs[1, count] = pair, owners[i], word
                count += 1
    return pairs[0, :count], pairs[1, :count]
