"""The contract of smoothing methods."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array


class HeldOut(NamedTuple):
    """For each token w of held-out text, after its context h of one order: counts in training."""

    counts: Array
    """c(h w)."""
    context_counts: Array
    """c(h). It is 0 if h was never seen, or would start before the sentence."""


@dataclass(frozen=True)
class OrderStatistics:
    """A summary of the n-grams of one order."""

    order: int
    vocabulary_size: int
    """V, which counts `<unk>` and `</s>` but not `<s>`. A closed vocabulary has no `<unk>`."""
    counts_of_counts: Array
    """Element k is the number of n-grams seen k times. The last, at 255, takes all higher k."""
    continuation_counts_of_counts: Array
    held_out: HeldOut | None
    """Given if the smoothing `fits_held_out`."""


@dataclass(frozen=True)
class Block:
    """All the n-grams `h w` of some contexts `h` of one order. Arrays have an element for each.

    Order 1 is one block, with one context and all V words. Only there can a count be 0.
    """

    order: int
    counts: Array
    continuation_counts: Array
    """The number of distinct words seen before the n-gram. Where none can be seen, which is at
    the highest order and for n-grams that start with `<s>`, it is the plain count."""
    lower: Array
    """P(w | h without its first word) as estimated for the order below; 1 / V at order 1."""
    starts_sentence: Array
    """Whether the n-gram starts with `<s>`."""
    context: Array
    """The n-gram's context, numbered from 0 upward: `per_context[block.context]` spreads values."""

    def total(self, values: Array) -> Array:
        """Sum a value of each n-gram over each context."""
        return np.bincount(self.context, weights=values)


class Smoothing(ABC):
    """Counts to probabilities. Blocks come lowest order first, from several threads at once.

    The constructor's parameters are the options.
    """

    _plugin_kind = "smoothing"

    normalised: bool = True
    """Whether the estimates are probabilities that sum to one."""
    interpolated: bool = False
    """Whether seen n-grams also get backoff(h) times their lower-order probability. If so, pruning
    by count gives the freed mass to all words, and otherwise only to those that are not listed."""
    fits_held_out: bool = False
    """Whether `parameters` needs the counts of held-out tokens."""

    def parameters(self, orders: Sequence[OrderStatistics]) -> Any:
        """Whatever `estimate` needs to know about the whole corpus, such as discounts."""
        return None

    @abstractmethod
    def estimate(self, block: Block, parameters: Any) -> tuple[Array, Array]:
        """P(w | h) for each n-gram, and a back-off weight for each context. Neither is a log.

        A word that was not seen after `h` gets the weight times its lower-order probability.
        """
