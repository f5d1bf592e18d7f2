"""The edits that replace two neighbouring tokens at once."""

from collections.abc import Iterator

import numpy as np

from rescorer.decoding.lattice import NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.candidates import COMMON, Candidates
from rescorer_plugins.spelling.noisy_channel.layout import Layout
from rescorer_plugins.spelling.noisy_channel.lexicon import RAREST, Lexicon

_KINDS = "merge", "elision", "doubled", "moved_space", "moved_apostrophe"
_RARE = COMMON - 2  # A space is moved only beside a word whose log frequency is below this.


def pair_edits(layout: Layout, lexicon: Lexicon) -> Candidates:
    """Find the edits of two tokens. The owner of each is the first of its tokens."""
    parts = [
        _merges(layout, lexicon),
        _elisions(layout, lexicon),
        _doubled_words(layout, lexicon),
        _moved_spaces(layout, lexicon),
        _moved_apostrophes(layout, lexicon),
    ]
    nodes, first, second = np.concatenate(parts, axis=1)
    kinds = np.repeat(_KINDS, [part.shape[1] for part in parts])
    columns = {kind: kinds == kind for kind in _KINDS}
    non_words = (~lexicon.entries["listed"][layout.entries[[nodes, nodes + 1]]]).sum(axis=0)
    frequency = lexicon.entries["frequency"][first] - RAREST
    columns["doubled_frequency"] = columns["doubled"] * (frequency - 12)
    columns["doubled_repeatable"] = columns["doubled"] & layout.may_repeat[nodes]
    columns["moved_space_non_words"] = columns["moved_space"] * non_words
    return Candidates(nodes, first, second, columns)


def _common_words(nodes: Array, words: Array, lexicon: Lexicon) -> Array:
    """Offer each of the words at its node, if both the dictionary and the model have it.

    The rows of the result are the node, the word's entry, and `NO_WORD` for the second word.
    """
    numbers = np.array([lexicon.numbers.get(word, -1) for word in words.tolist()], np.int64)
    entries = lexicon.entries[numbers]
    good = entries["listed"] & ~entries["name"] & (entries["id"] != UNK)
    return np.array([nodes, numbers, np.full(len(nodes), NO_WORD)], np.int64)[:, good]


def _merges(layout: Layout, lexicon: Lexicon) -> Array:
    """Join two tokens that make a word, as in `beau tiful`."""
    nodes = np.flatnonzero(layout.joinable)
    return _common_words(nodes, layout.keys[nodes] + layout.keys[nodes + 1], lexicon)


def _elisions(layout: Layout, lexicon: Lexicon) -> Array:
    """Join two tokens that make a word without one of a double letter, as in `where ever`."""
    nodes = np.flatnonzero(layout.joinable)
    pairs = zip(nodes.tolist(), layout.keys[nodes], layout.keys[nodes + 1], strict=True)
    found = {
        n: a[:-1] + b for n, a, b in pairs if min(len(a), len(b)) > 2 and a[-1] in (a[-2], b[0])
    }
    return _common_words(np.array([*found], np.int64), np.array([*found.values()], object), lexicon)


def _doubled_words(layout: Layout, lexicon: Lexicon) -> Array:
    nodes = np.flatnonzero(layout.repeated)
    return _common_words(nodes, layout.keys[nodes], lexicon)


def _moved_apostrophes(layout: Layout, lexicon: Lexicon) -> Array:
    """Swap a word's last letter with the apostrophe after it, as in `doesnt'`."""
    nodes = np.flatnonzero(layout.before_apostrophe)
    words = np.array([f"{word[:-1]}'{word[-1]}" for word in layout.keys[nodes]], object)
    return _common_words(nodes, words, lexicon)


def _moved_spaces(layout: Layout, lexicon: Lexicon) -> Array:
    """Move a space by one letter, as in `ont he`, where that makes two common words."""
    entries, find = lexicon.entries, lexicon.numbers.get
    typed = entries[layout.entries]
    is_rare = ~typed["listed"] | (typed["frequency"] < _RARE)
    nodes = np.flatnonzero(layout.joinable[:-1] & (is_rare[:-1] | is_rare[1:]))

    def respaced(left: str, right: str) -> Iterator[tuple[int, int]]:
        yield find(left + right[0], -1), find(right[1:], -1)
        yield find(left[:-1], -1), find(left[-1] + right, -1)

    rows = [(n, *pair) for n in nodes.tolist() for pair in respaced(*layout.keys[n : n + 2])]
    table = np.array(rows, np.int64).reshape(-1, 3).T
    meant = entries[table[1:]]
    return table[:, (meant["listed"] & (meant["frequency"] > _RARE)).all(axis=0)]
