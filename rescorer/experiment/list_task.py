"""A task whose items are candidate lists."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from rescorer.defaults import REGULARISATION
from rescorer.errors import RescorerError
from rescorer.experiment.config import TaskConfig
from rescorer.experiment.steps import digest
from rescorer.experiment.task import Outcome, Outputs, Task
from rescorer.experiment.task_data import TaskData
from rescorer.plugins.contracts import Scorer
from rescorer.ranking.features import FeatureBatch
from rescorer.ranking.mert import first_best
from rescorer.ranking.model_features import ModelFeatures
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.tuning import TuningSet
from rescorer.ranking.weights import untuned_weights, with_unknown_shares, without_models
from rescorer.runtime.arrays import Array

# The report plots the main metric at these multiples of the model's weight.
_FACTORS = 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0
_LABEL = "model"


class ListTask(Task):
    keys = frozenset(TaskConfig.__struct_fields__) - {"synthetic"}

    def __init__(self, data: TaskData) -> None:
        tuning, testing, entry = data.lists("tune"), data.lists("test"), data.entry
        super().__init__(data, len(tuning), len(testing))
        self._given, self._is_exact = tuning + testing, bool(entry.exact)
        # Some formats read the files beside the one that is named, so its hash is not enough.
        self.facts["lists"] = digest([(x.candidates, x.references, x.source) for x in self._given])
        for item in self._given:
            if not item.references:
                raise RescorerError(f"{item.where}: no reference. Add one, or name `references`.")
        self.references = [item.references for item in self._given]
        listed = data.listed_words()
        self._rankers = [
            Ranker(
                self.application,
                [],
                metric=name,
                normalise=entry.normalise,
                language=self.language,
                consensus=entry.consensus,
                recombine=entry.recombine,
                listed=listed,
            )
            for name in entry.metrics or [None]  # type: ignore[list-item]
        ]
        metrics = [ranker.metric for ranker in self._rankers]
        for metric in metrics:
            metric.choose(testing)
        self.metrics = dict(zip(entry.metrics or [metrics[0].name], metrics, strict=True))
        self.facts["normalise"] = "/".join(metric.normaliser.label for metric in metrics)

    @cached_property
    def _batches(self) -> list[FeatureBatch]:
        """The lists, with any mixtures, and the features that are the same for every model."""
        return [*self._rankers[0].extractor().batches(self._given)]

    @cached_property
    def _common(self) -> TuningSet:
        return TuningSet.of(self._batches, self._rankers[0].metric)

    @cached_property
    def _texts(self) -> list[str]:
        return [text for batch in self._batches for text in batch.lists.texts]

    def _outputs(self, chosen: Sequence[int]) -> Outputs:
        return self.outputs([self._texts[n] for n in chosen])

    def baseline(self) -> Outputs:
        return self._outputs(self._common.objective.starts[self.tested].tolist())

    def oracle(self) -> Outputs:
        whole = self._common.objective
        best = first_best(-whole.metric.sentence_loss(whole.statistics), whole.starts)
        return self._outputs(best[self.tested].tolist())

    def without_model(self) -> Outputs:
        return self._outputs(self._winners(self._common, self._fitted(self._common, {})))

    def _fitted(self, lists: TuningSet, models: Mapping[str, Scorer]) -> list[dict[str, float]]:
        """Return the weights of each fold."""
        defaults = with_unknown_shares(self.application.weights, models)
        return [
            lists.select(tuning).fit(defaults, self.seed, REGULARISATION)
            if len(tuning)
            else untuned_weights(defaults, lists.names)
            for tuning, _ in self.folds
        ]

    def _winners(self, lists: TuningSet, fitted: Sequence[Mapping[str, float]]) -> list[int]:
        """Return each test list's winner, under the weights of its fold."""
        return [
            winner
            for weights, (_, testing) in zip(fitted, self.folds, strict=True)
            for winner in lists.objective.winners(lists.vector(weights))[testing].tolist()
        ]

    def _columns_of(self, model: Scorer) -> dict[str, Array]:
        models, is_tuned = {_LABEL: model}, len(self.folds[0][0]) > 0
        weights_for = partial(
            untuned_weights, with_unknown_shares(self.application.weights, models)
        )
        features = ModelFeatures(
            models, self.application, is_tuned, weights_for, exact=self._is_exact
        )
        parts = [
            features.columns(lists, dict(zip(names, values, strict=True)))
            for lists, names, values in self._batches
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def run(self, model: Scorer, without_model: Outputs | None) -> Outcome:
        lists = self._common.with_columns(self._columns_of(model))
        whole, fitted = lists.objective, self._fitted(lists, {_LABEL: model})

        def figure(factor: float) -> float:
            scaled = [each | {f"lm:{_LABEL}": factor * each[f"lm:{_LABEL}"]} for each in fitted]
            chosen = self._winners(lists, scaled)
            return float(whole.metric.figure(whole.statistics[chosen].sum(axis=0)))

        chosen = self._winners(lists, fitted)
        curve = [(factor, figure(factor)) for factor in _FACTORS]
        outcome = Outcome(self._outputs(chosen), weights=fitted, curve=curve)
        # If the model changes no winner, any difference from tuning without it is chance.
        if self._winners(lists, [*map(without_models, fitted)]) == chosen:
            outcome.without_model = outcome.outputs
        fold_of = np.repeat(range(len(fitted)), [len(testing) for _, testing in self.folds])

        def parts(n: int, other: str) -> dict[str, float]:
            rival = self._texts.index(other, whole.starts[self.tested[n]])
            lead = whole.values[:, chosen[n]] - whole.values[:, rival]
            shares = (lists.vector(fitted[fold_of[n]]) * lead).round(4).tolist()
            return {name: share for name, share in zip(lists.names, shares, strict=True) if share}

        return self.with_examples(outcome, without_model, parts)
