"""Minimum error rate training (Och 2003): exact line searches from several starting points."""

from dataclasses import dataclass

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts import Metric
from rescorer.jit import kernel
from rescorer.parallel import thread_map
from rescorer.ranking.weights import weighted_sum
from rescorer.reporting import progress

RESTARTS = 16
_MAX_SWEEPS = 25
_DIGITS = 6
_MARGIN = 0.1  # Radians.


@dataclass(frozen=True)
class Objective:
    """The corpus loss as a function of the weights.

    `values` has a row for each feature, `statistics` one for each candidate, and list i has the
    candidates from `starts[i]` to `starts[i + 1]`.
    """

    values: Array
    statistics: Array
    starts: Array
    metric: Metric

    def loss(self, weights: Array) -> float:
        return float(self.metric.loss(self._sums(weights)))

    def figure(self, weights: Array) -> float:
        return float(self.metric.figure(self._sums(weights)))

    def _sums(self, weights: Array) -> Array:
        winners = _winners(weighted_sum(self.values, weights), self.starts)
        return self.statistics[winners].sum(axis=0)

    def line_search(self, weights: Array, direction: Array) -> Array:
        """The best point on the line through `weights`, at unit length.

        Totals are linear along the line, so each list's winner changes only at the corners of
        their upper envelope, and the loss is constant between corners.
        """
        leftmost, steps, losers, winners = _envelopes(
            weighted_sum(self.values, weights), weighted_sum(self.values, direction), self.starts
        )
        order = np.argsort(steps)
        changes = self.statistics[winners[order]] - self.statistics[losers[order]]
        sums = np.vstack([self.statistics[leftmost].sum(axis=0), changes]).cumsum(axis=0)
        # Only the direction of the weights matters, so steps are measured as angles.
        edges = np.concatenate([[-np.pi / 2], np.arctan(steps[order]), [np.pi / 2]])
        widths = np.diff(edges)
        losses = np.where(widths > 1e-9, self.metric.loss(sums), np.inf)
        best = np.argmax(widths * (losses == losses.min()))
        low, high = edges[best], edges[best + 1]
        # Nothing in the data says how far to go past the last corner, so stay close to it.
        if best == 0:
            low = max(low, min(high - _MARGIN, -high))
        if best == len(steps):
            high = min(high, max(low + _MARGIN, -low))
        angle = (low + high) / 2
        return _unit(np.cos(angle) * weights + np.sin(angle) * direction)


def minimise(objective: Objective, guesses: list[Array], seed: int) -> Array:
    """Weights that are at least as good as each guess.

    The search sees each feature in units of its typical difference within a list, so no scale is
    assumed. A feature that never differs within a list gets the weight 0.
    """
    values, starts = objective.values, objective.starts
    differences = values - values[:, np.repeat(starts[:-1], np.diff(starts))]
    scales = np.abs(differences).sum(axis=1) / np.maximum(np.count_nonzero(differences, axis=1), 1)
    varies = scales > 1e-100
    if not varies.any():
        return guesses[0]
    scales = scales[varies]
    standard = Objective(
        differences[varies] / scales[:, None], objective.statistics, starts, objective.metric
    )

    def restart(number: int) -> Array:
        random = np.random.default_rng([seed, number])
        guessed = number < len(guesses)
        start = guesses[number][varies] * scales if guessed else random.normal(size=len(scales))
        found = _descend(standard, _unit(start), random)
        weights = np.zeros(len(values))
        weights[varies] = found / scales
        # For the reader: the first feature that counts has a weight of size 1.
        weights /= abs(next((weight for weight in weights if weight), 1.0))
        return np.array([float(f"{weight:.{_DIGITS}g}") for weight in weights])

    results = []
    with progress("Tuning", RESTARTS) as advance:
        for weights in thread_map(restart, range(RESTARTS)):
            results.append(weights)
            advance(1)
    return min([*results, *(guess * varies + 0.0 for guess in guesses)], key=objective.loss)


def _descend(objective: Objective, weights: Array, random: np.random.Generator) -> Array:
    """Search along each axis and as many random directions, until none of them helps."""
    size = len(weights)
    loss = objective.loss(weights)
    for _ in range(_MAX_SWEEPS):
        before = loss
        for direction in (*random.permutation(np.eye(size)), *random.normal(size=(size, size))):
            moved = objective.line_search(weights, _unit(direction))
            if (moved_loss := objective.loss(moved)) <= loss:
                weights, loss = moved, moved_loss
        if loss == before:
            break
    return weights


def _unit(vector: Array) -> Array:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


@kernel
def _winners(totals: Array, starts: Array) -> Array:
    """The first best candidate of each list."""
    winners = np.empty(len(starts) - 1, np.int64)
    for item in range(len(winners)):
        best = starts[item]
        for i in range(best + 1, starts[item + 1]):
            best = i if totals[i] > totals[best] else best
        winners[item] = best
    return winners


@kernel
def _envelopes(totals: Array, slopes: Array, starts: Array) -> tuple[Array, Array, Array, Array]:
    """Each list's winner far to the left, then every step at which one winner yields to another."""
    leftmost = np.empty(len(starts) - 1, np.int64)
    steps = np.empty(len(totals))
    losers, winners = np.empty(len(totals), np.int64), np.empty(len(totals), np.int64)
    count = 0
    for item in range(len(leftmost)):
        start, end = starts[item], starts[item + 1]
        top = start
        for i in range(start + 1, end):
            if slopes[i] < slopes[top] or (slopes[i] == slopes[top] and totals[i] > totals[top]):
                top = i
        leftmost[item] = top
        while True:
            # The next winner is the steeper line that crosses the present one first.
            successor, earliest = top, np.inf
            for i in range(start, end):
                gain = slopes[i] - slopes[top]
                step = (totals[top] - totals[i]) / gain if gain > 0 else np.inf
                if step < earliest:
                    successor, earliest = i, step
            if successor == top:
                break
            steps[count], losers[count], winners[count] = earliest, top, successor
            count, top = count + 1, successor
    return leftmost, steps[:count], losers[:count], winners[:count]
