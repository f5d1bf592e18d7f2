"""Measures how unlike the lexicon's words a string is, with a trigram model of their letters."""

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.deletion_index import Spelled

_CLASSES = 32  # A letter's class is its code point modulo this. Class 0 marks the edge of a word.


def _trigrams(spelled: Spelled) -> Array:
    """Return the number of the trigram that ends at each letter, and at the end of each word.

    A word has one more trigram than letters, so those of word i begin at `starts[i] + i`.
    """
    letters = np.insert(spelled.codes.astype(np.int64) % _CLASSES, spelled.starts[1:], 0)
    last, before = np.roll(letters, 1), np.roll(letters, 2)
    return (before * (last > 0) * _CLASSES + last) * _CLASSES + letters


def letter_costs(spelled: Spelled) -> Array:
    """Estimate minus the log probability of each letter after each two, by add-k smoothing."""
    counts = np.bincount(_trigrams(spelled), minlength=_CLASSES**3).reshape(-1, _CLASSES) + 0.1
    return -np.log(counts / counts.sum(axis=1, keepdims=True)).ravel()


def oddness(spelled: Spelled, costs: Array) -> Array:
    """Return the cost of each word's least likely letter.

    A typo tends to contain an unlikely letter, whereas an unknown name does not.
    """
    return np.maximum.reduceat(costs[_trigrams(spelled)], _first_trigrams(spelled))


def spelling_costs(spelled: Spelled, costs: Array) -> Array:
    """Return minus the log probability of each word's letters."""
    return np.add.reduceat(costs[_trigrams(spelled)], _first_trigrams(spelled))


def _first_trigrams(spelled: Spelled) -> Array:
    return spelled.starts[:-1] + np.arange(len(spelled.starts) - 1)
