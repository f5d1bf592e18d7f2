"""Pruning by count: n-grams that were seen too seldom give their share to the order below."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.tables.normalising import katz_backoffs
from rescorer.plugins.contracts.smoothing import Block, Smoothing
from rescorer.runtime.arrays import Array


def checked_cutoffs(given: Sequence[int] | str, order: int) -> list[int]:
    """Return a cutoff for each order. The last one given also applies to all higher orders."""
    words = given.replace(",", " ").split() if isinstance(given, str) else map(str, given)
    cutoffs = [int(word) if word.isdecimal() else -1 for word in words] or [0]
    if cutoffs[0] != 0 or len(cutoffs) > order or any(a > b for a, b in pairwise(cutoffs)):
        raise RescorerError(
            "--prune takes at most one count for each order, starting with 0 and never falling, "
            "such as 0,1,1. To leave out rare words, use --min-count."
        )
    return cutoffs + cutoffs[-1:] * (order - len(cutoffs))


def cut_off(
    block: Block, probabilities: Array, backoffs: Array, cutoff: int, smoothing: Smoothing
) -> tuple[Array, Array]:
    """Return a block's probabilities and back-off weights once its rare n-grams are pruned.

    A pruned n-gram keeps its place in the array, with the probability that backing off gives it.
    """
    kept, context = block.counts > cutoff, block.context
    if not smoothing.normalised:
        return probabilities, backoffs
    if smoothing.interpolated:
        # As in lmplz, the freed mass joins that of the lower order, which every word shares.
        own = np.maximum(probabilities - backoffs[context] * block.lower, 0)
        backoffs = backoffs + block.total(own * ~kept)
        return own * kept + backoffs[context] * block.lower, backoffs
    probabilities = probabilities * kept
    backoffs = katz_backoffs(context, probabilities, block.lower * kept)
    return np.where(kept, probabilities, backoffs[context] * block.lower), backoffs
