"""Lists with references as arrays, and the weights that suit them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from rescorer.defaults import REGULARISATION
from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Metric
from rescorer.ranking.confidence import calibrated_scale, text_ids
from rescorer.ranking.features import FeatureBatch
from rescorer.ranking.mert import Objective, first_best, minimise
from rescorer.ranking.weights import FIRST_PASS, untuned_weights, weighted_sum
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.progress import progress

# As a share of the oracle's gain, so that weights which reach the oracle always win.
_MAX_PULL = 0.45
# With fewer lists than this for each feature, tuning must prove itself by cross-validation.
_FEW_LISTS = 10
MAX_FEATURES = 500
_DIGITS = 6


def cross_validation(count: int, folds: int) -> list[tuple[Array, Array]]:
    """For each run of items, the numbers of the others and its own."""
    every, ends = np.arange(count), (count * k // folds for k in range(folds + 1))
    return [(np.delete(every, slice(a, b)), every[a:b]) for a, b in pairwise(ends)]


@dataclass(frozen=True)
class TuningSet:
    names: list[str]
    objective: Objective
    texts: Array
    """See `text_ids`."""

    @classmethod
    def of(cls, batches: Iterable[FeatureBatch], metric: Metric) -> Self:
        values, statistics, texts, sizes = [], [], [], []
        for batch in batches:
            if len(batch.names) > MAX_FEATURES:
                raise RescorerError(
                    f"{batch.lists[0].where}: over {MAX_FEATURES} features. Tune with fewer scores."
                )
            values.append(batch.values)
            texts.append(text_ids(batch.lists))
            for item in batch.lists:
                if not item.references:
                    raise RescorerError(
                        f'{item.where}: no reference. To tune, give every list a "reference", or '
                        "name a file of them with --reference (with --tune, --tune-reference)."
                    )
            statistics.append(metric.batch_statistics(batch.lists))
            sizes.append(np.diff(batch.starts))
        if not values:
            raise RescorerError("There are no lists to tune on. Give some, with references.")
        starts = starts_of(np.concatenate(sizes))
        objective = Objective(np.hstack(values), np.vstack(statistics), starts, metric)
        return cls(batch.names, objective, np.concatenate(texts))

    def select(self, lists: Array) -> Self:
        """The lists with these numbers, which rise."""
        whole, sizes = self.objective, np.diff(self.objective.starts)
        kept = np.repeat(np.isin(np.arange(len(sizes)), lists), sizes)
        parts = whole.values[:, kept], whole.statistics[kept], starts_of(sizes[lists])
        return replace(self, objective=Objective(*parts, whole.metric), texts=self.texts[kept])

    def with_columns(self, columns: Mapping[str, Array]) -> Self:
        objective = replace(
            self.objective, values=np.vstack([self.objective.values, *columns.values()])
        )
        return replace(self, names=[*self.names, *columns], objective=objective)

    def figure(self, weights: Mapping[str, float]) -> float:
        return float(self.objective.metric.figure(self.objective.sums(self.vector(weights))))

    def vector(self, weights: Mapping[str, float]) -> Array:
        return np.array([weights.get(name, 0.0) for name in self.names])

    def cross_validated(self, folds: int, fit: Callable[[Self], Mapping[str, float]]) -> Array:
        """Each candidate's total, with weights from the lists outside its run of lists."""
        values, starts, totals = self.objective.values, self.objective.starts, []
        with progress("Cross-validating", folds) as advance:
            for rest, run in cross_validation(len(starts) - 1, folds):
                weights = self.vector(fit(self.select(rest)))
                totals.append(
                    weighted_sum(values[:, starts[run[0]] : starts[run[-1] + 1]], weights)
                )
                advance(1)
        return np.concatenate(totals)

    def fit(
        self, defaults: Mapping[str, float], seed: int, regularisation: float, check: bool = True
    ) -> dict[str, float]:
        """Weights that do no worse here than the first pass, and whose totals are log odds."""
        objective, starts = self.objective, self.objective.starts
        first_pass = self.vector({"rank": -1})
        guesses = [self.vector({FIRST_PASS: 1}), first_pass]
        guesses.append(self.vector(untuned_weights(defaults, self.names)))
        losses = objective.metric.sentence_loss(objective.statistics)
        oracles = first_best(-losses, starts)
        is_best = losses <= np.repeat(losses[oracles], np.diff(starts))
        # For each feature the prior is worth a few lists, so it fades as lists are added.
        room = objective.loss(first_pass) - objective.metric.loss(
            objective.statistics[oracles].sum(0)
        )
        features = np.count_nonzero(np.ptp(objective.values, axis=1))
        share = regularisation * features / len(oracles)
        pull = max(float(room), 0) * min(share, _MAX_PULL * max(regularisation / REGULARISATION, 1))

        def calibrated(weights: Array) -> Array:
            winners, totals = objective.winners(weights), weighted_sum(objective.values, weights)
            scale = calibrated_scale(totals, starts, winners, self.texts, is_best[winners])
            return np.array([float(f"{scale * weight:.{_DIGITS}g}") for weight in weights])

        guesses = [guess for guess in guesses if guess.any()]
        best, is_learned = min(guesses, key=objective.loss), True
        if check and regularisation and _FEW_LISTS <= len(oracles) < _FEW_LISTS * features:
            totals = self.cross_validated(
                3, lambda rest: rest.fit(defaults, seed, regularisation, False)
            )
            held_out = objective.statistics[first_best(totals, starts)].sum(axis=0)
            is_learned = float(objective.metric.loss(held_out)) < objective.loss(best)
        best = calibrated(minimise(objective, guesses, seed, pull) if is_learned else best)
        if objective.loss(best) > objective.loss(first_pass):  # By rounding.
            best = calibrated(first_pass)
        return dict(zip(self.names, best.tolist(), strict=True))
