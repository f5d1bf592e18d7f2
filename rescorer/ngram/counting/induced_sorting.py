"""Counts n-grams one order at a time, by induced sorting.

Given the corpus's (n-1)-grams in sorted order, one stable counting sort by the word to their left
puts its n-grams in sorted order. Equal n-grams are then adjacent, and so are those of one
context. Nothing is hashed or compared, and each order takes linear time.
"""

from dataclasses import dataclass

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.tables.levels import unigram_level
from rescorer.ngram.words.vocabulary import BOS, EOS
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.kernels import LOOKAHEAD, choose, prefetch, tiered_kernel
from rescorer.runtime.progress import progress
from rescorer.runtime.storage.workspace import IN_MEMORY, Workspace, blocks
from rescorer.runtime.threads import slices, thread_count, thread_map

# Indices have 32 bits. This limits an order's distinct n-grams, and the tokens counted in memory.
MAX_INDEX = 2**31 - 1

# An occurrence is a position in the corpus, with the index of the distinct n-gram that is there.
_OCCURRENCE = np.dtype([("position", np.int32), ("ngram", np.int32)], align=True)


@dataclass(frozen=True)
class Counts:
    """The distinct n-grams of one order, sorted by word ids. Order 1 has every word."""

    prefix: Array
    """The index, one order down, of the n-gram without its last word."""
    suffix: Array
    """The index, one order down, of the n-gram without its first word."""
    word: Array
    """The id of the n-gram's last word."""
    count: Array
    sentence_starts: slice
    """The range of the n-grams that start with `<s>`."""


def count_ngrams(tokens: Array, vocabulary_size: int, order: int) -> list[Counts]:
    """Count every order up to `order` in sentences of the form `<s> ... </s>`."""
    with progress("Counting n-grams", order) as advance:
        # The empty n-gram follows every token.
        occurrences = np.zeros(len(tokens), _OCCURRENCE)
        occurrences["position"] = np.arange(1, len(tokens) + 1, dtype=np.int32)
        occurrences, buckets = _extend_left(tokens, occurrences, vocabulary_size, skip=-1)
        orders = [unigram_counts(np.diff(buckets))]
        occurrences["ngram"] = np.repeat(orders[0].word, orders[0].count)
        advance(1)
        while len(orders) < order:
            # To the left of `<s>` is the end of another sentence.
            occurrences, buckets = _extend_left(tokens, occurrences, vocabulary_size, skip=EOS)
            orders.append(distinct_ngrams(occurrences["ngram"], buckets, orders[-1], IN_MEMORY))
            advance(1)
    return orders


