"""A back-off model as one open-addressed hash table for each order.

An n-gram's key is the slot of its prefix one order down, with its last word: exact at any order.
A unigram's slot is its word id. The prefix and the suffix of every n-gram are in the tables.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rescorer.ngram.tables.levels import sort_keys
from rescorer.ngram.words.hashing import MAX_PROBES, home_slot, mix, next_slot
from rescorer.runtime.arrays import Array, read_only, starts_of
from rescorer.runtime.kernels import LOOKAHEAD, helper, kernel, prefetch
from rescorer.runtime.progress import progress
from rescorer.runtime.storage.workspace import IN_MEMORY, Disk, Workspace, blocks
from rescorer.runtime.threads import slices, thread_map

MAX_ORDER = 100
MAX_LOG = 230  # Above any natural log that an ARPA file can hold.

# Probing is linear, from the start of a bucket: the slots of one cache line.
BUCKET = 4
_MAX_BUCKETS = MAX_PROBES // BUCKET
_BATCH_ENTRIES = 1 << 17

# The key 0 marks a free slot.
NGRAM_SLOT = np.dtype([("key", "<u8"), ("log_probability", "<f4"), ("backoff", "<f4")], align=True)


class Ngrams(NamedTuple):
    """The entries of one order. Order 1 lists every word, by id."""

    prefix: Array
    """The index, among the entries one order down, of the n-gram without its last word."""
    word: Array
    log_probability: Array
    backoff: Array
    """The log of the back-off weight."""


class Tables(NamedTuple):
    """Order n has `slots[bounds[n - 1]:bounds[n]]`, which hold `sizes[n - 1]` entries."""

    slots: Array
    bounds: Array
    sizes: tuple[int, ...]
    space: Workspace = IN_MEMORY
    entries: Sequence[Ngrams] = ()
    """Tables on disk keep what they were built from, since to sort it again would take memory."""

    @classmethod
    def build(
        cls, sizes: Sequence[int], orders: Iterable[Ngrams], space: Workspace = IN_MEMORY
    ) -> Self:
        capacities = [sizes[0], *(size + size // 2 for size in sizes[1:])]
        bounds = starts_of([(capacity // BUCKET + 1) * BUCKET for capacity in capacities])
        slots, entries = _aligned_slots(bounds[-1], space), []
        lower_slots = np.arange(sizes[0], dtype=np.uint32)
        with progress("Building tables", sum(sizes)) as advance:
            for index, ngrams in enumerate(orders):
                table = slots[bounds[index] : bounds[index + 1]]
                if index == 0:
                    table["log_probability"][: sizes[0]] = ngrams.log_probability
                    table["backoff"][: sizes[0]] = ngrams.backoff
                else:
                    lower_slots = _fill(table, ngrams, lower_slots, space)
                if isinstance(space, Disk):
                    entries.append(ngrams)
                advance(sizes[index])
                del ngrams
        return cls(slots, bounds, tuple(sizes), space, entries)

    def table(self, order: int) -> Array:
        return read_only(self.slots[self.bounds[order - 1] : self.bounds[order]])

    def find(self, order: int, prefix_slot: int, words: Array) -> tuple[Array, Array]:
        """For each word after one prefix, the n-gram's slot or -1, and its log probability."""
        return _find(words, prefix_slot, self.table(order))

    def slot_of(self, ngram: Sequence[int]) -> int:
        """The slot of an n-gram of word ids, or -1."""
        slot = ngram[0]
        for order, word in enumerate(ngram[1:], 2):
            if slot >= 0:
                slot = int(self.find(order, slot, np.array([word], np.int32))[0][0])
        return slot

    def is_sound(self) -> bool:
        """Whether each order has its number of entries, and each of those a word and a prefix."""
        words = self.sizes[0]
        lower = np.arange(self.bounds[1]) < words
        for order, size in enumerate(self.sizes, 1):
            table = self.table(order)
            for part in blocks(len(table)):
                entries = table[part]
                if not (np.maximum(entries["log_probability"], entries["backoff"]) < MAX_LOG).all():
                    return False
                prefix, word = split_keys(entries["key"][entries["key"] > 0])
                known = (prefix >= 0) & (prefix < len(lower)) & (word >= 0) & (word < words)
                if not (known.all() and lower[prefix].all()):
                    return False
            if order > 1 and np.count_nonzero(lower := table["key"] > 0) != size:
                return False
        return True

    def ngrams(self) -> Iterator[Ngrams]:
        """The entries of each order, sorted by word ids."""
        if self.entries:
            yield from self.entries
            return
        size = self.sizes[0]
        table, index_of = self.slots[:size], np.arange(size, dtype=np.int32)
        yield Ngrams(np.zeros_like(index_of), index_of, table["log_probability"], table["backoff"])
        for order in range(2, len(self.sizes) + 1):
            table = self.table(order)
            taken = np.flatnonzero(table["key"])
            prefix_slots, word = split_keys(table["key"][taken])
            prefix = index_of[prefix_slots]
            ranking = np.argsort(sort_keys(prefix, word))
            taken = taken[ranking]
            index_of = np.zeros(len(table), np.int32)
            index_of[taken] = np.arange(len(taken), dtype=np.int32)
            entries = table[taken]
            yield Ngrams(
                prefix[ranking], word[ranking], entries["log_probability"], entries["backoff"]
            )


def _aligned_slots(count: int, space: Workspace) -> Array:
    """Free slots whose buckets coincide with cache lines."""
    line = BUCKET * NGRAM_SLOT.itemsize
    raw = space.zeros(count * NGRAM_SLOT.itemsize + line, np.uint8)
    return raw[-raw.ctypes.data % line :][: count * NGRAM_SLOT.itemsize].view(NGRAM_SLOT)


