"""The trie as a form of `Tables`."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.ngram.tables.interface import Ngrams, Successors, Tables
from rescorer.ngram.tables.leftward import LN_10, are_valid, entry_of, indices_of, natural_unigrams
from rescorer.ngram.tables.levels import sort_keys
from rescorer.ngram.tables.listing import without_undefined
from rescorer.ngram.tables.trie.bits import unpack
from rescorer.ngram.tables.trie.layout import CODEBOOK_HEADER_BYTES, Shape, plan
from rescorer.ngram.tables.trie.lookup import (
    TrieArrays,
    pointer,
    stored_backoff,
    stored_probability,
)
from rescorer.runtime.arrays import Array, read_only
from rescorer.runtime.kernels import kernel
from rescorer.runtime.threads import slices, thread_map

_MAX_GUIDE_LENGTH = 1 << 18
_BATCH_NGRAMS = 1 << 18


class _Links(NamedTuple):
    """The prefix and last word of each n-gram of one order, by place. The trie stores neither."""

    entry: Array
    prefix: Array
    """The entry of the n-gram without its last word."""
    word: Array
    """Our id of the last word."""


class _Unsound(Exception):
    """Raised where the walk through a damaged trie cannot go on."""


class TrieTables(Tables):
    """A trie in the bytes `data`, which may be those of a mapped file."""

    def __init__(self, data: Array, shape: Shape, native: Array) -> None:
        self.data, self.shape, self.native = data, shape, native
        self.sizes, self.nbytes = (len(native), *shape.counts[1:]), data.nbytes
        self.form = "kenlm-trie" if shape.base_10 else "compact"
        if shape.probability_bits:
            self.form += f", {shape.probability_bits} bits"
        self._levels = levels = plan(shape)[0]
        scale, unigrams_start = LN_10 if shape.base_10 else 1.0, int(levels[0]["start"])
        stored = data[unigrams_start:][: 16 * shape.counts[0]].view("<f4").reshape(-1, 4)
        self.stored_unigrams = stored[:, :2]
        """Each word's log probability and back-off as the bytes have them, by native number."""
        unigrams = natural_unigrams(stored[native, :2], scale)
        with np.errstate(over="ignore", invalid="ignore"):  # A damaged file may hold anything.
            codes = data[CODEBOOK_HEADER_BYTES:unigrams_start].view("<f4") * np.float64(scale)
            parts = data, levels, native, unigrams, codes.astype(np.float32), self._guide()
        data, levels, native, unigrams, codes, guide = map(read_only, parts)
        self.arrays = TrieArrays(data, levels, native, unigrams, codes, guide, scale)
        self._known_links: dict[int, _Links] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.data, self.shape, self.native)

    def _guide(self) -> Array:
        """Build the index of the pointers' high bits that `TrieArrays.guide` describes."""
        length = min(max(int(self._levels["high_count"].max()), 1), _MAX_GUIDE_LENGTH)
        guide = np.zeros((len(self._levels), length + 2), np.uint32)
        for row, level in zip(guide, self._levels, strict=True):
            if level["high_count"]:
                table = self.data[level["high_start"] :][: 8 * level["high_count"]].view("<i8")
                row[0] = shift = (int(level["size"]) // length).bit_length()
                rows_reached = table.searchsorted(np.arange(length + 1) << shift, "right")
                row[1:] = np.maximum(rows_reached - 1, 0)
        return guide

    def unigrams(self) -> Array:
        return self.arrays.unigrams[:, 0].copy()

    def successors(self, order: int, contexts: Array) -> Successors:
        links = self._links(order)
        index_of_context = np.full(self.sizes[order - 2], -1, np.int32)
        index_of_context[indices_of(order - 1, contexts)] = np.arange(len(contexts))
        context = index_of_context[indices_of(order - 1, links.prefix)]
        places = np.flatnonzero((context >= 0) & (links.prefix >= 0))
        log_probability, _ = _values(places, self.arrays, order)
        return Successors(context[places], links.word[places], links.entry[places], log_probability)

    def words_after(self, word: int) -> Array:
        first, end = self._bigram_keys.searchsorted(np.array([word, word + 1], np.int64) << 32)
        return self._bigram_keys[first:end].astype(np.int32)

    @cached_property
    def _bigram_keys(self) -> Array:
        """The bigrams' keys, sorted so that the words that follow one word lie together."""
        links = self._links(2)
        return np.sort(sort_keys(links.prefix, links.word))

    def ngrams(self) -> Iterator[Ngrams]:
        index_of = np.arange(self.sizes[0], dtype=np.int32)
        log_probability, backoff = self.arrays.unigrams.T.copy()
        yield Ngrams(np.zeros_like(index_of), index_of, log_probability, without_undefined(backoff))
        for order in range(2, len(self.sizes) + 1):
            links = self._links(order)
            prefix = index_of[indices_of(order - 1, links.prefix)]
            ranking = np.argsort(sort_keys(prefix, links.word))
            index_of = np.empty(len(ranking), np.int32)
            index_of[ranking] = np.arange(len(ranking), dtype=np.int32)
            log_probability, backoff = _values(ranking, self.arrays, order)
            word = links.word[ranking]
            yield Ngrams(prefix[ranking], word, log_probability, without_undefined(backoff))

    def is_sound(self) -> bool:
        columns = [*self.arrays.unigrams.T]
        for order, size in enumerate(self.sizes, 1):
            if order > 1:
                entry, prefix, _ = self._links(order)
                if len(entry) != size or (prefix < 0).any():
                    return False
                columns = [*_values(np.arange(size), self.arrays, order)]
            if not are_valid(*columns):
                return False
        return True

    def _links(self, order: int) -> _Links:
        """Return the links of an order, or none at all if the trie is damaged up to there."""
        if order not in self._known_links:
            try:
                self._known_links[order] = self._find_links(order)
            except _Unsound:
                self._known_links[order] = _Links(*np.empty((3, 0), np.int64))
        return self._known_links[order]

    def _find_links(self, order: int) -> _Links:
        parent, first_word = self._parents(order), self._first_words(order)
        if (np.diff(sort_keys(parent, first_word)) <= 0).any():
            raise _Unsound
        entry, first_id = entry_of(np.arange(len(parent)), first_word), self._ids[first_word]
        if order == 2:
            return _Links(entry, first_id, self._ids[parent])
        lower = self._links(order - 1)
        if len(lower.entry) != self.sizes[order - 2] or (lower.prefix < 0).any():
            raise _Unsound

        # The prefix of `a b c` extends `b`, the prefix of its parent `b c`, to the left by `a`.
        # The look-up takes only the first word from the entry that stands for `a`.
        def prefixes(part: slice) -> Array:
            starting = first_id[part] if order == 3 else entry[part]
            return self.find_all(order - 1, starting, lower.prefix[parent[part]], starting)[0]

        prefix = np.concatenate([*thread_map(prefixes, slices(len(parent), _BATCH_NGRAMS))])
        return _Links(entry, prefix, lower.word[parent])

    def _parents(self, order: int) -> Array:
        """Return the place of each n-gram's suffix."""
        pointers = _pointers(self.arrays, order - 1, self.shape.counts[order - 2])
        children = np.diff(pointers)
        if pointers[0] != 0 or pointers[-1] != self.sizes[order - 1] or (children < 0).any():
            raise _Unsound
        return np.repeat(np.arange(len(children), dtype=np.int32), children)

    def _first_words(self, order: int) -> Array:
        level = self._levels[order - 1]
        fields = (int(level[name]) for name in ("word_at", "stride", "word_bits", "size"))
        words = unpack(self.arrays.data, *fields)
        if words.max(initial=0) >= self.shape.counts[0]:
            raise _Unsound
        return words

    @cached_property
    def _ids(self) -> Array:
        """Our id for each native number. Markers that the file lacks share that of `<unk>`."""
        numbers, ids = np.unique(self.native, return_index=True)
        if len(numbers) != self.shape.counts[0]:
            raise _Unsound
        return ids.astype(np.int32)


@kernel
def _pointers(arrays: TrieArrays, order: int, size: int) -> Array:
    pointers = np.empty(size + 1, np.int64)
    for place in range(size + 1):
        pointers[place] = pointer(arrays, order, place)
    return pointers


@kernel
def _values(places: Array, arrays: TrieArrays, order: int) -> tuple[Array, Array]:
    """Return the log probabilities and the back-offs at some places of an order above 1."""
    values, level = np.empty((2, len(places)), np.float32), arrays.levels[order - 1]
    for n in range(len(places)):
        values[0, n] = stored_probability(arrays, level, places[n])
        values[1, n] = stored_backoff(arrays, level, places[n])
    return values[0], values[1]
