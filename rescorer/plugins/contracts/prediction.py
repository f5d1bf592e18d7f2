"""What `predict` returns, and how `generate` draws each word."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, check_count, check_type
from rescorer.runtime.arrays import Array, top_indices

MAX_LENGTH = 1_000_000


class Prediction(NamedTuple):
    word: str
    probability: float


class Sampler:
    """Draws words by temperature, top-k and nucleus (top-p) sampling, applied in that order."""

    def __init__(
        self,
        temperature: float,
        top_k: int | None,
        top_p: float,
        seed: int | np.random.Generator | None,
    ) -> None:
        check_type("The temperature", temperature, Real, "a number")
        check_type("top-p", top_p, Real, "a number")
        if not 0 <= temperature < math.inf:
            raise RescorerError(f"The temperature is {temperature}. Choose one of 0 or more.")
        if not 0 < top_p <= 1:
            raise RescorerError(f"top-p is {top_p}. Choose a value above 0 and at most 1.")
        if isinstance(seed, int) and seed < 0:
            raise RescorerError(f"The seed is {seed}. Choose one of 0 or more.")
        check_count("top-k", top_k)
        self._temperature, self._top_p = temperature or 1.0, top_p
        self._top_k = top_k if temperature else 1
        self._random = np.random.default_rng(seed)

    def draw(self, scores: Array) -> int:
        """Draw a word id, given the log probability of every word."""
        ranked = self._top_k is not None or self._top_p < 1
        words = top_indices(scores, self._top_k) if ranked else np.arange(len(scores))
        with np.errstate(over="ignore"):
            sums = np.exp((scores[words] - scores.max()).astype(float) / self._temperature).cumsum()
        nucleus = sums[np.searchsorted(sums, self._top_p * sums[-1])]
        return int(words[np.searchsorted(sums, self._random.random() * nucleus, "right")])
