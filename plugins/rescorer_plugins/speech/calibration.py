"""Fits the confidence of words to the user's own data, by Platt's scaling."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from rescorer.ranking.logistic_regression import logistic_regression
from rescorer.text.normalising import without_punctuation
from rescorer.text.spacing import words_or_characters
from rescorer_plugins.speech.alignment import align
from rescorer_plugins.speech.contracts import TimedWord

CALIBRATION_KEYS = "confidence_slope", "confidence_shift"
"""The names of its two numbers in a weights file."""
_PRIOR_STRENGTH = 4.0  # The precision of a Gaussian prior around no change.


class Calibration(NamedTuple):
    """A word's confidence is the logistic function of `slope` times its log odds, plus `shift`."""

    slope: float = 1.0
    shift: float = 0.0

    def confidence(self, log_odds: float) -> float:
        return round(float(1 + np.tanh((self.slope * log_odds + self.shift) / 2)) / 2, 4)

    @classmethod
    def fitted(cls, transcripts: Iterable[tuple[Sequence[TimedWord], str]]) -> Self:
        """Fit a logistic regression to the words of some transcripts, given with references."""
        log_odds, right = [], []
        for words, reference in transcripts:
            log_odds += [word.log_odds for word in words]
            right += are_right([word.word for word in words], reference)
        features = np.column_stack([log_odds, np.ones(len(right))])
        outcomes, prior = np.array(right, bool), np.array(cls())
        fitted = logistic_regression(features, outcomes, prior, _PRIOR_STRENGTH)
        return cls(*fitted.round(3).tolist())


def are_right(words: Sequence[str], reference: str) -> list[bool]:
    """Say for each word whether it is aligned to the same one, apart from case and punctuation."""
    found = [without_punctuation(word).lower().strip() or word for word in words]
    wanted = words_or_characters(without_punctuation(reference).lower())
    return [meant == word for meant, word in align(wanted, found) if word]
