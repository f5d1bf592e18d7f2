"""Finds the best way to cut a text into words by their unigrams, with the Viterbi algorithm."""

from collections.abc import Mapping
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np

from rescorer.plugin_api import Array
from rescorer.runtime.kernels import kernel
from rescorer_plugins.languages.zh.dictionary import codes_of, trie_of
from rescorer_plugins.languages.zh.trie import OFFER, Offers


class Segmentation(NamedTuple):
    before: Array
    """The score of the best path from the start of the text to each node."""
    after: Array
    """The score of the best path from each node to the end of the text."""
    words: Array
    """For each token, the index of the word that covers it on the best path."""

    @classmethod
    def of(cls, starts: Array, ends: Array, scores: Array, tokens: int) -> "Segmentation":
        """Segment `tokens` tokens, given the span and the score of each possible word."""
        order = starts.argsort(kind="stable")
        before, after, words = _viterbi(starts[order], ends[order], scores[order], tokens)
        return cls(before, after, order[words])

    def starts(self) -> Array:
        """Return the first token of each word on the best path."""
        return np.flatnonzero(np.diff(self.words, prepend=-1))

    def gains(self, starts: Array, ends: Array, scores: Array) -> Array:
        """Return how much the best path through each given word beats the best segmentation."""
        return self.before[starts] + scores + self.after[ends] - self.before[-1]


@kernel
def _viterbi(starts: Array, ends: Array, scores: Array, count: int) -> tuple[Array, Array, Array]:
    before, after = np.full(count + 1, -np.inf), np.full(count + 1, -np.inf)
    before[0] = after[count] = 0.0
    cut = np.zeros(count, np.int64)
    for word in range(len(starts)):
        before[ends[word]] = max(before[ends[word]], before[starts[word]] + scores[word])
    for word in range(len(starts) - 1, -1, -1):
        if scores[word] + after[ends[word]] > after[starts[word]]:
            after[starts[word]], cut[starts[word]] = scores[word] + after[ends[word]], word
    node = 0
    while node < count:
        word = cut[node]
        for inside in range(node, ends[word]):
            cut[inside] = word
        node = ends[word]
    return before, after, cut


def spaced(text: str, counts: Mapping[str, int]) -> str:
    """Put spaces between the likeliest words of a long text, given the count of each word.

    This is jieba's method, compiled. A run of ASCII letters and digits stays whole.
    """
    codes, places = codes_of(text), np.arange(len(text))
    rows = np.zeros(len(codes), OFFER)
    rows["symbol"], rows["step"] = codes, 1
    found = trie_of([*counts]).matches(Offers(rows, places, places + 1))
    log_counts = np.log(np.append(np.fromiter(counts.values(), float)[found["key"]], 1))
    starts, ends = np.append(found["start"], places), np.append(found["end"], places + 1)
    scores = log_counts.take(np.arange(len(starts)), mode="clip") - np.log(sum(counts.values()))
    words = Segmentation.of(starts, ends, scores, len(codes)).words
    is_ascii = np.isin(codes, codes_of(ascii_letters + digits))
    cuts = np.flatnonzero((words[1:] != words[:-1]) & ~(is_ascii[1:] & is_ascii[:-1])) + 1
    return np.insert(codes, cuts, ord(" ")).tobytes().decode("utf-32-le")
