"""Loading, mixing and pruning models."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING

from rescorer.defaults import DEFAULT_MODEL
from rescorer.errors import ArgumentError, RescorerError, check_type
from rescorer.io.corpus import Corpus
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath
from rescorer.ngram.model import NgramModel
from rescorer.ngram.transforms import interpolation, pruning
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.loading import Model, load_model, load_models
from rescorer.plugins.specs import Spec

if TYPE_CHECKING:
    from rescorer.neural.model import NeuralModel


def load(model: FilePath = DEFAULT_MODEL, *, tokenizer: Spec | None = None) -> Scorer:
    """Load a model by name or path. `tokenizer` replaces an n-gram model's own."""
    return load_model(model, tokenizer)


def mix(
    models: Iterable[Model],
    weights: Iterable[float] | None = None,
    *,
    held_out: Corpus | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> "NgramModel | NeuralModel":
    """Interpolate models, with weights that are given, fitted to held-out text, or equal."""
    from rescorer.neural import mixing

    if weights is not None and held_out is not None:
        raise RescorerError("Give --weights or --held-out, not both.")
    if weights is not None:
        weights = _numbers(weights)
    parts = [*map(mixing.mixable, load_models(models))]
    interpolation.check_mixable(parts)
    ngrams = [part for part in parts if isinstance(part, NgramModel)]
    if has_network := len(ngrams) < len(parts):
        mixing.check_vocabularies(parts)
    if held_out is not None:
        weights = interpolation.fit_weights(parts, held_out, encoding)
    weights = [1] * len(parts) if weights is None else weights
    if has_network:
        return mixing.mixture(parts, interpolation.normalised(weights, len(parts)))
    return interpolation.interpolate(ngrams, weights)


def _numbers(weights: Iterable[float]) -> list[float]:
    is_list = isinstance(weights, Iterable) and not isinstance(weights, str | Mapping)
    numbers = [*weights] if is_list else []
    if not (is_list and all(isinstance(each, Real) for each in numbers)):
        raise ArgumentError("weights takes a list of numbers, with one for each model.")
    return numbers


def prune(model: Model, *, threshold: float | None = None, size: int | None = None) -> NgramModel:
    """Prune by relative entropy: to a threshold, or to a number of n-grams."""
    check_type("threshold", threshold, Real | None, "a number")
    check_type("size", size, Real | None, "a number")
    return pruning.prune(load_ngrams(model), threshold, size)


def load_ngrams(model: Model, tokenizer: Spec | None = None) -> NgramModel:
    """Load a model for a job that needs its n-grams, and not only its scores."""
    scorer = load_model(model, tokenizer)
    if not isinstance(scorer, NgramModel):
        raise RescorerError(
            f"The model {scorer.name} has no n-grams, and this needs them. "
            "Give an .rlm, ARPA, Sphinx or KenLM model."
        )
    return scorer
