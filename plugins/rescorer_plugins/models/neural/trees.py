"""Prefix trees of token sequences, in which a start that several share is held only once.

A tree is one row of a batch. Each node has the position of its depth, and attends to its ancestors
alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rescorer.plugin_api import Array


@dataclass
class Tree:
    """A prefix tree of token sequences, with the token and the depth of each node."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)
    """For the number of a sequence, the node of each of its tokens but the last."""

    def visible(self, width: int) -> Array:
        """Return the mask, padded to `width`, in which a node sees itself and its ancestors."""
        visible = np.eye(width, dtype=bool)
        for path in self.paths.values():
            visible[np.ix_(path, path)] = np.tri(len(path), dtype=bool)
        return visible


def prefix_trees(sequences: Sequence[list[int]], size: int) -> Iterator[Tree]:
    """Pack the sequences into prefix trees of at most `size` nodes, or of one longer sequence.

    They are taken in sorted order, in which each shares its longest prefix with the one before it.
    """
    tree, path = Tree(), list[int]()
    for number in sorted(range(len(sequences)), key=sequences.__getitem__):
        inputs, shared = sequences[number][:-1], 0
        while shared < min(len(path), len(inputs)) and tree.tokens[path[shared]] == inputs[shared]:
            shared += 1
        if tree.tokens and len(tree.tokens) + len(inputs) - shared > size:
            yield tree
            tree, shared = Tree(), 0
        first = len(tree.tokens)
        tree.tokens += inputs[shared:]
        tree.depths += range(shared, len(inputs))
        tree.paths[number] = path = [*path[:shared], *range(first, len(tree.tokens))]
    if tree.tokens:
        yield tree
