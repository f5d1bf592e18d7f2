"""Ranks candidate lists by a weighted sum of their features, and tunes the weights."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, repeat
from operator import attrgetter

import numpy as np

from rescorer.defaults import DEFAULT_LANGUAGE, REGULARISATION
from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Application, Scorer
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.specs import Spec
from rescorer.ranking.confidence import confidences, text_ids
from rescorer.ranking.features import Extractor, FeatureBatch, ModelFeature, labelled
from rescorer.ranking.mert import first_best
from rescorer.ranking.normalised_metric import NormalisedMetric
from rescorer.ranking.tuning import TuningSet
from rescorer.ranking.weights import (
    matched_weights,
    untuned_weights,
    weighted_sum,
    with_unknown_shares,
    without_models,
)
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.notes import log


class Ranker:
    """Ranks lists for an application with some models. Without weights, it uses the defaults."""

    def __init__(
        self,
        application: Application,
        models: Sequence[Scorer],
        weights: Mapping[str, float] | None = None,
        *,
        metric: Spec | None = None,
        normalise: str | None = None,
        ignore_case: bool = False,
        ignore_punctuation: bool = False,
        language: str | None = None,
        consensus: bool | None = None,
    ) -> None:
        if refusal := application.refusal_of_lists:
            raise RescorerError(refusal)
        self.application, self.models, self.weights = application, labelled(models), weights
        self._is_tuned = weights is not None
        self._language = language = language or (models[0].language if models else DEFAULT_LANGUAGE)
        self.metric = NormalisedMetric(
            metric or application.metric(language),
            language,
            normalise,
            case=ignore_case,
            punctuation=ignore_punctuation,
            is_spoken=application.is_spoken,
        )
        if consensus is None:
            consensus = application.consensus in (weights or application.features)
        self._features = [name for name in application.features if name != application.consensus]
        if consensus:
            self._features.append(application.consensus)
        self.tuning: dict[str, float] = {}
        """The metric on the tuning set before and after rescoring. It is empty until tuning."""
        self.tuned_without_models: Mapping[str, float] | None = None
        """The weights that the same tuning gives a ranker with no language model."""
        self._folds_without_models: dict[int, list[int]] = {}
        """After cross-validation, the positions of `winners_without_models`, by a list's `id()`."""

    @property
    def _defaults(self) -> dict[str, float]:
        return with_unknown_shares(self.application.weights, self.models)

    def extractor(self) -> Extractor:
        models = [ModelFeature(*m, self.application, self._is_tuned) for m in self.models.items()]
        with_model_only = () if self._is_tuned else self.application.with_model_only
        return Extractor(self._features, models, self._language, with_model_only)

    def rank(
        self, lists: Iterable[CandidateList], extractor: Extractor | None = None
    ) -> Iterator[CandidateList]:
        """Yield the lists with their candidates sorted best first. Ties keep the input order.

        To rank one input in several parts, pass the same `extractor` for each part.
        """
        for batch in (extractor or self.extractor()).batches(lists):
            if self.weights is None:
                if note := self.application.untuned_note:
                    log.warning("The weights are untuned. %s", note)
                self.weights = untuned_weights(self._defaults, batch.names)
            self.weights = matched_weights(self.weights, batch.names, batch.lists[0].where)
            totals = weighted_sum(batch.values, np.array([*self.weights.values()]))
            yield from _ranked(batch, totals, self._is_tuned)

    def tune(
        self, lists: Iterable[CandidateList], seed: int = 0, regularisation: float = REGULARISATION
    ) -> dict[str, float]:
        """Fit the weights to lists with references. They do no worse there than the first pass."""
        _check(seed, regularisation)
        self._is_tuned = True
        tuning_set = TuningSet.of(self.extractor().batches(lists), self.metric)
        return self._fit(tuning_set, seed, regularisation)

    def cross_validate(
        self,
        lists: Iterable[CandidateList],
        folds: int,
        seed: int = 0,
        regularisation: float = REGULARISATION,
    ) -> Iterator[CandidateList]:
        """Rank each of `folds` consecutive parts with weights that are tuned on the other parts.

        Afterwards the ranker has the weights that are tuned on all the lists.
        """
        _check(seed, regularisation)
        self._is_tuned = True
        batches = list(self.extractor().batches(lists))
        whole = TuningSet.of(batches, self.metric)
        values, starts = whole.objective.values, whole.objective.starts
        if not 2 <= folds < len(starts):
            raise RescorerError(
                f"--folds is {folds}. Choose from 2 to the number of lists, {len(starts) - 1:,}."
            )
        defaults = self._defaults
        fit = partial(TuningSet.fit, defaults=defaults, seed=seed, regularisation=regularisation)
        fitted, ablated = whole.fit_folds(folds, fit), whole.without_models()
        totals = whole.held_out_totals(fitted)
        zeroed = whole.held_out_totals([*map(without_models, fitted)])
        retuned = ablated.held_out_totals(ablated.fit_folds(folds, fit))
        self._fit(whole, seed, regularisation)
        every = [item for batch in batches for item in batch.lists]
        positions = np.array([first_best(t, starts) - starts[:-1] for t in (retuned, zeroed)]).T
        self._folds_without_models = dict(zip(map(id, every), positions.tolist(), strict=True))
        return _ranked(FeatureBatch(every, whole.names, values, starts), totals, True)

    def winners_without_models(self, lists: Sequence[CandidateList]) -> tuple[Array, Array]:
        """Return the index of each ranked list's winner without the models, in two ways.

        The first array is for weights that were tuned without the models. The second is for the
        ranker's own weights with the models' set to 0. If there was no tuning, they are the same.
        """
        candidates = [candidate for item in lists for candidate in item.candidates]
        starts = starts_of([len(item.candidates) for item in lists])
        positions = np.array([candidate.position for candidate in candidates])
        # Ties go to the earlier candidate of the input, so the input's order is restored.
        order = np.argsort(np.repeat(starts[:-1], np.diff(starts)) + positions)
        names = [*candidates[0].features]
        rows = chain.from_iterable(candidate.features.values() for candidate in candidates)
        values = np.fromiter(rows, float).reshape(len(candidates), -1)[order].T

        def winners(weights: Mapping[str, float]) -> Array:
            vector = np.array([weights.get(name, 0.0) for name in names])
            return order[first_best(weighted_sum(values, vector), starts)]

        if self._folds_without_models:
            retuned, zeroed = np.array([self._folds_without_models[id(item)] for item in lists]).T
            return order[starts[:-1] + retuned], order[starts[:-1] + zeroed]
        zeroed = winners(without_models(self.weights or {}))
        return winners(self.tuned_without_models) if self.tuned_without_models else zeroed, zeroed

    def _fit(self, lists: TuningSet, seed: int, regularisation: float) -> dict[str, float]:
        self.weights = weights = lists.fit(self._defaults, seed, regularisation)
        self.tuned_without_models = lists.without_models().fit(self._defaults, seed, regularisation)
        self.tuning = {"first_pass": lists.figure({"rank": -1}), "rescored": lists.figure(weights)}
        return weights


def _check(seed: int, regularisation: float) -> None:
    if seed < 0:
        raise RescorerError(f"The seed is {seed}. Choose one of 0 or more.")
    if not 0 <= regularisation < math.inf:
        raise RescorerError(f"The regularisation is {regularisation}. Choose one of 0 or more.")


def _ranked(batch: FeatureBatch, totals: Array, is_tuned: bool) -> Iterator[CandidateList]:
    """Yield the lists with their features and totals set, and sorted best first.

    Only tuning makes the totals log odds, so without it the lists get no confidence.
    """
    list_confidences = [None] * len(batch.lists)
    if is_tuned:
        winners = first_best(totals, batch.starts)
        shares = confidences(totals, batch.starts, winners, text_ids(batch.lists))
        list_confidences = shares.round(4).tolist()
    feature_dicts = map(dict, map(zip, repeat(batch.names), batch.values.T.tolist()))
    rows = zip(totals.tolist(), feature_dicts, strict=True)
    for item, confidence in zip(batch.lists, list_confidences, strict=True):
        for position, candidate in enumerate(item.candidates):
            candidate.total, candidate.features = next(rows)
            candidate.position = position
        item.candidates.sort(key=attrgetter("total"), reverse=True)
        item.confidence = confidence
        yield item
