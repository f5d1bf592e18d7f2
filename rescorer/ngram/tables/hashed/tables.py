"""The hash tables as a form of `Tables`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from rescorer.ngram.tables.hashed.filling import aligned_slots, fill
from rescorer.ngram.tables.hashed.layout import BUCKET, HashArrays, key_of, split_keys
from rescorer.ngram.tables.interface import MAX_LOG, Ngrams, Successors, Tables
from rescorer.ngram.tables.levels import sort_keys
from rescorer.runtime.arrays import Array, read_only, starts_of
from rescorer.runtime.progress import progress
from rescorer.runtime.storage.memory import release_free_memory
from rescorer.runtime.storage.workspace import IN_MEMORY, Disk, Workspace, blocks

_LARGE_BYTES = 1 << 27


class HashTables(Tables):
    """The table of order n is `slots[bounds[n - 1]:bounds[n]]`. An .rlm file holds these arrays."""

    form = "rlm"

    def __init__(
        self,
        slots: Array,
        bounds: Array,
        sizes: Sequence[int],
        space: Workspace = IN_MEMORY,
        built_from: Sequence[Ngrams] = (),
    ) -> None:
        """Wrap tables that are already filled.

        Tables on disk keep the sorted n-grams that they were `built_from`, because sorting the
        slots again in `ngrams` would take too much memory.
        """
        self.slots, self.bounds, self.sizes, self.nbytes = slots, bounds, tuple(sizes), slots.nbytes
        self.space, self._built_from = space, built_from
        self.arrays = HashArrays(read_only(slots), bounds)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.slots, self.bounds, self.sizes, self.space, self._built_from)

    @classmethod
    def build(
        cls, sizes: Sequence[int], orders: Iterable[Ngrams], space: Workspace = IN_MEMORY
    ) -> Self:
        """Build tables from the n-grams of each order. `sizes` gives their number by order."""
        capacities = [sizes[0], *(size + size // 2 for size in sizes[1:])]
        bounds = starts_of([(capacity // BUCKET + 1) * BUCKET for capacity in capacities])
        slots, entries = aligned_slots(bounds[-1], space), []
        lower_slots = np.arange(sizes[0], dtype=np.uint32)
        with progress("Building tables", sum(sizes)) as advance:
            for index, ngrams in enumerate(orders):
                table = slots[bounds[index] : bounds[index + 1]]
                if index == 0:
                    table["log_probability"][: sizes[0]] = ngrams.log_probability
                    table["backoff"][: sizes[0]] = ngrams.backoff
                else:
                    if table.nbytes > _LARGE_BYTES:
                        release_free_memory()
                    lower_slots = fill(table, ngrams, lower_slots, space)
                if isinstance(space, Disk):
                    entries.append(ngrams)
                advance(sizes[index])
                del ngrams
        return cls(slots, bounds, sizes, space, entries)

    @classmethod
    def of(cls, tables: Tables) -> "HashTables":
        """Return the same n-grams in this form."""
        return tables if isinstance(tables, cls) else cls.build(tables.sizes, tables.ngrams())

    def _table(self, order: int) -> Array:
        return self.slots[self.bounds[order - 1] : self.bounds[order]]

    def unigrams(self) -> Array:
        return self.slots["log_probability"][: self.sizes[0]].copy()

    def successors(self, order: int, contexts: Array) -> Successors:
        table = self._table(order)
        taken = np.flatnonzero(table["key"])
        prefix, word = split_keys(table["key"][taken])
        index_of_context = np.full(len(self._table(order - 1)), -1, np.int32)
        index_of_context[contexts] = np.arange(len(contexts))
        context = index_of_context[prefix]
        wanted = np.flatnonzero(context >= 0)
        slots = taken[wanted]
        return Successors(context[wanted], word[wanted], slots, table["log_probability"][slots])

    def words_after(self, word: int) -> Array:
        bounds = np.array([key_of(word, 0), key_of(word + 1, 0)])
        first, end = self._bigram_keys.searchsorted(bounds)
        _, words = split_keys(self._bigram_keys[first:end])
        return words[words.view(np.uint32) < self.sizes[0]]  # A damaged table may have other ids.

    @cached_property
    def _bigram_keys(self) -> Array:
        """The bigrams' keys, sorted so that the words that follow one word lie together."""
        keys = self._table(2)["key"]
        return np.sort(keys[keys > 0])

    def is_sound(self) -> bool:
        words = self.sizes[0]
        lower = np.arange(self.bounds[1]) < words  # Whether each slot one order down is in use.
        for order, size in enumerate(self.sizes, 1):
            table = self._table(order)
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
        if self._built_from:
            yield from self._built_from
            return
        size = self.sizes[0]
        table, index_of = self.slots[:size], np.arange(size, dtype=np.int32)
        yield Ngrams(np.zeros_like(index_of), index_of, table["log_probability"], table["backoff"])
        for order in range(2, len(self.sizes) + 1):
            table = self._table(order)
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