def _fill(table: Array, ngrams: Ngrams, lower_slots: Array, space: Workspace) -> Array:
    """Insert the entries and return their slots, which do not depend on the number of threads."""
    prefix, word, *values = ngrams
    placed = space.zeros(len(word), np.uint32)
    taken = np.zeros(len(table) // BUCKET, np.uint8)

    def place(part: slice) -> slice:
        _place(prefix[part], word[part], lower_slots, taken, placed[part])
        return part

    def store(part: slice) -> None:
        columns = (column[part] for column in (word, *values))
        _store(table, placed[part], lower_slots.take(prefix[part]), *columns)

    placing = map(place, slices(len(placed), _BATCH_ENTRIES))
    if isinstance(space, Disk):
        prefix_slots = space.join(lower_slots.take(prefix[part]) for part in placing)
        space.scatter(_store, table, placed, prefix_slots, word, *values)
    else:
        list(thread_map(store, placing))
    return placed


@helper
def key_of(prefix_slot: Any, word: Any) -> np.uint64:
    return (np.uint64(prefix_slot) + np.uint64(1)) << np.uint64(32) | np.uint64(word)


def split_keys(keys: Array) -> tuple[Array, Array]:
    """The prefix's slot and the last word of each key."""
    return (keys >> 32).astype(np.intp) - 1, keys.astype(np.uint32).view(np.int32)


@helper
def _bucket(key: Any, probe: int, buckets: int) -> np.uint64:
    """The bucket that the search for a key reaches after this many full ones."""
    bucket = home_slot(mix(key), buckets) + np.uint64(probe)
    return bucket if bucket < np.uint64(buckets) else bucket % np.uint64(buckets)


@kernel
def _place(prefix: Array, word: Array, lower_slots: Array, taken: Array, placed: Array) -> None:
    """Choose slots from the number taken in each bucket, which unlike the table fits the cache."""
    for i in range(len(word)):
        placed[i] = _bucket(key_of(lower_slots[prefix[i]], word[i]), 0, len(taken))
    for i in range(len(word)):
        prefetch(taken, placed[min(i + LOOKAHEAD, len(word) - 1)])
        bucket, probes = np.uint64(placed[i]), 1
        while taken[bucket] == BUCKET:
            bucket, probes = next_slot(bucket, len(taken)), probes + 1
        if probes > _MAX_BUCKETS:
            raise OverflowError("too many n-grams share a hash")
        placed[i] = bucket * np.uint64(BUCKET) + taken[bucket]
        taken[bucket] += 1


@kernel
def _store(
    table: Array,
    placed: Array,
    prefix_slots: Array,
    word: Array,
    log_probability: Array,
    backoff: Array,
) -> None:
    for i in range(len(word)):
        prefetch(table, placed[min(i + LOOKAHEAD, len(word) - 1)])
        entry = table[placed[i]]
        entry["key"] = key_of(prefix_slots[i], word[i])
        entry["log_probability"] = log_probability[i]
        entry["backoff"] = backoff[i]


@helper
def find_key(key: Any, table: Array) -> Any:
    """One key's slot, or -1."""
    buckets = len(table) // BUCKET
    for probe in range(min(buckets, _MAX_BUCKETS)):
        first = np.int64(_bucket(key, probe, buckets)) * BUCKET
        for slot in range(first, first + BUCKET):
            if table[slot]["key"] == key:
                return slot
        if table[first + BUCKET - 1]["key"] == 0:
            break
    return -1


@helper
def find_keys(keys: Array, table: Array, found: Array, values: Array, pending: Array) -> None:
    """Set `found` to each key's slot or -1, and `values` to its log probability and back-off.

    Each round looks at one prefetched bucket for each pending key. Nothing branches on what it
    holds, so the processor never stops fetching. `pending` is scratch space.
    """
    buckets, count = len(table) // BUCKET, len(keys)
    for k in range(count):
        pending[k] = k
    for probe in range(min(buckets, _MAX_BUCKETS)):
        remaining = np.int64(0)
        for k in range(count):
            ahead = keys[pending[min(k + LOOKAHEAD, count - 1)]]
            prefetch(table, _bucket(ahead, probe, buckets) * np.uint64(BUCKET))
            index = pending[k]
            key = keys[index]
            first = _bucket(key, probe, buckets) * np.uint64(BUCKET)
            slot = first
            for offset in range(1, BUCKET):
                other = first + np.uint64(offset)
                slot += np.uint64(offset) * np.uint64(table[other]["key"] == key)
            slot = min(slot, first + np.uint64(BUCKET - 1))  # A damaged bucket may repeat a key.
            entry = table[slot]
            missed = np.int64(entry["key"] != key)
            found[index] = np.int64(slot) | -missed
            values[index, 0], values[index, 1] = entry["log_probability"], entry["backoff"]
            pending[remaining] = index
            remaining += missed & np.int64(table[first + np.uint64(BUCKET - 1)]["key"] != 0)
        count = int(remaining)
        if count == 0:
            break


@kernel
def _find(words: Array, prefix_slot: int, table: Array) -> tuple[Array, Array]:
    keys = np.empty(len(words), np.uint64)
    for i in range(len(words)):
        keys[i] = key_of(prefix_slot, words[i])
    found, values = np.empty(len(words), np.int64), np.empty((len(words), 2), np.float32)
    find_keys(keys, table, found, values, np.empty(len(words), np.uint32))
    return found, values[:, 0]
