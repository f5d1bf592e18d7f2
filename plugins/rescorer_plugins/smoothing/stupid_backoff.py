from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from rescorer.plugin_api import Array, Block, OrderStatistics, Smoothing


class StupidBackoff(Smoothing):
    """Relative frequencies, times alpha for each step back (Brants et al. 2007)."""

    normalised = False

    def __init__(self, alpha: Annotated[float, Meta(gt=0, le=1)] = 0.4) -> None:
        self._alpha = alpha

    def parameters(self, orders: Sequence[OrderStatistics]) -> int:
        return len(orders)

    def estimate(self, block: Block, parameters: int) -> tuple[Array, Array]:
        # A step back from an unseen context costs alpha too, and no table has a weight for that
        # context. So each entry holds the cost of all the steps down to it.
        penalties = np.where(block.starts_sentence, 1, self._alpha ** (parameters - block.order))
        totals = block.total(block.counts)
        return penalties * np.maximum(block.counts, 1) / totals[block.context], np.ones_like(totals)
