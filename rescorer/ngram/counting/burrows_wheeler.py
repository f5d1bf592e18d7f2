"""Counts n-grams with one sort, which can go on disk or across a cluster.

Sort the corpus's positions by the words that start there, and note the word to the left of each:
that is the Burrows-Wheeler transform. A stable counting sort by those words is its last-to-first
mapping, which moves each position one to the left and keeps the order. So one mapping, applied
again and again, does each step of the induced sorting in induced_sorting.py.
"""

from collections.abc import Iterator, Sequence
from operator import setitem

import numpy as np

from rescorer.ngram.counting.induced_sorting import (
    Counts,
    distinct_ngrams,
    unigram_counts,
    word_counts,
)
from rescorer.ngram.words.vocabulary import EOS
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.executor import Executor
from rescorer.runtime.kernels import kernel
from rescorer.runtime.progress import progress
from rescorer.runtime.storage.workspace import IN_MEMORY, Workspace, blocks
from rescorer.runtime.threads import slices

_RANGE_ROWS = 1 << 20
_SAMPLES_PER_RANGE = 100


def count_by_sorting(
    tokens: Array, vocabulary_size: int, order: int, space: Workspace, executor: Executor
) -> list[Counts]:
    """Count every order up to `order`, with the same results as `count_ngrams`."""
    sizes = word_counts(tokens, vocabulary_size)
    orders, buckets = [unigram_counts(sizes)], starts_of(sizes)
    if order == 1:
        return orders
    with progress("Counting n-grams", order) as advance:
        destinations = _destinations(
            _left_words(tokens, vocabulary_size, order, space, executor), buckets, space
        )
        ngrams = space.zeros(len(tokens), np.int32)
        _number_buckets(buckets, ngrams)
        advance(1)
        while len(orders) < order:
            suffixes, ngrams = ngrams, space.zeros(len(tokens), np.int32)
            space.scatter(setitem, ngrams, destinations, suffixes)
            del suffixes
            ngrams[buckets[EOS] : buckets[EOS + 1]] = -1  # These run on into another sentence.
            orders.append(distinct_ngrams(ngrams, buckets, orders[-1], space))
            advance(1)
    return orders


def _left_words(
    tokens: Array, vocabulary_size: int, order: int, space: Workspace, executor: Executor
) -> Array:
    """Return the Burrows-Wheeler transform: the word to the left of each position, once sorted.

    Each position is a row of the `order - 1` words that start there and then the word to their
    left. The rows are packed into as few 64-bit columns as will hold them.
    """
    bits = (vocabulary_size - 1).bit_length()
    offsets = np.array([*range(order - 1), -1])
    columns = [space.zeros(len(tokens), np.uint64) for _ in slices(order, 64 // bits)]
    for column, part in zip(columns, slices(order, 64 // bits), strict=True):
        _pack(tokens, offsets[part], bits, column)
    if executor.is_remote:
        last = _sample_sort(executor, columns, space)
    else:
        last = _sorted_last(space, columns)
    return space.join((packed & np.uint64((1 << bits) - 1)).astype(np.int32) for packed in last)


def _sorted_last(space: Workspace, columns: Sequence[Array]) -> Iterator[Array]:
    """Sort rows by all their columns, and yield the last column in batches."""
    return (batch[-1] for batch in space.sort(columns, len(columns)))


def _sample_sort(executor: Executor, columns: list[Array], space: Workspace) -> Iterator[Array]:
    """Do the work of `_sorted_last` on a cluster, by sample sort.

    The rows are distributed into ranges of their first column, and a worker sorts each range.
    """
    first = columns[0]
    sample = np.sort(first[:: max(_RANGE_ROWS // _SAMPLES_PER_RANGE, 1)])
    splitters = np.unique(sample[_SAMPLES_PER_RANGE::_SAMPLES_PER_RANGE])
    ranges = space.map(splitters.searchsorted, first)
    starts = starts_of(word_counts(ranges, len(splitters) + 1))
    destinations, by_range = _destinations(ranges, starts, space), []
    for column in columns:
        by_range.append(space.zeros(len(column), column.dtype))
        for part in blocks(len(column)):  # Each range fills in order, so the writes are local.
            by_range[-1][destinations[part]] = column[part]
    parts = map(slice, starts[:-1], starts[1:])
    return executor.map(_sort_range, ([column[part] for column in by_range] for part in parts))


def _sort_range(columns: list[Array]) -> Array:
    return IN_MEMORY.join(_sorted_last(IN_MEMORY, columns))


def _destinations(keys: Array, starts: Array, space: Workspace) -> Array:
    """Return the position to which a stable counting sort by `keys` moves each row."""
    destinations = space.zeros(len(keys), np.uint32 if len(keys) < 2**32 else np.int64)
    _distribute(keys, starts.copy(), destinations)
    return destinations


@kernel
def _distribute(keys: Array, cursors: Array, destinations: Array) -> None:
    for i in range(len(keys)):
        destinations[i] = cursors[keys[i]]
        cursors[keys[i]] += 1


@kernel
def _pack(tokens: Array, offsets: Array, bits: int, packed: Array) -> None:
    """Pack the words at these offsets from each position into a number. The corpus wraps around."""
    for i in range(len(tokens)):
        for offset in offsets:
            at = i + offset if i + offset < len(tokens) else (i + offset) % len(tokens)
            packed[i] = packed[i] << np.uint64(bits) | np.uint64(tokens[at])


@kernel
def _number_buckets(buckets: Array, numbers: Array) -> None:
    """Fill each bucket's range of `numbers` with the number of that bucket."""
    for number in range(len(buckets) - 1):
        numbers[buckets[number] : buckets[number + 1]] = number
