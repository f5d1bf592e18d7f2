"""The path of a lattice with the least edit distance to a reference."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel


def oracle_path(
    sources: Array, targets: Array, units: Sequence[Sequence[int]], reference: Sequence[int]
) -> Array:
    """Return the arcs of the oracle path, from node 0 to the last node.

    The arcs are sorted by their sources, and each goes to a later node. Each has one or more
    `units`, such as the characters of a Chinese word, or the single unit 0 if it is silent.
    """
    arcs = np.repeat(np.arange(len(units)), [*map(len, units)])
    is_last = np.append(arcs[1:] != arcs[:-1], True)
    # Each arc becomes a chain of steps. The new nodes are numbered first, so the end stays last.
    shift = len(arcs) - len(units)
    ends = np.where(is_last, targets[arcs] + shift, np.cumsum(~is_last))
    own_starts = np.where(sources > 0, sources + shift, 0)[arcs]
    starts = np.where(np.roll(is_last, 1), own_starts, np.roll(ends, 1))
    flat = np.fromiter(chain.from_iterable(units), np.int64)
    steps = _nearest_path(starts, ends, flat, np.array(reference, np.int64))
    return arcs[steps[is_last[steps]]]


@kernel
def _nearest_path(sources: Array, targets: Array, words: Array, reference: Array) -> Array:
    """Return the arcs of the path. All those that enter a node come before those that leave it."""
    shape = targets.max() + 1, len(reference) + 1
    # For each node and each prefix of the reference: the least edit distance, and back-pointers.
    edits, last_arcs = np.full(shape, 1 << 30, np.int32), np.empty(shape, np.int32)
    last_prefixes = np.empty(shape, np.int32)
    for q in range(shape[1]):
        edits[0, q] = q
    for arc in range(len(words)):
        before, target, cost, start = edits[sources[arc]], targets[arc], 1 << 30, 0
        for q in range(shape[1]):
            cost += 1  # The reference's word is deleted.
            if before[q] + (words[arc] != 0) < cost:
                cost, start = before[q] + (words[arc] != 0), q
            if q and words[arc] and before[q - 1] + (words[arc] != reference[q - 1]) < cost:
                cost, start = before[q - 1] + (words[arc] != reference[q - 1]), q - 1
            if cost < edits[target, q]:
                edits[target, q], last_arcs[target, q], last_prefixes[target, q] = cost, arc, start
    path, node, q = [], shape[0] - 1, len(reference)
    while node:
        path.append(last_arcs[node, q])
        node, q = sources[path[-1]], last_prefixes[node, q]
    return np.array(path[::-1])
