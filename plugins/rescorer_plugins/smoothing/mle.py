import numpy as np

from rescorer.plugin_api import Array, Block, Smoothing


class MaximumLikelihood(Smoothing):
    """Relative frequencies, with no smoothing: an unseen n-gram has probability 0."""

    interpolated = True

    def estimate(self, block: Block, parameters: None) -> tuple[Array, Array]:
        totals = block.total(block.counts)
        return block.counts / totals[block.context], np.zeros_like(totals)
