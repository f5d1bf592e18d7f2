"""Finds the user's names and phrases in a stream of symbols, by Aho and Corasick's automaton."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rescorer.decoding.tries import NO_NODE, ROOT, build_trie_of, child
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper
from rescorer.text import scripts
from rescorer_plugins.speech.ctc.beam_search.alphabet import Alphabet


class Phrases(NamedTuple):
    """A trie of the phrases. A node is the longest prefix of one that ends the text so far."""

    symbols: Array
    children: Array
    fallbacks: Array
    """The failure link of each node, which leads to the next longest such prefix."""
    matches: Array
    """The size of the phrases that end at each node. See `size_of`."""
    progress: Array
    """The share of its size that an unfinished phrase has reached at each node.

    The search adds that share of the boost in advance, so that pruning spares the hypothesis.
    """


def size_of(phrase: str) -> int:
    """Return the number of a phrase's letters beyond the first two, by which its boost grows.

    A short name resembles many other sounds, so a fixed boost would find it everywhere. A Chinese
    character counts as three letters.
    """
    letters = sum(3 if re.match(scripts.UNSPACED, letter) else letter != " " for letter in phrase)
    return max(letters - 2, 1)


def build_phrases(patterns: Sequence[str], alphabet: Alphabet) -> Phrases:
    """Build the automaton. A pattern has a space around each word or Chinese character."""
    codes, starts = alphabet.encode(patterns)
    symbols, children, ends = build_trie_of(codes, starts)
    fallbacks, progress = np.zeros(len(symbols), np.int32), np.zeros(len(symbols), np.float32)
    sizes = [*map(size_of, patterns)]
    matches = np.bincount(ends, sizes, len(symbols)).astype(np.int32)
    phrases = Phrases(symbols, children, fallbacks, matches, progress)
    for size, (start, end) in zip(sizes, pairwise(starts.tolist()), strict=True):
        node = ROOT
        for done, symbol in enumerate(codes[start : end - 1]):
            node = child(symbols, children, node, symbol)
            progress[node] = max(progress[node], size * done / (end - start - 1))
    for parent in range(1, len(symbols)):  # Nodes are numbered by depth, so fallbacks come first.
        for node in range(children[parent], children[parent + 1]):
            fallbacks[node] = follow(phrases, fallbacks[parent], symbols[node])
            matches[node] += matches[fallbacks[node]]
    return phrases


@helper
def follow(phrases: Phrases, node: Any, symbol: Any) -> Any:
    """Return the node that the automaton reaches from another by a symbol."""
    current = np.int64(node)
    following = child(phrases.symbols, phrases.children, current, symbol)
    while following == NO_NODE and current != ROOT:
        current = np.int64(phrases.fallbacks[current])
        following = child(phrases.symbols, phrases.children, current, symbol)
    return max(following, ROOT)
