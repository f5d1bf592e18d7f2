"""How often each n-gram occurs in the text that a model generates, and fitting a model to that.

The chain rule would give these if lower orders were marginals. In Kneser-Ney they are not, so they
come from the model's stationary distribution (Roark, Allauzen and Riley 2013).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.ngram.tables.levels import Level
from rescorer.ngram.tables.normalising import katz_backoffs
from rescorer.ngram.words.vocabulary import BOS, EOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress

_SETTLING_STEPS = 6
_INERTIA = 0.1  # So that a model that goes round in a circle settles too.
_FITTING_STEPS = 3
# The share of a context's occurrences that vouch for an entry as it is, in case none reach it.
_PRIOR = 1e-3


class Marginals(NamedTuple):
    """Each is a list over the orders."""

    histories: list[Array]
    """The probability that the words so far end in the n-gram."""
    ngrams: list[Array]
    """The same after one more word."""

    def select(self, chosen: Sequence[Array]) -> "Marginals":
        return Marginals(*([a[i] for a, i in zip(each, chosen, strict=False)] for each in self))


def stationary(
    levels: Sequence[Level], probabilities: Sequence[Array], backoffs: Sequence[Array]
) -> Marginals:
    """By power iteration, where `</s>` leads to `<s>`."""
    histories = [np.zeros(len(level.word)) for level in levels[:-1]]
    ngrams = [probabilities[0], *histories[1:]]
    with progress("Weighing contexts", steps := len(levels) + _SETTLING_STEPS) as advance:
        for step in range(steps):
            for history, marginal, level in zip(histories, ngrams, levels, strict=False):
                moved = np.where(level.word == EOS, 0, marginal)
                if level is levels[0]:
                    moved[BOS] += marginal[EOS]
                history += (1 - _INERTIA * bool(step)) * (moved - history)
            ngrams, _ = _reach(levels, backoffs, histories)
            for n in reversed(range(len(levels))):
                ngrams[n] *= probabilities[n]
                ngrams[n] += _from_above(levels, ngrams, n)
            advance(1)
    return Marginals(histories, ngrams)


def refit(levels: Sequence[Level], probabilities: list[Array], wanted: Marginals) -> list[Array]:
    """Probabilities that give the n-grams these marginals, by iterative scaling.

    An entry then also answers for the longer n-grams that were pruned above it.
    """
    histories, ngrams = wanted
    uses = [np.maximum(own - _from_above(levels, ngrams, n), 0) for n, own in enumerate(ngrams)]
    contexts = [np.ones(1), *histories]
    for _ in range(_FITTING_STEPS):
        backoffs = [
            katz_backoffs(level.prefix, values, lower[level.suffix], len(lower))
            for level, values, lower in zip(
                levels[1:], probabilities[1:], probabilities, strict=False
            )
        ]
        consulted, arriving = _reach(levels, backoffs, histories)
        for n, (prefix, _, _) in enumerate(levels):
            size, prior = len(contexts[n]), _PRIOR * contexts[n] + 1e-300
            values = uses[n] + prior[prefix] * probabilities[n]
            values /= consulted[n] + prior[prefix]
            left = np.maximum(contexts[n] - np.bincount(prefix, ngrams[n], size), 0)
            left += prior * np.maximum(1 - np.bincount(prefix, probabilities[n], size), 0)
            totals = np.bincount(prefix, values, size) + left / (arriving[n] + prior)
            probabilities[n] = values / totals[prefix]
    return probabilities


def _from_above(levels: Sequence[Level], values: Sequence[Array], n: int) -> Array | float:
    """For each n-gram of `levels[n]`, the sum over those that are one word longer on the left."""
    if n + 1 == len(levels):
        return 0.0
    return np.bincount(levels[n + 1].suffix, values[n + 1], len(levels[n].word))


def _reach(
    levels: Sequence[Level], backoffs: Sequence[Array], histories: Sequence[Array]
) -> tuple[list[Array], list[Array]]:
    """How often each entry is the one that counts, and how often its context is come to."""
    contexts = [np.ones(1), *histories]
    consulted, arriving = [], []
    gained: Array | float = 0.0  # What longer contexts pass down, less what they hold.
    shadowed: Array | float = 0.0  # What they pass down while they list the word themselves.
    for n in reversed(range(len(levels))):
        arriving.append(np.maximum(contexts[n] + gained, 0))
        consulted.append(np.maximum(arriving[-1][levels[n].prefix] - shadowed, 0))
        if n:
            passed = arriving[-1] * backoffs[n - 1]
            shadowed = np.bincount(levels[n].suffix, passed[levels[n].prefix], len(passed))
            gained = np.bincount(levels[n - 1].suffix, passed - contexts[n], len(contexts[n - 1]))
    return consulted[::-1], arriving[::-1]
