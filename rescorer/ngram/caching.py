"""Keeps built models, and what is derived from a model's words, in the user's cache."""

from collections.abc import Callable

from rescorer.io.cache import cached, keyed_name
from rescorer.ngram.model import NgramModel


def cached_model(kind: str, build: Callable[[], NgramModel], *facts: object) -> NgramModel:
    """Load a model that is built from some facts, as `keyed_name` takes them."""
    return cached(f"{keyed_name(kind, build, *facts)}.rlm", build, NgramModel.save, NgramModel.read)


def vocabulary_facts(model: NgramModel) -> tuple[bytes, bytes]:
    return model.vocabulary.data.tobytes(), model.vocabulary.starts.tobytes()
