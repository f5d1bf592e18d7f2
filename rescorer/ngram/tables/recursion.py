"""The back-off recursion, one word at a time, over any form of the tables.

    log P(w | h) = the entry for `h w` if there is one, else backoff(h) + log P(w | h')

where h' is h without its first word. A *state* is all that the model remembers of the words so
far: `history[n]` is the entry of the last n + 1 words, for each n below a `length`. The array has
room for one entry fewer than the model's order.
"""

from typing import Any

import numpy as np

from rescorer.ngram.tables.interface import Tables
from rescorer.ngram.tables.operations import backoff, find, log_probability
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel
from rescorer.runtime.threads import slices, thread_map

_BATCH_TOKENS = 1 << 16


@helper
def advance(arrays: Any, history: Array, length: Any, word: Any) -> tuple[Any, float]:
    """Read one word, and update `history` in place.

    This returns the order of the longest n-gram that matched, and the word's log probability. The
    new state's length is that order, or `len(history)` if that is less.
    """
    entry, matched = np.int64(word), 1
    score = np.float32(log_probability(arrays, 1, entry))
    for order in range(2, length + 2):
        context, longer = history[order - 2], np.int64(-1)
        if matched == order - 1:  # Otherwise the n-gram's suffix is absent, and so is the n-gram.
            history[order - 2] = entry
            longer = np.int64(find(arrays, order, context, entry, word))
        if longer >= 0:
            entry, matched = longer, order
            score = np.float32(log_probability(arrays, order, entry))
        else:
            score += np.float32(backoff(arrays, order - 1, context))
    if matched <= len(history):
        history[matched - 1] = entry
    return matched, np.float64(score)


@helper
def copy_state(source: Array, length: Any, target: Array) -> None:
    for n in range(length):
        target[n] = source[n]


def next_word_scores(tables: Tables, words: list[int]) -> Array:
    """Return log P(w | words) for every word id w, by applying the recursion from order 1 up."""
    scores, depth = tables.unigrams(), len(tables.sizes) - 1
    if not (depth and words):
        return scores
    contexts, weights = _contexts(np.array(words[-depth:], np.int32), tables.arrays, depth)
    followers = entries = tables.words_after(words[-1])
    for order, (context, weight) in enumerate(zip(contexts.tolist(), weights, strict=True), 2):
        scores += weight
        entries, listed = tables.find_all(order, np.full(len(entries), context), entries, followers)
        # Only a word that has an entry at this order can have one at the next.
        found = np.flatnonzero(entries >= 0)
        followers, entries = followers[found], entries[found]
        scores[followers] = listed[found]
    return scores


@kernel
def _contexts(words: Array, arrays: Any, depth: int) -> tuple[Array, Array]:
    """Return the state after some words, and the back-off weight of each of its entries."""
    history, length = np.empty(depth, np.int64), 0
    for word in words:
        length = min(advance(arrays, history, length, word)[0], depth)
    weights = np.empty(length, np.float32)
    for n in range(length):
        weights[n] = backoff(arrays, n + 1, history[n])
    return history[:length], weights


def score_rows(tables: Tables, rows: Array, last: int) -> Array:
    """Give the log probability of the `last` words of each row of ids, given those before."""
    width = rows.shape[1]

    def score(part: slice) -> Array:
        tokens = rows[part].ravel()
        values, _ = tables.score(tokens, np.arange(0, len(tokens) + 1, width), False)
        return values.reshape(-1, width)[:, -last:].sum(axis=1, dtype=float)

    return np.concatenate(list(thread_map(score, slices(len(rows), _BATCH_TOKENS // width))))
