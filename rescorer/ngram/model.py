"""The back-off n-gram model."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, Self

from msgspec import DecodeError, json
from msgspec.structs import replace

from rescorer.errors import RescorerError, check_text, check_type
from rescorer.io.streams import FilePath, writing
from rescorer.ngram.backoff_scorer import BackoffScorer
from rescorer.ngram.model_file import read_model, write_model
from rescorer.ngram.queries import generation, patterns, prediction
from rescorer.ngram.queries.backoff_predictor import BackoffPredictor
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.stored import Stored
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.listing import (
    Listing,
    listings_from_tables,
    marker_scores,
    tables_from_listings,
    with_standard_unk,
)
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import MARKERS, UNK
from rescorer.plugins.contracts.prediction import Prediction
from rescorer.plugins.languages import check_language_code
from rescorer.plugins.loading import writer_for
from rescorer.plugins.specs import Spec
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log


class NgramModel(BackoffScorer):
    """A back-off model that can be saved, listed and queried. Threads may share one."""

    _reader: Callable[[str], Stored] | None = None

    @classmethod
    def from_listings(
        cls,
        vocabulary: StringIndex,
        listings: Sequence[Listing],
        source: str,
        *,
        interpolated: bool = False,
        settings: bytes | None = None,
    ) -> Self:
        """Build a model from the n-grams of each order. `source` names them in messages.

        With `interpolated`, a listed probability still lacks the share of the lower orders.
        `settings` is what `describe_settings` gave for the model that the n-grams came from.
        """
        vocabulary, listings, unk_spelling = with_standard_unk(vocabulary, listings)
        vocabulary.compact()
        tables = tables_from_listings(listings, vocabulary, source, interpolated)
        try:
            given = json.decode(settings, type=ModelSettings) if settings else _default_settings()
        except DecodeError as error:
            raise RescorerError(
                f"{source}: the line of settings is damaged ({error}). Write the model again."
            ) from None
        model = cls(replace(given, unk_spelling=unk_spelling), vocabulary, tables)
        model.marker_scores = marker_scores(listings[0])
        return model

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Open an .rlm file. A large one is mapped into memory."""
        return cls._opened(read_model, os.fspath(path))

    @classmethod
    def _opened(cls, reader: Callable[[str], Stored], path: str) -> Self:
        stored = reader(path)
        model = cls(stored.settings, stored.vocabulary, stored.tables, stored)
        model._reader = reader
        return model

    def write(self, stream: BinaryIO) -> None:
        """Write an .rlm file."""
        self.verify()
        write_model(stream, self.settings, self.vocabulary, HashTables.of(self.tables))

    def save(self, path: FilePath, *, to: str | None = None, bits: int | None = None) -> None:
        """Save the model: as ARPA if the path ends in .arpa, and otherwise as .rlm.

        `to` names another form: compact, kenlm-trie or kenlm-probing. `bits` quantises the values
        of the first two.
        """
        check_type("save", path, str | os.PathLike, "a path. For a binary stream, use write")
        writer = writer_for(path, to, bits)
        with writing(path) as stream, self.tables.space.watched():
            writer.write(self, stream)

    def describe_settings(self) -> bytes | None:
        """Return the settings as a line of JSON, or None if the defaults give the same scores."""
        relevant = replace(self.settings, smoothing=None, unk_spelling=MARKERS[UNK])
        return None if relevant == _default_settings() else json.encode(self.settings)

    def warn_of_lost_settings(self, file: str) -> None:
        """Warn of each setting that a format cannot store. `file` is like "A KenLM file"."""
        tokenizer = self.settings.tokenizer
        if tokenizer.label != "whitespace":
            source = "MODEL.rlm, from the same model" if tokenizer.state else tokenizer.label
            log.warning("%s holds no tokenizer. Load this one with --tokenizer %s.", file, source)
        if self.backward:
            log.warning("%s holds no direction. Restore it with `convert --backward`.", file)
        if not self.normalised:
            log.warning("%s cannot say that these scores are not probabilities.", file)

    def configured(
        self, *, tokenizer: Spec | None = None, language: str | None = None, backward: bool = False
    ) -> Self:
        """Return a model of these n-grams with another tokenizer, language or direction."""
        check_language_code(language := language or self.language)
        record = choose_tokenizer(tokenizer, language=language) if tokenizer else None
        settings = replace(
            self.settings,
            tokenizer=record or self.settings.tokenizer,
            language=language,
            backward=backward or self.backward,
        )
        return self._with_settings(settings)

    def _with_settings(self, settings: ModelSettings) -> Self:
        model = type(self)(settings, self.vocabulary, self.tables, self._stored)
        model.name, model.marker_scores, model._reader = self.name, self.marker_scores, self._reader
        return model

    def info(self) -> dict[str, Any]:
        """Return the model's settings and sizes."""
        return {
            "order": self.order,
            "ngrams": list(self.tables.sizes),
            "smoothing": self.settings.smoothing,
            "tokenizer": self.settings.tokenizer.label,
            "language": self.language,
            "normalised": self.normalised,
            "closed": self.settings.closed,
            "backward": self.backward,
            "form": self.tables.form,
            "bytes": self.tables.nbytes + self.vocabulary.nbytes,
        }

    def listings(self) -> Iterator[Listing]:
        """Yield the n-grams of each order, sorted by word ids."""
        self.verify()
        return listings_from_tables(self.tables)

    def predict(
        self, text: str = "", top: int | None = 10, *, bos: bool = True
    ) -> list[Prediction]:
        check_text("predict", text)
        return prediction.predict(self, BackoffPredictor(self), text, top, bos)

    def continuation(self, prompt: str, length: int | None, draw: Callable[[Array], int]) -> str:
        return generation.generate(self, BackoffPredictor(self), prompt, length, draw)

    def ngrams(self, pattern: str, top: int | None = 20) -> list[patterns.Match]:
        """Return the likeliest listed n-grams that fit a pattern, where `*` is any word."""
        check_text("ngrams", pattern)
        return patterns.search(self, pattern, top)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a model from a file as its path, so that another process maps the same file."""
        state = {"name": self.name, "marker_scores": self.marker_scores}
        if self._stored and self._reader:
            path = self._stored.content.path
            return _reopen, (self._reader, path, self.identity, self.settings), state
        return NgramModel, (self.settings, self.vocabulary, self.tables), state

    def __repr__(self) -> str:
        return f"<NgramModel {self.name}: order {self.order}, {len(self._vocabulary):,} words>"


def _default_settings() -> ModelSettings:
    return ModelSettings(choose_tokenizer("whitespace"))


def _reopen(
    reader: Callable[[str], Stored], path: str, identity: str, settings: ModelSettings
) -> NgramModel:
    model = NgramModel._opened(reader, path)
    if model.identity != identity:
        raise RescorerError(f"{path}: the file has changed since it was loaded. Load it again.")
    return model._with_settings(settings)
