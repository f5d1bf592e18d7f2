"""The k best paths of a graph of states, by recursive enumeration (Jiménez and Marzal 1999).

Viterbi's pass finds the best path to every state. A state's later paths are found only when a path
to a sentence's end needs them, so each further result costs at most one step for each of its arcs.

Paths are numbered, and path s is the best one to state s. Of two paths with equal scores, the one
whose last edge comes first is ranked first.
"""

from typing import Any

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel

_NONE, _UNKNOWN = -1, -2
_PATH = np.dtype(
    [
        ("score", "<f8"),
        ("edge", "<i4"),  # The path's last edge, or _NONE if the path is empty.
        ("prefix", "<i4"),  # The path without that edge.
        ("next", "<i4"),  # The next best path to the same state, _NONE, or as yet _UNKNOWN.
    ],
    align=True,
)
# Each edge has a candidate for its end state's next path: the best unused path that ends with it.
_CANDIDATE = np.dtype(
    [
        ("score", "<f8"),
        ("prefix", "<i4"),
        ("sibling", "<i4"),  # The edges into one state are a linked list, the last edge first.
    ],
    align=True,
)


@kernel
def k_best(edges: Array, states: int, sentences: int, k: int) -> tuple[Array, Array, Array]:
    """Return the array of all paths that were built, and the arrays `best` and `starts`.

    Sentence i has the paths `best[starts[i] : starts[i + 1]]`, best first.
    """
    paths = np.empty(states, _PATH)
    _viterbi(edges, sentences, paths)
    # The best path needs no candidates, and most searches want only that one.
    candidates = np.empty(len(edges) if k > 1 else 0, _CANDIDATE)
    heads = np.full(states, _NONE, np.int32)
    _first_candidates(edges, paths, candidates, heads)
    best, starts, count = [], np.zeros(sentences + 1, np.int64), states
    stack = np.empty(states, np.int64)
    for sentence in range(sentences):
        path = np.int64(sentences + sentence)
        for rank in range(k if paths[path]["score"] > -np.inf else 0):
            if rank:
                if len(paths) < count + states:  # A path adds at most one for each state.
                    full, paths = paths, np.empty(2 * len(paths), _PATH)
                    for number in range(count):
                        paths[number] = full[number]
                count = _find_next(path, edges, candidates, heads, paths, count, stack)
                path = np.int64(paths[path]["next"])
            if path == _NONE:
                break
            best.append(path)
        starts[sentence + 1] = len(best)
    return paths, np.array(best), starts


@kernel
def trace(edges: Array, paths: Array, path: Any) -> Array:
    """Return the arcs of one of the paths of `k_best`."""
    arcs = []
    while paths[path]["edge"] != _NONE:
        arcs.append(edges[paths[path]["edge"]]["arc"])
        path = paths[path]["prefix"]
    return np.array(arcs[::-1])


@helper
def _viterbi(edges: Array, sentences: int, paths: Array) -> None:
    """Fill `paths` with the best path to each state."""
    for state in range(len(paths)):
        _set_path(paths[state], 0.0 if state < sentences else -np.inf, _NONE, _NONE, _NONE)
    for number in range(len(edges)):
        edge = edges[number]
        score = paths[edge["origin"]]["score"] + edge["score"]
        if score > paths[edge["end"]]["score"]:
            _set_path(paths[edge["end"]], score, number, edge["origin"], _UNKNOWN)


@helper
def _first_candidates(edges: Array, paths: Array, candidates: Array, heads: Array) -> None:
    """Set each edge's first candidate, and the head of each state's list of edges."""
    for number in range(len(candidates)):
        edge = edges[number]
        _extend(candidates[number], paths, edge["origin"], edge)
        candidates[number]["sibling"], heads[edge["end"]] = heads[edge["end"]], number


@helper
def _find_next(
    path: Any,
    edges: Array,
    candidates: Array,
    heads: Array,
    paths: Array,
    count: int,
    stack: Array,
) -> int:
    """Find the next best path after `path`, and return the new number of paths.

    The path used up the candidate of its last edge. The edge's new candidate extends the next path
    after the prefix, which may have to be found first. `stack` holds that recursion.
    """
    depth = 0
    while paths[path]["next"] == _UNKNOWN:
        stack[depth], depth = path, depth + 1
        path = np.int64(paths[path]["prefix"])
    for path in stack[:depth][::-1]:
        used = paths[path]["edge"]
        _extend(candidates[used], paths, paths[paths[path]["prefix"]]["next"], edges[used])
        chosen = _best_candidate(candidates, heads[edges[used]["end"]])
        score, prefix = candidates[chosen]["score"], candidates[chosen]["prefix"]
        paths[path]["next"] = _NONE
        if score > -np.inf:
            _set_path(paths[count], score, chosen, prefix, _UNKNOWN)
            paths[path]["next"], count = count, count + 1
    return count


@helper
def _best_candidate(candidates: Array, head: Any) -> Any:
    """Return the edge that has the best candidate, in one state's list of edges."""
    best = edge = head
    while edge != _NONE:
        if candidates[edge]["score"] >= candidates[best]["score"]:
            best = edge
        edge = candidates[edge]["sibling"]
    return best


@helper
def _extend(candidate: Any, paths: Array, prefix: Any, edge: Any) -> None:
    """Make an edge's candidate the path that takes `prefix` and then the edge."""
    candidate["score"] = -np.inf if prefix == _NONE else paths[prefix]["score"] + edge["score"]
    candidate["prefix"] = prefix


@helper
def _set_path(path: Any, score: float, edge: Any, prefix: Any, following: int) -> None:
    path["score"], path["edge"], path["prefix"], path["next"] = score, edge, prefix, following
