"""The forward-backward pass over the edges of a graph of states."""

import math

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel


@kernel
def forward_backward(edges: Array, states: int, sentences: int, posteriors: Array) -> None:
    """Add the posterior of each edge to that of its arc."""
    # These are plain loops, since numba takes seconds to compile expressions of arrays.
    forward, through = np.empty(states), np.empty(states)
    for state in range(states):
        forward[state] = 0.0 if state < sentences else -np.inf
    for edge in edges:
        arriving = forward[edge["origin"]] + edge["score"]
        forward[edge["end"]] = _log_add_exp(forward[edge["end"]], arriving)
    # Going back, each state's posterior is shared among the edges that arrive at it.
    for state in range(states):
        through[state] = sentences <= state < 2 * sentences and forward[state] > -np.inf
    for n in range(len(edges) - 1, -1, -1):
        edge = edges[n]
        if through[edge["end"]] > 0:
            arriving = forward[edge["origin"]] + edge["score"]
            share = through[edge["end"]] * math.exp(arriving - forward[edge["end"]])
            through[edge["origin"]] += share
            posteriors[edge["arc"]] += share


@helper
def _log_add_exp(first: float, second: float) -> float:
    high, low = (first, second) if first > second else (second, first)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))
