"""Absolute discounting, and the Kneser-Ney methods that build on it (Chen and Goodman 1998)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from rescorer.plugin_api import Array, Block, OrderStatistics, Smoothing, log


class AbsoluteDiscounting(Smoothing):
    """Takes one discount from every count, and interpolates with the order below."""

    interpolated = True
    _fallback: tuple[float, ...] = (0.75,)

    def __init__(self, discount: Annotated[float, Meta(gt=0, le=1)] | None = None) -> None:
        self._discount = discount

    def _counts(self, block: Block) -> Array:
        return block.counts

    def _counts_of_counts(self, order: OrderStatistics) -> Array:
        return order.counts_of_counts

    def _discounts(self, t: Array) -> Array | None:
        """Estimate the discount from t(k), the number of n-grams with count k.

        Return None where the estimate is undefined.
        """
        if self._discount:
            return np.array([self._discount])
        return np.array([t[1] / (t[1] + 2 * t[2])]) if t[1] and t[2] else None

    def parameters(self, orders: Sequence[OrderStatistics]) -> list[Array]:
        """Return each order's discounts D(0), D(1) and so on. The last applies to higher counts."""
        estimated = [self._discounts(self._counts_of_counts(order)) for order in orders]
        if failed := [str(n) for n, discounts in enumerate(estimated, 1) if discounts is None]:
            log.warning(
                "The text is too small or repetitive to estimate the discounts of order %s. "
                "The fallback is used there: %s.",
                ", ".join(failed),
                ", ".join(map(str, self._fallback)),
            )
        return [np.append(0.0, self._fallback if d is None else d) for d in estimated]

    def estimate(self, block: Block, parameters: list[Array]) -> tuple[Array, Array]:
        """P(w | h) = (c - D(c)) / c(h) + backoff(h) P(w | h').

        The back-off weight is the share of c(h) that the discounts took.
        """
        counts = self._counts(block)
        discounts = parameters[block.order - 1].take(counts, mode="clip")
        totals, freed = block.total(counts), block.total(discounts)
        numerators = counts - discounts + freed[block.context] * block.lower
        return numerators / totals[block.context], freed / totals


class KneserNey(AbsoluteDiscounting):
    """Absolute discounting where lower orders count the distinct words to the left."""

    def _counts(self, block: Block) -> Array:
        return block.continuation_counts

    def _counts_of_counts(self, order: OrderStatistics) -> Array:
        return order.continuation_counts_of_counts


class ModifiedKneserNey(KneserNey):
    """Kneser-Ney with three discounts an order, as in KenLM."""

    _fallback = (0.5, 1.0, 1.5)

    def __init__(self) -> None:
        super().__init__()

    def _discounts(self, t: Array) -> Array | None:
        """D(k) = k - (k + 1) Y t(k + 1) / t(k) for k = 1, 2 and 3+."""
        if not t[1:4].all():
            return None
        k = np.arange(1, 4)
        y = t[1] / (t[1] + 2 * t[2])
        discounts = k - (k + 1) * y * t[k + 1] / t[k]
        return discounts if ((discounts >= 0) & (discounts <= k)).all() else None
