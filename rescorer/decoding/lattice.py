"""Alternatives for the spans of sentences, as flat arrays."""

from typing import NamedTuple

from rescorer.runtime.arrays import Array

# In place of a word id: nothing, and a cut in the context that costs nothing.
NO_WORD, CUT = -1, -2


class Lattice(NamedTuple):
    """Sentence i has the nodes from `sentences[i]` on, and ends at node `sentences[i + 1]`."""

    sentences: Array
    arcs: Array
    """The arcs that leave node n are those from `arcs[n]` to `arcs[n + 1]`."""
    targets: Array
    """The later node of its sentence at which each arc arrives."""
    words: Array
    """A row of the model's word ids for each arc. A sentence starts after `<s>`."""
    scores: Array
    """What each arc adds to the weighted log probability of its words."""


class ScoredPath(NamedTuple):
    score: float
    arcs: list[int]
