"""The interface that every form (storage layout) of a back-off model's tables implements.

An n-gram that a model lists has an *entry*: a number of 0 or more, whose meaning is the form's
own, and which is unique within its order. A unigram's entry is its word id. The prefix and the
suffix of every listed n-gram are listed too.

A form has two sides. Kernels get its `arrays`, which are a `NamedTuple` of a class of its own, and
read them through the three operations below. All other code uses the methods of `Tables`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel, operation
from rescorer.runtime.storage.workspace import IN_MEMORY, Workspace

MAX_ORDER = 100
MAX_LOG = 230  # This is above any natural log that an ARPA file can hold.


@operation
def find(arrays: Any, order: int, prefix: int, suffix: int, word: int) -> int:
    """Return the entry of an n-gram of order 2 or more, or -1 if the model does not list it.

    `prefix` is the entry of the n-gram without its last word, which is `word`, and `suffix` is
    the entry of the n-gram without its first word. A form extends whichever suits its layout.
    """
    raise NotImplementedError


@operation
def log_probability(arrays: Any, order: int, entry: int) -> float:
    """Return the log probability of an entry's last word, given its other words."""
    raise NotImplementedError


@operation
def backoff(arrays: Any, order: int, entry: int) -> float:
    """Return the log of the back-off weight that an entry has as a context."""
    raise NotImplementedError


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
    """The index of each n-gram's context among those that were asked about."""
    word: Array
    entry: Array
    log_probability: Array


class Tables(ABC):
    """The log probabilities and back-off weights of every order."""

    sizes: tuple[int, ...]
    """The number of n-grams of each order, from 1 up."""
    nbytes: int
    space: Workspace = IN_MEMORY
    """The workspace that holds the tables, which work on all their entries should use too."""

    @property
    @abstractmethod
    def arrays(self) -> Any:
        """The value that a kernel passes to `find`, `log_probability` and `backoff`."""

    @abstractmethod
    def unigrams(self) -> Array:
        """Return a new array with each word's log probability, by id."""

    @abstractmethod
    def successors(self, order: int, contexts: Array) -> Successors:
        """Find the n-grams of an order whose prefixes are among these entries, unsorted."""

    @abstractmethod
    def words_after(self, word: int) -> Array:
        """Return the ids that follow a word in some bigram. This is called for every prediction."""

    def extend(self, order: int, prefix: int, suffixes: Array, words: Array) -> tuple[Array, Array]:
        """Do `find` for one prefix and many words. Return the entries and their log probabilities.

        A form that can prefetch its look-ups should override this.
        """
        return _extend(words, suffixes, self.arrays, order, prefix)

    @abstractmethod
    def ngrams(self) -> Iterator[Ngrams]:
        """Yield the n-grams of each order, sorted by their word ids."""

    @abstractmethod
    def score(self, tokens: Array, starts: Array, bos: bool) -> tuple[Array, Array]:
        """Give each token's log probability and matched order. Sentences begin at `starts`.

        `recursion.score_by_steps` does this for any form. A form that looks up a whole batch at
        once, with prefetching, is several times as fast.
        """

    @abstractmethod
    def is_sound(self) -> bool:
        """Say whether every entry has valid values, a known word and a listed prefix.

        A damaged file may fail this check. Look-ups must be safe in unsound tables too, since
        loading checks at most the file's checksum.
        """


@kernel
def _extend(
    words: Array, suffixes: Array, arrays: Any, order: int, prefix: int
) -> tuple[Array, Array]:
    entries, scores = np.empty(len(words), np.int64), np.zeros(len(words), np.float32)
    for n in range(len(words)):
        entries[n] = find(arrays, order, prefix, suffixes[n], words[n])
        if entries[n] >= 0:
            scores[n] = log_probability(arrays, order, entries[n])
    return entries, scores
