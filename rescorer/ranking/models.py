"""Loads the models that rank candidate lists."""

from rescorer.defaults import NO_MODEL
from rescorer.ngram.piece_models import with_own_pieces
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.loading import Model, Models, load_models, or_default
from rescorer.plugins.specs import Spec


def ranking_models(
    models: Models, tokenizer: Spec | None = None, language: str | None = None
) -> list[Scorer]:
    """Load some models, or the language's default, or for the name `none` no model."""
    if (models := or_default(models, language)) == [NO_MODEL]:
        return []
    scorers = load_models(models, tokenizer)
    return scorers if tokenizer else [*map(with_own_pieces, scorers)]


def load_for_ranking(model: Model, tokenizer: Spec | None) -> Scorer:
    return ranking_models([model], tokenizer)[0]
