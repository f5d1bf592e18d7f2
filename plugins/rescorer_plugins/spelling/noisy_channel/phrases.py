"""Scores short phrases with the n-gram model, for decisions that are made outside the lattice."""

from collections.abc import Sequence

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.runtime.arrays import Array


def phrase_scores(
    model: NgramModel, phrases: Sequence[str], bos: bool = False, eos: bool = False
) -> Array:
    """Return the log probability of each phrase, which is finite under any model."""
    if not phrases:
        return np.zeros(0)
    scores = model.score_batch(phrases, bos, eos)
    return scores.sums(np.maximum(scores.log_probabilities, LOG_PROBABILITY_FLOOR))
