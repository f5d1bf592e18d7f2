"""Chooses the model that drives a search, from those that a user names."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rescorer.defaults import DEFAULT_LANGUAGE, NO_MODEL
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.words.vocabulary import MARKERS, new_vocabulary
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.languages import language_by_script
from rescorer.plugins.loading import Model, default_search_model, load_model
from rescorer.runtime.arrays import top_indices

_COMMONEST_WORDS = 200


def search_models(models: Sequence[Model], language: str | None) -> tuple[NgramModel, list[Scorer]]:
    """Return the model that drives the search, and a list of all the other models.

    The first n-gram model drives it, or the language's default model if none is named.
    """
    scorers = [*map(load_model, models)]
    ngrams = (scorer for scorer in scorers if isinstance(scorer, NgramModel))
    first = check_searchable(next(ngrams, None) or load_model(default_search_model(language)))
    return first, [scorer for scorer in scorers if scorer is not first]


@cache
def empty_model() -> NgramModel:
    """Return a model without words, for a search that is to have no model."""
    words, zeros = np.arange(len(MARKERS), dtype=np.int32)[:, None], np.zeros(len(MARKERS), "f4")
    model = NgramModel.from_listings(new_vocabulary()[0], [Listing(words, zeros, zeros)], NO_MODEL)
    model.name = NO_MODEL
    return model


def has_words(model: NgramModel) -> bool:
    return len(model.vocabulary) > len(MARKERS)


def check_searchable(model: object) -> NgramModel:
    """Return the model, or refuse one that cannot drive a search."""
    name = getattr(model, "name", repr(model))
    if not isinstance(model, NgramModel):
        raise RescorerError(f"{name} has no n-grams to search with. Give a model with -m.")
    if model.backward:
        raise RescorerError(f"{name} is backward. Give a forward model first.")
    return model


def language_of(model: Scorer) -> str:
    """Return a model's language. If that is just the default, go by the script of its words."""
    if not isinstance(model, NgramModel) or model.language != DEFAULT_LANGUAGE:
        return model.language
    commonest = " ".join(model.vocabulary.texts(top_indices(model.unigrams(), _COMMONEST_WORDS)))
    return model.language if commonest.isascii() else language_by_script(commonest).code
