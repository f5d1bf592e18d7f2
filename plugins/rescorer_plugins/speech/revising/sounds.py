"""How alike two texts sound.

A text is transcribed at four levels of detail, and each has a plain edit distance. A weighted sum
of those is a distance in which similar sounds are cheap to swap, and its weights can be fitted.
"""

import re
import unicodedata
from functools import cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import spoken_forms
from rescorer.runtime.arrays import Array, starts_of
from rescorer_plugins.speech.listed_words import spoken_units, without_accents

# The sounds of each group are easily mistaken for each other. The IPA shares most of its letters
# with the Latin alphabet, so the groups also serve a language that has no pronunciations.
_CONSONANTS = "pb", "td", "kgɡcq", "fvθð", "szʂʦʣ", "ʃʒʧʤ", "mnŋɲ", "rɹɾʁ"
_VOWELS = "iɪjy", "eɛæ", "aɑəʌɐ", "oɔɒ", "uʊw"
_TONES = "˥˦˧˨˩"
_CLASSES = str.maketrans(
    {sound: group[0] for group in _CONSONANTS + _VOWELS for sound in group} | dict.fromkeys(_TONES)
)
_WITHOUT_VOWELS = str.maketrans(dict.fromkeys("".join(_VOWELS) + "h"))
_INNER_CAPITAL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_MAX_PRONUNCIATIONS = 4
_SOUNDS_PER_ERROR, _MAX_ERRORS = 2.5, 6
_MAX_LENGTH = 1 << 32


class Sound(NamedTuple):
    """The transcriptions of a text. Those of several words are joined without spaces."""

    letters: str
    phones: str
    classes: str
    """The phones without their tones, and with one symbol for each group of similar ones."""
    consonants: str


class Pronouncer:
    def __init__(self, language: Language) -> None:
        self._language = language
        self.sounds, self._of_word = cache(self._sounds), cache(self._pronounce)

    def _sounds(self, text: str) -> list[Sound]:
        """Return a few ways to say a text, the likeliest first."""
        [spoken] = spoken_forms([_INNER_CAPITAL.sub(" ", text)], self._language.code)
        choices = product(*map(self._of_word, spoken_units(spoken)))
        ways = (zip(*words, strict=True) for words in islice(choices, _MAX_PRONUNCIATIONS))
        return [Sound(*([*map("".join, way)] or [""] * 4)) for way in ways]

    def difference(self, first: str, second: str) -> float:
        """Return the share of two texts' classes of sound that differ, when read most alike."""
        pairs = product(self.sounds(first), self.sounds(second))
        return min(Levenshtein.normalized_distance(a.classes, b.classes) for a, b in pairs)

    def _pronounce(self, word: str) -> list[Sound]:
        word = without_accents(word)
        letters = "".join(filter(str.isalnum, word.lower()))
        # A Chinese character does not spell its sound, so it is compared by sound alone.
        is_spelled = unicodedata.east_asian_width(word[0]) != "W"
        sounds = []
        for phones in self._language.pronunciations(word) or [letters]:
            classes = phones.translate(_CLASSES)
            spelling = letters if is_spelled else phones.rstrip(_TONES)
            sounds.append(Sound(spelling, phones, classes, classes.translate(_WITHOUT_VOWELS)))
        return sounds


def near_pairs(heard: Array, wanted: Array) -> tuple[Array, Array]:
    """Return the indices of the pairs of strings that are a few edits apart.

    To save time, strings are compared only if they start or end alike and have similar lengths.
    """
    codes = [np.zeros(0, np.int64)]
    for heard_keys, wanted_keys in zip(_keys(heard), _keys(wanted), strict=True):
        order = heard_keys.argsort()
        keys, strings = heard_keys[order], heard[order]
        for key in np.unique(wanted_keys).tolist():
            columns = np.flatnonzero(wanted_keys == key)
            errors = min(int(key % _MAX_LENGTH / _SOUNDS_PER_ERROR), _MAX_ERRORS)
            slack = (errors + 1) // 2
            first, after = keys.searchsorted([key - slack, key + slack + 1])
            distances = cdist(
                wanted[columns].tolist(),
                strings[first:after].tolist(),
                scorer=Levenshtein.distance,
                score_cutoff=errors,
                dtype=np.uint8,
            )
            column, row = np.divmod(np.flatnonzero(distances <= errors), after - first)
            codes.append(order[first + row] * len(wanted) + columns[column])
    return np.divmod(np.unique(np.concatenate(codes)), len(wanted))


def _keys(strings: Array) -> tuple[Array, Array]:
    """Combine each string's length with its first symbol, and with its last."""
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    symbols = np.frombuffer(("".join(strings) + " ").encode("utf-32-le"), np.uint32)
    starts, width = starts_of(lengths), np.int64(_MAX_LENGTH)
    return symbols[starts[:-1]] * width + lengths, symbols[starts[1:] - 1] * width + lengths
