from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from rescorer.plugin_api import Array, Block, OrderStatistics, Smoothing, katz_backoffs, log

_FALLBACK = np.array([0.0, 0.5, 1.0])


class GoodTuring(Smoothing):
    """Katz back-off, with Good-Turing discounts for the counts up to a threshold."""

    def __init__(self, threshold: Annotated[int, Meta(ge=2, le=100)] = 5) -> None:
        self._threshold = threshold

    def parameters(self, orders: Sequence[OrderStatistics]) -> list[Array]:
        estimated = [_ratios(order.counts_of_counts, self._threshold) for order in orders]
        if failed := [str(n) for n, ratios in enumerate(estimated, 1) if ratios is None]:
            log.warning(
                "The counts of order %s are too few or irregular for Good-Turing. "
                "There, a count of 1 is halved and the rest are kept.",
                ", ".join(failed),
            )
        return [_FALLBACK if ratios is None else ratios for ratios in estimated]

    def estimate(self, block: Block, parameters: list[Array]) -> tuple[Array, Array]:
        """P(w | h) = d(c) c / c(h) for a seen word. The others share what is left, by P(w | h')."""
        kept = block.counts * parameters[block.order - 1].take(block.counts, mode="clip")
        # If nothing was discounted in a context, 1 is added to its total, so that unseen words
        # stay possible.
        totals = block.total(block.counts) + (block.total(block.counts - kept) == 0)
        probabilities, seen = kept / totals[block.context], block.counts > 0
        backoffs = katz_backoffs(block.context, probabilities, block.lower * seen)
        return np.where(seen, probabilities, backoffs[block.context] * block.lower), backoffs


def _ratios(t: Array, threshold: int) -> Array | None:
    """Return Katz's discount ratios d(0) to d(k + 1) = 1, or None if no k gives valid ones.

    k is the highest count up to the threshold that puts d(1) to d(k) in (0, 1]. With t(r) n-grams
    of count r, d(r) = (r*/r - A) / (1 - A), where r* = (r + 1) t(r + 1) / t(r) is the Good-Turing
    count and A = (k + 1) t(k + 1) / t(1).
    """
    for k in range(threshold, 1, -1):
        if t[1 : k + 1].all() and (a := (k + 1) * t[k + 1] / t[1]) < 1:
            r = np.arange(1, k + 1)
            ratios = ((r + 1) * t[r + 1] / (r * t[r]) - a) / (1 - a)
            if ((ratios > 0) & (ratios <= 1)).all():
                return np.concatenate([[0], ratios, [1]])
    return None
