"""Minimum error rate training (Och 2003): exact line searches from several starting points."""

from dataclasses import dataclass, replace

import numpy as np

from rescorer.plugins.contracts import Metric
from rescorer.ranking.weights import weighted_sum
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel, tiered_kernel
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import thread_map

RESTARTS = 16
_MAX_SWEEPS = 25
_MARGIN = 0.1  # The least angle, in radians, that a line search considers past an outer corner.


@dataclass(frozen=True)
class Objective:
    """The corpus loss as a function of the weights.

    `values` has a row for each feature, and `statistics` has a row for each candidate. List i has
    the candidates from `starts[i]` up to `starts[i + 1]`. If there is a `prior`, the loss includes
    a penalty: the distance from the prior to the weights, after scaling them to the prior's length.
    """

    values: Array
    statistics: Array
    starts: Array
    metric: Metric
    prior: Array | None = None

    def winners(self, weights: Array) -> Array:
        return first_best(weighted_sum(self.values, weights), self.starts)

    def sums(self, weights: Array) -> Array:
        """Return the summed statistics of the candidates that these weights choose."""
        return self.statistics[self.winners(weights)].sum(axis=0)

    def loss(self, weights: Array) -> float:
        return float(self.metric.loss(self.sums(weights)) + self._penalty(weights[None])[0])

    def _penalty(self, points: Array) -> Array:
        if self.prior is None:
            return np.zeros(len(points))
        lengths = np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
        return np.linalg.norm(points / lengths * np.linalg.norm(self.prior) - self.prior, axis=1)

    def line_search(self, weights: Array, direction: Array) -> Array:
        """Return the best point on the line through `weights`, scaled to unit length.

        Totals are linear along the line, so each list's winner changes only at the corners of their
        upper envelope, and the loss is constant between corners.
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
        # Nothing in the data says how far to go past the last corner, so stay close to it.
        first, last = edges[1], edges[-2]
        edges[0] = max(edges[0], min(first - _MARGIN, -first))
        edges[-1] = min(edges[-1], max(last + _MARGIN, -last))
        angles = (edges[:-1] + edges[1:]) / 2
        losses = np.where(widths > 1e-9, self.metric.loss(sums), np.inf)
        # The penalty is bounded, so only some of the intervals can win.
        bound = 0 if self.prior is None else 2 * np.linalg.norm(self.prior)
        near = np.flatnonzero(losses <= losses.min() + bound)
        points = np.outer(np.cos(angles[near]), weights) + np.outer(np.sin(angles[near]), direction)
        losses = losses[near] + self._penalty(points)
        return _unit(points[np.argmax(widths[near] * (losses == losses.min()))])


def minimise(objective: Objective, guesses: list[Array], seed: int, pull: float = 0.0) -> Array:
    """Search for the weights with the lowest loss. They are at least as good as each guess.

    The search sees each feature in units of its typical difference within a list, so no scale is
    assumed. A feature that never differs within a list gets the weight 0. `pull` regularises the
    search: for each radian that the weights turn from the best guess, the loss must fall by about
    that much.
    """
    values, starts = objective.values, objective.starts
    best_guess = min(guesses, key=objective.loss)
    differences = values - values[:, np.repeat(starts[:-1], np.diff(starts))]
    scales = np.abs(differences).sum(axis=1) / np.maximum(np.count_nonzero(differences, axis=1), 1)
    varies = scales > 1e-100
    if not varies.any():
        return best_guess
    scales = scales[varies]
    prior = pull * _unit(best_guess[varies] * scales) if pull else None
    standard = replace(objective, values=differences[varies] / scales[:, None], prior=prior)

    def restart(number: int) -> Array:
        random = np.random.default_rng([seed, number])
        guessed = number < len(guesses)
        start = guesses[number][varies] * scales if guessed else random.normal(size=len(scales))
        return _descend(standard, _unit(start), random, pull / 100)

    results = []
    with progress("Tuning", RESTARTS) as advance:
        for found in thread_map(restart, range(RESTARTS)):
            results.append(found)
            advance(1)
    weights = np.zeros(len(values))
    weights[varies] = min(results, key=standard.loss) / scales
    return min(weights, best_guess * varies + 0.0, key=objective.loss)


def _descend(
    objective: Objective, weights: Array, random: np.random.Generator, tolerance: float
) -> Array:
    """Search along each axis and as many random directions, until none of them helps."""
    size = len(weights)
    loss = objective.loss(weights)
    for _ in range(_MAX_SWEEPS):
        before = loss
        for direction in (*random.permutation(np.eye(size)), *random.normal(size=(size, size))):
            moved = objective.line_search(weights, _unit(direction))
            if (moved_loss := objective.loss(moved)) <= loss:
                weights, loss = moved, moved_loss
        if before - loss <= tolerance:
            break
    return weights


def _unit(vector: Array) -> Array:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


@tiered_kernel
def first_best(totals: Array, starts: Array) -> Array:
    """Return the index of each list's highest total. The earliest candidate wins a tie."""
    winners = np.empty(len(starts) - 1, np.int64)
    for item in range(len(winners)):
        best = starts[item]
        for i in range(best + 1, starts[item + 1]):
            best = i if totals[i] > totals[best] else best
        winners[item] = best
    return winners


@kernel
def _envelopes(totals: Array, slopes: Array, starts: Array) -> tuple[Array, Array, Array, Array]:
    """Trace the upper envelope of each list's lines, `totals + step * slopes`.

    Return each list's winner as the step tends to minus infinity, and then three arrays over the
    corners of all the envelopes: the step, the winner before it, and the winner after it.
    """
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
