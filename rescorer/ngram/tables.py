"""A back-off model as one open-addressed hash table for each order, and scoring with it.

An n-gram's key is the slot of its prefix one order down, with its last word: exact at any order.
A unigram's slot is its word id. The prefix and the suffix of every n-gram are in the tables.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rescorer.arrays import Array, read_only, starts_of
from rescorer.jit import LOOKAHEAD, helper, kernel, prefetch, tiered_kernel
from rescorer.ngram.hashing import MAX_PROBES, home_slot, mix, next_slot
from rescorer.ngram.vocabulary import BOS
from rescorer.reporting import progress

MAX_ORDER = 100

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

    @classmethod
    def build(cls, sizes: Sequence[int], orders: Iterable[Ngrams]) -> Self:
        bounds = starts_of([sizes[0], *(size + size // 2 + 1 for size in sizes[1:])])
        slots = np.zeros(bounds[-1], NGRAM_SLOT)
        lower_slots = np.arange(sizes[0], dtype=np.uint32)
        with progress("Building tables", sum(sizes)) as advance:
            for index, ngrams in enumerate(orders):
                table = slots[bounds[index] : bounds[index + 1]]
                if index == 0:
                    table["log_probability"] = ngrams.log_probability
                    table["backoff"] = ngrams.backoff
                else:
                    placed = np.empty(sizes[index], np.uint32)
                    _insert(*ngrams, lower_slots, table, placed)
                    lower_slots = placed
                advance(sizes[index])
                del ngrams
        return cls(slots, bounds, tuple(sizes))

    def ngrams(self) -> Iterator[Ngrams]:
        """The entries of each order, sorted by word ids."""
        size = self.sizes[0]
        table, index_of = self.slots[:size], np.arange(size, dtype=np.int32)
        yield Ngrams(np.zeros_like(index_of), index_of, table["log_probability"], table["backoff"])
        for order in range(2, len(self.sizes) + 1):
            table = self.slots[self.bounds[order - 1] : self.bounds[order]]
            taken = np.flatnonzero(table["key"])
            keys = table["key"][taken]
            prefix = index_of[(keys >> 32).astype(np.intp) - 1]
            word = keys.astype(np.uint32).view(np.int32)
            ranking = np.argsort(prefix.astype(np.int64) << 32 | word)
            taken = taken[ranking]
            index_of = np.zeros(len(table), np.int32)
            index_of[taken] = np.arange(len(taken), dtype=np.int32)
            entries = table[taken]
            yield Ngrams(
                prefix[ranking], word[ranking], entries["log_probability"], entries["backoff"]
            )

    def score(self, tokens: Array, starts: Array, bos: bool) -> Array:
        """The log probability of each token, for sentences that begin at `starts`."""
        return _score(tokens, starts, bos, read_only(self.slots), self.bounds)


@helper
def _key(prefix_slot: Any, word: Any) -> np.uint64:
    return (np.uint64(prefix_slot) + np.uint64(1)) << np.uint64(32) | np.uint64(word)


@helper
def _home(key: Any, table: Array) -> np.uint64:
    return home_slot(mix(key), len(table))


@helper
def _prefetch(key: Any, table: Array) -> None:
    # A search often runs on into the next cache line, which holds the next four slots.
    home = _home(key, table)
    prefetch(table, home)
    prefetch(table, home + np.uint64(3))


@helper
def _probe(key: Any, table: Array) -> np.uint64:
    """The key's slot, or the free one where it belongs, or in a damaged table another's."""
    slot = _home(key, table)
    for _ in range(MAX_PROBES):
        found = table[slot]["key"]
        if (found == key) | (found == 0):
            break
        slot = next_slot(slot, len(table))
    return slot


@kernel
def _insert(
    prefix: Array,
    word: Array,
    log_probability: Array,
    backoff: Array,
    lower_slots: Array,
    table: Array,
    placed: Array,
) -> None:
    for i in range(len(word)):
        ahead = min(i + 2 * LOOKAHEAD, len(word) - 1)
        _prefetch(_key(lower_slots[prefix[ahead]], word[ahead]), table)
        key = _key(lower_slots[prefix[i]], word[i])
        placed[i] = slot = _probe(key, table)
        entry = table[slot]
        if entry["key"] != 0:
            raise OverflowError("too many n-grams share a hash")
        entry["key"] = key
        entry["log_probability"] = log_probability[i]
        entry["backoff"] = backoff[i]


@tiered_kernel
def _score(tokens: Array, starts: Array, bos: bool, slots: Array, bounds: Array) -> Array:
    """Apply log P(w | h) = the entry `h w` if there is one, else backoff(h) + log P(w | h').

    Look-ups wait on memory. Going one order at a time over the whole batch makes them independent
    of each other, so that they can be prefetched.
    """
    scores = np.empty(len(tokens), np.float32)
    matched = np.ones(len(tokens), np.uint8)
    continues = np.ones(len(tokens), np.uint8)
    # The queue of tokens whose context is an entry of the order below.
    positions = np.empty(len(tokens) + 1, np.uint32)
    contexts = np.empty(len(tokens) + 1, np.uint32)
    backoffs = np.empty(len(tokens) + 1, np.float32)
    keys = np.empty(len(tokens) + 1, np.uint64)
    queued = 0

    for sentence in range(len(starts) - 1):
        previous = np.uint32(BOS)
        for i in range(starts[sentence], starts[sentence + 1]):
            positions[queued], contexts[queued] = i, previous
            backoffs[queued] = slots[previous]["backoff"]
            queued += 1 if bos or i > starts[sentence] else 0
            previous = np.uint32(tokens[i])
            scores[i] = slots[previous]["log_probability"]
        if starts[sentence + 1] > 0:
            continues[starts[sentence + 1] - 1] = 0

    for order in range(2, len(bounds)):
        table = slots[bounds[order - 1] : bounds[order]]
        wanted = 0
        for k in range(queued):
            position = positions[k]
            scores[position] += backoffs[k]
            positions[wanted], keys[wanted] = position, _key(contexts[k], tokens[position])
            wanted += 1 if matched[position] == order - 1 else 0  # Else its suffix is absent.
        queued = 0
        for k in range(wanted):
            _prefetch(keys[min(k + LOOKAHEAD, wanted - 1)], table)
            slot = _probe(keys[k], table)
            entry = table[slot]
            if entry["key"] == keys[k]:
                position = positions[k]
                scores[position], matched[position] = entry["log_probability"], order
                positions[queued], contexts[queued] = position + 1, slot
                backoffs[queued] = entry["backoff"]
                queued += np.int64(continues[position])
    return scores
