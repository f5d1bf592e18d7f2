"""The code that is common to KenLM's two layouts, the trie and the probing tables.

Both find an n-gram by extending its suffix to the left, with the n-gram's first word. So above
order 1, an entry packs that word with the n-gram's *place*: its index in its order's array.

Both also number the words differently from our vocabulary. A word's number in the file is its
*native* number, and the array `native` maps our ids to those.
"""

import math
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.tables.interface import MAX_LOG, Tables
from rescorer.ngram.tables.listing import linked, mark_dead_ends, without_undefined
from rescorer.ngram.words.vocabulary import BOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper

LN_10 = math.log(10)
LOG_ZERO = -99  # In ARPA and KenLM files, this base-10 log stands for probability 0.
SIGN_BIT = 1 << 31

_WORD_BITS = 27
MAX_WORDS = 1 << _WORD_BITS


@helper
def entry_of(place: Any, first_word: Any) -> Any:
    return place << _WORD_BITS | first_word


@helper
def place_of(native: Array, order: int, entry: Any) -> Any:
    """Return the place of an entry among the n-grams of its order."""
    return np.int64(native[entry]) if order == 1 else np.int64(entry) >> _WORD_BITS


@helper
def first_word_of(native: Array, order: int, entry: Any) -> Any:
    """Return the native number of an entry's first word."""
    return np.int64(native[entry]) if order == 1 else np.int64(entry) & (MAX_WORDS - 1)


def indices_of(order: int, entries: Array) -> Array:
    """Number entries from 0 within their order: unigrams by our id, and the rest by place."""
    return entries if order == 1 else entries >> _WORD_BITS


@helper
def float_of(bits: Any) -> Any:
    """Read a number below 2**32 as the bits of a 32-bit float."""
    return np.uint32(bits).view(np.float32)


def natural_unigrams(stored: Array, scale: float) -> Array:
    """Scale the unigrams' stored values to natural logs, and make `<s>` impossible to predict."""
    with np.errstate(over="ignore", invalid="ignore"):  # A damaged file may hold anything.
        unigrams: Array = (stored * np.float64(scale)).astype(np.float32)
    unigrams[BOS, 0] = -np.inf
    return unigrams


def are_valid(log_probability: Array, backoff: Array) -> bool:
    return bool((np.maximum(log_probability, without_undefined(backoff)) < MAX_LOG).all())


class Extensions(NamedTuple):
    """The n-grams of one order, as leftward tables are built from them."""

    suffix: Array
    """The index, among the n-grams one order down, of the n-gram without its first word."""
    first_word: Array
    """The native number of the n-gram's first word."""
    log_probability: Array
    backoff: Array
    """The log of the back-off weight, or -0.0 for a dead end. See `mark_dead_ends`."""
    is_suffix: Array
    """Whether some n-gram of the next order ends in this one."""


def extensions(tables: Tables, native: Array, name: str) -> Iterator[Extensions]:
    """Yield the n-grams of each order. `name` stands for the model in messages."""
    first_word = native
    for this, above in pairwise(chain(linked(tables, name), [None])):
        assert this is not None
        level, ngrams = this
        is_suffix, prefixes_above = np.zeros(len(level.word), bool), level.prefix[:0]
        if above:
            is_suffix[above[0].suffix], prefixes_above = True, above[0].prefix
        backoff = mark_dead_ends(ngrams.backoff, prefixes_above)
        yield Extensions(level.suffix, first_word, ngrams.log_probability, backoff, is_suffix)
        first_word = first_word[prefixes_above]
