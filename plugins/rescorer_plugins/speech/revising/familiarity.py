"""How familiar some words are. A recogniser is seldom wrong when it writes likely words."""

import math
from collections.abc import Sequence

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Language
from rescorer.plugins.contracts.scores import UNKNOWN_WORD
from rescorer.runtime.arrays import Array
from rescorer.text.normalising import without_punctuation

# A smaller model is not used, since it finds ordinary words as strange as misheard names.
_FEWEST_WORDS = 10_000
_FREQUENT = math.log(1e-6)
_LONGEST_ORDINARY = 7  # Without a dictionary, a word this short may be an ordinary one.
# Without a model, a word's length tells its log probability, by Zipf's law of abbreviation.
_WORD, _LETTER, _RAREST_ORDINARY = -3.0, -1.0, -11.0


class Familiarity:
    def __init__(self, language: Language, model: NgramModel | None) -> None:
        if model is not None and (model.settings.closed or len(model.vocabulary) < _FEWEST_WORDS):
            model = None
        self._model, self.has_model = model, model is not None
        self._ordinary = language.ordinary_words() or _frequent_words(model)

    def is_ordinary(self, text: str) -> bool:
        """Say whether all the words of a text may be ordinary words, as opposed to names."""
        return all(map(self._is_ordinary, without_punctuation(text.lower()).split()))

    def log_probabilities(self, texts: Sequence[str]) -> Array:
        if self._model is None or not texts:
            return np.array([sum(map(self._guess, text.lower().split())) for text in texts], float)
        scores = self._model.score_batch(texts, False, False)
        known = np.maximum(scores.log_probabilities, UNKNOWN_WORD)
        return scores.sums(np.where(scores.unknown, UNKNOWN_WORD, known))

    def _is_ordinary(self, word: str) -> bool:
        return word in self._ordinary if self._ordinary else len(word) <= _LONGEST_ORDINARY

    def _guess(self, word: str) -> float:
        if self._is_ordinary(word):
            return max(_WORD + _LETTER * len(word), _RAREST_ORDINARY)
        return UNKNOWN_WORD


def _frequent_words(model: NgramModel | None) -> set[str]:
    if model is None:
        return set()
    words = model.words()
    return {words[n].lower() for n in np.flatnonzero(model.unigrams() > _FREQUENT).tolist()}
