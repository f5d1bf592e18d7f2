"""Linear interpolation of n-gram models, saved as one back-off model."""

import math
from collections.abc import Sequence

import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.corpus import Corpus
from rescorer.ngram.model import NgramModel
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.tables.levels import link, rows_of
from rescorer.ngram.tables.normalising import normalised_tables
from rescorer.ngram.tables.recursion import score_rows
from rescorer.ngram.vocabulary_scorer import VocabularyScorer
from rescorer.ngram.words.vocabulary import MARKERS, UNK, new_vocabulary
from rescorer.plugins.corpora import read_corpus
from rescorer.runtime.progress import progress

_MAX_ITERATIONS = 2_000


def check_mixable(models: Sequence[VocabularyScorer]) -> None:
    """Raise an error unless the models are normalised and agree in tokenizer and direction."""
    if len(models) < 2:
        raise RescorerError("A mixture needs two models or more. Name another.")
    first = models[0]
    for model in models:
        if not model.normalised:
            raise RescorerError(
                f"The scores of {model.name} are not probabilities, so it cannot be mixed. "
                "Train it with another smoothing."
            )
        if model.settings.tokenizer.essence != first.settings.tokenizer.essence:
            raise RescorerError(
                f"{first.name} ({first.settings.tokenizer.label}) and {model.name} "
                f"({model.settings.tokenizer.label}) have different tokenizers. Train one with "
                "the other's --tokenizer, or give --tokenizer here if their words agree."
            )
        if model.backward != first.backward:
            raise RescorerError(
                f"Of {first.name} and {model.name}, only one is backward. Train both the same way."
            )


def fit_weights(models: Sequence[VocabularyScorer], held_out: Corpus, encoding: str) -> list[float]:
    """Find the weights that make held-out text most likely, by expectation maximisation."""
    # These copies have open vocabularies, so they flag an unknown word and raise no error.
    opened = [
        NgramModel(ModelSettings(m.settings.tokenizer, backward=m.backward), m.vocabulary, m.tables)
        if isinstance(m, NgramModel)
        else m
        for m in models
    ]
    parts = []
    for batch in read_corpus(held_out, encoding):
        scores = [model.score_batch(batch.lines, True, True) for model in opened]
        lengths = np.diff(scores[0].starts)
        values = np.array([np.exp(s.log_probabilities, dtype=float) * ~s.unknown for s in scores])
        in_sentence = np.repeat(lengths > 1, lengths)  # A blank line has only `</s>`.
        known_to_some = values.any(axis=0)
        parts.append(values[:, in_sentence & known_to_some])
    probabilities = np.hstack(parts)
    if not probabilities.size:
        raise RescorerError(f"{batch.source}: no words. Give text with one sentence a line.")
    weights = np.full(len(models), 1 / len(models))
    with progress("Fitting the weights", None) as advance:
        for _ in range(_MAX_ITERATIONS):
            before = weights
            weights = weights * (probabilities @ (1 / (weights @ probabilities)))
            weights /= weights.sum()
            advance(1)
            if np.abs(weights - before).max() < 1e-6:
                break
    # A weight of 0 would make the words of one model impossible.
    return np.maximum(weights, 1e-6).tolist()


def normalised(weights: Sequence[float], count: int) -> list[float]:
    """Check the weights of `count` models, and scale them to sum to 1."""
    if len(weights) != count or not all(0 < weight < math.inf for weight in weights):
        raise RescorerError(f"Give {count} weights above 0: one for each model.")
    return [float(weight / sum(weights)) for weight in weights]


def interpolate(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """Mix models: P(w | h) = Σ weight_i P_i(w | h) for each n-gram that any of them lists."""
    weights = normalised(weights, len(models))
    words = [model.words() for model in models]
    vocabulary, ids = new_vocabulary([word for each in words for word in each])
    vocabulary.compact()
    to_union = np.split(ids, np.cumsum([len(each) for each in words])[:-1])
    rows = [[np.empty((0, n + 1), np.int32)] for n in range(max(m.order for m in models))]
    for model, union_ids in zip(models, to_union, strict=True):
        for parts, listing in zip(rows, model.listings(), strict=False):
            parts.append(union_ids[listing.words])
    levels, _ = link([np.concatenate(parts) for parts in rows], len(vocabulary))
    del rows

    probabilities = [np.zeros(len(level.word)) for level in levels]
    with progress("Mixing", len(models) * len(levels)) as advance:
        for model, union_ids, weight in zip(models, to_union, weights, strict=True):
            own_ids = np.full(len(vocabulary), UNK, np.int32)
            own_ids[union_ids] = np.arange(len(union_ids))
            share = np.zeros(len(vocabulary))  # 0 for a word that the model lacks.
            share[union_ids] = weight
            for total, ngrams in zip(probabilities, rows_of(levels), strict=True):
                scores = score_rows(model.tables, own_ids[ngrams[:, -model.order :]], 1)
                total += share[ngrams[:, -1]] * np.exp(np.minimum(model.checked(scores), 0))
                advance(1)
    parts_named = (f"{weight:.4g} {m.name}" for weight, m in zip(weights, models, strict=True))
    unk_spelling = models[0].settings.unk_spelling
    if any(unk_spelling in each for each in words):  # Another model has it as an ordinary word.
        unk_spelling = MARKERS[UNK]
    settings = ModelSettings(
        models[0].settings.tokenizer,
        models[0].language,
        smoothing=f"mixture of {' + '.join(parts_named)}",
        closed=all(model.settings.closed for model in models),
        backward=models[0].backward,
        unk_spelling=unk_spelling,
    )
    return NgramModel(settings, vocabulary, normalised_tables(levels, probabilities))
