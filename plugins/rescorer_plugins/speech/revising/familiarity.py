"""How familiar some words are. A recogniser is seldom wrong when it writes likely words."""

import math
from collections.abc import Sequence

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Language
from rescorer.plugins.contracts.scores import UNKNOWN_WORD
from rescorer.runtime.arrays import Array
from rescorer.text.normalising import without_punctuation
from rescorer.text.spacing import words_or_characters

# Without a model, a word gets the typical log probability of its kind.
_COMMON_WORD, _ORDINARY_WORD = -4.0, -8.0
_FREQUENT = math.log(1e-6)


class Familiarity:
    def __init__(self, language: Language, model: NgramModel | None) -> None:
        self._model, self._common = model, language.common_words
        self._ordinary = language.ordinary_words() or _frequent_words(model)

    def is_ordinary(self, text: str) -> bool:
        """Say whether all the words of a text may be ordinary words, as opposed to names."""
        words = without_punctuation(text.lower()).split()
        return not self._ordinary or all(word in self._ordinary for word in words)

    def log_probabilities(self, texts: Sequence[str]) -> Array:
        if self._model is None or not texts:
            return np.array([*map(self._guess, texts)])
        scores = self._model.score_batch(texts, False, False)
        known = np.maximum(scores.log_probabilities, UNKNOWN_WORD)
        return scores.sums(np.where(scores.unknown, UNKNOWN_WORD, known))

    def _guess(self, text: str) -> float:
        return sum(map(self._typical, words_or_characters(text.lower())))

    def _typical(self, word: str) -> float:
        if word in self._common:
            return _COMMON_WORD
        return _ORDINARY_WORD if not self._ordinary or word in self._ordinary else UNKNOWN_WORD


def _frequent_words(model: NgramModel | None) -> set[str]:
    if model is None:
        return set()
    words = model.words()
    return {words[n].lower() for n in np.flatnonzero(model.unigrams() > _FREQUENT).tolist()}
