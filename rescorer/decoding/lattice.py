"""A lattice holds the alternatives for the spans of sentences, as flat arrays."""

from typing import NamedTuple

from rescorer.runtime.arrays import Array

# These may stand in place of a word id. NO_WORD is padding, and is passed over. CUT makes the model
# forget the words before it, at no cost.
NO_WORD, CUT = -1, -2


class Lattice(NamedTuple):
    """Numbered nodes, and arcs that each go from one node to a later one of the same sentence.

    A path from a sentence's first node to its last is one way to read it. The model reads the
    path's words after `<s>`, and scores `</s>` only where an arc has `EOS` among its words.
    `LatticeBuilder` makes a lattice from arcs that come in any order.
    """

    sentences: Array
    """Sentence i starts at the node `sentences[i]`, and ends at the node `sentences[i + 1]`."""
    arcs: Array
    """The arcs that leave node n have the numbers from `arcs[n]` up to `arcs[n + 1]`."""
    targets: Array
    """The node at which each arc arrives."""
    words: Array
    """A row of the model's word ids for each arc."""
    scores: Array
    """The score that each arc adds to the weighted log probability of its words."""
