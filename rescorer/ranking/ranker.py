"""Ranks candidate lists by a weighted sum of their features, and tunes the weights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

import numpy as np

from rescorer.contracts import Application, Metric, Scorer
from rescorer.contracts.candidates import CandidateList
from rescorer.errors import RescorerError
from rescorer.ranking.features import feature_batches, labelled
from rescorer.ranking.mert import Objective, minimise
from rescorer.ranking.weights import matched_weights, untuned_weights, weighted_sum
from rescorer.registry import registry
from rescorer.reporting import log


class Ranker:
    """An application with its models, metric and weights, which by default are untuned."""

    def __init__(
        self,
        application: Application,
        models: Sequence[Scorer],
        metric: str | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        self.application = application
        self.models = labelled(models)
        self.metric_name = metric or application.metric(models[0].language)
        self.metric: Metric = registry().create("metric", self.metric_name)
        self.weights = weights
        self.tuning: dict[str, float] = {}
        """Once tuned, the metric on the tuning set before and after."""

    def rank(self, lists: Iterable[CandidateList]) -> Iterator[CandidateList]:
        """Stream the lists with their candidates best first. Ties keep the input order."""
        for batch in feature_batches(lists, self.application.features, self.models):
            if self.weights is None:
                if note := self.application.untuned_note:
                    log.warning("The weights are untuned. %s", note)
                self.weights = untuned_weights(self.application.weights, batch.names)
            self.weights = matched_weights(self.weights, batch.names, batch.lists[0].where)
            totals = weighted_sum(batch.values, np.array(list(self.weights.values())))
            rows = zip(totals.tolist(), batch.values.T.tolist(), strict=True)
            for item in batch.lists:
                for position, candidate in enumerate(item.candidates):
                    candidate.total, values = next(rows)
                    candidate.features = dict(zip(batch.names, values, strict=True))
                    candidate.position = position
                item.candidates.sort(key=attrgetter("total"), reverse=True)
                yield item

    def tune(self, lists: Iterable[CandidateList], seed: int = 0) -> dict[str, float]:
        """Fit the weights to lists with references. They do no worse there than the first pass."""
        if seed < 0:
            raise RescorerError(f"The seed is {seed}. Choose one of 0 or more.")
        values, statistics, starts = [], [], [0]
        for batch in feature_batches(lists, self.application.features, self.models):
            values.append(batch.values)
            for item in batch.lists:
                if not item.references:
                    raise RescorerError(
                        f'{item.where}: no reference. To tune, give every list a "reference".'
                    )
                texts = [candidate.text for candidate in item.candidates]
                statistics.append(np.asarray(self.metric.statistics(texts, item.references), float))
                starts.append(starts[-1] + len(texts))
        if not values:
            raise RescorerError("There are no lists to tune on. Give some, with references.")
        objective = Objective(
            np.hstack(values), np.vstack(statistics), np.array(starts), self.metric
        )
        first_pass = np.array([-1.0 if name == "rank" else 0.0 for name in batch.names])
        untuned = np.array(list(untuned_weights(self.application.weights, batch.names).values()))
        best = minimise(objective, [first_pass, untuned], seed)
        self.tuning = {
            "first_pass": objective.figure(first_pass),
            "rescored": objective.figure(best),
        }
        self.weights = dict(zip(batch.names, best.tolist(), strict=True))
        return self.weights
