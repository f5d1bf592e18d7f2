"""The base class of our n-gram models and other toolkits', whose tokenizer can be replaced."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS
from rescorer.plugins.contracts import Scorer, Tokenizer
from rescorer.plugins.contracts.scores import ScoredToken, TokenScores
from rescorer.plugins.contracts.tokenizer import Token
from rescorer.plugins.specs import Spec
from rescorer.runtime.notes import log
from rescorer.runtime.threads import slices, thread_map

_BATCH_TEXTS = 4_000


class NgramScorer(Scorer):
    """A model over the tokens of a tokenizer plugin."""

    order: int
    tokenizer: Tokenizer
    backward: bool = False
    fork_safe = True
    _warned = False

    @abstractmethod
    def configured(self, *, tokenizer: Spec | None = None) -> Self:
        """Return a model of the same n-grams with another tokenizer."""

    @abstractmethod
    def score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
        """Score a few thousand texts. `<s>` and `</s>` around a text are not its tokens."""

    def with_tokenizer(self, tokenizer: Spec) -> Self:
        return self.configured(tokenizer=tokenizer)

    def score_tokens(
        self, texts: Sequence[str], *, bos: bool = True, eos: bool = True
    ) -> TokenScores:
        _ = self.tokenizer  # Create a lazy tokenizer here, or each thread would create its own.
        batches = (texts[part] for part in slices(len(texts), _BATCH_TEXTS))
        parts = thread_map(lambda batch: self.score_batch(batch, bos, eos), batches)
        scores = TokenScores.concatenate(list(parts))
        if not self._warned:
            self._warn_of_mismatch(texts, scores, eos)
        return scores

    def _warn_of_mismatch(self, texts: Sequence[str], scores: TokenScores, eos: bool) -> None:
        """Warn if most words are unknown, as such scores look plausible but mean nothing."""
        words, unknown = len(scores.unknown) - eos * len(texts), np.count_nonzero(scores.unknown)
        if not (unknown == words > 0 or unknown > max(words / 2, 50)):
            return
        self._warned = True
        other = self.configured(tokenizer="words").score_batch(texts[:_BATCH_TEXTS], True, False)
        curable = len(other.unknown) and other.unknown.mean() < min(0.5, unknown / words)
        log.warning(
            "%s unknown to %s. %s",
            "Every word is" if unknown == words else f"{unknown / words:.0%} of the words are",
            "the model" if self.name == "model" else f"the model {self.name}",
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
        if self.backward:
            tokens.reverse()
        if eos:
            end = 0 if self.backward else len(text)
            tokens.append(Token(MARKERS[EOS], end, end))
        scores = self.score_batch([text], bos, eos)
        assert scores.orders is not None
        columns = scores.log_probabilities.tolist(), scores.unknown.tolist(), scores.orders.tolist()
        return [ScoredToken(*token, *row) for token, *row in zip(tokens, *columns, strict=True)]