def _extend_left(
    tokens: Array, occurrences: Array, vocabulary_size: int, skip: int
) -> tuple[Array, Array]:
    """Extend each occurrence by the word to its left, with a stable counting sort by that word.

    This returns the sorted occurrences and the start of each word's bucket. Occurrences with the
    word `skip` to their left are dropped.
    """
    size = max(-(-len(occurrences) // thread_count()), 8 * vocabulary_size, 100_000)
    parts = [occurrences[part] for part in slices(len(occurrences), size)]
    found = list(thread_map(lambda part: _left_words(part, tokens, vocabulary_size), parts))
    # Each word's bucket has a section for each part, so threads can fill it without locks.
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


def word_counts(tokens: Array, vocabulary_size: int) -> Array:
    counts = np.zeros(vocabulary_size, np.int64)
    tally(counts, tokens)
    return counts


def unigram_counts(counts: Array) -> Counts:
    narrowed = counts.astype(np.int32) if counts.sum() <= MAX_INDEX else counts
    return Counts(*unigram_level(len(counts)), narrowed, slice(BOS, BOS + 1))


def distinct_ngrams(ngrams: Array, buckets: Array, lower: Counts, space: Workspace) -> Counts:
    """Collapse the sorted occurrences of one order into its distinct n-grams and their counts.

    `ngrams` holds the index in `lower` of each occurrence's suffix, or -1 to skip the occurrence,
    and `buckets` says where each first word's occurrences start. Each suffix in `ngrams` is
    replaced by the index of the n-gram itself.
    """
    most = min(len(ngrams), MAX_INDEX)
    suffix, count = space.zeros(most, np.int32), space.zeros(most, lower.count.dtype)
    firsts = _number_runs(ngrams, buckets, suffix, count)
    if (size := firsts[-1]) < 0:
        raise RescorerError(
            f"The corpus has over {MAX_INDEX:,} distinct n-grams of one order. "
            "Use a lower --order, or a smaller vocabulary with --max-words."
        )
    suffix, count = suffix[:size], count[:size]
    prefix, word = space.zeros(size, np.int32), space.zeros(size, np.int32)
    last_words = space.gather(lower.word, suffix)

    def find_words() -> None:
        for part in blocks(size):
            word[part] = last_words(part)

    tasks = [lambda: _prefixes(count, lower.count, lower.word, prefix), find_words]
    list(thread_map(lambda task: task(), tasks))
    return Counts(prefix, suffix, word, count, slice(int(firsts[BOS]), int(firsts[BOS + 1])))


def tally(histogram: Array, values: Array) -> None:
    """Add values to a histogram, as `bincount` does. The last bin also takes all higher values."""
    _tally(values, histogram)  # The first argument of a tiered kernel must measure its work.


@tiered_kernel
def _tally(values: Array, histogram: Array) -> None:
    for value in values:
        histogram[min(value, len(histogram) - 1)] += 1


@tiered_kernel
def _left_words(occurrences: Array, tokens: Array, vocabulary_size: int) -> tuple[Array, Array]:
    """Return the word to the left of each occurrence, and the histogram of those words."""
    words = np.empty(len(occurrences), np.uint32)
    histogram = np.zeros(vocabulary_size, np.uint32)
    for i in range(len(occurrences)):
        prefetch(tokens, occurrences[min(i + 2 * LOOKAHEAD, len(occurrences) - 1)]["position"] - 1)
        words[i] = tokens[occurrences[i]["position"] - 1]  # Before the first token is the last.
        histogram[words[i]] += 1
    return words, histogram


@tiered_kernel
def _distribute(
    occurrences: Array, words: Array, cursors: Array, skip: int, extended: Array
) -> None:
    """Move each occurrence to the cursor of its left word, and start it one position earlier."""
    for i in range(len(occurrences)):
        prefetch(extended, cursors[words[min(i + LOOKAHEAD, len(words) - 1)]])
        word = words[i]
        if word != skip:
            target = extended[cursors[word]]
            target["position"] = occurrences[i]["position"] - 1
            target["ngram"] = occurrences[i]["ngram"]
            cursors[word] += 1


@tiered_kernel
def _number_runs(ngrams: Array, buckets: Array, suffix: Array, count: Array) -> Array:
    """Number the runs of occurrences that share a first word and a suffix: the distinct n-grams.

    This fills in each run's `suffix` and `count`, and returns the number of each word's first run,
    followed by the total. The total is -1 if the runs do not fit in `suffix`.
    """
    firsts = np.full(len(buckets), -1, np.int64)
    firsts[0], run = 0, -1
    for word in range(len(buckets) - 1):
        previous, length = -1, np.int64(0)
        for i in range(buckets[word], buckets[word + 1]):
            current = ngrams[i]
            if current >= 0:
                run += current != previous
                if run == len(suffix):
                    return firsts
                length = choose(current == previous, length, 0) + 1
                suffix[run], count[run], ngrams[i], previous = current, length, run, current
        firsts[word + 1] = run + 1
    return firsts


@tiered_kernel
def _prefixes(count: Array, lower_count: Array, lower_word: Array, prefix: Array) -> None:
    """Find each n-gram's prefix from the counts alone, in one pass over both orders.

    Both orders are sorted, and a context's count is the sum of its extensions' counts unless it
    ends in `</s>`. So each context takes the next n-grams until its count is used up.
    """
    context, remaining = -1, 0
    for i in range(len(count)):
        context += remaining == 0
        while lower_word[context] == EOS or lower_count[context] == 0:
            context += 1
        remaining = choose(remaining == 0, lower_count[context], remaining) - count[i]
        prefix[i] = context
