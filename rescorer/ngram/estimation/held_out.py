"""Looks up the training counts of each token of held-out text, for a smoothing to fit to."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rescorer.ngram.counting.induced_sorting import Counts
from rescorer.ngram.words.vocabulary import BOS
from rescorer.plugins.contracts.smoothing import HeldOut
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer.runtime.storage.workspace import blocks

_SAMPLE_TOKENS = 100_000


def sample_sentences(tokens: Array) -> Array:
    """Take evenly spaced sentences from a corpus, enough to fit a few dozen weights."""
    step = math.ceil(len(tokens) / _SAMPLE_TOKENS)
    chosen, last = [], -1
    for part in blocks(len(tokens)):
        sentence = last + np.cumsum(tokens[part] == BOS)
        chosen.append(tokens[part][sentence % step == 0])
        last = sentence[-1]
    return np.concatenate(chosen)


def look_up(orders: Sequence[Counts], tokens: Array, leave_one_out: bool) -> Iterator[HeldOut]:
    """Yield, for each order, the counts c(h w) and c(h) of every token w after its context h.

    With `leave_one_out`, the tokens are from the training text, so 1 is taken off both counts.
    """
    predicted = tokens != BOS
    contexts = np.zeros(len(tokens), np.int64)  # An index one order down, or -1 if there is none.
    for counts in orders:
        found, *pair = _find(contexts, tokens, counts.prefix, counts.word, counts.count)
        yield HeldOut(*(np.maximum(values[predicted] - leave_one_out, 0) for values in pair))
        contexts = np.where(predicted, np.roll(found, 1), -1)


@kernel
def _find(contexts: Array, tokens: Array, prefix: Array, word: Array, count: Array) -> Array:
    """Return three rows: the index of each token's n-gram or -1, its count, and its context's.

    Tokens are visited in the order of their contexts, so the counts are read in one forward pass.
    """
    result = np.zeros((3, len(tokens)), np.int64)
    result[0] = -1
    context, first, last, total = -1, 0, 0, 0
    for i in np.argsort(contexts):
        if contexts[i] != context:
            context, total = contexts[i], 0
            first, last = np.searchsorted(prefix, context), np.searchsorted(prefix, context + 1)
            for k in range(first, last):
                total += count[k] * (word[k] != BOS)
        found = first + np.searchsorted(word[first:last], tokens[i])
        if found < last and word[found] == tokens[i]:
            result[0, i], result[1, i] = found, count[found]
        result[2, i] = total
    return result
