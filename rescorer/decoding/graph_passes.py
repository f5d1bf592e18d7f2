"""The forward-backward pass over the edges of a graph of states."""

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel


@kernel
def forward_backward(edges: Array, states: int, sentences: int, shares: Array) -> None:
    """Add the posterior of each edge to the share of its arc."""
    forward = np.full(states, -np.inf)
    forward[:sentences] = 0.0
    for edge in edges:
        arriving = forward[edge["origin"]] + edge["score"]
        forward[edge["end"]] = np.logaddexp(forward[edge["end"]], arriving)
    # Going back, each state's posterior is shared among the edges that arrive at it.
    through = np.zeros(states)
    through[sentences : 2 * sentences] = forward[sentences : 2 * sentences] > -np.inf
    for edge in edges[::-1]:
        if through[edge["end"]] > 0:
            arriving = forward[edge["origin"]] + edge["score"]
            share = through[edge["end"]] * np.exp(arriving - forward[edge["end"]])
            through[edge["origin"]] += share
            shares[edge["arc"]] += share
