"""The base classes of the models whose tokens come from a tokenizer plugin."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from rescorer.errors import check_text
from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS, UNK
from rescorer.plugins.contracts import Scorer, Tokenizer
from rescorer.plugins.contracts.scores import UNKNOWN_WORD, ScoredToken, TokenScores
from rescorer.plugins.contracts.tokenizer import Token
from rescorer.plugins.specs import Spec
from rescorer.runtime.notes import log
from rescorer.runtime.threads import slices, thread_map

T = TypeVar("T")

_BATCH_TEXTS = 8_000


class TokenScorer(Scorer):
    """A model over the tokens of a tokenizer plugin."""

    tokenizer: Tokenizer
    backward: bool = False
    _warned = _has_known_a_word = False

    @abstractmethod
    def score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
        """Score a few thousand texts. `<s>` and `</s>` around a text are not its tokens."""

    def __contains__(self, word: object) -> bool:
        """Say whether a word is in the vocabulary, as typed or as the tokenizer normalises it."""
        if not isinstance(word, str):
            return False
        tokens = self.tokenizer.tokenize(word)
        return self._knows(word) or (len(tokens) == 1 and self._knows(tokens[0].text))

    @property
    def unknown_share(self) -> float:
        return min(UNKNOWN_WORD - self._unknown_unigram(), 0.0)

    def _unknown_unigram(self) -> float:
        scores = self.score_batch([MARKERS[UNK]], False, False)
        return float(scores.log_probabilities[scores.unknown].max(initial=-np.inf))

    def _knows(self, token: str) -> bool:
        """Say whether a token is in the vocabulary. A model that can look it up overrides this."""
        return self.score_batch([token], False, False).unknown.tolist() == [False]

    def score_tokens(
        self, texts: Sequence[str], *, bos: bool = True, eos: bool = True
    ) -> TokenScores:
        return TokenScores.concatenate(self._in_batches(texts, bos, eos, lambda scores: scores))

    def _in_batches(
        self, texts: Sequence[str], bos: bool, eos: bool, keep: Callable[[TokenScores], T]
    ) -> list[T]:
        """Score texts on all cores, and return what `keep` makes of each batch's scores."""

        def score(part: slice) -> tuple[T, int, int]:
            scores = self.score_batch(texts[part], bos, eos)
            return keep(scores), len(scores.unknown), int(np.count_nonzero(scores.unknown))

        _ = self.tokenizer  # Create a lazy tokenizer here, or each thread would create its own.
        results = self._map(score, len(texts))
        kept, tokens, unknown = zip(*results, strict=True)
        if not self._warned:
            self._warn_of_mismatch(texts, sum(tokens) - (len(texts) if eos else 0), sum(unknown))
        return [*kept]

    def _map(self, score: Callable[[slice], T], count: int) -> Iterator[T]:
        return thread_map(score, slices(count, _BATCH_TEXTS))

    def _warn_of_mismatch(self, texts: Sequence[str], words: int, unknown: int) -> None:
        """Warn if most words are unknown, as such scores look plausible but mean nothing."""
        self._has_known_a_word |= bool(unknown < words)
        # A lone word that is unknown says nothing about the model, so it takes a phrase.
        all_unknown = words > len(texts) and not self._has_known_a_word
        if not (all_unknown or unknown > max(words / 2, 50)):
            return
        self._warned = True
        log.warning(
            "%s unknown to %s. %s",
            "Every word is" if unknown == words else f"{unknown / words:.0%} of the words are",
            "the model" if self.name == "model" else f"the model {self.name}",
            self._remedy(texts[:_BATCH_TEXTS], unknown / words),
        )

    def _remedy(self, texts: Sequence[str], unknown_share: float) -> str:
        return "Check that it suits the text's language and case."

    def explain(self, text: str, *, bos: bool = True, eos: bool = True) -> list[ScoredToken]:
        check_text("explain", text)
        tokens = self.tokenizer.tokenize(text)
        if tokens and tokens[0].text == MARKERS[BOS]:
            del tokens[0]
        if tokens and tokens[-1].text == MARKERS[EOS]:
            del tokens[-1]
        if self.backward:
            tokens.reverse()
        if eos:
            end = 0 if self.backward else len(text)
            tokens.append(Token(MARKERS[EOS], end, end))
        scores = self.score_batch([text], bos, eos)
        orders: Any = [None] * len(tokens) if scores.orders is None else scores.orders.tolist()
        columns = scores.log_probabilities.tolist(), scores.unknown.tolist(), orders
        return [ScoredToken(*token, *row) for token, *row in zip(tokens, *columns, strict=True)]


class NgramScorer(TokenScorer):
    """An n-gram model, of ours or of another toolkit, whose tokenizer can be replaced."""

    order: int
    fork_safe = True

    @abstractmethod
    def configured(self, *, tokenizer: Spec | None = None) -> Self:
        """Return a model of the same n-grams with another tokenizer."""

    def with_tokenizer(self, tokenizer: Spec) -> Self:
        return self.configured(tokenizer=tokenizer)

    def _remedy(self, texts: Sequence[str], unknown_share: float) -> str:
        other = self.configured(tokenizer="words").score_batch(texts, True, False)
        if len(other.unknown) and other.unknown.mean() < min(0.5, unknown_share):
            return "Use --tokenizer words, which folds case and drops punctuation."
        return "Check that it suits the text's language and case, and its --tokenizer."
