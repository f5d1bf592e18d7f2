"""The back-off n-gram model."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, BinaryIO, Self

import numpy as np
from msgspec.structs import replace

from rescorer.errors import RescorerError, TextError, quote
from rescorer.io.streams import FilePath, writing
from rescorer.ngram.model_file import Stored, damaged, read_model, write_model
from rescorer.ngram.queries import generation, patterns, prediction
from rescorer.ngram.scorer import NgramScorer
from rescorer.ngram.settings import ModelSettings, check_language
from rescorer.ngram.tables.hashed import MAX_LOG, Tables
from rescorer.ngram.tables.listing import Listing, listings_from_tables, tables_from_listings
from rescorer.ngram.tables.scoring import score_sentences
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.words.fields import split_lines
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import UNK, frame_for_scoring
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.contracts.scores import TokenScores
from rescorer.plugins.loading import writer_for
from rescorer.plugins.specs import Spec
from rescorer.runtime.arrays import Array


class NgramModel(NgramScorer):
    """A vocabulary, a tokenizer and a table for each order. Threads may share one."""

    def __init__(
        self,
        settings: ModelSettings,
        vocabulary: StringIndex,
        tables: Tables,
        stored: Stored | None = None,
    ) -> None:
        self.settings, self.vocabulary, self.tables = settings, vocabulary, tables
        self._stored, self.identity = stored, f"{stored.checksum:x}" if stored else ""
        self.order, self.language = len(tables.sizes), settings.language
        self.normalised, self.backward = settings.normalised, settings.backward

    @cached_property
    def tokenizer(self) -> Tokenizer:  # type: ignore[override]
        """Made on first use, so that a model opens even where its tokenizer is not installed."""
        try:
            return self.settings.tokenizer.create()
        except RescorerError as error:
            raise RescorerError(f"The model {self.name} needs its tokenizer. {error}") from error

    @cached_property
    def bigram_keys(self) -> Array:
        """Sorted, so that the words that follow one word lie together."""
        keys = self.tables.table(2)["key"]
        return np.sort(keys[keys > 0])

    @classmethod
    def from_listings(
        cls, vocabulary: StringIndex, listings: Sequence[Listing], source: str
    ) -> Self:
        """Build a model from the n-grams of each order. `source` names them in messages."""
        vocabulary.compact()
        tables = tables_from_listings(listings, vocabulary, source)
        return cls(ModelSettings(choose_tokenizer("whitespace")), vocabulary, tables)

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Map an .rlm file."""
        stored = read_model(os.fspath(path))
        return cls(stored.settings, stored.vocabulary, stored.tables, stored)

    def write(self, stream: BinaryIO) -> None:
        """Write an .rlm file."""
        self.verify()
        write_model(stream, self.settings, self.vocabulary, self.tables)

    def save(self, path: FilePath) -> None:
        """Save the model: as ARPA if the path ends in .arpa, and otherwise as .rlm."""
        writer = writer_for(path)
        with writing(path) as stream, self.tables.space.watched():
            writer.write(self, stream)

    def verify(self) -> bool:
        """Raise an error if the model's .rlm file is damaged. Returns whether there is one."""
        if self._stored:
            self._stored.verify()
        return self._stored is not None

    def configured(
        self, *, tokenizer: Spec | None = None, language: str | None = None, backward: bool = False
    ) -> Self:
        """The same n-grams with another tokenizer or language, or marked as backward."""
        check_language(language or self.language)
        settings = replace(
            self.settings,
            tokenizer=choose_tokenizer(tokenizer) if tokenizer else self.settings.tokenizer,
            language=language or self.language,
            backward=backward or self.backward,
        )
        model = type(self)(settings, self.vocabulary, self.tables, self._stored)
        model.name = self.name
        return model

    def info(self) -> dict[str, Any]:
        """The model's settings and sizes."""
        return {
            "order": self.order,
            "ngrams": list(self.tables.sizes),
            "smoothing": self.settings.smoothing,
            "tokenizer": self.settings.tokenizer.label,
            "language": self.language,
            "normalised": self.normalised,
            "closed": self.settings.closed,
            "backward": self.backward,
            "bytes": self.tables.slots.nbytes + self.vocabulary.nbytes,
        }

    def words(self) -> list[str]:
        """The vocabulary by id, starting with `<unk>`, `<s>` and `</s>`."""
        if self._stored:
            self._stored.verify_checksum()
        return self.vocabulary.texts(np.arange(len(self.vocabulary)))

    def unigrams(self) -> Array:
        """Each word's log probability without context, by id."""
        return self.tables.table(1)["log_probability"][: len(self.vocabulary)].copy()

    def listings(self) -> Iterator[Listing]:
        """The n-grams of each order, sorted by word ids."""
        self.verify()
        return listings_from_tables(self.tables)

    def encode(
        self, texts: Sequence[str], eos: bool = False, spaced: Sequence[str] | None = None
    ) -> tuple[Array, Array]:
        """The texts' word ids in the order of reading, and where each text's start."""
        fields = split_lines(spaced or self.tokenizer.spaced(texts))
        ids = self.vocabulary.find(fields.data, fields.spans)
        tokens, starts = frame_for_scoring(ids, fields.lines, bool(eos), self.backward)
        if self.settings.closed and (tokens == UNK).any():
            line = int(np.searchsorted(starts, np.argmax(tokens == UNK), "right")) - 1
            word = fields.lines[line] + np.argmin(ids[fields.lines[line] : fields.lines[line + 1]])
            raise TextError(
                f"{quote(fields.text(word))} is not in the closed vocabulary of {self.name}. "
                "Correct the text, or train without --closed.",
                texts[line],
            )
        return tokens, starts

    def score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
        tokens, starts = self.encode(texts, eos)
        values, orders = score_sentences(self.tables, tokens, starts, bool(bos))
        return TokenScores(self.checked(values), tokens == UNK, starts, orders)

    def checked(self, log_probabilities: Array) -> Array:
        """Those that come from a damaged table can be any number, or none."""
        if not log_probabilities.max(initial=0) < MAX_LOG:
            raise damaged(self._stored.path if self._stored else self.name, "a score is invalid")
        return log_probabilities

    def predict(
        self, text: str = "", top: int | None = 10, *, bos: bool = True
    ) -> list[prediction.Prediction]:
        """The likeliest words after a text, or for a `_` in it. `top=None` gives every word."""
        return prediction.predict(self, text, top, bos)

    def generate(
        self,
        prompt: str = "",
        *,
        length: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        seed: int | np.random.Generator | None = None,
    ) -> str:
        """The prompt and the rest of its sentence, or `length` more tokens, a sentence a line."""
        sampler = generation.Sampler(temperature, top_k, top_p, seed)
        return generation.generate(self, prompt, length, sampler)

    def ngrams(self, pattern: str, top: int | None = 20) -> list[patterns.Match]:
        """The likeliest of the model's n-grams that fit a pattern, where `*` is any word."""
        return patterns.search(self, pattern, top)

    def __reduce__(self) -> tuple[Any, ...]:
        """A model from a file goes to another process as its path, to be mapped there too."""
        state = {"name": self.name}
        if self._stored:
            return _reopen, (self._stored.path, self._stored.checksum, self.settings), state
        return NgramModel, (self.settings, self.vocabulary, self.tables), state

    def __repr__(self) -> str:
        return f"<NgramModel {self.name}: order {self.order}, {len(self.vocabulary):,} words>"


def _reopen(path: str, checksum: int, settings: ModelSettings) -> NgramModel:
    stored = read_model(path)
    if stored.checksum != checksum:
        raise RescorerError(f"{path}: the file has changed since it was loaded. Load it again.")
    return NgramModel(settings, stored.vocabulary, stored.tables, stored)
