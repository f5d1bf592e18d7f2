"""The k best paths of a graph of states that have distinct words.

A recogniser's lattice has each sentence many times over, with other times and pronunciations, so
`k_best` would list thousands of paths for a few sentences. Here each state keeps only the best
path for each of its k best sequences of words.
"""

from typing import Any

import numpy as np

from rescorer.ngram.words.hashing import chained
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel

_TOKEN = np.dtype(
    [
        ("score", "<f8"),
        ("words", "<u8"),  # A hash of the path's words.
        ("edge", "<i4"),  # The path's last edge.
        ("rank", "<i4"),  # The place of the rest of the path among those of that edge's origin.
    ],
    align=True,
)


def distinct_paths(edges: Array, states: int, words: Array, k: int) -> list[Array]:
    """Return the arcs of the best paths from state 0 to state 1. `words` is 0 for a silent arc."""
    tokens, counts = np.empty((states, k), _TOKEN), np.zeros(states, np.int64)
    tokens[0, 0], counts[0] = (0.0, 0, -1, 0), 1
    _pass_tokens(edges, words, tokens, counts)
    return [_arcs(edges, tokens, rank) for rank in range(counts[1])]


@kernel
def _pass_tokens(edges: Array, words: Array, tokens: Array, counts: Array) -> None:
    k = tokens.shape[1]
    for number in range(len(edges)):
        edge = edges[number]
        origin, end, word = edge["origin"], edge["end"], words[edge["arc"]]
        for rank in range(counts[origin]):
            score = tokens[origin, rank]["score"] + edge["score"]
            hashed = tokens[origin, rank]["words"]
            if counts[end] == k and score <= tokens[end, k - 1]["score"]:
                break
            hashed = chained(hashed, word) if word else hashed
            counts[end] = _insert(tokens[end], counts[end], score, hashed, number, rank)


@helper
def _insert(row: Array, count: Any, score: float, words: Any, edge: int, rank: int) -> Any:
    """Insert a path among a state's `count` tokens, best first, and return their new number.

    It replaces a worse path with the same words, or the worst path if the row is full.
    """
    place = 0
    while place < count and row[place]["words"] != words:
        place += 1
    if place < count and row[place]["score"] >= score:
        return count
    count, place = min(max(count, place + 1), len(row)), min(place, len(row) - 1)
    while place and row[place - 1]["score"] < score:
        row[place], place = row[place - 1], place - 1
    token = row[place]
    token["score"], token["words"], token["edge"], token["rank"] = score, words, edge, rank
    return count


@kernel
def _arcs(edges: Array, tokens: Array, rank: int) -> Array:
    arcs, token = [], tokens[1, rank]
    while token["edge"] >= 0:
        edge = edges[token["edge"]]
        arcs.append(edge["arc"])
        token = tokens[edge["origin"], token["rank"]]
    return np.array(arcs[::-1])
