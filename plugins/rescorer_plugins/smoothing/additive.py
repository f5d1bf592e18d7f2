from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from rescorer.plugin_api import Array, Block, OrderStatistics, Smoothing


class AddK(Smoothing):
    """(c + k) / (c(h) + kV): Laplace's rule at k = 1, and Lidstone's otherwise."""

    interpolated = True

    def __init__(self, k: Annotated[float, Meta(ge=1e-12, le=1e12)] = 1.0) -> None:
        self._k = k

    def parameters(self, orders: Sequence[OrderStatistics]) -> OrderStatistics:
        return orders[-1]

    def estimate(self, block: Block, parameters: OrderStatistics) -> tuple[Array, Array]:
        # Only n-grams with a full history count: those of the top order, and those that start a
        # sentence. The others are uniform, so an unseen history gets a uniform distribution too.
        counts = block.counts * (block.starts_sentence | (block.order == parameters.order))
        added = self._k * parameters.vocabulary_size
        totals = block.total(counts) + added
        return (counts + self._k) / totals[block.context], added / totals
