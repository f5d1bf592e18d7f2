"""A task whose items are candidate lists, as in speech recognition and translation."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rescorer.defaults import REGULARISATION
from rescorer.errors import RescorerError
from rescorer.experiment import config
from rescorer.experiment.steps import Facts
from rescorer.experiment.task import Example, Outcome, Outputs, Task, exemplified
from rescorer.plugins.contracts import Application, Scorer
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.ranking.features import ModelFeature, list_batches
from rescorer.ranking.mert import first_best
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.tuning import TuningSet
from rescorer.ranking.weights import untuned_weights, with_unknown_shares

_FACTORS = 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0
_LABEL = "model"


class ListTask(Task):
    def __init__(
        self,
        entry: config.TaskConfig,
        facts: Facts,
        application: Application,
        tuning: list[CandidateList],
        testing: list[CandidateList],
        language: str,
        seed: int,
    ) -> None:
        super().__init__(entry, facts, len(tuning), len(testing), seed)
        self._lists = tuning + testing
        for item in self._lists:
            if not item.references:
                raise RescorerError(f"{item.where}: no reference. Add one, or name `references`.")
        self.references = [item.references for item in self._lists]
        self._texts = [candidate.text for item in self._lists for candidate in item.candidates]
        self._rankers = [
            Ranker(application, [], metric=name, language=language, consensus=entry.consensus)
            for name in entry.metrics or [None]  # type: ignore[list-item]
        ]
        names = entry.metrics or [self._rankers[0].metric_name]
        self.metrics = {name: r.metric for name, r in zip(names, self._rankers, strict=True)}

    @cached_property
    def _common(self) -> TuningSet:
        """The lists with the features that are the same for every model, computed once."""
        ranker = self._rankers[0]
        return TuningSet.of(ranker.extractor().batches(self._lists), ranker.metric)

    def _outputs(self, chosen: Sequence[int]) -> Outputs:
        return self.outputs([self._texts[n] for n in chosen])

    def baseline(self) -> Outputs:
        return self._outputs(self._common.objective.starts[self.tested].tolist())

    def oracle(self) -> Outputs:
        whole = self._common.objective
        best = first_best(-whole.metric.sentence_loss(whole.statistics), whole.starts)
        return self._outputs(best[self.tested].tolist())

    def run(self, model: Scorer) -> Outcome:
        parts = [*map(ModelFeature(_LABEL, model).columns, list_batches(self._lists))]
        lists = self._common.with_columns(
            {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        )
        whole = lists.objective
        defaults = with_unknown_shares(self._rankers[0].application.weights, {_LABEL: model})
        fitted = [
            lists.select(tuning).fit(defaults, self.seed, REGULARISATION)
            if len(tuning)
            else untuned_weights(defaults, lists.names)
            for tuning, _ in self.folds
        ]

        def winners(factor: float) -> list[int]:
            """Return each test list's winner when the model's weight is multiplied by `factor`."""
            found = []
            for weights, (_, testing) in zip(fitted, self.folds, strict=True):
                scaled = weights | {f"lm:{_LABEL}": factor * weights[f"lm:{_LABEL}"]}
                found += whole.winners(lists.vector(scaled))[testing].tolist()
            return found

        chosen = winners(1)
        firsts = whole.starts[self.tested]
        fold_of = np.repeat(range(len(fitted)), [len(testing) for _, testing in self.folds])

        def example(n: int) -> Example:
            lead = whole.values[:, chosen[n]] - whole.values[:, firsts[n]]
            shares = (lists.vector(fitted[fold_of[n]]) * lead).round(4).tolist()
            named = {name: share for name, share in zip(lists.names, shares, strict=True) if share}
            reference = self.references[self.tested[n]][0]
            return Example(reference, self._texts[firsts[n]], self._texts[chosen[n]], named)

        curve = [
            (factor, float(whole.metric.figure(whole.statistics[winners(factor)].sum(axis=0))))
            for factor in _FACTORS
        ]
        before, after = (whole.metric.sentence_loss(whole.statistics[n]) for n in (firsts, chosen))
        outcome = Outcome(self._outputs(chosen), weights=fitted, curve=curve)
        return exemplified(outcome, (before - after).tolist(), example)
