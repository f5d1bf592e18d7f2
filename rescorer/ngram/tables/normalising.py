"""Gives listed probabilities the back-off weights that make every distribution sum to one."""

from collections.abc import Iterator, Sequence

import numpy as np

from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import Ngrams, Tables
from rescorer.ngram.tables.levels import Level
from rescorer.runtime.arrays import Array, logarithm

# Probabilities have 32 bits, so 1 minus their sum is not known more exactly than this.
RESOLUTION = 1e-7


def katz_backoffs(context: Array, probabilities: Array, lower: Array, contexts: int = 0) -> Array:
    """Return the back-off weight of each context h, where h' is h without its first word.

    backoff(h) = (1 - Σ P(w | h)) / (1 - Σ P(w | h')), over the words w that are listed after h.

    For each n-gram, `context` holds the index of h, and `lower` holds P(w | h'). If a context's
    `probabilities` sum to over 1, or h' leaves nothing for other words, they are scaled in place to
    sum to 1. At least `contexts` weights are returned.
    """
    listed = np.bincount(context, probabilities, contexts)
    left, lower_left = 1 - listed, 1 - np.bincount(context, lower, contexts)
    full = lower_left < RESOLUTION
    if (scaled := (full | (left < 0)) & (listed > 0)).any():
        probabilities /= np.where(scaled, listed, 1)[context]
    return np.where(full, 1, np.maximum(left, RESOLUTION) / np.maximum(lower_left, RESOLUTION))


def normalised_tables(levels: Sequence[Level], probabilities: Sequence[Array]) -> Tables:
    """Build tables from a trie and its n-grams' probabilities, with Katz's back-off weights."""

    def orders() -> Iterator[Ngrams]:
        lower = probabilities[0] / probabilities[0].sum()
        for level, above, values in zip(levels, levels[1:], probabilities[1:], strict=False):
            backoffs = katz_backoffs(above.prefix, values, lower[above.suffix], len(lower))
            yield Ngrams(level.prefix, level.word, logarithm(lower), logarithm(backoffs))
            lower = values
        top = levels[-1]
        yield Ngrams(top.prefix, top.word, logarithm(lower), np.zeros(len(lower), np.float32))

    return HashTables.build([len(level.word) for level in levels], orders())
