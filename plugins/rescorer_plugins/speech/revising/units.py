"""Turns written words into spoken units, in which `$5` and `five dollars` are the same."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.runtime.arrays import Array
from rescorer.text.spacing import joined, words_or_characters
from rescorer.transcripts.words import Word

EMPTY, BREAK = 0, 1
"""The ids of no unit, and of the end of an utterance."""
BREAK_WORD = Word("")

# These have every word that numbers are made of.
_NUMBERS = " ; ".join([*map(str, range(101)), "1.5", "5,000", "5,000,000", "5,000,000,000"])
# Captions have notes such as [door slams], and signs for music and for another voice. Recognisers
# have tags such as <unk> and %HESITATION.
_NOT_SPEECH = re.compile(r"(?<!\S)(\[[^][]{1,80}\]\S*|[♪♫]+|>>+|<\w+>\S*|%[A-Z]+\S*)(?!\S)")


class Units(NamedTuple):
    """The units of one transcript of a recording. `uh` and `[applause]` have none."""

    words: Sequence[Word]
    ids: Array
    starts: Array
    """A unit is said for the words from its start up to its stop. Those of `$5 million` all have
    the same two words, which can only be replaced together."""
    stops: Array

    def of_words(self, values: Sequence[float | None]) -> Array:
        """Given a value for each word, return one for each unit. None becomes NaN."""
        return np.array(values, float)[self.starts]

    def times(self) -> Array:
        """Return the middle of each unit's word."""
        starts = self.of_words([word.start for word in self.words])
        return (starts + self.of_words([word.end for word in self.words])) / 2


class Speller:
    """Finds the units of words with a normaliser, and gives each distinct unit an id."""

    def __init__(self, normalise: Callable[[str], str]) -> None:
        self._normalise, self._ids = normalise, dict[str, int]()
        self.texts = ["", ""]
        """The unit of each id."""
        self._alone = cache(self._ids_of)
        self.numbers = [*{*self._ids_of(_NUMBERS)}]
        """The ids of the units that numbers are made of."""

    def _ids_of(self, text: str) -> list[int]:
        units = words_or_characters(self._normalise(text))
        for unit in units:
            if unit not in self._ids:
                self._ids[unit] = len(self.texts)
                self.texts.append(unit)
        return [self._ids[unit] for unit in units]

    def text(self, ids: Iterable[int]) -> str:
        return joined([self.texts[id] for id in ids if id > BREAK])

    def units(self, utterances: Iterable[Sequence[Word]]) -> Units:
        """Join some utterances, with a break after each."""
        words, alone, together = list[Word](), list[list[int]](), list[int]()
        for utterance in utterances:
            words += *utterance, BREAK_WORD
            said = _speech([word.text for word in utterance])
            alone += *map(self._alone, said), [BREAK]
            together += *self._ids_of(joined([*filter(None, said)])), BREAK
        owners, depends_on_context = _owners(alone, together)
        # Neighbours that are both read differently in their context form one group.
        is_first = ~(depends_on_context & np.r_[False, depends_on_context[:-1]])
        bounds, groups = np.r_[np.flatnonzero(is_first), len(words)], np.cumsum(is_first) - 1
        own = groups[owners]
        return Units(words, np.array(together, np.int64), bounds[own], bounds[own + 1])


def _speech(texts: list[str]) -> list[str]:
    """Return the texts of some words, with an empty one for each that was not said."""
    blanked, count = _NOT_SPEECH.subn(lambda note: "\n" * note[0].count("\n"), "\n".join(texts))
    return blanked.split("\n") if count else texts


def _owners(alone: Sequence[list[int]], together: list[int]) -> tuple[Array, Array]:
    """Align the units of each word alone to those of all the words together.

    Return the word of each of the latter, and whether each word's units differ between the two.
    """
    words = np.repeat(np.arange(len(alone)), [len(ids) for ids in alone])
    owners, differs = np.zeros(len(together), np.int64), np.zeros(len(alone), bool)
    separate = [id for ids in alone for id in ids]
    for tag, i, j, k, m in Levenshtein.opcodes(separate, together, score_hint=31).as_list():
        # An inserted unit belongs to the word before it, unless it starts an utterance.
        sources = words[i:j] if j > i else words[i - 1 if separate[i - 1] != BREAK else i]
        if m > k:
            owners[k:m] = sources
        differs[sources] |= tag != "equal"
    return owners, differs


def ngram_codes(ids: Array, order: int) -> Array:
    """Return a number for each n-gram of some ids, of order three at most."""
    codes = ids
    for n in range(1, order):
        codes = codes[:-1] << 21 ^ ids[n:]
    return codes
