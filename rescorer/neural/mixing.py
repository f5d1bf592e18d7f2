"""Mixes neural models with each other, and with n-gram models of the same vocabulary."""

from collections.abc import Sequence

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.neural.components import NgramComponent
from rescorer.neural.interpolation import Share
from rescorer.neural.model import NeuralModel
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Scorer


def mixable(model: Scorer) -> NgramModel | NeuralModel:
    if not isinstance(model, NgramModel | NeuralModel):
        raise RescorerError(
            f"The model {model.name} has no n-grams and is not from `rescorer train`, so it cannot "
            "be mixed. Give each model to `rescore` with -m."
        )
    return model


def check_vocabularies(models: Sequence[NgramModel | NeuralModel]) -> None:
    first, words = models[0], {*models[0].words()}
    for model in models[1:]:
        if differing := words.symmetric_difference(model.words()):
            word = min(differing, key=lambda word: (not word.isalpha(), word))
            having, lacking = (first, model) if word in words else (model, first)
            raise RescorerError(
                f"{having.name} has {quote(word)} and {lacking.name} does not, but a mixture with "
                "a neural model needs one vocabulary. Train both on the same text with the same "
                "options, or give each to `rescore` with -m."
            )


def mixture(models: Sequence[NgramModel | NeuralModel], weights: Sequence[float]) -> NeuralModel:
    """Return the mixture, whose ids are those of the first neural model. The weights sum to 1."""
    first = next(model for model in models if isinstance(model, NeuralModel))
    words, shares = first.words(), []
    for model, weight in zip(models, weights, strict=True):
        id_of = {word: id for id, word in enumerate(model.words())}
        ids = np.array([id_of[word] for word in words], np.int32)
        if isinstance(model, NgramModel):
            shares.append(Share(model.name, weight, ids, NgramComponent(model)))
        else:
            shares += model.shares_in(weight, ids)
    return first.with_shares(shares)
