from rescorer.plugin_api import Array, Block, Smoothing


class WittenBell(Smoothing):
    """Interpolates by how often a context was followed by a new word."""

    interpolated = True

    def estimate(self, block: Block, parameters: None) -> tuple[Array, Array]:
        """P(w | h) = (c + T(h) P(w | h')) / (c(h) + T(h)), with T(h) distinct words after h."""
        distinct = block.total(block.counts > 0)
        totals = block.total(block.counts) + distinct
        numerators = block.counts + distinct[block.context] * block.lower
        return numerators / totals[block.context], distinct / totals
