"""The back-off n-gram model."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, Self

import numpy as np
from msgspec.structs import replace

from rescorer.contracts import Scorer, Tokenizer
from rescorer.contracts.scores import ScoredToken, TokenScores
from rescorer.contracts.tokenizer import Token
from rescorer.errors import RescorerError
from rescorer.files import FilePath, writing
from rescorer.models import writer_for
from rescorer.ngram.fields import split_lines
from rescorer.ngram.listing import Listing, listings_from_tables, tables_from_listings
from rescorer.ngram.model_file import Settings, Stored, damaged, read_model, write_model
from rescorer.ngram.scoring import score_sentences
from rescorer.ngram.strings import StringIndex
from rescorer.ngram.tables import Tables
from rescorer.ngram.vocabulary import BOS, EOS, MARKERS, UNK, frame_for_scoring
from rescorer.parallel import slices, thread_map
from rescorer.registry import registry
from rescorer.reporting import log

_BATCH_TEXTS = 4_000


class NgramModel(Scorer):
    """A vocabulary, a tokenizer and a table for each order. Threads may share one."""

    def __init__(
        self,
        settings: Settings,
        vocabulary: StringIndex,
        tables: Tables,
        stored: Stored | None = None,
    ) -> None:
        self._settings, self._vocabulary, self._tables = settings, vocabulary, tables
        self._stored = stored
        self._warned = False
        self.language = settings.language
        self.tokenizer: Tokenizer = registry().create(
            "tokenizer", settings.tokenizer, settings.tokenizer_options
        )

    @classmethod
    def from_listings(
        cls, vocabulary: StringIndex, listings: Sequence[Listing], source: str
    ) -> Self:
        """Build a model from the n-grams of each order. `source` names them in messages."""
        vocabulary.compact()
        return cls(Settings(), vocabulary, tables_from_listings(listings, vocabulary, source))

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Map an .rlm file."""
        stored = read_model(os.fspath(path))
        try:
            return cls(stored.settings, stored.vocabulary, stored.tables, stored)
        except RescorerError as error:
            raise RescorerError(f"{path}: {error}") from error

    def write(self, stream: BinaryIO) -> None:
        """Write an .rlm file."""
        self.verify()
        write_model(stream, self._settings, self._vocabulary, self._tables)

    def save(self, path: FilePath) -> None:
        """Save the model: as ARPA if the path ends in .arpa, and otherwise as .rlm."""
        with writing(path) as stream:
            writer_for(path).write(self, stream)

    def verify(self) -> bool:
        """Raise an error if the model's .rlm file is damaged. Returns whether there is one."""
        if self._stored:
            self._stored.verify()
        return self._stored is not None

    def configured(self, *, tokenizer: str | None = None, language: str | None = None) -> Self:
        """The same n-grams with another tokenizer or language."""
        settings = replace(self._settings, language=language or self.language)
        if tokenizer and tokenizer != settings.tokenizer:
            settings = replace(settings, tokenizer=tokenizer, tokenizer_options={})
        model = type(self)(settings, self._vocabulary, self._tables, self._stored)
        model.name = self.name
        return model

    @property
    def order(self) -> int:
        return len(self._tables.sizes)

    def info(self) -> dict[str, Any]:
        """The model's settings and sizes."""
        return {
            "order": self.order,
            "ngrams": list(self._tables.sizes),
            "smoothing": self._settings.smoothing,
            "tokenizer": self._settings.tokenizer,
            "language": self.language,
            "bytes": self._tables.slots.nbytes + self._vocabulary.nbytes,
        }

    def words(self) -> list[str]:
        """The vocabulary by id, starting with `<unk>`, `<s>` and `</s>`."""
        self.verify()
        return [self._vocabulary[word].decode() for word in range(len(self._vocabulary))]

    def listings(self) -> Iterator[Listing]:
        """The n-grams of each order, sorted by word ids."""
        self.verify()
        return listings_from_tables(self._tables)

    def score_tokens(
        self, texts: Sequence[str], *, bos: bool = True, eos: bool = True
    ) -> TokenScores:
        batches = (texts[part] for part in slices(len(texts), _BATCH_TEXTS))
        parts = thread_map(lambda batch: self._score_batch(batch, bos, eos), batches)
        scores = TokenScores.concatenate(list(parts))
        if not self._warned:
            self._warn_of_mismatch(texts, scores, eos)
        return scores

    def _score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
        fields = split_lines(self.tokenizer.spaced(texts))
        ids = self._vocabulary.find(fields.data, fields.spans)
        tokens, starts = frame_for_scoring(ids, fields.lines, bool(eos))
        values = score_sentences(self._tables, tokens, starts, bool(bos))
        if not values.max(initial=0) < np.inf:
            raise damaged(self._stored.path if self._stored else self.name, "a score is invalid")
        return TokenScores(values, tokens == UNK, starts)

    def _warn_of_mismatch(self, texts: Sequence[str], scores: TokenScores, eos: bool) -> None:
        """Scores of text that is mostly unknown look plausible and mean nothing."""
        words, unknown = len(scores.unknown) - eos * len(texts), np.count_nonzero(scores.unknown)
        if not (unknown == words > 0 or unknown > max(words / 2, 50)):
            return
        self._warned = True
        sample = texts[:_BATCH_TEXTS]
        other = self.configured(tokenizer="words")._score_batch(sample, True, False)
        curable = len(other.unknown) and other.unknown.mean() < min(0.5, unknown / words)
        log.warning(
            "%s unknown to the model %s. %s",
            "Every word is" if unknown == words else f"{unknown / words:.0%} of the words are",
            self.name,
            "Use --tokenizer words, which folds case and drops punctuation."
            if curable
            else "Check that it suits the text's language and case, and its --tokenizer.",
        )

    def explain(self, text: str, *, bos: bool = True, eos: bool = True) -> list[ScoredToken]:
        tokens = self.tokenizer.tokenize(text)
        if tokens and tokens[0].text == MARKERS[BOS]:
            del tokens[0]
        if tokens and tokens[-1].text == MARKERS[EOS]:
            del tokens[-1]
        if eos:
            tokens.append(Token(MARKERS[EOS], len(text), len(text)))
        scores = self._score_batch([text], bos, eos)
        columns = scores.log_probabilities.tolist(), scores.unknown.tolist()
        return [
            ScoredToken(token.text, token.start, token.end, value, unknown)
            for token, value, unknown in zip(tokens, *columns, strict=True)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        """A model from a file goes to another process as its path, to be mapped there too."""
        state = {"name": self.name}
        if self._stored:
            return _reopen, (self._stored.path, self._stored.checksum, self._settings), state
        return NgramModel, (self._settings, self._vocabulary, self._tables), state

    def __repr__(self) -> str:
        return f"<NgramModel {self.name}: order {self.order}, {len(self._vocabulary):,} words>"


def _reopen(path: str, checksum: int, settings: Settings) -> NgramModel:
    stored = read_model(path)
    if stored.checksum != checksum:
        raise RescorerError(f"{path}: the file has changed since it was loaded. Load it again.")
    return NgramModel(settings, stored.vocabulary, stored.tables, stored)
