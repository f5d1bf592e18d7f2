"""N-grams as a trie: each points to its prefix and its suffix one order down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.ngram.words.string_index import StringIndex, pack_rows
from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices

_BATCH_ROWS = 1 << 18
_ID_BYTES = 4


class Level(NamedTuple):
    """The distinct n-grams of one order. Order 1 has every word, by id."""

    prefix: Array
    """The index, one order down, of the n-gram without its last word."""
    suffix: Array
    """The index, one order down, of the n-gram without its first word."""
    word: Array
    """The id of the n-gram's last word."""


def unigram_level(vocabulary_size: int) -> Level:
    """Return the level of order 1, where every prefix and suffix is the empty n-gram, 0."""
    empty = np.zeros(vocabulary_size, np.int32)
    return Level(empty, empty, np.arange(vocabulary_size, dtype=np.int32))


def link(orders: Sequence[Array], vocabulary_size: int) -> tuple[list[Level], list[Array]]:
    """Build the trie of some n-grams, which are given as rows of word ids for each order.

    This returns the levels and, for each order, the index of every given row in its level. Above
    order 1, n-grams are numbered as they first appear. N-grams that were not given, but are the
    prefix or suffix of a longer one, are added last.
    """
    # Both lists run from the highest order down, since each order may add n-grams to the one below.
    levels, indices = [], []
    longer = np.empty((0, len(orders) + 1), np.int32)  # The distinct rows of the order above.
    with progress("Linking n-grams", len(orders) - 1) as advance:
        for order in range(len(orders), 1, -1):
            index = StringIndex.empty(len(orders[order - 1]))
            indices.append(_add_rows(index, orders[order - 1]))
            # Numbering this order gives the order above its links.
            prefix = _add_rows(index, longer[:, :-1])
            suffix = _add_rows(index, longer[:, 1:])
            levels.append(Level(prefix, suffix, longer[:, -1].copy()))
            longer = _stored_rows(index, order)
            advance(1)
    # The bigrams are left. A unigram's index is its word id, so their links are their own words.
    first, second = longer[:, 0], longer[:, 1]
    levels.append(Level(prefix=first.copy(), suffix=second.copy(), word=second.copy()))
    levels.append(unigram_level(vocabulary_size))
    del levels[0]  # This is the empty level above the highest order.
    unigram_indices = orders[0][:, 0]
    return levels[::-1], [unigram_indices, *reversed(indices)]


def _stored_rows(index: StringIndex, order: int) -> Array:
    """Return a view of the distinct rows that `_add_rows` has put in an index, by number."""
    return index.data[: _ID_BYTES * order * len(index)].view(np.int32).reshape(-1, order)


def _add_rows(index: StringIndex, rows: Array) -> Array:
    """Add rows to an index, with each row's bytes as a string, and return their numbers."""
    numbers = np.empty(len(rows), np.int32)
    for part in slices(len(rows), _BATCH_ROWS):
        numbers[part] = index.add(*pack_rows(rows[part].astype(np.int32)))
    return numbers


def rows_of(levels: Sequence[Level]) -> Iterator[Array]:
    """Yield each order's n-grams as rows of word ids."""
    rows = np.empty((1, 0), np.int32)
    for level in levels:
        yield (rows := np.column_stack([rows[level.prefix], level.word]))


def sort_keys(prefix: Array, word: Array) -> Array:
    """Return keys that sort n-grams by word ids, provided that the order below is so sorted."""
    return prefix.astype(np.int64) << 32 | word


def select(levels: Sequence[Level], chosen: Sequence[Array]) -> list[Level]:
    """Return the trie of the n-grams at these indices, with its links renumbered.

    The chosen n-grams must include their own prefixes and suffixes, and every unigram.
    """
    selected, renumbered = [], np.zeros(1, np.int32)
    for level, indices in zip(levels, chosen, strict=True):
        prefix, suffix, word = (column[indices] for column in level)
        selected.append(Level(renumbered[prefix], renumbered[suffix], word))
        renumbered = np.empty(len(level.word), np.int32)
        renumbered[indices] = np.arange(len(word))
    return selected
