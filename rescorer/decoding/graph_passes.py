"""Passes over the edges of a graph of states: forward-backward, and Viterbi's k best paths."""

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


@kernel
def k_best(edges: Array, states: int, sentences: int, k: int) -> tuple[Array, Array]:
    """Return the k best scores of each state, and the last step of the path behind each score.

    A step is the number of an edge times k, plus the rank of the path at that edge's origin.
    """
    scores, steps = np.full((states, k), -np.inf), np.full((states, k), -1, np.int64)
    scores[:sentences, 0] = 0.0
    for index in range(len(edges)):
        origin, end = edges[index]["origin"], edges[index]["end"]
        for rank in range(k):
            score, place = scores[origin, rank] + edges[index]["score"], k - 1
            if not score > scores[end, place]:
                break
            while place and scores[end, place - 1] < score:
                scores[end, place] = scores[end, place - 1]
                steps[end, place] = steps[end, place - 1]
                place -= 1
            scores[end, place], steps[end, place] = score, index * k + rank
    return scores, steps


@kernel
def trace(edges: Array, steps: Array, state: int, rank: int) -> Array:
    """Follow the steps of `k_best` back from a state, and return the arcs of that path."""
    arcs = []
    while steps[state, rank] >= 0:
        index, rank = divmod(steps[state, rank], steps.shape[1])
        arcs.append(edges[index]["arc"])
        state = edges[index]["origin"]
    return np.array(arcs[::-1])
