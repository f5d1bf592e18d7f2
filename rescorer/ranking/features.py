"""Batches of candidate lists as matrices of feature values."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Application, Feature, Scorer
from rescorer.plugins.contracts.candidates import CandidateList, located
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR, TokenScores
from rescorer.plugins.languages import spoken_forms
from rescorer.plugins.registry import registry
from rescorer.ranking.foreign_text import ForeignText
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.notes import log

_BATCH_CANDIDATES = 2_000  # A batch of this size stays in the processor's cache.
# An untuned model is ignored in an input if over this share of its words are out of vocabulary. A
# short input is counted as if it had `_FEW_TOKENS`, so that a few names do not decide.
_MAX_UNKNOWN_IN_INPUT, _FEW_TOKENS = 0.1, 200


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

    def __init__(self, label: str, model: Scorer, application: Application, is_tuned: bool) -> None:
        self._label, self._model, self._is_spoken = label, model, application.is_spoken
        self._may_abstain = application.has_first_pass and not is_tuned
        self._foreign_text = ForeignText(model)
        self._is_foreign_input: bool | None = None

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        texts: Sequence[str] = [c.text for item in lists for c in item.candidates]
        if self._is_spoken and not self._foreign_text.knows_digits:
            texts = spoken_forms(texts, self._model.language)
        with located(lists):
            scores = self._model.score_candidates(texts)
        floored = np.maximum(scores.log_probabilities, LOG_PROBABILITY_FLOOR)
        totals, unknown = scores.sums(floored), scores.sums(scores.unknown.astype(floored.dtype))
        if self._may_abstain:
            is_foreign = self._foreign(lists, scores, unknown)
            totals[is_foreign] = unknown[is_foreign] = 0
        return {f"lm:{self._label}": totals, f"oov:{self._label}": unknown}

    def _foreign(
        self, lists: Sequence[CandidateList], scores: TokenScores, unknown: Array
    ) -> Array:
        """Say for each candidate whether its list is in a language that the model does not know.

        A list is judged by its first candidate. That misses a few sentences of any language, so the
        whole input counts as foreign if most lists of the first batch do. It also counts as foreign
        if many of their words are out of vocabulary, as happens with a model of a small text.
        """
        sizes = [len(item.candidates) for item in lists]
        firsts, texts = starts_of(sizes)[:-1], [item.candidates[0].text for item in lists]
        is_unspellable = (unknown[firsts] > 0) & self._foreign_text.has_new_letters(texts)
        is_foreign = self._foreign_text.is_costly(scores)[firsts] | is_unspellable
        if self._is_foreign_input is None:
            tokens = np.diff(scores.starts)[firsts].sum()
            lacks_words = unknown[firsts].sum() > _MAX_UNKNOWN_IN_INPUT * max(tokens, _FEW_TOKENS)
            self._is_foreign_input = bool(is_foreign.mean() > 0.5 or lacks_words)
            if self._is_foreign_input:
                log.warning(
                    "The model %s does not know the language of these lists, or too few of its "
                    "words, so it has no say. Give another with -m, or tune.",
                    self._label,
                )
        return np.repeat(is_foreign | self._is_foreign_input, sizes)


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

    def __init__(
        self,
        plugins: Sequence[str],
        models: Sequence[Feature],
        language: str,
        with_model_only: Sequence[str] = (),
    ) -> None:
        """The columns named in `with_model_only` are set to 0 where every model abstains."""
        self._with_model_only = with_model_only
        self._features: list[Feature] = [registry().create("feature", name) for name in plugins]
        self._features += [RankFeature(), *models]
        for feature in self._features:
            feature.language = language
        self._names: list[str] = []

    def batches(self, lists: Iterable[CandidateList]) -> Iterator[FeatureBatch]:
        return map(self._batch, list_batches(lists))

    def _batch(self, lists: list[CandidateList]) -> FeatureBatch:
        starts = starts_of([len(item.candidates) for item in lists])
        columns: dict[str, Array] = {}
        for feature in self._features:
            for name, values in feature.columns(lists).items():
                column = np.asarray(values, np.float64)
                is_valid = column.shape == (starts[-1],) and np.isfinite(column).all()
                if name in columns or not is_valid:
                    raise RescorerError(
                        f"The column {name!r} of {type(feature).__name__} needs a name of its own "
                        "and one finite value for each candidate."
                    )
                columns[name] = column
        for name in columns.keys() & self._with_model_only:
            scored = sum(abs(each) for key, each in columns.items() if key.startswith("lm:"))
            columns[name] = columns[name] * (scored > 0)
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
