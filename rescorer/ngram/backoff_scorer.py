"""The core of our n-gram model, which turns word ids into scores."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from rescorer.errors import as_texts
from rescorer.ngram.errors import damaged
from rescorer.ngram.one_sentence import SentenceScorer
from rescorer.ngram.scorer import NgramScorer
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.stored import ChecksummedContent, Stored
from rescorer.ngram.tables.interface import MAX_LOG, Tables
from rescorer.ngram.vocabulary_scorer import VocabularyScorer
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import UNK
from rescorer.plugins.contracts.scores import TokenScores
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import has_started


class BackoffScorer(VocabularyScorer, NgramScorer):
    """A scorer that consists of a tokenizer, a vocabulary and tables.

    The functions in `queries` take this class, so that `NgramModel` can offer them as methods
    without a circular import.
    """

    def __init__(
        self,
        settings: ModelSettings,
        vocabulary: StringIndex,
        tables: Tables,
        stored: Stored | None = None,
    ) -> None:
        super().__init__(settings, vocabulary)
        self._tables, self.order = tables, len(tables.sizes)
        self._stored, self.identity = stored, stored.content.identity if stored else ""
        self.marker_scores = stored.marker_scores if stored else {}
        """KenLM's unigram scores of `<unk>` and `<s>`, by id, for the stand-in for its module."""

    @property
    def vocabulary(self) -> StringIndex:
        self._check_file()
        return self._vocabulary

    @property
    def tables(self) -> Tables:
        self._check_file()
        return self._tables

    def _check_file(self) -> None:
        """Raise an error if the model's mapped file has been overwritten since it was opened."""
        if self._stored:
            self._stored.content.check_unchanged()

    def verify(self) -> bool:
        """Raise an error if the model's file is damaged. Return whether it has a checksum."""
        if self._stored:
            self._stored.verify()
        return bool(self._stored and isinstance(self._stored.content, ChecksummedContent))

    def words(self) -> list[str]:
        if self._stored:
            self._stored.content.verify()
        return super().words()

    def unigrams(self) -> Array:
        """Return each word's log probability without context, by id."""
        return self.tables.unigrams()

    def _unknown_unigram(self) -> float:
        return float(self.unigrams()[UNK])

    def score(self, texts: Iterable[str], *, bos: bool = True, eos: bool = True) -> Array:
        texts = as_texts("score", texts)
        if len(texts) == 1 and has_started() and not (self.backward or self.settings.closed):
            text = self.tokenizer.spaced(texts)[0].encode(errors="replace")
            self._check_file()
            total, words, unknown = self._sentence_scorer.score(text, bos, eos)
            # Markers, a text that may deserve a warning, and damage are left to the general path.
            may_warn = 2 * unknown > words and not self._warned
            if b"s>" not in text and not may_warn and total < MAX_LOG:
                self._has_known_a_word |= unknown < words
                return np.array([total])
        sums = self._in_batches(texts, bos, eos, lambda each: each.sums(each.log_probabilities))
        return np.concatenate(sums)

    @cached_property
    def _sentence_scorer(self) -> SentenceScorer:
        return SentenceScorer(self.vocabulary, self.tables)

    def score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
        tokens, starts = self.encode(texts, eos)
        values, orders = self.tables.score(tokens, starts, bool(bos))
        return TokenScores(self.checked(values), tokens == UNK, starts, orders)

    def checked(self, log_probabilities: Array) -> Array:
        """Return the scores, or raise an error if a damaged table has made any huge or NaN."""
        self._check_file()
        if not log_probabilities.max(initial=0) < MAX_LOG:
            source = self._stored.content.path if self._stored else self.name
            raise damaged(source, "a score is invalid")
        return log_probabilities
