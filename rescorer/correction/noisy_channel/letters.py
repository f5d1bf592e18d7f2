"""How unlike the lexicon's words a string is, by a trigram model of their letters."""

import numpy as np

from rescorer.correction.noisy_channel.deletion_index import Spelled
from rescorer.runtime.arrays import Array

_CLASSES = 32  # Letters go by their code points modulo this, and 0 is the edge of a word.


def _trigrams(spelled: Spelled) -> Array:
    """One for each letter and each end, so word i has those from `starts[i] + i` on."""
    letters = np.insert(spelled.codes.astype(np.int64) % _CLASSES, spelled.starts[1:], 0)
    last, before = np.roll(letters, 1), np.roll(letters, 2)
    return (before * (last > 0) * _CLASSES + last) * _CLASSES + letters


def letter_costs(spelled: Spelled) -> Array:
    counts = np.bincount(_trigrams(spelled), minlength=_CLASSES**3).reshape(-1, _CLASSES) + 0.1
    return -np.log(counts / counts.sum(axis=1, keepdims=True)).ravel()


def oddness(spelled: Spelled, costs: Array) -> Array:
    """The cost of each word's least likely letter. A slip tends to have one, and a name not."""
    firsts = spelled.starts[:-1] + np.arange(len(spelled.starts) - 1)
    return np.maximum.reduceat(costs[_trigrams(spelled)], firsts)
