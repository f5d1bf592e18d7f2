"""Counts n-grams one order at a time, by induced sorting.

Given the corpus's (n-1)-grams in sorted order, one stable counting sort by the word to their left
puts its n-grams in sorted order. Equal n-grams are then adjacent, and so are those of one
context. Nothing is hashed or compared, and each order takes linear time.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rescorer.arrays import Array, starts_of
from rescorer.jit import LOOKAHEAD, kernel, prefetch
from rescorer.ngram.vocabulary import BOS, EOS
from rescorer.parallel import slices, thread_count, thread_map
from rescorer.reporting import progress

MAX_TOKENS = 2**31 - 1

# Where an n-gram stands in the corpus, and which of its order's distinct n-grams it is.
_OCCURRENCE = np.dtype([("position", np.int32), ("ngram", np.int32)], align=True)


@dataclass(frozen=True)
class Counts:
    """The distinct n-grams of one order, sorted by word ids. Order 1 has every word."""

    prefix: Array
    """The index, one order down, of the n-gram without its last word."""
    suffix: Array
    """Likewise without its first word."""
    word: Array
    """The last word."""
    count: Array
    sentence_starts: slice
    """The n-grams that start with `<s>`."""


def count_ngrams(tokens: Array, vocabulary_size: int, order: int) -> list[Counts]:
    """Count every order up to `order` in sentences of the form `<s> ... </s>`."""
    with progress("Counting n-grams", order) as advance:
        # The empty n-gram follows every token.
        occurrences = np.zeros(len(tokens), _OCCURRENCE)
        occurrences["position"] = np.arange(1, len(tokens) + 1, dtype=np.int32)
        occurrences, buckets = _extend_left(tokens, occurrences, vocabulary_size, skip=-1)
        words, sizes = np.arange(vocabulary_size, dtype=np.int32), np.diff(buckets)
        occurrences["ngram"] = np.repeat(words, sizes)
        empty = np.zeros_like(words)
        orders = [Counts(empty, empty, words, sizes.astype(np.int32), slice(BOS, BOS + 1))]
        advance(1)
        while len(orders) < order:
            # To the left of `<s>` is the end of another sentence.
            occurrences, buckets = _extend_left(tokens, occurrences, vocabulary_size, skip=EOS)
            orders.append(_distinct(occurrences, buckets, orders[-1]))
            advance(1)
    return orders


def _extend_left(
    tokens: Array, occurrences: Array, vocabulary_size: int, skip: int
) -> tuple[Array, Array]:
    """Counting sort by the word to the left: the sorted occurrences and each word's bucket."""
    size = max(-(-len(occurrences) // thread_count()), 8 * vocabulary_size, 100_000)
    parts = [occurrences[part] for part in slices(len(occurrences), size)]
    found = list(thread_map(lambda part: _left_words(part, tokens, vocabulary_size), parts))
    sizes = np.column_stack([histogram for _, histogram in found])
    if skip >= 0:
        sizes[skip] = 0
    starts = starts_of(sizes.ravel())
    extended = np.empty(starts[-1], _OCCURRENCE)

    def distribute(k: int) -> None:
        cursors = starts[k : -1 : len(parts)].astype(np.uint32)
        _distribute(parts[k], found[k][0], cursors, skip, extended)

    list(thread_map(distribute, range(len(parts))))
    return extended, starts[:: len(parts)].copy()


def _distinct(occurrences: Array, buckets: Array, lower: Counts) -> Counts:
    suffix = np.empty(len(occurrences), np.int32)
    ends = np.zeros(len(occurrences) + 1, np.int32)
    firsts = _number_runs(occurrences, buckets, suffix, ends[1:])
    suffix, count = suffix[: firsts[-1]], np.diff(ends[: firsts[-1] + 1])
    tasks = [
        partial(_prefixes, count, lower.count, lower.word),
        partial(lower.word.__getitem__, suffix),
    ]
    prefix, word = thread_map(lambda task: task(), tasks)
    return Counts(prefix, suffix, word, count, slice(int(firsts[BOS]), int(firsts[BOS + 1])))


@kernel
def _left_words(occurrences: Array, tokens: Array, vocabulary_size: int) -> tuple[Array, Array]:
    words = np.empty(len(occurrences), np.uint32)
    histogram = np.zeros(vocabulary_size, np.uint32)
    for i in range(len(occurrences)):
        prefetch(tokens, occurrences[min(i + 2 * LOOKAHEAD, len(occurrences) - 1)]["position"] - 1)
        words[i] = tokens[occurrences[i]["position"] - 1]  # Before the first token is the last.
        histogram[words[i]] += 1
    return words, histogram


@kernel
def _distribute(
    occurrences: Array, words: Array, cursors: Array, skip: int, extended: Array
) -> None:
    for i in range(len(occurrences)):
        prefetch(extended, cursors[words[min(i + LOOKAHEAD, len(words) - 1)]])
        word = words[i]
        if word != skip:
            target = extended[cursors[word]]
            target["position"] = occurrences[i]["position"] - 1
            target["ngram"] = occurrences[i]["ngram"]
            cursors[word] += 1


@kernel
def _number_runs(occurrences: Array, buckets: Array, suffix: Array, ends: Array) -> Array:
    """Number the runs of one first word and one suffix. Returns each first word's first run."""
    firsts = np.zeros(len(buckets), np.int64)
    run = -1
    for word in range(len(buckets) - 1):
        previous = -1
        for i in range(buckets[word], buckets[word + 1]):
            current = occurrences[i]["ngram"]
            run += current != previous
            suffix[run], ends[run], previous = current, i + 1, current
            occurrences[i]["ngram"] = run
        firsts[word + 1] = run + 1
    return firsts


@kernel
def _prefixes(count: Array, lower_count: Array, lower_word: Array) -> Array:
    """Both orders are sorted, and an n-gram's count is its extensions' unless it ends in `</s>`."""
    prefix = np.empty(len(count), np.int32)
    context, remaining = -1, 0
    for i in range(len(count)):
        context += remaining == 0
        while lower_word[context] == EOS or lower_count[context] == 0:
            context += 1
        remaining = (lower_count[context] if remaining == 0 else remaining) - count[i]
        prefix[i] = context
    return prefix
