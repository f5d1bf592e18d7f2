"""The operations through which kernels read any form (storage layout) of a model's tables.

An n-gram that a model lists has an *entry*: a number of 0 or more, whose meaning depends on the
form, and which is unique within its order. A unigram's entry is its word id. The prefix and the
suffix of every listed n-gram are listed too.

Each form has its own `NamedTuple` class for `arrays`, and registers its operations for that class.
"""

from typing import Any

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import operation

SCRATCH_ROWS = 6

Wanted = tuple[Array, Array, Array]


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


@operation
def find_all(
    arrays: Any, order: int, wanted: Wanted, found: Array, values: Array, scratch: Array
) -> None:
    """Look up many n-grams, given as their prefixes, their suffixes and their last words.

    `found` gets the entries, and `values` a row of log probability and back-off for each that is
    not -1. A form that prefetches its look-ups here is several times as fast as this plain loop.
    It may use `scratch`, which has `SCRATCH_ROWS` rows with an integer for each n-gram.
    """
    prefixes, suffixes, words = wanted
    for k in range(len(words)):
        found[k] = find(arrays, order, prefixes[k], suffixes[k], words[k])
        if found[k] >= 0:
            values[k, 0] = log_probability(arrays, order, found[k])
            values[k, 1] = backoff(arrays, order, found[k])
