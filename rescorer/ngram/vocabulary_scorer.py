"""Turns text into word ids, for our n-gram and neural models alike."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rescorer.errors import RescorerError, TextError, quote
from rescorer.ngram.scorer import TokenScorer
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.words.fields import split_lines
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import EOS, UNK, frame_for_scoring
from rescorer.plugins.contracts import Tokenizer
from rescorer.runtime.arrays import Array


class VocabularyScorer(TokenScorer):
    """A model that has a tokenizer and a numbered list of words."""

    def __init__(self, settings: ModelSettings, vocabulary: StringIndex) -> None:
        self.settings, self._vocabulary, self.language = settings, vocabulary, settings.language
        self.normalised, self.backward = settings.normalised, settings.backward

    @property
    def vocabulary(self) -> StringIndex:
        return self._vocabulary

    @cached_property
    def tokenizer(self) -> Tokenizer:  # type: ignore[override]
        """The tokenizer. It is created on first use, so that a model opens without its plugin."""
        try:
            return self.settings.tokenizer.create()
        except RescorerError as error:
            raise RescorerError(f"The model {self.name} needs its tokenizer. {error}") from error

    def words(self) -> list[str]:
        """Return the vocabulary by id, starting with `<unk>`, `<s>` and `</s>`."""
        return self.vocabulary.texts(np.arange(len(self.vocabulary)))

    def word_ids(self, tokens: Sequence[str]) -> Array:
        """Look up tokens just as they are given. A marker or an unknown token gets `UNK`."""
        ids = self.vocabulary.find_texts(tokens)
        return np.where(ids > EOS, ids, UNK)

    def _knows(self, token: str) -> bool:
        return bool(self.vocabulary.find_texts([token])[0] > UNK)

    def encode(
        self, texts: Sequence[str], eos: bool = False, spaced: Sequence[str] | None = None
    ) -> tuple[Array, Array]:
        """Return the texts' word ids in the model's reading order, and each text's start.

        A caller that has tokenized the texts already passes them as `spaced`, with spaces between
        the tokens.
        """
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
