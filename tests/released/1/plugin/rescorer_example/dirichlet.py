from typing import Annotated

from msgspec import Meta

from rescorer.plugin_api import Array, Block, Smoothing


class Dirichlet(Smoothing):
    """Adds a fixed number of counts to each context, spread like the order below."""

    interpolated = True

    def __init__(self, strength: Annotated[float, Meta(gt=0)] = 10.0) -> None:
        self.strength = strength

    def estimate(self, block: Block, parameters: None) -> tuple[Array, Array]:
        totals = block.total(block.counts) + self.strength
        probabilities = (block.counts + self.strength * block.lower) / totals[block.context]
        return probabilities, self.strength / totals
