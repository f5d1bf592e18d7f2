"""Chooses the model that drives a search, from those that a user names."""

from collections.abc import Hashable, Sequence
from pathlib import Path

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, version_of
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.loading import default_model, open_model

Versioned = tuple[tuple[Scorer | str, Hashable], ...]


def versioned(models: Sequence[Scorer | FilePath]) -> Versioned:
    """A key for what is made of these models, which changes when one of their files does."""
    # A path stays one even if a model has its name.
    named = (m if isinstance(m, Scorer | str) else str(Path(m).absolute()) for m in models)
    return tuple((m, None if isinstance(m, Scorer) else version_of(m)) for m in named)


def search_models(models: Versioned, language: str | None) -> tuple[NgramModel, list[Scorer]]:
    """The first n-gram model, or else the language's default, and then the others."""
    scorers = [model if isinstance(model, Scorer) else open_model(model) for model, _ in models]
    ngrams = (scorer for scorer in scorers if isinstance(scorer, NgramModel))
    first = next(ngrams, None) or open_model(default_model(language))
    if not isinstance(first, NgramModel):
        raise RescorerError(f"{first.name} has no n-grams to search with. Give a model with -m.")
    if first.backward:
        raise RescorerError(f"{first.name} is backward. Give a forward model first.")
    return first, [scorer for scorer in scorers if scorer is not first]
