"""The interface that every form (storage layout) of a back-off model's tables implements.

Kernels get a form's `arrays`, and read them through the functions in `operations`. All other
code uses the methods of `Tables`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.tables.batches import score_batch
from rescorer.ngram.tables.operations import SCRATCH_ROWS, Wanted, find_all
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer.runtime.storage.workspace import IN_MEMORY, Workspace

MAX_ORDER = 100
MAX_LOG = 230  # This is above any natural log that an ARPA file can hold.

_GROUP_NGRAMS = 2048


class Ngrams(NamedTuple):
    """The n-grams of one order, as tables are built from them. Order 1 lists every word, by id."""

    prefix: Array
    """The index, among the n-grams one order down, of the n-gram without its last word."""
    word: Array
    log_probability: Array
    backoff: Array
    """The log of the back-off weight."""


class Successors(NamedTuple):
    """The n-grams that extend some contexts by one word."""

    context: Array
    """The index of each n-gram's prefix in the `contexts` that `successors` was given."""
    word: Array
    entry: Array
    log_probability: Array


class Tables(ABC):
    """The log probabilities and back-off weights of every order."""

    form: str
    """The name of the form, for users."""
    sizes: tuple[int, ...]
    """The number of n-grams of each order, from 1 up."""
    nbytes: int
    space: Workspace = IN_MEMORY
    """The workspace that holds the tables, which work on all their entries should use too."""
    arrays: Any
    """The value that a kernel passes to the operations."""

    @abstractmethod
    def unigrams(self) -> Array:
        """Return a new array with each word's log probability, by id."""

    @abstractmethod
    def successors(self, order: int, contexts: Array) -> Successors:
        """Find the n-grams of an order whose prefixes are among these entries, unsorted."""

    @abstractmethod
    def words_after(self, word: int) -> Array:
        """Return the ids that follow a word in some bigram. This is called for every prediction."""

    def find_all(
        self, order: int, prefixes: Array, suffixes: Array, words: Array
    ) -> tuple[Array, Array]:
        """Look up many n-grams as `find` does. Return their entries and log probabilities."""
        found, values = np.empty(len(words), np.int64), np.zeros((len(words), 2), np.float32)
        prefixes, suffixes, words = (np.array(c, np.int64) for c in (prefixes, suffixes, words))
        _find_all((prefixes, suffixes, words), self.arrays, order, found, values)
        return found, values[:, 0]

    @abstractmethod
    def ngrams(self) -> Iterator[Ngrams]:
        """Yield the n-grams of each order, sorted by their word ids."""

    def score(self, tokens: Array, starts: Array, bos: bool) -> tuple[Array, Array]:
        """Give each token's log probability and matched order. Sentences begin at `starts`."""
        return score_batch(tokens, starts, bos, self.arrays, len(self.sizes) - 1)

    @abstractmethod
    def is_sound(self) -> bool:
        """Say whether every entry has valid values, a known word and a listed prefix.

        A damaged file may fail this check. Look-ups must be safe in unsound tables too, since
        loading checks at most the file's checksum.
        """


@kernel
def _find_all(wanted: Wanted, arrays: Any, order: int, found: Array, values: Array) -> None:
    scratch = np.empty((SCRATCH_ROWS, _GROUP_NGRAMS), np.int64)
    for start in range(0, len(found), _GROUP_NGRAMS):
        part = slice(start, start + _GROUP_NGRAMS)
        group = wanted[0][part], wanted[1][part], wanted[2][part]
        find_all(arrays, order, group, found[part], values[part], scratch)
