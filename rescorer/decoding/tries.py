"""Tries of sequences of symbols, as flat arrays."""

from typing import Any

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper

ROOT, NO_NODE = 0, -1


def build_trie_of(codes: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Build the trie whose key i is `codes[starts[i]:starts[i + 1]]`.

    This returns each node's symbol, where each node's children start, and the node of each key. The
    children of node n are the nodes from `children[n]` up to `children[n + 1]`, sorted by symbol.
    """
    lengths, nodes = np.diff(starts), np.zeros(len(starts) - 1, np.int64)
    levels, count = [np.array([-1 << 32])], 1
    for depth in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > depth)
        edges = nodes[longer] << 32 | codes[starts[longer] + depth]
        edges, numbers = np.unique(edges, return_inverse=True)
        nodes[longer], count = count + numbers, count + len(edges)
        levels.append(edges)
    edges = np.concatenate(levels)
    children = (edges >> 32).searchsorted(np.arange(count + 1))
    return (edges & 0xFFFFFFFF).astype(np.int32), children.astype(np.int32), nodes.astype(np.int32)


@helper
def child(symbols: Array, children: Array, node: Any, symbol: Any) -> Any:
    """Return the child of a node that has this symbol, or `NO_NODE`."""
    low, high = np.int64(children[node]), np.int64(children[node + 1])
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (low, middle) if symbols[middle] > symbol else (middle, high)
    return low if low < high and symbols[low] == symbol else np.int64(NO_NODE)


def smear(children: Array, values: Array) -> Array:
    """Give each node the highest value in its subtree, for language model look-ahead."""
    parents = np.repeat(np.arange(len(values)), np.diff(children))  # The root has none.
    level_starts = [1]
    while level_starts[-1] < len(values):
        level_starts.append(int(children[level_starts[-1]]))
    best = values.copy()
    for start, end in zip(level_starts[-2::-1], level_starts[:0:-1], strict=True):
        np.maximum.at(best, parents[start - 1 : end - 1], best[start:end])
    return best
