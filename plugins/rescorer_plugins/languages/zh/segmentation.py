"""Finds the best way to cut a text into words by their unigrams, with the Viterbi algorithm."""

from typing import NamedTuple

import numpy as np

from rescorer.plugin_api import Array, kernel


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
