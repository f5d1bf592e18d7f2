"""The slots of the hash tables, and how an n-gram is found in them.

Each order has one open-addressed table, and an n-gram's entry is its slot there. The key is the
slot of the n-gram's prefix one order down, with its last word, so it is exact at any order.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.tables.operations import Wanted, backoff, find, find_all, log_probability
from rescorer.ngram.words.hashing import MAX_PROBES, home_slot, mix, next_slot
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import LOOKAHEAD, choose, helper, prefetch

# Probing is linear, from the start of a bucket: the slots of one cache line.
BUCKET = 4
MAX_BUCKETS = MAX_PROBES // BUCKET

# The key 0 marks a free slot.
NGRAM_SLOT = np.dtype([("key", "<u8"), ("log_probability", "<f4"), ("backoff", "<f4")], align=True)


class HashArrays(NamedTuple):
    """The table of order n is `slots[bounds[n - 1]:bounds[n]]`."""

    slots: Array
    bounds: Array


@helper
def key_of(prefix_slot: Any, word: Any) -> np.uint64:
    """Pack a prefix's slot and a word into a key. The slot counts from 1, so no key is 0."""
    return (np.uint64(prefix_slot) + np.uint64(1)) << np.uint64(32) | np.uint64(word)


def split_keys(keys: Array) -> tuple[Array, Array]:
    """Return the prefix's slot and the last word of each key."""
    return (keys >> 32).astype(np.intp) - 1, keys.astype(np.uint32).view(np.int32)


@helper
def bucket_of(key: Any, probe: int, buckets: int) -> np.uint64:
    """Return the bucket that the search for a key reaches after `probe` full buckets."""
    bucket = home_slot(mix(key), buckets) + np.uint64(probe)
    return bucket if bucket < np.uint64(buckets) else bucket % np.uint64(buckets)


@find.register(HashArrays)
def _find(arrays: HashArrays, order: int, prefix: int, suffix: int, word: int) -> int:
    table = arrays.slots[arrays.bounds[order - 1] : arrays.bounds[order]]
    key, buckets = key_of(prefix, word), len(table) // BUCKET
    for probe in range(min(buckets, MAX_BUCKETS)):
        first = np.int64(bucket_of(key, probe, buckets)) * BUCKET
        for slot in range(first, first + BUCKET):
            if table[slot]["key"] == key:
                return slot
        if table[first + BUCKET - 1]["key"] == 0:
            break
    return -1


@log_probability.register(HashArrays)
def _log_probability(arrays: HashArrays, order: int, entry: int) -> float:
    return arrays.slots[arrays.bounds[order - 1] + entry]["log_probability"]


@backoff.register(HashArrays)
def _backoff(arrays: HashArrays, order: int, entry: int) -> float:
    return arrays.slots[arrays.bounds[order - 1] + entry]["backoff"]


@find_all.register(HashArrays)
def _find_all(
    arrays: HashArrays, order: int, wanted: Wanted, found: Array, values: Array, scratch: Array
) -> None:
    """In each round, probe one prefetched bucket for each n-gram whose search is not over.

    Nothing branches on what a bucket holds, so the processor never stops fetching.
    """
    prefixes, _, words = wanted
    table = arrays.slots[arrays.bounds[order - 1] : arrays.bounds[order]]
    # The search for n-gram `pending[k]` has the key `keys[k]`, and has come to slot `firsts[k]`.
    pending, keys, firsts = scratch[0], scratch[1], scratch[2]
    buckets, count = len(table) // BUCKET, len(words)
    for k in range(count):
        key = key_of(prefixes[k], words[k])
        pending[k], keys[k], firsts[k] = k, key, home_slot(mix(key), buckets) * np.uint64(BUCKET)
    for _probe in range(min(buckets, MAX_BUCKETS)):
        for k in range(min(LOOKAHEAD, count)):
            prefetch(table, firsts[k])
        remaining = np.uint64(0)
        for k in range(count):
            if k + LOOKAHEAD < count:
                prefetch(table, firsts[np.uint64(k + LOOKAHEAD)])
            index, key, first = np.uint64(pending[k]), np.uint64(keys[k]), np.uint64(firsts[k])
            slot, last = first, first + np.uint64(BUCKET - 1)
            for offset in range(1, BUCKET):
                other = first + np.uint64(offset)
                slot += np.uint64(offset) * np.uint64(table[other]["key"] == key)
            # A damaged bucket may repeat a key.
            slot = first + (slot - first & np.uint64(BUCKET - 1))
            entry = table[slot]
            missed, is_full = entry["key"] != key, table[last]["key"] != 0
            values[index, 0], values[index, 1] = entry["log_probability"], entry["backoff"]
            found[index] = choose(missed, -1, slot)
            pending[remaining], keys[remaining] = index, key
            firsts[remaining] = next_slot(last, len(table))
            remaining += np.uint64(missed & is_full)
        count = int(np.int64(remaining))
        if count == 0:
            break
