"""Scores a batch of sentences in any form of the tables, with the results of `recursion.advance`.

Look-ups wait on memory. Going one order at a time over many sentences makes them independent of
each other, so that they can be prefetched. The loops have no branch on whether an n-gram is found,
which the processor could not predict: they always store, and advance a count only for a hit.
"""

from typing import Any

import numpy as np

from rescorer.ngram.tables.operations import SCRATCH_ROWS, backoff, find_all, log_probability
from rescorer.ngram.words.vocabulary import BOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import choose, helper, tiered_kernel

# Sentences are taken in groups of about this many tokens, whose queue fits the processor's cache.
_GROUP_TOKENS = 2048
# The queue holds the n-grams to look up at one order, by the position of their last token.
_POSITION, _PREFIX, _SUFFIX, _WORD, _FOUND, _QUEUE_ROWS = range(6)


def score_batch(
    tokens: Array, starts: Array, bos: bool, arrays: Any, depth: int
) -> tuple[Array, Array]:
    """Return each token's log probability, and the order of the longest n-gram that matched."""
    # The element past the last token takes the writes for n-grams that were not found.
    scores, matched = np.zeros(len(tokens) + 1, np.float32), np.ones(len(tokens) + 1, np.uint8)
    continues = np.ones(len(tokens) + 1, np.uint8)  # Whether the next token shares the sentence.
    continues[starts[1:] - 1] = 0
    capacity = 1 + len(tokens)
    if len(tokens) > _GROUP_TOKENS:
        capacity = 1 + np.diff(starts).max(initial=_GROUP_TOKENS)
    queue, values = np.zeros((_QUEUE_ROWS, capacity), np.int64), np.zeros((capacity, 2), np.float32)
    scratch = np.empty((SCRATCH_ROWS, capacity), np.int64)
    buffers = continues, queue, values, scratch
    _score_groups(tokens, starts, bos, arrays, depth, *buffers, scores, matched)
    return scores[:-1], matched[:-1]


@tiered_kernel
def _score_groups(
    tokens: Array,
    starts: Array,
    bos: bool,
    arrays: Any,
    depth: int,
    continues: Array,
    queue: Array,
    values: Array,
    scratch: Array,
    scores: Array,
    matched: Array,
) -> None:
    first = 0
    while first < len(starts) - 1:
        end = first + 1
        while end < len(starts) - 1 and starts[end + 1] - starts[first] <= _GROUP_TOKENS:
            end += 1
        count = _score_unigrams(tokens, starts[first : end + 1], bos, arrays, depth, scores, queue)
        for order in range(2, depth + 2):
            wanted = queue[_PREFIX, :count], queue[_SUFFIX, :count], queue[_WORD, :count]
            find_all(arrays, order, wanted, queue[_FOUND], values, scratch)
            _record_hits(queue, count, values, order, scores, matched)
            if order <= depth:
                count = _queue_longer(queue, count, values, continues, scores)
        first = end


@helper
def _score_unigrams(
    tokens: Array, starts: Array, bos: bool, arrays: Any, depth: int, scores: Array, queue: Array
) -> Any:
    """Score each token as if its bigram were absent. Queue the bigrams, and return their number."""
    count = np.uint64(0)
    for sentence in range(len(starts) - 1):
        previous, has_context = np.int64(BOS), bos
        for position in range(starts[sentence], starts[sentence + 1]):
            word = np.int64(np.uint32(tokens[np.uint64(position)]))
            score = np.float32(log_probability(arrays, 1, word))
            if depth and has_context:
                score += backoff(arrays, 1, previous)
                queue[_POSITION, count], queue[_PREFIX, count] = position, previous
                queue[_SUFFIX, count] = queue[_WORD, count] = word
                count += np.uint64(1)
            scores[np.uint64(position)] = score
            previous, has_context = word, True
    return np.int64(count)


@helper
def _record_hits(
    queue: Array, count: Any, values: Array, order: int, scores: Array, matched: Array
) -> None:
    """Replace the score of each token whose n-gram of this order was found."""
    spare = len(scores) - 1
    for k in range(count):
        target = np.uint64(choose(queue[_FOUND, k] >= 0, queue[_POSITION, k], spare))
        scores[target], matched[target] = values[k, 0], order


@helper
def _queue_longer(queue: Array, count: Any, values: Array, continues: Array, scores: Array) -> Any:
    """Make each n-gram that was found the context of the next token. Return the new queue's length.

    That token is charged the context's back-off weight, which a hit at the next order overwrites.
    Its longer n-gram is only looked up if the suffix, which is next in the queue, was found too.
    """
    spare, queued = len(scores) - 1, np.uint64(0)
    queue[_FOUND, count] = -1
    for k in range(count):
        following = queue[_POSITION, k] + 1
        prefix, suffix = queue[_FOUND, k], queue[_FOUND, k + 1]
        is_context = (prefix >= 0) & (continues[np.uint64(following - 1)] > 0)
        has_suffix = (suffix >= 0) & (queue[_POSITION, k + 1] == following)
        scores[np.uint64(choose(is_context, following, spare))] += values[k, 1]
        queue[_POSITION, queued], queue[_WORD, queued] = following, queue[_WORD, k + 1]
        queue[_PREFIX, queued], queue[_SUFFIX, queued] = prefix, suffix
        queued += np.uint64(is_context & has_suffix)
    return np.int64(queued)
