"""Adds up the components of a model, token by token: P(w | h) = Σ weight_i P_i(w | h)."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.neural.components import Component
from rescorer.ngram.words.vocabulary import BOS, EOS
from rescorer.runtime.arrays import Array, top_indices

_FILLERS = 500


class Share(NamedTuple):
    """A component in a model. A model of one network has one, with the weight 1."""

    name: str
    weight: float
    ids: Array
    """The component's own id for each word of the model."""
    component: Component


def score_sentences(shares: Sequence[Share], tokens: Array, starts: Array) -> Array:
    return _summed(shares, (each.component.score(each.ids[tokens], starts) for each in shares))


def _summed(shares: Sequence[Share], scores: Iterable[Array]) -> Array:
    terms = [math.log(each.weight) + own for each, own in zip(shares, scores, strict=True)]
    return np.logaddexp.reduce(terms, axis=0)


class MixedReader:
    """Reads one text with all the components. It serves as a `Reader` and as a `Predictor`."""

    def __init__(self, shares: Sequence[Share]) -> None:
        self._shares = shares
        self._readers = [(each.ids, each.component.reader()) for each in shares]

    def read(self, ids: Sequence[int]) -> Array:
        scores = (reader.read(own[[*ids]].tolist())[own] for own, reader in self._readers)
        return _summed(self._shares, scores)

    def score(self, tokens: Array, starts: Array) -> Array:
        scores = (reader.score(own[tokens], starts) for own, reader in self._readers)
        return _summed(self._shares, scores)

    def filled_sentences(self, left: list[int], right: list[int]) -> Array:
        """Score each word in a gap. Each needs its own pass, so only the likeliest are tried."""
        left = left if BOS in left[:1] else [BOS, *left]  # A network always reads from a start.
        scores = self.read(left)
        scores[[BOS, EOS]] = -np.inf
        fillers = top_indices(scores, _FILLERS)
        rows = np.tile(np.array([*left[1:], 0, *right], np.int32), (len(fillers), 1))
        rows[:, len(left) - 1] = fillers
        starts = rows.shape[1] * np.arange(len(rows) + 1)
        totals = np.full(len(scores), -np.inf)
        scores = score_sentences(self._shares, rows.ravel(), starts)
        totals[fillers] = scores.reshape(rows.shape).sum(1)
        return totals
