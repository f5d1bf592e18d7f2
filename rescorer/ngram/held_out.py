"""What the training counts say of each token of held-out text, for a smoothing to fit to."""

from collections.abc import Iterator, Sequence

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts.smoothing import HeldOut
from rescorer.ngram.counting import Counts
from rescorer.ngram.trie import sort_keys
from rescorer.ngram.vocabulary import BOS

_SAMPLE_TOKENS = 100_000


def sample_sentences(tokens: Array) -> Array:
    """Evenly spaced sentences of a corpus, enough to fit a few dozen weights."""
    sentence = np.cumsum(tokens == BOS, dtype=np.int32) - 1
    return tokens[sentence % -(-len(tokens) // _SAMPLE_TOKENS) == 0]


def look_up(orders: Sequence[Counts], tokens: Array, leave_one_out: bool) -> Iterator[HeldOut]:
    """c(h w) and c(h) at each order. Tokens from the training text leave themselves out of both."""
    predicted = tokens != BOS
    contexts = np.zeros(len(tokens), np.int64)  # An index one order down, or -1 if there is none.
    lower_size = 1
    for counts in orders:
        keys, wanted = sort_keys(counts.prefix, counts.word), sort_keys(contexts, tokens)
        found = np.searchsorted(keys, wanted)
        found[np.append(keys, -1)[found] != wanted] = -1
        # The last element, at index -1, is for what was not found.
        count = np.append(counts.count, 0)
        totals = np.bincount(counts.prefix, count[:-1] * (counts.word != BOS), lower_size + 1)
        pair = count[found][predicted], totals[contexts][predicted].astype(np.int64)
        yield HeldOut(*(np.maximum(values - leave_one_out, 0) for values in pair))
        contexts, lower_size = np.where(predicted, np.roll(found, 1), -1), len(keys)
