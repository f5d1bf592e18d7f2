"""The models, weights and word lists that a user has chosen for a corrector."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rescorer.errors import ArgumentError, RescorerError, as_texts, check_type, quote
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.source import Source
from rescorer.io.streams import FilePath
from rescorer.io.word_lists import read_dictionary
from rescorer.plugins.loading import Model, Versioned, versioned
from rescorer_plugins.spelling.correction.weights import read_corrector_weights

Words = FilePath | Iterable[str]
Confusions = FilePath | Iterable[Iterable[str]]


class CorrectorSpec(NamedTuple):
    """Everything that is needed to make a corrector.

    A spec is the key of the cache of correctors. It holds the content of the user's files, models
    aside, so that it can be sent to a worker that cannot see those files.
    """

    models: Versioned
    app: str
    weights: tuple[tuple[str, float], ...]
    words: tuple[str, ...]
    confusions: tuple[tuple[str, ...], ...]
    language: str | None
    tuned_with: str | None = None
    """The name of the model that the weights were tuned with, if their file records it."""

    @classmethod
    def of(
        cls,
        models: Sequence[Model] = (),
        app: str | None = None,
        weights: Mapping[str, float] | FilePath | None = None,
        words: Words = (),
        confusions: Confusions = (),
        language: str | None = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> "CorrectorSpec":
        tuned_with = None
        if isinstance(weights, str | os.PathLike):
            saved = read_corrector_weights(weights)
            weights, app, language = saved.numbers, app or saved.app, language or saved.language
            tuned_with = saved.model
        if isinstance(words, str | os.PathLike):
            words = read_dictionary(words, encoding)
        check_type("weights", weights, Mapping | None, "a file, or a mapping of names to numbers")
        own, sets = tuple(as_texts("words", words)), confusion_sets(confusions, encoding)
        numbers = tuple((weights or {}).items())
        return cls(versioned(models), app or "spelling", numbers, own, sets, language, tuned_with)


def confusion_sets(confusions: Confusions, encoding: str) -> tuple[tuple[str, ...], ...]:
    if isinstance(confusions, str | os.PathLike):
        confusions = read_confusions(confusions, encoding)
    check_type("confusions", confusions, Iterable, "a file, or lists of words")
    sets = [*confusions]
    if any(isinstance(each, str) or not isinstance(each, Iterable) for each in sets):
        raise ArgumentError('confusions takes lists of words, as in [["much", "many"]].')
    return tuple(map(tuple, sets))


def read_confusions(path: FilePath, encoding: str) -> list[list[str]]:
    """Read sets of words that get mixed up, one set a line. A # starts a comment."""
    sets = []
    for where, line in Source(path, encoding=encoding).lines():
        cells = re.split(r"[\t,;/|，、；]", line.partition("#")[0].replace('"', "").strip())
        words = [word for cell in cells for word in cell.split()]
        if len(cells) > 1 and any(len(cell.split()) > 1 for cell in cells):
            raise RescorerError(f"{where}: {quote(line)} has a phrase. Give single words.")
        if len(words) == 1:
            raise RescorerError(
                f"{where}: {quote(line)} is one word. Put those that get confused on one line."
            )
        if words:
            sets.append(words)
    return sets
