from collections.abc import Sequence

import numpy as np

from rescorer.plugin_api import Array, Block, OrderStatistics, Smoothing, log

_FALLBACK = np.array([0.0, 0.5, 1.0, 1.5])


class ModifiedKneserNey(Smoothing):
    """Interpolated Kneser-Ney with three discounts an order (Chen and Goodman), as in KenLM."""

    def parameters(self, orders: Sequence[OrderStatistics]) -> list[Array]:
        estimated = [_discounts(order.continuation_counts_of_counts) for order in orders]
        if failed := [str(n) for n, discounts in enumerate(estimated, 1) if discounts is None]:
            log.warning(
                "The text is too small or repetitive to estimate the discounts of order %s. "
                "The fallback discounts 0.5, 1 and 1.5 are used there.",
                ", ".join(failed),
            )
        return [_FALLBACK if discounts is None else discounts for discounts in estimated]

    def estimate(self, block: Block, parameters: list[Array]) -> tuple[Array, Array]:
        """P(w | h) = (c - D(c)) / c(h) + backoff(h) P(w | h'), with what D took as back-off."""
        counts = block.continuation_counts
        discounts = parameters[block.order - 1].take(counts, mode="clip")
        totals, freed = block.total(counts), block.total(discounts)
        shares = counts - discounts + freed[block.context] * block.lower
        return shares / totals[block.context], freed / totals


def _discounts(t: Array) -> Array | None:
    """D(0) to D(3+) from t(k), the number of n-grams with count k; None where they are unusable."""
    if not t[1:4].all():
        return None
    k = np.arange(1, 4)
    y = t[1] / (t[1] + 2 * t[2])
    discounts = k - (k + 1) * y * t[k + 1] / t[k]
    return np.append(0.0, discounts) if ((discounts >= 0) & (discounts <= k)).all() else None
