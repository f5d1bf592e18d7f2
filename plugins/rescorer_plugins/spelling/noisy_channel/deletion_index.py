"""Finds the words near a word by symmetric deletion, as SymSpell does.

Two words within d edits become equal after at most d deletions from each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.kernels import helper, kernel

_PREFIX = 8  # Only this much of a word is indexed, which bounds its deletions.
_RECENT = 4096
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Spelled(NamedTuple):
    """A list of words as flat arrays, which compiled code can read.

    Word i is the code points `codes[starts[i]:starts[i + 1]]`.
    """

    codes: Array
    starts: Array

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spelled":
        codes = np.frombuffer("".join(words).encode("utf-32-le", "replace"), np.uint32)
        return cls(codes.copy(), starts_of([*map(len, words)]))


class DeletionIndex(NamedTuple):
    """An index that finds the words within a few edits of a query.

    It is a hash table from each word's first eight letters, with up to `depth` of them deleted, to
    the word's number. The table stores no keys, so a search also returns some words that are not
    near. Check the edit distance of what it finds.
    """

    buckets: Array
    """Bucket b holds the words `words[buckets[b]:buckets[b + 1]]`."""
    words: Array
    """The numbers of the indexed words, bucket by bucket."""

    @classmethod
    def of(cls, spelled: Spelled, depth: int) -> "DeletionIndex":
        """Index some words, with up to `depth` letters deleted. The depth is 0, 1 or 2."""
        owners, hashes = _deletions(*spelled, depth)
        size = len(hashes) + 1
        places = (hashes % np.uint64(size)).view(np.int64)
        buckets = starts_of(np.bincount(places, minlength=size)).astype(np.int32)
        by_place = np.sort(places << 32 | owners)  # This is several times as quick as argsort.
        return cls(buckets, by_place.astype(np.int32))

    def near(self, queries: Spelled, depth: int) -> tuple[Array, Array]:
        """Find the words that may be near each query, deleting up to `depth` of its letters.

        Return two parallel arrays: the number of a query, and the number of a word. A pair may
        occur more than once.
        """
        owners, hashes = _deletions(*queries, depth)
        places = (hashes % np.uint64(len(self.buckets) - 1)).view(np.int64)
        firsts, lasts = self.buckets[places], self.buckets[places + 1]
        pairs, recent = np.empty((2, (lasts - firsts).sum()), np.int64), np.full(_RECENT, -1)
        count = _gather(owners, firsts, lasts, self.words, recent, pairs)
        return pairs[0, :count], pairs[1, :count]


@helper
def _hash(codes: Array, start: Any, length: Any, first: Any, second: Any) -> np.uint64:
    """Hash a word without the letters at the indices `first` and `second`. -1 deletes nothing."""
    hashed = np.uint64(1)
    for i in range(length):
        if i != first and i != second:
            hashed = (hashed ^ np.uint64(codes[start + i])) * _MULTIPLIER
    return hashed >> np.uint64(20)


def _deletions(codes: Array, starts: Array, depth: int) -> tuple[Array, Array]:
    """Hash each word with every choice of up to `depth` letters deleted, for a depth up to 2.

    Return two parallel arrays: the number of the word, and the hash.
    """
    size = (len(starts) - 1) * (1 + _PREFIX * (_PREFIX + 1) // 2 if depth > 1 else 1 + _PREFIX)
    owners, hashes = np.empty(size, np.int32), np.empty(size, np.uint64)
    count = _hash_deletions(codes, starts, depth, owners, hashes)
    return owners[:count], hashes[:count]


@kernel
def _hash_deletions(codes: Array, starts: Array, depth: int, owners: Array, hashes: Array) -> int:
    count = 0
    for word in range(len(starts) - 1):
        length = min(starts[word + 1] - starts[word], _PREFIX)
        for first in range(-1, length if depth and length > 1 else 0):
            for second in range(-1, first if first > 0 and depth > 1 and length > 2 else 0):
                owners[count] = word
                hashes[count] = _hash(codes, starts[word], length, first, second)
                count += 1
    return count


@kernel
def _gather(
    owners: Array, firsts: Array, lasts: Array, words: Array, recent: Array, pairs: Array
) -> int:
    """Pair each owner with every word from its first to its last, and return the number of pairs.

    `recent` is a small cache of the pairs last written, which filters out most repeated pairs.
    """
    count = 0
    for i in range(len(owners)):
        for place in range(firsts[i], lasts[i]):
            word = words[place]
            pair = np.int64(owners[i]) << 32 | word
            if recent[word % _RECENT] != pair:
                recent[word % _RECENT], pairs[0, count], pairs[1, count] = pair, owners[i], word
                count += 1
    return count
