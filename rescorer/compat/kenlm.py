"""The interface of KenLM's Python module, on rescorer's engine. Every logarithm is to base 10.

As in KenLM, a sentence is split at white space and nothing else is done to it, whatever tokenizer
the model was trained with.
"""

import os
from collections.abc import Iterator
from functools import total_ordering
from typing import Any, NamedTuple

from rescorer.api.models import load_ngrams
from rescorer.errors import RescorerError
from rescorer.ngram.one_sentence import WORD_ID, SentenceScorer
from rescorer.ngram.tables.leftward import LN_10, LOG_ZERO
from rescorer.ngram.words.vocabulary import BOS, UNK

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
]

_SENTENCE_START = WORD_ID.pack(BOS)


class LoadMethod:
    LAZY, POPULATE_OR_LAZY, POPULATE_OR_READ, READ, PARALLEL_READ = range(5)


class ARPALoadComplain:
    ALL, EXPENSIVE, NONE = range(3)


class Config:
    """KenLM's options for loading. They can be set, and make no difference here."""

    __slots__ = ("arpa_complain", "load_method", "show_progress")

    def __init__(self) -> None:
        self.load_method = LoadMethod.POPULATE_OR_READ
        self.show_progress = True
        self.arpa_complain = ARPALoadComplain.ALL


class FullScoreReturn(NamedTuple):
    log_prob: float
    ngram_length: int
    """The length of the longest n-gram that matched."""
    oov: bool
    """Whether the word is out of vocabulary."""

    def __repr__(self) -> str:
        return f"FullScoreReturn({self.log_prob!r}, {self.ngram_length!r}, {self.oov!r})"


@total_ordering
class State:
    """The words that a model remembers. Equal states give equal scores to all that follows."""

    _context = b""

    def __eq__(self, other: object) -> bool:
        return self._context == other._context if isinstance(other, State) else NotImplemented

    def __lt__(self, other: "State") -> bool:
        return (len(self._context), self._context) < (len(other._context), other._context)

    def __hash__(self) -> int:
        # Unlike that of bytes, an integer's hash is the same in every process.
        return hash(int.from_bytes(self._context + b"\1", "little"))

    def __copy__(self) -> "State":
        state = State()
        state._context = self._context
        return state


class Model:
    """An n-gram model from a KenLM, ARPA, Sphinx or .rlm file. Threads may share one."""

    def __init__(self, path: str | bytes | os.PathLike[Any], config: Config | None = None) -> None:
        self.path = os.path.abspath(os.fsencode(path))  # noqa: PTH100
        try:
            model = load_ngrams(os.fsdecode(self.path))
        except RescorerError as error:
            raise OSError(f"Cannot read model '{os.fsdecode(path)}' ({error})") from error
        # The names are private, since KenLM leaves a subclass every other name.
        self.__order = len(model.tables.sizes)
        self.__scorer = SentenceScorer(
            model.vocabulary, model.tables, model.marker_scores, LOG_ZERO * LN_10
        )
        self.__step = self.__scorer.stepper()

    @property
    def order(self) -> int:
        return self.__order

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """Return the log probability of a sentence, after `<s>` and with `</s>` by default."""
        return self.__scorer.score(_encoded(sentence), bos, eos)[0] / LN_10

    def perplexity(self, sentence: str | bytes) -> float:
        """Return a sentence's perplexity, in which `</s>` counts as a word."""
        score, words, _ = self.__scorer.score(_encoded(sentence), True, True)
        return 10.0 ** (-score / LN_10 / (words + 1))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """Yield each word's log probability, its n-gram's length, and whether it is unknown."""
        for score, order, word in self.__scorer.explain(_encoded(sentence), bos, eos):
            yield score / LN_10, int(order), word == UNK

    def BeginSentenceWrite(self, state: State) -> None:
        """Set a state to the start of a sentence."""
        state._context = _SENTENCE_START

    def NullContextWrite(self, state: State) -> None:
        """Set a state to no context at all."""
        state._context = b""

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """Return a word's log probability after `in_state`, and set `out_state` to follow it."""
        score, _, _, out_state._context = self.__step(in_state._context, str.encode(word))
        return score / LN_10

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """Like `BaseScore`, but also give the n-gram's length and whether the word is unknown."""
        score, order, word_id, out_state._context = self.__step(in_state._context, str.encode(word))
        return FullScoreReturn(score / LN_10, order, word_id == UNK)

    def __contains__(self, word: str | bytes) -> bool:
        return self.__scorer.word_id(_encoded(word)) != UNK

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"  # noqa: PTH119

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.path,)


class LanguageModel(Model):
    """KenLM's older name for `Model`."""


def _encoded(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, bytes):
        return bytes(text)
    raise TypeError(f"Cannot convert {type(text)} to string")
