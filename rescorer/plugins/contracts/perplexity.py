"""Perplexity, and the figures that come with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from rescorer.plugins.contracts.scores import TokenScores

_FIGURES = (
    "perplexity perplexity_without_oov cross_entropy bits_per_character sentences words tokens "
    "characters oov oov_rate hits log_probability first_unseen"
)


@dataclass(frozen=True)
class Perplexity:
    """Perplexity and the sums behind it. The results for two batches can be added with `+`.

    `tokens` counts `</s>` but not `<s>`, and `words` counts neither. `oov` is the number of unknown
    (out-of-vocabulary) words.
    """

    sentences: int = 0
    words: int = 0
    tokens: int = 0
    characters: int = 0
    oov: int = 0
    log_probability: float = 0.0
    log_probability_without_oov: float = 0.0
    hits: tuple[int, ...] = ()
    """The number of known tokens whose longest matching n-gram has each order, from 1 up."""
    first_unseen: str | None = None
    """The first n-gram with probability 0, if the perplexity is infinite."""

    @classmethod
    def of(cls, texts: Sequence[str], scores: TokenScores, eos: bool = True) -> Self:
        """Sum up the scores of a batch. Texts with no words, such as blank lines, are left out."""
        lengths = np.diff(scores.starts)
        eos = eos and not scores.unended
        has_words = lengths > eos
        counted = np.repeat(has_words, lengths)
        values = scores.log_probabilities[counted].astype(np.float64)
        unknown = scores.unknown[counted]
        sentences = int(has_words.sum())
        orders = () if scores.orders is None else scores.orders[counted][~unknown]
        return cls(
            sentences=sentences,
            words=len(values) - eos * sentences,
            tokens=len(values),
            characters=sum(map(_characters, compress(texts, has_words))) + eos * sentences,
            hits=tuple(np.bincount(np.asarray(orders, np.intp))[1:].tolist()),
            oov=int(unknown.sum()),
            log_probability=float(values.sum()),
            log_probability_without_oov=float(values[~unknown].sum()),
        )

    def __add__(self, other: Self) -> Self:
        sums = {k: v + vars(other)[k] for k, v in vars(self).items() if isinstance(v, int | float)}
        hits = tuple(map(sum, zip_longest(self.hits, other.hits, fillvalue=0)))
        return type(self)(**sums, hits=hits, first_unseen=self.first_unseen or other.first_unseen)

    @property
    def perplexity(self) -> float:
        return _perplexity(self.log_probability, self.tokens)

    @property
    def perplexity_without_oov(self) -> float:
        return _perplexity(self.log_probability_without_oov, self.tokens - self.oov)

    @property
    def cross_entropy(self) -> float:
        """The cross-entropy in bits per token."""
        return -self.log_probability / math.log(2) / max(self.tokens, 1)

    @property
    def bits_per_character(self) -> float:
        return -self.log_probability / math.log(2) / max(self.characters, 1)

    @property
    def oov_rate(self) -> float:
        """The share of words that are unknown, from 0 to 1."""
        return self.oov / max(self.words, 1)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIGURES.split()}

    def __float__(self) -> float:
        return self.perplexity

    def __repr__(self) -> str:
        return f"Perplexity({', '.join(f'{k}={v!r}' for k, v in self.as_dict().items())})"


def _perplexity(log_probability: float, tokens: int) -> float:
    try:
        return math.exp(-log_probability / tokens)
    except (OverflowError, ZeroDivisionError):
        return math.inf


def _characters(text: str) -> int:
    """Count a text's characters in NFC, without sentence markers or surrounding white space."""
    return len(normalize("NFC", text.strip().removeprefix("<s>").removesuffix("</s>").strip()))
