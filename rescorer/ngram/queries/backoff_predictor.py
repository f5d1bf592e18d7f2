"""The `Predictor` of an n-gram model."""

from collections.abc import Sequence

import numpy as np

from rescorer.ngram.backoff_scorer import BackoffScorer
from rescorer.ngram.tables import recursion
from rescorer.ngram.words.vocabulary import BOS, UNK
from rescorer.runtime.arrays import Array


class BackoffPredictor:
    def __init__(self, model: BackoffScorer) -> None:
        self.model, self._history = model, list[int]()

    def read(self, ids: Sequence[int]) -> Array:
        if BOS in ids[:1]:
            self._history.clear()
        self._history += ids
        return self.model.checked(recursion.next_word_scores(self.model.tables, self._history))

    def filled_sentences(self, left: list[int], right: list[int]) -> Array:
        """Only the factors of the sentence's probability that depend on the filler are computed."""
        model, reach = self.model, self.model.order - 1
        left, right = left[max(len(left) - reach, 0) :], right[:reach]
        rows = np.tile(np.array([*left, UNK, *right], np.int32), (len(model.vocabulary), 1))
        rows[:, len(left)] = np.arange(len(rows))
        return model.checked(recursion.score_rows(model.tables, rows, 1 + len(right)))
