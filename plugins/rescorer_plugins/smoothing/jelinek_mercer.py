from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from rescorer.plugin_api import Array, Block, OrderStatistics, Smoothing

_BUCKETS = 16
_ITERATIONS = 30


class JelinekMercer(Smoothing):
    """Interpolates relative frequencies, with weights fitted on held-out text by EM.

    Contexts are put in buckets by their count c(h), and each order has a weight for each bucket.
    """

    interpolated = True

    def __init__(self, weight: Annotated[float, Meta(gt=0, lt=1)] | None = None) -> None:
        self._weight, self.fits_held_out = weight, weight is None

    def parameters(self, orders: Sequence[OrderStatistics]) -> Array:
        weights = np.full((len(orders), _BUCKETS), self._weight or 0.5)
        if held_out := [order.held_out for order in orders if order.held_out]:
            frequencies = [counts / np.maximum(totals, 1) for counts, totals in held_out]
            buckets = [_bucket(totals) for _, totals in held_out]
            weights[:, 0] = 0  # An unseen context leaves everything to the order below.
            for _ in range(_ITERATIONS):
                _em_step(weights, frequencies, buckets, 1 / orders[0].vocabulary_size)
        return weights

    def estimate(self, block: Block, parameters: Array) -> tuple[Array, Array]:
        """P(w | h) = λ c / c(h) + (1 - λ) P(w | h')."""
        totals = block.total(block.counts)
        weights = parameters[block.order - 1][_bucket(totals)]
        own = (weights / totals)[block.context] * block.counts
        return own + (1 - weights)[block.context] * block.lower, 1 - weights


def _bucket(context_counts: Array) -> Array:
    """Return the bucket of each count, which is its bit length: 0, 1, 2 to 3, 4 to 7 and so on."""
    return np.minimum(np.frexp(context_counts)[1], _BUCKETS - 1, dtype=np.intp)


def _em_step(
    weights: Array, frequencies: list[Array], buckets: list[Array], uniform: float
) -> None:
    """Take one step of EM, updating the weights in place.

    Each λ becomes the expected number of tokens that its order generates, divided by the expected
    number that back off as far as that order.
    """
    probability, posteriors = np.full(len(buckets[0]), uniform), []
    for row, frequency, bucket in zip(weights, frequencies, buckets, strict=True):
        own = (weight := row[bucket]) * frequency
        probability = own + (1 - weight) * probability
        posteriors.append(own / probability)
    reaching = np.ones(len(probability))
    for row, posterior, bucket in zip(weights[::-1], posteriors[::-1], buckets[::-1], strict=True):
        generated = reaching * posterior
        # The pseudo-counts keep a weight away from 0 and 1 where there is little text.
        fitted = (np.bincount(bucket, generated, _BUCKETS) + 0.5) / (
            np.bincount(bucket, reaching, _BUCKETS) + 1
        )
        row[1:], reaching = fitted[1:], reaching - generated
