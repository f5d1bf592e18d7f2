"""The places where a text might change, each with its likeliest edits."""

from typing import NamedTuple

import numpy as np

from rescorer.correction.contracts import Proposals
from rescorer.runtime.arrays import Array

_TINY = 1e-9


class Choices(NamedTuple):
    """An element for each edit: by node, and then best first."""

    nodes: Array
    edits: Array
    odds: Array
    """The log odds against keeping the text."""

    @classmethod
    def of(cls, proposals: Proposals, posteriors: Array, least: float, most: int) -> "Choices":
        """The `most` best edits of each node, of those whose posterior is at least `least`."""
        shares = np.bincount(proposals.edits + 1, posteriors, len(proposals.nodes) + 1)[1:]
        edits = np.flatnonzero(shares >= least)
        nodes = proposals.nodes[edits]
        # Against all the paths that make no change from this node on, such as those that pass it.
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
        return np.diff(self.nodes, prepend=-1) > 0

    @property
    def confidences(self) -> Array:
        return softmax(self.odds, self.is_best.cumsum() - 1)


def softmax(odds: Array, groups: Array) -> Array:
    """Within each group, beside one more choice whose log odds are 0."""
    shares = np.exp(np.minimum(odds, 200))
    return shares / (1 + np.bincount(groups, shares))[groups]
