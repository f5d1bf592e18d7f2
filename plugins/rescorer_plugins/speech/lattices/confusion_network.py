"""Confusion networks, by the minimum Bayes risk recursion of Xu, Povey, Mangu and Zhu (2011).

All the paths of a graph are aligned at once to one sentence, the *pivot*, by their expected edit
distance. The network has a slot for each word of the pivot, and one for each gap around them.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.decoding.graph_passes import forward_backward
from rescorer.decoding.state_graph import StateGraph
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel

_LEAST_POSTERIOR = 1e-5
_MAX_ROUNDS = 20
# This makes a word fill an empty slot in preference to standing between two slots.
_SKIP_PENALTY = 1e-5
_ALIGNED, _WORD_SKIPPED, _SLOT_SKIPPED = range(3)


class LikelyEdges(NamedTuple):
    """One sentence's graph after pruning by posterior. It runs from state 0 to state 1."""

    origins: Array
    ends: Array
    arcs: Array
    shares: Array
    """The share of its end's forward probability that arrives by each edge."""
    states: int


class Network(NamedTuple):
    """A confusion network. Each array has a row for each slot, and a column for each word."""

    posteriors: Array
    """Column 0 has the posterior that the slot is empty."""
    starts: Array
    """The sum of each word's start times, weighted by their posteriors."""
    ends: Array


def likely_edges(graph: StateGraph) -> LikelyEdges:
    numbered, posteriors = graph.edges.copy(), np.zeros(len(graph.edges))
    numbered["arc"] = np.arange(len(numbered))
    forward_backward(numbered, graph.states, 1, posteriors)
    # The second bound is relative to the end state, so that a likely state keeps some edges even
    # if its posterior is spread thinly over many.
    arriving = np.bincount(graph.edges["end"], posteriors, graph.states)[graph.edges["end"]]
    kept = (posteriors > _LEAST_POSTERIOR / 100) & (posteriors > _LEAST_POSTERIOR * arriving)
    edges, posteriors = graph.edges[kept], posteriors[kept]
    states, numbers = np.unique([edges["origin"], edges["end"]], return_inverse=True)
    origins, ends = numbers.reshape(2, -1)
    shares = posteriors / np.bincount(ends, posteriors)[ends]
    return LikelyEdges(origins, ends, edges["arc"].copy(), shares, len(states))


def align(edges: LikelyEdges, words: Array, starts: Array, ends: Array, pivot: Array) -> Network:
    """Align a graph to a pivot, whose word n gets slot 2n + 1. Words and times are by arc."""
    slots = np.zeros(2 * len(pivot) + 1, np.int64)
    slots[1::2] = pivot
    network = Network(*np.zeros((3, len(slots), int(words.max()) + 1)))
    _align(edges, words[edges.arcs], starts[edges.arcs], ends[edges.arcs], slots, network)
    return network


def consensus(
    edges: LikelyEdges, words: Array, starts: Array, ends: Array, pivot: Array
) -> Network:
    """Align again and again, with the likeliest words as the new pivot, until it stays the same."""
    for _ in range(_MAX_ROUNDS):
        network = align(edges, words, starts, ends, pivot)
        best = network.posteriors.argmax(axis=1)
        if np.array_equal(best[best > 0], pivot):
            break
        pivot = best[best > 0]
    return network


@kernel
def _align(
    edges: LikelyEdges, words: Array, starts: Array, ends: Array, slots: Array, network: Network
) -> None:
    size = len(slots) + 1
    # This is the expected edit distance between the paths to each state and the first q slots.
    distances, row = np.zeros((edges.states, size)), np.empty(size)
    steps = np.empty(size, np.int8)
    for q in range(1, size):
        distances[0, q] = distances[0, q - 1] + (slots[q - 1] != 0)
    for n in range(len(words)):
        _extend(distances[edges.origins[n]], words[n], slots, row, steps)
        for q in range(size):
            distances[edges.ends[n], q] += edges.shares[n] * row[q]
    # Going back, this is the probability that the alignment passes each state after q slots.
    passing = np.zeros((edges.states, size))
    passing[1, -1] = 1.0
    for n in range(len(words) - 1, -1, -1):
        origin, word = edges.origins[n], words[n]
        _extend(distances[origin], word, slots, row, steps)
        carried = 0.0
        for q in range(size - 1, -1, -1):
            share, carried = carried + edges.shares[n] * passing[edges.ends[n], q], 0.0
            if steps[q] == _ALIGNED:
                passing[origin, q - 1] += share
                network.posteriors[q - 1, word] += share
                network.starts[q - 1, word] += share * starts[n]
                network.ends[q - 1, word] += share * ends[n]
            elif steps[q] == _WORD_SKIPPED:
                passing[origin, q] += share
            else:
                network.posteriors[q - 1, 0] += share
                carried = share
    unfilled = 0.0
    for q in range(size - 1, 0, -1):
        unfilled += passing[0, q]
        network.posteriors[q - 1, 0] += unfilled


@helper
def _extend(before: Array, word: Any, slots: Array, row: Array, steps: Array) -> None:
    """Do one row of the edit distance: extend the paths to a state by a word, or by 0 for none."""
    skipping = (1 + _SKIP_PENALTY) * (word != 0)
    row[0], steps[0] = before[0] + skipping, _WORD_SKIPPED
    for q in range(1, len(row)):
        row[q], steps[q] = before[q - 1] + (word != slots[q - 1]), _ALIGNED
        if before[q] + skipping < row[q]:
            row[q], steps[q] = before[q] + skipping, _WORD_SKIPPED
        if row[q - 1] + (slots[q - 1] != 0) < row[q]:
            row[q], steps[q] = row[q - 1] + (slots[q - 1] != 0), _SLOT_SKIPPED
