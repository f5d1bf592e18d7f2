"""Scores a batch of sentences in the hash tables, with the results of `recursion.advance`.

Look-ups wait on memory. Going one order at a time over a whole batch makes them independent of
each other, so that they can be prefetched.
"""

import numpy as np

from rescorer.ngram.tables.hashed.layout import find_keys, key_of
from rescorer.ngram.words.vocabulary import BOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import LOOKAHEAD, prefetch, tiered_kernel


@tiered_kernel
def score_batch(
    tokens: Array, starts: Array, bos: bool, slots: Array, bounds: Array
) -> tuple[Array, Array]:
    """Return each token's log probability, and the order of the longest n-gram that matched."""
    # The element past the last token takes the writes for n-grams that were not found.
    spare = len(tokens)
    scores = np.empty(spare + 1, np.float32)
    matched = np.ones(spare + 1, np.uint8)  # The order of the longest n-gram found so far.
    continues = np.ones(spare + 1, np.uint8)  # Whether the next token is in the same sentence.
    # The queue of tokens whose context is an entry of the order below, with that entry's slot,
    # log probability and back-off.
    positions = np.empty(spare + 1, np.uint32)
    contexts = np.empty(spare + 1, np.int64)
    values = np.empty((spare + 1, 2), np.float32)
    keys, scratch = np.empty(spare + 1, np.uint64), np.empty(spare + 1, np.uint32)
    queued = np.int64(0)

    for sentence in range(len(starts) - 1):
        previous = np.uint32(BOS)
        for i in range(starts[sentence], starts[sentence + 1]):
            prefetch(slots, tokens[min(i + LOOKAHEAD, spare - 1)])
            positions[queued], contexts[queued] = i, previous
            values[queued, 1] = slots[previous]["backoff"]
            queued += np.int64(bos | (i > starts[sentence]))
            previous = np.uint32(tokens[i])
            scores[i] = slots[previous]["log_probability"]
        continues[starts[sentence + 1] - 1] = 0

    for order in range(2, len(bounds)):
        # Charge each queued token its context's back-off weight, which a hit then overwrites.
        wanted = np.int64(0)
        for k in range(queued):
            position = positions[k]
            scores[position] += values[k, 1]
            positions[wanted], keys[wanted] = position, key_of(contexts[k], tokens[position])
            wanted += np.int64(matched[position] == order - 1)  # Else its suffix is absent.
        table = slots[bounds[order - 1] : bounds[order]]
        find_keys(keys[:wanted], table, contexts, values, scratch)
        # Each n-gram that was found is the context of the next token, one order up.
        queued = np.int64(0)
        for k in range(wanted):
            position, hit = np.int64(positions[k]), np.int64(contexts[k] >= 0)
            target = np.uint32(spare + hit * (position - spare))
            scores[target], matched[target] = values[k, 0], order
            positions[queued], contexts[queued] = position + 1, contexts[k]
            values[queued, 1] = values[k, 1]
            queued += hit & np.int64(continues[position])
    return scores[:spare], matched[:spare]
