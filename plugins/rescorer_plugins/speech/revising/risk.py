"""A log-linear choice among paths, and its minimum-risk training (Smith and Eisner 2006)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from rescorer.runtime.arrays import Array, starts_of

_STEPS, _LONGEST_STEP = 25, 3.0
_TEMPERATURE = 0.1  # This much of the entropy is rewarded, which keeps the weights finite.
_MAX_ERRORS = 10  # No one stretch may count for more.


class Choices(NamedTuple):
    """Groups of rows, from each of which one is to be chosen."""

    columns: Mapping[str, Array]
    sizes: Array
    """The number of rows in each group."""
    errors: Array
    """The errors that each row would make. It is empty if there are no references."""

    @classmethod
    def concatenate(cls, parts: Sequence[Self], names: Sequence[str]) -> Self:
        """Join some choices. A column that a part lacks is 0 there."""
        columns = {
            name: np.concatenate([p.columns.get(name, np.zeros(p.sizes.sum())) for p in parts])
            for name in names
        }
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(columns, sizes, np.concatenate([part.errors for part in parts]))

    def select(self, groups: Array) -> Self:
        """Keep the groups for which a mask is true."""
        rows = np.repeat(groups, self.sizes)
        columns = {name: column[rows] for name, column in self.columns.items()}
        return type(self)(columns, self.sizes[groups], self.errors[rows])

    @property
    def firsts(self) -> Array:
        return starts_of(self.sizes)[:-1]

    def each_row(self, reduce: np.ufunc, values: Array) -> Array:
        """Reduce the values of each group, and give the result to each of its rows."""
        return np.repeat(reduce.reduceat(values, self.firsts), self.sizes)

    def scores(self, weights: Mapping[str, float]) -> Array:
        terms = (weights.get(name, 0.0) * column for name, column in self.columns.items())
        return sum(terms, np.zeros(self.sizes.sum()))

    def log_posteriors(self, scores: Array) -> Array:
        scores = scores - self.each_row(np.maximum, scores)
        return scores - np.log(self.each_row(np.add, np.exp(scores)))

    def winners(self, scores: Array) -> Array:
        """Return the best row of each group. The earliest wins a tie."""
        best = np.flatnonzero(scores == self.each_row(np.maximum, scores))
        return best[best.searchsorted(self.firsts)]


def minimum_risk(choices: Choices, prior: Mapping[str, float], strength: float) -> dict[str, float]:
    """Return the weights with the fewest expected errors, by the natural gradient (Amari 1998).

    They are held to `prior` by a Gaussian with the precision `strength`.
    """
    features = np.column_stack([*choices.columns.values()])
    weights = centre = np.array([prior.get(name, 0.0) for name in choices.columns])
    regrets = np.minimum(choices.errors - choices.each_row(np.minimum, choices.errors), _MAX_ERRORS)

    def costs_at(point: Array) -> tuple[Array, Array]:
        logs = choices.log_posteriors(features @ point)
        return np.exp(logs), regrets + _TEMPERATURE * logs

    def loss(point: Array) -> float:
        return np.dot(*costs_at(point)) + strength * ((point - centre) ** 2).sum() / 2

    for _ in range(_STEPS):
        posteriors, costs = costs_at(weights)
        weighted = features * posteriors[:, None]
        means = np.add.reduceat(weighted, choices.firsts)
        fisher = features.T @ weighted - means.T @ means + max(strength, 1e-6) * np.eye(len(centre))
        excess = costs - choices.each_row(np.add, posteriors * costs)
        step = np.linalg.solve(fisher, weighted.T @ excess + strength * (weights - centre))
        weights = min((weights - step * _LONGEST_STEP / 3**k for k in range(3)), key=loss)
    return dict(zip(choices.columns, weights.tolist(), strict=True))
