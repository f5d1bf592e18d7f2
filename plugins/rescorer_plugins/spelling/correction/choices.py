"""The places where a text might change, each with its likeliest edits."""

from typing import NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.correction.contracts import Proposals

_TINY = 1e-9


class Choices(NamedTuple):
    """Parallel arrays with an element for each edit, sorted by node and then best first."""

    nodes: Array
    edits: Array
    odds: Array
    """The log odds of making each edit rather than keeping the text."""

    @classmethod
    def of(cls, proposals: Proposals, posteriors: Array, least: float, most: int) -> "Choices":
        """Choose the `most` best edits of each node, of those whose posterior reaches `least`.

        `posteriors` has the posterior of each arc. That of an edit is the sum over its arcs.
        """
        shares = np.bincount(proposals.edits + 1, posteriors, len(proposals.nodes) + 1)[1:]
        edits = np.flatnonzero(shares >= least)
        nodes = proposals.nodes[edits]
        # The text is kept by every path with no edit that starts at this node. That includes the
        # paths that jump over the node.
        changed = np.bincount(proposals.nodes, shares)[nodes]
        with np.errstate(divide="ignore"):
            odds = np.log(shares[edits] / np.maximum(1 - changed, _TINY))
        ranked = cls(nodes, edits, odds).ranked()
        return ranked.select(np.arange(len(edits)) - np.searchsorted(nodes, nodes) < most)

    def ranked(self) -> "Choices":
        return self.select(np.lexsort((-self.odds, self.nodes)))

    def select(self, chosen: Array) -> "Choices":
        return Choices(*(column[chosen] for column in self))

    @property
    def is_best(self) -> Array:
        """Whether each edit is the first, and so the best, at its node."""
        return np.diff(self.nodes, prepend=-1) > 0

    @property
    def confidences(self) -> Array:
        """The probability of each edit, against the others at its node and keeping the text."""
        return softmax(self.odds, self.is_best.cumsum() - 1)


def softmax(odds: Array, groups: Array) -> Array:
    """Return the softmax within each group, which has one more choice with log odds of 0."""
    shares = np.exp(np.minimum(odds, 200))
    return shares / (1 + np.bincount(groups, shares))[groups]
