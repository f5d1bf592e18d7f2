"""Reads typed pinyin as the syllables that it might be, with or without tones."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

import numpy as np

from rescorer_plugins.languages.zh.dictionary import ERHUA, TONES
from rescorer_plugins.languages.zh.readings import TONE_MARKS, fuzzy
from rescorer_plugins.languages.zh.trie import OFFER

_LETTER = re.compile(rf"([a-z])([{TONE_MARKS}]|[0-5])?([0-5])?")
_LONGEST = 6
# The dictionary has u where this finds v, as in jv, and v where it finds u, as in lue.
_SPELLING = re.compile("(?<=[jqxy])v|(?<=[ln])u(?=e)")
_NO_APOSTROPHE = -4.0  # The log weight of a syllable that lacks the apostrophe it should follow.
_FUZZY_SOUND = -3.0  # The log weight of a fuzzy match.
_OTHER_TONE = -9.0  # The log weight of a wrong tone.
_NEUTRAL_TONE = -2.0  # The log weight of a wrong tone that is neutral, or comes from tone sandhi.
_SANDHI = "yi", "bu"
_INITIAL = re.compile("[zcs]h|[b-df-hj-np-tw-z]")
_ABBREVIATED = -2.0  # This is the log weight of a syllable that is typed as its initial.

# Each letter, with any tone mark or tone number after it.
_Letters = list[tuple[str, str, str]]


class Syllables:
    """Reads runs of letters as offers of syllables. `offers` is `_offers` with a cache."""

    def __init__(self, numbers: Mapping[str, int], fuzzy: bool) -> None:
        self._numbers, self._fuzzy = numbers, fuzzy
        self.offers = lru_cache(1 << 12)(self._offers)

    def _offers(
        self, run: str, may_abbreviate: Callable[[str], bool]
    ) -> tuple[bytes, list[int]] | None:
        """Return a run's `OFFER` rows as bytes, and how many of them each place has.

        A place is a letter at which a syllable can start. Return None if the run is not pinyin.
        Initials may stand for syllables only in a run that has no other reading.
        """
        plain = re.sub("u\u0308|u:", "v", unicodedata.normalize("NFD", run.lower()))
        if _LETTER.sub("", plain):
            return None
        letters = _LETTER.findall(plain)
        if (whole := self._read(letters, False)) or not may_abbreviate(run):
            return whole
        return self._read(letters, True)

    def _read(self, letters: _Letters, abbreviated: bool) -> tuple[bytes, list[int]] | None:
        readers = (self._symbols, self._by_initial) if abbreviated else (self._symbols,)
        # Working from the end keeps only the syllables after which the rest of the run can be read.
        found: dict[int, list[tuple[int, int, float]]] = {len(letters): []}
        for start in reversed(range(len(letters))):
            if rows := [
                (symbol, end, score)
                for end in range(start + 1, start + _LONGEST + 1)
                if end in found
                for read in readers
                for symbol, score in read(letters, start, end)
            ]:
                found[start] = rows
        if 0 not in found:
            return None
        reached = {0}
        for start in range(len(letters)):
            if start in reached:
                reached |= {end for _, end, _ in found[start]}
        places = {start: place for place, start in enumerate(sorted(reached))}
        offers = [
            (symbol, places[end] - place, score, 0)
            for start, place in places.items()
            for symbol, end, score in found[start]
        ]
        return np.array(offers, OFFER).tobytes(), [len(found[start]) for start in [*places][:-1]]

    def _by_initial(self, letters: _Letters, start: int, end: int) -> Iterator[tuple[int, float]]:
        """Yield each toned syllable whose initial `letters[start:end]` is, if no vowel follows."""
        typed = "".join(map("".join, letters[start:end]))
        if _INITIAL.fullmatch(typed) and not (letters[end:] and letters[end][0] in "aeiouv"):
            for syllable, number in self._numbers.items():
                if syllable.startswith(typed) and syllable != typed:
                    yield from ((TONES * number + tone, _ABBREVIATED) for tone in range(TONES))

    def _symbols(self, letters: _Letters, start: int, end: int) -> Iterator[tuple[int, float]]:
        """Yield each toned syllable that `letters[start:end]` may be, as a symbol and a score."""
        part = letters[start:end]
        marks = [mark for _, mark, digit in part for mark in (mark, digit) if mark]
        if len(marks) > 1 or any(mark.isdigit() for _, mark, _ in part[:-1]):
            return
        typed = "".join(letter for letter, _, _ in part)
        if typed == ERHUA and not start:
            return
        typed = _SPELLING.sub(lambda match: "u" if match[0] == "v" else "v", typed)
        needs_apostrophe = start and typed[0] in "aeo" and not letters[start - 1][1].isdigit()
        tone = None
        if marks:
            tone = (int(marks[0]) - 1) % TONES if marks[0].isdigit() else TONE_MARKS.index(marks[0])
        for syllable in (typed, *sorted(fuzzy(typed) if self._fuzzy else ())):
            if (number := self._numbers.get(syllable)) is not None:
                score = _NO_APOSTROPHE if needs_apostrophe else 0.0
                score += _FUZZY_SOUND if syllable != typed else 0.0
                for other in range(TONES):
                    yield TONES * number + other, score + _tone_score(syllable, tone, other)


def _tone_score(syllable: str, typed: int | None, tone: int) -> float:
    if typed in (None, tone):
        return 0.0
    return _NEUTRAL_TONE if TONES - 1 in (typed, tone) or syllable in _SANDHI else _OTHER_TONE
