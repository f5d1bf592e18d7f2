"""Correctors from what a user names. The last few are kept, so that a second call is quick."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from rescorer.correction.contracts import CorrectionApplication
from rescorer.correction.corrector import Corrector
from rescorer.correction.user_files import read_confusions
from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath
from rescorer.io.word_lists import read_dictionary
from rescorer.ngram.loading import Versioned, search_models, versioned
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.registry import registry

Words = FilePath | Iterable[str]
Confusions = FilePath | Iterable[Iterable[str]]


def load_corrector(
    models: Sequence[Scorer | FilePath] = (),
    app: str | None = None,
    weights: Mapping[str, float] | FilePath | None = None,
    words: Words = (),
    confusions: Confusions = (),
    language: str | None = None,
) -> Corrector:
    app, weights, words, confusions = read_files(app, weights, words, confusions)
    confusions = list(confusions)
    if any(isinstance(each, str) for each in confusions):
        raise TypeError('confusions takes lists of words, as in [["much", "many"]]')
    return _corrector(
        versioned(models),
        app or "spelling",
        tuple((weights or {}).items()),
        tuple(words),
        tuple(map(tuple, confusions)),
        language,
    )


def read_files(
    app: str | None,
    weights: Mapping[str, float] | FilePath | None,
    words: Words,
    confusions: Confusions,
    encoding: str = DEFAULT_ENCODING,
) -> tuple[str | None, Mapping[str, float] | None, Iterable[str], Iterable[Iterable[str]]]:
    """The same with each file's content in place of its path."""
    if isinstance(weights, str | os.PathLike):
        from rescorer.ranking.weights_file import read_weights

        weights, saved_app, _ = read_weights(weights)
        app = app or saved_app
    if isinstance(words, str | os.PathLike):
        words = read_dictionary(words, encoding)
    if isinstance(confusions, str | os.PathLike):
        confusions = read_confusions(confusions, encoding)
    return app, weights, words, confusions


@lru_cache(maxsize=4)
def _corrector(
    models: Versioned,
    app: str,
    weights: tuple[tuple[str, float], ...],
    words: tuple[str, ...],
    confusions: tuple[tuple[str, ...], ...],
    language: str | None,
) -> Corrector:
    application = registry().create("application", app)
    if not isinstance(application, CorrectionApplication):
        raise RescorerError(
            f"The application {app} corrects nothing. Choose spelling or homophones."
        )
    first, others = search_models(models, language)
    return Corrector(application, first, others, dict(weights), words, confusions, language)
