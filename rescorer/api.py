"""The functions of the public API, which the commands are built on too."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rescorer.contracts import Application, Scorer
from rescorer.contracts.candidates import Candidate, CandidateList
from rescorer.errors import RescorerError
from rescorer.files import FilePath
from rescorer.models import DEFAULT_MODEL, open_model
from rescorer.ngram.model import NgramModel
from rescorer.ngram.training import train
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.records import RecordParser
from rescorer.registry import registry
from rescorer.text import DEFAULT_ENCODING

__all__ = ["load", "make_ranker", "rank", "read_lists", "rescore", "train", "tune"]

Model = Scorer | FilePath
Models = Model | Sequence[Model] | None
Lists = FilePath | Iterable[dict[str, Any]]


class _Likelihood(Application):
    """Sentences in no particular order, which only the models judge."""

    features = ()
    weights = {"lm": 1.0}  # noqa: RUF012

    def metric(self, language: str) -> str:
        return "wer"


def load(model: FilePath = DEFAULT_MODEL, *, tokenizer: str | None = None) -> Scorer:
    """Load a model by name or path. `tokenizer` replaces an n-gram model's own."""
    scorer = open_model(model)
    if tokenizer and isinstance(scorer, NgramModel):
        return scorer.configured(tokenizer=tokenizer)
    return scorer


def rank(sentences: Iterable[str], models: Models = None) -> list[Candidate]:
    """The sentences by their log probability, best first. Several models are averaged."""
    if isinstance(sentences, str):
        raise TypeError("rank takes a list of sentences, not one string")
    candidates = [Candidate(text) for text in sentences]
    if not candidates:
        return []
    [ranked] = Ranker(_Likelihood(), _scorers(models)).rank([CandidateList(candidates)])
    return ranked.candidates


def rescore(
    lists: Lists,
    models: Models = None,
    *,
    weights: Mapping[str, float] | FilePath | None = None,
    app: str = "asr",
) -> Iterator[CandidateList]:
    """Stream the lists of a JSON Lines file, or records of that form, with the best first."""
    return make_ranker(models, app, weights=weights).rank(read_lists(lists))


def tune(
    lists: Lists,
    models: Models = None,
    *,
    app: str = "asr",
    metric: str | None = None,
    seed: int = 0,
) -> dict[str, float]:
    """The weights that do best on lists with references, to pass to `rescore`."""
    return make_ranker(models, app, metric).tune(read_lists(lists), seed)


def make_ranker(
    models: Models,
    app: str,
    metric: str | None = None,
    weights: Mapping[str, float] | FilePath | None = None,
) -> Ranker:
    if isinstance(weights, str | os.PathLike):
        from rescorer.ranking.weights_file import read_weights

        weights = read_weights(weights)
    return Ranker(registry().create("application", app), _scorers(models), metric, weights)


def read_lists(
    lists: Lists, format: str = "jsonl", encoding: str = DEFAULT_ENCODING
) -> Iterator[CandidateList]:
    if isinstance(lists, str | os.PathLike):
        read: Iterator[CandidateList] = registry().create("format", format).read(lists, encoding)
        return read
    parser = RecordParser()
    return (parser.parse(record, f"list {number}") for number, record in enumerate(lists, 1))


def _scorers(models: Models) -> list[Scorer]:
    if models is None or isinstance(models, Scorer | str | os.PathLike):
        models = [DEFAULT_MODEL if models is None else models]
    if not models:
        raise RescorerError("No model is given. Give one, or None for the default.")
    return [model if isinstance(model, Scorer) else load(model) for model in models]
