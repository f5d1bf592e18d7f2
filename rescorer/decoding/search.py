"""Beam search through lattices: posteriors by forward-backward, and the k best paths.

A state is a node with the longest n-gram of the model that the words so far end in. The search
builds a graph of states, and both results are passes over its edges.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.decoding.lattice import CUT, NO_WORD, Lattice, ScoredPath
from rescorer.ngram.tables.hashed import Tables, find_key, key_of
from rescorer.ngram.words.vocabulary import BOS
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.runtime.arrays import Array, read_only
from rescorer.runtime.kernels import helper, kernel
from rescorer.runtime.threads import slices, thread_map

_BATCH_SENTENCES = 100
# Edges come in the order of their origins' nodes. Of n sentences, sentence i runs from state i to
# state n + i.
_EDGE = np.dtype([("origin", "<i4"), ("end", "<i4"), ("arc", "<i4"), ("score", "<f4")], align=True)


class Beam(NamedTuple):
    """At each node, at most `width` states go on, within `margin` of the best."""

    width: int = 8
    margin: float = 12.0


def posteriors(tables: Tables, lattice: Lattice, weight: float, beam: Beam) -> Array:
    """The share of each arc in the paths of its sentence."""
    shares = np.zeros(len(lattice.targets))

    def search(part: slice) -> None:
        edges, states = _graph(tables, lattice, part, weight, beam)
        _forward_backward(edges, states, part.stop - part.start, shares)

    list(thread_map(search, slices(len(lattice.sentences) - 1, _BATCH_SENTENCES)))
    return shares


def best_paths(
    tables: Tables, lattice: Lattice, k: int, weight: float, beam: Beam
) -> list[list[ScoredPath]]:
    """Up to k paths for each sentence, best first."""

    def search(part: slice) -> list[list[ScoredPath]]:
        edges, states = _graph(tables, lattice, part, weight, beam)
        scores, steps = _k_best(edges, states, count := part.stop - part.start, k)
        return [
            [
                ScoredPath(float(scores[end, rank]), _trace(edges, steps, end, rank).tolist())
                for rank in np.flatnonzero(scores[end] > -np.inf).tolist()
            ]
            for end in range(count, 2 * count)
        ]

    parts = slices(len(lattice.sentences) - 1, _BATCH_SENTENCES // k)
    return [paths for found in thread_map(search, parts) for paths in found]


def _graph(
    tables: Tables, lattice: Lattice, part: slice, weight: float, beam: Beam
) -> tuple[Array, int]:
    sentences = lattice.sentences[part.start : part.stop + 1].astype(np.int64)
    size = (lattice.arcs[sentences[-1]] - lattice.arcs[sentences[0]]) * beam.width
    edges = np.empty(size, _EDGE)
    slots = read_only(tables.slots)
    count, states = _expand(
        sentences, *lattice[1:], slots, tables.bounds, float(weight), *beam, edges
    )
    return edges[:count], states


@helper
def _advance(
    history: Array, length: Any, word: Any, slots: Array, bounds: Array
) -> tuple[Any, float]:
    """Read one word. `history[n]` is the slot of the last n + 1 words, for n below `length`."""
    score, slot, matched = np.float64(slots[word]["log_probability"]), np.int64(word), 0
    for n in range(length):
        context = history[n]
        found = np.int64(-1)
        if matched == n:  # Else the n-gram's suffix is absent, and so is the n-gram.
            history[n] = slot
            found = find_key(key_of(context, word), slots[bounds[n + 1] : bounds[n + 2]])
        if found >= 0:
            score, slot, matched = slots[bounds[n + 1] + found]["log_probability"], found, n + 1
        else:
            score += slots[bounds[n] + context]["backoff"]
    if matched < len(history):
        history[matched] = slot
    floored = score if score > LOG_PROBABILITY_FLOOR else LOG_PROBABILITY_FLOOR
    return min(matched + 1, len(history)), floored


@kernel
def _expand(
    sentences: Array,
    arcs: Array,
    targets: Array,
    words: Array,
    arc_scores: Array,
    slots: Array,
    bounds: Array,
    weight: float,
    width: int,
    margin: float,
    edges: Array,
) -> tuple[int, int]:
    """Fill in the edges. Returns their number and that of the states."""
    count, first_node = len(sentences) - 1, sentences[0]
    size, depth = len(edges) + 2 * count, len(bounds) - 2
    histories, lengths = np.empty((size, depth), np.int64), np.empty(size, np.int64)
    keys, scores = np.empty(size, np.int64), np.empty(size)
    siblings = np.empty(size, np.int64)  # The states of a node are a linked list.
    newest = np.full(sentences[-1] - first_node + 1, -1, np.int64)
    best = np.full(len(newest), -np.inf)
    alive, history = np.empty(width + 1, np.int64), np.empty(depth, np.int64)
    edge_count, state_count = 0, 2 * count
    for sentence in range(count):
        start, last = sentences[sentence] - first_node, sentences[sentence + 1] - first_node
        histories[sentence, :1], lengths[sentence] = BOS, min(depth, 1)
        newest[start], siblings[sentence], scores[sentence], best[start] = sentence, -1, 0.0, 0.0
        for node in range(start, last):
            living, state = 0, newest[node]
            while state >= 0:
                if scores[state] >= best[node] - margin:
                    place = living
                    while place and scores[alive[place - 1]] < scores[state]:
                        alive[place], place = alive[place - 1], place - 1
                    alive[place], living = state, min(living + 1, width)
                state = siblings[state]
            for origin in alive[:living]:
                for arc in range(arcs[first_node + node], arcs[first_node + node + 1]):
                    target, score = targets[arc] - first_node, np.float64(arc_scores[arc])
                    if scores[origin] + score < best[target] - margin:
                        continue
                    length = lengths[origin]
                    for n in range(length):
                        history[n] = histories[origin, n]
                    for column in range(words.shape[1]):
                        word = words[arc, column]
                        if word == CUT:
                            length = 0
                        elif word != NO_WORD:
                            length, gained = _advance(history, length, word, slots, bounds)
                            score += weight * gained
                    total = scores[origin] + score
                    if total < best[target] - margin:
                        continue
                    best[target], end = max(best[target], total), count + sentence
                    if target < last:
                        key = bounds[length - 1] + history[length - 1] if length else -1
                        end = newest[target]
                        while end >= 0 and keys[end] != key:
                            end = siblings[end]
                        if end < 0:
                            end, state_count = state_count, state_count + 1
                            keys[end], scores[end], lengths[end] = key, total, length
                            siblings[end], newest[target] = newest[target], end
                            for n in range(length):
                                histories[end, n] = history[n]
                        scores[end] = max(scores[end], total)
                    edge = edges[edge_count]
                    edge["origin"], edge["end"], edge["arc"], edge["score"] = (
                        origin,
                        end,
                        arc,
                        score,
                    )
                    edge_count += 1
    return edge_count, state_count


@kernel
def _forward_backward(edges: Array, states: int, sentences: int, shares: Array) -> None:
    forward = np.full(states, -np.inf)
    forward[:sentences] = 0.0
    for edge in edges:
        arriving = forward[edge["origin"]] + edge["score"]
        forward[edge["end"]] = np.logaddexp(forward[edge["end"]], arriving)
    # Going back, each state's posterior is shared among the edges that arrive at it.
    through = np.zeros(states)
    through[sentences : 2 * sentences] = 1.0
    for edge in edges[::-1]:
        if through[edge["end"]] > 0:
            arriving = forward[edge["origin"]] + edge["score"]
            share = through[edge["end"]] * np.exp(arriving - forward[edge["end"]])
            through[edge["origin"]] += share
            shares[edge["arc"]] += share


@kernel
def _k_best(edges: Array, states: int, sentences: int, k: int) -> tuple[Array, Array]:
    """Each state's best scores, and for each the last edge times k plus the rank before it."""
    scores, steps = np.full((states, k), -np.inf), np.full((states, k), -1, np.int64)
    scores[:sentences, 0] = 0.0
    for index in range(len(edges)):
        origin, end = edges[index]["origin"], edges[index]["end"]
        for rank in range(k):
            score, place = scores[origin, rank] + edges[index]["score"], k - 1
            if not score > scores[end, place]:
                break
            while place and scores[end, place - 1] < score:
                scores[end, place], steps[end, place] = (
                    scores[end, place - 1],
                    steps[end, place - 1],
                )
                place -= 1
            scores[end, place], steps[end, place] = score, index * k + rank
    return scores, steps


@kernel
def _trace(edges: Array, steps: Array, state: int, rank: int) -> Array:
    arcs = []
    while steps[state, rank] >= 0:
        index, rank = divmod(steps[state, rank], steps.shape[1])
        arcs.append(edges[index]["arc"])
        state = edges[index]["origin"]
    return np.array(arcs[::-1])
