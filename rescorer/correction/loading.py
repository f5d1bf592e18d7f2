"""Correctors from what a user names. The last few are kept, so that a second call is quick."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from rescorer.contracts import Scorer
from rescorer.contracts.correction import CorrectionApplication
from rescorer.correction.corrector import Corrector
from rescorer.correction.files import read_confusions
from rescorer.errors import RescorerError
from rescorer.files import FilePath
from rescorer.models import DEFAULT_MODEL, open_model
from rescorer.ngram.model import NgramModel
from rescorer.registry import registry
from rescorer.text import DEFAULT_ENCODING
from rescorer.word_list import read_word_list

Words = FilePath | Iterable[str]
Confusions = FilePath | Iterable[Iterable[str]]


def load_corrector(
    models: Sequence[Scorer | FilePath] = (),
    app: str | None = None,
    weights: Mapping[str, float] | FilePath | None = None,
    words: Words = (),
    confusions: Confusions = (),
    default_model: str = DEFAULT_MODEL,
    encoding: str = DEFAULT_ENCODING,
) -> Corrector:
    if isinstance(weights, str | os.PathLike):
        from rescorer.ranking.weights_file import read_weights

        weights, saved_app, _ = read_weights(weights)
        app = app or saved_app
    if isinstance(words, str | os.PathLike):
        words = read_word_list(words, encoding)
    if isinstance(confusions, str | os.PathLike):
        confusions = read_confusions(confusions, encoding)
    confusions = list(confusions)
    if any(isinstance(each, str) for each in confusions):
        raise TypeError('confusions takes lists of words, as in [["much", "many"]]')
    return _corrector(
        tuple((model, _version(model)) for model in models),  # type: ignore[arg-type]
        app or "spelling",
        tuple((weights or {}).items()),
        tuple(words),
        tuple(map(tuple, confusions)),
        default_model,
    )


def _version(model: Scorer | FilePath) -> tuple[int, int] | None:
    if isinstance(model, Scorer) or not os.path.isfile(model):  # noqa: PTH113
        return None
    status = os.stat(model)  # noqa: PTH116
    return status.st_ino, status.st_mtime_ns


@lru_cache(maxsize=4)
def _corrector(
    models: tuple[tuple[Scorer | FilePath, object], ...],
    app: str,
    weights: tuple[tuple[str, float], ...],
    words: tuple[str, ...],
    confusions: tuple[tuple[str, ...], ...],
    default_model: str,
) -> Corrector:
    application = registry().create("application", app)
    if not isinstance(application, CorrectionApplication):
        raise RescorerError(f"The application {app} ranks lists. Choose spelling or homophones.")
    scorers = [model if isinstance(model, Scorer) else open_model(model) for model, _ in models]
    ngrams = (scorer for scorer in scorers if isinstance(scorer, NgramModel))
    first = next(ngrams, None) or open_model(default_model)
    if not isinstance(first, NgramModel):
        raise RescorerError(f"{first.name} has no n-grams to search with. Give a model with -m.")
    others = [scorer for scorer in scorers if scorer is not first]
    return Corrector(application, first, others, dict(weights), words, confusions)
