"""The best way to cut a text into words by their unigrams, which is the Viterbi algorithm."""

from typing import NamedTuple

import numpy as np

from rescorer.plugin_api import Array, kernel


class Segmentation(NamedTuple):
    before: Array
    after: Array
    """The best scores up to each node, and from it on."""
    words: Array
    """Of the best path, the word that each token is in."""

    @classmethod
    def of(cls, starts: Array, ends: Array, scores: Array, tokens: int) -> "Segmentation":
        order = starts.argsort(kind="stable")
        before, after, words = _viterbi(starts[order], ends[order], scores[order], tokens)
        return cls(before, after, order[words])

    def gains(self, starts: Array, ends: Array, scores: Array) -> Array:
        """How much better the best path through each of some other words is."""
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
