"""What a model says about text. Every logarithm is natural."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rescorer.arrays import Array, starts_of
from rescorer.jit import tiered_kernel


class ScoredToken(NamedTuple):
    """A token, the code points of the text that it came from, and its log probability."""

    text: str
    start: int
    end: int
    log_probability: float
    unknown: bool


class TokenScores(NamedTuple):
    """The tokens of a batch of texts, end to end. Text i has `starts[i]` to `starts[i + 1]`."""

    log_probabilities: Array
    unknown: Array
    starts: Array

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.log_probabilities for part in parts]),
            np.concatenate([part.unknown for part in parts]),
            starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
        )

    def sums(self, values: Array) -> Array:
        """Add up a value of each token over each text."""
        if len(values) != self.starts[-1] or self.starts[0] or (np.diff(self.starts) < 0).any():
            raise ValueError("starts must rise from 0 to the number of tokens")
        return _sums(values, self.starts)


@tiered_kernel
def _sums(values: Array, starts: Array) -> Array:
    sums = np.empty(len(starts) - 1)
    for text in range(len(sums)):
        total = 0.0
        for i in range(starts[text], starts[text + 1]):
            total += np.float64(values[i])
        sums[text] = total
    return sums


@dataclass(frozen=True)
class Perplexity:
    """Perplexity and the sums behind it, which add up over batches.

    `tokens` counts `</s>` and not `<s>`; `words` counts neither. `oov` is the unknown words.
    """

    sentences: int = 0
    words: int = 0
    tokens: int = 0
    oov: int = 0
    log_probability: float = 0.0
    log_probability_without_oov: float = 0.0

    @classmethod
    def of(cls, scores: TokenScores, eos: bool = True) -> Self:
        """The figures of a batch. Texts with no words, such as blank lines, are left out."""
        lengths = np.diff(scores.starts)
        has_words = lengths > eos
        counted = np.repeat(has_words, lengths)
        values = scores.log_probabilities[counted].astype(np.float64)
        unknown = scores.unknown[counted]
        sentences = int(has_words.sum())
        return cls(
            sentences=sentences,
            words=len(values) - eos * sentences,
            tokens=len(values),
            oov=int(unknown.sum()),
            log_probability=float(values.sum()),
            log_probability_without_oov=float(values[~unknown].sum()),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(**{key: value + vars(other)[key] for key, value in vars(self).items()})

    @property
    def perplexity(self) -> float:
        return _perplexity(self.log_probability, self.tokens)

    @property
    def perplexity_without_oov(self) -> float:
        return _perplexity(self.log_probability_without_oov, self.tokens - self.oov)

    @property
    def oov_rate(self) -> float:
        """The share of words that are unknown, from 0 to 1."""
        return self.oov / max(self.words, 1)

    def as_dict(self) -> dict[str, float]:
        names = "perplexity perplexity_without_oov sentences words tokens oov oov_rate"
        return {name: getattr(self, name) for name in [*names.split(), "log_probability"]}

    def __float__(self) -> float:
        return self.perplexity

    def __repr__(self) -> str:
        return f"Perplexity({', '.join(f'{k}={v!r}' for k, v in self.as_dict().items())})"


def _perplexity(log_probability: float, tokens: int) -> float:
    try:
        return math.exp(-log_probability / tokens)
    except (OverflowError, ZeroDivisionError):
        return math.inf
