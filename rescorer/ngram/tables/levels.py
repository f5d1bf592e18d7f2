"""N-grams as a trie: each points to its prefix and its suffix one order down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.ngram.words.fields import PADDING
from rescorer.ngram.words.string_index import StringIndex
from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices

_BATCH_ROWS = 1 << 18


class Level(NamedTuple):
    """The distinct n-grams of one order. Order 1 has every word, by id."""

    prefix: Array
    """The index, one order down, of the n-gram without its last word."""
    suffix: Array
    """Likewise without its first word."""
    word: Array
    """The last word."""


def unigram_level(vocabulary_size: int) -> Level:
    empty = np.zeros(vocabulary_size, np.int32)
    return Level(empty, empty, np.arange(vocabulary_size, dtype=np.int32))


def link(orders: Sequence[Array], vocabulary_size: int) -> tuple[list[Level], list[Array]]:
    """The trie of rows of word ids, which are given for each order, and each row's index in it.

    Above order 1, n-grams are numbered as they first appear. Any that are only the prefix or suffix
    of a longer one come last.
    """
    levels, indices = [], []
    longer = np.empty((0, len(orders) + 1), np.int32)
    with progress("Linking n-grams", len(orders) - 1) as advance:
        for order in range(len(orders), 1, -1):
            index = StringIndex.empty()
            indices.append(_add_rows(index, orders[order - 1]))
            prefix, suffix = _add_rows(index, longer[:, :-1]), _add_rows(index, longer[:, 1:])
            levels.append(Level(prefix, suffix, longer[:, -1].copy()))
            longer = index.data[: 4 * order * len(index)].view(np.int32).reshape(-1, order)
            advance(1)
    levels += [Level(*(longer[:, k].copy() for k in (0, 1, 1))), unigram_level(vocabulary_size)]
    return levels[:0:-1], [orders[0][:, 0], *reversed(indices)]


def _add_rows(index: StringIndex, rows: Array) -> Array:
    """Number rows by treating each one's bytes as a string."""
    numbers = np.empty(len(rows), np.int32)
    for part in slices(len(rows), _BATCH_ROWS):
        data = np.frombuffer(rows[part].astype(np.int32).tobytes() + bytes(PADDING), np.uint8)
        starts = np.arange(part.stop - part.start + 1) * 4 * rows.shape[1]
        numbers[part] = index.add(data, np.column_stack([starts[:-1], starts[1:]]))
    return numbers


def rows_of(levels: Sequence[Level]) -> Iterator[Array]:
    """Each order's n-grams as rows of word ids."""
    rows = np.empty((1, 0), np.int32)
    for level in levels:
        yield (rows := np.column_stack([rows[level.prefix], level.word]))


def sort_keys(prefix: Array, word: Array) -> Array:
    """Numbers that sort n-grams by their word ids, given that the order below is so sorted."""
    return prefix.astype(np.int64) << 32 | word


def select(levels: Sequence[Level], chosen: Sequence[Array]) -> list[Level]:
    """The n-grams at these indices, which must include their prefixes, suffixes and every word."""
    selected, renumbered = [], np.zeros(1, np.int32)
    for level, indices in zip(levels, chosen, strict=True):
        prefix, suffix, word = (column[indices] for column in level)
        selected.append(Level(renumbered[prefix], renumbered[suffix], word))
        renumbered = np.empty(len(level.word), np.int32)
        renumbered[indices] = np.arange(len(word))
    return selected
