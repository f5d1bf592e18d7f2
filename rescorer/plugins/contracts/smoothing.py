"""The contract of smoothing methods."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array


class HeldOut(NamedTuple):
    """The training counts, at one order, for each held-out token w and its context h."""

    counts: Array
    """The count c(h w) of the n-gram."""
    context_counts: Array
    """The count c(h). It is 0 if h was never seen, or would start before the sentence."""


@dataclass(frozen=True)
class OrderStatistics:
    """A summary of the n-grams of one order."""

    order: int
    vocabulary_size: int
    """The number of words, V, with `</s>` and any `<unk>` but without `<s>`."""
    counts_of_counts: Array
    """Element k is the number of n-grams seen k times. The last, 255, also counts all higher k."""
    continuation_counts_of_counts: Array
    """Element k is the number of n-grams whose continuation count is k. See `Block`."""
    held_out: HeldOut | None
    """The counts for held-out tokens. They are given only if the smoothing sets `fits_held_out`."""


@dataclass(frozen=True)
class Block:
    """All the n-grams `h w` of some contexts `h` of one order.

    Each array has an element for each n-gram. Order 1 is a single block, with one context and all V
    words, and is the only order at which a count can be 0.
    """

    order: int
    counts: Array
    continuation_counts: Array
    """The number of distinct words seen before the n-gram. At the highest order, and for an n-gram
    that starts with `<s>`, no earlier word is known, so this is the plain count."""
    lower: Array
    """The lower-order estimate P(w | h without its first word). At order 1 it is 1 / V."""
    starts_sentence: Array
    """Whether the n-gram starts with `<s>`."""
    context: Array
    """The number of the n-gram's context, from 0. Given an array with a value for each context,
    `per_context[block.context]` has that value for each n-gram."""

    def total(self, values: Array) -> Array:
        """Given a value for each n-gram, return the sum for each context."""
        return np.bincount(self.context, weights=values)


class Smoothing(ABC):
    """A method that turns n-gram counts into probabilities.

    The host calls `parameters` first, and then `estimate` for each block, lowest order first and
    from several threads at once. The constructor's parameters are the plugin's options.
    """

    _plugin_kind = "smoothing"

    normalised: bool = True
    """Whether the estimates are probabilities that sum to one."""
    interpolated: bool = False
    """Whether seen n-grams also get backoff(h) times their lower-order probability.

    If so, pruning by count shares the freed mass among all words. If not, that mass goes only to
    the words that have no n-gram with the context.
    """
    fits_held_out: bool = False
    """Whether `parameters` needs the counts of held-out tokens."""

    def parameters(self, orders: Sequence[OrderStatistics]) -> Any:
        """Compute whatever `estimate` needs to know about the whole corpus, such as discounts."""
        return None

    @abstractmethod
    def estimate(self, block: Block, parameters: Any) -> tuple[Array, Array]:
        """Return P(w | h) for each n-gram, and the back-off weight of each context.

        Neither is a logarithm. A word that was not seen after `h` gets the back-off weight times
        its lower-order probability. `parameters` is the result of the method of that name.
        """
