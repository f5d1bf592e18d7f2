"""Expands a lattice into a graph of states, by beam search.

A state is a node of the lattice, with the longest n-gram of the model that the words so far end
in. Paths that reach the same state have the same future, so they merge there. An edge is one arc,
taken from one state.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.decoding.lattice import CUT, NO_WORD, Lattice
from rescorer.ngram.tables.interface import Tables
from rescorer.ngram.tables.recursion import advance, copy_state
from rescorer.ngram.words.vocabulary import BOS
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel

_EDGE = np.dtype([("origin", "<i4"), ("end", "<i4"), ("arc", "<i4"), ("score", "<f4")], align=True)
_STATE = np.dtype(
    [
        ("score", "<f8"),  # The score of the best path that reaches the state.
        ("entry", "<i8"),  # The entry of the state's n-gram, or -1 if the n-gram is empty.
        ("length", "<i4"),  # The number of words in that n-gram.
        ("sibling", "<i4"),  # The states of one node are a linked list, which ends with -1.
    ],
    align=True,
)


class Beam(NamedTuple):
    """At each node, the best `width` states survive, if they are within `margin` of the best."""

    width: int = 8
    margin: float = 12.0


class StateGraph(NamedTuple):
    """The graph that a beam search kept. With n sentences, the i-th runs from state i to n + i."""

    edges: Array
    """The edges in the order of their origins' nodes, which is a topological order."""
    states: int
    sentences: int


def state_graph(
    tables: Tables, lattice: Lattice, part: slice, weight: float, beam: Beam
) -> StateGraph:
    """Search some of the sentences of a lattice, which must have been validated."""
    sentences = lattice.sentences[part.start : part.stop + 1]
    arc_count = lattice.arcs[sentences[-1]] - lattice.arcs[sentences[0]]
    edges = np.empty(arc_count * beam.width, _EDGE)
    states = np.empty(len(edges) + 2 * (len(sentences) - 1), _STATE)
    histories = np.empty((len(states) + 1, len(tables.sizes) - 1), np.int64)
    # For each node, these are the head of its list of states, and the best score among them.
    heads = np.full(sentences[-1] - sentences[0] + 1, -1, np.int64)
    best = np.full(len(heads), -np.inf)
    survivors = np.empty(beam.width + 1, np.int64)
    settings = tables.arrays, float(weight), float(beam.margin)
    edge_count, state_count = _expand(
        sentences, *lattice[1:], *settings, states, histories, heads, best, survivors, edges
    )
    return StateGraph(edges[:edge_count], state_count, len(sentences) - 1)


@kernel
def _expand(
    sentences: Array,
    arcs: Array,
    targets: Array,
    words: Array,
    arc_scores: Array,
    tables: Any,
    weight: float,
    margin: float,
    states: Array,
    histories: Array,
    heads: Array,
    best: Array,
    survivors: Array,
    edges: Array,
) -> tuple[int, int]:
    """Fill in the edges, node by node. Return their number and the number of states."""
    sentence_count, first_node = len(sentences) - 1, sentences[0]
    history = histories[len(states)]  # The spare row holds the history that is being advanced.
    edge_count, state_count = 0, 2 * sentence_count
    for sentence in range(sentence_count):
        start, last = sentences[sentence] - first_node, sentences[sentence + 1] - first_node
        if len(history):
            histories[sentence, 0] = BOS
        _set_state(states[sentence], 0.0, BOS, min(len(history), 1), -1)
        heads[start], best[start] = sentence, 0.0
        for node in range(start, last):
            survivor_count = _prune(states, heads[node], best[node] - margin, survivors)
            for origin in survivors[:survivor_count]:
                so_far = states[origin]["score"]
                for arc in range(arcs[first_node + node], arcs[first_node + node + 1]):
                    target = targets[arc] - first_node
                    score: Any = np.float64(arc_scores[arc])
                    if so_far + score < best[target] - margin:  # Its words could only lower it.
                        continue
                    length = np.int64(states[origin]["length"])
                    copy_state(histories[origin], length, history)
                    length, score = _read_words(tables, history, length, words[arc], weight, score)
                    total = so_far + score
                    if total < best[target] - margin:
                        continue
                    best[target] = max(best[target], total)
                    end = sentence_count + sentence
                    if target < last:
                        entry = history[length - 1] if length else -1
                        end = _find_state(states, heads[target], entry, length)
                        if end < 0:
                            end, state_count = state_count, state_count + 1
                            _set_state(states[end], total, entry, length, heads[target])
                            copy_state(history, length, histories[end])
                            heads[target] = end
                        states[end]["score"] = max(states[end]["score"], total)
                    _set_edge(edges[edge_count], origin, end, arc, score)
                    edge_count += 1
    return edge_count, state_count


@helper
def _prune(states: Array, head: Any, least: float, survivors: Array) -> int:
    """Sort the best states of a node into `survivors`, by insertion, and return their number.

    The last element of `survivors` is spare: it takes the state that drops out of a full beam.
    """
    count, state = 0, np.int64(head)
    while state >= 0:
        score = states[state]["score"]
        if score >= least:
            place = count
            while place and states[survivors[place - 1]]["score"] < score:
                survivors[place], place = survivors[place - 1], place - 1
            survivors[place], count = state, min(count + 1, len(survivors) - 1)
        state = np.int64(states[state]["sibling"])
    return count


@helper
def _read_words(
    tables: Any, history: Array, length: Any, words: Array, weight: float, score: float
) -> tuple[Any, float]:
    """Advance the history over an arc's words, and return its new length and the new score.

    The words' weighted log probabilities are added to `score`.
    """
    for column in range(len(words)):
        word = words[column]
        if word == CUT:
            length = 0
        elif word != NO_WORD:
            matched, gained = advance(tables, history, length, word)
            length = min(matched, len(history))
            # Unlike max, this also floors the NaN that a damaged table may give.
            score += weight * (gained if gained > LOG_PROBABILITY_FLOOR else LOG_PROBABILITY_FLOOR)
    return length, score


@helper
def _find_state(states: Array, head: Any, entry: Any, length: Any) -> Any:
    """Return the state of a node that has this n-gram, or -1."""
    state = np.int64(head)
    while state >= 0 and (states[state]["entry"] != entry or states[state]["length"] != length):
        state = np.int64(states[state]["sibling"])
    return state


@helper
def _set_state(state: Any, score: float, entry: Any, length: Any, sibling: Any) -> None:
    state["score"], state["entry"] = score, entry
    state["length"], state["sibling"] = length, sibling


@helper
def _set_edge(edge: Any, origin: Any, end: Any, arc: Any, score: float) -> None:
    edge["origin"], edge["end"], edge["arc"], edge["score"] = origin, end, arc, score
