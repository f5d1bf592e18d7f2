"""The slots of KenLM's probing tables, and how an n-gram is found in them.

The unigrams come first, by native number. Each higher order has a table with linear probing, whose
slots hold a 64-bit hash of the n-gram's words, its log probability and, below the top order, its
back-off. Logs are to base 10. KenLM keeps a flag in a probability's sign bit, so we ignore that.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.tables.leftward import (
    LN_10,
    SIGN_BIT,
    entry_of,
    first_word_of,
    float_of,
    place_of,
)
from rescorer.ngram.tables.operations import Wanted, backoff, find, find_all, log_probability
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import LOOKAHEAD, choose, helper, load_uint64, prefetch

# `start` is the byte at which an order's part begins, and `stride` is the size of a slot.
TABLE = np.dtype([("start", np.int64), ("stride", np.int64), ("slots", np.int64)], align=True)
KEY_BYTES = 8

_KEY_FACTOR, _WORD_FACTOR = np.uint64(8978948897894561157), np.uint64(17894857484156487943)
_WINDOW = 4


class ProbingArrays(NamedTuple):
    data: Array
    tables: Array
    native: Array
    unigrams: Array
    """Each word's log probability and back-off, by our id."""


def slots_for(count: int, multiplier: float) -> int:
    """Return the number of slots for `count` entries, computed in 32-bit floats as KenLM does."""
    return max(count + 1, int(np.float32(multiplier) * np.float32(count)))


def plan(counts: Sequence[int], multiplier: float, rest_costs: bool = False) -> tuple[Array, int]:
    """Return the `TABLE` of each order, and the size of them all in bytes.

    `rest_costs` are one more float below the top order, which only chart decoders use.
    """
    value_bytes = 12 if rest_costs else 8
    strides = [value_bytes, *[KEY_BYTES + value_bytes] * (len(counts) - 2), KEY_BYTES + 4]
    slots = [counts[0] + 1, *(slots_for(count, multiplier) for count in counts[1:])]
    tables, end = np.zeros(len(counts), TABLE), 0
    for index, (stride, count) in enumerate(zip(strides, slots, strict=True)):
        tables[index], end = (end, stride, count), end + stride * count
    return tables, end


@helper
def extended_key(key: Any, first_word: Any) -> Any:
    """Hash an n-gram, given the hash of its suffix. A unigram's hash is its native number."""
    return key * _KEY_FACTOR ^ (first_word + np.uint64(1)) * _WORD_FACTOR


@helper
def _key(arrays: ProbingArrays, order: int, suffix: Any, first_word: Any) -> Any:
    lower, place = arrays.tables[order - 2], place_of(arrays.native, order - 1, suffix)
    if order == 2:
        return extended_key(np.uint64(place), np.uint64(first_word))
    suffix_key = load_uint64(arrays.data, lower["start"] + place * lower["stride"])
    return extended_key(suffix_key, np.uint64(first_word))


@helper
def _home(table: Any, key: Any) -> Any:
    return np.int64(key % np.uint64(table["slots"]))


@helper
def _probe(data: Array, table: Any, key: Any, slot: Any) -> Any:
    """Return the slot that holds a key, or -1. The key 0 marks a free slot."""
    for _ in range(table["slots"]):
        there = load_uint64(data, table["start"] + slot * table["stride"])
        if there == key:
            return slot
        if there == 0:
            break
        slot = slot + 1 if slot + 1 < table["slots"] else np.int64(0)
    return np.int64(-1)


@helper
def _value(data: Array, table: Any, slot: Any, end: Any, sign: int) -> Any:
    """Read the float that ends at byte `end` of a slot, OR in `sign`, and give a natural log."""
    last_bytes = load_uint64(data, table["start"] + slot * table["stride"] + end - 8)
    return np.float32(np.float64(float_of(np.int64(last_bytes >> np.uint64(32)) | sign)) * LN_10)


@helper
def _stored_probability(data: Array, table: Any, slot: Any) -> Any:
    return _value(data, table, slot, KEY_BYTES + 4, SIGN_BIT)


@helper
def _stored_backoff(data: Array, table: Any, slot: Any) -> Any:
    has_one = table["stride"] >= KEY_BYTES + 8
    return _value(data, table, slot, KEY_BYTES + 8, 0) if has_one else np.float32(0)


@log_probability.register(ProbingArrays)
def _log_probability(arrays: ProbingArrays, order: int, entry: int) -> Any:
    if order == 1:
        return arrays.unigrams[entry, 0]
    slot = place_of(arrays.native, order, entry)
    return _stored_probability(arrays.data, arrays.tables[order - 1], slot)


@backoff.register(ProbingArrays)
def _backoff(arrays: ProbingArrays, order: int, entry: int) -> Any:
    if order == 1:
        return arrays.unigrams[entry, 1]
    slot = place_of(arrays.native, order, entry)
    return _stored_backoff(arrays.data, arrays.tables[order - 1], slot)


@find.register(ProbingArrays)
def _find(arrays: ProbingArrays, order: int, prefix: int, suffix: int, word: int) -> Any:
    table, first_word = arrays.tables[order - 1], first_word_of(arrays.native, order - 1, prefix)
    key = _key(arrays, order, suffix, first_word)
    slot = _probe(arrays.data, table, key, _home(table, key))
    return entry_of(slot, first_word) if slot >= 0 else slot


@find_all.register(ProbingArrays)
def _find_all(
    arrays: ProbingArrays, order: int, wanted: Wanted, found: Array, values: Array, scratch: Array
) -> None:
    """In each round, probe `_WINDOW` slots for each pending n-gram, without branching on them."""
    prefixes, suffixes, _ = wanted
    data, table, count = arrays.data, arrays.tables[order - 1], len(prefixes)
    start, stride, size = table["start"], table["stride"], table["slots"]
    # The search for n-gram `pending[k]` has the key `keys[k]`, and has come to slot `slots[k]`.
    pending, keys, slots = scratch[0], scratch[1].view(np.uint64), scratch[2]
    for k in range(count):
        first_word = first_word_of(arrays.native, order - 1, prefixes[k])
        pending[k], keys[k] = k, _key(arrays, order, suffixes[k], first_word)
        slots[k] = _home(table, keys[k])
    for _round in range(0, size, _WINDOW):
        remaining = np.uint64(0)
        for k in range(count):
            if k + LOOKAHEAD < count:
                ahead = start + slots[np.uint64(k + LOOKAHEAD)] * stride
                prefetch(data, ahead)
                prefetch(data, ahead + (_WINDOW - 1) * stride + KEY_BYTES)
            index, key, slot = pending[k], keys[k], slots[k]
            match, all_taken = np.int64(-1), True
            for _ in range(_WINDOW):
                there = load_uint64(data, start + slot * stride)
                match, all_taken = choose(there == key, slot, match), all_taken & (there != 0)
                slot = slot + 1 if slot + 1 < size else np.int64(0)
            found[np.uint64(index)] = match
            pending[remaining], keys[remaining], slots[remaining] = index, key, slot
            remaining += np.uint64(all_taken & (match < 0))
        count = int(np.int64(remaining))
        if count == 0:
            break
    for k in range(len(prefixes)):
        missed, first_word = found[k] < 0, first_word_of(arrays.native, order - 1, prefixes[k])
        slot = choose(missed, 0, found[k])
        values[k, 0] = _stored_probability(data, table, slot)
        values[k, 1] = _stored_backoff(data, table, slot)
        found[k] = choose(missed, -1, entry_of(slot, first_word))
