"""Batches of candidate lists as matrices of feature values."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Feature, Scorer
from rescorer.plugins.contracts.candidates import CandidateList, located
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.plugins.registry import registry
from rescorer.runtime.arrays import Array, starts_of

_BATCH_CANDIDATES = 2_000  # A batch of this size stays in the processor's cache.


class FeatureBatch(NamedTuple):
    """Some lists, with a matrix of their candidates' features.

    `values` has a row for each name and a column for each candidate. List i has the columns from
    `starts[i]` up to `starts[i + 1]`.
    """

    lists: list[CandidateList]
    names: list[str]
    values: Array
    starts: Array


class RankFeature(Feature):
    """A candidate's place in the input, from 0. With it, weights can restore the first pass."""

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        starts = starts_of([len(item.candidates) for item in lists])
        return {"rank": np.arange(starts[-1]) - np.repeat(starts[:-1], np.diff(starts))}


class ModelFeature(Feature):
    """A model's log probability, and the number of words that it does not know."""

    def __init__(self, label: str, model: Scorer) -> None:
        self._label, self._model = label, model

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        with located(lists):
            scores = self._model.score_candidates(
                [c.text for item in lists for c in item.candidates]
            )
        floored = np.maximum(scores.log_probabilities, LOG_PROBABILITY_FLOOR)
        return {
            f"lm:{self._label}": scores.sums(floored),
            f"oov:{self._label}": scores.sums(scores.unknown.astype(floored.dtype)),
        }


def labelled(models: Iterable[Scorer]) -> dict[str, Scorer]:
    """Give each model a distinct label: its name, or `name#2` for a second model of that name."""
    seen = Counter[str]()
    labels = {}
    for model in models:
        seen[model.name] += 1
        labels[model.name + (f"#{seen[model.name]}" if seen[model.name] > 1 else "")] = model
    return labels


class Extractor:
    """Computes the features of one input: the named plugins', the rank, and each model's."""

    def __init__(self, plugins: Sequence[str], models: dict[str, Scorer]) -> None:
        self._features: list[Feature] = [registry().create("feature", name) for name in plugins]
        self._features += [RankFeature(), *(ModelFeature(*item) for item in models.items())]
        self._names: list[str] = []

    def batches(self, lists: Iterable[CandidateList]) -> Iterator[FeatureBatch]:
        return map(self._batch, list_batches(lists))

    def _batch(self, lists: list[CandidateList]) -> FeatureBatch:
        starts = starts_of([len(item.candidates) for item in lists])
        columns: dict[str, Array] = {}
        for feature in self._features:
            for name, values in feature.columns(lists).items():
                column = np.asarray(values, np.float64)
                if (
                    name in columns
                    or column.shape != (starts[-1],)
                    or not np.isfinite(column).all()
                ):
                    raise RescorerError(
                        f"The column {name!r} of {type(feature).__name__} needs a name of its own "
                        "and one finite value for each candidate."
                    )
                columns[name] = column
        names = self._names = self._names or list(columns)
        if changed := columns.keys() ^ names:
            raise RescorerError(f"The feature {min(changed)!r} must be given for every list.")
        return FeatureBatch(lists, names, np.stack([columns[name] for name in names]), starts)


def list_batches(lists: Iterable[CandidateList]) -> Iterator[list[CandidateList]]:
    """Group whole lists into batches of about `_BATCH_CANDIDATES` candidates."""
    batch, size = [], 0
    for item in lists:
        batch.append(item)
        size += len(item.candidates)
        if size >= _BATCH_CANDIDATES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
