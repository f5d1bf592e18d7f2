"""Pruning by relative entropy (Stolcke 1998), over the model's own marginals."""

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.levels import Level, select
from rescorer.ngram.tables.listing import linked
from rescorer.ngram.tables.normalising import RESOLUTION, normalised_tables
from rescorer.ngram.transforms.marginals import Marginals, refit, stationary
from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress

_TINY = 1e-100
_MAX_LOG_BACKOFF = 20  # A larger weight stands for a division by zero, and would overflow.


def prune(model: NgramModel, threshold: float | None, size: int | None) -> NgramModel:
    """Drop the n-grams whose removal raises perplexity by a share below `threshold`.

    Given `size` instead, keep that many n-grams: the ones whose removal would cost most.
    """
    words = len(model.vocabulary)
    if (threshold is None) == (size is None):
        raise RescorerError(
            "Give either --threshold or --size. To prune by count, use `rescorer train --prune`."
        )
    if not model.normalised:
        raise RescorerError(
            f"The scores of {model.name} are not probabilities, so it has no entropy. "
            "Prune it by count, with `rescorer train --prune`."
        )
    if threshold is not None and not 0 <= threshold < math.inf:
        raise RescorerError(f"The threshold is {threshold}. Give one of 0 or more, such as 1e-8.")
    if size is not None and size < words:
        raise RescorerError(
            f"{model.name} has {words:,} words, and pruning keeps them all. Give a larger size, or "
            "train with --max-words."
        )
    model.verify()
    levels, probabilities, backoffs = _unpack(model)
    marginals = stationary(levels, probabilities, backoffs)
    with progress("Pruning", 2) as advance:
        costs = _costs(levels, marginals)
        if threshold is not None:
            kept = [np.flatnonzero(cost >= math.log1p(threshold)) for cost in costs]
        elif size is not None:
            kept = _costliest(costs, int(size))
        advance(1)
        levels, probabilities = select(levels, kept), _take(probabilities, kept)
        marginals = Marginals(_take(marginals.histories, kept), _take(marginals.ngrams, kept))
        probabilities = refit(levels, probabilities, marginals)
    tables = normalised_tables(levels, probabilities)
    # The vocabulary is copied, since the model's own may lie in a mapped file.
    pruned = NgramModel(model.settings, deepcopy(model.vocabulary), tables)
    pruned.name = model.name
    return pruned


def _unpack(model: NgramModel) -> tuple[list[Level], list[Array], list[Array]]:
    """Return a model's trie, and its probabilities and back-off weights as plain numbers."""
    levels: list[Level] = []
    probabilities, backoffs = [], []
    for level, ngrams in linked(model.tables, model.name):
        levels.append(level)
        probabilities.append(np.exp(np.minimum(ngrams.log_probability, 0), dtype=float))
        backoffs.append(np.exp(np.minimum(ngrams.backoff, _MAX_LOG_BACKOFF)))
    return levels, probabilities, backoffs


def _take(orders: Sequence[Array], kept: Sequence[Array]) -> list[Array]:
    return [values[indices] for values, indices in zip(orders, kept, strict=False)]


def _costs(levels: Sequence[Level], marginals: Marginals) -> list[Array]:
    """Return the relative entropy between the model with and without each n-gram.

    An n-gram costs at least as much as any longer one that needs it as a prefix or a suffix.
    Unigrams are never pruned, so their cost is infinite.
    """
    costs = [np.full(len(levels[0].word), np.inf, np.float32)]
    p = marginals.ngrams[0]
    for level, history, joint in zip(
        levels[1:], marginals.histories, marginals.ngrams[1:], strict=True
    ):
        # For each n-gram `h w`, `p` is P(w | h), and `lower` is P(w | h') from the order below.
        context = level.prefix
        lower = np.maximum(p[level.suffix], _TINY)
        p = joint / np.maximum(history, _TINY)[context]
        left = np.maximum(1 - np.bincount(context, p), RESOLUTION)[context]
        lower_left = np.maximum(1 - np.bincount(context, lower), RESOLUTION)[context]
        backoff = (left + p) / (lower_left + lower)  # This is h's weight without the n-gram.
        # The removal changes the probability of w itself, and that of every word that backs off.
        with np.errstate(divide="ignore", invalid="ignore"):
            own = np.where(p > 0, p * np.log(p / (backoff * lower)), 0)
        others = left * np.log(left / lower_left / backoff)
        with np.errstate(over="ignore"):
            costs.append((history[context] * np.maximum(own + others, 0)).astype(np.float32))
    for index in range(len(levels) - 1, 1, -1):
        np.maximum.at(costs[index - 1], levels[index].prefix, costs[index])
        np.maximum.at(costs[index - 1], levels[index].suffix, costs[index])
    return costs


def _costliest(costs: Sequence[Array], size: int) -> list[Array]:
    """Return the indices, for each order, of the `size` n-grams that cost most.

    Ties go to the lower order, since a longer n-gram may need the shorter one.
    """
    every = np.concatenate(costs)
    place = max(len(every) - size, 0)
    cutoff = np.partition(every, place)[place]
    ties = size - np.count_nonzero(every > cutoff)  # The number of ties at the cutoff to keep.
    kept = []
    for cost in costs:
        tied = np.flatnonzero(cost == cutoff)[:ties]
        kept.append(np.concatenate([np.flatnonzero(cost > cutoff), tied]))
        ties -= len(tied)
    return kept
