"""The places where a text might change, each with its likeliest edits."""

from typing import NamedTuple

import numpy as np

from rescorer.ranking.logistic_regression import softmax
from rescorer.runtime.arrays import Array, ranks_in_groups
from rescorer_plugins.spelling.correction.contracts import Proposals

_TINY = 1e-9


class Choices(NamedTuple):
    """Parallel arrays with an element for each edit, sorted by node and then best first."""

    nodes: Array
    edits: Array
    odds: Array
    """The log odds of making each edit rather than keeping the text."""

    @classmethod
    def of(cls, proposals: Proposals, posteriors: Array, least: float, n: int) -> "Choices":
        """Choose the `n` best edits of each node, of those whose posterior reaches `least`.

        `posteriors` has the posterior of each arc. That of an edit is the sum over its arcs.
        """
        of_edits = np.bincount(proposals.edits + 1, posteriors, len(proposals.nodes) + 1)[1:]
        edits = np.flatnonzero(of_edits >= least)
        nodes = proposals.nodes[edits]
        # The text is kept by every path with no edit that starts at this node. That includes the
        # paths that jump over the node.
        changed = np.bincount(proposals.nodes, of_edits)[nodes]
        with np.errstate(divide="ignore"):
            odds = np.log(of_edits[edits] / np.maximum(1 - changed, _TINY))
        order = np.lexsort((-odds, nodes))
        return cls(nodes, edits, odds).select(order[ranks_in_groups(nodes) < n])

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
